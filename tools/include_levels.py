"""Checks that each folder includes only folders of a lower level (docs/contributing.md), and that
no files include each other in a circle."""

import graphlib
import re
import sys
from pathlib import Path

LEVELS = [
    ["base"],
    ["model", "io"],
    ["tables"],
    ["formats", "paste", "archive", "python", "profiles", "trace"],
    ["facts"],
    ["scan"],
    ["loader"],
    ["plan"],
    ["load"],
    ["world"],
    ["find", "machine", "locks"],
    ["stamp", "rules", "report"],
    ["pick"],
    ["fix"],
    ["api"],
]
PUBLIC_HEADER = "gpuvet.h"
# These decide from facts alone. Not even through a header may they reach I/O or a reader.
DECIDERS = {"plan", "loader", "load", "rules"}
FOR_DECIDERS = {*DECIDERS, "base", "model", "tables"}
LOOKUPS = {
    "profiles/profiles.h",
    "scan/build_project.h",
    "scan/build_record.h",
    "scan/environment.h",
    "scan/file_cache.h",
    "scan/installed.h",
    "scan/lookup.h",
    "scan/python_modules.h",
    "scan/toolchain.h",
}


def allowed_in(folder: str) -> set[str]:
    if folder == "cli":
        return {PUBLIC_HEADER, "cli.h"}
    if folder in ("rules", "report"):  # they do no I/O
        return {folder, "base", "model", "tables"}
    level = next(number for number, folders in enumerate(LEVELS) if folder in folders)
    lower = {name for folders in LEVELS[:level] for name in folders}
    return lower | {folder} | ({PUBLIC_HEADER} if folder == "api" else set())


def includes_of(path: Path) -> list[str]:
    return re.findall(r'#\s*include "([^"]+)"', path.read_text())


def may_reach(included: str) -> bool:
    return included in LOOKUPS or included.split("/")[0] in FOR_DECIDERS


def circles(paths: list[Path]) -> list[str]:
    """A source file and its header count as one."""
    uses: dict[str, set[str]] = {}
    for path in paths:
        name = f"{path.parent.name}/{path.stem}"
        used = {included.removesuffix(".h") for included in includes_of(path)}
        uses.setdefault(name, set()).update(used - {name})
    found: list[str] = []
    while True:
        try:
            graphlib.TopologicalSorter({name: sorted(uses[name]) for name in uses}).prepare()
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            found.append("a circle of includes: " + " -> ".join(circle))
            uses[circle[0]].remove(circle[1])
        else:
            return found


def main() -> int:
    root = Path(__file__).parent.parent
    paths = sorted([*root.glob("src/*/*.[ch]"), *root.glob("cli/*.[ch]")])
    faults = [
        f"{path.relative_to(root)}: may not include {included}"
        for path in paths
        for included in includes_of(path)
        if included.split("/")[0] not in allowed_in(path.parent.name)
    ]
    faults += [
        f"{path.relative_to(root)}: would bring {included} to code that may not read files"
        for path in paths
        if path.parent.name in DECIDERS or f"{path.parent.name}/{path.name}" in LOOKUPS
        for included in includes_of(path)
        if not may_reach(included)
    ]
    faults += circles(paths)
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
