"""What `gpuvet run` adds to a healthy command."""

import sys
from collections.abc import Iterator

from measure import GPUVET, MACHINE, Command, Cost, measure, median, run_once
from packages import fetch
from table import Row, duration, judged

RUNS = 15
CHILDREN = "import subprocess\nfor _ in range(1000): subprocess.run(['/bin/echo'])"


def in_turns(*commands: Command) -> list[Cost]:
    """A few percent is less than a machine drifts between two series of runs."""
    rounds = [[run_once(command) for command in commands] for _ in range(RUNS + 1)]
    return [median(costs) for costs in zip(*rounds[1:])]


def beside_plain(title: str, ours: Cost, plain: Cost) -> Row:
    added = ours.cpu_seconds / plain.cpu_seconds - 1
    cells = {
        "Command": f"`run` {title}",
        "CPU time": duration(ours.cpu_seconds),
        "Without gpuvet": duration(plain.cpu_seconds),
        "Added": f"{added:.1%}",
    }
    return judged(cells, "5%", added <= 0.05)


def run() -> Iterator[Row]:
    prefix = fetch("torch-environment")
    torch: Command = [prefix / "bin" / "python", "-c", "import torch"]
    children: Command = [sys.executable, "-c", CHILDREN]
    plain, ours, for_a_gpu = in_turns(
        torch, [GPUVET, "run", "--", *torch], [GPUVET, "run", *MACHINE, "--", *torch]
    )
    yield beside_plain("`import torch`", ours, plain)
    yield beside_plain("1,000 children", *in_turns([GPUVET, "run", "--", *children], children))
    check = measure([GPUVET, "check", prefix, *MACHINE], runs=RUNS)
    added = for_a_gpu.seconds - plain.seconds
    cells = {
        "Command": "`run --gpu` `import torch`",
        "Added time": duration(added),
        "`check`": duration(check.seconds),
    }
    yield judged(cells, "one `check`", added <= check.seconds)
