"""`cmake --install`, and a source build's complaints. tests/package tries the release files."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import installed
from command import GPUVET, ROOT

BUILD = Path(GPUVET).parent


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed, and then moved."""
    folder = tmp_path_factory.mktemp("install")
    installed.call("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_command_and_manual(prefix, tmp_path):
    installed.assert_checks([prefix / "bin" / "gpuvet"], tmp_path)
    installed.assert_has_manual(prefix)


@pytest.mark.parametrize("build", [installed.build_by_pkg_config, installed.build_by_cmake])
def test_example_builds(prefix, tmp_path, build):
    cache = (BUILD / "CMakeCache.txt").read_text()
    flags = [f"-fsanitize={names}" for names in re.findall(r"GPUVET_SANITIZE:\w+=(.+)", cache)]
    installed.assert_example_works(build(prefix, tmp_path, flags))


def test_the_docs_show_the_example():
    source = (installed.LIBRARY_EXAMPLE / "verdict.c").read_text()
    assert f"```c\n{source}```" in (ROOT / "docs" / "api.md").read_text()


def complaint_of_build(folder, **variables):
    command = [shutil.which("cmake"), "-S", ROOT, "-B", folder / "build", "-GNinja"]
    command += [f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}"]
    command += ["-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF"]
    process = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert process.returncode != 0
    return process.stderr


def test_missing_libraries_are_named(tmp_path):
    libraries = installed.libraries_without(tmp_path, "libzip", "nettle")
    complaint = complaint_of_build(tmp_path, PATH=os.environ["PATH"], **libraries)
    assert "apt install libzip-dev nettle-dev\n" in complaint
    assert "dnf install libzip-devel nettle-devel\n" in complaint


@pytest.mark.parametrize("as_pip_sets", [{}, {"CC": "x86_64-linux-gnu-gcc -pthread"}])
def test_a_bare_system_is_told_all_at_once(tmp_path, as_pip_sets):
    complaint = complaint_of_build(tmp_path, PATH=str(tmp_path), **as_pip_sets)
    assert re.search(r"apt install g\+\+ pkg-config libexpat1-dev .* zlib1g-dev\n", complaint)


def test_the_wheels_cmake_package(tmp_path):
    """scikit-build-core puts the Python package's folder on CMAKE_PREFIX_PATH."""
    installed.call("cmake", "--install", BUILD, "--component", "wheel", "--prefix", tmp_path / "a")
    package = (tmp_path / "a").rename(tmp_path / "site") / "gpuvet"
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(ops NONE)\n"
        "find_package(gpuvet 0.1 REQUIRED)\n"
        "add_custom_target(version ALL gpuvet::command --version)\n"
    )
    installed.call("cmake", tmp_path, "-GNinja", f"-DCMAKE_PREFIX_PATH={package}", cwd=tmp_path)
    assert f"{package}/bin/gpuvet --version\ngpuvet 0." in installed.call(
        "ninja", "-v", cwd=tmp_path
    )
