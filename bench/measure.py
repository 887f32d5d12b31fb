"""Times commands, warm, and compares them."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Union

GPUVET = os.environ["GPUVET"]

Command = Sequence[Union[str, Path]]


class Cost(NamedTuple):
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.1f} ms, {self.mebibytes:,.0f} MiB"


class Goal(NamedTuple):
    met: bool
    text: str


def peak_mebibytes(command: Command) -> float:
    """Through GNU time: a child of this process would inherit Python's own peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["time", "-f", "%M", "-o", report.name, *command]
        subprocess.run(timed, stdout=subprocess.DEVNULL, check=True)
        return int(report.read()) / 1024


def measure(command: Command, runs: int) -> Cost:
    """The median wall time, after a first run that warms the cache. The command must succeed."""
    mebibytes = peak_mebibytes(command)
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return Cost(statistics.median(times), mebibytes)


def faster(title: str, ours: Cost, peer: Cost, times: float, mebibytes: float) -> Goal:
    ratio = peer.seconds / ours.seconds
    text = f"{title}: {ours}, against {peer}: {ratio:,.1f}x (goal: {times}x, {mebibytes} MiB)"
    return Goal(ratio >= times and ours.mebibytes <= mebibytes, text)
