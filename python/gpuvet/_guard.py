"""The check that a library makes of itself when it is imported."""

from __future__ import annotations

import os
import pathlib
import warnings

from . import results
from ._commands import Path, check
from ._errors import Error, IncompatibleError, UnreadableError, UsageError

WAY_OUT = "To skip this check, set GPUVET_GUARD=off."


def what_to_check(path: pathlib.Path) -> pathlib.Path:
    if path.suffix not in (".py", ".pyc"):
        return path
    if not any(path.parent.glob("__init__.*")):  # the folder may be all of site-packages
        raise UsageError(f"{path} is in no package; give guard() the binary or its folder")
    return path.parent


def is_at_fault(result: results.Judgement) -> bool:
    """A machine with no usable GPU, such as a login node, is no fault of the software's."""
    errors = [finding for finding in result.findings if finding.severity == "error"]
    return bool(errors) and all(finding.file for finding in errors)


def is_partly_unread(result: results.Judgement) -> bool:
    rules = [finding.rule for finding in result.findings if finding.severity != "note"]
    return result.verdict == "unknown" and any(rule.startswith("file-") for rule in rules)


def guard(path: Path, *, warn_only: bool = False) -> None:
    """Raises `IncompatibleError`, with the cause and the fix, if no GPU here can run the package.

    Call it as `gpuvet.guard(__file__)` in `__init__.py`. It warns if only some GPUs or kernels
    would fail, or if part of the package could not be read. A path that is not there is an
    `UnreadableError`. It is silent when there is no GPU, and under `GPUVET_GUARD=off`.
    """
    if os.environ.get("GPUVET_GUARD", "").lower() == "off":
        return
    target = what_to_check(pathlib.Path(path))
    try:
        # no_deps: the import reports a missing library itself, and may preload some by path.
        report = check(target, no_deps=True, no_config=True)
    except Error as error:
        if isinstance(error, UnreadableError) and not os.path.exists(target):
            raise
        warnings.warn(
            f"{target.name} was not checked: {error}\n\n{WAY_OUT}", RuntimeWarning, stacklevel=2
        )
        return
    if not any(is_at_fault(result) or is_partly_unread(result) for result in report.results):
        return
    message = f"{target.name} {report}\n\n{WAY_OUT}"
    if not warn_only and all(result.verdict == "fails" for result in report.results):
        raise IncompatibleError(message)
    warnings.warn(message, RuntimeWarning, stacklevel=2)
