"""Real environments, built from the pins in tests/real/cases/*.toml.

`build/tools/bin/python tools/cases.py NAME...` builds some and keeps them for the tests.

A case has `build`, a shell script that makes environments under $D, or `install`, the pins of one
that is called `healthy`. $D/NAME.env holds an environment's variables. `oracle` is Python that
shows the real behaviour. `missed` says why gpuvet is known to get it wrong. Each of
the `checks` has:

    on, args          the environment, and the options of `gpuvet check`
    verdict           the right one; "a|b" allows either
    names, never      a pattern that some error or warning holds, and one that no finding does
    listed, unlisted  a package that gets a verdict, and one that does not
    only_by_running   the files alone cannot show this verdict, so `check` is not held to it
    fix_to            a pattern that the changes of `gpuvet fix` must hold

`beyond_fix` says why no package or variable could mend a case.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomllib

HOME = Path(os.environ.get("GPUVET_CASES", Path.home() / ".cache" / "gpuvet-cases"))
TABLES = Path(__file__).resolve().parent.parent / "tests" / "real" / "cases"
CASES: dict[str, dict[str, Any]] = {
    name: {**case, "table": table.stem}
    for table in sorted(TABLES.glob("*.toml"))
    for name, case in tomllib.loads(table.read_text()).items()
}

PRELUDE = """
PY=$(uv python find --system --no-project 3.11)
SP=lib/python3.11/site-packages
add() {
    e=$1; shift
    [ -d "$D/$e" ] || uv venv -q -p "$PY" "$D/$e"
    uv pip install -q -p "$D/$e" "$@"
}
CU="nvidia-cuda-runtime-cu12==12.8.90 nvidia-cublas-cu12==12.8.4.1 nvidia-cufft-cu12==11.3.3.83
    nvidia-cusolver-cu12==11.7.3.90 nvidia-cuda-cupti-cu12==12.8.90
    nvidia-cuda-nvrtc-cu12==12.8.93 nvidia-nccl-cu12==2.27.5"
"""
ENTER_TO_FIX = """
for d in /usr/local/cuda*; do [ ! -d "$d" ] || [ -L "$d" ] || mount -t tmpfs none "$d"; done
[ ! -f "$D/broken.env" ] || . "$D/broken.env"
[ -z "$DRIVER" ] || export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$DRIVER"
[ -z "$DRIVER" ] || export TRITON_LIBCUDA_PATH="$DRIVER"
exec "$@"
"""
ROOM_FOR_A_CASE = 15 << 30


def checks_by_reading(case: dict[str, Any]) -> list[dict[str, Any]]:
    return [check for check in case["checks"] if not check.get("only_by_running")]


@contextmanager
def download_folder() -> Iterator[Path]:
    """For cases to share. It lies on their disk, for hard links."""
    HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="downloads-", dir=HOME) as folder:
        yield Path(folder)


def is_kept(name: str) -> bool:
    return (HOME / name / ".built").exists()


def uv_variables(downloads: Path) -> dict[str, str]:
    return {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",  # uv is one of our tools
        "UV_CACHE_DIR": str(downloads / "uv"),
        "UV_LINK_MODE": "hardlink",
    }


def run_fix(
    name: str, folder: Path, home: Path, downloads: Path, *options: str, driver: str = ""
) -> "subprocess.CompletedProcess[str]":
    """`gpuvet fix` on the state `broken`, with the oracle as its command. Only the installer has a
    network."""
    (home / "oracle.py").write_text(CASES[name]["oracle"])
    check = next(check for check in CASES[name]["checks"] if check["on"] == "broken")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("LD_", "CUDA", "LIBRARY_"))}
    env = {**kept, **uv_variables(downloads), "D": str(folder), "DRIVER": driver}
    env["PATH"] = f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin"
    fix = [
        os.environ["GPUVET"],
        "fix",
        folder / "broken",
        *shlex.split(check["args"]),
        "--download",
    ]
    oracle = ["unshare", "--net", folder / "broken/bin/python", "-B", "oracle.py"]
    enter = ["unshare", "--map-root-user", "--mount", "sh", "-ec", ENTER_TO_FIX, "sh"]
    words = [str(word) for word in (*enter, *fix, "--json", *options, "--", *oracle)]
    return subprocess.run(words, env=env, cwd=home, capture_output=True, text=True)


def build(name: str, downloads: Path) -> None:
    case, folder = CASES[name], HOME / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    if shutil.disk_usage(HOME).free < ROOM_FOR_A_CASE:
        shutil.rmtree(downloads / "uv", ignore_errors=True)
    script = case.get("build") or "add healthy --only-binary :all: " + shlex.join(
        case["install"].split()
    )
    variables = {**uv_variables(downloads), "D": str(folder), "CASES": str(TABLES)}
    subprocess.run(
        ["sh", "-euc", PRELUDE + script], env={**os.environ, **variables}, cwd=folder, check=True
    )


@contextmanager
def built(name: str, downloads: Path) -> Iterator[Path]:
    """The case's folder. It is deleted afterwards, unless it was kept from before."""
    if is_kept(name):
        yield HOME / name
        return
    try:
        build(name, downloads)
        yield HOME / name
    finally:
        shutil.rmtree(HOME / name, ignore_errors=True)


if __name__ == "__main__":
    with download_folder() as shared:
        for wanted in sys.argv[1:]:
            if not is_kept(wanted):
                build(wanted, shared)
                (HOME / wanted / ".built").touch()
            print(HOME / wanted, flush=True)
