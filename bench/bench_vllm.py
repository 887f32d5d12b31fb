"""vllm as it installs, beside importing its engine."""

import tempfile
from collections.abc import Iterator

import cases
from measure import GPUVET, measure
from table import Row, beside_peer


def run() -> Iterator[Row]:
    with cases.download_folder() as downloads, cases.built("vllm-stock", downloads) as folder:
        prefix = folder / "healthy"
        # uv installs no bytecode. The untimed first import writes it, outside the environment.
        with tempfile.TemporaryDirectory() as bytecode:
            python = [str(prefix / "bin" / "python"), "-E", "-X", f"pycache_prefix={bytecode}"]
            peer = measure([*python, "-c", "from vllm import LLM"], runs=5)
        ours = measure([GPUVET, "check", prefix, "--gpu", "H100", "--driver", "595"], runs=9)
        files = sum(path.is_file() for path in prefix.rglob("*"))
    yield beside_peer(f"`check` {files:,} files", ours, peer, 10, 256)
