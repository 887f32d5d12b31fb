"""The Python API, and the guard."""

import dataclasses
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import made_up
import mock_driver
import python_package
from command import FIXTURES, ROOT, assert_follows_schema, document, run
from mock_driver import A100, H100, T4

SAXPY = ROOT / "examples" / "saxpy.fatbin"  # sm_80 and sm_90


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return python_package.install(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="module")
def gpuvet(site):
    return python_package.imported_from(site)


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = mock_driver.build(tmp_path_factory.mktemp("driver"))
    return lambda *arguments, **options: mock_driver.environment(folder, *arguments, **options)


def python(site, *arguments, env=None, cwd=None):
    env = {"PYTHONPATH": str(site), **(env or {})}
    command = [sys.executable, "-B", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=env, cwd=cwd)


def test_check(gpuvet):
    assert gpuvet.check(SAXPY, gpu="A100").verdict == "runs"
    report = gpuvet.check(SAXPY, gpu=["H100", "T4"], driver=570)
    assert [(r.gpu.arch, r.verdict) for r in report.results] == [
        ("sm_90", "runs"),
        ("sm_75", "fails"),
    ]
    assert report.results[1].findings[0].rule == "no-kernel-image"
    arguments = ("check", SAXPY, "--gpu", "H100,T4", "--driver", "570")
    assert f"{report}\n" == run(*arguments).stdout
    assert json.loads(report.to_json()) == document(*arguments)
    assert gpuvet.check(SAXPY, gpu="T4", ignore="no-kernel-image").verdict == "runs"


def test_ok_is_the_commands_status(gpuvet, tmp_path):
    ptx = made_up.fatbin(tmp_path / "ptx.fatbin", "compute_80")
    assert [gpuvet.check(ptx, gpu=gpu).ok for gpu in ("H100", "T4", "13.0")] == [True, False, False]
    assert not gpuvet.check(ptx, gpu="H100", fail_on="jit").ok
    assert gpuvet.diff(ptx, SAXPY, gpu="A100", min_driver="525").ok
    assert gpuvet.diff(SAXPY, SAXPY).ok and not gpuvet.diff(ptx, SAXPY).ok


def test_the_policy_of_the_current_folder(gpuvet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    policy = '[tool.gpuvet]\ngpu = "T4"\nignore = "needs-jit"\nformat = "html"'
    made_up.write(tmp_path / "pyproject.toml", policy)
    report = gpuvet.check(SAXPY)
    assert (report.verdict, report.unused_waivers) == ("fails", ("needs-jit",))
    assert gpuvet.check(SAXPY, gpu="A100", no_config=True).unused_waivers == ()
    assert gpuvet.check(SAXPY, config=made_up.write(tmp_path / "a.toml", 'gpu = "A100"')).ok


def test_machines_are_read_once(gpuvet, tmp_path):
    t4, h100 = (
        made_up.write(tmp_path / gpu.name, f"GPU 0: {gpu.name} (UUID: {gpu.uuid})\n")
        for gpu in (T4, H100)
    )
    assert gpuvet.check(SAXPY, on=gpuvet.machine(t4)) == gpuvet.check(SAXPY, on=t4)
    for on in ([gpuvet.machine(t4), gpuvet.machine(h100)], [t4, gpuvet.machine(h100)]):
        assert [r.verdict for r in gpuvet.check(SAXPY, on=on).results] == ["fails", "runs"]


def test_paths_are_never_options(gpuvet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["--help", os.fsdecode(b"caf\xe9 $(x).fatbin")]
    for name in names:
        made_up.fatbin(tmp_path / name, "sm_80")
    assert [r.verdict for r in gpuvet.check(names, gpu="A100").results] == ["runs", "runs"]


def test_inspect_and_diff(gpuvet, tmp_path):
    old = made_up.fatbin(tmp_path / "old.fatbin", "sm_70 sm_90", "sm_70")
    (file,) = gpuvet.inspect(old, kernels=True).files
    assert file.code[0].targets == {"sm_70": 2, "sm_90": 1}
    assert [(k.name, k.targets) for k in file.kernels][1] == ("kernel_1", ("sm_70",))
    assert file.containers == ()
    change = gpuvet.diff(old, SAXPY)
    assert change.support_lost and "sm_70" in change.lost
    assert (change.gpus["sm_80"].old, change.gpus["sm_80"].new) == ("fails", "runs")


def test_stamp_and_show(gpuvet, tmp_path):
    output = tmp_path / "stamp.json"
    facts = {"name": "ops", "version": "1.2.3", "source": tmp_path, "archs": "8.0;9.0+PTX"}
    made = gpuvet.stamp(format="json", output=output, with_=[], set={"cuda": "12.4"}, **facts)
    assert made.outputs[0].changed
    assert_follows_schema("stored-stamp", json.loads(output.read_text()))
    build = gpuvet.show(output).build
    assert (build.cuda, build.minor) == ("12.4", 2)
    assert build.targets == ("sm_80", "sm_90", "compute_90")
    verified = gpuvet.show(output, verify=True, from_=SAXPY)
    assert "targets" in [difference.fact for difference in verified.differences]


def test_find_machine_and_explain(gpuvet, tmp_path):
    made_up.library(tmp_path / "lib" / "libnccl.so.2.21.5")
    found = gpuvet.find("nccl", "cudnn", path=tmp_path)
    assert [(c.name, c.version) for c in found.components] == [("nccl", "2.21.5")]
    assert [miss.name for miss in found.missing] == ["cudnn"]
    paste = made_up.write(tmp_path / "paste", f"GPU 0: Tesla T4 (UUID: {T4.uuid})\n")
    machines = gpuvet.machine(paste, redact=True)
    assert machines.machines[0].gpus == (gpuvet.results.PhysicalGpu("Tesla T4", "sm_75"),)
    saved = made_up.write(tmp_path / "saved.json", machines.to_json())
    assert gpuvet.check(SAXPY, on=saved).verdict == "fails"
    error = "CUDA error: no kernel image is available for execution on the device"
    assert gpuvet.explain(error).rules[0].rule == "no-kernel-image"


def test_results_are_immutable_values(gpuvet):
    result = gpuvet.inspect(SAXPY)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.min_driver = "1"
    with pytest.raises(TypeError):
        result.files[0].code[0].targets["sm_70"] = 1
    copy = pickle.loads(pickle.dumps(result))
    assert (copy, hash(copy), str(copy)) == (result, hash(result), str(result))


def test_one_family_of_errors(gpuvet, tmp_path):
    cut = made_up.write(tmp_path / "cut.so", (FIXTURES / "libkernels.so").read_bytes()[:3000])
    text = made_up.write(tmp_path / "notes.txt", "words\n")
    for kind, words, call in [
        (gpuvet.UnreadableError, "absent.so", lambda: gpuvet.inspect(tmp_path / "absent.so")),
        (gpuvet.DamagedError, "cut short", lambda: gpuvet.inspect(cut)),
        (gpuvet.UnsupportedError, "notes.txt", lambda: gpuvet.inspect(text)),
        (gpuvet.UsageError, "RTX 6000", lambda: gpuvet.check(SAXPY, gpu="RTX 6000")),
        (gpuvet.UsageError, "paths is empty", lambda: gpuvet.check(tmp_path.glob("*.whl"))),
        (gpuvet.UsageError, "GPUs is empty", lambda: gpuvet.check(SAXPY, gpu=[])),
        (gpuvet.UsageError, "null byte", lambda: gpuvet.inspect("a\0b")),
        (gpuvet.UsageError, "--output", lambda: gpuvet.stamp(wheel=cut, output=[cut, cut])),
    ]:
        with pytest.raises(gpuvet.Error, match=words) as caught:
            call()
        assert type(caught.value) is kind


def test_the_caller_never_loads_the_driver(site, driver):
    source = """import gpuvet, sys
print(gpuvet.check(sys.argv[1]).verdict, gpuvet.devices("GPU:0").devices[0].arch)
print(gpuvet.machine().machines[0].driver, "libcuda" in open("/proc/self/maps").read())"""
    process = python(site, "-c", source, SAXPY, env=driver([A100]))
    assert process.stdout.split() == ["runs", "sm_80", "570.86.15", "False"], process.stderr


def test_as_a_module(site):
    process = python(site, "-m", "gpuvet", "check", SAXPY, "--gpu", "T4")
    assert (process.returncode, process.stdout[:11]) == (1, "fails on T4")


@pytest.fixture
def import_ops(site, tmp_path):
    made_up.library(tmp_path / "ops" / "_C.so", "sm_80 sm_90", links=["libpreloaded.so"])

    def attempt(env, call="guard(__file__)"):
        made_up.write(tmp_path / "ops" / "__init__.py", f"import gpuvet\ngpuvet.{call}\n")
        return python(site, "-c", "import ops", env=env, cwd=tmp_path)

    return attempt


def test_the_guard_raises_our_message(import_ops, driver):
    process = import_ops(driver([T4]))
    assert process.returncode == 1
    assert "IncompatibleError: ops fails on Tesla T4 (sm_75)" in process.stderr
    assert "error[no-kernel-image]" in process.stderr


def test_the_guard_only_warns_if_a_gpu_works_or_it_is_told_to(import_ops, driver):
    for process in (
        import_ops(driver([T4, H100])),
        import_ops(driver([T4]), "guard(__file__, warn_only=True)"),
    ):
        assert process.returncode == 0
        assert "__init__.py:2: RuntimeWarning: ops fails" in process.stderr


def test_the_guard_is_silent_when_the_package_is_not_at_fault(import_ops, driver):
    for env in (
        driver([A100]),
        driver([T4], seen=[]),
        driver([T4], MOCK_CUDA="34"),
        driver([T4], MOCK_CUDA="803"),
        driver([T4], GPUVET_GUARD="off"),
    ):
        process = import_ops(env)
        assert (process.returncode, process.stderr) == (0, "")


def test_the_guard_warns_of_what_it_could_not_read(import_ops, driver, tmp_path):
    made_up.write(tmp_path / "ops" / "cut.so", (FIXTURES / "libkernels.so").read_bytes()[:3000])
    made_up.write(tmp_path / "ops" / "huge.fatbin", made_up.container("sm_80 " * 5000, ["k"]))
    for call in ("guard('ops/cut.so')", "guard(__file__, warn_only=True)"):
        process = import_ops(driver([A100]), call)
        assert process.returncode == 0
        assert "RuntimeWarning" in process.stderr and "cut.so" in process.stderr
    (tmp_path / "ops" / "cut.so").unlink()
    process = import_ops(driver([A100]))
    assert (process.returncode, "RuntimeWarning: ops unknown" in process.stderr) == (0, True)


def test_the_guard_refuses_a_path_that_is_not_there(gpuvet):
    with pytest.raises(gpuvet.UnreadableError, match="nonexistent.so"):
        gpuvet.guard("nonexistent.so")


def test_the_guard_takes_no_policy_from_the_current_folder(import_ops, driver, tmp_path):
    made_up.write(tmp_path / "pyproject.toml", '[tool.gpuvet]\ngpu = "A100"')
    assert "IncompatibleError" in import_ops(driver([T4])).stderr


def test_the_guard_refuses_a_module_outside_any_package(gpuvet, tmp_path):
    with pytest.raises(gpuvet.UsageError, match="in no package"):
        gpuvet.guard(made_up.write(tmp_path / "ops.py", ""))
    assert issubclass(gpuvet.IncompatibleError, ImportError)


def test_result_classes_are_made_at_their_first_use(gpuvet):
    program = (
        "import sys, gpuvet; parts = lambda: sum('results._' in name for name in sys.modules)\n"
        "before = parts(); from gpuvet.results import *\n"
        "print(before, parts() > before, Explanation is gpuvet.results.Explanation)"
    )
    site = Path(gpuvet.__file__).parent.parent
    assert subprocess.check_output([sys.executable, "-c", program], cwd=site) == b"1 True True\n"
