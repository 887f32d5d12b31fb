"""`check --build` against real compiles, with conda-forge's toolkits and host compilers."""

import os
import shutil
import subprocess
import sys

import pytest

import made_up
from command import document, errors
from packages import fetch

TOOLKITS = ["12.0", "12.4", "12.9", "13.2"]
HOSTS = ["gcc-11", "gcc-13", "gcc-14", "gcc-15", "clang-18"]
KERNEL = """
#include <cuda_fp16.h>
__global__ void add(__half *a) { a[0] = __hadd(a[0], a[1]); }
int main() { add<<<1, 1>>>(0); }
"""
CMAKE_LISTS = "cmake_minimum_required(VERSION 3.20)\nproject(k CUDA)\nadd_executable(k k.cu)\n"
SETUP = """
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension
setup(name="k", ext_modules=[CUDAExtension("k", ["k.cu"])], cmdclass={"build_ext": BuildExtension})
"""
BUILD = {
    "nvcc": "nvcc -arch=sm_{arch} k.cu -o k",
    "CMake": "rm -rf b && cmake -S . -B b -DCMAKE_CUDA_ARCHITECTURES={arch} && cmake --build b",
    "torch": "rm -rf build && python setup.py -q build_ext",
}


def compiler_of(host):
    return fetch(host) / "bin" / ("clang++" if "clang" in host else "x86_64-conda-linux-gnu-g++")


def as_default(folder, compiler):
    """A folder for PATH, in which this compiler is gcc and g++."""
    folder.mkdir()
    for name in ("gcc", "g++"):
        (folder / name).symlink_to(str(compiler).replace("g++", name))
    return folder


class Project:
    def __init__(self, folder, builder, gpu="A100", arch=80):
        self.folder, self.gpu, self.command = folder, gpu, BUILD[builder].format(arch=arch)
        made_up.write(folder / "k.cu", KERNEL)
        if builder != "nvcc":
            name, text = (
                ("setup.py", SETUP) if builder == "torch" else ("CMakeLists.txt", CMAKE_LISTS)
            )
            made_up.write(folder / name, text)

    def build(self, variables, fix="true"):
        command = ["sh", "-ec", f"{fix}\n{self.command}"]
        return subprocess.run(
            command, cwd=self.folder, env=variables, capture_output=True, text=True
        )

    def agrees(self, variables):
        """Whether it builds. If not, the printed fix must make it so."""
        answer = document("check", "--build", self.folder, "--gpu", self.gpu, env=variables)
        real = self.build(variables)
        assert answer["verdict"] == ("fails" if real.returncode else "runs"), real.stderr[-900:]
        for fix in {finding["fix"] for finding in errors(answer["results"][0])}:
            mended = self.build(variables, fix)
            assert mended.returncode == 0, f"{fix}\n{mended.stderr[-900:]}"
        return not real.returncode


def path_of(*folders):
    return ":".join(map(str, [*folders, "/usr/bin", "/bin", fetch("gcc-11") / "bin"]))


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("cuda", TOOLKITS)
def test_each_toolkit_with_each_host_compiler(tmp_path, cuda, host):
    toolkit, compiler = fetch(f"nvcc-{cuda}"), compiler_of(host)
    plain = {"PATH": path_of(toolkit / "bin"), "NVCC_PREPEND_FLAGS": f"-ccbin {compiler}"}
    if "gcc" in host:
        plain = {"PATH": path_of(toolkit / "bin", as_default(tmp_path / "bin", compiler))}
    cmake = {"PATH": path_of(), "CUDA_PATH": str(toolkit), "CUDAHOSTCXX": str(compiler)}
    builds = Project(tmp_path / "plain", "nvcc").agrees(plain)
    assert Project(tmp_path / "cmake", "CMake").agrees(cmake) == builds


@pytest.mark.parametrize("builder", ["nvcc", "CMake"])
@pytest.mark.parametrize(
    ("cuda", "other", "gpu", "arch"),
    [("12.4", "12.9", "RTX 5090", 120), ("13.2", "12.4", "V100", 70)],
)
def test_another_toolkit_is_chosen_for_the_gpu(tmp_path, builder, cuda, other, gpu, arch):
    variables = {"PATH": path_of(*(fetch(f"nvcc-{each}") / "bin" for each in (cuda, other)))}
    assert not Project(tmp_path, builder, gpu, arch).agrees(variables)


def linked_copy(source, target):
    shutil.copytree(source, target, symlinks=True, copy_function=os.link)
    return target


def replace(path, text):
    path.unlink()  # it is a hard link to the kept file
    path.write_text(text)


@pytest.mark.parametrize(
    ("cuda", "function", "builds"),
    [("12.9", "cospi", False), ("12.9", "rsqrt", False), ("13.2", "rsqrt", True)],
)
def test_a_newer_c_library(tmp_path, cuda, function, builds):
    """conda-forge's newest is glibc 2.39, so this adds what 2.41 and 2.42 declare."""
    prefix = linked_copy(fetch("gcc-14"), tmp_path / "gcc")
    include = prefix / "x86_64-conda-linux-gnu/sysroot/usr/include"
    calls, features = include / "bits/mathcalls.h", include / "features.h"
    replace(calls, f"{calls.read_text()}\n__MATHCALL ({function},, (_Mdouble_ __x));\n")
    replace(features, features.read_text().replace("__GLIBC_MINOR__\t39", "__GLIBC_MINOR__\t42"))
    flags = f"-ccbin {prefix}/bin/x86_64-conda-linux-gnu-g++"
    variables = {"PATH": path_of(fetch(f"nvcc-{cuda}") / "bin"), "NVCC_PREPEND_FLAGS": flags}
    assert Project(tmp_path / "app", "nvcc").agrees(variables) == builds


def test_a_toolkit_whose_nvvm_is_newer_than_its_ptxas(tmp_path):
    mixed = linked_copy(fetch("nvcc-12.4"), tmp_path / "mixed")
    shutil.rmtree(mixed / "nvvm")
    (mixed / "nvvm").symlink_to(fetch("nvcc-12.9") / "nvvm")
    variables = {"PATH": path_of(mixed / "bin", fetch("nvcc-12.9") / "bin")}
    assert not Project(tmp_path / "app", "nvcc").agrees(variables)


@pytest.fixture(scope="module")
def torch_environment(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("torch")
    uv = [sys.executable, "-m", "uv", "-q"]
    subprocess.run([*uv, "venv", "-p", sys.executable, prefix], check=True)
    subprocess.run([*uv, "pip", "install", "-p", prefix, "torch==2.9.1", "setuptools"], check=True)
    yield prefix
    shutil.rmtree(prefix)


@pytest.mark.parametrize(
    ("cuda", "host", "targets", "builds"),
    [
        ("12.9", "gcc-13", "8.0", True),
        ("12.9", "gcc-15", "8.0", False),
        ("13.2", "gcc-13", "8.0", False),
        ("12.4", "gcc-13", "8.0;12.0", False),
        ("12.9", "gcc-13", "80", False),
        ("12.9", "gcc-13", "", False),
    ],
)
def test_torchs_builder(tmp_path, torch_environment, cuda, host, targets, builds):
    variables = {
        "PATH": path_of(torch_environment / "bin", fetch("nvcc-12.9") / "bin"),
        "VIRTUAL_ENV": str(torch_environment),
        "CUDA_HOME": str(fetch(f"nvcc-{cuda}")),
        "TORCH_CUDA_ARCH_LIST": targets,
        **dict.fromkeys(["CC", "CXX"], str(compiler_of(host))),
    }
    assert Project(tmp_path, "torch").agrees(variables) == builds
