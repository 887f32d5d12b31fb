"""A lock of 200 packages beside installing it, and `pick` beside starting pip."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import GPUVET, MACHINE, measure
from packages import CACHE
from table import Row, beside_peer

TOOLS = Path(sys.executable).parent
WANTED = [
    *("torch==2.10.0", "torchvision", "torchaudio==2.10.0", "transformers", "datasets"),
    *("lightning", "jupyterlab", "scikit-learn", "matplotlib", "tensorboard", "wandb", "fastapi"),
    *("accelerate", "boto3", "pytest", "sphinx"),
]
FRAMEWORKS = [
    *("torch", "vllm", "jax[cuda12]", "tensorflow[and-cuda]", "onnxruntime-gpu[cuda,cudnn]"),
    "cupy-cuda12x[ctk]",
]


def lock_row(folder: Path) -> Row:
    lock, venv, uv = folder / "pylock.toml", folder / "venv", [str(TOOLS / "uv"), "-q"]
    subprocess.run([*uv, "venv", "-p", sys.executable, venv], check=True)
    resolve = [*uv, "pip", "compile", "-", "--no-cache", "-p", str(venv), "-o", str(lock)]
    subprocess.run(resolve, input="\n".join(WANTED), text=True, check=True)
    count = lock.read_text().count("[[packages]]")
    # A package that is new to the list of those without GPU code makes it unknown.
    ours = measure([GPUVET, "check", lock, *MACHINE], runs=9, statuses=(0, 3))
    install = [*uv, "pip", "install", "--cache-dir", str(folder / "cache"), "-p", str(venv)]
    peer = measure([*install, "-r", lock], runs=0)
    return beside_peer(f"`check` a lock of {count} packages", ours, peer, 100, 128)


def run() -> Iterator[Row]:
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        yield lock_row(Path(folder))
    peer = measure([TOOLS / "pip", "--version"], runs=9)
    for gpu, driver in (("A100", "580"), ("V100", "535")):
        ours = measure([GPUVET, "pick", "torch", "--gpu", gpu, "--driver", driver], runs=9)
        yield beside_peer(f"`pick torch` for {gpu}, driver {driver}", ours, peer, 1, 128)
    # On this driver, most of them must pass over their newest release.
    for wanted in FRAMEWORKS:
        ours = measure([GPUVET, "pick", wanted, "--gpu", "A100", "--driver", "570"], runs=9)
        yield beside_peer(f"`pick {wanted}` for A100, driver 570", ours, peer, 0.5, 256)
