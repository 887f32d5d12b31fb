"""AMD GPUs by name, in pasted text, and in the kernel's topology."""

import json
import random

import pytest

import made_up
import made_up_amd as amd
import mock_driver
from command import document, errors, outcome, refusal, run

ROCMINFO = """ROCk module is loaded
==========
HSA Agents
==========
*******
Agent 1
*******
  Name:                    AMD Ryzen 9 7950X 16-Core Processor
  Marketing Name:          AMD Ryzen 9 7950X 16-Core Processor
*******
Agent 2
*******
  Name:                    gfx90a
  Uuid:                    GPU-0123456789abcdef
  Marketing Name:          AMD Instinct MI210
  ISA Info:
    ISA 1
      Name:                    amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack+
*******
Agent 3
*******
  Name:                    gfx1036
  Uuid:                    GPU-XX
  Marketing Name:          AMD Radeon Graphics
  ISA Info:
    ISA 1
      Name:                    amdgcn-amd-amdhsa--gfx1036
    ISA 2
      Name:                    amdgcn-amd-amdhsa--gfx10-3-generic
*** Done ***
"""
MI210 = {
    "name": "AMD Instinct MI210",
    "arch": "gfx90a",
    "target": "gfx90a:sramecc+:xnack+",
    "uuid": "GPU-0123456789abcdef",
}
BUILT_IN = {"name": "AMD Radeon Graphics", "arch": "gfx1036"}
SMI_LIST = "GPU 0: NVIDIA GeForce RTX 4090 (UUID: GPU-1)\n"


@pytest.fixture
def code(tmp_path):
    return amd.code_file(tmp_path / "k.hipfb", "gfx90a:xnack- gfx1030")


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    return amd.build_probe(tmp_path_factory.mktemp("probe"))


def results(path, description, *options):
    return document("check", path, "--on", "-", *options, input=description)["results"]


def gpus(text):
    (machine,) = document("machine", "-", input=text)["machines"]
    return machine["gpus"]


def test_names(code):
    names = {
        "mi300x": "gfx942",
        "AMD Instinct MI300X VF": "gfx942",
        "AMD Instinct MI250X/MI250": "gfx90a",
        "Radeon RX 7900 XTX": "gfx1100",
        "rx7800xt": "gfx1101",
        "RX 7700S": "gfx1102",
        "6700 XT": "gfx1031",
        "RX 6800": "gfx1030",
        "RX 6800M": "gfx1031",
        "AMD Radeon PRO W7900 Dual Slot": "gfx1100",
        "AMD Radeon 780M Graphics": "gfx1103",
        "GTX 780M": "sm_30",
        "GFX90A": "gfx90a",
        "aws:g4ad.xlarge": "gfx1011",
    }
    found = document("check", code, "--gpu", ",".join(names))["results"]
    assert [result["gpu"]["arch"] for result in found] == list(names.values())
    found = document("check", code, "--gpu", "gfx90a:xnack- gfx90a:xnack+")["results"]
    assert [(r["gpu"]["target"], r["verdict"]) for r in found] == [
        ("gfx90a:xnack-", "runs"),
        ("gfx90a:xnack+", "fails"),
    ]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("AMD Radeon Graphics", "ambiguous"),
        ("Radeon Vega 8", "ambiguous"),
        ("MI250X MI300X", "ambiguous"),
        ("RX 7900Z", "unknown"),
        ("780M", "Radeon 780M"),
        ("MI-260", "unknown AMD GPU"),
        ("gfx90b", "unknown"),
        ("gfx11-generic", "one GPU"),
        ("gfx1100:xnack+", "does not have"),
    ],
)
def test_bad_names(code, name, cause):
    assert cause in refusal("check", code, "--gpu", name)


def test_rocminfo_as_people_paste_it(code):
    quoted = "".join(f"> {line}\r\n" for line in ROCMINFO.splitlines())
    for text in (ROCMINFO, f"Here it is:\n```\n{ROCMINFO}```", quoted):
        assert gpus(text) == [MI210, BUILT_IN]
    grepped = "".join(line for line in ROCMINFO.splitlines(True) if "gfx" in line)
    assert [gpu.get("target", gpu["arch"]) for gpu in gpus(grepped)] == [MI210["target"], "gfx1036"]
    saved = run("machine", "-", "--json", input=ROCMINFO).stdout
    assert gpus(saved) == [MI210, BUILT_IN]
    for text in (ROCMINFO, saved):
        assert "HSA_XNACK=0" in errors(results(code, text)[0])[0]["fix"]
    assert [r["verdict"] for r in results(code, ROCMINFO.partition("Agent 2")[0])] == ["unknown"]


def test_other_descriptions(code):
    line = "GPU models and configuration: %s\n"
    (gpu,) = gpus(line % "AMD Instinct MI250X (gfx90a:sramecc+:xnack-)")
    assert gpu["target"] == "gfx90a:sramecc+:xnack-"
    assert gpus(line % "Radeon RX 7900 XTXNoGCNArchNameOnOldPyTorch")[0]["arch"] == "gfx1100"
    (result,) = results(code, line % "AMD Radeon Graphics")
    assert result["verdict"] == "unknown"
    assert "rocminfo" in result["findings"][0]["fix"]
    nodes = amd.CPU_NODE + amd.node(90010) + amd.node(110001)
    assert [gpu["arch"] for gpu in gpus(nodes)] == ["gfx90a", "gfx1101"]


def test_changed_text_gives_a_machine_or_a_refusal(tmp_path):
    seeded = random.Random(9)
    statuses = set()
    for text in [ROCMINFO.encode(), amd.node(90010).encode()] * 60:
        data = bytearray(text[: seeded.randrange(len(text) + 200)])
        for _ in range(seeded.randrange(12) if data else 0):
            data[seeded.randrange(len(data))] = seeded.choice(b"gfx0199a:+- \n\xff")
        statuses.add(run("machine", made_up.write(tmp_path / "paste", bytes(data))).returncode)
    assert statuses == {0, 2}


def test_a_fleet_of_both_vendors(code):
    nodes = "".join(
        f"NodeName={name} Arch=x86_64\n Gres=gpu:{kind}:4\n"
        for name, kind in (("a", "mi210"), ("b", "gfx942"), ("c", "a100"))
    )
    found = {r["machine"]: outcome(r) for r in results(code, nodes)}
    assert found == {"a": "runs", "b": "fails no-kernel-image", "c": "fails no-kernel-image"}


def test_one_box_with_both_vendors_judges_each_input_on_its_own(code, tmp_path):
    cuda = made_up.fatbin(tmp_path / "k.fatbin", "sm_89")
    box = made_up.write(tmp_path / "box.txt", SMI_LIST + "Name: gfx1030\n")
    found = document("check", cuda, code, "--on", box)["results"]
    assert [(r["gpu"]["arch"], r["verdict"]) for r in found] == [
        ("sm_89", "runs"),
        ("gfx1030", "runs"),
    ]
    table = run("check", cuda, code, "--on", box, "--format", "markdown").stdout.splitlines()
    assert [line.split("|")[2:4] for line in table[4:6]] == [[" runs ", "  "], ["  ", " runs "]]
    old = made_up.fatbin(tmp_path / "old.fatbin", "sm_70")
    (result,) = document("check", old, "--on", box)["results"]
    assert "no code for sm_89" in errors(result)[0]["message"]


@pytest.fixture
def three(tmp_path):
    nodes = [amd.node(100301, number) for number in (1, 2, 3)]
    return amd.system(tmp_path / "root", *[amd.CPU_NODE] * 9, *nodes)  # node 10 follows node 9


def visible(probe, root, **env):
    devices = probe("devices", root, **env)["devices"][1:]
    assert [device["name"] for device in devices] == [f"GPU:{n}" for n in range(len(devices))]
    return [device["physical_id"] for device in devices]


def test_properties(probe, three):
    known = {k: v for k, v in probe("devices", three)["devices"][1].items() if v is not None}
    assert known == {
        "name": "GPU:0",
        "type": "GPU",
        "vendor": "AMD",
        "physical_id": 0,
        "uuid": "GPU-1111111111111111",
        "pci_bus_id": "0000:01:00.0",
        "arch": "gfx1031",
        "num_cores": 96,
        "memory_size": 64 << 30,
    }


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({}, [0, 1, 2]),
        ({"ROCR_VISIBLE_DEVICES": "2,GPU-11"}, [2, 0]),
        ({"ROCR_VISIBLE_DEVICES": "1,1,2"}, [1]),
        ({"ROCR_VISIBLE_DEVICES": "1,7,2"}, [1]),
        ({"ROCR_VISIBLE_DEVICES": ""}, []),
        ({"HIP_VISIBLE_DEVICES": "1,1,2"}, [1, 2]),
        ({"HIP_VISIBLE_DEVICES": "2,01,0"}, [2]),
        ({"ROCR_VISIBLE_DEVICES": "2,1", "HIP_VISIBLE_DEVICES": "1"}, [1]),
        ({"CUDA_VISIBLE_DEVICES": "2"}, [2]),
        ({"CUDA_VISIBLE_DEVICES": "2", "HIP_VISIBLE_DEVICES": "0"}, [0]),
    ],
)
def test_visible_devices(probe, three, env, expected):
    assert visible(probe, three, **env) == expected


@pytest.mark.parametrize(
    ("env", "expected", "words"),
    [
        ({}, ["fails no-kernel-image"], "10.3.0"),
        ({"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}, ["runs"], "does not prove"),
        ({"HSA_OVERRIDE_GFX_VERSION_9": "10.3.0"}, ["runs", "fails no-kernel-image"], "prove"),
        ({"HSA_OVERRIDE_GFX_VERSION": "gfx1030"}, ["fails no-gpu"], "three numbers"),
        ({"HIP_VISIBLE_DEVICES": "3"}, ["fails no-gpu"], "HIP_VISIBLE_DEVICES=3 hides"),
    ],
)
def test_a_saved_machine_keeps_its_settings(probe, three, code, env, expected, words):
    saved = json.dumps(probe("machine", three, **env))
    found = results(code, saved)
    assert [outcome(result) for result in found] == expected
    assert words in json.dumps(found[0]["findings"])
    assert document("machine", "-", input=saved) == json.loads(saved)


def test_modes(probe, tmp_path):
    root = amd.system(
        tmp_path, amd.node(90006, 1, 0x04000000), amd.node(90006, 2), amd.node(110000)
    )
    (machine,) = probe("machine", root, HSA_XNACK="1")["machines"]
    assert [gpu.get("target") for gpu in machine["gpus"]] == [
        "gfx906:sramecc+:xnack+",
        "gfx906:sramecc-:xnack+",
        None,
    ]


def test_devices_that_cannot_be_opened(probe, three, code):
    (three / "dev/dri/renderD128").unlink()
    assert visible(probe, three, ROCR_VISIBLE_DEVICES="0") == [1]
    (three / "dev/kfd").unlink()
    (finding,) = errors(results(code, json.dumps(probe("machine", three)))[0])
    assert (finding["rule"], "--device /dev/kfd" in finding["fix"]) == ("no-gpu", True)


def test_no_gpu_for_rocm_software(probe, tmp_path, code):
    (finding,) = errors(results(code, json.dumps(probe("machine", tmp_path)))[0])
    assert "no AMD GPU" in finding["message"]


def test_a_gpu_in_the_cpu_does_not_disturb_cuda(probe, tmp_path):
    root = amd.system(tmp_path / "root", amd.node(100306))
    env = mock_driver.environment(mock_driver.build(tmp_path / "driver"), [mock_driver.A100])
    listing = probe("devices", root, **env)
    assert [device["arch"] for device in listing["devices"][1:]] == ["sm_80"]
    assert [device["arch"] for device in listing["hidden"]] == ["gfx1036"]
    cuda = made_up.fatbin(tmp_path / "k.fatbin", "sm_80")
    assert [outcome(r) for r in results(cuda, json.dumps(probe("machine", root, **env)))] == [
        "runs"
    ]


def faults(path, description):
    return [
        [(f["rule"], f["message"], f["fix"]) for f in errors(result)]
        for result in results(path, description)
    ]


@pytest.mark.parametrize(
    "nvidias",
    [
        SMI_LIST,
        "Failed to initialize NVML: Driver/library version mismatch\n",
        "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.\n",
    ],
)
def test_pasted_answers_for_nvidia_are_as_without_amds_gpu(tmp_path, nvidias):
    cuda = made_up.fatbin(tmp_path / "k.fatbin", "sm_70")
    both = nvidias + "Name: gfx1036\n"
    saved = run("machine", "-", "--json", input=both).stdout
    assert faults(cuda, both) == faults(cuda, saved) == faults(cuda, nvidias)


def test_software_for_no_gpu_is_judged_once(tmp_path):
    (result,) = results(made_up.library(tmp_path / "libcpu.so"), SMI_LIST + "Name: gfx1036\n")
    assert (result["gpu"]["arch"], result["verdict"]) == ("sm_89", "cpu-only")


@pytest.mark.parametrize("hip", ["0", ""])
def test_a_hidden_nvidia_gpu_is_the_cause_for_cuda(probe, tmp_path, hip):
    env = mock_driver.environment(mock_driver.build(tmp_path / "driver"), [mock_driver.A100], [])
    env.update(CUDA_VISIBLE_DEVICES="", HIP_VISIBLE_DEVICES=hip)
    cuda = made_up.fatbin(tmp_path / "k.fatbin", "sm_80")
    alone = probe("machine", amd.system(tmp_path / "alone"), **env)
    beside = probe("machine", amd.system(tmp_path / "beside", amd.node(100306)), **env)
    assert "CUDA_VISIBLE_DEVICES" in faults(cuda, json.dumps(alone))[0][0][1]
    assert faults(cuda, json.dumps(beside)) == faults(cuda, json.dumps(alone))


def test_cuda_software_is_not_sent_to_the_render_group(probe, three, tmp_path):
    (three / "dev/kfd").unlink()
    cuda = made_up.fatbin(tmp_path / "k.fatbin", "sm_80")
    (finding,) = errors(results(cuda, json.dumps(probe("machine", three)))[0])
    assert "no NVIDIA GPU" in finding["message"]


def saved_machine(*cards, **keys):
    return json.dumps({"schema": 1, "machines": [{"gpus": cards, **keys}]})


def test_an_nvidia_card_with_no_driver_does_not_disturb_rocm(code):
    box = saved_machine({}, {"arch": "gfx1030"}, driver_status="absent")
    assert [(r["gpu"]["arch"], r["verdict"]) for r in results(code, box)] == [("gfx1030", "runs")]


def test_a_hidden_amd_gpu_is_named_for_rocm(code):
    box = saved_machine({"arch": "sm_89"}, {"arch": "gfx1030", "hidden": True})
    (finding,) = errors(results(code, box)[0])
    assert all(word in finding["fix"] for word in ("CUDA build", "gfx1030", "/dev/kfd"))


def test_grepped_properties_keep_every_gpu():
    versions = [0, 100306, 110000]
    bare = "".join(f"gfx_target_version {version}\n" for version in versions)
    named = "".join(
        f"/sys/class/kfd/kfd/topology/nodes/{node}/properties:gfx_target_version {version}\n"
        for node, version in enumerate(versions)
    )
    for text in (bare, bare.partition("\n")[2], named):
        assert [gpu["arch"] for gpu in gpus(text)] == ["gfx1036", "gfx1100"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ROCk module is NOT loaded, possibly no GPU devices\n", "amdgpu"),
        (
            "ROCk module is loaded\nUnable to open /dev/kfd read-write: Permission denied\n",
            "render",
        ),
    ],
)
def test_a_failed_rocminfo_is_refused_with_its_cause(text, cause):
    assert cause in refusal("machine", "-", input=text)
