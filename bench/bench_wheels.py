"""Whole wheels, beside `unzip -t`."""

from archives import fetch_wheel
from measure import GPUVET, Goal, faster, measure


def run() -> list[Goal]:
    goals = []
    for name in ("xformers", "vllm", "torch"):
        path = fetch_wheel(name)
        peer = measure(["unzip", "-tq", path], runs=1)
        ours = measure([GPUVET, "inspect", path], runs=3)
        goals.append(faster(f"inspect the {name} wheel", ours, peer, 1.5, 128))
    return goals
