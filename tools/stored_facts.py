"""The keys of a facts file, for write_schemas.py. src/facts/fields.c has the same keys."""

from dataclasses import dataclass
from typing import Literal, Optional

Texts = tuple[str, ...]
Compression = Literal["none", "lz4", "zstd", "legacy", "zlib"]
Kind = Literal["plain", "zip", "tar", "deb", "wheel", "conda", "squashfs"]
Cpu = Literal["none", "x86_64", "aarch64"]
BinaryKind = Literal[
    "shared library",
    "program",
    "object",
    "static library",
    "fatbin",
    "cubin",
    "ptx",
    "offload bundle",
    "code object",
]


@dataclass
class Error:
    code: Literal[
        "usage", "unreadable", "damaged", "unsupported", "not-a-binary", "unknown-kind", "limit"
    ]
    message: str


@dataclass
class Form:
    target: str
    compression: Compression = "none"
    ptx_isa: str = ""
    is_damaged: bool = False


@dataclass
class Entry(Form):
    obfuscated: bool = False
    stored_size: int = 0
    plain_size: int = 0


@dataclass
class ContainerGroup:
    """Containers that differ only in place and size. The sizes are those of all together."""

    count: int
    set: int = 0
    """Which of `sets` they are in, counted from 1."""
    section: str = ""
    bare: bool = False
    relocatable: bool = False
    device_linked: bool = False
    entries: tuple[Entry, ...] = ()


@dataclass
class CodeSet:
    forms: tuple[Form, ...]
    toolkit: str = ""
    has_kernels: bool = False
    kernels: Texts = ()
    """The first 100 names."""


@dataclass
class Library:
    name: str
    title: str
    source: Literal["soname", "file name", "companion library", "bytes"]
    version: str = ""


@dataclass
class Binary:
    kind: BinaryKind
    cpu: Cpu = "none"
    is_windows: bool = False
    soname: str = ""
    needed: Texts = ()
    needed_later: Texts = ()
    glibc: str = ""
    driver_imports: Texts = ()
    uses_gpu_library: bool = False
    named_libraries: Texts = ()
    other_api: str = ""
    """Such as "Vulkan", if the file's data names that API's library."""
    names_nvcc: bool = False
    library: Optional[Library] = None
    is_python_module: bool = False
    wants_executable_stack: bool = False
    is_static_program: bool = False
    imports_numpy: bool = False
    needs_numpy_1: bool = False
    has_static_cudart: bool = False
    static_cudart: str = ""
    toolkits: Texts = ()
    has_amd_code: bool = False
    vendors: Literal["none", "nvidia", "amd", "both"] = "none"
    containers: tuple[ContainerGroup, ...] = ()
    sets: tuple[CodeSet, ...] = ()


@dataclass
class VersionNeed:
    file: str
    name: str
    index: int = 0
    weak: bool = False


@dataclass
class Elf:
    """What the loader reads. A symbol is its name, a space, and its entry in .gnu.version."""

    error: Optional[Error] = None
    symbols_error: Optional[Error] = None
    cpu: Cpu = "none"
    kind: BinaryKind = "shared library"
    is_foreign: bool = False
    names_gpu_library: bool = False
    has_fatbin: bool = False
    is_driver_stub: bool = False
    flags: int = 0
    flags_1: int = 0
    soname: str = ""
    rpath: str = ""
    runpath: str = ""
    needed: Texts = ()
    version_needs: tuple[VersionNeed, ...] = ()
    versions: Texts = ()
    """That it defines, by index."""
    exports: Texts = ()
    imports: Texts = ()
    optional_imports: Texts = ()
    """Weak, or used by no relocation."""


@dataclass
class Compiler:
    kind: Literal["none", "ptxas", "NVRTC", "nvJitLink", "NVVM", "nvcc"]
    version: str = ""
    targets: Texts = ()
    targets_are_from_table: bool = False
    builtins: str = ""
    ptx_isa: str = ""


@dataclass
class MarkedVersion:
    text: str
    version: str
    """That follows the text in the file's data."""


@dataclass
class Step:
    kind: Literal["import", "call", "assign", "return"]
    reach: Literal["never", "maybe", "always"]
    name: str
    catches: int = 0
    """The sum of 1 for ModuleNotFoundError, 2 for ImportError and 4 for OSError."""
    line: int = 0
    member: str = ""
    alias: str = ""
    words: Texts = ()
    """Dotted names, and strings' values after a double quote."""


@dataclass
class Function:
    name: str
    parameters: Texts = ()
    steps: tuple[Step, ...] = ()
    ends_by_raising: bool = False
    scope: int = 0
    """0 in the module itself, 1 in a class, and 2 in another function."""
    packed: str = ""
    """In place of `parameters` and `steps`: a line of parameters, then one for each step."""


@dataclass
class Outline:
    """What a Python file does that bears on which native files load."""

    steps: tuple[Step, ...] = ()
    functions: tuple[Function, ...] = ()
    is_incomplete: bool = False
    binds_names: bool = False
    """Every name that the module binds has a step or a function."""
    has_main_test: bool = False
    has_typing_block: bool = False
    spelled: Texts = ()
    """The words of a module that may compute its names."""
    finder_strings: Texts = ()
    """The strings of a module that defines an import hook."""
    packed: str = ""
    """In place of `steps`: a line for each, as src/python/packed.c describes."""


@dataclass
class File:
    name: str
    link: str = ""
    hard_link: str = ""
    is_folder: bool = False
    size: int = 0
    """Only of a binary."""
    text: str = ""
    """Only of records, and only the part that is read."""
    error: Optional[Error] = None
    binary: Optional[Binary] = None
    elf: Optional[Elf] = None
    compiler: Optional[Compiler] = None
    marked_versions: tuple[MarkedVersion, ...] = ()
    python: Optional[Outline] = None


@dataclass
class Packed:
    """The facts of a wheel or conda package that lies in a folder."""

    facts_of: str
    kind: Kind
    files: tuple[File, ...]
    sha256: str = ""
    size: int = 0


@dataclass
class OuterFile(File):
    package: Optional[Packed] = None


@dataclass
class StoredFacts:
    """What `gpuvet facts` writes. A key that is left out is false, zero or empty."""

    facts_of: str
    """The package's file name. A facts file is known by this key in its first 1000 bytes."""
    kind: Kind
    files: tuple[OuterFile, ...]
    is_folder: bool = False
    sha256: str = ""
    size: int = 0
