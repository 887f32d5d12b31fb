"""`find` on real installs, against what each library and nvcc say of themselves."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from command import document, run
from packages import fetch

LOCAL_TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))

ASK = """
import ctypes, sys
library, name = ctypes.CDLL(sys.argv[1]), sys.argv[2]
a, b = ctypes.c_int(), ctypes.c_int()
if name in ("nvrtc", "nvJitLink"):
    getattr(library, name + "Version")(ctypes.byref(a), ctypes.byref(b))
    parts = [a.value, b.value]
elif name in ("cuda", "cudart"):
    library.cudaRuntimeGetVersion(ctypes.byref(a))  # before CUDA 12, it needs a driver
    parts = [a.value // 1000, a.value % 1000 // 10] if a.value else []
elif name in ("nccl", "tensorrt"):
    if name == "nccl":
        library.ncclGetVersion(ctypes.byref(a))
    packed = a.value or library.getInferLibVersion()
    scale = 10000 if packed > 9999 else 1000
    parts = [packed // scale, packed % scale // 100, packed % 100]
elif hasattr(library, name + "GetProperty"):
    call = getattr(library, name + "GetProperty")
    parts = [(call(which, ctypes.byref(a)), a.value)[1] for which in range(3)]
else:
    parts = []
print(*parts, sep=".")
"""
SPELLING = {"cublaslt": "cublasLt", "nvjitlink": "nvJitLink"}
MATHS = "cuda cudart cublas cufft curand cusolver cusparse nvrtc"

# What each set holds, and the CUDA that its package says it is for.
SETS = {
    "cuda-9.2": (f"{MATHS} cupti", "9.2"),
    "cudnn-7": ("cudnn", "10.2"),
    "cuda-11.8": (f"{MATHS} cublaslt cupti cudnn nccl", "11"),
    "cudnn-9-cuda-11": ("cudnn", "11"),
    "cuda-12.9": (f"{MATHS} cublaslt nvjitlink cudnn nccl", "12"),
    "cuda-13.0": (f"{MATHS} cublaslt cupti nvjitlink cudnn nccl", "13"),
    "tools-12.9": ("nvcc", "12"),
    "tools-13.5": ("cuda cudart nvcc", "13"),
    "tensorrt-8": ("tensorrt", "11"),
    "tensorrt-10": ("tensorrt", "12"),  # the lean runtime: PyPI has the full one only as a stub
}


def own_version(copy, folder):
    """Empty if it cannot tell."""
    if copy["name"] == "nvcc":
        banner = subprocess.check_output([copy["library"], "--version"], text=True)
        return re.search(r", V([\d.]+)", banner)[1]
    search = ":".join({str(library.parent) for library in folder.rglob("lib*.so*")})
    command = [sys.executable, "-c", ASK, copy["library"], SPELLING.get(copy["name"], copy["name"])]
    return subprocess.check_output(command, text=True, env={"LD_LIBRARY_PATH": search}).strip()


def compare_versions(copies, folder):
    answers = 0
    for copy in copies:
        own = own_version(copy, folder)
        if own:
            digits = own.split(".")  # some functions leave out the third number
            assert [*copy["version"].split("."), "0"][: len(digits)] == digits, copy
            answers += 1
        else:
            assert copy["name"] in ("cuda", "cudart", "cupti"), copy
    print(f"{folder.name}: {answers} of {len(copies)} answered, and agree")


@pytest.mark.parametrize("package", SETS)
def test_packages(package):
    names, cuda = SETS[package]
    copies = document("find", "--path", fetch(package))["components"]
    assert sorted(copy["name"] for copy in copies) == sorted(names.split())
    assert {(copy["selected"], copy["for_cuda"]) for copy in copies} == {(True, cuda)}
    compare_versions(copies, fetch(package))


@pytest.mark.skipif(not LOCAL_TOOLKIT.is_dir(), reason="no toolkit is installed")
def test_local_toolkit():
    found = document("find", "--path", LOCAL_TOOLKIT)
    winners = [copy for copy in found["components"] if copy["selected"] and copy["for_cuda"]]
    assert {copy["name"] for copy in winners} >= {"nvcc", *MATHS.split()}
    assert all(copy["include_dir"] for copy in winners if copy["name"] != "nvcc")
    assert found["conflicts"] == []
    compare_versions(winners, LOCAL_TOOLKIT.resolve())
    process = run("find", "cuda", "--format", "tensorflow", env={"TF_CUDA_PATHS": LOCAL_TOOLKIT})
    assert f"cuda_toolkit_path: {LOCAL_TOOLKIT.resolve()}\n" in process.stdout


def test_a_set_is_chosen_across_real_installs():
    def chosen(*arguments):
        paths = [f"--path={fetch(name)}" for name in SETS]
        copies = document("find", *paths, *arguments)["components"]
        return {copy["name"]: copy["version"] for copy in copies if copy["selected"]}

    assert chosen("cuda", "cudnn=9") == {"cuda": "11.8", "cudnn": "9.10.1"}
    assert chosen("cuda", "tensorrt=10", "nccl") == {
        "cuda": "12.9",
        "tensorrt": "10.16.1",
        "nccl": "2.26.5",
    }
    assert chosen("tensorrt", "--for", "cuda=11.8,cudnn=8") == {"tensorrt": "8.5.3"}
    assert chosen("tensorrt", "--for", "cuda=13") == {}


@pytest.mark.parametrize(
    ("package", "file", "fitting", "other"),
    [
        ("tensorrt-8", "tensorrt/libnvinfer_plugin.so.8", "cuda=11,cudnn=8", "cuda=11,cudnn=9"),
        ("tensorrt-10", "tensorrt_lean_libs/libnvinfer_lean.so.10", "cuda=12", "cuda=11"),
        ("torch-2.10-cuda-12.9", "lib/libtorch_cuda.so", "cuda=12,cudnn=9", "cuda=13"),
    ],
)
def test_check_for(package, file, fitting, other):
    path = fetch(package) / file
    # Installed without its dependencies, torch links files that cannot be read.
    expected = "unknown" if "torch" in package else "runs"
    assert document("check", path, "--for", fitting)["verdict"] == expected
    assert document("check", path, "--for", other)["verdict"] == "fails"
