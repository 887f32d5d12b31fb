"""The docs' examples are true: each is run in a folder that has the files which it names.

The shell's are run twice. With software that fits every GPU they must pass, and with software that
fits none, each gate must fail. Where a page shows output, the command must print it.
"""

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
import recipes
import shown_output
from command import GPUVET, ROOT, is_sanitized, run
from made_up_environment import Environment
from made_up_locks import wheel_table
from shown_output import PAGES

# `./dev package` runs the installs, and a GPU the recorder.
RUN_ELSEWHERE = re.compile(
    r"\./dev |tests/hardware|pip install|apt |cmake -|^tar |pkg-config", re.MULTILINE
)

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
docker() {{ cat app.tar; }}
skopeo() {{ :; }}
pip() {{ cat freeze.txt; }}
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


def man_page_examples():
    page = (Path(GPUVET).parent / "manual/gpuvet.1").read_text()
    commands = re.findall(r"^\.EX\n\\&(.*)\n", page, re.MULTILINE)
    assert commands
    return [pytest.param(c.replace("\\-", "-"), id=f"man-{n}") for n, c in enumerate(commands)]


UV_LOCK = """version = 1
[[package]]
name = "app"
source = {{virtual = "."}}
dependencies = [{{name = "ops"}}]
[[package]]
name = "ops"
version = "1.2.0"
wheels = [{}]
"""
EVERY_GPU, NO_GPU = "sm_70 sm_75 sm_80 sm_90 sm_120", "sm_50"


def make_software(folder, targets):
    def library(path, targets):
        return made_up.library(path, targets, source=made_up.runtime_source(12000))

    code = library(folder / "libx.so", targets)
    for name in ("app", "libfoo.so", "build/libops.so", "ops/_C.so"):
        made_up.write(folder / name, code.read_bytes())
    environment = Environment(folder / ".venv")
    package = environment.text("flash_attn/__init__.py", "from . import _C\n")
    environment.record(
        "flash_attn", "2.0", package, environment.library("flash_attn/_C.so", targets)
    )
    shutil.copytree(environment.prefix, folder / "image/opt/venv")
    environment.copy_system(folder / "image")
    layers = [pack.files_of(folder / "image")]
    pack.docker_archive(folder / "app.tar", layers)
    pack.skopeo_dir(folder / "app-image", pack.oci_layout(folder.parent / "oci", amd64=layers))
    root = pack.squashfs(folder.parent / "root", folder / "image", "-comp", "lz4")
    pack.sif(folder / "app.sif", (root, 1, 2))
    (folder / "dist").mkdir()
    wheel = pack.wheel(folder / "dist", "ops", {"ops/_C.so": code}, "1.2.0")
    shutil.copy(wheel, folder / "new.whl")
    old = library(folder.parent / "libx.so", EVERY_GPU)
    pack.wheel(folder, "ops", {"ops/_C.so": old}).rename(folder / "old.whl")
    pack.wheel(folder, "flash_attn", {"flash_attn/__init__.py": package, "flash_attn/_C.so": code})
    made_up.write(folder / "uv.lock", UV_LOCK.format(wheel_table(wheel, index=None)))
    made_up.write(folder / "freeze.txt", f"ops @ {wheel.as_uri()}\n")
    made_up_installs.toolkit(folder / "DIR")
    made_up_installs.cudnn(folder / "DIR", "9.1.0", 12040)
    made_up_installs.nccl(folder / "DIR", "2.21.5", 12040)
    made_up_installs.tensorrt(folder / "DIR", "10.3.0", cuda=12040)
    made_up.write(folder / "train.py", "")
    (folder / "examples").symlink_to(ROOT / "examples")


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("machine")
    for targets in (EVERY_GPU, NO_GPU):
        make_software(folder / targets / "work", targets)
    driver = mock_driver.build(folder / "driver")
    return folder, {
        **mock_driver.environment(driver, [mock_driver.A100]),
        "PATH": "/usr/bin:/bin",
        "PYTHONPATH": str(python_package.install(folder / "site")),
        "VIRTUAL_ENV": ".venv",
        "CUDA_HOME": "DIR",
        "GITHUB_STEP_SUMMARY": "summary.md",
    }


@pytest.fixture
def targets():
    return EVERY_GPU


@pytest.fixture
def execute(machine, tmp_path, targets):
    folder = shutil.copytree(machine[0] / targets / "work", tmp_path / "work", symlinks=True)

    def in_folder(*command):
        done = subprocess.run(command, cwd=folder, env=machine[1], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return folder, done.stdout + done.stderr

    return in_folder


def is_a_gate(command):
    """`--for` asks about libraries, and the bundled example is the same in both folders."""
    return command.startswith(("check", "diff")) and not re.search(r"--for |examples/", command)


@pytest.mark.parametrize("targets", [EVERY_GPU, NO_GPU], ids=["fitting", "unfit"])
@pytest.mark.parametrize("block", blocks("sh") + man_page_examples())
def test_shell_examples(execute, block, targets):
    folder, output = execute("bash", "-e", "-c", PRELUDE + block)
    statuses = (folder / "statuses").read_text().splitlines()
    assert len(statuses) == len(re.findall(r"\bgpuvet [a-z]", re.sub("#.*", "", block)))
    commands = [line[2:] for line in statuses]
    assert statuses == [f"{targets == NO_GPU and is_a_gate(c):d} {c}" for c in commands], output
    assert "Sanitizer" not in output


@pytest.mark.parametrize("block", blocks("python"))
def test_python_examples(execute, tmp_path, block):
    made_up.library(tmp_path / "work/libx.so", "sm_80 sm_90")  # they assert its verdicts
    execute(sys.executable, "-B", made_up.write(tmp_path / "work/ops/__init__.py", block))


def make_fastops(folder):
    (profile,) = re.findall(r"```json\n(.*?)```", (ROOT / "docs/profiles.md").read_text(), re.S)
    made_up.write(folder / "my-profiles/fastops.json", profile)
    venv = Environment(folder / ".venv")
    venv.record(
        "fastops",
        "2.1",
        venv.text("fastops/__init__.py", "from . import _C\n"),
        venv.library("fastops/_C.so", "sm_80 sm_90"),
        venv.library("fastops/_attention.so", "sm_80"),
    )


def make_release(folder):
    made_up.write(folder / "pyproject.toml", recipes.POLICY)
    code = made_up.library(folder / "_C.so", "sm_90", source=made_up.runtime_source(12000))
    (folder / "dist").mkdir()
    pack.wheel(folder / "dist", "ops", {"ops/_C.so": code}, "1.2.0")


@pytest.mark.parametrize(("page", "case", "block"), shown_output.sessions(real=False))
def test_shown_output_is_real(page, case, block, tmp_path):
    for name in ("examples", "tests"):
        (tmp_path / Path(name).name).symlink_to(ROOT / name)
    if make := {"profiles": make_fastops, "gate": make_release}.get(page):
        make(tmp_path)
    for words, shown in shown_output.steps(block):
        if words[0] == "cat":
            made_up.write(tmp_path / words[1], shown)
            continue
        assert words[0] == "gpuvet"
        arguments = [next(tmp_path.glob(word)) if "*" in word else word for word in words[1:]]
        shown_output.assert_shows(run(*arguments, cwd=tmp_path), shown)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            assert not anchor or anchor in anchors_of(path), f"{page.name}: {target}#{anchor}"
    listed = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in listed] == []


def test_the_files_that_are_named_exist():
    folders = "catalogue|cli|examples|profiles|python|schemas|src|tests|tools"
    for page in PAGES:
        for name in re.findall(rf"`((?:{folders})/[a-z_./-]*)[`A-Z ]", page.read_text()):
            assert (ROOT / name).exists(), f"{page.name}: {name}"


def test_library_example(tmp_path):
    (source,) = re.findall(r"```c\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    build = Path(GPUVET).parent
    options = [f"-I{ROOT}/include", f"-L{build}", f"-Wl,-rpath,{build}", "-lgpuvet"]
    options += ["-fsanitize=address,undefined"] if is_sanitized() else []
    command = ["cc", "-Wall", "-Werror", "-o", tmp_path / "example", "-xc", "-", *options]
    subprocess.run(command, input=source, text=True, check=True)
    assert (
        subprocess.check_output([tmp_path / "example", ROOT / "examples/saxpy.fatbin"]) == b"runs\n"
    )
