"""The blocks of docs/gate.md, and a project to try them in."""

import os
import re
from pathlib import Path

import made_up
import made_up_archives as pack
from command import GPUVET, ROOT

BLOCKS = re.findall(r"```(?:toml|yaml)\n(.*?)```", (ROOT / "docs/gate.md").read_text(), re.DOTALL)
POLICY, WAIVERS, CIBUILDWHEEL, WORKFLOW, HOOK = BLOCKS
PATH = f"{Path(GPUVET).absolute().parent}:{os.environ['PATH']}"
# The targets of a wheel, and the status of a gate for the A100 and the H100.
BUILDS = [("sm_80 sm_90", 0), ("sm_90", 1)]


def project(folder, targets, settings=POLICY):
    """Returns the wheel, which is in dist."""
    made_up.write(folder / "pyproject.toml", settings)
    (folder / "dist").mkdir()
    code = made_up.library(folder / "build" / "_C.so", targets)
    return pack.wheel(folder / "dist", "ops", {"ops/_C.so": code})
