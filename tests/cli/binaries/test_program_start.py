"""What the kernel and ld.so ask of a program and its libraries. They are asked too."""

import re
import subprocess

import pytest

import made_up
from command import document, outcome
from made_up_environment import Environment, runpath
from made_up_modules import add_module, only_error, with_runtime

MAIN = "int main(void) {}" + made_up.section_source(".nv_fatbin", made_up.containers("sm_80"))


def result_of(*arguments):
    (result,) = document("check", *arguments, "--gpu", "A100")["results"]
    return result


def test_missing_interpreter(tmp_path):
    program = made_up.compile_c(tmp_path / "train", MAIN, f"-Wl,--dynamic-linker={tmp_path}/ld.so")
    with pytest.raises(FileNotFoundError):
        subprocess.run([program])
    for path in (program, tmp_path):
        assert f"{tmp_path}/ld.so, which is absent" in only_error(result_of(path))["message"]
    listed = subprocess.check_output(["ldd", "/bin/true"], text=True)
    (tmp_path / "ld.so").symlink_to(re.search(r"/\S*ld-linux\S*", listed)[0])
    subprocess.run([program], check=True)
    assert outcome(result_of(program)) == "runs"


@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
@pytest.mark.parametrize("name", ["libfast.so.1", "_C.abi3.so"])
def test_program_in_the_place_of_a_library(tmp_path, kind, name):
    env = with_runtime(tmp_path / "venv")
    env.library("demo/libfast.so.1")
    module = add_module(env, "sm_80", links=["libfast.so.1"])
    made_up.compile_c(module.with_name(name), MAIN, kind)
    assert "cannot dynamically load" in env.load(module)
    assert outcome(env.check()) == "fails file-damaged"


@pytest.mark.parametrize("level", ["power9", "z15", "x86-64-v9"])
def test_library_only_in_a_folder_for_another_cpu(tmp_path, level):
    env = with_runtime(tmp_path / "venv")
    env.library(f"demo/glibc-hwcaps/{level}/libfast.so")
    assert "libfast.so" in env.load(add_module(env, "sm_80", links=["libfast.so"]))
    assert outcome(env.check()) == "fails library-missing"


@pytest.fixture
def root(tmp_path):
    Environment(tmp_path / "venv").copy_system(tmp_path / "root")
    return tmp_path / "root"


def test_one_program_of_a_root_and_the_whole_root_agree(root):
    library = made_up.library(root / "srv/shared/libk.so", "sm_80")
    made_up.compile_c(root / "opt/app/train", MAIN, "-Wl,--no-as-needed", library)
    one, whole = (only_error(result_of("--root", root, p)) for p in ("/opt/app/train", "/"))
    assert one["message"] == whole["message"]
    assert one["fix"] == whole["fix"] == "export LD_LIBRARY_PATH=/srv/shared"


def test_libc_never_lacks_the_loader(root):
    loaders = list(root.rglob("ld-linux*"))
    made_up.write(root / "opt/start.so", loaders[0].read_bytes())
    for path in loaders:
        path.unlink()
    flags = ["-Wl,--dynamic-linker=/opt/start.so", *runpath("/opt")]
    made_up.compile_c(root / "opt/train", MAIN, *flags)
    made_up.library(root / "opt/libk.so", "sm_80", links=["libc.so.6"])
    for path in ("/opt/train", "/opt/libk.so"):
        assert outcome(result_of("--root", root, path)) == "runs"
