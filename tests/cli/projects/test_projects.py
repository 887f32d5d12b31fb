"""The files in which projects list what they need, and the lists that people paste."""

import json

import pytest

import made_up
from command import document, errors, refusal, run
from made_up_projects import (
    A100,
    APP,
    OLD_DRIVER,
    RTX,
    SETUP,
    TORCH,
    checkout,
    lines_of,
    listed,
    result_of,
    versions,
)

CPU_INDEX = "https://download.pytorch.org/whl/cpu"
POETRY = '[tool.poetry]\nname = "app"\n[tool.poetry.dependencies]\npython = "^3.11"\n'
OLD_POETRY_LOCK = """[[package]]
name = "torch"
version = "2.7.1"
files = []
[package.dependencies]
pywin32 = {version = "*", markers = "sys_platform == 'win32'"}
unasked = {version = "*", optional = true}
[[package]]
name = "pywin32"
version = "306"
files = [{file = "pywin32-306-cp312-cp312-win_amd64.whl"}]
[[package]]
name = "unasked"
version = "1"
optional = true
[metadata]
lock-version = "2.0"
"""
POETRY_LOCK = """[[package]]
name = "torch"
version = "2.7.1"
groups = ["main", "dev"]
markers = {main = "sys_platform == 'win32'"}
files = []
[[package]]
name = "unasked"
version = "1"
groups = ["main"]
markers = "extra == 'more'"
[extras]
more = ["unasked"]
[metadata]
lock-version = "2.1"
"""
DYNAMIC = APP + 'dynamic = ["dependencies"]\n'
CHECKOUTS = {
    "a range": {"requirements.txt": "torch>=2.6,<2.8\nnumpy\n"},
    "a constraint": {"requirements.txt": "-c c.txt\ntimm\n", "c.txt": "torch<2.8; os_name!='nt'"},
    "pyproject.toml": {"pyproject.toml": TORCH},
    "an override": {
        "pyproject.toml": APP + 'dependencies = ["torch>=2.9"]\n'
        '[tool.uv]\noverride-dependencies = ["torch==2.7.1"]\n'
    },
    "dynamic": {
        "pyproject.toml": DYNAMIC + '[tool.setuptools.dynamic]\ndependencies = {file = ["d.txt"]}',
        "d.txt": "torch==2.7.1\n",
    },
    "editable": {"requirements.txt": "-e .\n", "pyproject.toml": TORCH},
    "editable from below": {
        "requirements/gpu.txt": "-e .[a]\n",
        "setup.py": SETUP + 'setup(extras_require={"a": ["torch==2.7.1"]})',
        "requirements.txt": "-r requirements/gpu.txt",
    },
    "two files": {"requirements.txt": "numpy==2.0.0\n", "pyproject.toml": TORCH},
    "Poetry's table": {"pyproject.toml": POETRY + 'torch = "~2.7.0"\n'},
    "Poetry's choices": {
        "pyproject.toml": POETRY + 'torch = [{version = "^2.9", platform = "darwin"},\n'
        '{version = ">=2.6 <2.8", python = ">=3.10", platform = "linux"}]\n'
    },
    "poetry.lock": {"poetry.lock": POETRY_LOCK},
    "an old poetry.lock": {
        "poetry.lock": OLD_POETRY_LOCK,
        "pyproject.toml": POETRY + 'torch = "*"',
    },
    "an old poetry.lock alone": {"poetry.lock": OLD_POETRY_LOCK},
    "setup.cfg": {"setup.cfg": "[options]\ninstall_requires =\n  numpy\n  torch==2.7.1 # why\n"},
    "setup.py": {"setup.py": SETUP + 'A = ["torch==2.7.1"]\nsetup(install_requires=A + ["numpy"])'},
    "setup.py and a file": {
        "setup.py": SETUP + 'with open("requirements/all.txt") as file:\n'
        "    lines = file.read().splitlines()\nsetup(install_requires=lines)\n",
        "requirements/all.txt": "torch==2.7.1\n",
    },
    "environment.yml": {
        "environment.yml": "dependencies:\n- python=3.12\n- pip\n- pip:\n  - -r pins.txt\n",
        "pins.txt": "torch==2.7.1\n",
    },
    "a folder of lists": {
        "requirements/cuda.txt": "torch==2.7.1\n",
        "requirements/cpu.txt": "torch==2.9.1+cpu\n",
        "requirements/rocm.txt": "torch==2.9.1+rocm6.4\n",
    },
    "a monorepo": {
        "pyproject.toml": '[dependency-groups]\ndev = ["ruff"]',
        "python/pyproject.toml": TORCH,
    },
    "an old wildcard": {"requirements.txt": "torch>=2.6.*,<2.8\n", "environment.yml": "["},
    "a subfolder": {"inference/requirements.txt": "torch==2.7.1", "docs/requirements.txt": "torch"},
}


@pytest.mark.parametrize(
    ("python", "listed", "added"),
    [
        ("import numpy as np, cupy as cp", "numpy", "cupy-cuda12x"),
        ("from numba import jit, cuda", "numba", "numba-cuda"),
        ("import numba.cuda", "numba", "numba-cuda"),
        ("from numba import jit  # no cuda", "numba", None),
        ("import numpy as cupy", "numpy", None),
        ("import cupy", "cupy-cuda13x", None),
    ],
)
def test_a_checkout_that_imports_only_cupy_or_numbas_cuda(tmp_path, python, listed, added):
    checkout(tmp_path, {"requirements.txt": listed, "main.py": python})
    result = result_of(".", *RTX, cwd=tmp_path)
    assert versions(result).keys() & {"cupy-cuda12x", "numba-cuda"} == {added} - {None}
    assert (result["verdict"] == "cpu-only") == (not added and "cupy" not in listed)


@pytest.mark.parametrize("case", CHECKOUTS)
def test_a_checkout_is_judged_by_its_torch(case, tmp_path):
    checkout(tmp_path, CHECKOUTS[case])
    result = result_of(".", *RTX, cwd=tmp_path)
    assert (result["verdict"], versions(result)["torch"]) == ("fails", "2.7.1")
    assert "no-kernel-image" in [finding["rule"] for finding in errors(result)]
    assert not {"unasked", "pywin32"} & versions(result).keys()
    # A lock is believed to be whole, and these short ones are not.
    assert "poetry.lock" in CHECKOUTS[case] or not [
        f for f in result["findings"] if f["rule"] == "wheel-unknown"
    ]


TABLE = "Package Version\n------- -------\n"
PASTES = {
    "json": json.dumps([{"name": "torch", "version": "2.7.1"}, {"name": "ops", "version": "1.0"}]),
    "json after a prompt": "```\n$ pip list --format=json\n"
    '[{"name": "torch", "version": "2.7.1"},\n{"name": "ops", "version": "1.0"}]\n```',
    "grep": "(venv) me@box:~/app$ pip list | grep -i o\ntorch    2.7.1\nops\t1.0\n",
    "a blank line": TABLE
    + "torch 2.7.1\n\nops 1.0\n\n[notice] A new release of pip is available\n",
    "build numbers": "Package Version Build\n---- ---- ----\ntorch 2.7.1 3\nops 1.0\n",
    "uv": "Using Python 3.12.3 environment at: .venv\n + torch==2.7.1\n + ops==1.0\n",
    "quoted": "> $ pip freeze\n> torch==2.7.1\n> ops==1.0\n",
    "markdown": "| Package | Version |\n|---|---|\n| torch | 2.7.1 |\n| ops | 1.0 |\n",
    "prose": "Hello,\n\nCUDA 12.6\nI have:\n```text\ntorch==2.7.1\nops==1.0\n```\nThanks\n",
    "conda list": "# Name Version Build Channel\nzlib 1.3 h4ab_1\ntorch 2.7.1 pypi_0 pypi\n"
    "ops 1.0 pypi_0 pypi\n",
    "conda's export": "# platform: linux-64\nzlib=1.3=h4ab_1\ntorch=2.7.1=pypi_0\nops=1.0=pypi_0\n",
    "a fenced file": '```toml\n[project]\ndependencies = ["torch==2.7.1", "ops==1.0"]\n```\n',
    "yaml": "\ufeffname: a\r\ndependencies:\r\n  - pip: [torch==2.7.1, 'ops==1.0']\r\n",
}


@pytest.mark.parametrize("form", PASTES)
def test_a_pasted_list_keeps_every_row(form):
    assert listed(result_of("-", *A100, input=PASTES[form])) == {"torch": "2.7.1", "ops": "1.0"}


@pytest.mark.parametrize(
    ("row", "name"),
    [
        ("ops @ file:///absent/ops-1.0-cp312-cp312-linux_x86_64.whl", "ops"),
        ("-e git+https://example.invalid/a@abc#egg=ops", "ops"),
        ("git+https://me:hunter2@example.invalid/NVIDIA/apex.git@v1", "apex"),
        ("ops>=2.5", "ops"),
        ("ops", "ops"),
        ("-e ./third_party/ops", "./third_party/ops"),
        ("submodules/build", "submodules/build"),
        ("./dist/flash_attn-2.8.3.tar.gz", "flash-attn"),
        ("ray[rllib]==2.40.0", "ray"),
        ("polars[gpu]==1.20.0", "cudf-polars-cu12"),
    ],
)
def test_no_row_passes_unread(row, name, tmp_path):
    for text in (f"torch==2.7.1\n{row}\n", f"```\ntorch==2.7.1\n{row}\n```\n"):
        result = result_of(made_up.write(tmp_path / "list.txt", text), *A100)
        assert (result["verdict"], lines_of(result)["torch"]) == ("unknown", "runs")
        assert name in versions(result)


def test_a_local_source_in_a_lock_is_not_the_project(tmp_path):
    text = 'version = 1\n[[package]]\nname = "app"\nsource = {editable = "."}\n'
    text += 'dependencies = [{name = "ops"}]\n[[package]]\nname = "ops"\n'
    lock = made_up.write(tmp_path / "uv.lock", text + 'source = {editable = "../ops"}\n')
    assert versions(result_of(lock, *A100)) == {"ops": None}


def test_a_lock_alone_names_its_default_groups_and_python(tmp_path):
    """As uv 0.14 writes them."""
    text = 'version = 1\n[[package]]\nname = "app"\nsource = {virtual = "."}\n'
    text += (
        'default-groups = ["a"]\ndev-dependencies = {a = [{name = "b"}], dev = [{name = "c"}]}\n'
    )
    text += '[[package]]\nname = "c"\n[[package]]\nname = "b"\n'
    text += 'wheels = [{url = "https://example.invalid/b-1-cp313-cp313t-linux_x86_64.whl"}]\n'
    checkout(tmp_path, {"uv.lock": text, ".python-version": "3.13t\n"})
    assert versions(result_of(tmp_path, *A100)) == {"b": "1"}


# The pairs are those of PyTorch's own table of releases.
@pytest.mark.parametrize(
    ("wanted", "torch", "torchvision"),
    [
        ("torch==2.6.0 torchvision", "2.6.0", "0.21.0"),
        ("torch torchvision==0.22.1", "2.7.1", "0.22.1"),
        ("torchvision torch<2.9", "2.8.0", "0.23.0"),
        ("torch torchvision torchaudio<2.8", "2.7.1", "0.22.1"),
        ("timm torch~=2.5.0", "2.5.1", "0.20.1"),
        ("torch torchvision==0.14.1", None, "0.14.1"),
        ("torch<1.13 torchvision", None, None),
    ],
)
def test_a_range_means_the_newest_release_that_agrees(wanted, torch, torchvision):
    found = versions(result_of(*wanted.split(), *A100))
    assert (found["torch"], found["torchvision"]) == (torch, torchvision)


def test_the_report_says_what_is_known_first(tmp_path):
    made_up.write(tmp_path / "requirements.txt", "torch<2.8\nflash-attn\ntiny==1.0\n")
    made_up.write(tmp_path / "requirements-extra.txt", "other\n")
    text = run("check", ".", *A100, cwd=tmp_path).stdout
    first = [" ".join(line.split()) for line in text.splitlines()[1:4]]
    assert first[0] == "unknown flash-attn"
    assert first[1].startswith("runs torch 2.7.1")
    assert "--download would fetch 2 wheels" in first[2]
    notes = " ".join(text.split())
    assert "newest known release: torch 2.7.1" in notes
    assert "requirements-extra.txt" in notes
    for form in ("markdown", "html"):
        assert "newest known" in " ".join(
            run("check", tmp_path, *A100, "--format", form).stdout.split()
        )


def test_a_waiver_names_one_unread_wheel():
    options = (*A100, "--ignore", "wheel-unknown:tiny")
    assert result_of("torch==2.7.1", "tiny==1.0", *options)["verdict"] == "runs"
    assert result_of("torch==2.7.1", "tiny==1.0", "other", *options)["verdict"] == "unknown"


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": APP + '[project.optional-dependencies]\ngpu = ["torch==2.7.1"]\n'},
        {"setup.py": SETUP + 'E = {}\nE["gpu"] = ["torch==2.7.1"]\nsetup(extras_require=E)\n'},
        {"setup.cfg": "[options.extras_require]\ngpu = torch==2.7.1\n"},
        {
            "pyproject.toml": POETRY + 'torch = {version = "2.7.1", optional = true}\n'
            '[tool.poetry.extras]\ngpu = ["torch"]\n'
        },
    ],
)
def test_the_extra_with_the_gpu_stack_is_named(files, tmp_path):
    result = result_of(checkout(tmp_path, files), *RTX)
    assert (result["verdict"], lines_of(result)["torch"]) == ("unknown", "fails")
    assert any("--extra gpu" in (finding["fix"] or "") for finding in result["findings"])
    assert "give --extra gpu" in refusal("pick", "-r", tmp_path, *RTX)
    assert result_of(tmp_path, *RTX, "--extra", "GPU")["verdict"] == "fails"
    assert "has no extra named cuda; it has gpu" in refusal(
        "check", tmp_path, *RTX, "--extra", "cuda"
    )


def test_a_source_ties_torch_to_an_index(tmp_path):
    text = f"""{TORCH}[project.optional-dependencies]
cpu = ["torch"]
[tool.uv.sources]
torch = [{{index = "cpu", extra = "cpu"}}, {{index = "cpu", marker = "os_name == 'nt'"}}]
[[tool.uv.index]]
name = "cpu"
url = "{CPU_INDEX}"
explicit = true
"""
    made_up.write(tmp_path / "pyproject.toml", text)
    assert result_of(tmp_path, *A100)["verdict"] == "runs"
    assert result_of(tmp_path, *A100, "--extra", "cpu")["verdict"] == "cpu-only"
    made_up.write(tmp_path / "uv.toml", f'extra-index-url = ["{CPU_INDEX}"]')
    assert result_of(tmp_path, *A100)["verdict"] == "cpu-only"
    pins = f"--pre --index-url {CPU_INDEX}\ntorch==2.7.1\n"
    result = result_of("-", *A100, input=pins)
    assert (result["verdict"], lines_of(result)) == ("cpu-only", {"torch": "cpu-only"})


def test_a_computed_list_never_passes(tmp_path):
    script = SETUP + 'A = ["torch==2.7.1"]\nA += more()\nsetup(install_requires=A)\n'
    result = result_of(checkout(tmp_path, {"setup.py": script}), *A100)
    assert (result["verdict"], lines_of(result)["torch"]) == ("unknown", "runs")


def test_a_project_with_cuda_source_is_not_cpu_only(tmp_path):
    checkout(tmp_path, {"requirements.txt": "numpy\n", "src/kernels.cu": ""})
    assert result_of(tmp_path, *A100)["verdict"] == "unknown"


def test_what_was_not_read_has_no_line_that_passes(tmp_path):
    wanted = 'dependencies = ["torch==2.7.1", "flashinfer-python==0.3"]'
    made_up.write(tmp_path / "pyproject.toml", APP.replace("app", "deepspeed") + wanted)
    lines = lines_of(result_of(tmp_path, *A100))
    assert (lines["flashinfer-python"], lines.get("deepspeed")) == ("unknown", None)


def test_jax_is_not_cpu_only_beside_its_plug_in():
    assert result_of("jax[cuda12]", *A100)["verdict"] == "runs"
    assert (
        result_of("jax==0.12.1", "jax-cuda12-plugin==0.12.1+other", *A100)["verdict"] == "unknown"
    )
    assert result_of("jax", *A100)["verdict"] == "cpu-only"


def test_a_table_of_pins_in_setup_py(tmp_path):
    """As Hugging Face's libraries keep theirs."""
    script = """_deps = ["torch>=2.2,<2.8", "unasked>=1", "numpy"]
deps = {re.split("[<>]", line)[0]: line for line in _deps}
setup(install_requires=[deps["numpy"]], extras_require={"a": deps_list("torch")})
"""
    result = result_of(checkout(tmp_path, {"setup.py": script}), *A100, "--extra", "a")
    assert listed(result) == {"torch": "2.7.1"}


def test_a_framework_that_is_imported_and_not_listed(tmp_path):
    checkout(tmp_path, {"requirements.txt": "numpy\n", "app/train.py": "import os\n"})
    assert result_of(tmp_path, *A100)["verdict"] == "cpu-only"
    made_up.write(tmp_path / "app/model.py", "from torch import nn\n")
    assert lines_of(result_of(tmp_path, *A100))["torch"] == "runs"


CHANNEL = "https://example.invalid/linux-64"
PIXI = f"""version: 6
environments:
  default:
    packages:
      linux-64:
      - conda: {CHANNEL}/zlib-1.3-h4ab_1.conda
      - conda: {CHANNEL}/ops-1.0-h1_0.conda
      win-64:
      - conda: absent
packages:
- conda: {CHANNEL}/zlib-1.3-h4ab_1.conda
- conda: {CHANNEL}/ops-1.0-h1_0.conda
  depends:
  - cuda-version >=13.0,<14
"""


@pytest.mark.parametrize(
    "text",
    [
        "dependencies:\n- conda-forge::pytorch=2.10.0=cuda130*\n",
        "dependencies:\n- pytorch\n- cuda-version=13.0\n",
        "pytorch  2.10.0  cuda130_mkl_py312_h0_303  conda-forge\n",
        f"@EXPLICIT\n{CHANNEL}/pytorch-2.10.0-cuda130_mkl_py312_h0_303.conda#00\n",
        '[{"name": "pytorch", "version": "2.10.0", "build_string": "cuda130_mkl_py312_h0_303"}]',
        PIXI,
    ],
)
def test_conda_declares_its_cuda(text):
    """CUDA 13 needs driver 580. A declaration cannot prove that anything runs."""
    result = result_of("-", *OLD_DRIVER, input=text)
    assert [finding["rule"] for finding in errors(result)] == ["driver-too-old"]
    assert [*lines_of(result).values()] == ["fails"]
    assert result_of("-", *A100, input=text)["verdict"] == "unknown"


def test_condas_cpu_build_is_not_taken_for_pypis():
    report = "[pip3] torch==2.7.1\n[conda] pytorch 2.7.1 cpu_mkl_py312_h0_103 conda-forge\n"
    for text in (report, "dependencies: [pytorch, cpuonly, {pip: [accelerate]}]"):
        assert result_of("-", *A100, input=text)["verdict"] == "cpu-only"


def test_a_gpu_may_imply_its_cpu():
    pins = "a==1; platform_machine == 'aarch64'\nb==1; platform_machine == 'x86_64'\n"
    results = document("check", "-", "--gpu", "A100,GH200,GB200,DGX Spark,g5g.xlarge", input=pins)
    assert [[*versions(each)] for each in results["results"]] == [["b"]] + [["a"]] * 4
    assert [*versions(result_of("-", "--gpu", "GB200", "--cpu", "x86_64", input=pins))] == ["b"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("Dockerfile", "FROM a\nRUN pip install \\\n torch==2.7.1\n", "docker save"),
        ("requirements.txt", "a==1\ntorch==${UNSET}\n", "line 2: has a variable that is not set"),
        ("Pipfile", "[packages]\n", "pipenv requirements"),
        ("notes.txt", "Dear reader, hello.\n", "no list of packages"),
        ("pyproject.toml", APP + 'dependencies = [\n"torch=2"]', "line 5: is not a requirement"),
        ("pyproject.toml", APP + 'dependencies = "torch"', "line 4: dependencies is not a list"),
        ("pyproject.toml", TORCH + '[tool.uv.sources]\ntorch.index = "no"', "line 6: no is not"),
        ("pyproject.toml", POETRY + 'torch = "two"', "line 5: torch has a malformed version"),
        ("setup.py", "setup(\n", "is not valid Python"),
        ("setup.cfg", "[options]\ninstall_requires =\n  a b\n", "line 3: is not a requirement"),
        ("environment.yml", "dependencies:\n- a\n b: [\n", "is not valid YAML, at line 3"),
        ("environment.yml", "dependencies:\n- a\n- '=1'\n", "line 3: is not a conda package"),
        (
            "environment.yml",
            "dependencies: []\ndependencies: []\n",
            "line 2: has dependencies twice",
        ),
        ("environment.yml", "a: &a [b]\ndependencies: *a\n", "line 2: has an alias"),
        ("environment.yml", "dependencies: " + "[" * 100, "nests deeper than 32"),
        ("pixi.lock", PIXI.split("\npackages")[0], "has no record of it"),
        ("list.txt", "```\na==1\nb=1\nc==1\n```", "line 3: is not a requirement"),
        ("list.txt", "$ cat list\na==1\nb=1\n", "line 3: is not a requirement"),
        ("list.txt", "torch 2.7.1\n\ntorch 2.8.0\n", "has both torch 2.7.1 and torch 2.8.0"),
    ],
)
def test_bad_files(name, text, message, tmp_path):
    assert message in refusal("check", made_up.write(tmp_path / name, text), *A100)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("requirments.txt", *A100), "No such file"),
        (("venv", *A100), "No such file"),
        (("torch=2.7.1", *A100), "neither a file nor a requirement"),
        (("torch", "--gpu", "A100@535"), "give the driver with --driver"),
        (("torch", "--gpu", "A100", "--driver", "580-535"), "unknown driver"),
    ],
)
def test_slips_of_typing(arguments, message, tmp_path):
    assert message in refusal("check", *arguments, cwd=tmp_path)
