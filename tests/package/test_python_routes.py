"""The wheel, the source distribution and a git URL, each through a real installer."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

import packages
from command import ROOT
from installed import SCHEMAS, assert_checks, assert_fixes, assert_traces, call, libraries_without
from release import DIST, only
from toolchain import NATIVE_CPU

WHEEL = only(DIST, f"*_{NATIVE_CPU}.whl")
VERSION = WHEEL.name.split("-")[1]
SDIST = DIST / f"gpuvet-{VERSION}.tar.gz"
DEBIAN_PYTHON = "/usr/bin/python3"
USE_API = """
import gpuvet, pathlib
path = pathlib.Path("saxpy.fatbin")
print(gpuvet.__version__, *(gpuvet.check(path, gpu=gpu).verdict for gpu in ("A100", "V100")))
"""


def pip(python, *words, **options):
    return call(sys.executable, "-m", "pip", "--python", python, *words, **options)


def new_venv(folder, python=sys.executable):
    call(python, "-m", "venv", "--without-pip", folder)
    return folder / "bin" / "python"


def assert_works(command, python, folder, **variables):
    assert command.read_bytes().startswith(b"\x7fELF"), "the command must need no interpreter"
    assert call(command, "--version") == f"gpuvet {VERSION}\n"
    assert_checks([command], folder)
    assert_traces([command], folder)
    assert_checks([python, "-m", "gpuvet"], folder, **variables)
    assert call(python, "-c", USE_API, cwd=folder, env=variables) == f"{VERSION} runs fails\n"


@pytest.fixture(scope="module")
def oldest_python(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("conda") / "oldest-python"
    packages.conda_install(prefix, ["python=3.9", "pip"])
    return prefix / "bin" / "python"


@pytest.mark.parametrize("source", [WHEEL, f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_venv(tmp_path, source):
    python = new_venv(tmp_path / "my [venv]")
    pip(python, "install", "--no-cache-dir", source)
    assert_works(python.with_name("gpuvet"), python, tmp_path)
    assert_fixes([python.with_name("gpuvet")], tmp_path)
    pip(python, "uninstall", "-y", "gpuvet")
    assert list((tmp_path / "my [venv]").rglob("*gpuvet*")) == []


def test_sdist(tmp_path, oldest_python):
    python = new_venv(tmp_path / "venv", oldest_python)
    call(python, "-m", "ensurepip")
    call(python, "-m", "pip", "install", "--no-cache-dir", SDIST)
    assert_works(python.with_name("gpuvet"), python, tmp_path)


def test_sdist_names_a_missing_library(tmp_path):
    command = [sys.executable, "-m", "pip", "wheel", "--no-cache-dir", "-w", tmp_path, SDIST]
    variables = {**os.environ, **libraries_without(tmp_path, "jansson")}
    process = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert process.returncode != 0
    assert "apt install libjansson-dev\n" in process.stderr


def test_conda_environment(tmp_path, oldest_python):
    call(oldest_python, "-m", "pip", "install", "--no-index", WHEEL)
    assert_works(oldest_python.with_name("gpuvet"), oldest_python, tmp_path)
    call(oldest_python, "-m", "pip", "uninstall", "-y", "gpuvet")


@pytest.mark.parametrize("python", [sys.executable, DEBIAN_PYTHON], ids=["plain", "debian"])
@pytest.mark.parametrize("option", ["--prefix", "--target"])
def test_chosen_folder(tmp_path, python, option):
    place = tmp_path / "place"
    pip(python, "install", "--no-index", "--ignore-installed", option, place, WHEEL)
    site = only(place, "**/gpuvet-*.dist-info").parent
    (command,) = set(place.glob("**/bin/gpuvet")) - {site / "gpuvet/bin/gpuvet"}
    assert_works(command, python, tmp_path, PYTHONPATH=str(site))


def test_two_pythons_share_a_user_folder(tmp_path, oldest_python):
    """The command is that of the last install, even if the other holds a different build."""
    home = {"HOME": str(tmp_path)}
    install = ["install", "--no-index", "--user", "--break-system-packages"]
    call("wheel", "unpack", "--dest", tmp_path / "other", WHEEL)
    other = only(tmp_path, "other/*/gpuvet/bin")
    only(other, "build-*").rename(other / "build-other")
    shutil.copy(shutil.which("true"), other / "gpuvet")
    call("wheel", "pack", "--dest-dir", tmp_path, other.parent.parent)
    pip(DEBIAN_PYTHON, *install, tmp_path / WHEEL.name, env=home)
    call(oldest_python, "-m", "pip", *install, WHEEL, env=home)
    assert len(list(tmp_path.glob(".local/lib/*/site-packages/gpuvet"))) == 2
    assert_works(tmp_path / ".local/bin/gpuvet", oldest_python, tmp_path, **home)


@pytest.mark.parametrize("mode", ["hardlink", "symlink"])
def test_uv(tmp_path, mode):
    python = new_venv(tmp_path / "venv")
    options = ["--offline", "--cache-dir", tmp_path / "cache", f"--link-mode={mode}"]
    call("uv", "pip", "install", *options, "--python", python, WHEEL)
    assert_works(python.with_name("gpuvet"), python, tmp_path)


def test_tool_install_which_links_to_the_command(tmp_path):
    variables = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    call("uv", "tool", "install", "--offline", "--python", sys.executable, WHEEL, env=variables)
    assert (tmp_path / ".local/bin/gpuvet").is_symlink()
    assert_checks([tmp_path / ".local/bin/gpuvet"], tmp_path)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_the_wheel_is_all_that_an_isolated_build_needs(tmp_path):
    source, wheels = ROOT / "examples" / "wheel", tmp_path / "wheels"
    pip(sys.executable, "download", "--dest", wheels, "scikit-build-core")
    shutil.copy(WHEEL, wheels)
    pip(sys.executable, "wheel", "--no-index", "--find-links", wheels, "-w", tmp_path, source)
    python = new_venv(tmp_path / "venv")
    pip(python, "install", "--no-index", WHEEL)
    built = only(tmp_path, "saxpy-*.whl")
    call(python.with_name("gpuvet"), "show", "--verify", built)
    assert call(python.with_name("gpuvet"), "check", built, cwd=source).startswith("runs in 2 of 2")


def test_wheel_contents():
    assert "-py3-none-manylinux" in WHEEL.name and "manylinux_2_17_" in WHEEL.name
    call("twine", "check", "--strict", WHEEL, SDIST)
    with zipfile.ZipFile(WHEEL) as wheel:
        names = set(wheel.namelist())
        metadata = wheel.read(f"gpuvet-{VERSION}.dist-info/METADATA").decode()
    assert not re.search("^Requires-Dist", metadata, re.MULTILINE)
    assert {"gpuvet/py.typed", *(f"gpuvet/schemas/{name}" for name in SCHEMAS)} <= names
    assert [name for name in names if "libgpuvet" in name] == []
    for package in (
        "libarchive",
        "expat",
        "libzip",
        "nettle",
        "jansson",
        "openssl",
        "tomlplusplus",
        "yaml",
    ):
        assert any(f"/licenses/bundled/{package}/" in name for name in names), package
