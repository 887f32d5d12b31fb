"""An offline plan beside `check`, and the trials that a clash between two packages takes."""

import json
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cases
from measure import GPUVET, MACHINE, measure
from packages import fetch
from table import Row, duration, judged

MOST_MEBIBYTES = 256
RUNS = 5
# Small cases of each kind: an absent module, absent libraries, a pin, and a compiler.
CASES = (
    "stringzillas-cuda",
    "cufinufft",
    "numba-numpy-too-new",
    "cupy-nvrtc-too-old",
    "bnb-no-variant",
)


def offline_plan(downloads: Path) -> Row:
    """`check` of a failing environment makes the plan too, so the base waives the faults."""
    with cases.built("whisperx-newer-torch", downloads) as folder:
        prefix = folder / "broken"
        check = measure(
            [
                GPUVET,
                "check",
                prefix,
                *MACHINE,
                "--ignore",
                "library-missing",
                "--ignore",
                "package-mismatch",
            ],
            RUNS,
            range(4),
        )
        ours = measure([GPUVET, "fix", prefix, *MACHINE], RUNS)
    cells = {
        "Command": "`fix` of whisperx with a newer torch, offline",
        "Time": duration(ours.seconds),
        "`check` with no plan": duration(check.seconds),
    }
    is_met = ours.seconds <= 3 * check.seconds and ours.mebibytes <= MOST_MEBIBYTES
    return judged(cells, "3 times `check`, in 256 MiB", is_met)


def trials_for(name: str, downloads: Path) -> int:
    with cases.built(name, downloads) as folder, tempfile.TemporaryDirectory() as home:
        driver = str(fetch("compat-13.2") / "cuda-compat")
        done = cases.run_fix(name, folder, Path(home), downloads, driver=driver)
    plan = json.loads(done.stdout)
    if plan["outcome"] != "plan":
        raise subprocess.CalledProcessError(done.returncode, done.args, done.stdout)
    return int(plan["trials"])


def run() -> Iterator[Row]:
    with cases.download_folder() as downloads:
        yield offline_plan(downloads)
        trials = [trials_for(name, downloads) for name in CASES]
    cells = {"Command": f"`fix` with a command, {len(CASES)} cases", "Trials": str(trials)}
    yield judged(cells, "a median of 2", statistics.median(trials) <= 2)
