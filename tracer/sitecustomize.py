"""The Python part of `gpuvet run`. It writes the events of src/trace/events.h.

An exception that matters is printed, logged or turned into an exit, whether in the main thread,
another thread or a worker. So this watches those three, and a swallowed one costs nothing.
Every Python that the command starts reads this file, Python 2 too, so the types are comments.
"""

import os
import sys

MYPY = False
if MYPY:
    from collections.abc import Iterator  # noqa: F401
    from typing import Any  # noqa: F401

HERE = os.path.dirname(__file__)
RECORD = os.environ.get("_GPUVET_RECORD", "")
AT_START = set(sys.modules)
PART_SIZE = 4 << 20
KEPT_WRITES, KEPT_CHARACTERS = 2000, 100000

recent = []  # type: list[str]
state = {"is_busy": False, "last": None}  # type: dict[str, Any]


def write_event(kind, first, second=""):  # type: (str, str, str) -> None
    text = "\0".join(("\n" + kind + str(os.getpid()), first.replace("\0", " "), second, ""))
    event, current = text.encode("utf-8", "surrogateescape"), RECORD + "/current"
    file = os.open(current, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        written, end = os.write(file, event), os.lseek(file, 0, os.SEEK_CUR)
    finally:
        os.close(file)
    if end - written < PART_SIZE <= end or end > 1.25 * PART_SIZE:
        if not os.path.exists(RECORD + "/first"):
            os.link(current, RECORD + "/first")
        os.rename(current, RECORD + "/older")


def quietly(function, *arguments):  # type: (Any, *Any) -> None
    """Whatever goes wrong in recording, the program goes on as it would have."""
    if state["is_busy"]:  # an exception's __str__ may print
        return
    state["is_busy"] = True
    try:  # noqa: SIM105
        function(*arguments)
    except Exception:
        pass
    finally:
        state["is_busy"] = False


def modules_of_globals(scope):  # type: (dict[str, Any]) -> Iterator[str]
    for value in list(scope.values()):
        if issubclass(type(value), type(sys)):
            yield object.__getattribute__(value, "__name__")
        elif issubclass(type(value), (type, type(start))):
            yield str(value.__module__)


def record_modules():  # type: () -> None
    """A module goes by the first two parts of its place, which tell its package in a namespace.

    What a .pth file imported is left out: numba-cuda puts a hook into every Python.
    """
    used, named, library = set(), {"__main__"}, os.path.dirname(os.__file__)
    for name, module in list(sys.modules.items()):
        is_module = issubclass(type(module), type(sys))
        scope = object.__getattribute__(module, "__dict__") if is_module else {}
        file = str(scope.get("__file__") or library)
        _, site, place = file.rpartition("-packages/")
        if name == "__main__" or not (site or file.startswith(library)):
            named.update(modules_of_globals(scope))
        if (
            name not in AT_START
            and name != "sitecustomize"
            and (site or not file.startswith(library))
        ):
            used.add(".".join(place.partition(".")[0].split("/")[:2]) if site else name)
    write_event("I", " ".join(used), " ".join(named))


def record_exception(error, fate):  # type: (BaseException, str) -> None
    # Record an error once, though printing it takes many writes. A freed error's id is used again.
    key = (id(error), type(error), getattr(error.__traceback__, "tb_lineno", 0), fate)
    if key == state["last"] or not isinstance(error, Exception):
        return
    state["last"] = key
    if "describe" not in state:
        from importlib.machinery import SourceFileLoader

        code = SourceFileLoader("describe", HERE + "/describe.py").get_code("describe")
        exec(code or "", state)
    write_event("X", state["describe"](error), fate or state["fate_of"](error))
    if state.get("modules") != len(sys.modules):  # a worker does not run atexit
        state["modules"] = len(sys.modules)
        record_modules()


def record_end(error, status):  # type: (Any, Any) -> None
    if status:
        write_event("E", "".join(recent + [str(status)] * (type(status) is str))[-KEPT_CHARACTERS:])
    if status and error:
        record_exception(error, "fatal")


class Builtin:
    """Stands in for a built-in function. Unlike a Python function, it gets no `self` from a class
    that keeps it, as in `class Tee: flush = sys.stdout.flush`.
    """

    def __init__(self, plain, function):  # type: (Any, Any) -> None
        self.plain, self.function = plain, function
        self.__module__, self.__doc__ = plain.__module__, plain.__doc__

    def __getattr__(self, name):  # type: (str) -> Any
        return getattr(self.plain, name)

    def __call__(self, *arguments):  # type: (*Any) -> Any
        return self.function(*arguments)

    def __reduce__(self):  # type: () -> str
        return str(self.__name__)  # so that sys.exit can still be pickled


def watch_stream(stream, method):  # type: (Any, str) -> None
    plain, handled = getattr(stream, method), sys.exc_info

    def watched(*text):  # type: (*str) -> Any
        result = plain(*text)
        recent.extend(text)
        if len(recent) > KEPT_WRITES or (text and len(text[0]) > KEPT_CHARACTERS):
            recent[:] = ["".join(recent)[-KEPT_CHARACTERS:]]
        if handled()[1] is not None:
            quietly(record_exception, handled()[1], "")
        return result

    setattr(stream, method, Builtin(plain, watched))


def exit(status=None, plain=sys.exit):  # type: (Any, Any) -> None
    quietly(record_end, sys.exc_info()[1], status)
    plain(status)


def at_exit():  # type: () -> None
    quietly(record_end, getattr(sys, "last_value", None), hasattr(sys, "last_value"))
    quietly(record_modules)


def start():  # type: () -> None
    import atexit

    write_event("Y", sys.prefix, next((p for p in sys.path if p.endswith("-packages")), ""))
    atexit.register(at_exit)
    sys.exit = Builtin(sys.exit, exit)
    watch_stream(sys.stderr, "write")
    watch_stream(sys.stdout, "flush")  # logging flushes each message


if RECORD and sys.version_info >= (3, 6):  # noqa: UP036
    quietly(start)

# Give way to the sitecustomize that this one hides. If there is none, `site` expects the error.
sys.path[:] = [folder for folder in sys.path if folder != HERE]
this_module = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
