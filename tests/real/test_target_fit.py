"""The rule for which target fits which GPU, against NVIDIA's linker and assembler."""

import re
import subprocess

import pytest

import made_up
from command import check, document
from packages import fetch

TOOLS = {"12.9": ("bin", "8.8"), "13.2": ("bin", "9.2"), "13.5": ("nvidia/cu13/bin", "9.5")}

# Where we part from nvlink, and why. Every other pair must agree.
# nvlink 12.9 links sm_120a for 12.1; later ones refuse, and a GB10 fails on it.
LAXER = {"12.9": {("sm_120a", "121"): "fails"}}
# nvlink accepts a Jetson's code on other GPUs from 13.2 on, but PyTorch says that it does not run.
DISPUTED = {("sm_87", "88"), ("sm_87", "89"), ("sm_88", "89")}


def tool(release, name):
    return fetch(f"tools-{release}") / TOOLS[release][0] / name


def succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.parametrize("release", TOOLS)
def test_every_pair_that_the_tools_know(tmp_path, release):
    ptxas, nvlink, out = tool(release, "ptxas"), tool(release, "nvlink"), tmp_path / "out"
    targets = set(
        re.findall(r"'sm_(\d+[af]?)'", subprocess.check_output([ptxas, "--help"], text=True))
    )
    gpus = sorted(filter(str.isdigit, targets))
    ours, theirs = {}, {}
    for target in targets:
        ptx = made_up.write(tmp_path / "k.ptx", made_up.ptx(target, TOOLS[release][1], ["k"]))
        cubin = tmp_path / "k.cubin"
        assert succeeds(ptxas, "-c", f"-arch=sm_{target}", ptx, "-o", cubin)
        for name, path, oracle in (
            (f"sm_{target}", cubin, nvlink),
            (f"compute_{target}", ptx, ptxas),
        ):
            results = document(
                "check",
                path,
                "--gpu",
                ",".join(gpus),
                "--driver",
                release,
                "--ignore",
                "driver-lacks-gpu",
            )["results"]
            for gpu, result in zip(gpus, results):
                # The tools take `a` code only when the GPU is spelled with an `a` too.
                spellings = {gpu, f"{gpu}a"} & targets
                fits = any(succeeds(oracle, f"-arch=sm_{s}", path, "-o", out) for s in spellings)
                theirs[name, gpu] = "runs" if fits else "fails"
                ours[name, gpu] = result["verdict"].replace("jit", "runs")
    print(f"CUDA {release}: {len(theirs)} pairs")
    disputed = {pair: "unknown" for pair in DISPUTED if theirs.get(pair) == "runs"}
    assert ours == theirs | disputed | LAXER.get(release, {})


@pytest.mark.parametrize("release", TOOLS)
def test_ptx_versions_that_each_release_reads(tmp_path, release):
    for version in ["7.8", "8.5", "8.7", "8.8", "9.0", "9.1", "9.2", "9.3", "9.4", "9.5", "9.6"]:
        ptx = made_up.write(tmp_path / "k.ptx", made_up.ptx("80", version, ["k"]))
        reads = succeeds(tool(release, "ptxas"), "-arch=sm_80", ptx, "-o", tmp_path / "out")
        assert check(ptx, "A100", release)["verdict"] == ("jit" if reads else "fails"), version
