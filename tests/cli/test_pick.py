"""`pick`, from the catalogue. tests/real holds the same releases to torch itself."""

import pytest

import made_up
from command import ROOT, document, refusal, run


def picks(*arguments):
    found = document("pick", *arguments)["picks"]
    return [f"{pick['name']}=={pick['version']}" for pick in found if pick["requested"]]


def test_the_text_is_a_requirements_file_with_a_reason_for_each_newer_release(tmp_path):
    machine = ("--gpu", "V100", "--driver", "535")
    process = run("pick", "TorchVision", "torch", *machine)
    lines = process.stdout.splitlines()
    assert process.returncode == 0
    assert [line for line in lines if line[0] != "#"] == ["torchvision==0.25.0", "torch==2.10.0"]
    pins = (ROOT / "catalogue" / "pins.txt").read_text()
    for newer in pins[: pins.index("torch==2.10.0")].split("torch==")[1:]:
        assert sum(f"torch {newer.split()[0]}: on V100" in line for line in lines) == 1
    chosen = made_up.write(tmp_path / "requirements.txt", process.stdout)
    assert document("check", chosen, *machine)["verdict"] == "runs"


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


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "name the packages"),
        (("sglang",), "sglang is not in the catalogue; give --download"),
        (("torch=2",), "is not a package's name"),
        (("torch", "--python", "2.7"), "is no Python"),
        (("torch", "--cpu", "aarch64"), "only x86-64"),
    ],
)
def test_bad_requests(arguments, message):
    assert message in refusal("pick", *arguments, "--gpu", "A100")


def test_the_catalogue_is_within_its_size():
    assert (ROOT / "catalogue" / "catalogue.bin").stat().st_size <= 30_000_000
