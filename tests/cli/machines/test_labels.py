"""No node is lost, whatever collected its output. The texts are made up, in the real layouts."""

import itertools
import json
import random

import pytest

from command import ROOT, document, run

MODELS = {"Tesla V100-SXM2-16GB": "sm_70", "NVIDIA A100-SXM4-80GB": "sm_80", "NVIDIA L4": "sm_89"}
DRIVERS = ["470.57.02", "550.54.15", "550.90.07"]
HOSTS = ["gpu1", "gpu2", "bigmem", "DGX-1", "n07.example.org", "gpu_03", "big_mem", "cuda1"]
FAILURES = ["bash: line 1: nvidia-smi: command not found", "Permission denied (publickey)."]


def table(gpus, driver):
    rows = [f"|  {n}  {gpu}   On  | 00000000:0{n}:00.0 Off |  0 |" for n, gpu in enumerate(gpus)]
    return ["+---+", f"| NVIDIA-SMI {driver}  Driver Version: {driver} |", "", *rows, "+---+"]


def saved(gpus, driver):
    machine = {"driver": driver, "gpus": [{"name": gpu} for gpu in gpus]}
    return [json.dumps({"schema": 1, "machines": [machine]}, separators=(",", ":"))]


TOOLS = {
    "table": table,
    "saved": saved,
    "csv": lambda gpus, driver: ["name, driver_version", *(f"{g}, {driver}" for g in gpus)],
    "bare csv": lambda gpus, driver: [f"{gpu}, {driver}" for gpu in gpus],
    "list": lambda gpus, driver: [
        *(f"GPU {n}: {gpu} (UUID: GPU-{n})" for n, gpu in enumerate(gpus)),
        f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {driver}  Fri May 31 09:35:42 UTC 2024",
    ],
}


def before_each_line(form):
    def collect(outputs):
        labelled = [[form.format(host) + line for line in lines] for host, lines in outputs.items()]
        turns = itertools.zip_longest(*labelled)
        return [line for turn in turns for line in turn if line is not None]

    return collect


def above(form):
    return lambda outputs: [
        line for host, lines in outputs.items() for line in (form.format(host), *lines)
    ]


LAUNCHERS = {
    "pdsh": before_each_line("{}: "),
    "pdsh in CI": before_each_line("2026-03-01T10:11:12.1234567Z {}: "),
    "kubectl": before_each_line("[{}] "),
    "torchrun": before_each_line("[{}]:"),
    "compose": before_each_line("{}  | "),
    "compose with times": before_each_line("{}  | 2026-03-01T10:11:12Z "),
    "journal": before_each_line("Mar 01 10:11:12 {} probe[77]: "),
    "ansible": above("{} | CHANGED | rc=0 >>"),
    "pssh": above("[1] 10:11:12 [SUCCESS] root@{}:22"),
    "dshbak": above("----------------\n{}\n----------------"),
    "tail": above("\n==> {} <=="),
    "a loop": above("===== {} ====="),
}


def nodes_of(text):
    machines = document("machine", "-", input=text)["machines"]
    assert len({machine["name"] for machine in machines}) == len(machines)
    return {
        m["name"]: None if "unread" in m else (m["driver"], [gpu["arch"] for gpu in m["gpus"]])
        for m in machines
    }


def made_up_cluster(rng, tool):
    """What each host prints, and what it has. The first can always be read."""
    outputs, expected = {}, {}
    for host in ["gpu0", *rng.sample(HOSTS, 3)]:
        gpus, driver = rng.choices(list(MODELS), k=rng.randint(1, 3)), rng.choice(DRIVERS)
        if outputs and rng.random() < 0.3:
            outputs[host], expected[host] = [rng.choice(FAILURES)], None
        else:
            outputs[host], expected[host] = tool(gpus, driver), (driver, [MODELS[g] for g in gpus])
    return outputs, expected


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_every_node_is_in_the_result(launcher):
    rng = random.Random(launcher)
    for tool in [*TOOLS.values()] * 2:
        outputs, expected = made_up_cluster(rng, tool)
        text = "\n".join(LAUNCHERS[launcher](outputs)) + "\n"
        assert nodes_of(text) == expected, text


@pytest.mark.parametrize("form", ["{}\t", "{}> ", "{} ", "{},"])
def test_a_label_of_any_form_is_known_by_what_follows_it(form):
    rng = random.Random(form)
    for tool in ("table", "saved", "list"):
        outputs, expected = made_up_cluster(rng, TOOLS[tool])
        text = "\n".join(before_each_line(form)(outputs)) + "\n"
        assert nodes_of(text) == expected, text


T4, OLD_T4 = "Tesla T4, 550.54.15\n", "Tesla T4, 470.57.02\n"
NEW, OLD = ("550.54.15", ["sm_75"]), ("470.57.02", ["sm_75"])
TASK = "standard input, task {}".format
TEXTS = {
    "clush -b": (
        f"-----\nn[08-09],m1 (3)\n-----\n{T4}-----\nn10\n-----\n{OLD_T4}"
        "clush: n[11-12] (2): exited with exit code 255\n",
        {"n08": NEW, "n09": NEW, "m1": NEW, "n10": OLD, "n11": None, "n12": None},
    ),
    "gaps in srun's labels": (
        f"1: {T4}3: {OLD_T4}srun: error: n4: task 4: Exited with exit code 9\n",
        {TASK(0): None, TASK(1): NEW, TASK(2): None, TASK(3): OLD, TASK(4): None},
    ),
    "frames with no digit": (
        f"==> east <==\n{T4}\n==> west <==\n\n==> south <==\nsh: nvidia-smi: not found\n",
        {"east": NEW, "west": None, "south": None},
    ),
    "padded labels": (f"00: {T4}01: {OLD_T4}", {TASK("00"): NEW, TASK("01"): OLD}),
    "hosts that are called like keys": (f"gpu: {T4}node: {OLD_T4}", {"gpu": NEW, "node": OLD}),
    "users": (f"root@n1: {T4}root@n2: timeout\n", {"root@n1": NEW, "root@n2": None}),
    "ansible -o": (
        "n1 | CHANGED | rc=0 | (stdout) NVIDIA L4, 550.54.15\\n" + T4,
        {"n1": ("550.54.15", ["sm_89", "sm_75"])},
    ),
    "numbered lines": (
        "".join(f"{n}: {line}\n" for n, line in enumerate(table(["Tesla T4"], "550.54.15"))),
        {"standard input": NEW},
    ),
    "srun without labels": (
        f"{T4}srun: error: n4: task 1: Exited with exit code 9\n",
        {"standard input": NEW, "n4": None},
    ),
    "pdsh's own complaint": (
        f"n1: {T4}pdsh@login: n2: ssh exited with exit code 255\n",
        {"n1": NEW, "n2": None},
    ),
    "prose around": (
        f"Summary: it fails\n\n```\nn1: {T4}n2: {OLD_T4}```\nThanks: Ada\n",
        {"n1": NEW, "n2": OLD},
    ),
    "an echoed name": (
        f"n1\n{T4}n2\n{FAILURES[0]}\nn3\n{OLD_T4}",
        {"n1": NEW, "n2": None, "n3": OLD},
    ),
    "grep": (f"n1.csv:{T4}n2.csv:{OLD_T4}", {"n1.csv": NEW, "n2.csv": OLD}),
    "a column of hosts": (
        f"host, name, driver_version\nn1, {T4}n2, ,\nn3, {OLD_T4}",
        {"n1": NEW, "n2": (None, []), "n3": OLD},
    ),
    "a playbook": (
        'ok: [n1] => {\n    "msg": "Tesla T4, 550.54.15"\n}\nfatal: [n2]: UNREACHABLE! => {}\n',
        {"n1": NEW, "n2": None},
    ),
    "labels within labels": (
        f"n1: [rank0]: {T4}n2: [rank1]: {OLD_T4}",
        {"n1, rank0": NEW, "n2, rank1": OLD},
    ),
    "a line that was cut short": (
        f"n1: {T4}n2: {saved(['Tesla T4'], '550.54.15')[0][:-9]}\n",
        {"n1": NEW, "n2": None},
    ),
}


@pytest.mark.parametrize("case", TEXTS)
def test_collected_texts(case):
    text, expected = TEXTS[case]
    assert nodes_of(text) == expected


def test_two_drivers_are_never_one_machine():
    """Even when their lines are mixed and have no labels."""
    outputs = {driver: table(["NVIDIA L4"], driver) for driver in DRIVERS[1:]}
    text = "\n".join(before_each_line("")(outputs))
    assert [driver for driver, _ in nodes_of(text).values()] == DRIVERS[1:]
    text = saved(["NVIDIA L4"], DRIVERS[0])[0] + "\n" + "\n".join(table(["NVIDIA L4"], DRIVERS[1]))
    assert [driver for driver, _ in nodes_of(text).values()] == DRIVERS[:2]


def test_a_node_that_was_not_read_is_unknown_and_the_others_are_judged():
    text = f"n1: NVIDIA A100, 550.54.15\nn2: {FAILURES[0]}\n"
    check = ("check", ROOT / "examples/saxpy.fatbin", "--on", "-")
    for given in (text, run("machine", "--json", "-", input=text).stdout):
        for options in ((), ("--gpu", "H100"), ("--ignore", "no-kernel-image")):
            judged, unread = document(*check, *options, input=given)["results"]
            assert (judged["verdict"], unread["verdict"]) == ("runs", "unknown")
            assert "command not found" in unread["findings"][0]["message"]
    assert document(*check, "--gpu", "H100", "--driver", "570", input=text)["verdict"] == "runs"
    assert "command not found" not in run("machine", "--json", "--redact", "-", input=text).stdout
