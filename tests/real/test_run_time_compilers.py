"""Triton, CuPy and Numba: each verdict against a real compile of a float16 kernel for that GPU."""

import re
import shutil
import subprocess
import sys

import pytest

import made_up
from command import document
from inside_case import inside
from packages import fetch

ARCHS = ["70", "75", "80", "90", "103", "110", "120", "121"]
# Each script takes a compute capability, and stands in for the GPU where the package would ask it.
TRITON = """
import sys, triton, triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

@triton.jit
def square(p):
    i = tl.arange(0, 32)
    at = p + i[:, None] * 32 + i[None, :]
    x = tl.load(at)
    tl.store(at, tl.dot(x, x).to(tl.float16) + tl.sum(x, 0)[None, :])

triton.compile(ASTSource(square, {"p": "*fp16"}), target=GPUTarget("cuda", int(sys.argv[1]), 32))
"""
CUPY = """
import os, sys, types, cupy
from cupy.cuda import compiler

gpu = int(sys.argv[1])
compiler.device = types.SimpleNamespace(
    Device=lambda: types.SimpleNamespace(compute_capability=str(gpu)))
for name in ("_get_arch", "_get_arch_for_options_for_nvrtc"):  # their caches ask for the GPU
    setattr(compiler, name, getattr(compiler, name).__wrapped__)
real_compile = compiler._NVRTCProgram.compile

def compile_and_stop(program, *arguments):
    result = real_compile(program, *arguments)
    if "float16" in program.src:
        assert int(compiler._get_arch()) // 10 == gpu // 10, "a cubin of another major cannot load"
        os._exit(0)
    return result

compiler._NVRTCProgram.compile = compile_and_stop
own = "float16" if cupy.__version__ >= "14" else "carray"
source = f"#include <cupy/carray.cuh>\\n#include <cupy/{own}.cuh>\\n"
cupy._core.core.compile_with_cache(source + "__global__ void add(float16 *a) { a[0] += a[1]; }")
sys.exit("nothing was compiled")
"""
NUMBA = """
import sys
from cuda.bindings import nvjitlink
from numba import cuda, types

def add(a):
    a[0] = a[0] + a[1]

gpu = int(sys.argv[1])
half = getattr(getattr(cuda, "types", types), "float16", types.float16)
options = {"device": False, "abi": "numba", "output": "ltoir"}
parts, _ = cuda.compile_all(add, (half[:],), cc=divmod(gpu, 10), **options)
linker = nvjitlink.create(2, [f"-arch=sm_{gpu}", "-lto"])
for code in (getattr(part, "code", part) for part in parts):
    nvjitlink.add_data(linker, nvjitlink.InputType.LTOIR, code, len(code), "add")
nvjitlink.complete(linker)
"""
# Imports the package once, and prints each compute capability for which the script passes.
FOR_EACH_GPU = """
import importlib, os, runpy, sys
_, module, script, *archs = sys.argv
importlib.import_module(module)
for arch in archs:
    if os.fork() == 0:
        sys.argv = [script, arch]
        runpy.run_path(script)
        os._exit(0)
    if os.wait()[1] == 0:
        print("compiles for", arch, flush=True)
"""
MODULES = {TRITON: "triton.compiler", CUPY: "cupy", NUMBA: "numba.cuda"}


def cuda_12(minor, *parts):
    return " ".join(f"nvidia-{part}-cu12==12.{minor}.*" for part in parts)


def numba_cuda(release, minor, linker=None):
    parts = cuda_12(minor, "cuda-nvcc", "cuda-nvrtc", "cuda-runtime", "cuda-cccl")
    bindings = "numba==0.62.1 cuda-bindings==12.9.4 cuda-core==0.3.2"
    return f"numba-cuda=={release} {bindings} {parts} {cuda_12(linker or minor, 'nvjitlink')}"


CUPY_13 = f"cupy-cuda12x==13.6.0 {cuda_12(8, 'cuda-nvrtc')}"
STACKS = {
    "triton-3.3": (TRITON, "triton==3.3.1 setuptools"),
    "triton-3.5": (TRITON, "triton==3.5.1"),
    "triton-3.9": (TRITON, "triton==3.9.0"),
    "cupy-13.3": (CUPY, f"cupy-cuda12x==13.3.0 {cuda_12(4, 'cuda-nvrtc', 'cuda-runtime')}"),
    "cupy-13.6": (CUPY, f"{CUPY_13} {cuda_12(8, 'cuda-runtime')}"),
    "cupy-13.6-other-headers": (CUPY, f"{CUPY_13} {cuda_12(4, 'cuda-runtime')}"),
    "cupy-14.3": (CUPY, "cupy-cuda13x==14.3.0 cuda-toolkit[nvrtc,cudart]==13.0.2"),
    "cupy-14.3-no-headers": (CUPY, "cupy-cuda13x==14.3.0 cuda-toolkit[nvrtc]==13.0.2"),
    "numba-cuda-0.21": (NUMBA, numba_cuda("0.21.1", 8)),
    "numba-cuda-0.21-older-linker": (NUMBA, numba_cuda("0.21.1", 8, linker=4)),
    "numba-cuda-0.22": (NUMBA, numba_cuda("0.22.0", 9)),
    "numba-cuda-0.30": (NUMBA, "numba-cuda[cu13]==0.30.4 cuda-toolkit==13.0.2"),
}
# The faults that a compile cannot show, or that these kernels do not meet.
OTHER_RULES = ["no-kernel-image", "kernels-missing", "library-missing", "driver-lacks-gpu"]


@pytest.fixture
def case(tmp_path):
    yield tmp_path / "case"
    shutil.rmtree(tmp_path / "case")


def install(prefix, requirements):
    uv = [sys.executable, "-m", "uv", "-q"]
    subprocess.run([*uv, "venv", "-p", sys.executable, prefix], check=True)
    subprocess.run([*uv, "pip", "install", "-p", prefix, *requirements.split()], check=True)
    if "cupy-cuda12x" in requirements:  # CuPy 13 does not look in NVIDIA's wheels for libraries
        folders = ":".join(map(str, prefix.glob("lib/*/site-packages/nvidia/*/lib")))
        made_up.write(prefix.with_suffix(".env"), f"export LD_LIBRARY_PATH={folders}")


@pytest.mark.parametrize("name", STACKS)
def test_the_verdict_agrees_with_a_real_compile(tmp_path, case, name):
    script, requirements = STACKS[name]
    install(case / "venv", requirements)
    oracle = made_up.write(tmp_path / "oracle.py", script)
    with_driver = inside(case, "venv", tmp_path, fetch("compat-13.2") / "cuda-compat")
    prefix = with_driver.pop("prefix")
    command = [*prefix, case / "venv/bin/python", "-Bc", FOR_EACH_GPU, MODULES[script], oracle]
    real = subprocess.run([*command, *ARCHS], capture_output=True, text=True, **with_driver)
    compiled = re.findall(r"^compiles for (\d+)$", real.stdout, re.MULTILINE)
    print(f"{name} compiles for {compiled}")
    assert bool(compiled) != name.endswith(("headers", "linker")), real.stderr[-900:]

    options = ["--driver", "580", "--cpu", "x86_64", "--isolated"]
    options += [f"--gpu=sm_{arch}" for arch in ARCHS] + [f"--ignore={r}" for r in OTHER_RULES]
    answer = document("check", case / "venv", *options, **inside(case, "venv", tmp_path))
    passed = [r["gpu"]["arch"] for r in answer["results"] if r["verdict"] in ("runs", "jit")]
    assert sorted(passed) == sorted(f"sm_{arch}" for arch in compiled), real.stderr[-900:]
