"""Measures whole processes, warm or cold."""

import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Union

GPUVET = os.environ["GPUVET"]
MACHINE = ["--gpu", "A100", "--driver", "580"]
ROOT = Path(__file__).parent.parent

Command = Sequence[Union[str, Path]]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # user and system, of all threads
    bytes_asked: int  # of the kernel
    bytes_fetched: int  # by the kernel, from storage
    mebibytes: float = 0


def spent_so_far() -> Cost:
    """The kernel adds a child's counts to its parent's once it has ended."""
    counts = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter(), cpu_seconds, int(counts["rchar"]), int(counts["read_bytes"]))


def run_once(command: Command, statuses: Collection[int] = (0,), quiet: bool = False) -> Cost:
    """`quiet` hides standard error too."""
    errors = subprocess.DEVNULL if quiet else None
    before = spent_so_far()
    status = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=errors).returncode
    after = spent_so_far()
    if status not in statuses:
        raise subprocess.CalledProcessError(status, command)
    return Cost._make(late - early for early, late in zip(before, after))


def measure(
    command: Command, runs: int, statuses: Collection[int] = (0,), quiet: bool = False
) -> Cost:
    """The median of `runs`, after a first that warms the cache and gives the peak of memory.

    With no `runs` the first is timed, which suits a slow command whose files are warm already.
    """
    with tempfile.NamedTemporaryFile("r") as report:
        # Through GNU time: a child of this process would inherit Python's own peak.
        first = run_once(["time", "-q", "-f", "%M", "-o", report.name, *command], statuses, quiet)
        mebibytes = int(report.read()) / 1024
    costs = [run_once(command, statuses, quiet) for _ in range(runs)] or [first]
    return median(costs)._replace(mebibytes=mebibytes)


def median(costs: Iterable[Cost]) -> Cost:
    return Cost._make(statistics.median_low(column) for column in zip(*costs))


def evict(files: Iterable[Path]) -> None:
    """Their contents leave the page cache. Names and attributes stay cached."""
    for path in files:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure_cold(command: Command, files: Collection[Path], runs: int) -> Cost:
    costs = []
    for _ in range(runs):
        evict(files)
        costs.append(run_once(command))
    return median(costs)


def count_system_calls(command: Command) -> int:
    with tempfile.NamedTemporaryFile("r") as report:
        run_once(["strace", "-f", "-c", "-U", "calls", "-o", report.name, *command])
        return int(report.read().split()[-2])  # the last line is "N total"


def build_floor(name: str, *libraries: str) -> Path:
    program = Path(GPUVET).with_name(name)
    source = ROOT / "bench" / f"{name}.c"
    subprocess.run(["cc", "-O2", "-Wall", "-o", program, source, *libraries], check=True)
    return program
