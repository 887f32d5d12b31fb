"""What all results share."""

from typing import Literal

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
