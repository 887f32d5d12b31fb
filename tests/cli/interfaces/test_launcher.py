"""The wheel's command finds its program. tests/package has the real installers."""

import shutil
import subprocess
from pathlib import Path

import pytest

import installed
import made_up
from command import GPUVET

BUILD = Path(GPUVET).absolute().parent


def lay_out(prefix, site):
    folder = shutil.copytree(BUILD / "wheel" / "mark", prefix / site / "gpuvet" / "bin")
    (folder / "gpuvet").symlink_to(BUILD / "gpuvet")
    (prefix / "bin").mkdir()
    return shutil.copy(BUILD / "launcher", prefix / "bin" / "gpuvet")


@pytest.mark.parametrize(
    "site",
    [
        "lib/python3.9/site-packages",
        "lib64/python3.13t/site-packages",
        "lib/pypy3.10/site-packages",
        "lib/python3/dist-packages",
        "lib/python",
        ".",
    ],
)
def test_layouts(tmp_path, site):
    installed.assert_checks([lay_out(tmp_path / "a [b] *\\?", site)], tmp_path)


def test_through_links(tmp_path):
    (tmp_path / "first").symlink_to(lay_out(tmp_path / "prefix", "."))
    (tmp_path / "second").symlink_to("first")
    installed.assert_checks(["./second"], tmp_path)


def test_another_pythons_copy_is_never_run(tmp_path):
    launcher = lay_out(tmp_path, "lib/python3.11/site-packages")
    for version in ("3.10", "3.12"):
        other = tmp_path / f"lib/python{version}/site-packages/gpuvet/bin"
        made_up.write(other / "build-0123456789abcdef", "")
        shutil.copy(shutil.which("true"), other / "gpuvet")
    installed.assert_checks([launcher], tmp_path)
    shutil.rmtree(tmp_path / "lib/python3.11")
    process = subprocess.run([launcher, "--version"], capture_output=True, text=True)
    assert (process.returncode, process.stdout) == (127, "")
    assert "Install it again" in process.stderr
