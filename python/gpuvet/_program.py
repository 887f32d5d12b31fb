"""Asks the native program.

It runs in a process of its own, so the GPU driver is never loaded into the caller, and each answer
is exactly the command's.
"""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Optional

from ._decode import R, decode_result
from ._errors import DamagedError, Error, LimitError, UnreadableError, UnsupportedError, UsageError

PROGRAM = Path(__file__).absolute().parent / "bin" / "gpuvet"

STATUS_REFUSED = 2
# By gpuvet_error_code.
ERRORS = {1: UsageError, 2: UnreadableError, 3: DamagedError, 4: UnsupportedError, 5: LimitError}


def words(value: object) -> list[str]:
    """One word for a path or a number, and one for each item of a collection."""
    if value is None:
        return []
    if isinstance(value, (str, bytes, os.PathLike)):
        return [os.fsdecode(value)]
    if isinstance(value, Mapping):
        return [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, Iterable):
        return [word for item in value for word in words(item)]
    return [str(value)]


def option_words(name: str, value: object) -> list[str]:
    option = "--" + name.rstrip("_").replace("_", "-")
    if isinstance(value, bool):
        return [option] if value else []
    return [f"{option}={word}" for word in words(value)]


def run(
    arguments: list[str], feed: Optional[str], answer_file: str
) -> "subprocess.CompletedProcess[bytes]":
    try:
        process = subprocess.run(
            [PROGRAM, *arguments],
            input=None if feed is None else feed.encode(errors="replace"),
            capture_output=not answer_file,
            # With this the program writes two parts, split by a NUL: see cli/output.c.
            env={**os.environ, "_GPUVET_FOR_PYTHON": answer_file or "1"},
        )
    except ValueError as error:
        raise UsageError(f"an argument cannot be passed on: {error}") from error
    except OSError as error:
        raise Error(f"cannot run {PROGRAM}: {error.strerror}") from error
    if answer_file:
        process.stdout = Path(answer_file).read_bytes() if os.path.exists(answer_file) else b""
        process.stderr = b"" if process.stdout else b"the reason is on standard error"
    return process


def ask(
    kind: type[R],
    command: str,
    operands: object,
    feed: Optional[str] = None,
    **options: object,
) -> R:
    # A command that `run` starts must have the real streams, so the answer comes in a file.
    answer_file = "".join(words(options.pop("answer_file", None)))
    # `fix` takes its environment before the "--", where a path must not look like an option.
    paths = [
        os.path.join(".", path) if path.startswith("-") else path
        for path in words(options.pop("environment", None))
    ]
    given = [word for name, value in options.items() for word in option_words(name, value)]
    process = run([command, *paths, *given, "--", *words(operands)], feed, answer_file)
    first, is_whole, second = process.stdout.decode(errors="replace").partition("\0")
    complaint = process.stderr.decode(errors="replace").strip().removeprefix("gpuvet: ")
    if process.returncode == STATUS_REFUSED:
        raise ERRORS.get(int(first), Error)(second) if is_whole else UsageError(complaint)
    if process.returncode < 0 or not is_whole:
        raise Error(f"gpuvet {command} ended with status {process.returncode}. {complaint}".strip())
    return decode_result(kind, first, second, process.returncode)
