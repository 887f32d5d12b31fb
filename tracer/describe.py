"""Writes an exception as a traceback, for the reader that also takes pasted ones.

It adds a frame named <definition> for each file that defines the module, class or function that
the error is about. sitecustomize.py loads it at the first exception that is shown.
"""

import gc
import re
import sys
import types

MAX_CHAIN, MAX_FRAMES, MAX_MESSAGE = 6, 100, 16000
MAX_LOGGING_DEPTH = 16
WARNS = re.compile(r"_showwarnmsg|(warn|warning|info|debug)(_once)?$")
WRONG_CALL = re.compile(r"([\w.<>]+)\(\) (got|takes|missing) ")
LACKING_MODULE = re.compile(r"(?:partially initialized )?module '?([\w.]+)")
LACKING_CLASS = re.compile(r"(?:type object )?'(\w+)'(?: object)? has no attribute")


def file_of_module(name: object) -> str:
    module = sys.modules.get(str(name))
    return str(vars(module).get("__file__") or "") if module else ""


def functions_named(name: str, caller: types.FrameType) -> "list[str]":
    """The files that define one, from the packages that the caller knows if there are such."""
    found = [
        each
        for each in gc.get_objects()
        if type(each) is types.FunctionType
        and (each.__qualname__ if sys.version_info >= (3, 10) else each.__name__) == name
    ]
    values = [*caller.f_globals.values(), *caller.f_locals.values()]
    known = {each.__name__ for each in values if type(each) is types.ModuleType}
    known.update(each.__module__ for each in values if type(each) in (type, types.FunctionType))
    known.update(str(type(each).__module__) for each in values)
    packages = {str(module).partition(".")[0] for module in known}
    near = [each for each in found if str(each.__module__).partition(".")[0] in packages]
    return [each.__code__.co_filename for each in near or found]


def classes_lacking(error: AttributeError, message: str) -> "list[type]":
    owner, match = getattr(error, "obj", None), LACKING_CLASS.match(message)
    if owner is not None:
        return list((owner if issubclass(type(owner), type) else type(owner)).__mro__)
    if not match or sys.version_info >= (3, 10):
        return []
    classes = [each for each in gc.get_objects() if issubclass(type(each), type)]
    return [base for each in classes if each.__name__ == match[1] for base in each.__mro__]


def defining_files(error: BaseException, message: str, caller: types.FrameType) -> "list[str]":
    call = WRONG_CALL.match(message)
    if isinstance(error, TypeError) and call:
        return functions_named(call[1], caller)
    module = LACKING_MODULE.match(message)
    if isinstance(error, AttributeError) and module:
        return [file_of_module(module[1])]
    if isinstance(error, AttributeError):
        return [file_of_module(each.__module__) for each in classes_lacking(error, message)]
    return []


def describe_one(error: BaseException) -> str:
    steps, step = [], error.__traceback__
    while step:
        steps.append(step)
        step = step.tb_next
    frames = [
        (s.tb_frame.f_code.co_filename, s.tb_lineno, s.tb_frame.f_code.co_name) for s in steps
    ]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno or 0, "<module>"))
    message = str(error)
    files = defining_files(error, message, steps[-1].tb_frame) if steps else []
    frames += [(file, 0, "<definition>") for file in list(dict.fromkeys(files))[:8] if file]
    if len(message) > MAX_MESSAGE:
        message = message[: MAX_MESSAGE // 2] + "\n" + message[-MAX_MESSAGE // 2 :]
    lines = [
        f'  File "{file}", line {line}, in {name}' for file, line, name in frames[-MAX_FRAMES:]
    ]
    end = f"{type(error).__name__}: {message}"
    return "\n".join(["Traceback (most recent call last):", *lines, end, ""])


def describe(error: BaseException) -> str:
    text = describe_one(error)
    for _ in range(MAX_CHAIN):
        earlier = error.__cause__ or error.__context__ or getattr(error, "exceptions", [None])[0]
        if not isinstance(earlier, BaseException):
            break
        link = "The above exception was the direct cause of the following exception:"
        if earlier is error.__context__ and not error.__cause__:
            link = "During handling of the above exception, another exception occurred:"
        text, error = f"{describe_one(earlier)}\n{link}\n\n{text}", earlier
    return text.encode(errors="replace").decode()


def fate_of(error: BaseException) -> str:
    """For one that is being printed: it ended a worker, is only a warning, or is logged."""
    catcher = error.__traceback__.tb_frame.f_code if error.__traceback__ else None
    if catcher and catcher.co_name in ("_bootstrap", "_bootstrap_inner"):
        return "worker"  # of multiprocessing or threading
    frame, depth = sys._getframe().f_back, 0
    while frame and depth < MAX_LOGGING_DEPTH:
        if WARNS.match(frame.f_code.co_name):
            return "warning"
        frame, depth = frame.f_back, depth + 1
    return "logged"
