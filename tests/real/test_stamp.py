"""Stamps, against the packaging tools and the frameworks' own wheels."""

import os
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pkginfo
import pytest
from trove_classifiers import classifiers

from command import GPUVET, ROOT, document
from packages import fetch, fetch_wheel
from stamps import METADATA, NASTY, module, settings, stamp, wheel


def tool(*words, **options):
    return subprocess.check_output([sys.executable, "-m", *words], text=True, **options)


def theirs(tmp_path, name, member):
    """The oracle: their record, as Python runs it."""
    path = zipfile.ZipFile(fetch_wheel(name)).extract(member, tmp_path)
    return runpy.run_path(path)


@pytest.mark.parametrize(
    ("kind", "text"),
    [("markdown", "# Ops\n\n- a list"), ("x-rst", "Ops\n===\n\nCode::\n\n    x"), ("plain", "Ops")],
)
def test_packaging_tools_accept_the_wheel(tmp_path, kind, text):
    path = wheel(tmp_path, metadata=f"{METADATA}Description-Content-Type: text/{kind}\n\n{text}")
    build = stamp(tmp_path, "--wheel", path, *settings(cuda="10.2", cudnn="7.6.5", a=NASTY))[
        "build"
    ]
    assert list(pkginfo.Wheel(str(path)).platforms) == [
        "cuda_version:10.2",
        "cudnn_version:7",
        "tensorrt_version:None",
        "nccl_version:None",
    ]
    tool("twine", "check", "--strict", path)
    tool("wheel", "unpack", "-d", tmp_path, path)
    tool("pip", "install", "-q", "--no-index", "--target", tmp_path / "site", path)
    assert document("show", tmp_path / "site" / "ops")["build"] == build


def test_classifiers_are_those_that_pypi_knows(tmp_path):
    path, top = wheel(tmp_path), "Environment :: GPU :: NVIDIA CUDA"
    for major in range(8, 15):
        for minor in range(10):
            stamp(tmp_path, "--wheel", path, *settings(cuda=f"{major}.{minor}"))
            ends = ["", f" :: {major}", f" :: {major}.{minor}", f" :: {major} :: {major}.{minor}"]
            assert (
                set(pkginfo.Wheel(str(path)).classifiers) == {top + e for e in ends} & classifiers
            )


def test_torch(tmp_path):
    record = theirs(tmp_path, "torch-2.10", "torch/version.py")
    shown = document("show", "--verify", fetch_wheel("torch-2.10"))
    expected = [record[key] for key in ("__version__", "git_version", "cuda")]
    assert [shown["build"][key] for key in ("version", "commit", "cuda")] == expected
    assert shown["build"]["cudnn"] == "9" and "sm_120" in shown["build"]["targets"]
    assert shown["differences"] == []


def test_tensorflow(tmp_path):
    record = theirs(tmp_path, "tensorflow", "tensorflow/python/platform/build_info.py")[
        "build_info"
    ]
    build = document("show", fetch_wheel("tensorflow"))["build"]
    assert (build["cuda"], build["cudnn"]) == (record["cuda_version"], record["cudnn_version"])
    assert set(build["targets"]) == {*record["cuda_compute_capabilities"], "sm_90"}


def test_our_tensorflow_module_equals_theirs(tmp_path):
    (path,) = fetch("tensorflow-2.14").glob(
        "lib/python3.11/*/tensorflow/python/platform/build_info.py"
    )
    record = runpy.run_path(str(path))["build_info"]
    options = settings(**{k: record[k] for k in ("cpu_compiler", "cuda_version", "cudnn_version")})
    options += ["--archs", str(record["cuda_compute_capabilities"])]
    assert module(tmp_path, "tensorflow", *options)["build_info"] == record
    assert document("show", path.parents[2])["build"]["cuda"] == record["cuda_version"]


def test_paddle(tmp_path):
    record = theirs(tmp_path, "paddlepaddle", "paddle/version/__init__.py")
    build = document("show", fetch_wheel("paddlepaddle"))["build"]
    assert (build["version"], build["commit"]) == (record["full_version"], record["commit"])
    assert (build["is_tagged"], build["cuda"]) == (record["is_tagged"], None)
    options = settings(commit=build["commit"], is_tagged=build["is_tagged"], **build["extra"])
    ours = module(tmp_path, "paddle", "--version", build["version"], *options)
    for name in (name for name in record if not name.startswith("_") and name != "show"):
        assert (
            ours[name]() == record[name]() if callable(record[name]) else ours[name] == record[name]
        )


def test_jax():
    build = document("show", fetch_wheel("jax-cuda12-plugin"))["build"]
    assert (build["version"], build["cuda"]) == ("0.6.2", "12")


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.parametrize("archs", [None, "all-major"])
def test_the_example_goes_from_source_to_a_checked_wheel(tmp_path, archs):
    source = ROOT / "examples" / "wheel"
    env = {**os.environ, "gpuvet_DIR": str(Path(GPUVET).parent)}
    env["CMAKE_ARGS"] = f"-DCMAKE_CUDA_ARCHITECTURES={archs}" if archs else ""
    tool("pip", "wheel", "-q", "--no-deps", "--no-build-isolation", "-w", tmp_path, source, env=env)
    (path,) = tmp_path.glob("*.whl")
    from_cmake = document("show", "--verify", path)
    assert from_cmake["differences"] == []
    assert stamp(tmp_path, "--wheel", path)["build"]["targets"] == from_cmake["build"]["targets"]
    assert document("check", path, "--gpu", "A100,H100", "--strict")["verdict"] == "runs"
    tool("twine", "check", "--strict", path)
    tool("pip", "install", "-q", "--no-index", "--target", tmp_path / "site", path)
    code = "import saxpy; saxpy.build_info.show()"
    assert "'sm_90'" in subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path / "site", text=True
    )
