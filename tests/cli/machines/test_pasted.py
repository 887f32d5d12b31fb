"""What people paste. The texts here are made up, in the layout of the real tools."""

import json
import re

import pytest

import made_up
from command import ROOT, SHARED_DATA, document, outcome, refusal, run


def table(*names, driver="535.54.03", cuda="12.2"):
    rule = "+" + "-" * 70 + "+\n"
    rows = "".join(
        f"|   {index}  {name:<20}  Off  | 00000000:0{index}:00.0 Off |        0 |\n"
        "| N/A   34C    P0    25W / 250W |   0MiB / 16160MiB |  0%  Default |\n"
        for index, name in enumerate(names)
    )
    heading = f"| NVIDIA-SMI 530.47   Driver Version: {driver}   CUDA Version: {cuda} |\n"
    return rule + heading + rule + rows + rule + "|    0   N/A  N/A   22   G   python   N/A |\n"


LIST = "GPU 0: Tesla T4 (UUID: GPU-aa)\nGPU 1: NVIDIA A30 (UUID: GPU-bb)\n  MIG 1g.6gb Device 0:\n"
QUERY = """==============NVSMI LOG==============

Timestamp                 : Mon Jan  1 00:00:00 2024
Driver Version            : 535.54.03
CUDA Version              : 12.2

Attached GPUs             : 2
GPU 00000000:01:00.0
    Product Name          : Tesla T4
    GPU UUID              : GPU-aa
GPU 00000000:02:00.0
    Product Name          : Graphics Device
    PCI
        Device Id         : 0x20B710DE
"""
XML = """<?xml version="1.0" ?>
<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">
<nvidia_smi_log>
  <driver_version>535.54.03</driver_version><cuda_version>12.2</cuda_version>
  <gpu id="1"><product_name>Tesla T4</product_name></gpu>
  <gpu id="2"><product_name>NVIDIA A30</product_name><mig><uuid>MIG-cc</uuid></mig></gpu>
</nvidia_smi_log>
"""
CSV = """memory.total [MiB], driver_version, name
15360 MiB, 535.54.03, Tesla T4
24576 MiB, 535.54.03, NVIDIA A30
"""
DEVICE_QUERY = """Device 0: "Tesla T4"
  CUDA Driver Version / Runtime Version          12.2 / 11.8
  CUDA Capability Major/Minor version number:    7.5
Device 1: "Prototype"
  CUDA Driver Version / Runtime Version          12.2 / 11.8
  CUDA Capability Major/Minor version number:    8.0
"""
VLLM = """Collecting environment information...
OS                           : Ubuntu 22.04.5 LTS (aarch64)
Libc version                 : glibc-2.35
CUDA used to build PyTorch   : 12.8
CUDA runtime version         : 12.8.93
GPU models and configuration :
GPU 0: Tesla T4
GPU 1: NVIDIA A30

Nvidia driver version        : 535.54.03
"""
PROC = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  535.54.03  Release Build\n"
LSPCI = """00:1e.0 3D controller: NVIDIA Corporation TU104GL [Tesla T4] (rev a1)
00:1e.1 Audio device: NVIDIA Corporation TU104 HD Audio Controller (rev a1)
02:00.0 VGA compatible controller: ASPEED Technology, Inc. ASPEED Graphics Family (rev 41)
3b:00.0 3D controller: NVIDIA Corporation Device 20b7 (rev a1)
"""
SAVED = json.dumps(
    {"schema": 1, "machines": [{"driver": "535.54.03", "gpus": [{"name": "T4"}, {"name": "A30"}]}]},
    indent=2,
)
BOTH = ["sm_75", "sm_80"]

FORMS = {
    "table": (table("Tesla T4", "NVIDIA A30"), "535.54.03", "12.2", BOTH),
    "list": (LIST, None, None, BOTH),
    "query": (QUERY, "535.54.03", "12.2", BOTH),
    "xml": (XML, "535.54.03", "12.2", BOTH),
    "csv": (CSV, "535.54.03", "12.2", BOTH),
    "retyped csv": (CSV.replace("driver_version", "Driver Version"), "535.54.03", "12.2", BOTH),
    "bare csv": (CSV.split("\n", 1)[1], "535.54.03", "12.2", BOTH),
    "spreadsheet": ('"compute_cap";"driver_version"\n7,5;595,8\n8;595,8\n', "595.80", "13.2", BOTH),
    "csv in a loop": ("index, name\n" + "0, Tesla T4\n1, NVIDIA A30\n" * 3, None, None, BOTH),
    "deviceQuery": (DEVICE_QUERY, None, "12.2", BOTH),
    "collect_env": (VLLM, "535.54.03", "12.2", BOTH),
    "saved": (SAVED, "535.54.03", "12.2", BOTH),
    "lspci": (LSPCI, None, None, BOTH),
    "proc": (PROC, "535.54.03", "12.2", []),
    "table, then list": (table("Tesla T4", "NVIDIA A3...") + LIST, "535.54.03", "12.2", BOTH),
    "list on one line": (" ".join(LIST.split()) + "\n", None, None, BOTH),
    "table in a loop": (table("Tesla T4", "NVIDIA A30") * 3, "535.54.03", "12.2", BOTH),
}

BEFORE = 'Hi, it fails.\nCUDA version: 11.1\nOS: Plan 9\n{"lr": 0.1}\nGPU 0: out of memory\n'
MANGLINGS = {
    "clean": lambda text: text.encode(),
    "bug report": lambda text: f"{BEFORE}```text\n{text}```\nThanks, everyone\n".encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "collapsed": lambda text: re.sub(r"(?m)^ ", "", re.sub(r"[ \t]+", " ", text)).encode(),
    "quoted": lambda text: re.sub(r"(?m)^", "> ", text).encode(),
    "web page": lambda text: text.replace(" ", "\u00a0").replace("...", "\u2026").encode(),
    "tput": lambda text: text.replace("\n", "\033(B\033[m\n").encode(),
    "CI log": lambda text: re.sub(r"(?m)^", "2026-03-01T10:11:12.1234567Z ", text).encode(),
    "logger": lambda text: re.sub(r"(?m)^", "INFO 03-01 10:11:12 [env.py:7] ", text).encode(),
    "docker build": lambda text: re.sub(r"(?m)^", "#7 0.512 ", text).encode(),
    "pod": lambda text: re.sub(r"(?m)^", "[pod/train-0/main] ", text).encode(),
    "colours": lambda text: re.sub(r"(?m)^", "\033[0;32m", text).encode(),
}

# The readings of machines.tsv. Where that gives no CUDA level, it is the one of the driver.
REAL = {
    "smi-470-truncated-geforce-unknown.txt": ("470.63.01", "11.4", [None]),
    "smi-wsl-531-rtx3070.txt": ("531.68", "12.1", ["sm_86"]),
    "smi-540-jetson-orin-driver-na.txt": (None, "12.2", ["sm_87"]),
    "smi-565-8xh100.txt": ("565.57.01", "12.7", ["sm_90"] * 8),
    "smi-580-dgx-spark-gb10.txt": ("580.95.05", "13.0", ["sm_121"]),
    "smi-590-h100-mig.txt": ("590.48.01", "13.1", ["sm_90"]),
    "smi-610-kmd-umd-header.txt": ("610.57.04", "13.3", ["sm_75"]),
    "smi-610-windows-wddm.txt": ("610.62", "13.3", ["sm_75"]),
    "smi-L-h100-mig.txt": (None, None, ["sm_90"]),
    "smi-L-mixed-titanv-ada.txt": (None, None, ["sm_70", "sm_89"]),
    "smi-csv-202-columns-l40s-595.csv": ("595.80", "13.2", ["sm_89"]),
    "smi-q-610.txt": ("610.57.04", "13.3", ["sm_75"]),
    "smi-version-610.txt": ("610.57.04", "13.3", []),
    "smi-xml-418-graphics-device.xml": ("418.43", "10.1", ["sm_75"]),
    "smi-xml-535-a100-mig.xml": ("535.54.03", "12.2", ["sm_80"]),
    "smi-xml-595-rtx4000-sff-ada.xml": ("595.84", "13.2", ["sm_89"]),
    "devicequery-2xh100nvl.txt": (None, "12.4", ["sm_90"] * 2),
    "torch-collect-env-455.txt": ("455.32.00", "11.1", ["sm_75"]),
    "proc-version-proprietary-550.txt": ("550.90.07", "12.4", []),
    "sglang-check-env-a800.txt": ("535.86.10", "12.2", ["sm_80"] * 8),
    "amd-smi-2xrx9070xt.txt": (None, None, ["gfx1201"] * 2),
    "rocm-smi-7700s-780m.txt": (None, None, ["gfx1102", "gfx1103"]),
    "lspci-r9700.txt": (None, None, ["gfx1201"]),
    "ollama-log-pascal.txt": (None, "13.0", ["sm_61"] * 4),
}


def readings(*paths):
    machines = document("machine", *paths)["machines"]
    return [(m["driver"], m["cuda"], [gpu["arch"] for gpu in m["gpus"]]) for m in machines]


def readings_when_mangled(folder, text):
    paths = [made_up.write(folder / name, mangle(text)) for name, mangle in MANGLINGS.items()]
    found = readings(*paths)
    assert len(found) == len(paths)
    return {path.name: [reading] for path, reading in zip(paths, found)}


def check_on(tmp_path, text, *options, entries="sm_70 sm_80"):
    code = made_up.fatbin(tmp_path / "code.fatbin", entries)
    return document("check", code, "--on", "-", *options, input=text)["results"]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_however_it_is_pasted(tmp_path, form):
    text, *expected = FORMS[form]
    assert readings_when_mangled(tmp_path, text) == dict.fromkeys(MANGLINGS, [tuple(expected)])


@pytest.mark.parametrize("name", REAL)
def test_real_pastes(tmp_path, name):
    path = SHARED_DATA / "machines" / name
    if not path.exists():
        pytest.skip("the real samples are not here")
    assert readings_when_mangled(tmp_path, path.read_text()) == dict.fromkeys(
        MANGLINGS, [REAL[name]]
    )


@pytest.mark.parametrize(
    ("name", "arch"),
    [
        ("Tesla V100-SXM2...", "sm_70"),
        ("NVIDIA A100 80G...", "sm_80"),
        ("GeForce GTX 108...", "sm_61"),
        ("GeForce RTX 208...", "sm_75"),
        ("NVIDIA GeForce RTX 4070 ...", "sm_89"),
        ("NVIDIA RTX 6000 Ada Gene...", "sm_89"),
        ("NVIDIA RTX 5000 Ad...", "sm_89"),
        ("NVIDIA RTX PRO 6000 Blac...", "sm_120"),
        ("NVIDIA RTX A20...", "sm_86"),
        ("Quadro RTX 400...", "sm_75"),
        ("NVIDIA GeForce RTX 3050 T...", "sm_86"),
        ("NVIDIA GeForce RTX 3050 ...", None),  # the RTX 3050 A is 8.9
        ("GeForce RTX 20...", None),  # the RTX 2050 is 8.6
        ("GeForce GTX TIT...", None),
        ("NVIDIA TITAN X ...", None),
        ("NVIDIA A10...", None),
        ("NVIDIA RTX 6000...", None),
        ("NVIDIA GeForce ...", None),
        ("...", None),
    ],
)
def test_a_cut_name_counts_only_if_its_candidates_agree(tmp_path, name, arch):
    assert readings(made_up.write(tmp_path / "paste", table(name)))[0][2] == [arch]


def test_what_a_paste_leaves_open_is_unknown_until_an_option_fills_it_in(tmp_path):
    for text in (table("NVIDIA GeForce ..."), PROC):
        (result,) = check_on(tmp_path, text)
        assert result["verdict"] == "unknown"
        assert "nvidia-smi -L" in result["findings"][0]["fix"]
        (filled,) = check_on(tmp_path, text, "--gpu", "Titan V")
        assert (filled["verdict"], filled["driver"]) == ("runs", result["driver"])


def test_a_level_alone_still_limits_the_software(tmp_path):
    verdicts = [outcome(r) for r in check_on(tmp_path, DEVICE_QUERY, entries="compute_75@8.7")]
    assert verdicts == ["fails ptx-too-new"] * 2
    library = made_up.library(tmp_path / "libx.so", "sm_75 sm_80", links=["libcudart.so.13"])
    report = document("check", library, "--no-deps", "--on", "-", input=DEVICE_QUERY)
    assert outcome(report["results"][0]) == "fails driver-too-old"


def test_a_driver_older_than_the_tables_is_not_any_driver(tmp_path):
    text = table("Tesla K80", driver="352.99", cuda="")
    (result,) = check_on(tmp_path, text, entries="compute_35@7.0")
    assert result["verdict"] == "unknown"


def test_two_machines_in_one_text_stay_apart(tmp_path):
    text = table("Tesla T4") + table("NVIDIA A30", driver="570.26", cuda="12.8")
    assert readings(made_up.write(tmp_path / "paste", text)) == [
        ("535.54.03", "12.2", ["sm_75"]),
        ("570.26", "12.8", ["sm_80"]),
    ]


def test_a_quoted_heading_is_no_second_machine(tmp_path):
    quotation = "It says NVIDIA-SMI 535 Driver Version: 535 CUDA Version: 12.2, you see\n"
    paste = made_up.write(tmp_path / "paste", quotation + table("Tesla T4") + quotation)
    assert readings(paste) == [("535.54.03", "12.2", ["sm_75"])]


def test_collect_env_gives_the_system():
    (machine,) = document("machine", "-", input=VLLM)["machines"]
    assert (machine["cpu"], machine["glibc"]) == ("aarch64", "2.35")


def test_a_pasted_failure_is_a_finding(tmp_path):
    mismatch = "Failed to initialize NVML: Driver/library version mismatch\n"
    assert outcome(*check_on(tmp_path, PROC + mismatch)) == "fails driver-mismatch"
    assert outcome(*check_on(tmp_path, "No devices were found\n")) == "fails no-gpu"


def test_a_machine_of_schema_1_always_opens(tmp_path):
    path = ROOT / "tests" / "fixtures" / "machines" / "schema-1.json"
    saved = json.loads(path.read_text())["machines"]
    assert document("machine", path)["machines"] == saved
    results = check_on(tmp_path, path.read_text(), entries="sm_80 sm_90")
    assert [outcome(r) for r in results] == ["runs", "fails driver-mismatch", "unknown"]


def saved(**machine):
    return json.dumps({"schema": 1, "machines": [{"gpus": [], **machine}]})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty. Accepted"),
        ("NVIDIA drivers are great, really\nGPU 0: out of memory\n", "no machine. Accepted"),
        ("name, age\nAda, 36\nR2D2, 40\n", "no machine. Accepted"),
        ('{"schema": 1, "machines": []}', "no machine. Accepted"),
        ('{"schema": 2, "machines": [{"gpus": {}}]}', "schema 2.*update.*Accepted"),
        ('{"schema": 1, "machines": [{"gpus": [', "cut short"),
        ("\x7fELF\0\0", "not UTF-8 text"),
        (saved(driver=570), '"driver"'),
        (saved(cuda="new"), '"cuda"'),
        (saved(gpus=[{"arch": "8.0"}]), '"arch"'),
        (saved(gpus=None), '"gpus"'),
        (saved(gpus=[{"arch": "sm_80"}] * 257), "more than 256 GPUs"),
        (XML[:-30], "cut short"),
        ("<nvidia_smi_log>" + "<a>" * 100, "64 elements deep"),
        (CSV + "24,576 MiB, 535.54.03, NVIDIA A30\n", "4 cells, and its header 3"),
        ("GPU: NVIDIA A30\nDriver: 470.57.02\nDriver: 570.26\n", "470.57.02 and 570.26"),
        ("PARTITION AVAIL NODES STATE NODELIST\ngpu up 2 idle n[1-2]\n", "sinfo -o"),
        ("NODELIST,GRES\nn1,gpu:a100:2\nn2,gpu:2\n", "sinfo -o"),
        ("n1: bash: nvidia-smi: command not found\n", "no machine. Accepted"),
        ("It needs an NVIDIA A100, or compute capability 8.0 and up\n", "no machine. Accepted"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_names_its_cause(text, words):
    assert re.search(f"standard input: .*{words}", refusal("machine", "-", input=text))


def test_a_name_cannot_control_the_terminal():
    text = run("machine", "-", input=saved(name="a\033[2Jb", gpus=[{"name": "x\ay"}])).stdout
    assert "\033" not in text and "\a" not in text


def report(gpu, driver):
    return f"GPU models and configuration: GPU 0: {gpu}\nNvidia driver version: {driver}\n"


def read(text):
    machines = document("machine", "-", input=text)["machines"]
    return [(machine["driver"], [gpu["arch"] for gpu in machine["gpus"]]) for machine in machines]


def checked(text):
    (result,) = document("check", ROOT / "examples/saxpy.fatbin", "--on", "-", input=text)[
        "results"
    ]
    return outcome(result)


def test_two_reports_stay_two_machines():
    first, second = report("NVIDIA A100", "580.65.06"), report("Tesla V100", "535.54.03")
    assert read(f"{first}and on the other node:\n{second}") == [
        ("580.65.06", ["sm_80"]),
        ("535.54.03", ["sm_70"]),
    ]
    assert "its own file" in refusal(
        "machine", "-", input=table("NVIDIA A100", driver="580.65.06") + second
    )


def test_a_failure_counts_although_proc_lists_the_gpu():
    text = (
        "Failed to initialize NVML: Driver/library version mismatch\n"
        "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.90.07  Fri May 31 2024\n"
        "Model: \t\t NVIDIA A30\nIRQ: 1\nGPU UUID: \t GPU-aa\nBus Location: \t 0000:01:00.0\n"
    )
    assert checked(text) == "fails driver-mismatch"


@pytest.mark.parametrize(
    ("rows", "prose", "driver"),
    [
        ("name, driver_version\nNVIDIA A100, 535.104.05", "Thanks, 100 times", "535.104.05"),
        ("driver_version, name\n535.104.05, NVIDIA A100", "2025-01-07 ERROR, no", "535.104.05"),
        ("name, compute_cap\nNVIDIA A100, 8.0", "My CUDA is old, 6.1 maybe", None),
    ],
)
def test_prose_after_a_csv_is_no_row(rows, prose, driver):
    assert read(f"{rows}\n\n{prose}\n") == [(driver, ["sm_80"])]


def test_mig_on_with_no_instance():
    mode = "|                    |                 |              Enabled |\n"
    assert checked(table("NVIDIA A100") + mode) == "runs"
    assert checked(table("NVIDIA A100") + mode + "|  No MIG devices found    |\n") == "fails no-gpu"
    two = table("NVIDIA A100", "NVIDIA A100") + mode + "|  No MIG devices found    |\n"
    assert checked(two) == "runs"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('name,memory,driver_version\nTesla T4,"15,360",470.57.02', [("470.57.02", ["sm_75"])]),
        ('name,compute_cap\n"A ""new"", big GPU","8,6"', [(None, ["sm_86"])]),
        ('note,name\n"two\nlines, here",Tesla T4\n,NVIDIA A30', [(None, BOTH)]),
        ("rack\tnote\tname\nr1\t\tTesla T4\n\t\tNVIDIA A30", [(None, BOTH)]),
        ("| GPU | Driver |\n|---|---|\n| A30 | 550.54.15 |", [("550.54.15", ["sm_80"])]),
        ("NVIDIA A30, 550.54.15\nT4, 550.54.15", [("550.54.15", ["sm_80", "sm_75"])]),
        ("host,name,compute_cap\nn1,A30,8.0\nTotal,,8.0", [(None, ["sm_80"])]),
        ("NVIDIA A30, 576.02", [("576.02", ["sm_80"])]),
        ("NVIDIA A30, 550.54.15, 560.94", [("550.54.15", ["sm_80"])]),  # and its watts
        (CSV + "1 MiB, 570.26, NVIDIA A30", [("535.54.03", BOTH), ("570.26", ["sm_80"])]),
        (
            "Tesla T4, 470.57.02\nTesla T4, 570.26",
            [("470.57.02", ["sm_75"]), ("570.26", ["sm_75"])],
        ),
    ],
)
def test_csv(text, expected):
    assert read(text + "\n") == expected


# Made up, in the layout of the program named.
LOGS = {
    "llama.cpp": (
        "ggml_cuda_init: found 2 CUDA devices:\n"
        "  Device 0: Tesla T4, compute capability 7.5, VMM: yes\n"
        "  Device 1: NVIDIA Z9, compute capability 7.5, VMM: yes\n"
        "build: 4393 (d79d8f39) with cc 11.4.0\n"
        "llama_model_load: using device CUDA0 (Tesla T4) - 14000 MiB free\nmain: done\n",
        (None, None, ["sm_75"] * 2),
    ),
    "TensorFlow": (
        "2025-01-07 10:11:12.5: I gpu_device.cc:2021] Created device /job:localhost/replica:0/"
        "task:0/device:GPU:0 with 22 MB memory:  -> device: 0, name: NVIDIA L4, pci bus id: "
        "0000:00:03.0, compute capability: 8.9\n",
        (None, None, ["sm_89"]),
    ),
    "PyTorch's warning": (
        "NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the current "
        "PyTorch installation.\nThe current PyTorch install supports CUDA capabilities sm_50 sm_90."
        "\n",
        (None, None, ["sm_120"]),
    ),
    "PyTorch's properties": (
        "_CudaDeviceProperties(name='Prototype', major=8, minor=6, total_memory=24253MB)\n",
        (None, None, ["sm_86"]),
    ),
    "Paddle": (
        "W0107 10:11:12.5 7 gpu_resources.cc:119] Please NOTE: device: 0, GPU Compute Capability: "
        "7.0, Driver API Version: 12.2, Runtime API Version: 11.8\n",
        (None, "12.2", ["sm_70"]),
    ),
    "CuPy": (
        "CUDA Build Version : 12090\nCUDA Driver Version : 12040\nDevice 0 Name : NVIDIA A30\n"
        "Device 0 Compute Capability : 80\n",
        (None, "12.4", ["sm_80"]),
    ),
    "an issue's form": (
        "OS: Ubuntu 22.04\nGPU: 2x RTX 3090\nDriver: 550.54.15\nPython: 3.11\nRAM: 64 GB\n",
        ("550.54.15", "12.4", ["sm_86"]),
    ),
    "a demand beside the GPU": (
        "GPU 0: Tesla V100-SXM2-16GB\nError: this kernel requires compute capability 8.0\n"
        "It also needs driver 550.\n",
        (None, None, ["sm_70"]),
    ),
    "llama.cpp on ROCm": (
        "  Device 0: AMD Radeon Graphics, gfx1151 (0x1151), VMM: no\n"
        "  Device 1: AMD Radeon Prototype, compute capability 10.3, VMM: no\n"
        "  ROCm0: AMD Radeon Graphics (1 MiB)\n",
        (None, None, ["gfx1151", None]),
    ),
    "the driver on its own line": (LIST + "470.57.02\n", ("470.57.02", "11.4", BOTH)),
    "gpustat": (
        "box  Mon Jan  1 10:00:00  470.57.02\n[0] Tesla T4 | 30'C |\n[1] NVIDIA A30 | 30'C |\n",
        ("470.57.02", "11.4", BOTH),
    ),
    "a line that looks like a row": ("Tesla T4, idle\nDevice: NVIDIA A30\n", (None, None, BOTH)),
    "a GPU that fell off the bus": (
        LIST + "Unable to determine the device handle for gpu 0000:03:00.0: Unknown Error\n",
        (None, None, [*BOTH, None]),
    ),
    "amd-smi static": (
        "".join(f"GPU: {n}\n  ASIC:\n    MARKET_NAME: AMD Instinct MI210\n" for n in range(2)),
        (None, None, ["gfx90a"] * 2),
    ),
    "a traceback beside the table": (
        "[rank0]: Using NVIDIA A30\n[rank1]: Traceback (most recent call last):\n"
        + table("NVIDIA A30"),
        ("535.54.03", "12.2", ["sm_80"]),
    ),
}


@pytest.mark.parametrize("program", LOGS)
def test_logs(tmp_path, program):
    text, expected = LOGS[program]
    assert readings(made_up.write(tmp_path / "log", text)) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        table("NVIDIA A30").replace("Default", "Prohibited"),
        QUERY.split("GPU 00000000:02")[0].replace("Tesla T4", "A30") + "Compute Mode : Prohibited",
        "<nvidia_smi_log><gpu><product_name>A30</product_name>"
        "<compute_mode>Prohibited</compute_mode></gpu></nvidia_smi_log>",
        "name, compute_mode\nNVIDIA A30, Prohibited\n",
    ],
    ids=["table", "query", "xml", "csv"],
)
def test_a_gpu_in_prohibited_mode_fails(text):
    assert checked(text) == "fails no-gpu"
    assert checked(run("machine", "--json", "-", input=text).stdout) == "fails no-gpu"
    assert checked(text.replace("Prohibited", "Default")) == "runs"


def test_pci_ids_of_the_latest_gpus():
    """Each id lies in a range that pci.ids gives to that chip."""
    ids = {"29bc": "sm_100", "2e13": "sm_121", "3041": "sm_107", "3200": "sm_103", "0001": None}
    text = "".join(f"01:00.0 3D controller: NVIDIA Corporation Device {id}\n" for id in ids)
    assert read(text) == [(None, list(ids.values()))]
