"""strace shows that no command runs or loads what it inspects, or opens a socket."""

import os
import re
import shutil
import socket
import subprocess
import sys

import pytest

import hostile
import made_up
import made_up_archives as pack
import stamps
from command import FIXTURES, GPUVET, run

CALLS = "trace=execve,execveat,mmap,mprotect,%network"
SYSTEM = ("/usr/", "/lib/", "/lib64/")  # the program's own libraries, and iconv's
GIT = shutil.which("git")


def strace(log):
    assert shutil.which("strace"), "these tests need strace"
    return ["strace", "-f", "-y", "-qq", "-e", "signal=none", "-e", CALLS, "-o", log]


def deeds(log):
    """All but the start of the program itself, and the loading of the system's libraries."""
    found = set()
    for line in log.read_text().splitlines()[1:]:
        call, rest = re.match(r"\d+ +(\w*)(.*)", line).groups()  # "<... resumed>" has no name
        file = re.search(r"\d<([^>]*)>", rest)
        if call.startswith("execve"):
            found.add("runs " + rest.split('"')[1])
        elif call not in ("", "mmap", "mprotect"):
            found.add("uses a socket")
        elif call and "PROT_EXEC" in rest and not (file and file[1].startswith(SYSTEM)):
            found.add(f"loads {file[1] if file else 'memory'}")
    return found - {f"loads {os.path.realpath(GPUVET)}"}


def traced(folder, *arguments, env=(), **options):
    env = {"LSAN_OPTIONS": "detect_leaks=0", **dict(env)}  # LeakSanitizer cannot work under ptrace
    process = run(*arguments, prefix=strace(folder / "log"), env=env, **options)
    assert process.returncode != 2, process.stderr
    return deeds(folder / "log")


def test_the_check_can_fail(tmp_path):
    library = made_up.library(tmp_path / "a.so")
    program = made_up.compile_c(tmp_path / "program", "int main(void) { return 0; }")
    script = f"""import ctypes, os, socket
ctypes.CDLL("{library}")
socket.socket({socket.AF_INET:d}).close()
os.execv("{program}", ["program"])"""
    subprocess.run([*strace(tmp_path / "log"), sys.executable, "-c", script], check=True)
    assert deeds(tmp_path / "log") >= {f"loads {library}", f"runs {program}", "uses a socket"}


def test_every_command(tmp_path):
    members = {"a.so": FIXTURES / "libkernels.so"}
    packed = [made_up.write(tmp_path / k, pack.tar_bytes(members, k)) for k in ("gz", "bz2", "xz")]
    packed += [
        pack.deb(tmp_path / "a.deb", members),
        pack.oci_layout(tmp_path / "oci", amd64=[members]),
    ]
    wheel = stamps.wheel(tmp_path, {"ops/a.so": members["a.so"].read_bytes()})
    log = '<!DOCTYPE a SYSTEM "a.dtd"><nvidia_smi_log><gpu/></nvidia_smi_log>'
    for arguments in [
        *(arguments for arguments, _ in hostile.commands(tmp_path)),
        ("inspect", *packed),
        ("machine", made_up.write(tmp_path / "paste", log.encode("utf-16"))),
        ("facts", wheel, "-o", tmp_path / "facts"),
        ("check", made_up.write(tmp_path / "lock", "triton==3.4.0\nother==1\n"), "--gpu", "A100"),
        ("pick", "torch", "--gpu", "A100"),
        ("stamp", "--wheel", wheel),
        ("show", wheel, "--verify"),
    ]:
        assert traced(tmp_path, *arguments) == (
            {f"runs {GIT}"} if arguments[0] == "stamp" else set()
        )


@pytest.mark.parametrize("command", ["devices", "machine", "check"])
def test_this_machine_loads_its_own_driver_and_not_the_inputs(tmp_path, command):
    env = hostile.driver(tmp_path)
    root = tmp_path / "root"
    shutil.copytree(tmp_path / "driver", root / "usr/lib", symlinks=True)
    arguments = [root, "--root", root] if command == "check" else []
    loaded = {f"loads {tmp_path}/driver/{n}" for n in ("libcuda.so.570.86.15", "libnvidia-ml.so.1")}
    assert traced(tmp_path, command, *arguments, env=env, cwd=root / "usr/lib") == loaded


TRAPS = {
    "filter": {"filter.x.clean": "{trap}"},
    "long filter": {"filter.x.process": "{trap}"},
    "monitor": {"core.fsmonitor": "{trap}"},
    "included": {"include.path": "{settings}"},
    "per work tree": {"extensions.worktreeConfig": "true"},
}


def checkout(folder):
    made_up.write(folder / ".gitattributes", "* filter=x\n")
    made_up.write(folder / "a", "a")
    return stamps.commit(folder)


def lay_trap(folder, settings):
    """Returns the file that appears if a program of the checkout's choosing runs."""
    trap = made_up.write(folder.parent / "trap", f"#!/bin/sh\n: >{folder.parent}/sprung\n")
    trap.chmod(0o755)
    more = made_up.write(folder / ".git/config.worktree", f'[filter "x"]\nclean = {trap}\n')
    for key, value in settings.items():
        stamps.git(folder, "config", key, value.format(trap=trap, settings=more))
    os.utime(folder / "a", (0, 0))  # so that git has to compare it
    return folder.parent / "sprung"


def assert_only_plain_git_springs(trap, folder):
    report = stamps.facts(folder, "--with=none", "--name=a", "--version=1")
    assert not trap.exists()
    subprocess.run(["git", "status"], cwd=folder, env=stamps.GIT_SETTINGS, capture_output=True)
    assert trap.exists()
    return report


@pytest.mark.parametrize("kind", TRAPS)
def test_a_checkout_cannot_make_git_run_a_program(tmp_path, kind):
    folder = tmp_path / "source"
    commit = checkout(folder)
    report = assert_only_plain_git_springs(lay_trap(folder, TRAPS[kind]), folder)
    assert report["build"]["commit"] == commit
    assert report["build"]["dirty"] is (False if kind == "monitor" else None)
    assert ("--set dirty" in str(report["warnings"])) == (kind != "monitor")


def test_nor_can_a_submodule(tmp_path):
    folder, inner = tmp_path / "source", tmp_path / "source" / "inner"
    checkout(inner)
    stamps.git(folder, "init", "-q")
    stamps.git(folder, "submodule", "-q", "add", "./inner", "inner")
    stamps.commit(folder)

    def dirty():
        return stamps.facts(folder, "--with=none", "--name=a", "--version=1")["build"]["dirty"]

    assert dirty() is False
    made_up.write(inner / "a", "b")
    assert dirty() is True
    report = assert_only_plain_git_springs(lay_trap(inner, TRAPS["filter"]), folder)
    assert report["build"]["dirty"] is None


def test_nor_can_a_partial_clone(tmp_path):
    folder = tmp_path / "source"
    checkout(folder)
    tree = stamps.git(folder, "rev-parse", "HEAD^{tree}")
    remote = {"remote.a.url": str(tmp_path), "remote.a.uploadpack": "{trap}"}
    trap = lay_trap(folder, {**remote, "remote.a.promisor": "true"})
    (folder / ".git/objects" / tree[:2] / tree[2:]).unlink()
    (folder / ".git/index").unlink()
    assert assert_only_plain_git_springs(trap, folder)["build"]["dirty"] is None


def test_git_is_not_taken_from_the_checkout(tmp_path):
    checkout(tmp_path)
    shutil.copy("/bin/true", tmp_path / "git")
    arguments = ["--format=json", "--output=out", "--with=none", "--name=a", "--version=1"]
    env = {"PATH": f".:{os.path.dirname(GIT)}"}
    assert traced(tmp_path, "stamp", *arguments, env=env, cwd=tmp_path) == {f"runs {GIT}"}
