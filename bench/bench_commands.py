"""Every command, on a small and a large input, through the command line, C and Python.

Times are CPU time. The C program visits every value of its result. Python's time is that of the
call, after `import gpuvet`.
"""

import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Optional, Union

import gpuvet
import gpuvet._program
from bench_cluster import EXAMPLE, saved, write_cluster
from measure import GPUVET, MACHINE, ROOT, Command, build_floor, measure, spent_so_far
from packages import fetch, fetch_conda_package, fetch_wheel
from table import Row, duration, judged, memory

ANSWERS = (0, 1, 3)
# A call may cost this many times the command line's, and SLACK seconds more.
TIMES_IN_C, TIMES_IN_PYTHON, SLACK = 1.25, 2, 0.005
A100: dict[str, Any] = {"gpu": "A100", "driver": "580"}


class Case(NamedTuple):
    title: str
    words: Command  # for the command line
    in_c: Command  # for call.c
    in_python: Optional[Callable[[], object]]


def asked(command: str, title: str, *operands: Union[str, Path]) -> Case:
    """For a command that takes only operands, and a machine if it judges."""
    judges = command in ("check", "fix", "pick")
    return Case(
        f"`{command}` {title}",
        [command, *operands, *(MACHINE if judges else [])],
        [command, *operands],
        lambda: getattr(gpuvet, command)(*operands, **(A100 if judges else {})),
    )


def small_wheel(folder: Path) -> Path:
    path = folder / "saxpy-1.0-py3-none-linux_x86_64.whl"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.write(EXAMPLE, "saxpy/saxpy.fatbin")
        wheel.writestr("saxpy-1.0.dist-info/METADATA", "Name: saxpy\nVersion: 1.0\n")
        wheel.writestr("saxpy-1.0.dist-info/WHEEL", "Tag: py3-none-linux_x86_64\n")
        wheel.writestr(
            "saxpy-1.0.dist-info/RECORD", "".join(f"{name},,\n" for name in wheel.namelist())
        )
    return path


def wheel_cases(title: str, wheel: Path, folder: Path) -> Iterator[Case]:
    (folder := folder / wheel.stem).mkdir()
    facts, stamped = folder / "facts.json", folder / wheel.name
    yield asked("check", title, wheel)
    yield Case(
        f"`facts` {title}",
        ["facts", wheel, "-o", facts],
        ["facts", wheel, facts],
        lambda: gpuvet.facts(wheel, output=facts),
    )
    yield asked("check", "its facts", facts)
    yield Case(
        f"`stamp` {title}",
        ["stamp", "--quiet", "--wheel", wheel, "-o", stamped],
        ["stamp", wheel, stamped],
        lambda: gpuvet.stamp(wheel=wheel, output=stamped),
    )
    yield asked("show", "that wheel", stamped)


def library_cases(title: str, library: Path, older: Path) -> Iterator[Case]:
    yield asked("check", title, library)
    yield asked("inspect", title, library)
    yield Case(
        f"`inspect --kernels` {title}",
        ["inspect", "--kernels", library],
        ["inspect-kernels", library],
        lambda: gpuvet.inspect(library, kernels=True),
    )
    yield asked("diff", title, older, library)


def machine_cases(folder: Path) -> Iterator[Case]:
    cluster = write_cluster(folder / "cluster", saved, 10_000)
    yield asked("devices", "here")
    yield asked("machine", "here")
    yield asked("machine", "10,000 nodes", cluster)
    yield Case(
        "`check` on 10,000 nodes",
        ["check", EXAMPLE, "--on", cluster],
        ["check-on", EXAMPLE, cluster],
        lambda: gpuvet.check(EXAMPLE, on=cluster),
    )


def cases(folder: Path) -> Iterator[Case]:
    packages, library = fetch("xgboost-and-warp"), "xgboost/lib/libxgboost.so"
    yield Case("`--version`", ["--version"], [], None)
    yield asked("explain", "one rule", "driver-too-old")
    yield asked("explain", "every rule")
    yield from library_cases("a fatbin", EXAMPLE, EXAMPLE)
    yield from library_cases("libxgboost", packages / library, fetch("xgboost-2") / library)
    yield from wheel_cases("a tiny wheel", small_wheel(folder), folder)
    yield from wheel_cases("ctranslate2's wheel", fetch_wheel("ctranslate2"), folder)
    yield asked("check", "cuRAND from conda", fetch_conda_package("libcurand")[0])
    subprocess.run(["tar", "-cf", folder / "packages.tar", "-C", packages, "."], check=True)
    yield asked("check", "a tar of xgboost and warp", folder / "packages.tar")
    for command in ("check", "inspect", "fix"):
        yield asked(command, "xgboost and warp", packages)
    (listed := folder / "requirements.txt").write_text("jax[cuda12]\ncupy-cuda12x\n")
    yield asked("check", "a list of jax and cupy", listed)
    yield asked("pick", "tensorflow", "tensorflow[and-cuda]")
    yield asked("pick", "three of torch's", "torch", "torchvision", "xformers")
    yield asked("find", "here")
    yield run_case("`true`", ["true"])
    failing = "import os; os.dup2(os.open(os.devnull, os.O_WRONLY), 2); import absent"
    yield run_case("a failing import", [sys.executable, "-c", failing])
    yield from machine_cases(folder)


def run_case(title: str, command: list[str]) -> Case:
    return Case(
        f"`run` {title}", ["run", "--", *command], ["run", *command], lambda: gpuvet.run(command)
    )


def cpu_seconds_of(call: Callable[[], object]) -> float:
    before = time.process_time() + spent_so_far().cpu_seconds
    call()
    return time.process_time() + spent_so_far().cpu_seconds - before


def compare(case: Case, program: Path) -> Row:
    first = measure([GPUVET, *case.words], 0, ANSWERS, quiet=True)
    runs = 9 if first.cpu_seconds < 0.05 else 3 if first.cpu_seconds < 0.3 else 1
    plain = measure([GPUVET, *case.words], runs, ANSWERS, quiet=True)
    in_c = measure([program, *case.in_c], runs).cpu_seconds
    call = case.in_python
    in_python = statistics.median(cpu_seconds_of(call) for _ in range(runs)) if call else 0
    cells = {
        "Command": case.title,
        "Command line": duration(plain.cpu_seconds),
        "Memory": memory(plain),
        "C": f"{in_c / plain.cpu_seconds:.2f}",
        "Python": f"{in_python / plain.cpu_seconds:.2f}" if call else "",
    }
    is_met = (
        in_c <= TIMES_IN_C * plain.cpu_seconds + SLACK
        and in_python <= TIMES_IN_PYTHON * plain.cpu_seconds + SLACK
    )
    return judged(cells, f"{TIMES_IN_C} and {TIMES_IN_PYTHON}", is_met)


def python_start(folder: Path) -> Row:
    """What a program pays for its first answer, beyond the modules that nearly all have loaded."""
    start = [sys.executable, "-E", "-X", f"pycache_prefix={folder}", "-c"]
    usual = "import dataclasses, json, pathlib, subprocess, typing"
    first_call = (
        f"import sys; sys.path.insert(0, {str(ROOT / 'python')!r})\n"
        f"import gpuvet._program as p; p.PROGRAM = pathlib.Path({GPUVET!r})\n"
        f"import gpuvet; gpuvet.check({str(EXAMPLE)!r}, gpu='A100')"
    )
    plain = measure([*start, usual], runs=15).cpu_seconds
    added = measure([*start, f"{usual}\n{first_call}"], runs=15).cpu_seconds - plain
    cells = {
        "Python": "`import gpuvet` and a first `check`",
        "CPU time": duration(added),
        "Python's start": duration(plain),
    }
    return judged(cells, "half of the start", added <= plain / 2)


def run() -> Iterator[Row]:
    gpuvet._program.PROGRAM = Path(GPUVET)
    build = Path(GPUVET).parent
    program = build_floor(
        "call", f"-I{ROOT}/include", f"-L{build}", f"-Wl,-rpath,{build}", "-lgpuvet"
    )
    with tempfile.TemporaryDirectory() as folder:
        for case in cases(Path(folder)):
            yield compare(case, program)
        yield python_start(Path(folder))
