"""`gpuvet fix` on real environments and with real installers. The oracle is the failing program."""

import json
import os
import random
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time

import pytest

import cases
from broken_venv import LARGE, changes, contents, scene_in
from command import GPUVET, document, run
from inside_case import inside
from packages import fetch

MENDABLE = [
    name
    for name, case in cases.CASES.items()
    if "oracle" in case
    and "beyond_fix" not in case
    and {"broken", "fixed"} <= {c["on"] for c in case["checks"] if "--build" not in c["args"]}
]


@pytest.fixture(scope="module")
def downloads():
    with cases.download_folder() as folder:
        yield folder


def oracle_passes(folder, home, driver):
    options = inside(folder, "broken", home, driver)
    words = [*options.pop("prefix"), folder / "broken/bin/python", "-B", "oracle.py"]
    return subprocess.run(words, capture_output=True, **options).returncode == 0


@pytest.mark.parametrize("name", MENDABLE, ids=lambda n: f"{cases.CASES[n]['table']}-{n}")
def test_case_is_mended(name, downloads, tmp_path):
    driver = str(fetch("compat-13.2") / "cuda-compat")
    check = next(check for check in cases.CASES[name]["checks"] if check["on"] == "broken")
    with cases.built(name, downloads) as folder:
        variables = folder / "broken.env"
        before = variables.read_text() if variables.exists() else ""
        try:
            done = cases.run_fix(name, folder, tmp_path, downloads, "--apply", driver=driver)
            assert done.returncode == 0, done.stderr + done.stdout
            plan = json.loads(done.stdout)
            print(f"{plan['trials']} trials: {plan['commands']}")
            assert re.search(check.get("fix_to", ""), json.dumps(plan["changes"]))
            exports = [f'export {key}="{value}"' for key, value in plan["variables"].items()]
            variables.write_text("\n".join([before, *exports]))
            assert oracle_passes(folder, tmp_path, driver)
            arguments = [folder / "broken", *shlex.split(check["args"])]
            answer = document("check", *arguments, **inside(folder, "broken", tmp_path))
            assert answer["verdict"] in ("runs", "jit")
        finally:  # the case may be a kept one
            variables.write_text(before)
            run("fix", folder / "broken", "--undo")


@pytest.mark.parametrize("damage", ["--upgrade torch", "onnxruntime-gpu"])
def test_whisperx_recovers_in_one_round(damage, downloads, tmp_path):
    prefix, machine = downloads / "whisperx", ("--gpu", "A100", "--driver", "570")
    env = {**os.environ, **cases.uv_variables(downloads), "VIRTUAL_ENV": str(prefix)}
    env.pop("LD_LIBRARY_PATH", None)
    for words in (f"venv -p 3.11 {prefix}", "pip install whisperx==3.8.6", f"pip install {damage}"):
        subprocess.run(["uv", "-q", *words.split()], env=env, check=True)
    try:
        assert document("check", prefix, *machine, env=env)["verdict"] in ("fails", "partial")
        plan = document("fix", prefix, *machine, "--download", "--apply", env=env, timeout=1800)
        assert plan["applied"]
        assert not [pin for pin in plan["broken_pins"] if pin["package"].startswith("whisperx")]
        env |= {name: value.replace(f"${name}", "") for name, value in plan["variables"].items()}
        assert document("check", prefix, *machine, env=env)["verdict"] in ("runs", "jit")
        program = "import whisperx.asr, torchvision, onnxruntime"
        subprocess.run([prefix / "bin/python", "-c", program], env=env, cwd=tmp_path, check=True)
    finally:
        shutil.rmtree(prefix)


@pytest.fixture
def clash(tmp_path):
    """With enough files that a kill can fall inside each step."""
    files = {f"base/part{n // 20}/m{n}.py": f"x = {n}" for n in range(600)}
    with scene_in(tmp_path) as scene:
        scene.publish_clash(files={**files, "base/large.bin": "x" * LARGE})
        scene.install("app")
        yield scene


def kill_after(clash, options, line, delay):
    """Counts the delay from a line of the progress display. Returns how long the rest took."""
    words = [GPUVET, *clash.arguments("--download", *options)]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, env=clash.env, start_new_session=True, **pipes) as process:
        next(text for text in process.stderr if line in text)
        started = time.monotonic()
        try:
            process.wait(delay)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
    return time.monotonic() - started


@pytest.mark.parametrize(
    ("options", "line"), [((), "running"), (("--apply",), "applying")], ids=["trial", "apply"]
)
def test_nothing_is_lost_to_a_kill(clash, options, line):
    clash.install("--target", clash.folder / "cached", "base==1.1")
    before, cached = contents(clash.prefix), contents(clash.folder / "cached")
    whole, chance, half_changed = kill_after(clash, options, line, None), random.Random(1), 0
    clash.undo()
    for _ in range(20):
        kill_after(clash, options, line, chance.uniform(0, whole))
        half_changed += (clash.prefix / ".gpuvet/applying/journal.json").exists()
        if options:
            clash.undo()
        assert contents(clash.prefix) == before
    print(f"{half_changed} kills fell within the change itself")
    assert contents(clash.folder / "cached") == cached
    assert clash.run("--download", "--apply").returncode == 0
    assert clash.works()


@pytest.mark.parametrize(
    ("mount", "words"),
    [
        ("mount --bind -o ro $E $E", "Read-only"),
        ("cp -a $E $E.0; mount -t tmpfs -o size=7m none $E; cp -a $E.0/. $E", "No space left"),
    ],
    ids=["read-only", "full"],
)
def test_a_disk_that_takes_no_copy(clash, mount, words):
    script = f"{mount}; sum() {{ find $E -type f | sort | xargs cat | md5sum; }}; a=$(sum)"
    script += '; s=0; "$@" || s=$?; [ "$a" = "$(sum)" ] || exit 9; exit $s'
    env = {**clash.env, "E": str(clash.prefix), "PATH": clash.env["PATH"] + ":/usr/bin:/bin"}
    enter = ["unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh"]
    process = run(*clash.arguments("--download", "--apply"), env=env, prefix=enter)
    assert (process.returncode, words in process.stderr) == (2, True), process.stderr


def test_with_pip_alone(tmp_path):
    with scene_in(tmp_path) as scene:
        scene.publish_clash(new=("2.0", "2.1"))
        shutil.rmtree(scene.prefix)
        subprocess.run([sys.executable, "-m", "venv", scene.prefix], check=True)
        scene.env = {"HOME": str(tmp_path), "PATH": "/nowhere", "PIP_CONFIG_FILE": os.devnull}
        scene.env["PIP_INDEX_URL"] = f"{scene.index.url}/simple"
        subprocess.run(
            [scene.python, "-m", "pip", "-q", "install", "app"], env=scene.env, check=True
        )
        before = contents(scene.prefix)
        plan = json.loads(scene.run("--download", "--apply", "--json").stdout)
        assert (plan["commands"], scene.works()) == (["pip install base==1.1"], True)
        scene.undo()
        assert contents(scene.prefix) == before


def test_with_conda(tmp_path):
    prefix, program = tmp_path / "env", "import packaging.version as v; import yaml"
    packages = ["python=3.11", "packaging"]
    subprocess.run(
        ["micromamba", "create", "-qyp", prefix, "-c", "conda-forge", *packages], check=True
    )
    before, python = contents(prefix), [prefix / "bin/python", "-B", "-c", program]
    words = [
        GPUVET,
        "fix",
        prefix,
        "--gpu",
        "A100",
        "--ignore",
        "no-gpu-code",
        "--download",
        "--apply",
    ]
    plan = json.loads(subprocess.check_output([*words, "--json", "--", *python]))
    assert "pyyaml" in changes(plan)
    assert plan["commands"][0].startswith("conda install")
    subprocess.run(python, check=True)
    run("fix", prefix, "--undo")
    assert contents(prefix) == before
