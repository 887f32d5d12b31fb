"""Real packages, fetched by name into a cache outside the checkout.

`python3 tools/packages.py [NAME...]` fetches ahead of time; the tests fetch on demand.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("GPUVET_REAL_DIR", Path.home() / ".cache" / "gpuvet-real"))

# Each set is one folder. Dependencies are left out unless they are listed.
CONDA = {
    "cuda-9.2": ["cudatoolkit=9.2.148=h33e3169_13"],
    "cudnn-7": ["cudnn=7.6.5.32=h01f27c4_1"],
    "cuda-11.8": [
        "cudatoolkit=11.8.0=h4ba93d1_13",
        "cudnn=8.9.7.29=hbc23b4c_3",
        "nccl=2.27.3.1=h03a54cd_0",
    ],
    "cudnn-9-cuda-11": ["libcudnn=9.10.1.4=h7d33bf5_0"],
    "cuda-12.9": [
        "cuda-cudart=12.9.79",
        "cuda-cudart_linux-64=12.9.79",
        "cuda-nvrtc=12.9.86",
        "libcublas=12.9.2.10=h676940d_0",
        "libcudnn=9.10.2.21=hf7e9902_0",
        "libcufft=11.4.1.4=hecca717_1",
        "libcurand=10.3.10.19",
        "libcusolver=11.7.5.82",
        "libcusparse=12.5.10.65",
        "libnvjitlink=12.9.86",
        "nccl=2.26.5.1=ha44e49d_0",
    ],
    "torch-2.10-cuda-12.9": ["libtorch=2.10.0=cuda129_mkl_hd6d2a1f_303"],
    "torch-2.10-cuda-13.0": ["libtorch=2.10.0=cuda130_mkl_hb2e6204_303"],
    "tensorflow-2.14": ["tensorflow-base=2.14.0=cuda118py311h0476658_0"],
    "onnxruntime-1.30": ["onnxruntime=1.30.0=py314hed3df5e_202_cuda129"],
    "cupy-14": ["cupy-core=14.0.1=py314hf9e62a7_0"],
    "tools-12.9": ["cuda-nvcc-tools=12.9.86"],
    "tools-13.2": ["cuda-nvcc-tools=13.2.51", "cuda-cuobjdump=13.2.51"],
    "cuobjdump-12.4": ["cuda-cuobjdump=12.4.127"],
    "cudnn-9.8": ["cudnn=9.8.0.87"],
    "nvjitlink-12.4": ["libnvjitlink=12.4.127"],
    "stub-12.9": ["cuda-driver-dev_linux-64=12.9.79"],
    "compat-12.9": ["cuda-compat-impl=575.57.08"],
    "compat-13.2": ["cuda-compat-impl=595.45.04"],
    "rocm-6.3": ["hip-runtime-amd=6.3.3"],
}

# Whole environments, with their dependencies. The tests discard the large ones that they use once.
ENVIRONMENTS = {
    "apptainer": ["apptainer=1.4.5"],
    "torch-environment": [
        "python=3.13",
        "pytorch=2.10.0=cuda129_mkl*",
        "libcudnn=9.10.2.21",
        "nccl=2.32.3",
    ],
    "old-torch-environment": [
        "python=3.8",
        "pytorch=1.11.0=cuda112*",
        "cudatoolkit=11.8",
        "cudnn=8.9.7",
    ],
    "tensorflow-environment": [
        "python=3.11",
        "tensorflow=2.14.0=cuda118*",
        "cudatoolkit=11.8",
        "cudnn=8.9.7",
        "nccl=2.27.3",
    ],
    "old-libstdcxx-environment": ["python=3.8", "libstdcxx-ng=9.5"],
    **{
        f"nvcc-{cuda}": ["cuda-nvcc-impl", f"cuda-version={cuda}"]
        for cuda in ["12.0", "12.4", "12.9", "13.2"]
    },
    **{
        f"gcc-{major}": [f"gxx_impl_linux-64={major}", f"sysroot_linux-64={glibc}"]
        for major, glibc in [(11, "2.17"), (13, "2.28"), (14, "2.39"), (15, "2.34")]
    },
    "clang-18": ["clangxx=18.1.8", "gxx_impl_linux-64=12"],
}

PYPI = {
    "cuda-13.0": [
        "nvidia-cublas==13.1.0.3",
        "nvidia-cuda-cupti==13.0.85",
        "nvidia-cuda-nvrtc==13.0.88",
        "nvidia-cuda-runtime==13.0.96",
        "nvidia-cudnn-cu13==9.19.0.56",
        "nvidia-cufft==12.0.0.61",
        "nvidia-curand==10.4.0.35",
        "nvidia-cusolver==12.0.4.66",
        "nvidia-cusparse==12.6.3.3",
        "nvidia-nccl-cu13==2.28.9",
        "nvidia-nvjitlink==13.0.88",
    ],
    "headers-13.0": ["nvidia-cuda-runtime==13.0.96", "nvidia-nvml-dev==13.0.87"],
    "tools-13.5": ["nvidia-cuda-nvcc==13.5.37", "nvidia-cuda-runtime==13.5.*"],
    "compilers-11.8": ["nvidia-cuda-nvcc-cu11==11.8.89", "nvidia-cuda-nvrtc-cu11==11.8.89"],
    "compilers-12.6": [
        "nvidia-cuda-nvcc-cu12==12.6.85",
        "nvidia-cuda-nvrtc-cu12==12.6.77",
        "nvidia-nvjitlink-cu12==12.6.85",
    ],
    "compilers-13.0": [
        "nvidia-cuda-crt==13.0.88",
        "nvidia-cuda-nvrtc==13.0.88",
        "nvidia-nvjitlink==13.0.88",
        "nvidia-nvvm==13.0.88",
    ],
    "triton-2.1": ["triton==2.1.0"],  # patchelf left its ptxas with symbols in two segments
    "curand-12.9": ["nvidia-curand-cu12==10.3.10.19"],
    "cupy-rocm": ["cupy-rocm-7-0==14.2.0"],
    "jax-rocm": ["jax-rocm60-plugin==0.5.0"],
    "bitsandbytes": ["bitsandbytes==0.50.2"],
    "onnxruntime-rocm": ["onnxruntime-rocm==1.22.2.post3"],
    "tensorrt-8": ["tensorrt==8.5.3.1"],
    "xgboost-2": ["xgboost==2.1.4"],
    "xgboost-and-warp": ["xgboost==3.0.2", "warp-lang==1.8.1"],
    # PyPI has the full TensorRT 10 only as a stub that downloads it; these runtimes are whole.
    "tensorrt-10": [
        "tensorrt-lean-cu12-libs==10.16.1.11",
        "tensorrt-dispatch-cu12-libs==10.16.1.11",
    ],
}

# From the apt sources of this system.
DEBIAN = {
    "librocrand": ["librocrand1"],
    "llvm-doc": ["llvm-22-doc"],
}

PYPI_AARCH64 = {
    "cuda-13.0-aarch64": [spec for spec in PYPI["cuda-13.0"] if "cupti" not in spec],
}

# Kept as files, as they are shipped.
WHEELS = {
    "bitsandbytes": "bitsandbytes==0.47.0",
    "cudnn": "nvidia-cudnn-cu13==9.19.0.56",
    "ctranslate2": "ctranslate2==4.6.0",
    "cupy_cuda12x": "cupy-cuda12x==13.6.0",
    "jax-cuda12-plugin": "jax-cuda12-plugin==0.6.2",
    "nccl": "nvidia-nccl-cu13==2.28.9",
    "onnxruntime_gpu": "onnxruntime-gpu==1.22.0",
    "paddlepaddle": "paddlepaddle==3.2.0",
    "tensorflow": "tensorflow==2.19.0",
    "tensorrt": "tensorrt==8.5.3.1",
    "torch": "torch==2.8.0",
    "torch-2.10": "torch==2.10.0",
    "triton": "triton==3.6.0",
    "vllm": "vllm==0.10.2",
    "xformers": "xformers==0.0.32.post2",
}
WINDOWS_WHEELS = {
    "bitsandbytes": "bitsandbytes==0.50.2",
    "cupy": "cupy-cuda12x==13.6.0",
    "curand": "nvidia-curand-cu12==10.3.10.19",
    "onnxruntime": "onnxruntime-gpu==1.22.0",
    "runtime-11": "nvidia-cuda-runtime-cu11==11.8.89",
    "runtime-13": "nvidia-cuda-runtime==13.0.96",
    "warp": "warp-lang==1.8.1",
}
CONDA_PACKAGES = {
    "cupy-core": "14.0.1=py314hf9e62a7_0",
    "libcurand": "10.3.10.19",
    "nccl": "2.11.4.1=h97a9cb7_0",  # from before the .conda format
}


def conda_install(prefix: Path, specs: list[str], *options: str) -> None:
    root = CACHE / f"mamba-{prefix.name}"
    command = ["micromamba", "create", "-q", "-y", "--no-rc", "-r", str(root), "-p", str(prefix)]
    command += ["--override-channels", "-c", "conda-forge", *options, *specs]
    subprocess.run(command, check=True, env={**os.environ, "CONDA_OVERRIDE_CUDA": "13.0"})
    shutil.rmtree(root)  # the downloaded archives; the prefix keeps its own hard links


def pip(verb: str, cpu: str, *arguments: str) -> None:
    command = [sys.executable, "-m", "pip", verb, "-q", "--no-cache-dir", "--no-deps"]
    command += ["--only-binary=:all:", "--python-version=3.10"]
    command += [f"--platform=manylinux_2_{minor}_{cpu}" for minor in range(17, 35)]
    subprocess.run([*command, f"--platform=manylinux2014_{cpu}", *arguments], check=True)


def pip_install(target: Path, specs: list[str], cpu: str) -> None:
    pip("install", cpu, "--root-user-action=ignore", "--target", str(target), *specs)


def deb_install(target: Path, names: list[str]) -> None:
    target.mkdir()
    subprocess.run(["apt-get", "download", "-qq", *names], cwd=target, check=True)
    for package in target.glob("*.deb"):
        subprocess.run(["dpkg-deb", "-x", package, target], check=True)


def fetch(name: str) -> Path:
    """The folder that holds the set `name`."""
    folder = CACHE / name
    complete = CACHE / f"{name}.complete"
    if complete.exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    if name in CONDA:
        conda_install(folder, CONDA[name], "--no-deps")
    elif name in ENVIRONMENTS:
        conda_install(folder, ENVIRONMENTS[name])
    elif name in DEBIAN:
        deb_install(folder, DEBIAN[name])
    elif name in PYPI:
        pip_install(folder, PYPI[name], "x86_64")
    else:
        pip_install(folder, PYPI_AARCH64[name], "aarch64")
    complete.touch()
    return folder


def discard(name: str) -> None:
    (CACHE / f"{name}.complete").unlink(missing_ok=True)
    shutil.rmtree(CACHE / name, ignore_errors=True)


def fetch_wheel(name: str) -> Path:
    folder = CACHE / f"wheel-{WHEELS[name]}"
    if not any(folder.glob("*.whl")):
        pip("download", "x86_64", "--dest", str(folder), WHEELS[name])
    return next(folder.glob("*.whl"))


def fetch_windows_wheel(name: str) -> Path:
    folder = CACHE / f"windows-{WINDOWS_WHEELS[name]}"
    if not any(folder.glob("*.whl")):
        command = [sys.executable, "-m", "pip", "download", "-q", "--no-cache-dir", "--no-deps"]
        command += ["--only-binary=:all:", "--python-version=3.10", "--platform=win_amd64"]
        subprocess.run([*command, "--dest", str(folder), WINDOWS_WHEELS[name]], check=True)
    return next(folder.glob("*.whl"))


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


if __name__ == "__main__":
    for wanted in sys.argv[1:] or [*CONDA, *PYPI, *PYPI_AARCH64, *DEBIAN]:
        print(fetch(wanted), flush=True)
