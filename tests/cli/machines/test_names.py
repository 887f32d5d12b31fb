"""Expected archs are from NVIDIA's compute capability pages and the clouds' own lists."""

import pytest

import made_up
import made_up_amd
from command import FIXTURES, check, document, outcome, refusal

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
        ("t4g.micro", ["unknown instance type"]),
        ("n1-standard-8", ["name the GPU"]),
        ("2x A100 + 2x V100", ["ambiguous"]),
        ("Hopper A100", ["ambiguous"]),
        ("DGX-1", ["ambiguous"]),
        ("Ampere", ["unknown"]),
        ("Intel Arc Pro A40", ["unknown"]),
        ("GTX 680M", ["unknown"]),
        ("Ryzen 5 5600", ["unknown"]),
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
        ("32.0.15.8157", "581.57", "13.0"),
        ("nvidia-driver-570-open", "570", "12.8"),
        ("550.54.15-0ubuntu1", "550.54.15", "12.4"),
        ("CUDA 12.8", "570", "12.8"),
        ("620.70.06", "620.70.06", "13.5"),
    ],
)
def test_driver_names(name, driver, cuda):
    result = check(FILE, "A100", name)
    assert (result["driver"], result["cuda"]) == (driver, cuda)


@pytest.mark.parametrize("name", ["latest", "", "570.", "11.9", "340", "7.5", "570,86"])
def test_refused_drivers(name):
    assert "570.86.15" in refusal("check", FILE, "--gpu", "A100", "--driver", name)


AS_TYPED = {
    "counts": {
        "sm_90": "8xH100|8 \u00d7 H100|H100:8|gpu:h100:2|H100 x 8|h100x8|8 H100s|4*sm_90",
        "sm_89": "2x4090|4090 x2",
        "gfx942": "8xMI300X|MI300X:8|gfx942:4",
    },
    "instance types": {
        "sm_90": "p5.48xlarge|a3-highgpu-8g|Standard_ND96isr_H100_v5|BM.GPU.H100.8",
        "sm_86": "ml.g5.2xlarge|A2-16Q",
        "sm_80": "a2-ultragpu-8g|p4d|gpu_8x_a100_80gb_sxm4",
        "sm_100": "p6-b200.48xlarge",
    },
    "systems and cards": {
        "sm_90": "DGX H100|Grace Hopper|NVIDIA\u00ae H-100|Hopper",
        "sm_70": "DGX-2|volta",
        "sm_89": "ASUS ROG Strix RTX 4090 OC",
        "gfx1151": "Ryzen AI Max+ 395",
        "gfx1103": "AMD Ryzen 7 7840HS w/ Radeon(TM) 780M Graphics",
        "gfx1102": "RX 7650 GRE",
        "gfx1201": "R9700S",
    },
    "run together or out of order": {
        "sm_120": "RTX 6000 PRO|rtxpro6000|pro6000|RTX 6000 Blackwell",
        "sm_90": "h100sxm|h100nvl",
        "sm_89": "4070S|rtx4070tisuper|ada6000|RTX3050A",
        "sm_86": "Quadro RTX A6000|3070m",
        "sm_70": "v100spcie|teslav100",
        "sm_52": "TITAN X Maxwell",
        "gfx90a": "MI-250",
    },
    "virtual GPUs": {
        "sm_90": "H100L-94C|H100XM-80C",
        "sm_89": "RTX6000-Ada-48Q",
        "sm_75": "GRID RTX6000P-6Q|GRID RTX8000-48Q",
        "sm_60": "GRID P100X-16Q",
    },
    "targets": {"sm_80": "80-real|cc8.0", "sm_90": "90a-virtual"},
}


@pytest.mark.parametrize("spelling", AS_TYPED)
def test_names_as_people_type_them(spelling):
    expected = {n: arch for arch, names in AS_TYPED[spelling].items() for n in names.split("|")}
    assert {name: check(FILE, name)["gpu"]["arch"] for name in expected} == expected


@pytest.mark.parametrize(
    ("gpu", "driver", "expected"),
    [
        ("GTX 1080", "581.57", "runs"),  # Windows' number of branch 580
        ("GTX 1080", "591.44", "fails driver-lacks-gpu"),
        ("RTX 4090", "520", "runs"),
        ("RTX 4070", "520", "unknown"),
        ("RTX 4070", "535", "runs"),
        ("4070S", "535", "unknown"),
        ("H200 NVL", "550", "unknown"),
        ("H200", "550", "runs"),
    ],
)
def test_the_drivers_of_a_product(tmp_path, gpu, driver, expected):
    code = made_up.write(
        tmp_path / "code.fatbin", made_up.container("sm_61 sm_89 sm_90", toolkit=118)
    )
    assert outcome(check(code, gpu, driver)) == expected


@pytest.mark.parametrize("gpu", ["Jetson Nano", "TX2"])
def test_the_first_jetsons_end_at_cuda_10(tmp_path, gpu):
    for toolkit, expected in ((102, "runs"), (129, "fails driver-too-old")):
        code = made_up.write(
            tmp_path / "code.fatbin", made_up.container("sm_53 sm_62", toolkit=toolkit)
        )
        assert outcome(check(code, gpu)) == expected


def test_the_latest_amd_targets(tmp_path):
    code = made_up_amd.code_file(tmp_path / "code.hipfb", "gfx11-7-generic gfx13-generic gfx1154")
    verdicts = {gpu: check(code, gpu)["verdict"] for gpu in ("gfx1154", "gfx1171", "gfx1310")}
    assert set(verdicts.values()) == {"runs"}
    assert check(code, "gfx1151")["verdict"] == "fails"
