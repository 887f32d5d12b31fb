"""What 10,000 nodes add to a check of one, in each form that describes a cluster."""

import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import GPUVET, ROOT, measure
from table import Row, duration, judged, memory

NODES = 10_000
GOAL_SECONDS = 1
EXAMPLE = ROOT / "examples" / "saxpy.fatbin"
MODELS = [("NVIDIA A100-SXM4-80GB", 80), ("NVIDIA H100 80GB HBM3", 90), ("NVIDIA L40S", 89)]
DRIVERS = ["535.183.01", "550.127.05", "570.86.15", "580.95.05"]


def saved(node: int) -> str:
    name, arch = MODELS[node % len(MODELS)]
    gpus = [
        {"name": name, "arch": f"sm_{arch}", "uuid": f"GPU-{node:08x}-0000-0000-0000-{n:012x}"}
        for n in range(8)
    ]
    machine = {"name": f"node{node}", "driver": DRIVERS[node % len(DRIVERS)], "cuda": None}
    document = {
        "schema": 1,
        "machines": [{**machine, "cpu": "x86_64", "glibc": "2.35", "gpus": gpus}],
    }
    return json.dumps(document, separators=(",", ":")) + "\n"


def scontrol(node: int) -> str:
    model = MODELS[node % len(MODELS)][0].lower().replace(" ", "_")
    others = "   CPUAlloc=0 CPUEfctv=128 CPUTot=128 CPULoad=0.01\n" * 16
    return f"NodeName=node{node} Arch=x86_64\n   Gres=gpu:{model}:8(S:0-1)\n{others}\n"


def kubernetes(node: int) -> str:
    """With 40 labels and no list of images, which a real node adds."""
    labels = {f"feature.node.kubernetes.io/cpu-cpuid.F{n}": "true" for n in range(37)}
    labels["nvidia.com/gpu.product"] = MODELS[node % len(MODELS)][0].replace(" ", "-")
    labels["nvidia.com/gpu.count"] = "8"
    labels["nvidia.com/cuda.driver-version.full"] = DRIVERS[node % len(DRIVERS)]
    return json.dumps({"kind": "Node", "metadata": {"name": f"node{node}", "labels": labels}})


def write_cluster(path: Path, describe: Callable[[int], str], count: int) -> Path:
    nodes = [describe(node) for node in range(count)]
    if path.name == "folder":
        path.mkdir(exist_ok=True)
        for number, text in enumerate(nodes):
            (path / f"{number}.json").write_text(text)
    elif describe is kubernetes:
        path.write_text(f'{{"apiVersion": "v1", "items": [{",".join(nodes)}]}}')
    else:
        path.write_text("".join(nodes))
    return path


def run() -> Iterator[Row]:
    forms = {"srun": saved, "folder": saved, "scontrol": scontrol, "kubectl": kubernetes}
    with tempfile.TemporaryDirectory() as scratch:
        for form, describe in forms.items():
            path = Path(scratch) / form
            command = [GPUVET, "check", str(EXAMPLE), "--json", "--on", str(path)]
            write_cluster(path, describe, 1)
            one = measure(command, runs=5)
            write_cluster(path, describe, NODES)
            many = measure(command, runs=5)
            cells = {
                "Form": form,
                "One node": duration(one.seconds),
                f"{NODES:,} nodes": duration(many.seconds),
                "Memory": memory(many),
            }
            yield judged(
                cells, f"{GOAL_SECONDS} s more", many.seconds - one.seconds <= GOAL_SECONDS
            )
