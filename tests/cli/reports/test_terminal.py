"""Colour and progress appear on a terminal, and nowhere else."""

import os
import pty
import subprocess

import pytest

import made_up
from command import GPUVET, run


def on_terminal(*arguments, env):
    ours, theirs = pty.openpty()
    with subprocess.Popen([GPUVET, *arguments], stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        shown = b""
        try:
            while block := os.read(ours, 4096):
                shown += block
        except OSError:  # how a terminal says that the other end has closed
            pass
    os.close(ours)
    return shown.decode()


@pytest.fixture
def arguments(tmp_path):
    for number in range(200):
        made_up.fatbin(tmp_path / f"{number}.fatbin", "sm_80")
    return ("check", tmp_path, "--gpu", "A100")


def test_terminal(arguments):
    assert on_terminal(*arguments, env={}).split("\r\033[K")[1].startswith("\033[1;32mruns\033[0m")
    assert on_terminal(*arguments, env={"NO_COLOR": "1"}).split("\r\033[K")[1].startswith("runs on")


def test_pipe(arguments):
    process = run(*arguments)
    assert (process.stdout[:7], process.stderr) == ("runs on", "")
