"""Many machines at once. The listings here are made up, in the layout of the real tools."""

import json

import pytest

import made_up
from command import document, is_sanitized, outcome, refusal, run

V100 = {"name": "Tesla V100-SXM2-32GB", "arch": "sm_70"}
A100 = {"name": "NVIDIA A100-SXM4-80GB", "arch": "sm_80"}
H100 = {"name": "NVIDIA H100 80GB HBM3", "arch": "sm_90"}


def line(name, *gpus, driver="570.86.15"):
    machine = {"name": name, "driver": driver, "gpus": gpus}
    return json.dumps({"schema": 1, "machines": [machine]}, separators=(",", ":")) + "\n"


FLEET = [line("v1", V100), line("a1", A100, A100), line("v2", V100), line("m1", A100, H100)]


@pytest.fixture
def check(tmp_path):
    code = made_up.fatbin(tmp_path / "code.fatbin", "sm_70 sm_80")
    return ("check", code, "--no-deps")


def verdicts(*arguments, **options):
    results = document(*arguments, **options)["results"]
    return sorted((r["machine"], r["gpu"]["arch"], outcome(r)) for r in results)


def listed(text):
    machines = document("machine", "-", input=text)["machines"]
    return {m["name"]: [gpu["arch"] for gpu in m["gpus"]] for m in machines}


def broken_by_srun(texts, labelled):
    """Each task's output in pieces of 64 bytes, taking turns."""
    return "".join(
        f"{task:2}: {piece.rstrip(chr(10))}\n" if labelled else piece
        for start in range(0, max(map(len, texts)), 64)
        for task, text in enumerate(texts)
        if (piece := text[start : start + 64])
    )


def test_every_way_to_collect_gives_each_node_its_results(check, tmp_path):
    expected = [
        ("a1", "sm_80", "runs"),
        ("m1", "sm_80", "runs"),
        ("m1", "sm_90", "fails no-kernel-image"),
        ("v1", "sm_70", "runs"),
        ("v2", "sm_70", "runs"),
    ]
    documents = [json.loads(text) for text in FLEET]
    for text in (
        "srun: job 7 queued and waiting for resources\n" + "".join(FLEET),
        "srun: job 7 has been allocated resources\n" + broken_by_srun(FLEET, labelled=True),
        "".join(json.dumps(one, indent=2, sort_keys=True) for one in documents),
        json.dumps(documents),
    ):
        assert verdicts(*check, "--on", "-", input=text) == expected
    files = [made_up.write(tmp_path / "fleet" / str(n), text) for n, text in enumerate(FLEET)]
    made_up.write(tmp_path / "fleet" / ".DS_Store", b"\0")
    assert verdicts(*check, "--on", tmp_path / "fleet") == expected
    assert verdicts(*check, *(f"--on={file}" for file in files)) == expected


def test_no_node_is_lost_in_silence(check, tmp_path):
    for text in (broken_by_srun(FLEET, labelled=False), FLEET[0][5:] + FLEET[1]):
        assert "srun --label" in refusal(*check, "--on", "-", input=text)
    made_up.write(tmp_path / "fleet" / "died", "")
    assert "died: is empty" in refusal(*check, "--on", tmp_path / "fleet")
    good = made_up.write(tmp_path / "fleet" / "good", FLEET[0])
    results = document(*check, "--on", tmp_path / "fleet")["results"]
    assert [result["verdict"] for result in results] == ["unknown", "runs"]
    assert "No such file" in refusal(*check, "--on", good, "--on", tmp_path / "mistyped")


def test_what_breaks_if_the_driver_is_upgraded(check):
    assert verdicts(*check, "--on", "-", "--driver", "590", input="".join(FLEET[:3])) == [
        ("a1", "sm_80", "runs"),
        ("v1", "sm_70", "fails driver-lacks-gpu"),
        ("v2", "sm_70", "fails driver-lacks-gpu"),
    ]


def test_the_report_is_grouped(check):
    fleet = [line(f"h{n}", H100) for n in range(500)] + [line("old", H100, driver="535.54.03")]
    text = run(*check, "--on", "-", input="".join(fleet + FLEET[:1])).stdout
    assert text.startswith("fails in 501 of 502 checks")
    assert "500 machines: h0, h1" in text
    assert text.count("error[no-kernel-image]") == 1
    assert text.count("\n") < 20


def test_the_output_of_pdsh_is_sorted_by_host():
    text = "n1: GPU 0: Tesla T4 (UUID: GPU-a)\nn2: GPU 0: NVIDIA L4 (UUID: GPU-b)\n"
    text += "n1: GPU 1: Tesla T4 (UUID: GPU-c)\n"
    assert listed(text) == {"n1": ["sm_75", "sm_75"], "n2": ["sm_89"]}


GRES = {
    "typed": ("gpu:a100:2(S:0,1),shard:8", ["sm_80"] * 2),
    "detected": ("gpu:tesla_v100-sxm2-32gb:no_consume:1", ["sm_70"]),
    "mixed": ("gpu:2080ti:1(IDX:0),gpu:l40s:1", ["sm_75", "sm_89"]),
    "mig": ("gpu:a100_3g.20gb:2", ["sm_80"]),
    "untyped": ("gpu:2", [None] * 2),
    "free-text": ("gpu:tesla:1", [None]),
    "login": ("(null)", []),
}


@pytest.mark.parametrize("gap", ["\n   ", " "])
def test_scontrol(check, gap):
    text = "".join(
        f"NodeName={name} Arch=x86_64{gap}Gres={gres}{gap}Reason=swap NodeName=x Gres=gpu:9\n"
        for name, (gres, _) in GRES.items()
    )
    assert listed(text) == {name: archs for name, (_, archs) in GRES.items()}
    by_node = {node: verdict for node, _, verdict in verdicts(*check, "--on", "-", input=text)}
    assert (by_node["typed"], by_node["untyped"]) == ("runs", "unknown")
    assert "login" not in by_node
    assert "1 node with no GPU" in run(*check, "--on", "-", input=text).stdout


SLURM_NODES = [  # names, their list, GRES, features, archs
    (["a08", "a09", "a10"], "a[08-10]", "gpu:4(S:0-1)", "ib,a100,80", ["sm_80"] * 4),
    (["v1", "vx"], "v1,vx", "gpu:v100:1", "a100", ["sm_70"]),
    (["sku"], "sku", "gpu:ampere:1", "GPU_SKU:A40,GPU_MEM:48GB", ["sm_86"]),
    (["either"], "either", "gpu:1", "a100,h100", [None]),
    (["r1n1", "r2n1"], "r[1-2]n1", "(null)", "(null)", []),
]
SLURM_LISTS = {
    "scontrol": "".join(
        f"NodeName={name}\n AvailableFeatures={features}\n Gres={gres}\n"
        for names, _, gres, features, _ in SLURM_NODES
        for name in names
    ),
    "sinfo": "PARTITION NODELIST GRES AVAIL_FEATURES\n"
    + "".join(f"{p} {n[1]} {n[2]} {n[3]}\n" for p in ("short*", "long") for n in SLURM_NODES),
    "scontrol --json": json.dumps(
        {
            "nodes": [
                {"name": name, "gres": gres.replace("(null)", ""), "features": features.split(",")}
                for names, _, gres, features, _ in SLURM_NODES
                for name in names
            ]
        }
    ),
    "sinfo --json": json.dumps(
        {
            "sinfo": [
                {"nodes": {"nodes": n[0]}, "gres": {"total": n[2]}, "features": {"total": n[3]}}
                for n in SLURM_NODES
            ]
        }
    ),
}


@pytest.mark.parametrize("form", SLURM_LISTS)
def test_slurms_lists_and_features(form):
    assert listed(SLURM_LISTS[form]) == {name: n[4] for n in SLURM_NODES for name in n[0]}


@pytest.mark.parametrize("form", ["scontrol --json", "sinfo --json"])
def test_slurms_json_that_is_cut_short_is_refused(form):
    assert "cut short" in refusal("machine", "-", input=SLURM_LISTS[form][:-40])


def test_sinfo_without_a_header_or_with_a_narrow_column():
    text = "gpu* n[1-2] gpu:t4:1\nm1 gpu:1\n"
    assert listed(text) == {"n1": ["sm_75"], "n2": ["sm_75"], "m1": [None]}
    assert listed("NODELIST GRES\nn1 gpu:a10\n") == {"n1": [None]}  # it may have been a100
    assert "100000 nodes" in refusal("machine", "-", input="n[1-999]x[1-999] gpu:t4:1\n")


def test_many_unknown_types_take_little_memory(check):
    text = "".join(f"NodeName=n{n} Gres=gpu:type{n}:1\n" for n in range(5000))
    limit = () if is_sanitized() else ("prlimit", f"--data={300 << 20}")
    process = run(*check, "--on", "-", input=text + "NodeName=last Gres=gpu:h100:1\n", prefix=limit)
    assert process.stdout.startswith("fails in 1 of 5001 checks")


def test_a_cluster_with_no_gpu_fails(check):
    text = "NodeName=login Gres=(null)\n"
    assert verdicts(*check, "--on", "-", input=text) == [("login", None, "fails no-gpu")]
    assert "more than 256" in refusal("machine", "-", input="NodeName=n Gres=gpu:1K\n")


def node(name, labels, capacity=None, provider=None):
    return {
        "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/arch": "arm64", **labels}},
        "spec": {"providerID": provider},
        "status": {"capacity": {"nvidia.com/gpu": capacity} if capacity else {}},
    }


def discovered(**labels):
    return {f"nvidia.com/{key.replace('_', '.')}": value for key, value in labels.items()}


def test_kubernetes():
    instance_type = "node.kubernetes.io/instance-type"
    new = discovered(gpu_product="Later", gpu_count="2", gpu_compute_major="9")
    new |= discovered(gpu_compute_minor="0")
    new["nvidia.com/cuda.driver-version.full"] = "550.107.02"
    new["nvidia.com/cuda.runtime-version.full"] = "12.4"
    old = discovered(gpu_product="Tesla-T4-SHARED", gpu_count="1", cuda_driver_major="535")
    old |= discovered(cuda_driver_minor="54", cuda_driver_rev="03")
    items = [
        node("new", new),
        node("old", old, capacity="4"),
        node("mig", discovered(gpu_product="A100-SXM4-40GB-MIG-1g.5gb", gpu_count="7")),
        node("gke", {"cloud.google.com/gke-accelerator": "nvidia-l4"}, capacity="1"),
        node("eks", {instance_type: "g5.xlarge"}, provider="aws:///zone/i-1"),
        node("bare", {}, capacity="1"),
        node("shared", {}, capacity="384"),
        node("sliced", {}) | {"status": {"capacity": {"nvidia.com/mig-1g.5gb": "7"}}},
        node("control", {instance_type: "m5.large"}, provider="aws:///zone/i-2"),
    ]
    text = json.dumps({"apiVersion": "v1", "items": items, "kind": "List"}, indent=4)
    assert listed(text) == {
        "new": ["sm_90"] * 2,
        "old": ["sm_75"],
        "mig": ["sm_80"],
        "gke": ["sm_89"],
        "eks": ["sm_86"],
        "bare": [None],
        "shared": [None],
        "sliced": [None],
        "control": [],
    }
    machines = document("machine", "-", input=text)["machines"]
    assert [(m["driver"], m["cuda"], m["cpu"]) for m in machines[:2]] == [
        ("550.107.02", "12.4", "aarch64"),
        ("535.54.03", "12.2", "aarch64"),
    ]
    assert listed(json.dumps(items[1])) == {"old": ["sm_75"]}
    pods = json.dumps({"apiVersion": "v1", "items": [{"kind": "Pod", "metadata": {}}]})
    assert "describes no machine" in refusal("machine", "-", input=pods)


def test_kubernetes_nodes_with_amd_gpus():
    labels = [{"amd.com/gpu.product-name": "AMD_Instinct_MI300X_OAM"}, {}]
    status = {"capacity": {"amd.com/gpu": "2"}}
    items = [{"metadata": {"name": "n", "labels": each}, "status": status} for each in labels]
    found = document("machine", "-", input=json.dumps({"items": items}))["machines"]
    assert [[gpu["arch"] for gpu in m["gpus"]] for m in found] == [["gfx942"] * 2, [None] * 2]
