"""`gpuvet run` in the real cases, and its record as the planner's oracle."""

import json
import os
import re
import shlex
import subprocess

from command import GPUVET, assert_follows_schema, document
from inside_case import inside

# Runs the oracle, and imports each module that is named in a process of its own, forked from it.
IMPORTS = """
import glob, importlib, os, runpy, sys
runpy.run_path(os.path.abspath("oracle.py"), run_name="__main__")
for module in sys.argv[1:]:
    if os.fork() == 0:
        try:
            importlib.import_module(module)
            with open(module + ".record", "wb") as copy:
                for part in glob.glob(os.environ["_GPUVET_RECORD"] + "/*"):
                    copy.write(open(part, "rb").read())
            with open(module + ".pids", "w") as pids:
                print(os.getpid(), os.getppid(), file=pids)
        except BaseException as error:
            print("import", module, "raises", repr(error)[:200], flush=True)
        os._exit(0)
    os.wait()
os._exit(0)
"""


def python_in(case, folder, state, home, driver, *arguments, under=()):
    (home / "oracle.py").write_text(case["oracle"])
    options = inside(folder, state, home, driver)
    command = [*options.pop("prefix"), *under, folder / state / "bin" / "python", "-B", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def traced_oracle(case, check, folder, home, driver):
    """The answer, and the check that it is held to. A program that fails does fail."""
    under = [GPUVET, "run", *shlex.split(check["args"]), "-o", home / "run.json", "--"]
    done = python_in(case, folder, check["on"], home, driver, "oracle.py", under=under)
    plain = python_in(case, folder, check["on"], home, driver, "oracle.py")
    assert done.returncode == plain.returncode, done.stderr
    answer = json.loads((home / "run.json").read_text())
    assert_follows_schema("run", answer)
    if done.returncode and "names" in check:
        findings = answer["results"][0]["findings"]
        assert any(f["package"] for f in findings if f["severity"] != "note"), findings
        return answer, {**check, "verdict": check["verdict"] + "|fails"}
    if not done.returncode and check["verdict"] == "runs|jit":
        assert not answer["has_problem"], done.stderr
    return answer, check


def certain_loads(folder, state, home):
    """For each module, the rows of each tree of files that the plan says its import must load."""
    answer = document("inspect", "--tree", folder / state, **inside(folder, state, home))
    loads = {}
    for tree in answer["tree"]:
        if tree["loaded_by_import"]:
            rows = tree["loads"] or [{"path": tree["entry"]}]
            loads.setdefault(tree["loaded_by_import"], []).append(rows)
    return loads


def opened_files(home, module):
    """By the reading of src/trace/events.h here, and not by gpuvet's."""
    pids = (home / f"{module}.pids").read_text().split()
    events = re.findall(rb"\nO(\d+)\0([^\0]*)\0", (home / f"{module}.record").read_bytes())
    return [os.fsdecode(path) for pid, path in events if pid.decode() in pids]


def plan_against_record(case, folder, state, home, driver):
    """Each file that is certain to load does, and no library loads from another place."""
    loads = certain_loads(folder, state, home)
    under = [GPUVET, "run", "--"]
    done = python_in(case, folder, state, home, driver, "-c", IMPORTS, *loads, under=under)
    print(done.stdout)
    if done.returncode:
        yield f"the oracle fails: {done.stderr[-500:]}"
        return
    for module, trees in loads.items():
        if not (home / f"{module}.pids").exists():  # the plan promises that it loads them or raises
            continue
        opened = opened_files(home, module)
        real, names = set(map(os.path.realpath, opened)), set(map(os.path.basename, opened))
        print(f"{state}: import {module}: {len(trees)} certain files, of {len(real)} opened")
        for root, *rest in trees:  # the driver's own libraries have no path
            needed = [row for row in rest if os.path.basename(row["path"] or "") in names]
            for path in {row["path"] for row in (root, *needed) if row["path"]}:
                if os.path.realpath(driver / path) not in real:
                    yield f"import {module} does not open {path}"
