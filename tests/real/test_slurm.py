"""The recipes of docs/clusters.md, on Debian's Slurm: three nodes on loopback, with mock GPUs."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

import made_up
import mock_driver
from command import GPUVET, ROOT, document, outcome
from mock_driver import A100, H100, T4, uuid

NODES = {"t4": [T4], "a100": [A100] * 2, "h100": [H100] * 16}  # 16 make a line that srun breaks
EXPECTED = {"t4": "fails no-kernel-image", "a100": "runs", "h100": "runs"}
EXAMPLE = ROOT / "examples" / "saxpy.fatbin"

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="slurmd needs root")


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def configure(folder):
    host = socket.gethostname().split(".")[0]
    settings = f"""ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={free_port()}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
SlurmdSpoolDir={folder}/spool-%n
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
MpiDefault=none
GresTypes=gpu
SlurmdParameters=config_overrides
PartitionName=gpu Nodes=ALL Default=YES
"""
    resources = ""
    for name, gpus in NODES.items():
        settings += f"NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={free_port()} "
        settings += f"Gres=gpu:{name}:{len(gpus)}\n"
        for number in range(len(gpus)):
            device = made_up.write(folder / f"{name}-device{number}", "")
            resources += f"NodeName={name} Name=gpu Type={name} File={device}\n"
    made_up.write(folder / "gres.conf", resources)
    return made_up.write(folder / "slurm.conf", settings)


def install_mock_gpus(folder):
    """A wrapper named gpuvet gives each node its own GPUs."""
    driver = mock_driver.build(folder / "driver")
    for name, gpus in NODES.items():
        own = [
            g._replace(uuid=uuid(n), bus_id=f"00000000:{n:02X}:00.0") for n, g in enumerate(gpus)
        ]
        settings = mock_driver.environment(driver, own).items()
        made_up.write(folder / f"{name}.env", "".join(f"export {k}='{v}'\n" for k, v in settings))
    wrapper = f'#!/bin/sh\n[ -z "$SLURMD_NODENAME" ] || . {folder}/$SLURMD_NODENAME.env\n'
    made_up.write(folder / "bin" / "gpuvet", f'{wrapper}exec {GPUVET} "$@"\n').chmod(0o755)


def start(stack, env, *command):
    daemon = stack.enter_context(subprocess.Popen(command, env=env))
    stack.callback(daemon.terminate)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "Slurm did not start"
        time.sleep(0.2)


@pytest.fixture(scope="module")
def shell():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        env = {"PATH": f"{folder}/bin:/usr/sbin:/usr/bin", "SLURM_CONF": str(configure(folder))}
        install_mock_gpus(folder)
        shutil.copy(EXAMPLE, folder / "app")

        def run(script):
            command = ["bash", "-c", script]
            return subprocess.run(
                command, env=env, cwd=folder, capture_output=True, text=True, timeout=120
            )

        made_up.write(folder / "key", os.urandom(64)).chmod(0o600)
        files = [f"--{kind}-file={folder}/{kind}" for kind in ("key", "pid", "seed", "log")]
        start(stack, env, "munged", "-F", "--force", f"--socket={folder}/munge.socket", *files)
        wait_until((folder / "munge.socket").exists)
        start(stack, env, "slurmctld", "-D")
        for name in NODES:
            start(stack, env, "slurmd", "-D", "-N", name)
        wait_until(lambda: run("sinfo -h -N -o %t").stdout.split() == ["idle"] * len(NODES))
        run.folder = folder
        yield run


def recipe(first_words):
    """The block of the manual that starts so."""
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "clusters.md").read_text(), re.S)
    (block,) = [block for block in blocks if block.startswith(first_words)]
    return block


def verdicts(path):
    results = document("check", EXAMPLE, "--on", path)["results"]
    return {result["machine"]: outcome(result) for result in results}


def test_collecting_with_srun(shell):
    process = shell(recipe("srun --label"))
    assert process.stdout.startswith("fails in 1 of 3 checks"), process.stderr
    fleet = shell.folder / "fleet.txt"
    assert len(fleet.read_text().splitlines()) > len(NODES), "srun broke no line"
    assert verdicts(fleet) == EXPECTED
    machines = document("machine", fleet)["machines"]
    assert {m["name"]: len(m["gpus"]) for m in machines} == {n: len(g) for n, g in NODES.items()}


def test_collecting_without_labels_or_into_a_folder(shell):
    shell("srun --nodelist=t4,a100 gpuvet machine --json > plain.txt")
    assert verdicts(shell.folder / "plain.txt") == {name: EXPECTED[name] for name in ("t4", "a100")}
    assert shell(recipe("mkdir fleet")).stdout.startswith("fails in 1 of 3 checks")
    assert verdicts(shell.folder / "fleet") == EXPECTED


def test_scontrol(shell):
    assert shell(recipe("scontrol")).stdout.startswith("fails in 1 of 3 checks")
    for option in ("", "--oneliner"):
        shell(f"scontrol {option} show nodes > nodes.txt")
        assert verdicts(shell.folder / "nodes.txt") == EXPECTED


def test_the_job_prologue_stops_a_job_that_cannot_run(shell):
    script = made_up.write(shell.folder / "job.sh", recipe("#!/bin/bash"))
    made_up.write(shell.folder / "train", '#!/bin/sh\ntouch "ran-on-$SLURMD_NODENAME"\n').chmod(
        0o755
    )
    for name in ("t4", "a100"):
        shell(f"sbatch --wait --nodelist={name} {script}")
    assert [path.name for path in shell.folder.glob("ran-on-*")] == ["ran-on-a100"]
