"""The commands of docs/gate.md pass a good wheel, and stop a bad one."""

import json
import re
import subprocess

import pytest

import made_up
import made_up_archives as pack
import recipes
from command import ROOT, document


@pytest.mark.parametrize(("targets", "status"), recipes.BUILDS)
def test_commands(tmp_path, targets, status):
    wheel = recipes.project(tmp_path, targets)
    steps = re.findall(r"run: (gpuvet .*)", recipes.WORKFLOW)
    (audit,) = re.findall(r'audit-command = "(.*)"', recipes.CIBUILDWHEEL)
    env = {"PATH": recipes.PATH, "GITHUB_STEP_SUMMARY": "summary.md"}
    statuses = [
        subprocess.run(["bash", "-e", "-c", command], cwd=tmp_path, env=env).returncode
        for command in [*steps, audit.format(wheel=wheel, package=tmp_path)]
    ]
    assert statuses == [status] * 4
    assert ("**fails**" in (tmp_path / "summary.md").read_text()) == bool(status)
    assert len(json.loads((tmp_path / "gpuvet.sarif").read_text())["runs"][0]["results"]) == status


@pytest.mark.parametrize(("driver", "status"), [("580", 0), ("525", 1)])
def test_the_hook_on_a_real_project(tmp_path, driver, status):
    """Its torch is built for CUDA 13, which NVIDIA documents from driver 580."""
    project = (ROOT / "examples/project/pyproject.toml").read_text()
    made_up.write(tmp_path / "pyproject.toml", project + recipes.POLICY.replace("525", driver))
    (entry,) = re.findall(r"entry: (.*)", recipes.HOOK)
    done = subprocess.run(entry.split(), cwd=tmp_path, env={"PATH": recipes.PATH})
    assert done.returncode == status


def test_waivers(tmp_path):
    made_up.write(tmp_path / "pyproject.toml", recipes.WAIVERS)
    code = made_up.library(tmp_path / "code.so", "sm_80 sm_90", "sm_80")
    for name, verdict in (("_ampere.abi3.so", "runs"), ("_C.so", "partial")):
        wheel = pack.wheel(tmp_path, "ops", {f"ops/{name}": code})
        assert document("check", wheel, cwd=tmp_path)["verdict"] == verdict
