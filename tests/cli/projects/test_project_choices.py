"""Which file, index or line decides what a project installs, where several could."""

import pytest

from command import refusal, run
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

INDEX = "https://download.pytorch.org/whl"
NO_GPU_LOCK = """version = 1
[[package]]
name = "app"
source = {virtual = "."}
dependencies = [{name = "numpy"}]
[[package]]
name = "numpy"
version = "2.0.0"
"""


# pip takes the highest version on any index, and a later --index-url replaces those above it.
@pytest.mark.parametrize(
    ("text", "torch"),
    [
        (f"--extra-index-url {INDEX}/cu118\ntorch<2.10", "2.9.1"),
        (f"--extra-index-url {INDEX}/cu118\ntorch<2.8", "2.7.1+cu118"),
        (f"--index-url {INDEX}/cu118\ntorch<2.10", "2.7.1+cu118"),
        (
            f"--extra-index-url {INDEX}/cpu --extra-index-url {INDEX}/cu130\ntorch==2.9.1",
            "2.9.1+cu130",
        ),
        (f"-i {INDEX}/cpu\n-i https://pypi.org/simple\ntorch==2.9.1", "2.9.1"),
        (f"--extra-index-url {INDEX}/cu130\n-i https://pypi.org/simple\ntorch==2.9.1", "2.9.1"),
    ],
)
def test_pip_chooses_among_indexes(text, torch):
    result = result_of("-", *A100, input=text)
    assert versions(result)["torch"] == torch
    assert lines_of(result)["torch"] == ("unknown" if "+" in torch else "runs")


def test_uv_keeps_to_the_first_index_that_has_torch(tmp_path):
    text = APP + f'dependencies = ["torch<2.10"]\n[[tool.uv.index]]\nurl = "{INDEX}/cu118"\n'
    result = result_of(checkout(tmp_path, {"pyproject.toml": text}), *A100)
    assert versions(result)["torch"] == "2.7.1+cu118"


@pytest.mark.parametrize(
    "files",
    [
        {
            "setup.py": SETUP + 'setup(install_requires=["torch"])',
            "environment.yaml": "dependencies:\n- pip:\n  - torch==2.7.1\n  - -e .\n",
        },
        {"uv.lock": NO_GPU_LOCK, "requirements.txt": "torch==2.7.1\n"},
        {
            "requirements.txt": "timm\ntorch==2.9.1; sys_platform == 'darwin'\n",
            "pyproject.toml": TORCH,
        },
        {
            "requirements.txt": "timm\n",
            "pyproject.toml": APP + '[tool.uv]\noverride-dependencies = ["torch==2.7.1"]\n',
        },
    ],
)
def test_no_file_hides_the_torch_of_another(files, tmp_path):
    result = result_of(checkout(tmp_path, files), *RTX)
    assert (result["verdict"], versions(result)["torch"]) == ("fails", "2.7.1")


def test_two_files_that_differ(tmp_path):
    wanted = 'dependencies = ["torch==2.7.1", "ray[rllib]"]'
    files = {"requirements.txt": "torch==2.9.1\nray==2.40.0\n", "pyproject.toml": APP + wanted}
    result = result_of(checkout(tmp_path, files), *RTX)
    assert listed(result) == {"torch": "2.9.1", "ray": "2.40.0"}
    assert any("torch==2.7.1" in note for note in result["lock"]["notes"])


def test_a_lock_that_is_out_of_date_never_passes(tmp_path):
    result = result_of(checkout(tmp_path, {"uv.lock": NO_GPU_LOCK, "pyproject.toml": TORCH}), *RTX)
    assert result["verdict"] == "unknown"
    assert any("torch==2.7.1" in finding["message"] for finding in result["findings"])


def test_another_makers_extra_is_not_the_one_shown(tmp_path):
    extras = '[project.optional-dependencies]\nintel = ["torch==2.9.1+xpu"]\nall = ["app[intel]"]\n'
    checkout(tmp_path, {"pyproject.toml": APP + extras + 'vision = ["torchvision==0.22.1"]\n'})
    assert lines_of(result_of(tmp_path, *A100))["torch"] == "runs"


@pytest.mark.parametrize(
    "text",
    [
        "pip install torch==2.7.1 ops==1.0",
        "ops==1.0\n(env) me@box:~$ python3 -m pip install -qU 'torch==2.7.1'\n",
        "!uv pip install --no-cache-dir torch==2.7.1 \\\n  ops==1.0\n",
        "$ pip install -r absent.txt torch\n$ pip freeze\ntorch==2.7.1\nops==1.0\n",
        "Installing collected packages: ops, torch\nSuccessfully installed ops-1.0 torch-2.7.1\n",
    ],
)
def test_a_pasted_command_is_read(text):
    assert listed(result_of("-", *A100, input=text)) == {"torch": "2.7.1", "ops": "1.0"}


def test_a_pasted_command_keeps_its_index():
    text = f"pip3 install torch==2.5.1 --index-url {INDEX}/cu118\n"
    assert versions(result_of("-", *A100, input=text))["torch"] == "2.5.1+cu118"


@pytest.mark.parametrize(
    "line",
    [
        "torch 2.7.1 Tensors and Dynamic neural networks",
        "└── torch v2.7.1",
        "and I have PyTorch 2.7.1 too",
        "1. torch==2.7.1",
        '"torch==2.7.1",',
        "$ conda install pytorch -c pytorch",
    ],
)
def test_other_text_does_not_hide_a_gpu_package(line):
    text = f"$ pip freeze\nnumpy==2.0.0\n\n{line}\n"
    assert "line 4: names torch" in refusal("check", "-", *RTX, input=text)
    assert result_of("-", *A100, input=text + "\ntorch==2.7.1\n")["verdict"] == "runs"


@pytest.mark.parametrize(
    "wanted", ["jax[cuda13]==0.8.0", "jax-cuda13-plugin==0.8.0", "cupy-cuda13x==13.6.0"]
)
def test_a_name_declares_its_cuda(wanted):
    """CUDA 13 needs driver 580."""
    assert result_of(wanted, *OLD_DRIVER)["verdict"] == "fails"
    assert result_of(wanted, *A100)["verdict"] == "unknown"
    assert "rules this machine out" in run("check", wanted, *A100).stdout


def test_a_name_declares_a_cpu_build():
    assert result_of("onnxruntime==1.20.0", *A100)["verdict"] == "cpu-only"
    assert result_of("onnxruntime==1.20.0", "torch==2.7.1", *A100)["verdict"] == "runs"
    both = ("onnxruntime==1.23.2", "onnxruntime-gpu[cuda,cudnn]==1.23.2")
    assert result_of(*both, *A100)["verdict"] == "unknown"


def test_a_package_without_its_cuda_libraries_has_no_line_that_passes():
    for wanted in (["ctranslate2==4.6.0"], ["ctranslate2==4.6.0", "tiny==1.0"]):
        result = result_of(*wanted, *A100)
        assert lines_of(result)["ctranslate2"] == "unknown"
        assert any("libcublas" in finding["message"] for finding in result["findings"])


def test_uv_leaves_out_an_excluded_dependency(tmp_path):
    text = TORCH + '[tool.uv]\nexclude-dependencies = ["Triton"]\n'
    assert lines_of(result_of(checkout(tmp_path, {"pyproject.toml": text}), *A100)) == {
        "torch": "runs"
    }


PINS = 'R = ["torch==2.7.1"]\n'
FILE = 'open("requirements.txt").read().split()'


@pytest.mark.parametrize(
    "script",
    [
        PINS + 'R.insert(0, "ops")\nsetup(install_requires=R)',
        PINS + 'if linux: R.append("ops")\nsetup(install_requires=R)',
        PINS + 'x = 1; R += ["ops"]\nsetup(install_requires=R)',
        PINS + "add_more(R)\nsetup(install_requires=R)",
        PINS + "setup(install_requires=R, extras_require={\":os_name=='posix'\": ['ops']})",
        'K = {}\nK["install_requires"] = ["ops"]\nsetup(**K)',
        "setup(**settings())",
        f'setup(install_requires={FILE} + ["ops"])',
        f'R = {FILE}\nR.append("ops")\nsetup(install_requires=R)',
    ],
)
def test_no_requirement_of_setup_py_passes_unread(script, tmp_path):
    files = {"setup.py": SETUP + script, "requirements.txt": "torch==2.7.1\n"}
    assert result_of(checkout(tmp_path, files), *A100)["verdict"] == "unknown"


NEWER = APP + 'dependencies = ["torch==2.9.1"]\n'
CUDA_13 = f'"{INDEX}/cu130"\n'


@pytest.mark.parametrize(
    "project",
    [
        NEWER + '[tool.uv]\ntorch-backend = "cu130"\n',
        NEWER + "[tool.uv.pip]\nindex-url = " + CUDA_13,
        "[[tool.uv.index]]\nurl = " + CUDA_13,
        NEWER + '[tool.uv.sources]\ntorch.index = "p"\n'
        '[[tool.uv.index]]\nname = "p"\nexplicit = true\nurl = ' + CUDA_13,
    ],
)
def test_a_projects_index_serves_its_requirements_file_too(project, tmp_path):
    checkout(tmp_path, {"pyproject.toml": project, "requirements.txt": "torch==2.9.1\n"})
    result = result_of(tmp_path, *OLD_DRIVER)
    assert (result["verdict"], versions(result)["torch"]) == ("fails", "2.9.1+cu130")


@pytest.mark.parametrize(
    ("name", "value", "verdict"),
    [
        ("PIP_EXTRA_INDEX_URL", f"{INDEX}/cpu", "cpu-only"),
        ("UV_TORCH_BACKEND", "cu130", "fails"),
        ("UV_TORCH_BACKEND", "auto", "unknown"),
        ("PIP_INDEX_URL", "https://example.invalid/simple", "runs"),
    ],
)
def test_a_variable_may_name_the_index(name, value, verdict):
    assert result_of("torch==2.9.1", *OLD_DRIVER, env={name: value})["verdict"] == verdict


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": APP + '[tool.pdm.dev-dependencies]\ngpu = ["ops"]\n'},
        {"pyproject.toml": '[tool.flit.metadata]\nrequires = ["ops"]\n'},
        {"environment.yml": "dependencies:\n- ops\n- pip:\n  - -r requirements.txt\n"},
    ],
)
def test_other_tools_lists_are_read(files, tmp_path):
    checkout(tmp_path, {"requirements.txt": "torch==2.7.1\n", **files})
    assert listed(result_of(tmp_path, *A100)).keys() == {"torch", "ops"}


@pytest.mark.parametrize(
    "text",
    [
        TORCH + '[dependency-groups]\ndev = [{include-group = "absent"}]\n',
        '[tool.poetry.dependencies]\ntorch = {version = "2.7.1", source = "absent"}\n',
    ],
)
def test_a_name_that_leads_nowhere_is_refused(text, tmp_path):
    assert "absent" in refusal("check", checkout(tmp_path, {"pyproject.toml": text}), *A100)


@pytest.mark.parametrize("name", ["pdm.lock", "Pipfile", "pixi.toml", "conda-lock.yml"])
def test_another_tools_file_is_not_passed_over_in_silence(name, tmp_path):
    checkout(tmp_path, {name: "", "pyproject.toml": APP + 'dependencies = ["torch>=2"]'})
    result = result_of(tmp_path, *A100)
    assert (result["verdict"], lines_of(result)["torch"]) == ("unknown", "runs")
    assert any(name in finding["message"] for finding in result["findings"])


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.lock": "torch==2.7.1\n", "pyproject.toml": APP + 'dependencies = ["torch"]'},
        {
            "pylock.gpu.toml": 'lock-version = "1.0"\n[[packages]]\nname = "torch"\n'
            'wheels = [{path = "torch-2.7.1-cp312-cp312-manylinux_2_28_x86_64.whl"}]'
        },
    ],
)
def test_a_lock_under_another_name_is_found(files, tmp_path):
    assert versions(result_of(checkout(tmp_path, files), *A100))["torch"] == "2.7.1"


@pytest.mark.parametrize(
    ("cuda", "gpu", "is_doubted"),
    [("10.2", "A100", True), ("11.8", "RTX 5090", True), ("11.3", "L4", False)],
)
def test_a_cuda_that_predates_the_gpu_is_named(cuda, gpu, is_doubted):
    """CUDA 11.0 added sm_80, whose code an L4 runs, and 12.8 added sm_120."""
    text = run(
        "check", "-", "--gpu", gpu, input=f"dependencies: [pytorch, cudatoolkit={cuda}]"
    ).stdout
    assert ("probably has no code" in text, "rules this machine out" in text) == (
        is_doubted,
        not is_doubted,
    )


def test_a_whole_list_outranks_the_prose_around_it():
    text = (
        "Package Version\n--- ---\ntorch 2.7.1\npip 24.0\n\nIt was fine with xformers 0.0.20 once\n"
    )
    assert listed(result_of("-", *A100, input=text)) == {"torch": "2.7.1"}


def test_an_extra_needs_a_project():
    assert "for a project" in refusal("check", "torch==2.7.1", "--extra", "gpu", *A100)
