"""`gpuvet fix`, with the real uv on a local index. The oracle is the program that failed."""

import fcntl
import json
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

import made_up
import python_package
from broken_venv import LARGE, NEW, PROGRAM, changes, contents, scene_in
from command import GPUVET, assert_follows_schema, document, errors, run
from made_up_environment import RealEnvironment
from made_up_modules import add_module, with_runtime


@pytest.fixture
def scene(tmp_path):
    with scene_in(tmp_path) as made:
        yield made


@pytest.fixture
def clash(scene):
    scene.publish_clash(files={"base/large.bin": "x" * LARGE})
    scene.install("app")
    assert not scene.works()
    return scene


def plan_of(scene, *options, status=0, **more):
    process = scene.run("--json", *options, **more)
    assert process.returncode == status, process.stdout + process.stderr
    plan = json.loads(process.stdout)
    assert_follows_schema("fix", plan)
    return plan


def test_a_clash_is_planned_applied_and_undone(clash):
    before = contents(clash.prefix)
    plan = plan_of(clash, "--download", program=f"print('noise'); {PROGRAM}")
    assert (changes(plan), plan["proof"], plan["trials"]) == (
        {"base": ("2.0", "1.1")},
        "command",
        1,
    )
    assert contents(clash.prefix) == before
    assert not (clash.prefix / ".gpuvet").exists()
    assert plan_of(clash, "--download", "--apply")["applied"]
    assert clash.works()
    assert changes(clash.undo()) == {"base": ("1.1", "2.0")}
    assert contents(clash.prefix) == before
    assert clash.undo()["changes"] == []


def test_the_printed_commands_work_when_pasted(clash):
    lines = clash.run("--download").stdout.split("\n\n")[1]
    subprocess.run(
        ["/bin/bash", "-ec", lines],
        env={**clash.env, "UV_PYTHON": "", "PATH": clash.env["PATH"] + ":/usr/bin:/bin"},
        check=True,
    )
    assert clash.works()


def test_an_undo_leaves_later_installs_alone(clash):
    plan_of(clash, "--download", "--apply")
    clash.install("base==1.0")
    later = contents(clash.prefix)
    process = run("fix", clash.prefix, "--undo")
    assert (process.returncode, "install base==2.0" in process.stderr) == (2, True)
    assert contents(clash.prefix) == later


def test_a_far_release_is_found_by_its_date_and_then_the_nearest(scene):
    versions = [f"1.{minor}" for minor in range(8)]
    scene.publish_clash(old=versions[:3], new=versions[3:])
    scene.set_dates("base", {v: f"2024-0{n + 1}-01" for n, v in enumerate(versions)})
    scene.set_dates("app", {"1.0": "2024-02-15"})
    scene.install("app")
    process = scene.run("--download", "--json")
    assert "trial 2 of at most 12: uv pip install base==1.1" in process.stderr
    assert changes(json.loads(process.stdout)) == {"base": ("1.7", "1.2")}


def test_a_pin_is_kept_if_another_package_can_move_and_named_if_not(scene):
    scene.publish_clash()
    scene.publish("other", "1.0", {"other.py": ""}, ["base>=2"])
    scene.install("app", "other")
    scene.env["UV_NO_CACHE"] = "1"  # as the index is about to change
    plan = plan_of(scene, "--download")
    assert plan["broken_pins"] == [{"package": "other 1.0", "requirement": "base>=2"}]
    scene.publish(
        "app", "1.1", {"app/__init__.py": "import base\ndef go(): base.make(1)"}, ["base"]
    )
    plan = plan_of(scene, "--download")
    assert (changes(plan), plan["broken_pins"]) == ({"app": ("1.0", "1.1")}, [])


def test_only_a_known_name_is_installed_and_only_as_a_wheel(scene):
    for name, module in (("stranger", "stranger"), ("pyyaml", "yaml")):
        scene.publish(name, "1.0", {f"{module}.py": ""})
    scene.index.source("einops", "1.0")
    assert changes(plan_of(scene, "--download", program="import yaml")) == {"pyyaml": (None, "1.0")}
    for module in ("stranger", "einops"):
        assert plan_of(scene, "--download", status=1, program=f"import {module}")["changes"] == []
    assert not any("stranger" in name for name in scene.index.fetched)
    assert not (scene.index.folder / "built").exists()


def test_a_package_from_a_file_is_not_replaced_by_the_indexs_namesake(scene):
    scene.publish_clash()
    (wheel,) = scene.index.folder.glob("simple/base/base-2.0-*.whl")
    scene.install("app", wheel)
    assert plan_of(scene, "--download", status=1)["changes"] == []


@pytest.mark.parametrize("name", ["__init__.py", "large.bin"])
def test_a_command_that_writes_to_its_files_harms_no_other_copy(clash, name):
    clash.install("--target", clash.folder / "cached", "base==1.1")
    kept = [clash.prefix, clash.folder / "cached"]  # whose files are those of uv's cache
    before = list(map(contents, kept))
    program = f"import base; open(base.__path__[0] + '/{name}', 'a').write('#'); {PROGRAM}"
    assert changes(plan_of(clash, "--download", program=program)) == {"base": ("2.0", "1.1")}
    assert list(map(contents, kept)) == before


def test_scripts_variables_and_relative_paths_lead_to_the_copy(clash):
    script = made_up.write(clash.prefix / "bin" / "go", f"#!{clash.python}\n{PROGRAM}\n")
    script.chmod(0o755)
    env = {**clash.env, "THERE": str(clash.prefix), "PYTHONDONTWRITEBYTECODE": "1"}
    words = [*clash.arguments("--download", "--json", program=None), "--", "/bin/sh", "-ec"]
    process = run(*words, "venv/bin/go; go; $THERE/bin/go", env=env, cwd=clash.folder)
    assert changes(json.loads(process.stdout)) == {"base": ("2.0", "1.1")}


def test_a_project_is_changed_with_its_own_tool(tmp_path):
    with scene_in(tmp_path, prefix="project/.venv") as scene:
        scene.publish_clash()
        project = scene.prefix.parent
        made_up.write(
            project / "pyproject.toml",
            '[project]\nname = "p"\nversion = "1"\ndependencies = ["app"]\n',
        )
        scene.uv("sync", cwd=project)
        before = contents(project)
        assert plan_of(scene, "--download", "--apply")["commands"] == ["uv add base==1.1"]
        scene.uv("sync", cwd=project)
        assert scene.works()
        scene.undo()
        assert contents(project) == before


def test_the_programs_own_bug_has_no_plan(clash):
    before = contents(clash.prefix)
    plan = plan_of(clash, "--download", "--apply", status=1, program="int('x')")
    assert (plan["outcome"], plan["trials"], plan["proof"]) == ("no-plan", 0, "none")
    assert contents(clash.prefix) == before


def assert_refused(process, words):
    assert (process.returncode, process.stdout) == (2, "")
    assert words in process.stderr


def test_a_command_that_never_ends(clash):
    assert_refused(
        clash.run("--timeout=1", program="import time; time.sleep(99)"), "within 1 second"
    )
    assert not (clash.prefix / ".gpuvet").exists()


@pytest.mark.parametrize("downloads_that_work", [0, 1], ids=["in a trial", "in the apply"])
def test_a_failed_download_changes_nothing(clash, downloads_that_work):
    wheels = list(clash.index.folder.glob("simple/base/*.whl"))
    clash.index.fetched.clear()

    def on_wheel(name):
        if len(clash.index.fetched) >= downloads_that_work:
            for wheel in wheels:
                wheel.unlink(missing_ok=True)
        clash.index.fetched.append(name)

    clash.index.server.on_wheel = on_wheel
    clash.env["UV_NO_CACHE"] = "1"
    before = contents(clash.prefix)
    assert_refused(clash.run("--download", "--apply"), "uv pip failed")
    assert contents(clash.prefix) == before


def test_two_runs_do_not_interleave(clash):
    with made_up.write(clash.prefix / ".gpuvet" / "lock", "").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert_refused(clash.run("--download", "--apply"), "another `gpuvet fix`")
    assert not clash.works()


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_command_ends_with_gpuvet(clash, ending):
    pipe = clash.folder / "alive"
    subprocess.run(["mkfifo", pipe], check=True)
    program = "import os, time; os.fork() and os.wait(); os.setsid()\n"
    program += f"pipe = open({str(pipe)!r}, 'w'); time.sleep(60)"
    with subprocess.Popen([GPUVET, *clash.arguments(program=program)], env=clash.env) as process:
        with pipe.open() as reader:
            started = time.monotonic()
            process.send_signal(ending)
            assert reader.read() == ""
        assert time.monotonic() - started < 30
    assert process.returncode == -ending
    assert (clash.prefix / ".gpuvet").exists() == (ending == signal.SIGKILL)


def test_a_systems_python_is_never_changed(tmp_path):
    made_up.write(tmp_path / "lib/python3.12/site-packages/base.py", NEW)
    process = run("fix", tmp_path / "lib/python3.12/site-packages", "--download", "--apply")
    assert_refused(process, "never changed")


@pytest.mark.parametrize("key", ["download", "apply", "undo"])
def test_no_settings_file_turns_changes_on(tmp_path, key):
    made_up.write(tmp_path / "pyproject.toml", f"[tool.gpuvet]\n{key} = true\n")
    assert_refused(run("fix", cwd=tmp_path), "only on the command line")


def test_an_offline_plan_installs_a_package_for_each_absent_module(tmp_path):
    env = with_runtime(tmp_path / "venv")
    add_module(env, "sm_80", init="import numpy, scipy.sparse, yaml")
    plan = document("fix", env.prefix, "--gpu", "A100")
    assert {name.lower() for name in changes(plan)} == {"numpy", "scipy", "pyyaml"}

    env.record("corp-logging", "1.0", env.text("corp/logging/__init__.py", ""))
    for line in ("import in_house_module", "import corp.models", "from corp import models"):
        add_module(env, "sm_80", init=f"import numpy\n{line}")
        plan = document("fix", env.prefix, "--gpu", "A100")
        assert (list(changes(plan)), plan["outcome"]) == (["numpy"], "no-plan"), line

    env.record("google-auth", "1.0", env.text("google/auth/__init__.py", ""))
    add_module(env, "sm_80", init="import numpy, google.protobuf")
    assert set(changes(document("fix", env.prefix, "--gpu", "A100"))) == {"numpy", "protobuf"}


def test_the_build_for_an_older_cuda_may_be_an_older_release(tmp_path):
    env = with_runtime(tmp_path / "venv")
    module = add_module(env, "sm_80", name="faiss")
    shutil.rmtree(env.site / "faiss-1.0.dist-info")
    env.record("faiss-gpu-cu12", "1.99", module, env.site / "faiss/__init__.py")
    plan = document("fix", env.prefix, "--gpu", "A100", "--driver", "470")
    assert "'faiss-gpu-cu11<=1.99'" in plan["commands"][-1]


def test_check_prints_the_offline_plan_for_all_faults(tmp_path):
    env = with_runtime(tmp_path / "venv")
    modules = [
        add_module(env, links=[env.wheel_library(part, soname).name], name=f"uses_{part}")
        for part, soname in (("cufft", "libcufft.so.11"), ("cublas", "libcublas.so.12"))
    ]
    plan = document("fix", env.prefix, "--gpu", "A100")
    assert (plan["proof"], plan["changes"]) == ("check", [])
    assert all(
        env.load(module) and not env.load(module, env=plan["variables"]) for module in modules
    )
    assert {finding["fix"] for finding in errors(env.check())} == {" && ".join(plan["commands"])}
    for form, mark in (
        ("markdown", "```"),
        ("html", "<dt>mends</dt>"),
        ("html", "<pre>export LD_LIBRARY_PATH="),
        ("sarif", '"runs"'),
        ("junit", "<failure"),
    ):
        text = run("fix", env.prefix, "--gpu", "A100", "--format", form).stdout
        assert mark in text
        assert "export LD_LIBRARY_PATH=" in text


def test_missing_ffmpeg_is_named_and_stops_the_search_at_once(tmp_path):
    env = with_runtime(tmp_path / "venv")
    add_module(env, links=["libavcodec.so.99", "libavutil.so.97"])
    plan = document("fix", env.prefix, "--gpu", "A100", "--download")
    (fault,) = plan["faults"]
    assert (plan["outcome"], plan["trials"]) == ("no-plan", 0)
    assert "needs FFmpeg" in fault["message"]
    assert "FFmpeg" in fault["fix"]


def test_a_command_that_mends_only_a_part_is_called_partial(tmp_path):
    env = with_runtime(tmp_path / "venv")
    add_module(env, links=["libavcodec.so.99"], name="video")
    assert run("fix", env.prefix, "--gpu", "A100").stdout.startswith("no plan")
    env.wheel_library("cublas", "libcublas.so.12")
    add_module(env, links=["libcublas.so.12"])
    done = run("fix", env.prefix, "--gpu", "A100")
    assert (done.returncode, done.stdout.split(":")[0]) == (1, "partial plan")
    assert "export LD_LIBRARY_PATH=" in done.stdout and "needs FFmpeg" in done.stdout


def test_compiler_flags_are_for_those_who_build(tmp_path):
    env = with_runtime(tmp_path / "venv")
    add_module(env, "sm_90")
    (users,) = errors(env.check())
    (loose,) = errors(
        document("check", made_up.library(tmp_path / "a.so", "sm_90"), "--gpu", "A100")["results"][
            0
        ]
    )
    assert ("install a build" in users["fix"], "-gencode" in users["fix"]) == (True, False)
    assert ("install a build" in loose["fix"], "-gencode" in loose["fix"]) == (False, True)


def test_the_python_function(clash):
    code = """import gpuvet, sys
plan = gpuvet.fix(sys.argv[1], sys.argv[2:], gpu="A100", ignore="no-gpu-code", download=True)
print(plan.ok, plan.changes[0].from_, plan.changes[0].to)"""
    env = {**clash.env, "PYTHONPATH": str(python_package.install(clash.folder / "site"))}
    words = [clash.python, "-c", code, clash.prefix, "python", "-c", PROGRAM]
    assert subprocess.check_output(words, env=env, text=True) == "True 2.0 1.1\n"


def test_a_replaced_package_is_judged_by_its_new_python(tmp_path):
    """The old __init__.py imports a module that the new release lacks."""
    env = RealEnvironment(tmp_path / "venv")
    module = env.text("ctranslate2/__init__.py", "from . import _old\n")
    env.record("ctranslate2", "4.5.0", module, env.library("ctranslate2/_old.so", "sm_90"))
    plan = document("fix", env.prefix, "--gpu", "A100", "--driver", "580")
    assert (plan["proof"], plan["changes"][0]["name"]) == ("check", "ctranslate2")


def test_the_plan_for_a_list_speaks_only_of_what_it_names():
    lines = "torch==2.11.0\ntorchvision==0.26.0\n"
    answer = document("check", "-", "--gpu", "A100", "--driver", "535", input=lines)
    fix = errors(answer["results"][0])[0]["fix"]
    # torch 2.10.0 is the last that PyPI has for CUDA 12, and torchvision 0.25.0 pins it.
    assert fix.startswith("pin PyPI's torch==2.10.0 torchvision==0.25.0; or install driver")


def test_a_broken_pin_is_restored_with_the_nearest_release(scene):
    for version in ("1.0", "2.0", "3.0"):
        scene.publish("base", version, {"base.py": "" if version == "1.0" else "new = 1"})
    module = made_up.library(scene.folder / "kernels.so", "sm_80").read_bytes()
    files = {"app/__init__.py": "from base import new", "app/libkernels.so": module}
    scene.publish("app", "1.0", files, ["base>=2"])
    scene.install("app")
    scene.install("base==1.0")
    assert changes(plan_of(scene, program=None)) == {"base": ("1.0", ">=2")}
    assert changes(plan_of(scene, "--download", program="import app")) == {"base": ("1.0", "2.0")}


def test_a_package_behind_a_link_is_not_changed_through_it(clash):
    elsewhere = clash.folder / "other-disk"
    (clash.site / "base").rename(elsewhere)
    (clash.site / "base").symlink_to(elsewhere)
    before = contents(elsewhere)
    process = clash.run("--download")
    assert contents(elsewhere) == before
    assert_refused(process, "is a link out of the environment")


def test_an_undo_keeps_what_was_written_after_the_apply(scene):
    scene.publish("pyyaml", "1.0", {"yaml/__init__.py": ""})
    plan_of(scene, "--download", "--apply", program="import yaml")
    mine = made_up.write(scene.site / "yaml" / "saved" / "mine.txt", "a week's work")
    kept = Path(scene.undo()["kept"])
    assert not mine.exists()
    assert [path.read_text() for path in kept.rglob("*") if path.is_file()] == ["a week's work"]


def test_an_undo_leaves_what_was_saved_beside_the_venvs_files_during_the_apply(clash):
    def on_wheel(_):
        if (clash.prefix / ".gpuvet/applying/journal.json").exists():
            made_up.write(clash.prefix / "results.txt", "mine")

    clash.index.server.on_wheel = on_wheel
    clash.env["UV_NO_CACHE"] = "1"
    plan_of(clash, "--download", "--apply")
    clash.undo()
    assert (clash.prefix / "results.txt").read_text() == "mine"


def test_a_package_from_a_file_is_not_replaced_as_a_dependency(scene):
    scene.publish_clash()
    scene.publish("app", "1.1", {"app/__init__.py": "def go(): pass"}, ["base<2"])
    (wheel,) = scene.index.folder.glob("simple/base/base-2.0-*.whl")
    scene.install("app==1.0", wheel)
    assert plan_of(scene, "--download", status=1)["changes"] == []


def test_a_projects_own_bound_is_named_if_it_must_break(tmp_path):
    with scene_in(tmp_path, prefix="project/.venv") as scene:
        scene.publish_clash()
        made_up.write(
            scene.prefix.parent / "pyproject.toml",
            '[project]\nname = "p"\nversion = "1"\ndependencies = ["app", "base>=2"]\n',
        )
        scene.uv("sync", cwd=scene.prefix.parent)
        pins = plan_of(scene, "--download")["broken_pins"]
        assert pins == [{"package": "the project", "requirement": "base>=2"}]


def test_releases_from_long_before_both_packages_are_not_tried(scene):
    scene.publish_clash(old=[], new=["1.0", "2.0", "3.0"])
    scene.set_dates("base", {"1.0": "2019-01-01", "2.0": "2024-01-01", "3.0": "2025-01-01"})
    scene.set_dates("app", {"1.0": "2024-02-15"})
    scene.install("app")
    progress = scene.run("--download").stderr
    assert ("base==2.0" in progress, "base==1.0" in progress) == (True, False)


def findings_for_list(*lines, driver="580"):
    answer = document("check", "-", "--gpu", "A100", "--driver", driver, input="\n".join(lines))
    return [item for item in answer["results"][0]["findings"] if item["severity"] != "note"]


def test_the_plan_for_a_list_names_the_bound_that_it_breaks():
    fix = findings_for_list("torch>=2.11", driver="535")[0]["fix"]
    assert "torch==2.10.0; that breaks the pin torch>=2.11 of the list" in fix


def test_an_unread_cpu_torch_lacks_only_its_gpu_libraries():
    findings = findings_for_list("torch==2.7.1+cpu", "torchvision==0.22.1")
    messages = " ".join(finding["message"] for finding in findings)
    assert ("libc10.so" in messages, "libc10_cuda.so" in messages) == (False, True)
    assert not any("/venv" in (finding["fix"] or "") for finding in findings)


def test_a_lists_fixes_are_no_commands_and_no_warning_repeats_an_error():
    (finding,) = findings_for_list("torch==2.7.1", "torchvision==0.23.0")
    assert finding["fix"].startswith("pin ")
    for finding in findings_for_list("onnxruntime-gpu"):
        assert not re.search("pip install|/venv", finding["fix"])


def test_the_environments_own_library_is_put_before_a_systems_that_is_too_new(tmp_path):
    env = with_runtime(tmp_path / "venv")
    owns = [
        env.wheel_library(*pair)
        for pair in (("cudnn", "libcudnn.so.9"), ("curand", "libcurand.so.10"))
    ]
    made_up.library(tmp_path / "cuda/libcudart.so.13")
    flags = [f"-L{tmp_path}/cuda", "-Wl,--no-as-needed", "-l:libcudart.so.13"]
    for own in owns:
        made_up.library(tmp_path / "cuda" / own.name, flags=flags)
    add_module(env, "sm_80", links=[own.name for own in owns])
    variables = {"LD_LIBRARY_PATH": str(tmp_path / "cuda")}
    plan = document("fix", env.prefix, "--gpu", "A100", "--driver", "570", env=variables)
    *folders, rest = plan["variables"]["LD_LIBRARY_PATH"].split(":")
    assert (sorted(folders), rest) == ([str(own.parent) for own in owns], "$LD_LIBRARY_PATH")
    assert plan["proof"] == "check"


def test_a_conda_plan_is_for_the_tool_that_made_the_environment(tmp_path):
    env = with_runtime(tmp_path / "env")
    add_module(env, "sm_80", links=["libavcodec.so.61"])
    (env.prefix / "pyvenv.cfg").unlink(missing_ok=True)
    made_up.write(env.prefix / "conda-meta/zlib-1.3-0.json", '{"name": "zlib", "version": "1.3"}')
    made_up.write(env.prefix / "conda-meta/history", "# cmd: /opt/bin/micromamba create -n a\n")
    assert document("fix", env.prefix, "--gpu", "A100")["commands"][0].startswith("micromamba ")


def test_a_setting_that_sends_pips_installs_elsewhere_is_refused(clash):
    subprocess.run([clash.python, "-m", "ensurepip"], check=True, capture_output=True)
    made_up.write(clash.prefix / "pip.conf", f"[install]\ntarget = {clash.folder}/other\n")
    clash.env |= {"PATH": "/usr/bin:/bin", "PIP_INDEX_URL": clash.env["UV_INDEX_URL"]}
    assert_refused(clash.run("--download"), "install.target")
    assert not (clash.folder / "other").exists()


def test_a_setting_that_sends_uvs_installs_elsewhere_is_refused(clash):
    settings = made_up.write(clash.folder / "uv.toml", f'[pip]\ntarget = "{clash.folder}/other"\n')
    clash.env = {k: v for k, v in clash.env.items() if k != "UV_NO_CONFIG"}
    clash.env["UV_CONFIG_FILE"] = str(settings)
    assert_refused(clash.run("--download"), "pip.target")
    assert not (clash.folder / "other").exists()


def test_a_project_file_that_undo_could_not_restore_is_left_alone(tmp_path):
    with scene_in(tmp_path, prefix="project/.venv") as scene:
        scene.publish_clash()
        text = '[project]\nname = "p"\nversion = "1"\ndependencies = ["app"]\n'
        real = made_up.write(tmp_path / "elsewhere.toml", text)
        (scene.prefix.parent / "pyproject.toml").symlink_to(real)
        scene.uv("sync", cwd=scene.prefix.parent)
        assert_refused(scene.run("--download", "--apply"), "pyproject.toml is a link")
        assert real.read_text() == text
