"""NVIDIA's libraries, against their documents and their own version functions."""

import os
import re
import subprocess
import sys

import pytest

from command import ROOT, check, document, inspect_file, outcome
from packages import fetch

# From the toolkits' release notes and cuDNN's support matrix.
MAXWELL_TO_HOPPER = "5.0 5.2 6.0 6.1 7.0 7.5 8.0 8.6 8.9 9.0"
BLACKWELL = "10.0 10.3 12.0 12.1"
DOCUMENTED = {
    "cuda-11.8": ("450.80.02", f"3.5 3.7 {MAXWELL_TO_HOPPER}", "3.0"),
    "cudnn-9-cuda-11": ("450.80.02", MAXWELL_TO_HOPPER, "3.0"),
    "cuda-12.9": ("525.60.13", f"{MAXWELL_TO_HOPPER} {BLACKWELL}", "3.7"),
    "cuda-13.0": ("580.65.06", f"7.5 8.0 8.6 8.9 9.0 {BLACKWELL}", "7.0"),
    "cuda-13.0-aarch64": ("580.65.06", f"7.5 8.0 8.6 8.9 9.0 11.0 {BLACKWELL}", "7.0"),
}


def libraries(package, pattern):
    paths = {path.resolve() for path in fetch(package).rglob("lib*.so*")}
    found = sorted(path for path in paths if re.match(pattern, path.name))
    assert found
    return found


@pytest.mark.parametrize("package", DOCUMENTED)
def test_runs_wherever_nvidia_says(package):
    driver, gpus, too_old = DOCUMENTED[package]
    pairs = 0
    for path in libraries(package, r"lib(cublas|cudnn|cufft|curand|cusolver|cusparse|nccl)"):
        own = gpus.replace("3.5 3.7 ", "") if "cudnn" in path.name else gpus
        report = document(
            "check", path, "--no-deps", "--strict", "--gpu", own, "--min-driver", driver
        )
        bad = {r["gpu"]["arch"]: outcome(r) for r in report["results"] if r["verdict"] != "runs"}
        assert bad == {}, path
        pairs += len(report["results"])
        if re.match(r"lib(cublasLt|cufft\.|curand|cusolver|cusparse|cudnn_ops)", path.name):
            assert check(path, too_old)["verdict"] == "fails", path
    print(f"{package}: {pairs} pairs of library and GPU")


ASK = """
import ctypes, sys
library, function, style = ctypes.CDLL(sys.argv[1]), sys.argv[2], sys.argv[3]
call, a, b = getattr(library, function), ctypes.c_int(), ctypes.c_int()
if style == "property":
    parts = [(call(which, ctypes.byref(a)), a.value)[1] for which in range(3)]
elif style == "pair":
    call(ctypes.byref(a), ctypes.byref(b))
    parts = [a.value, b.value]
else:
    packed = call() if style == "return" else (call(ctypes.byref(a)), a.value)[1]
    scale = int(sys.argv[4])
    parts = [packed // scale, packed % scale // 100, packed % 100]
    if function == "cudaRuntimeGetVersion":
        parts = [packed // 1000, packed % 1000 // 10]
print(*parts, sep=".")
"""


def own_version(path, folder, function, style, scale=0):
    search = ":".join({str(library.parent) for library in folder.rglob("lib*.so*")})
    command = [sys.executable, "-c", ASK, path, function, style, str(scale)]
    return subprocess.check_output(
        command, text=True, env={**os.environ, "LD_LIBRARY_PATH": search}
    ).strip()


TOOLKITS = ["cuda-9.2", "cuda-11.8", "cuda-12.9", "cuda-13.0"]
QUESTIONS = [
    *(
        (p, name, f"{name}GetProperty", "property")
        for p in TOOLKITS
        for name in ("cublas", "cufft", "curand", "cusparse")
    ),
    *(
        (p, name, f"{name}GetProperty", "property")
        for p in TOOLKITS[1:]
        for name in ("cublasLt", "cusolver")
    ),
    *((p, "nvrtc", "nvrtcVersion", "pair") for p in TOOLKITS),
    *((p, "nvJitLink", "nvJitLinkVersion", "pair") for p in TOOLKITS[2:]),
    *(
        (p, "cudart", "cudaRuntimeGetVersion", "out", 1000) for p in TOOLKITS[2:]
    ),  # older ones need a driver
    *((p, "nccl", "ncclGetVersion", "out", 10000) for p in TOOLKITS[1:]),
    *(
        (p, "cudnn", "cudnnGetProperty", "property")
        for p in ["cudnn-7", "cudnn-9-cuda-11", *TOOLKITS[1:]]
    ),
    ("tensorrt-8", "nvinfer", "getInferLibVersion", "return", 1000),
    ("tensorrt-10", "nvinfer_lean", "getInferLibVersion", "return", 10000),
    ("tensorrt-10", "nvinfer_dispatch", "getInferLibVersion", "return", 10000),
]


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: "-".join(question[:2]))
def test_versions(question):
    package, name, *call = question
    (path,) = libraries(package, rf"lib{name}\.so")
    expected = own_version(path, fetch(package), *call)
    version = inspect_file(path)["library"]["version"]
    if call[1] == "pair":  # the bytes also hold the build number, which the function leaves out
        version = version.rpartition(".")[0]
    assert version == (expected.removesuffix(".0") if package == "cuda-9.2" else expected)


def test_aarch64_versions_equal_those_of_the_same_release_for_x86():
    def versions(package):
        files = document("inspect", fetch(package))["files"]
        return {f["soname"]: (f["library"] or {}).get("version") for f in files if f["soname"]}, {
            f["soname"]: f["static_cudart"] for f in files if f["soname"]
        }

    for arm, x86 in zip(versions("cuda-13.0-aarch64"), versions("cuda-13.0")):
        assert len(arm) > 15
        assert arm == {soname: x86[soname] for soname in arm}


@pytest.mark.parametrize(("package", "level"), [("compat-12.9", (12, 9)), ("compat-13.2", (13, 2))])
def test_driver_symbol_table_against_a_real_libcuda(package, level):
    (path,) = libraries(package, r"libcuda\.so")
    exported = set(
        subprocess.check_output(["nm", "-Dj", "--defined-only", path], text=True).split()
    )
    table = (ROOT / "src/tables/driver_symbols.inc").read_text()
    rows = {
        name: (int(a), int(b)) for name, a, b in re.findall(r'"(\w+)", V2\((\d+), (\d+)', table)
    }
    assert {name for name in rows if name in exported} == {n for n in rows if rows[n] <= level}
    assert inspect_file(path)["library"]["version"] == path.name.removeprefix("libcuda.so.")
