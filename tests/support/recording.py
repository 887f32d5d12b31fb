"""Replays what tests/hardware/record.sh noted, and lists where gpuvet says otherwise."""

import re
import uuid

import mock_driver
from command import document
from mock_driver import Gpu, Properties, Seen


def rows(path, separator="\t"):
    return [line.split(separator) for line in path.read_text().split("\n")[:-1]]


def same_place(one, other):
    """CUDA and nvidia-smi give the PCI domain different widths."""
    return one.lower()[-12:] == other.lower()[-12:]


class Recording:
    def __init__(self, folder, mock):
        self.folder, self.mock = folder, mock
        self.listed = rows(folder / "gpus.csv", ", ")
        self.instances = re.findall(r"MIG-[0-9a-f-]{36}", (folder / "list.txt").read_text())

    def seen(self, row):
        digits, bus_id, memory, _, _, *numbers = row
        (index,) = [int(gpu[0]) for gpu in self.listed if same_place(gpu[1], bus_id)]
        instance = f"MIG-{uuid.UUID(digits)}"
        own = instance if instance in self.instances else self.listed[index][2]
        assert own[4:] == instance[4:], "CUDA and nvidia-smi disagree on a UUID"
        return Seen(index, own, Properties(int(memory), *map(int, numbers)))

    def view(self, path):
        """The environment in which the mock answers as the driver did, and the devices."""
        settings, (error, level), *devices = rows(path)
        seen = [self.seen(row) for row in devices]
        archs = {device.gpu: int(row[3] + row[4]) for device, row in zip(seen, devices)}
        with_mig = {device.gpu for device in seen if device.uuid.startswith("MIG")}
        gpus = [
            Gpu(name, archs.get(int(index), 1), bus_id, own, int(index) in with_mig)
            for index, bus_id, own, name, _ in self.listed
        ]
        variables = dict(setting.split("=", 1) for setting in settings if setting)
        driver = self.listed[0][4]
        env = mock_driver.environment(self.mock, gpus, seen, driver, level, MOCK_CUDA=error)
        return {**env, **variables}, seen

    def wrong_views(self):
        for path in sorted((self.folder / "views").glob("*.tsv")):
            env, seen = self.view(path)
            found = document("devices", env=env)["devices"][1:]
            ours = [(d["physical_id"], d["uuid"], d["memory_size"], d["num_cores"]) for d in found]
            real = [
                (d.gpu, d.uuid, d.properties.memory, d.properties.multiprocessors) for d in seen
            ]
            if ours != real:
                yield f"{path.name}: {ours}, but the driver had {real}"

    def wrong_loads(self):
        env, _ = self.view(self.folder / "views" / "0.tsv")
        env["MOCK_VISIBLE"] = env["MOCK_VISIBLE"].splitlines(keepends=True)[0]
        loads = rows(self.folder / "loads.tsv")
        assert loads, "the recording has no loads"
        for name, settings, error, mark in loads:
            variables = dict(setting.split("=") for setting in settings.strip("-").split())
            path = self.folder / name
            verdict = document("check", path, "--no-deps", env={**env, **variables})["verdict"]
            if error != "0":
                allowed = ["fails"]
            elif path.suffix != ".fatbin":  # its mark does not say how it was loaded
                allowed = ["runs", "jit"]
            else:
                entry = path.stem.split("+")[int(mark) - 1]
                allowed = ["runs" if entry.startswith("sm_") else "jit"]
            if verdict not in allowed:
                yield f"{name} {settings}: {verdict}, but the driver gave {error}, entry {mark}"
