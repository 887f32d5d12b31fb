"""What counts and was not read is `unknown`, whatever is waived."""

import os
import random
import re
import shutil

import pytest

import made_up
import made_up_archives as pack
from command import document, outcome, run
from made_up_modules import add_module, with_runtime

A100 = ("--gpu", "A100", "--driver", "580")
WAIVED = ("--ignore", "file-damaged")
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}  # LeakSanitizer cannot work under ptrace
# Without these capabilities, root heeds permissions too.
AS_USER = ("setpriv", "--bounding-set=-dac_override,-dac_read_search") if os.getuid() == 0 else ()


def result_of(path, *options, **how):
    (result,) = document("check", path, *A100, *options, **how)["results"]
    return result


def wheel(folder, name, *targets):
    folder.mkdir(exist_ok=True)
    library = made_up.library(folder.parent / "built" / "_C.abi3.so", *targets)
    members = {f"{name}/_C.abi3.so": library, f"{name}/__init__.py": "from . import _C\n"}
    return pack.wheel(folder, name, members)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    top = tmp_path_factory.mktemp("unread")
    env = with_runtime(top / "venv")
    add_module(env, "sm_80", name="good")
    add_module(env, "sm_80")
    made_up.library(top / "folder" / "liba.so", "sm_80", links=["libc.so.6"])
    made_up.library(top / "folder" / "sub" / "libb.so", "sm_80")
    (top / "folder" / "libb.so").symlink_to("sub/libb.so")
    wheel(top / "dist", "demo", "sm_80")
    return top


def calls_on(folder, log):
    """(name, its count so far) for each call that names something in the folder."""
    counts, found = {}, []
    for line in log.read_text().splitlines():
        name = re.match(r"\w*", line)[0]
        counts[name] = counts.get(name, 0) + 1
        if str(folder) in line and name not in ("execve", "close", "write", "fcntl"):
            found.append((name, counts[name]))
    return found


@pytest.mark.parametrize(
    "command", ["check venv", "check folder", "check dist", "diff folder folder"]
)
def test_no_failed_system_call_passes_in_silence(built, tmp_path, command):
    name, *paths = command.split()
    arguments = [name, *(built / path for path in paths), *A100, *WAIVED]
    core = str(min(os.sched_getaffinity(0)))  # with no threads, the calls keep their order
    strace = ["taskset", "-c", core, "strace", "-y", "-qq", "-o", tmp_path / "log"]
    assert run(*arguments, prefix=strace, env=NO_LEAK_CHECK).returncode == 0
    calls, chance = calls_on(built, tmp_path / "log"), random.Random(1)
    assert {"openat", "pread64", "getdents64"} <= {call for call, _ in calls}
    most = int(os.environ.get("GPUVET_FAILED_CALLS", 25))
    for call, count in chance.sample(calls, min(most, len(calls))):
        number, text = chance.choice([("EIO", "Input/output error"), ("ESTALE", "Stale file")])
        inject = ["-e", f"inject={call}:error={number}:when={count}"]
        process = run(*arguments, prefix=strace + inject, env=NO_LEAK_CHECK)
        said = " ".join((process.stdout + process.stderr).split())
        assert process.returncode in (2, 3) and text in said, (call, count, said)
        assert "reinstall" not in said


@pytest.mark.parametrize(
    "part",
    [
        "lib",
        "lib/python3.12",
        "SITE",
        "SITE/demo",
        "SITE/demo/__init__.py",
        "SITE/demo/_C.abi3.so",
        "SITE/demo-1.0.dist-info",
        "SITE/nvidia",
        "SITE/nvidia/cuda_runtime/lib",
        "SITE/nvidia/cuda_runtime/lib/libcudart.so.12",
    ],
)
def test_closed_part_of_an_environment(built, part):
    path = built / "venv" / part.replace("SITE", "lib/python3.12/site-packages")
    mode = path.stat().st_mode
    path.chmod(0)
    try:
        results = [result_of(built / "venv", *more, prefix=AS_USER) for more in ((), WAIVED)]
    finally:
        path.chmod(mode)
    for result in results:
        assert result["verdict"] == "unknown"
        assert f"{path.name}: Permission denied" in str(result["findings"])
        assert "runs" not in [package["verdict"] for package in result["packages"]]
        assert "reinstall" not in str(result["findings"])


@pytest.mark.parametrize("closed", ["lib", "lib/libneeded.so"])
def test_library_that_may_lie_in_a_closed_folder_is_not_missing(tmp_path, closed):
    made_up.library(tmp_path / "lib" / "libneeded.so")
    user = made_up.library(tmp_path / "a.so", "sm_80", links=["libneeded.so"])
    how = {"env": {"LD_LIBRARY_PATH": str(tmp_path / "lib")}, "prefix": AS_USER}
    assert result_of(user, **how)["verdict"] == "runs"
    (tmp_path / closed).chmod(0)
    assert result_of(user, **how)["verdict"] == "unknown"
    (tmp_path / closed).chmod(0o755)


def test_waiving_all_that_there_was_to_judge(tmp_path):
    whole = made_up.library(tmp_path / "whole.so", "sm_80")
    made_up.write(tmp_path / "folder" / "cut.so", whole.read_bytes()[:2000])
    assert result_of(tmp_path / "folder", *WAIVED)["verdict"] == "unknown"
    shutil.copy(whole, tmp_path / "folder")
    assert result_of(tmp_path / "folder", *WAIVED)["verdict"] == "runs"
    env = with_runtime(tmp_path / "venv")
    add_module(env, "sm_80").write_bytes(b"")
    assert result_of(env.prefix, *WAIVED)["verdict"] == "unknown"


@pytest.mark.parametrize("kind", ["squashfs", "sif", "oci", "skopeo", "tar"])
def test_folder_with_an_image_or_archive(tmp_path, kind):
    library = made_up.library(tmp_path / "files" / "a.so", "sm_90")
    image = tmp_path / "folder" / "image"
    image.parent.mkdir()
    if kind == "squashfs":
        pack.squashfs(image, library.parent)
    elif kind == "sif":
        made_up.write(image.with_suffix(".sif"), bytes(32) + b"SIF_MAGIC\0" + bytes(100))
    elif kind == "tar":
        made_up.write(image.with_suffix(".tar"), pack.tar_bytes({"a.so": library}))
    else:
        layout = pack.oci_layout(image if kind == "oci" else tmp_path / "oci", amd64=[{"a": "a"}])
        if kind == "skopeo":
            pack.skopeo_dir(image, layout)
    result = result_of(image.parent, *WAIVED)
    (finding,) = result["findings"]
    assert result["verdict"] == "unknown" and f"gpuvet check {image}" in finding["fix"]
    saving = run("facts", image.parent, "-o", tmp_path / "facts.json")
    assert kind == "tar" or "is an image" in saving.stderr
    made_up.library(image.parent / "b.so", "sm_80")
    assert result_of(image.parent)["verdict"] == ("runs" if kind == "tar" else "unknown")


def test_folder_of_wheels(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    wheel(old, "demo", "sm_80", "sm_90")
    pack.wheel(old, "pure", {"pure.py": ""})
    assert outcome(result_of(old)) == "runs"
    shutil.copytree(old, new)
    assert run("diff", old, new).returncode == 0
    narrow = wheel(new, "demo", "sm_90")
    result = result_of(new)
    assert outcome(result) == "fails no-kernel-image" and narrow.name in str(result["findings"])
    assert run("diff", old, new).returncode == 1
    narrow.write_bytes(narrow.read_bytes()[:-30])
    assert outcome(result_of(new)) == "fails file-damaged"
    assert run("diff", old, new).returncode != 0
