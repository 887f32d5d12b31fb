"""A whole PyTorch environment, beside importing torch in it."""

from measure import GPUVET, Goal, faster, measure
from packages import fetch


def run() -> list[Goal]:
    prefix = fetch("torch-environment")
    files = sum(1 for _ in prefix.rglob("*"))
    peer = measure([prefix / "bin" / "python", "-c", "import torch"], runs=7)
    ours = measure([GPUVET, "check", prefix, "--gpu", "A100", "--driver", "580"], runs=7)
    return [faster(f"check a PyTorch 2.10 environment of {files:,} files", ours, peer, 2, 256)]
