"""Which packages and files count for the verdict of an environment."""

import json

import pytest

import made_up
from command import errors, outcome, run
from made_up import calls_source
from made_up_environment import Environment, defines, runpath
from made_up_torch import add_small_torch

OPENS = "import ctypes, os\nHERE = os.path.dirname(__file__)\n"


@pytest.fixture
def env(tmp_path):
    return Environment(tmp_path / "venv")


def add_package(env, name, code, python="from . import _C", version="1.0", requires=(), **options):
    files = [env.text(f"{name}/__init__.py", python)]
    if code is not None:
        files.append(env.library(f"{name}/_C.abi3.so", *filter(None, [code]), **options))
    env.record(name, version, *files, requires=requires)


def test_symbols_may_come_from_a_library_that_a_dependency_opens_globally(env):
    shared = env.library("ffi/lib/libffi_core.so", source=defines("ffi_call_it"))
    opens = OPENS + "ctypes.CDLL(os.path.join(HERE, 'lib', 'libffi_core.so'), ctypes.RTLD_GLOBAL)"
    env.record("ffi", "1", shared, env.text("ffi/__init__.py", opens))
    python = "import ffi\nfrom . import _C"
    add_package(env, "ops", "sm_80", python, requires=["ffi"], source=calls_source("ffi_call_it"))
    module = env.site / "ops/_C.abi3.so"
    assert env.load(shared, module) != "" == env.load(f"+{shared}", module)
    assert outcome(env.check()) == "runs"
    env.text("ffi/__init__.py", opens.replace(", ctypes.RTLD_GLOBAL", ""))
    assert outcome(env.check()) == "fails symbol-missing"


@pytest.mark.parametrize(
    ("second", "gpu", "verdict"),
    [
        ("sm_90a", "H100", "runs"),
        ("sm_90a", "A100", "runs"),
        ("sm_90a", "T4", "fails"),
        ("sm_80 sm_90", "H100", "fails"),
    ],
)
def test_two_libraries_may_share_the_gpus_between_them(env, second, gpu, verdict):
    names = {"libtwo.so": "sm_80 sm_120", "libthree.so": second}
    python = OPENS + "".join(f"ctypes.CDLL(os.path.join(HERE, '{name}'))\n" for name in names)
    files = [env.library(f"attn/{name}", code) for name, code in names.items()]
    env.record("attn", "1", *files, env.text("attn/__init__.py", python))
    assert env.check(gpu=gpu)["verdict"] == verdict


@pytest.mark.parametrize("spelling", ["flash-attn", "flash_attn", "Flash.Attn"])
def test_a_profile_applies_however_it_spells_the_package(env, tmp_path, spelling):
    add_package(env, "flash_attn", "sm_80")
    env.library("flash_attn/_attention.so", "sm_90")
    assert env.check()["verdict"] == "runs"
    files = [{"files": "flash_attn/_attention*.so"}]
    profile = {"name": "a", "packages": [spelling], "sources": ["x"], "files": files}
    made_up.write(tmp_path / "profiles" / "a.json", json.dumps(profile))
    assert env.check("--profiles", tmp_path / "profiles")["verdict"] == "fails"


def test_kernels_that_lack_only_the_oldest_gpu_are_shown_without_verbose(tmp_path):
    path = made_up.library(tmp_path / "libops.so", "sm_75 sm_80 sm_90", "sm_80 sm_90")
    assert "warning[kernels-missing]" in run("check", path, "--gpu", "T4").stdout
    assert "kernels-missing" not in run("check", path, "--gpu", "A100").stdout
