"""What each command answers. The classes have the keys of its JSON, and are immutable.

The JSON Schemas are written from this file. A field with a default is a key that may be absent.
Messages, reasons and fixes are for people, and may be reworded.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Optional

Verdict = Literal["runs", "jit", "unknown", "cpu-only", "partial", "fails"]


class Result:
    """The answer of one command. `str()` gives the report that the command prints."""

    _text: str
    _json: str
    _status: int

    @property
    def ok(self) -> bool:
        """Whether the command would exit with status 0. `unknown` is not ok."""
        return self._status == 0

    def __str__(self) -> str:
        return self._text.rstrip("\n")

    def to_json(self) -> str:
        """The document that the command prints with `--json`."""
        return self._json


# check


@dataclass(frozen=True)
class Evidence:
    label: str
    text: str


@dataclass(frozen=True)
class Finding:
    """One root cause, however many files or symbols it touches."""

    rule: str
    """A stable id, such as no-kernel-image."""
    severity: Literal["error", "warning", "note"]
    ignored: bool
    """It was waived, and does not count."""
    package: Optional[str]
    file: Optional[str]
    """The first of the files. Null when the fault is the machine's."""
    files: tuple[str, ...]
    message: str
    evidence: tuple[Evidence, ...]
    kernels: tuple[str, ...]
    """The first 100 that are lost."""
    symptom: Optional[str]
    """The error that would be seen at run time."""
    fix: Optional[str]
    observed: bool = False
    """A run showed it. Otherwise it is predicted from the files."""


@dataclass(frozen=True)
class Gpu:
    name: Optional[str]
    arch: Optional[str]
    """Such as sm_86 or gfx90a."""
    target: Optional[str] = None
    """For AMD, when its modes or an override are known: such as gfx90a:sramecc+:xnack-."""


@dataclass(frozen=True)
class PackageVerdict:
    name: str
    version: Optional[str]
    verdict: Verdict


@dataclass(frozen=True)
class Requirement:
    """A library that a wheel, conda package or archive links and leaves to others."""

    library: str
    supplier: Optional[str]
    file: str
    """One that links it."""


@dataclass(frozen=True)
class LockedWheel:
    name: str
    version: Optional[str]
    facts: Literal["catalogue", "stand-in", "read", "unknown"]
    """A stand-in is the catalogue's record of another build of the same release."""
    bytes: int
    """To download. 0 if the lock does not say."""
    listed: bool
    """False for a dependency that the list leaves out."""
    assumed: bool
    """True if the version is the newest known release that meets a range."""


@dataclass(frozen=True)
class Lock:
    python: str
    files: tuple[str, ...]
    """Those of the project that were read."""
    wheels: tuple[LockedWheel, ...]
    """Those that were read, and those that may use a GPU."""
    system_libraries: tuple[str, ...]
    """Beyond the usual ones. They are taken to be there."""
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Judgement:
    """One input, on one distinct GPU of one machine."""

    input: str
    machine: Optional[str]
    gpu: Gpu
    driver: Optional[str]
    """Null when any driver is allowed."""
    cuda: Optional[str]
    """The driver's CUDA level."""
    verdict: Verdict
    min_driver: Optional[str]
    """The lowest driver that works. Null when none would help."""
    packages: tuple[PackageVerdict, ...]
    requirements: tuple[Requirement, ...]
    findings: tuple[Finding, ...]
    lock: Optional[Lock] = None
    """Only for a lock."""


@dataclass(frozen=True)
class Check(Result):
    """Will this run on that machine?"""

    verdict: Verdict
    """The worst of the results."""
    results: tuple[Judgement, ...]
    unused_waivers: tuple[str, ...] = ()
    """Those of `ignore` that matched no finding."""


# run


@dataclass(frozen=True)
class Import:
    module: str
    computed: bool
    """The import was followed by a small computation on the GPU."""
    status: int


@dataclass(frozen=True)
class Run(Result):
    """Why did this program fail, or fall back on the CPU?"""

    verdict: Verdict
    """For the software that the command used. The program's own error does not change it."""
    results: tuple[Judgement, ...]
    unused_waivers: tuple[str, ...]
    command: tuple[str, ...]
    status: Optional[int]
    """The command's, as a shell gives it. Null if there was no command."""
    signal: Optional[int]
    """That killed the command."""
    rank: Optional[int]
    """Under srun or mpirun, if there are several."""
    has_problem: bool
    """The command failed, or there is an error, so a report is printed."""
    imports: tuple[Import, ...]
    """What was tried, if there was no command."""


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


# find


@dataclass(frozen=True)
class Component:
    """One installed copy."""

    name: str
    version: Optional[str]
    version_from: Optional[str]
    library: str
    """For nvcc, the program."""
    include_dir: Optional[str]
    prefix: str
    source: str
    """Such as toolkit, conda, pip, system, wsl or folder."""
    found_by: str
    """The setting or place that led to it."""
    for_cuda: Optional[str]
    """The CUDA that it is tied to."""
    selected: bool
    reason: Optional[str]
    """Why it was not selected."""
    remark: Optional[str]
    """Why its headers were refused."""


@dataclass(frozen=True)
class Missing:
    name: str
    message: str


@dataclass(frozen=True)
class PassedOver:
    path: str
    reason: str


@dataclass(frozen=True)
class Installs(Result):
    """Which components are installed here, and which copies win?"""

    components: tuple[Component, ...]
    missing: tuple[Missing, ...]
    """Those that were named, and are absent or have no copy that fits."""
    conflicts: tuple[str, ...]
    """Why there is no consistent set."""
    searched: tuple[str, ...]
    passed_over: tuple[PassedOver, ...]


# machine


@dataclass(frozen=True)
class PhysicalGpu:
    name: Optional[str]
    arch: Optional[str]
    target: Optional[str] = None
    """For AMD, when its modes or an override are known."""
    uuid: Optional[str] = None
    hidden: bool = False
    """The process could not use it."""
    mig: bool = False
    prohibited: bool = False
    """Its compute mode lets no process use it."""


@dataclass(frozen=True)
class Machine:
    name: Optional[str]
    driver: Optional[str]
    cuda: Optional[str]
    cpu: Optional[str]
    glibc: Optional[str]
    gpus: tuple[PhysicalGpu, ...]
    platform: str = "linux"
    """Or wsl, or jetson."""
    jit: str = "as-needed"
    """Or forced, forbidden, or forced-and-forbidden."""
    driver_status: str = "works"
    """Or absent, finds-no-gpu, stub, mismatched, fails, hangs or crashes."""
    cuda_error: Optional[int] = None
    """From cuInit. This and the next two are kept only for a driver that does not work."""
    libcuda: Optional[str] = None
    visible_devices: Optional[str] = None
    """CUDA_VISIBLE_DEVICES; for AMD's GPUs, the NAME=VALUE that hid them."""
    nvml_mismatched: bool = False
    """NVML differs from the kernel module."""
    gpus_untold: bool = False
    """The source says nothing of GPUs."""
    cpu_node: bool = False
    """A scheduler lists the node with no GPU."""
    unread: Optional[str] = None
    """For a node whose output describes nothing: what it gave instead."""


@dataclass(frozen=True)
class Machines(Result):
    """Machines, in the form that check reads."""

    machines: tuple[Machine, ...]


# devices


@dataclass(frozen=True)
class Device:
    name: Optional[str]
    """Such as GPU:1. Null for a hidden GPU."""
    type: Literal["CPU", "GPU", "UNKNOWN"]
    vendor: Optional[str]
    model: Optional[str]
    physical_id: Optional[int]
    """For NVIDIA, the index in nvidia-smi."""
    uuid: Optional[str]
    pci_bus_id: Optional[str]
    arch: Optional[str]
    frequency: Optional[int]
    """In MHz."""
    num_cores: Optional[int]
    """A GPU's multiprocessors, or the CPUs that the process may use."""
    num_registers: Optional[int]
    """Of each multiprocessor."""
    l1_cache_size: Optional[int]
    """In bytes, as are all sizes."""
    l2_cache_size: Optional[int]
    l3_cache_size: Optional[int]
    shared_memory_size_per_multiprocessor: Optional[int]
    memory_size: Optional[int]
    bandwidth: Optional[int]
    """In KB/s."""


@dataclass(frozen=True)
class Devices(Result):
    """Which devices does a process see here?"""

    devices: tuple[Device, ...]
    hidden: tuple[Device, ...]
    reason: Optional[str]
    """Why there is no GPU, or no such device."""


# stamp and show


@dataclass(frozen=True)
class Build:
    name: Optional[str]
    version: Optional[str]
    major: Optional[int]
    minor: Optional[int]
    patch: Optional[int]
    suffix: Optional[str]
    commit: Optional[str]
    is_tagged: Optional[bool]
    dirty: Optional[bool]
    cuda: Optional[str]
    cudnn: Optional[str]
    nccl: Optional[str]
    tensorrt: Optional[str]
    components: Mapping[str, str]
    """The versions of the other components, by name."""
    targets: tuple[str, ...]
    min_driver: Optional[str]
    extra: Mapping[str, str]


@dataclass(frozen=True)
class Output:
    path: str
    changed: bool
    build: Build
    """What it records. Among several wheels, each has its own."""


@dataclass(frozen=True)
class Stamping(Result):
    """What was recorded, and where."""

    build: Build
    outputs: tuple[Output, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Difference:
    fact: str
    claimed: Optional[str]
    found: Optional[str]
    message: str


@dataclass(frozen=True)
class BuildRecord(Result):
    """What a package records about its build."""

    build: Build
    source: str
    """The file that it was read from."""
    stamped: bool
    """False for a framework's own record."""
    from_binaries: tuple[str, ...]
    """The facts that were not recorded, and come from the binaries."""
    differences: Optional[tuple[Difference, ...]]
    """From the binaries. Null unless the record was verified."""
    undecided: tuple[str, ...]
    """The binaries that could not be read for verifying, each with why."""


# pick


@dataclass(frozen=True)
class Release:
    name: str
    version: str
    requested: bool
    extras: tuple[str, ...]


@dataclass(frozen=True)
class SkippedRelease:
    releases: tuple[Release, ...]
    verdict: Verdict
    reason: str


@dataclass(frozen=True)
class Picks(Result):
    """Which are the newest releases that run on that machine?"""

    picks: tuple[Release, ...]
    """The requested ones, and then the GPU packages that they bring. Empty if none runs."""
    requirements: tuple[str, ...]
    """The lines of a requirements file that installs them."""
    unread: tuple[str, ...]
    """The picks that are built from source, or known only by their declared build."""
    interrupted: bool
    needs_jit: bool
    passed_over: tuple[SkippedRelease, ...]
    """Newest first."""
    catalogue_date: str
    notes: tuple[str, ...]


# fix


@dataclass(frozen=True)
class PackageChange:
    name: str
    from_: Optional[str]
    """Null if it was absent."""
    to: Optional[str]
    """Null if it is removed, and the same release if it is reinstalled. Where the release is not
    known offline, its bounds, or "*"."""


@dataclass(frozen=True)
class BrokenPin:
    package: str
    requirement: str


@dataclass(frozen=True)
class Fault:
    rule: str
    message: str
    mended: bool
    fix: Optional[str]
    """For a fault that the plan leaves."""


@dataclass(frozen=True)
class Plan(Result):
    """Which one change mends this environment?"""

    environment: str
    outcome: Literal["nothing-wrong", "unknown", "plan", "no-plan", "undone"]
    """With "no-plan", any changes mend only the faults that are marked so."""
    proof: Literal["command", "check", "none"]
    applied: bool
    kept: Optional[str]
    """After an undo: the folder of the newer files that it took away."""
    trials: int
    """How many candidates were tried in a copy."""
    changes: tuple[PackageChange, ...]
    variables: Mapping[str, Optional[str]]
    """For the user to set. $NAME in a value is the variable so far, and null unsets it."""
    commands: tuple[str, ...]
    """For a shell in which the environment is active, or in the folder of its project."""
    broken_pins: tuple[BrokenPin, ...]
    faults: tuple[Fault, ...]


# facts


@dataclass(frozen=True)
class Facts(Result):
    """What was saved?"""

    input: str
    output: str
    sha256: Optional[str]
    """Of the input. Null for a folder."""
    files: int
    binaries: int
    unread: tuple[str, ...]
    """The binaries that could not be read, each with why."""


# explain


@dataclass(frozen=True)
class Rule:
    rule: str
    family: str
    summary: str
    description: str
    symptom: Optional[str]
    fix: Optional[str]


@dataclass(frozen=True)
class BlamedPackage:
    name: str
    version: Optional[str]
    """Known only if the traceback's environment is on this machine."""


@dataclass(frozen=True)
class Blame:
    """Whose fault an exception is."""

    message: str
    user: Optional[BlamedPackage]
    """Whose code asked for what failed. Null for the program's own."""
    provider: Optional[BlamedPackage]
    fix: Optional[str]


@dataclass(frozen=True)
class Explanation(Result):
    """What does a rule, or a run-time error, mean?"""

    rules: tuple[Rule, ...]
    """The likeliest cause first."""
    line: Optional[str] = None
    """Of an error's text, the line that matters."""
    note: Optional[str] = None
    """What that line means beyond its rule."""
    check: Optional[str] = None
    """The shell command that looks for the cause. Null for an error from Windows."""
    blame: Optional[Blame] = None
