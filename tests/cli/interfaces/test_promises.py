"""Programs written for each release still work, and the files that it stored open whole.

Each folder of fixtures passed on a build of its release. Change one only to correct a wrong result.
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
import made_up_archives as pack
import made_up_installs
import mock_driver
import python_package
import stamps
from command import GPUVET, ROOT, document, is_sanitized, outcome
from made_up_environment import Environment
from made_up_locks import fake_pip, pylock

FIRST = ROOT / "tests" / "fixtures" / "first-release"
SECOND = ROOT / "tests" / "fixtures" / "7a13829"
RELEASES = [FIRST, SECOND]
BUILD = Path(GPUVET).absolute().parent
POLICY = '[tool.gpuvet]\ngpu = ["A100", "H100"]\nmin-driver = "525"\nstrict = true\n'

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def stored_files(kind):
    """Each file, with the answer that its own release gave."""
    return [
        pytest.param(release / kind / name, answer, id=f"{release.name}-{name}")
        for release in RELEASES
        for name, answer in json.loads((release / "answers.json").read_text())[kind].items()
    ]


@pytest.mark.parametrize(("path", "answers"), stored_files("machines"))
def test_a_stored_machine_opens_whole_and_is_judged_the_same(path, answers):
    stored = json.loads(path.read_text())["machines"]
    named = [{**machine, "name": machine["name"] or str(path)} for machine in stored]
    assert document("machine", path)["machines"] == named
    for code, expected in zip(["ops.fatbin", "ops.hipfb"], answers):
        results = document("check", FIRST / "code" / code, "--on", path)["results"]
        assert [outcome(result) for result in results] == expected


@pytest.mark.parametrize(("path", "expected"), stored_files("stamps"))
def test_a_stored_stamp_opens_whole(path, expected):
    shown = document("show", path.name, cwd=path.parent)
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


def lay_out_for_second_release(folder):
    """Returns the variables with which a program downloads from a made-up pip."""
    code = {"ops/_C.so": folder / "_C.so"}
    pack.wheel(folder, "ops", code).rename(folder / "old.whl")
    hopper = made_up.library(folder / "hopper.so", "sm_90")
    wheel = pack.wheel(folder, "ops", {"ops/_C.so": hopper}, "2.0")
    shutil.copy(wheel, folder / "new.whl")
    pylock(folder / "lock/pylock.toml", wheel)
    made_up.write(folder / "pins.txt", "torch==2.16.0\n")
    made_up.write(folder / "gate/pyproject.toml", POLICY)
    (folder / "stamped").mkdir()
    (folder / "tagged").mkdir()
    stamps.commit(folder / "tagged")
    stamps.git(folder / "tagged", "tag", "v1.0.0rc1")
    shutil.copytree(SECOND / "profiles", folder / "profiles")
    venv = Environment(folder / "fastops-venv")
    venv.record(
        "fastops",
        "1.0",
        venv.text("fastops/__init__.py", "from . import _C\n"),
        venv.library("fastops/_C.so", "sm_80 sm_90"),
        venv.library("fastops/_attention.so", "sm_80"),
    )
    layer = {"opt/ops.fatbin": folder / "ops.fatbin"}
    pack.docker_archive(folder / "app.tar", [layer], {"NVIDIA_REQUIRE_CUDA": "cuda>=12.8"})
    return {
        "PIP_ON_PATH": "PATH=" + fake_pip(folder / "pip", wheel)["PATH"],
        "CACHE_FOR_C": f"XDG_CACHE_HOME={folder}/cache-c",
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("programs")


@pytest.fixture(scope="module")
def passes(folder):
    lay_out(folder)
    env = mock_driver.environment(
        mock_driver.build(folder / "driver"),
        [mock_driver.A100],
        GPUVET=str(BUILD / "gpuvet"),
        PATH=os.environ["PATH"],
        PYTHONPATH=str(python_package.install(folder / "site")),
        GIT_CEILING_DIRECTORIES=str(folder.parent),
        OTHER_CPU="x86_64" if platform.machine() == "aarch64" else "aarch64",
        **lay_out_for_second_release(folder),
    )

    def run(*command):
        process = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        assert process.returncode == 0, process.stdout + process.stderr

    return run


def declared_functions(release):
    return set(re.findall(r"\b(gpuvet_\w+)\(", (release / "gpuvet.h").read_text()))


@each_release
def test_a_c_program_with_its_own_header(passes, release, tmp_path):
    flags = [f"-I{release}", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lgpuvet", "-O0"]
    flags += ["-fsanitize=address,undefined"] if is_sanitized() else []
    program = made_up.compile_c(tmp_path / "program", (release / "program.c").read_text(), *flags)
    passes(program)
    called = set(
        re.findall(r"gpuvet_\w+", subprocess.check_output(["nm", "-u", program], text=True))
    )
    earlier = map(declared_functions, RELEASES[: RELEASES.index(release)])
    assert called.union(*earlier) == declared_functions(release)


@each_release
def test_a_c_program_compiles_with_the_current_header(release):
    command = ["cc", "-fsyntax-only", "-Werror", f"-I{ROOT}/include", f"-I{release}", "-xc", "-"]
    subprocess.run(command, input=(release / "program.c").read_bytes(), check=True)


@each_release
def test_a_python_program(passes, release):
    passes(sys.executable, release / "program.py")


@each_release
def test_a_shell_script(passes, release):
    passes("sh", release / "program.sh")


def test_a_cmake_project(passes, folder, tmp_path):
    code = made_up.section_source(".nv_fatbin", made_up.containers("sm_80"))
    settings = [
        f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix",
        f"-DCUDNN={folder}/root/usr/local/cuda",
        f"-DKERNELS={made_up.write(tmp_path / 'kernels.c', code)}",
    ]
    passes("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    passes("cmake", "-S", SECOND / "cmake", "-B", tmp_path / "build", "-GNinja", *settings)
    passes(
        "cmake",
        "--build",
        tmp_path / "build",
    )
    passes("cmake", "--build", tmp_path / "build", "--target", "test")
