"""find_package(gpuvet), from an installed copy."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import made_up
import made_up_installs
from command import GPUVET, ROOT, document
from stamps import commit, git

PROJECT = """
cmake_minimum_required(VERSION 3.18)
project(ops VERSION 2.0.1 LANGUAGES C)
find_package(gpuvet REQUIRED)
gpuvet_find(cudnn nccl tensorrt PATHS "${PROJECT_SOURCE_DIR}/../nvidia")
if(TARGET gpuvet::tensorrt)
  message(FATAL_ERROR "there is no TensorRT to find")
endif()
add_library(ops SHARED ops.c)
set_target_properties(ops PROPERTIES CUDA_ARCHITECTURES "80-real;90a")
gpuvet_stamp(ops SET "note=it's \\"a\\" $value")
target_link_libraries(ops PRIVATE gpuvet::cudnn gpuvet::gpuvet)
enable_testing()
gpuvet_add_check(ops NAME fits GPUS A100 OPTIONS --no-deps)
gpuvet_add_check(ops NAME too_old GPUS V100 DRIVER 570 OPTIONS --no-deps)
"""
SOURCE = """
#include <cudnn_version.h>
#include <gpuvet.h>
#include "ops_build.h"
const char *about(int which) { return which == CUDNN_MAJOR ? gpuvet_version() : ops_build_cudnn(); }
"""


def call(*words):
    process = subprocess.run(list(map(os.fspath, words)), capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    call("cmake", "--install", Path(GPUVET).parent, "--prefix", folder)
    return folder


def build(source, folder, prefix, *options):
    call("cmake", "-S", source, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}", "-GNinja", *options)
    call("cmake", "--build", folder)


def test_find_stamp_and_check(tmp_path, prefix):
    source, folder = tmp_path / "a source", tmp_path / "build"
    made_up_installs.cudnn(tmp_path / "nvidia", "9.1.2", None)
    made_up_installs.nccl(tmp_path / "nvidia", "2.21.5", None)
    made_up.write(source / "CMakeLists.txt", PROJECT)
    code = made_up.section_source(".nv_fatbin", made_up.containers("sm_80"))
    made_up.write(source / "ops.c", SOURCE + code)
    head = commit(source)
    build(source, folder, prefix)
    shown = document("show", folder / "libops.so")["build"]
    assert [shown[key] for key in ("version", "commit", "cudnn", "nccl")] == [
        "2.0.1",
        head,
        "9.1.2",
        None,
    ]
    assert shown["targets"] == ["sm_80", "sm_90a", "compute_90a"]
    assert shown["extra"] == {"note": 'it\'s "a" $value'}
    assert "\nCOMPILED_CUDA_ARCHS:STRING=80 90\n" in (folder / "CMakeCache.txt").read_text()
    built_at = (folder / "libops.so").stat().st_mtime_ns
    call("cmake", "--build", folder)
    assert (folder / "libops.so").stat().st_mtime_ns == built_at
    head = commit(source)
    git(source, "tag", "v2.0.1rc1")
    call("cmake", "--build", folder)
    shown = document("show", folder / "libops.so")["build"]
    assert (shown["commit"], shown["version"], shown["is_tagged"]) == (head, "2.0.1rc1", True)
    tests = subprocess.run(["ctest"], cwd=folder, capture_output=True, text=True).stdout
    assert "1 tests failed out of 2" in tests and "too_old (Failed)" in tests


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_the_examples_stamp_is_true_of_what_nvcc_built(tmp_path, prefix):
    build(ROOT / "examples" / "wheel", tmp_path, prefix)
    assert "100% tests passed" in call("cmake", "--build", tmp_path, "--target", "test")
    for name in ("libsaxpy.so", "build_info.py"):
        shown = document("show", "--verify", tmp_path / name, "--from", tmp_path / "libsaxpy.so")
        assert shown["build"]["targets"] == ["sm_80", "sm_90", "compute_90"]
        assert shown["differences"] == []
