import os
import struct
import subprocess

import pytest

import made_up
from command import FIXTURES, check, document, outcome, refusal, run

COMMANDS = [("inspect",), ("check", "--gpu", "A100")]
LIBRARY = (FIXTURES / "libkernels.so").read_bytes()


def assert_refused(path, cause):
    for command in COMMANDS:
        message = refusal(*command, path)
        assert str(path) in message
        assert cause in message


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\x7fE", "cut short"),
        (b"MZ\x90\0" + bytes(200), "Windows"),
        (b"\xcf\xfa\xed\xfe" + bytes(200), "macOS"),
        (b"\xca\xfe\xba\xbe\0\0\0\2" + bytes(200), "macOS"),
        (b"\x7fELF\1\1\1" + bytes(200), "32-bit"),
        (LIBRARY[:18] + struct.pack("<H", 21) + LIBRARY[20:], "machine type 21"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"<html>404</html>", "not an ELF file"),
        (LIBRARY.replace(b"\x50\xed\x55\xba", b"\x50\xed\x55\xbb"), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_cannot_be_judged(tmp_path, data, cause):
    assert_refused(made_up.write(tmp_path / "lib.so", data), cause)


def test_paths_that_are_not_files(tmp_path):
    assert_refused(tmp_path / "absent.so", "No such file")
    os.mkfifo(tmp_path / "pipe")
    assert_refused(tmp_path / "pipe", "not a regular file")
    (tmp_path / "loop").symlink_to("loop")
    assert_refused(tmp_path / "loop", "symbolic links")


def test_unreadable_file(tmp_path):
    path = made_up.write(tmp_path / "lib.so", LIBRARY)
    path.chmod(0)
    # Root reads anything, unless it gives up that right.
    prefix = (
        ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    )
    if subprocess.run([*prefix, "sh", "-c", '! cat "$0"', path], capture_output=True).returncode:
        pytest.skip("this process can read every file")
    assert "lib.so: Permission denied" in refusal("inspect", path, prefix=prefix)
    assert document("check", tmp_path, "--gpu", "A100", prefix=prefix)["verdict"] == "unknown"


@pytest.mark.parametrize(
    "name",
    ["libkernels.so", "kernels.o", "lz4.fatbin", "cuda13-sm_80.cubin", "cuda12-compute_80.ptx"],
)
@pytest.mark.parametrize("share", [0.4, 0.9, 0.995])
def test_cut_short(tmp_path, name, share):
    data = (FIXTURES / name).read_bytes()
    assert_refused(made_up.write(tmp_path / name, data[: int(len(data) * share)]), "cut short")


def test_cut_short_without_section_headers(tmp_path):
    path = made_up.without_section_headers(FIXTURES / "libkernels.so", tmp_path / "lib.so")
    assert_refused(made_up.write(path, path.read_bytes()[:9000]), "cut short")


def test_static_library_cut_between_two_members(tmp_path):
    path = tmp_path / "lib.a"
    subprocess.run(
        ["ar", "rcs", path, FIXTURES / "no_kernels.o", FIXTURES / "kernels.o"], check=True
    )
    last_member = 60 + (FIXTURES / "kernels.o").stat().st_size
    assert_refused(made_up.write(path, path.read_bytes()[:-last_member]), "cut short")


def test_damaged_file_in_a_folder_is_a_finding(tmp_path):
    made_up.write(tmp_path / "a-cut.so", LIBRARY[:5000])
    made_up.write(tmp_path / "__init__.py", "")
    assert outcome(check(tmp_path, "A100")) == "fails file-damaged"
    made_up.write(tmp_path / "empty.so.1", "")
    made_up.write(tmp_path / "whole.so", LIBRARY)
    os.mkfifo(tmp_path / "pipe")
    assert outcome(check(tmp_path, "T4")) == "fails file-damaged file-damaged no-kernel-image"
    report = document("inspect", tmp_path)
    assert [file["soname"] for file in report["files"]] == ["libkernels.so"]
    assert [finding["file"] for finding in report["findings"]] == ["a-cut.so", "empty.so.1"]


def test_foreign_files_and_stale_links_in_a_folder(tmp_path):
    made_up.write(tmp_path / "cudart64_12.dll", b"MZ" + bytes(100))
    (tmp_path / "libgone.so").symlink_to("nowhere")
    assert outcome(check(tmp_path, "A100")) == "unknown"
    made_up.write(tmp_path / "whole.so", LIBRARY)
    assert outcome(check(tmp_path, "A100")) == "runs"


def test_limits(tmp_path):
    assert_refused(made_up.fatbin(tmp_path / "k.fatbin", "sm_80 " * 4097), "more than 4096 entries")


def test_names_from_files_stay_text(tmp_path):
    name = "evil\x1b[2J\udcff\n"
    path = made_up.fatbin(tmp_path / f"{name}.fatbin", made_up.container("sm_80", [name]))
    for arguments in (("inspect", "--kernels"), ("check", "--gpu", "T4")):
        text = run(*arguments, path).stdout
        assert "\x1b" not in text
        assert r"evil\x1b[2J\xff\x0a" in text
    assert (
        document("inspect", "--kernels", path)["files"][0]["kernels"][0]["name"]
        == "evil\x1b[2J\\xff\n"
    )
    assert "\x1b" not in refusal("inspect", tmp_path / name)


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        ("frobnicate",),
        ("inspect",),
        ("inspect", "--gpu", "A100", FIXTURES),
        ("check", FIXTURES, "--gpu"),
        ("check", FIXTURES, "--gpu", "A100", "--format", "yaml"),
        ("check", FIXTURES, "--gpu", "A100", "--driver", "535", "--min-driver", "525"),
    ],
)
def test_wrong_usage(arguments):
    assert "gpuvet" in refusal(*arguments)
