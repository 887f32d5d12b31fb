"""Lays the Python package out as a wheel does, around the program under test."""

import importlib
import shutil
import sys
from pathlib import Path

from command import GPUVET, ROOT


def install(site):
    shutil.copytree(ROOT / "python" / "gpuvet", site / "gpuvet")
    (site / "gpuvet" / "bin").mkdir()
    (site / "gpuvet" / "bin" / "gpuvet").symlink_to(Path(GPUVET).absolute())
    return site


def imported_from(site):
    for name in [name for name in sys.modules if name.partition(".")[0] == "gpuvet"]:
        del sys.modules[name]
    sys.path.insert(0, str(site))
    try:
        return importlib.import_module("gpuvet")
    finally:
        sys.path.remove(str(site))
