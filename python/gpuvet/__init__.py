"""What was this GPU software built with, what does that machine have, and will they work together?

>>> gpuvet.check("libops.so", gpu="A100").verdict
'runs'
"""

from typing import TYPE_CHECKING

from . import results
from ._commands import (
    check,
    devices,
    diff,
    explain,
    facts,
    find,
    fix,
    inspect,
    machine,
    pick,
    run,
    show,
    stamp,
)
from ._errors import (
    DamagedError,
    Error,
    IncompatibleError,
    LimitError,
    UnreadableError,
    UnsupportedError,
    UsageError,
)
from ._guard import guard

__all__ = [
    "DamagedError",
    "Error",
    "IncompatibleError",
    "LimitError",
    "UnreadableError",
    "UnsupportedError",
    "UsageError",
    "check",
    "devices",
    "diff",
    "explain",
    "facts",
    "find",
    "fix",
    "guard",
    "inspect",
    "machine",
    "pick",
    "results",
    "run",
    "show",
    "stamp",
]

if TYPE_CHECKING:
    __version__: str
else:

    def __getattr__(name: str) -> str:
        if name != "__version__":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib.metadata import version  # too slow to import for every caller

        return version(__name__)
