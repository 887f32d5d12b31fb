"""How time and memory grow when a made-up input is ten times as large."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import GPUVET, MACHINE, ROOT, Command, Cost, measure
from table import Row, duration, judged, memory

# Time has some room, because the smaller input fits the processor's caches. Work that is quadratic
# grows 100 times, so it fails here once it is a twentieth of the smaller run.
TIME_GROWTH, MEMORY_GROWTH = 15, 10
# In memory, since some disks take minutes to delete 300,000 files. It needs room for 400 MB.
SCRATCH = os.environ.get("TMPDIR", "/dev/shm")
# The shapes are those of tests/support/made_up_large.py.
COMMANDS = {
    "environment": ["check", "inspect"],
    "failing-packages": ["check"],
    "failing-package": ["check"],
    "failing-folder": ["check", "inspect --tree"],
    "program": ["check"],
    "containers": ["inspect", "inspect --kernels --containers"],
    "target-sets": ["check", "inspect"],
    "wheel": ["check"],
}


def costs_at(shape: str, size: int) -> list[Cost]:
    costs = []
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        make: Command = [
            sys.executable,
            ROOT / "tests/support/made_up_large.py",
            shape,
            folder,
            str(size),
        ]
        path = Path(subprocess.check_output(make, text=True).strip())
        for words in map(str.split, COMMANDS[shape]):
            command: Command = [GPUVET, *words, path, *(MACHINE if words[0] == "check" else [])]
            costs.append(measure(command, runs=3 if size == 1 else 0, statuses=(0, 1)))
    return costs


def run() -> Iterator[Row]:
    for shape, commands in COMMANDS.items():
        for command, usual, large in zip(commands, costs_at(shape, 1), costs_at(shape, 10)):
            time_growth = large.cpu_seconds / usual.cpu_seconds
            memory_growth = large.mebibytes / usual.mebibytes
            cells = {
                "Input": shape,
                "Command": f"`{command}`",
                "Usual": f"{duration(usual.cpu_seconds)}, {memory(usual)}",
                "Ten times": f"{duration(large.cpu_seconds)}, {memory(large)}",
                "Growth": f"{time_growth:.1f}, {memory_growth:.1f}",
            }
            met = time_growth <= TIME_GROWTH and memory_growth <= MEMORY_GROWTH
            yield judged(cells, f"{TIME_GROWTH}, {MEMORY_GROWTH}", met)
