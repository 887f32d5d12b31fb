"""`pick`, from the catalogue. tests/real holds the same releases to torch itself."""

import os
import random

import pytest

import made_up
from command import ROOT, document, refusal, run

V100 = ("--gpu", "V100", "--driver", "580")


def picks(*arguments):
    found = document("pick", *arguments)["picks"]
    return [f"{pick['name']}=={pick['version']}" for pick in found if pick["requested"]]


def requirements(*arguments):
    return document("pick", *arguments)["requirements"]


def test_the_text_is_a_requirements_file_that_gives_each_reason_once():
    process = run("pick", "TorchVision", "torch", *V100)
    lines = process.stdout.splitlines()
    assert process.returncode == 0
    assert [line for line in lines if line[0] != "#"] == ["torchvision==0.25.0", "torch==2.10.0"]
    (reason,) = (line for line in lines if "has no code for sm_70" in line)
    assert "torch 2.16.0 to 2.11.0: on V100" in reason
    assert "torch 2.14.1+cu126" in process.stdout


def test_the_json_has_each_newer_release():
    pins = (ROOT / "catalogue" / "pins.txt").read_text()
    newer = [pin.split()[0] for pin in pins[: pins.index("torch==2.10.0")].split("torch==")[1:]]
    passed_over = document("pick", "torch", *V100)["passed_over"]
    assert [item["releases"][0]["version"] for item in passed_over] == newer


STACKS = [
    "torch torchvision torchaudio",
    "torch torchcodec",
    "bitsandbytes",
    "jax[cuda12]",
    "tensorflow[and-cuda]",
    "onnxruntime-gpu[cuda,cudnn]",
    "cupy-cuda12x[ctk]",
    "torch onnxruntime-gpu[cuda,cudnn]",
]
MACHINES = [("V100", "535"), ("T4", "550"), ("A100", "570"), ("L4", "535"), ("H100", "580")]


def stacks_and_machines():
    every = [(wanted, *machine) for wanted in STACKS for machine in MACHINES]
    chance = random.Random(26)
    sample = [(wanted, *chance.choice(MACHINES)) for wanted in STACKS]
    return [("vllm", "A100", "570"), *(every if os.environ.get("GPUVET_THOROUGH") else sample)]


@pytest.mark.parametrize(("wanted", "gpu", "driver"), stacks_and_machines())
def test_what_is_picked_passes_its_check(wanted, gpu, driver):
    machine = ("--gpu", gpu, "--driver", driver)
    picked = run("pick", *wanted.split(), *machine)
    assert picked.returncode == 0
    assert all(f"{name}==" in picked.stdout for name in wanted.split())
    assert run("check", "-", *machine, input=picked.stdout).returncode == 0


@pytest.mark.parametrize("wanted", ["jax[cuda12]==0.12.1", "onnxruntime-gpu[cuda,cudnn]==1.26.0"])
def test_cudnn_is_lowered_before_the_framework(wanted):
    """NVIDIA's support matrix has Volta up to cuDNN 9.10.2."""
    lines = requirements(wanted.partition("==")[0], *V100)
    assert (lines[0], "nvidia-cudnn-cu12==9.10.2.21" in lines) == (wanted, True)


def test_a_framework_that_was_not_named_is_pinned():
    assert requirements("timm", *V100) == ["torch==2.10.0", "torchvision==0.25.0"]


def test_the_gpu_form_of_a_package_is_named():
    assert "'cupy-cuda12x[ctk]'" in refusal("pick", "cupy", *V100)
    process = run("pick", "jax", *V100)
    assert (process.returncode, "'jax[cuda12]'" in process.stdout) == (1, True)


def test_a_build_from_pytorchs_index():
    """PyTorch's release notes: cu126 is the last build for Volta, and 2.14 the last to have it."""
    found = document("pick", "torch", "torchvision", "--torch-backend", "auto", *V100)
    assert found["requirements"] == [
        "--extra-index-url https://download.pytorch.org/whl/cu126",
        "torch==2.14.1+cu126",
        "torchvision==0.29.1+cu126",
    ]
    assert found["unread"] == ["torch", "torchvision"]
    assert picks("torch", "--torch-backend", "CU128", *V100) == ["torch==2.10.0+cu128"]
    assert picks("torch", "--torch-backend", "cu130", *V100) == []
    assert "+rocm" in picks("torch", "--torch-backend", "auto", "--gpu", "MI300X")[0]
    arm = ("--gpu", "GH200", "--driver", "550")
    assert picks("torch", "--torch-backend", "auto", *arm) == ["torch==2.14.1+cu126"]


def test_files_and_projects(tmp_path):
    listed = made_up.write(tmp_path / "r.txt", "numpy\ntorch<2.9\nsome-tokenizer\n")
    found = document("pick", "-r", listed, "torchvision", *V100)
    assert found["requirements"] == ["torch==2.8.0", "torchvision==0.23.0"]
    assert "not read, and so left out: some-tokenizer" in found["notes"]
    project = """[project]
name = "app"
version = "1"
dependencies = ["torch"]
optional-dependencies = {audio = ["torchaudio<2.8"]}
[dependency-groups]
vision = ["torchvision<0.22"]
"""
    made_up.write(tmp_path / "app" / "pyproject.toml", project)
    app = ("-r", tmp_path / "app", *V100)
    assert picks(*app) == ["torch==2.10.0"]
    assert picks(*app, "--extra", "audio") == ["torch==2.7.1", "torchaudio==2.7.1"]
    assert picks(*app, "--group", "vision") == ["torch==2.6.0", "torchvision==0.21.0"]


def test_a_projects_torch_backend_is_the_default(tmp_path):
    text = '[project]\ndependencies = ["torch"]\n[tool.uv]\ntorch-backend = "auto"\n'
    project = made_up.write(tmp_path / "pyproject.toml", text)
    assert picks("-r", project, *V100) == ["torch==2.14.1+cu126"]


def test_condas_packages_are_not_printed_as_wheels(tmp_path):
    listed = made_up.write(tmp_path / "environment.yml", "dependencies: [pytorch=1.11.0]")
    assert "takes torch from conda" in refusal("pick", "-r", listed, *V100)


def test_a_release_that_pins_another_torch_is_no_candidate():
    """xformers 0.0.33.post2 requires torch 2.9.1."""
    process = run("pick", "torch>=2.11,<2.13", "xformers", "--gpu", "A100", "--driver", "535")
    assert (process.returncode, "not been read" in process.stdout) == (1, False)
    assert "torch 2.12.1+cu12" in process.stdout


def test_the_index_of_a_file_is_kept_without_its_password(tmp_path):
    text = "--index-url https://me:hunter2@example.invalid/pytorch-wheels/cu126\ntorch\n"
    assert requirements("-r", made_up.write(tmp_path / "r.txt", text), *V100) == [
        "--index-url https://example.invalid/pytorch-wheels/cu126",
        "torch==2.14.1+cu126",
    ]


def test_every_machine_must_be_served(tmp_path):
    assert picks("torch<2.9", "--gpu", "GTX 1080") == ["torch==2.7.1"]
    for name, gpu in (("a", "GTX 1080"), ("b", "RTX 5090")):
        made_up.write(tmp_path / name, f"GPU 0: NVIDIA GeForce {gpu} (UUID: GPU-1)\n")
    process = run("pick", "torch>=2.7,<2.9", "--on", tmp_path)
    assert process.returncode == 1
    assert "b: NVIDIA GeForce RTX 5090" in process.stdout
    assert "a: NVIDIA GeForce GTX 1080" in process.stdout


def test_a_node_that_cannot_be_judged_is_named_first():
    nodes = "NodeName=a Gres=gpu:a100:4\nNodeName=b Gres=gpu:4\n"
    process = run("pick", "torch==2.8.0", "--on", "-", "--driver", "580", input=nodes)
    assert process.stdout.startswith("# No release is known to run there: on b")


def test_a_release_must_have_a_wheel_for_the_python():
    assert picks("torch", "--gpu", "T4", "--python", "3.9") == ["torch==2.8.0"]
    # pip finds cp313t wheels of torch from 2.7.0.
    assert picks("torch<2.7.1", "--gpu", "A100", "--python", "3.13t") == ["torch==2.7.0"]
    assert picks("torch<2.6", "--gpu", "A100", "--python", "3.13t") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "name the packages"),
        (("sglang",), "sglang is not in the catalogue; give --download"),
        (("torch=2",), "is not a package's name"),
        (("torch", "--python", "2.7"), "is no Python"),
        (("torch", "--cpu", "aarch64"), "only x86-64"),
        (("torch", "--torch-backend", "cu99"), "give auto, or one of"),
        (("torch", "--extra", "gpu"), "name it with -r"),
        (("-r", "absent.txt"), "absent.txt: No such file"),
    ],
)
def test_bad_requests(arguments, message):
    assert message in refusal("pick", *arguments, "--gpu", "A100")


def test_the_catalogue_is_within_its_size():
    assert (ROOT / "catalogue" / "catalogue.bin").stat().st_size <= 30_000_000
