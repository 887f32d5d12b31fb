"""The results of stamp, show, pick, facts and explain."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Optional

from ._base import Result, Verdict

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
