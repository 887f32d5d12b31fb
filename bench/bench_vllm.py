"""vllm as it installs, beside importing its engine."""

import tempfile
from collections.abc import Iterator

import cases
from measure import GPUVET, Command, measure
from table import Row, beside_peer, duration, judged, memory


def run() -> Iterator[Row]:
    with cases.download_folder() as downloads, cases.built("vllm-stock", downloads) as folder:
        prefix = folder / "healthy"
        # uv installs no bytecode. The untimed first import writes it, outside the environment.
        with tempfile.TemporaryDirectory() as bytecode:
            python = [str(prefix / "bin" / "python"), "-E", "-X", f"pycache_prefix={bytecode}"]
            peer = measure([*python, "-c", "from vllm import LLM"], runs=5)
        ours = measure([GPUVET, "check", prefix, "--gpu", "H100", "--driver", "595"], runs=9)
        old_driver: Command = [GPUVET, "check", prefix, "--gpu", "A100", "--driver", "535"]
        failing = measure(old_driver, runs=3, statuses=(1,))
        files = sum(path.is_file() for path in prefix.rglob("*"))
    yield beside_peer(f"`check` {files:,} files", ours, peer, 10, 256)
    cells = {
        "Command": "`check` on driver 535, which also seeks a plan",
        "Time": duration(failing.seconds),
        "Memory": memory(failing),
        "`check` with no plan": duration(ours.seconds),
    }
    is_met = failing.seconds <= 3 * ours.seconds and failing.mebibytes <= 256
    yield judged(cells, "3 times `check`, in 256 MiB", is_met)
