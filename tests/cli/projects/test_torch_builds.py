"""Builds that are known only by what PyTorch declares of them."""

import pytest

from command import document, outcome

INDEX = "https://download.pytorch.org/whl"


def results_of(text, gpus, driver="580"):
    return document("check", "-", "--gpu", gpus, "--driver", driver, input=text)["results"]


@pytest.mark.parametrize(
    ("text", "gpu", "driver", "expected"),
    [
        ("torch==2.5.1+cu121", "RTX 5090", "580", "fails no-kernel-image"),
        ("torch==2.10.0+cu128", "P100", "580", "fails no-kernel-image"),
        ("torch==2.9.1+cu130", "A100", "535", "fails driver-too-old"),
        ("torch==2.9.1+cpu", "A100", "580", "cpu-only"),
        ("torch==2.8.0+rocm6.4", "A100", "580", "fails no-kernel-image"),
        ("torch==2.8.0+cu128", "A100", "580", "runs"),  # PyPI's own build
        ("torch==2.1.2", "RTX 5090", "580", "fails"),
        ("torch==2.1.0", "RTX 5090", "580", "fails no-kernel-image"),
        ("torch==2.7.1", "GH200", "580", "cpu-only"),  # PyPI's aarch64 wheel, until 2.11
        ("torch==2.17.0+cu134", "V100", "580", "fails no-kernel-image"),  # CUDA 13 dropped Volta
        (f"--pre --index-url {INDEX}/cu118\ntorch==2.5.1", "RTX 5090", "580", "fails"),
        (f"--extra-index-url {INDEX}/cpu/\ntorch==2.5.1", "A100", "580", "cpu-only"),
        ("torch==2.4.1\ntorchvision==0.20.1", "A100", "580", "fails"),
        # A list that fits proves nothing, and neither does one that is inferred.
        ("torch==2.14.1+cu126", "V100", "580", "unknown"),
        ("torch==2.7.1+cu118", "RTX 5090", "580", "unknown"),
        (f"--index-url {INDEX}/nightly/cu128\ntorch==2.8.0", "A100", "580", "unknown"),
    ],
)
def test_verdicts(text, gpu, driver, expected):
    (result,) = results_of(text + "\n", gpu, driver)
    assert outcome(result).startswith(expected)


@pytest.mark.parametrize("release", ["2.0.1+cu117", "2.1.2+cu121"])
def test_a_declared_list_agrees_with_the_bytes_of_the_same_build(release):
    """These two are judged by the table with their label, and by PyPI's wheel without it."""
    gpus = "P100,V100,T4,A100,L4,H100,B200,RTX 5090"
    declared, read = (
        [
            result["verdict"] == "fails"
            for result in document("check", f"torch=={version}", "--gpu", gpus)["results"]
        ]
        for version in (release, release.partition("+")[0])
    )
    assert declared == read
