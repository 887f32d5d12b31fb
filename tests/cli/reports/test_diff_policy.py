"""`diff` takes the machines, the policy and the formats of `check`."""

import json
from xml.etree import ElementTree

import pytest

import made_up
from command import document, run


@pytest.fixture
def diff(tmp_path):
    """The new build drops sm_70, and has sm_90 only as PTX 8.8, which needs driver 575."""
    made_up.fatbin(tmp_path / "old.fatbin", "sm_70 sm_80 sm_90")
    made_up.fatbin(tmp_path / "new.fatbin", "sm_80 compute_90@8.8")
    return lambda *options, how=run: how("diff", "old.fatbin", "new.fatbin", *options, cwd=tmp_path)


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("", 1),
        ("--gpu=A100", 0),
        ("--gpu=A100,V100", 1),
        ("--gpu=V100 --ignore=no-kernel-image", 0),
        ("--gpu=V100 --min-driver=450", 1),  # on which neither runs
        ("--gpu=H100", 1),
        ("--gpu=H100 --min-driver=570", 1),
        ("--gpu=H100 --min-driver=575", 0),
        ("--gpu=H100 --min-driver=575 --fail-on=jit", 1),
        ("--gpu=H100 --driver=570", 1),
        ("--gpu=H100 --driver=580", 0),
        ("--gpu=H100 --ignore=ptx-too-new", 0),
        ("--gpu=H100 --ignore=wrong-cpu", 1),
        ("--min-driver=575", 1),
        ("--min-driver=575 --ignore=no-kernel-image", 0),
        ("--fail-on=partial", 2),
        ("--gpu=NOSUCHGPU", 2),
    ],
)
def test_only_the_named_machines_count(diff, options, status):
    assert diff(*options.split()).returncode == status


def test_the_policy_and_saved_machines(diff, tmp_path):
    policy = '[tool.gpuvet]\ngpu = ["A100", "A30"]\nignore = "wrong-cpu"\nno-deps = true'
    made_up.write(tmp_path / "pyproject.toml", policy)
    answer = diff(how=document)
    assert (list(answer["gpus"]), answer["support_lost"]) == (["sm_80"], False)
    assert answer["unused_waivers"] == ["wrong-cpu"]
    assert "sm_70" in diff("--no-config", how=document)["lost"]
    for driver in ("580.65.06", "570.86.15"):
        made_up.write(tmp_path / "nodes" / driver, f"name, driver_version\nNVIDIA H100, {driver}\n")
    assert diff("--on=nodes/580.65.06", how=document)["now_jit"] == ["sm_90"]
    assert diff("--on=nodes", how=document)["lost"] == ["sm_90"]


def test_a_glibc_that_is_named_is_the_oldest_that_counts(tmp_path):
    old = made_up.library(tmp_path / "old.so", "sm_80", source=made_up.calls_source("getpid"))
    new = made_up.library(tmp_path / "new.so", "sm_80", source=made_up.calls_source("getrandom"))
    statuses = [run("diff", old, new, "--glibc", glibc).returncode for glibc in ("2.17", "2.25")]
    assert statuses == [1, 0]


def test_formats(diff):
    def written(form):
        process = diff("--gpu=V100,A100,H100", "--format", form)
        assert process.returncode == 1
        return process.stdout

    results = json.loads(written("sarif"))["runs"][0]["results"]
    assert [(r["ruleId"], r["level"]) for r in results] == [
        ("gpu-lost", "error"),
        ("driver-rose", "error"),
    ]
    assert "PTX 8.8" in results[1]["message"]["text"]
    cases = ElementTree.fromstring(written("junit")).iter("testcase")
    assert [case.get("name") for case in cases if len(case)] == ["sm_70 (V100)", "sm_90 (H100)"]
    assert "| **sm_70 (V100)** | runs | **fails** |" in written("markdown")
    assert "<title>gpuvet: support was lost</title>" in written("html")
