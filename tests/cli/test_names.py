"""Expected archs are from NVIDIA's compute capability pages and the clouds' own lists."""

import pytest

from command import FIXTURES, check, document, refusal

FILE = FIXTURES / "lz4.fatbin"

NAMES = {
    30: ["GRID K520", "GeForce GTX 680"],
    35: ["Tesla K40m", "GeForce GTX TITAN Black", "GTX TITAN"],
    37: ["k80", "aws:p2.xlarge"],
    50: ["Quadro K2200", "GTX 750 Ti", "GeForce GTX 960M"],
    52: ["GeForce GTX TITAN X", "Tesla M60", "980"],
    53: ["Jetson Nano", "NVIDIA Tegra X1"],
    61: ["TITAN X (Pascal)", "TITAN Xp", "1080ti", "Tesla P4", "Quadro P4000", "GTX 1060 6GB"],
    70: [
        "Tesla V100-SXM2-16GB",
        "V100S-PCIE-32GB",
        "TITAN V",
        "titanv",
        "aws:p3.8xlarge",
        "azure:Standard_NC6s_v3",
    ],
    75: [
        "Tesla-T4",
        "Quadro RTX 6000",
        "T400",
        "TITAN RTX",
        "gcp:nvidia-tesla-t4",
        "azure:Standard_NC4as_T4_v3",
    ],
    80: [
        "A100",
        "NVIDIA A100-SXM4-80GB MIG 1g.10gb",
        "nvidia_a100-pcie-40gb",
        "A30",
        "aws:p4d",
        "gcp:a2-highgpu-1g",
    ],
    86: [
        "8.6",
        "86",
        "sm_86",
        "SM86",
        "compute_86",
        "8.6+PTX",
        "RTX A6000",
        "rtxa6000",
        "A4000",
        "A1000",
        "A10G",
        "RTX 2050",
        "A2",
    ],
    87: ["Jetson Orin Nano", "Orin (nvgpu)", "Jetson AGX Orin"],
    89: [
        "NVIDIA GeForce RTX 4090",
        "rtx4090",
        "rtx6000ada",
        "4090",
        "RTX 4090 D",
        "RTX 6000 Ada Generation",
        "L40S",
        "RTX 5880 Ada Generation",
        "RTX 4000 SFF Ada Generation",
        "RTX 3050 A Laptop GPU",
        "gcp:g2-standard-4",
    ],
    90: [
        "h100",
        "NVIDIA H100 80GB HBM3",
        "H20-3e",
        "GH200 144G HBM3e",
        "9.0a",
        "AWS:P5",
        "aws:p5en.48xlarge",
    ],
    100: ["B200", "HGX GB200", "10.0", "100", "aws:p6-b200.48xlarge"],
    103: ["B300 SXM6 AC", "azure:ND128isr_GB300_v6"],
    110: ["NVIDIA Thor", "Jetson T4000"],
    120: [
        "RTX 5090",
        " geforce  rtx 5070 ti ",
        "RTX PRO 6000 Blackwell Max-Q Workstation Edition",
        "RTX 6000D",
        "gcp:g4",
    ],
    121: ["NVIDIA GB10", "DGX Spark"],
}


@pytest.mark.parametrize("arch", NAMES)
def test_gpu_names(arch):
    assert {name: check(FILE, name)["gpu"]["arch"] for name in NAMES[arch]} == dict.fromkeys(
        NAMES[arch], f"sm_{arch}"
    )


@pytest.mark.parametrize(
    ("name", "mentions"),
    [
        ("RTX 6000", ["ambiguous", "Quadro RTX 6000", "RTX 6000 Ada", "RTX PRO 6000", "RTX A6000"]),
        ("TITAN X", ["ambiguous", "GTX TITAN X", "TITAN X (Pascal)"]),
        ("GT 730", ["ambiguous", "several chips"]),
        ("RTX A6000 Ada", ["RTX A6000"]),
        ("A100 H100", ["A100", "H100"]),
        ("H1000", ["unknown"]),
        ("RTX 409", ["RTX 4090"]),
        ("Apple M4", ["unknown"]),
        ("NVIDIA", ["unknown"]),
        ("8.5", ["8.6"]),
        ("p5", ["aws:p5"]),
        ("aws:p9", ["p4d"]),
        ("ibm:gx2", ["aws, azure, gcp"]),
        ("gcp:n1-standard-4", ["name the GPU"]),
        (",", ["--gpu"]),
    ],
)
def test_refused_names(name, mentions):
    message = refusal("check", FILE, "--gpu", name)
    assert [mention for mention in mentions if mention not in message] == []


def test_lists_and_repeats():
    results = document("check", FILE, "--gpu", "7.5; 8.0,RTX 4090;", "--gpu", "sm_75 9.0+PTX")[
        "results"
    ]
    assert [result["gpu"]["arch"] for result in results] == ["sm_75", "sm_80", "sm_89", "sm_90"]


@pytest.mark.parametrize(
    ("name", "driver", "cuda"),
    [
        ("570", "570", "12.8"),
        ("535.54.03", "535.54.03", "12.2"),
        ("R550", "550", "12.4"),
        ("12.7", "565", "12.7"),
        ("12", "575", "12.9"),
        ("531.68", "531.68", "12.1"),
        ("620.70.06", "620.70.06", "13.5"),
    ],
)
def test_driver_names(name, driver, cuda):
    result = check(FILE, "A100", name)
    assert (result["driver"], result["cuda"]) == (driver, cuda)


@pytest.mark.parametrize("name", ["latest", "", "570.", "11.9", "340", "7.5", "570,86"])
def test_refused_drivers(name):
    assert "570.86.15" in refusal("check", FILE, "--gpu", "A100", "--driver", name)
