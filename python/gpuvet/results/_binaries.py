"""The results of inspect and diff."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Optional

from ._base import Result, Verdict
from ._checks import Finding, Requirement

# inspect


@dataclass(frozen=True)
class Library:
    name: str
    """Such as cudnn."""
    version: Optional[str]
    version_from: Optional[str]


@dataclass(frozen=True)
class StaticRuntime:
    version: Optional[str]


@dataclass(frozen=True)
class TargetSet:
    targets: tuple[str, ...]
    containers: int
    """How many have just these targets."""


@dataclass(frozen=True)
class Code:
    """The device code of one section."""

    section: Optional[str]
    """Null for a file with no sections."""
    containers: int
    bare_pieces: int
    """Pieces of code with no container around them."""
    targets: Mapping[str, int]
    """How many entries each target has."""
    bytes: Mapping[str, int]
    """The stored size of each target's code."""
    compression: tuple[str, ...]
    ptx_version: Optional[str]
    """The highest."""
    sets: tuple[TargetSet, ...]


@dataclass(frozen=True)
class Entry:
    target: str
    ptx_version: Optional[str]
    compression: str
    bytes: int
    uncompressed_bytes: int


@dataclass(frozen=True)
class Container:
    section: Optional[str]
    member: Optional[str]
    """Of a static library."""
    offset: int
    bare: bool
    entries: tuple[Entry, ...]


@dataclass(frozen=True)
class Kernel:
    name: str
    mangled_name: str
    targets: tuple[str, ...]


@dataclass(frozen=True)
class File:
    path: str
    package: Optional[str]
    kind: str
    """Such as shared library, program, object, static library, fatbin or code object."""
    cpu: Optional[str]
    soname: Optional[str]
    needed: tuple[str, ...]
    library: Optional[Library]
    """Which of a GPU vendor's libraries the file is."""
    toolkit: Optional[str]
    """The newest that built its code."""
    static_cudart: Optional[StaticRuntime]
    min_glibc: Optional[str]
    code: tuple[Code, ...]
    containers: tuple[Container, ...] = ()
    """Only when containers are asked for."""
    kernels: tuple[Kernel, ...] = ()
    """Only when kernels are asked for."""


@dataclass(frozen=True)
class Coverage:
    """The verdict of one input on a known GPU, with any driver."""

    input: str
    arch: str
    verdict: Verdict
    min_driver: Optional[str]


@dataclass(frozen=True)
class FrameworkBuild:
    """What a framework says of itself."""

    cpu_only: bool
    cuda: Optional[str]
    cudnn: Optional[str]


@dataclass(frozen=True)
class Package:
    name: str
    version: Optional[str]
    installer: Optional[str]
    requires: tuple[str, ...]
    build: Optional[FrameworkBuild]


@dataclass(frozen=True)
class Load:
    name: str
    needed_by: Optional[str]
    at_run_time: bool
    path: Optional[str]
    """Null if it does not load, or the machine's driver brings it."""
    package: Optional[str]
    via: Optional[str]
    """How it was found, such as RPATH or ld.so.cache."""
    path_entry: Optional[str]
    """The folder of that search path."""
    path_entry_of: Optional[str]
    """The file whose RPATH or RUNPATH has it."""


@dataclass(frozen=True)
class LoadTree:
    input: str
    entry: str
    loads: tuple[Load, ...]
    need: Optional[str] = None
    """What its package loses without it: essential, feature, optional, or unseen (to load)."""
    loaded_by_import: Optional[str] = None
    """The module whose import is certain to load it. Null unless the Python itself proves that."""


@dataclass(frozen=True)
class Inspection(Result):
    """What was this built with, which GPUs does it cover, and what does it need?"""

    min_driver: Optional[str]
    """The highest over all inputs, as is min_glibc."""
    min_driver_file: Optional[str]
    min_glibc: Optional[str]
    min_glibc_file: Optional[str]
    gpus: tuple[Coverage, ...]
    """Empty if there is no device code."""
    files: tuple[File, ...]
    packages: tuple[Package, ...]
    requirements: tuple[Requirement, ...]
    findings: tuple[Finding, ...]
    """The files that could not be read."""
    tree: tuple[LoadTree, ...] = ()
    """Only when the tree is asked for."""


# diff


@dataclass(frozen=True)
class VersionChange:
    old: Optional[str]
    new: Optional[str]


@dataclass(frozen=True)
class VerdictChange:
    old: Verdict
    new: Verdict
    min_driver: VersionChange


@dataclass(frozen=True)
class SizeChange:
    old: int
    new: int


@dataclass(frozen=True)
class NeedsChange:
    added: tuple[str, ...]
    removed: tuple[str, ...]


@dataclass(frozen=True)
class Diff(Result):
    """Which GPUs, drivers or systems did a new build gain or lose?"""

    support_lost: bool
    """A GPU was lost, or its lowest driver or the lowest glibc rose."""
    lost: tuple[str, ...]
    """Archs that moved down between running, partial and not running; unknown is none of these."""
    gained: tuple[str, ...]
    now_jit: tuple[str, ...]
    """Archs that went from runs to jit."""
    min_driver: VersionChange
    min_glibc: VersionChange
    needed: NeedsChange
    """Libraries that are linked and not included."""
    gpus: Mapping[str, VerdictChange]
    """By arch."""
    bytes: Mapping[str, SizeChange]
    """The stored size of each target's code."""
    driver_rose: tuple[str, ...]
    """Archs that both builds support, and on which the new one needs a newer driver."""
    undecided: tuple[str, ...]
    """Why more may have been lost, such as a file that could not be read."""
    unused_waivers: tuple[str, ...]
    """Those of `ignore` that matched no finding in either build."""
