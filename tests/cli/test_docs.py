"""The docs' examples are true: each is run in a folder that has the files which it names."""

import json
import re
import shlex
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
from command import GPUVET, ROOT, is_sanitized, run
from made_up_environment import Environment

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
# `./dev package` runs the installs, and a GPU the recorder.
RUN_ELSEWHERE = re.compile(r"\./dev |tests/hardware|pip install|apt |cmake |tar |pkg-config")

NODE = {"metadata": {"name": "n1", "labels": {"nvidia.com/gpu.product": "Tesla-T4"}}}
# Notes each status, and stands in for the programs that feed gpuvet. tests/real has the real srun.
PRELUDE = f"""
gpuvet() {{
    local status=0
    {shlex.quote(GPUVET)} "$@" || status=$?
    echo "$status $*" >> statuses
}}
srun() {{
    local output=/dev/stdout
    while [[ $1 == -* ]]; do [[ $1 == --output=* ]] && output=${{1#*=}}; shift; done
    if [[ $1 == gpuvet ]]; then "$@" > "$output"; fi
}}
scontrol() {{ echo 'NodeName=n1 Arch=x86_64 Gres=gpu:a100:4'; }}
kubectl() {{ echo '{json.dumps({"kind": "List", "items": [{"kind": "Node", **NODE}]})}'; }}
docker() {{ :; }}
"""


def blocks(language):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(
            re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
        )
        if not RUN_ELSEWHERE.search(block)
    ]


def make_software(folder):
    code = made_up.library(
        folder / "libx.so", "sm_80 sm_90 compute_90", source=made_up.runtime_source(12040)
    )
    for name in ("app", "libfoo.so", "build/libops.so", "ops/_C.so"):
        made_up.write(folder / name, code.read_bytes())
    environment = Environment(folder / ".venv")
    environment.record("flash_attn", "2.0", environment.library("flash_attn/_C.so", "sm_80"))
    shutil.copytree(environment.prefix, folder / "image/opt/venv")
    pack.docker_archive(folder / "app.tar", [{"app": code}])
    (folder / "dist").mkdir()
    wheel = pack.wheel(folder / "dist", "ops", {"ops/_C.so": code}, "1.2.0")
    for name in ("old.whl", "new.whl"):
        shutil.copy(wheel, folder / name)
    pack.wheel(folder, "flash_attn", {"flash_attn/_C.so": code})
    made_up_installs.toolkit(folder / "DIR")
    (folder / "examples").symlink_to(ROOT / "examples")


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("machine")
    make_software(folder / "work")
    driver = mock_driver.build(folder / "driver")
    return folder / "work", {
        **mock_driver.environment(driver, [mock_driver.A100]),
        "PATH": "/usr/bin:/bin",
        "PYTHONPATH": str(python_package.install(folder / "site")),
        "VIRTUAL_ENV": ".venv",
        "GITHUB_STEP_SUMMARY": "summary.md",
    }


@pytest.fixture
def execute(machine, tmp_path):
    folder = shutil.copytree(machine[0], tmp_path / "work", symlinks=True)

    def in_folder(*command):
        done = subprocess.run(command, cwd=folder, env=machine[1], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return folder, done.stderr

    return in_folder


@pytest.mark.parametrize("block", blocks("sh"))
def test_shell_examples(execute, block):
    folder, complaints = execute("bash", "-e", "-c", PRELUDE + block)
    statuses = (folder / "statuses").read_text().splitlines()
    assert len(statuses) == len(re.findall(r"\bgpuvet [a-z]", re.sub("#.*", "", block)))
    assert [line for line in statuses if line[:2] not in ("0 ", "1 ", "3 ")] == [], complaints
    assert "Sanitizer" not in complaints


@pytest.mark.parametrize("block", blocks("python"))
def test_python_examples(execute, tmp_path, block):
    execute(sys.executable, "-B", made_up.write(tmp_path / "work/ops/__init__.py", block))


@pytest.mark.parametrize("block", blocks("console"))
def test_shown_output_is_real(block):
    for command, shown in re.findall(r"^\$ gpuvet (.*)\n((?:(?!\$).*\n)*)", block, re.MULTILINE):
        assert run(*shlex.split(command), cwd=ROOT).stdout.strip() == shown.strip()
    assert block.startswith("$ gpuvet ")


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    listed = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in listed] == []


def test_library_example(tmp_path):
    (source,) = re.findall(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)
    build = Path(GPUVET).parent
    options = [f"-I{ROOT}/include", f"-L{build}", f"-Wl,-rpath,{build}", "-lgpuvet"]
    options += ["-fsanitize=address,undefined"] if is_sanitized() else []
    command = ["cc", "-Wall", "-Werror", "-o", tmp_path / "example", "-xc", "-", *options]
    subprocess.run(command, input=source, text=True, check=True)
    assert (
        subprocess.check_output([tmp_path / "example", ROOT / "examples/saxpy.fatbin"]) == b"runs\n"
    )
