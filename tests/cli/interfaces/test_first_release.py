"""Programs written for the first release still work, and the files that it stored open whole.

fixtures/first-release passed on a build of that release. Change it only to correct a wrong result.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import made_up
import made_up_installs
import mock_driver
import python_package
import stamps
from command import GPUVET, ROOT, document, is_sanitized, outcome
from made_up_environment import Environment

FIRST = ROOT / "tests" / "fixtures" / "first-release"
ANSWERS = json.loads((FIRST / "answers.json").read_text())
BUILD = Path(GPUVET).absolute().parent


@pytest.mark.parametrize("name", ANSWERS["machines"])
def test_a_stored_machine_opens_whole_and_is_judged_the_same(name):
    path = FIRST / "machines" / name
    stored = json.loads(path.read_text())["machines"]
    named = [{**machine, "name": machine["name"] or str(path)} for machine in stored]
    assert document("machine", path)["machines"] == named
    for code, expected in zip(["ops.fatbin", "ops.hipfb"], ANSWERS["machines"][name]):
        results = document("check", FIRST / "code" / code, "--on", path)["results"]
        assert [outcome(result) for result in results] == expected


@pytest.mark.parametrize("name", ANSWERS["stamps"])
def test_a_stored_stamp_opens_whole(name):
    shown, expected = document("show", name, cwd=FIRST / "stamps"), ANSWERS["stamps"][name]
    assert {key: shown[key] for key in expected} == expected


def lay_out(folder):
    for pattern in ("code/*", "machines/*"):
        for path in FIRST.glob(pattern):
            shutil.copy(path, folder)
    made_up.fatbin(folder / "narrow.fatbin", "sm_80")
    made_up.fatbin(folder / "hopper.fatbin", "sm_90")
    made_up.write(folder / "cut.fatbin", made_up.containers("sm_80")[:100])
    made_up.write(folder / "notes.txt", "These are some notes.\n")
    made_up.library(folder / "libops.so", "sm_80")
    module = made_up.library(folder / "_C.so", "sm_80 sm_90 compute_90")
    stamps.wheel(folder, {"ops/_C.so": module.read_bytes()})
    made_up_installs.cudnn(folder / "root/usr/local/cuda", "9.1.0", 12040)
    Environment(folder / "venv")


@pytest.fixture(scope="module")
def passes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    lay_out(folder)
    env = mock_driver.environment(
        mock_driver.build(folder / "driver"),
        [mock_driver.A100],
        GPUVET=str(BUILD / "gpuvet"),
        PATH=os.environ["PATH"],
        PYTHONPATH=str(python_package.install(folder / "site")),
        GIT_CEILING_DIRECTORIES=str(folder.parent),
        OTHER_CPU="x86_64" if platform.machine() == "aarch64" else "aarch64",
    )

    def run(*command):
        process = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        assert process.returncode == 0, process.stdout + process.stderr

    return run


def test_a_c_program(passes, tmp_path):
    flags = [f"-I{FIRST}", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lgpuvet", "-O0"]
    flags += ["-fsanitize=address,undefined"] if is_sanitized() else []
    program = made_up.compile_c(tmp_path / "program", (FIRST / "program.c").read_text(), *flags)
    passes(program)
    imports = subprocess.check_output(["nm", "-u", program], text=True)
    declared = re.findall(r"\b(gpuvet_\w+)\(", (FIRST / "gpuvet.h").read_text())
    assert set(re.findall(r"gpuvet_\w+", imports)) == set(declared)


def test_a_python_program(passes):
    passes(sys.executable, FIRST / "program.py")


def test_a_shell_script(passes):
    passes("sh", FIRST / "program.sh")
