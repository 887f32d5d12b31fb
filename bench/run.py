"""Runs the benchmarks: every bench_NAME.py here, or those that are named."""

import importlib
import sys
from pathlib import Path

from measure import Goal


def main() -> int:
    known = sorted(path.stem[len("bench_") :] for path in Path(__file__).parent.glob("bench_*.py"))
    missed = 0
    for name in sys.argv[1:] or known:
        goals: list[Goal] = importlib.import_module(f"bench_{name}").run()
        for goal in goals:
            print(f"{'met   ' if goal.met else 'MISSED'} {goal.text}", flush=True)
            missed += not goal.met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
