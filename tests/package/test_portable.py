"""The wheel and the tarball work on an old system, and need little from it."""

import json
import os
import re
import shutil
import sys

import pytest

from command import ROOT
from installed import assert_checks, assert_has_manual, call
from release import DIST, TOOLCHAIN, only

PROMISED_GLIBC = "2.28"
FILES = {"wheel": only(DIST, "*.whl"), "tarball": only(DIST, "*-linux-*.tar.gz")}
FROM_THE_SYSTEM = r"lib(c|m|dl|pthread|rt|z)\.so\.\d|ld-linux.*"
# Without root, a user namespace allows the chroot. $ORIGIN needs /proc.
ENTER = [shutil.which("unshare"), "--map-root-user", "--fork", "--pid", "--mount-proc", "--wd=/"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    call("tar", "-xf", FILES["tarball"], "-C", folder)
    return only(folder, "*").rename(folder / "moved elsewhere")


def as_numbers(version):
    return tuple(map(int, version.split(".")))


def test_tarball(prefix, tmp_path):
    (tmp_path / "link").symlink_to(prefix / "bin" / "gpuvet")
    assert_checks([tmp_path / "link"], tmp_path)
    assert_has_manual(prefix)
    assert (prefix / "share/licenses/gpuvet/LICENSE").exists()
    assert (prefix / "share/licenses/gpuvet/bundled/nettle/COPYING.LESSERv3").exists()


@pytest.mark.parametrize("kind", FILES)
def test_glibc_floor_and_outside_needs(prefix, tmp_path, kind):
    """By gpuvet's own reading of the symbol versions, which readelf confirms."""
    inspection = json.loads(call(prefix / "bin" / "gpuvet", "inspect", FILES[kind], "--json"))
    assert as_numbers(inspection["min_glibc"]) <= as_numbers(PROMISED_GLIBC)
    shutil.unpack_archive(FILES[kind], tmp_path, "zip" if kind == "wheel" else "gztar")
    binaries = [p for p in tmp_path.rglob("*") if p.is_file() and p.read_bytes()[:4] == b"\x7fELF"]
    listing = call("readelf", "-W", "-d", "-V", *binaries)
    versions = re.findall(r"Name: GLIBC_([\d.]+)", listing)
    assert inspection["min_glibc"] == max(versions, key=as_numbers)
    outside = set(re.findall(r"Shared library: \[(.*)\]", listing)) - {p.name for p in binaries}
    assert [name for name in outside if not re.fullmatch(FROM_THE_SYSTEM, name)] == []
    searched = ":".join(re.findall(r"Library r(?:un)?path: \[(.*)\]", listing)).split(":")
    assert [path for path in searched if not path.startswith("$ORIGIN")] == []


@pytest.fixture
def old_root(tmp_path):
    """Holds an old glibc and zlib, and nothing else."""
    root = tmp_path / "root"
    (root / "proc").mkdir(parents=True)
    (root / "tmp").mkdir()
    (root / "lib64").mkdir()
    (root / "lib").symlink_to("lib64")
    for path in [*(TOOLCHAIN.sysroot / "lib64").glob("*.so.*"), TOOLCHAIN.libraries / "libz.so.1"]:
        if re.fullmatch(FROM_THE_SYSTEM, path.name):
            shutil.copy(path, root / "lib64")
    assert f"version {PROMISED_GLIBC}." in call(*ENTER, f"--root={root}", "/lib64/libc.so.6")
    return root


@pytest.mark.parametrize("kind", FILES)
def test_runs_on_the_old_glibc(old_root, prefix, kind):
    if kind == "wheel":
        call("pip", "install", "--no-index", "--target", old_root / "opt", FILES[kind])
    else:
        shutil.copytree(prefix, old_root / "opt")
    assert_checks([*ENTER, f"--root={old_root}", "/opt/bin/gpuvet"], old_root, TMPDIR="/tmp")


def test_the_bundled_libraries_behave_as_the_systems(prefix, tmp_path):
    """They are newer, so the tests of what they read and write are run again."""
    names = ["bad_input", "images", "inspect", "live", "packages", "pasted", "stamp_wheels"]
    files = [f"tests/cli/test_{name}.py" for name in names]
    variables = {**os.environ, "GPUVET": str(prefix / "bin" / "gpuvet")}
    call(sys.executable, "-m", "pytest", f"--basetemp={tmp_path}", *files, cwd=ROOT, env=variables)
