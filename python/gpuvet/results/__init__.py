"""What each command answers. The classes have the keys of its JSON, and are immutable.

The JSON Schemas are written from them. A field with a default is a key that may be absent.
Messages, reasons and fixes are for people, and may be reworded.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._base import *  # noqa: F403
    from ._binaries import *  # noqa: F403
    from ._checks import *  # noqa: F403
    from ._machines import *  # noqa: F403
    from ._others import *  # noqa: F403
else:
    # Making all the classes takes ten times as long as a small check, so each part is imported at
    # its first use. The likeliest come first.
    _PARTS = ("_base", "_checks", "_machines", "_binaries", "_others")

    def _parts():
        return (vars(importlib.import_module(f".{part}", __name__)) for part in _PARTS)

    def __getattr__(name):
        if name == "__all__":
            return __dir__()
        for part in () if name.startswith("_") else _parts():
            if name in part:
                return globals().setdefault(name, part[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({name for part in _parts() for name in part if not name.startswith("_")})
