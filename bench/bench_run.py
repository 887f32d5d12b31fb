"""What `gpuvet run` adds to a healthy command."""

import os
import statistics
import subprocess
import sys
from collections.abc import Iterator

from measure import GPUVET, MACHINE, Command, Cost, measure, median, run_once
from packages import fetch
from table import Row, duration, judged

RUNS, ROUNDS = 15, 7
CHILDREN = "import subprocess\nfor _ in range(1000): subprocess.run(['/bin/echo'])"


def in_turns(*commands: Command) -> list[Cost]:
    """A few percent is less than a machine drifts between two series of runs."""
    rounds = [[run_once(command) for command in commands] for _ in range(RUNS + 1)]
    return [median(costs) for costs in zip(*rounds[1:])]


def cpu_seconds_on_one_core(*commands: Command) -> list[float]:
    """They run at once and share the core, so whatever slows one slows the others as much."""
    core = str(min(os.sched_getaffinity(0)))
    children = [
        subprocess.Popen(["taskset", "--cpu-list", core, *command], stdout=subprocess.DEVNULL)
        for command in commands
    ]
    times = []
    for child in children:
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, child.args)
        times.append(usage.ru_utime + usage.ru_stime)
    return times


def beside_plain(title: str, command: Command) -> Row:
    """A second untraced run shows the method's own error."""
    traced: Command = [GPUVET, "run", "--", *command]
    rounds = [cpu_seconds_on_one_core(command, traced, command) for _ in range(ROUNDS)]
    added = statistics.median(ours / plain - 1 for plain, ours, _ in rounds)
    error = statistics.median(again / plain - 1 for plain, _, again in rounds)
    cells = {
        "Command": f"`run` {title}",
        "CPU time": duration(statistics.median(times[1] for times in rounds)),
        "Without gpuvet": duration(statistics.median(times[0] for times in rounds)),
        "Added": f"{added:.1%}",
        "Between two untraced runs": f"{error:.1%}",
    }
    return judged(cells, "5%", added <= 0.05)


def run() -> Iterator[Row]:
    prefix = fetch("torch-environment")
    torch: Command = [prefix / "bin" / "python", "-c", "import torch"]
    children: Command = [sys.executable, "-c", CHILDREN]
    plain, for_a_gpu = in_turns(torch, [GPUVET, "run", *MACHINE, "--", *torch])
    yield beside_plain("`import torch`", torch)
    yield beside_plain("1,000 children", children)
    check = measure([GPUVET, "check", prefix, *MACHINE], runs=RUNS)
    added = for_a_gpu.seconds - plain.seconds
    cells = {
        "Command": "`run --gpu` `import torch`",
        "Added time": duration(added),
        "`check`": duration(check.seconds),
    }
    yield judged(cells, "one `check`", added <= check.seconds)
