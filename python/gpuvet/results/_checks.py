"""The results of check, run and fix."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Optional

from ._base import Result, Verdict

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
