"""The wheel and the tarball work on an old system, and need little from it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from command import FIXTURES, ROOT
from installed import assert_checks, assert_fixes, assert_has_manual, assert_traces, call
from release import DIST, TOOLCHAINS, only
from toolchain import NATIVE_CPU

PROMISED_GLIBC = "2.17"
PATTERNS = {"wheel": "*_{}.whl", "tarball": "*-linux-{}.tar.gz"}
ALL_FILES = {
    (cpu, kind): only(DIST, pattern.format(cpu))
    for cpu in TOOLCHAINS
    for kind, pattern in PATTERNS.items()
}
FILES = {kind: ALL_FILES[NATIVE_CPU, kind] for kind in PATTERNS}
TOOLCHAIN = TOOLCHAINS[NATIVE_CPU]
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
    assert_traces([tmp_path / "link"], tmp_path)
    assert_fixes([tmp_path / "link"], tmp_path)
    assert_has_manual(prefix)
    assert (prefix / "share/licenses/gpuvet/LICENSE").exists()
    assert (prefix / "share/licenses/gpuvet/bundled/nettle/COPYING.LESSERv3").exists()


@pytest.mark.parametrize(("cpu", "kind"), ALL_FILES)
def test_glibc_floor_and_outside_needs(prefix, tmp_path, cpu, kind):
    """By gpuvet's own reading of the symbol versions, which readelf confirms."""
    inspection = json.loads(
        call(prefix / "bin" / "gpuvet", "inspect", ALL_FILES[cpu, kind], "--json")
    )
    assert {file["cpu"] for file in inspection["files"]} == {cpu}
    assert as_numbers(inspection["min_glibc"]) <= as_numbers(PROMISED_GLIBC)
    shutil.unpack_archive(ALL_FILES[cpu, kind], tmp_path, "zip" if kind == "wheel" else "gztar")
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
    assert f"version {PROMISED_GLIBC}" in call(*ENTER, f"--root={root}", "/lib64/libc.so.6")
    return root


@pytest.mark.parametrize("kind", FILES)
def test_runs_on_the_old_glibc(old_root, prefix, kind):
    if kind == "wheel":
        call("pip", "install", "--no-index", "--target", old_root / "opt", FILES[kind])
    else:
        shutil.copytree(prefix, old_root / "opt")
    command = [*ENTER, f"--root={old_root}", "/opt/bin/gpuvet"]
    assert_checks(command, old_root, TMPDIR="/tmp")
    assert_traces(command, old_root / "tmp", "/tmp", TOOLCHAIN.environment()["CC"])


def assert_auditor_records(toolchain, emulator, program, folder):
    """qemu-user starts no other program of its CPU, so the auditor is put in place by hand."""
    subprocess.run([*emulator, program, "run", "absent"], env={"XDG_CACHE_HOME": folder})
    source = (
        'void *dlopen(const char *, int); int main() { dlopen("libm.so.6", 2); *(int *)8 = 0; }'
    )
    call(toolchain.environment()["CC"], "-xc", "-", "-o", folder / "host", "-ldl", input=source)
    auditor = only(folder, "gpuvet/tracer-*/auditor.so")
    settings = ["-E", f"LD_AUDIT={auditor}", "-E", f"_GPUVET_RECORD={folder}"]
    done = subprocess.run([*emulator, *settings, folder / "host"], cwd=folder)
    record = (folder / "current").read_bytes()
    assert done.returncode == -signal.SIGSEGV
    assert re.search(rb"\nO\d+\0[^\0]*/libm.so.6\0.*\nK\d+\0", record, re.DOTALL)


@pytest.mark.parametrize(("cpu", "kind"), [key for key in ALL_FILES if key[0] != NATIVE_CPU])
def test_another_cpus_build_under_qemu(tmp_path, cpu, kind):
    """With that CPU's glibc 2.17, and zlib."""
    toolchain = TOOLCHAINS[cpu]
    shutil.unpack_archive(ALL_FILES[cpu, kind], tmp_path, "zip" if kind == "wheel" else "gztar")
    program = only(tmp_path, "*/bin/gpuvet")
    program.chmod(0o755)
    (tmp_path / "zlib").mkdir()
    shutil.copy(toolchain.libraries / "libz.so.1", tmp_path / "zlib")
    emulator = [shutil.which(toolchain.emulator[0]), *toolchain.emulator[1:]]
    assert f"version {PROMISED_GLIBC}" in call(*emulator, toolchain.sysroot / "lib64/libc.so.6")
    emulator += ["-E", f"LD_LIBRARY_PATH={tmp_path / 'zlib'}"]
    assert_checks([*emulator, program], tmp_path)
    assert_auditor_records(toolchain, emulator, program, tmp_path)
    # Each of these needs another library: LZ4, zstd, expat, and toml++ with its C++ runtime.
    for name in ["lz4.fatbin", "zstd.fatbin"]:
        assert "demo::scale" in call(*emulator, program, "inspect", "--kernels", FIXTURES / name)
    (tmp_path / "smi.xml").write_text(
        "<nvidia_smi_log><driver_version>570.86.15</driver_version><gpu>"
        "<product_name>NVIDIA A100-SXM4-80GB</product_name></gpu></nvidia_smi_log>"
    )
    (tmp_path / "pyproject.toml").write_text('[tool.gpuvet]\non = ["smi.xml"]\n')
    assert "A100" in call(*emulator, program, "check", "saxpy.zip", cwd=tmp_path)


def test_the_bundled_libraries_behave_as_the_systems(prefix, tmp_path):
    """They are newer, so the tests of what they read and write are run again."""
    names = ["bad_input", "images", "inspect", "live", "packages", "pasted", "stamp_wheels"]
    files = [next(ROOT.glob(f"tests/cli/*/test_{name}.py")) for name in names]
    variables = {**os.environ, "GPUVET": str(prefix / "bin" / "gpuvet")}
    call(sys.executable, "-m", "pytest", f"--basetemp={tmp_path}", *files, cwd=ROOT, env=variables)
