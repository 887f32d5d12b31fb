"""`check` of a project offline, in each of the slowest forms, beside starting pip."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import GPUVET, MACHINE, measure
from table import Row, beside_peer

RANGES = "torch\ntorchvision\ntorchaudio\nxformers\nbitsandbytes\ntransformers\nflash-attn\nnumpy\n"
PACKAGES = 500


def large_uv_lock() -> str:
    """About 4 MB. The largest in popular projects, with every platform's wheels, has 2."""
    names = [f"package{number}" for number in range(PACKAGES)]
    edges = ", ".join(f'{{name = "{name}"}}' for name in [*names, "torch"])
    text = (
        f'version = 1\n[[package]]\nname = "app"\nsource.virtual = "."\ndependencies = [{edges}]\n'
    )
    systems = ("manylinux_2_28_x86_64", "manylinux_2_28_aarch64", "macosx_11_0_arm64", "win_amd64")
    tags = [f"cp3{minor}-cp3{minor}-{system}" for minor in range(8, 16) for system in systems]
    for name, version in [*((name, "1.0") for name in names), ("torch", "2.10.0")]:
        wheels = "".join(
            f'{{url = "https://example.invalid/{"0" * 64}/{name}-{version}-{tag}.whl",'
            f' hash = "sha256:{"0" * 64}"}},\n'
            for tag in tags
        )
        text += f'[[package]]\nname = "{name}"\nversion = "{version}"\nwheels = [\n{wheels}]\n'
    return text


def large_pixi_lock() -> str:
    urls = [f"https://example.invalid/linux-64/p{n}-1.0-h0_0.conda" for n in range(PACKAGES)]
    listed = "".join(f"      - conda: {url}\n" for url in urls)
    depends = "  depends:\n" + "  - libgcc >=14\n" * 20
    records = "".join(f"- conda: {url}\n{depends}" for url in urls)
    return (
        f"environments:\n  default:\n    packages:\n      linux-64:\n{listed}packages:\n{records}"
    )


def projects() -> dict[str, dict[str, str]]:
    source = {f"app/part{n // 50}/m{n}.py": "import torch\n" * 200 for n in range(10_000)}
    return {
        "ranges": {"requirements.txt": RANGES},
        "ranges of vllm": {"requirements.txt": RANGES + "vllm\n"},
        f"a uv.lock of {PACKAGES} packages": {"uv.lock": large_uv_lock()},
        f"a pixi.lock of {PACKAGES} packages": {"pixi.lock": large_pixi_lock()},
        "10,000 files that import torch": {"requirements.txt": "numpy\n", **source},
    }


def run() -> Iterator[Row]:
    peer = measure([Path(sys.executable).parent / "pip", "--version"], runs=9)
    for title, files in projects().items():
        with tempfile.TemporaryDirectory() as folder:
            for name, text in files.items():
                (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
            ours = measure([GPUVET, "check", folder, *MACHINE], runs=9, statuses=(0, 1, 3))
        yield beside_peer(f"`check` a project: {title}", ours, peer, 0.5, 256)
