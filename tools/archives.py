"""Real wheels and conda packages as they are shipped, in the cache of tools/packages.py."""

import shutil
import subprocess
import sys
from pathlib import Path

from packages import CACHE

WHEELS = {
    "bitsandbytes": "0.47.0",
    "cupy_cuda12x": "13.6.0",
    "onnxruntime_gpu": "1.22.0",
    "tensorrt": "8.5.3.1",
    "torch": "2.8.0",
    "vllm": "0.10.2",
    "xformers": "0.0.32.post2",
}

CONDA_PACKAGES = {
    "cupy-core": "14.0.1=py314hf9e62a7_0",
    "libcurand": "10.3.10.19",
    "nccl": "2.11.4.1=h97a9cb7_0",  # from before the .conda format
}


def fetch_wheel(name: str) -> Path:
    folder, pattern = CACHE / "wheel-files", f"{name}-{WHEELS[name]}-*.whl"
    if not any(folder.glob(pattern)):
        command = [sys.executable, "-m", "pip", "download", "-q", "--no-cache-dir", "--no-deps"]
        command += ["--only-binary=:all:", "--python-version=3.10", "-d", str(folder)]
        command += [f"--platform=manylinux_2_{minor}_x86_64" for minor in range(17, 35)]
        command += ["--platform=manylinux2014_x86_64", f"{name}=={WHEELS[name]}"]
        subprocess.run(command, check=True)
    return next(folder.glob(pattern))


def fetch_conda_package(name: str) -> tuple[Path, Path]:
    """The package, and the folder into which micromamba unpacked it."""
    root = CACHE / f"conda-file-{name}"
    complete = root / "complete"
    if not complete.exists():
        shutil.rmtree(root, ignore_errors=True)
        command = ["micromamba", "create", "-q", "-y", "--no-rc", "--no-deps", "-r", str(root)]
        command += ["-n", "only", "--override-channels", "-c", "conda-forge"]
        subprocess.run([*command, f"{name}={CONDA_PACKAGES[name]}"], check=True)
        complete.touch()
    (package,) = [*root.glob("pkgs/**/*.conda"), *root.glob("pkgs/**/*.tar.bz2")]
    return package, package.with_name(package.name.removesuffix(".conda").removesuffix(".tar.bz2"))
