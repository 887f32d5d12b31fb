"""Builds the made-up driver of tests/mock, and describes machines to it."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from made_up import compile_c

MOCK = Path(__file__).parent.parent / "mock"


class Gpu(NamedTuple):
    name: str
    arch: int
    bus_id: str
    uuid: str
    is_mig: bool = False


class Properties(NamedTuple):
    memory: int = 40 << 30
    clock_khz: int = 1_410_000
    multiprocessors: int = 108
    memory_clock_khz: int = 1_215_000
    bus_bits: int = 5120
    l2_size: int = 40 << 20
    shared_memory: int = 167_936
    registers: int = 65_536


class Seen(NamedTuple):
    """A CUDA device: the index of its GPU, and its own UUID if it is a MIG instance."""

    gpu: int
    uuid: str = ""
    properties: Properties = Properties()


def uuid(number, kind="GPU"):
    return f"{kind}-{number:08x}-89ab-cdef-0123-456789abcdef"


T4 = Gpu("Tesla T4", 75, "00000000:1A:00.0", uuid(1))
A100 = Gpu("NVIDIA A100-SXM4-40GB", 80, "00000000:3B:00.0", uuid(2))
H100 = Gpu("NVIDIA H100 80GB HBM3", 90, "00000001:AF:00.0", uuid(3))


def build(folder, version="570.86.15", source="", flags=()):
    """Lays the libraries out as a driver's package does."""
    source = (MOCK / "driver.c").read_text() + source
    real = compile_c(folder / f"libcuda.so.{version}", source, "-shared", *flags)
    (folder / "libcuda.so.1").symlink_to(real.name)
    (folder / "libnvidia-ml.so.1").write_bytes(real.read_bytes())
    return folder


def environment(folder, gpus, seen=None, driver="570.86.15", level=12080, **variables):
    """`seen` is what CUDA lists, after its own ordering and filtering; by default every GPU."""
    seen = range(len(gpus)) if seen is None else seen
    devices = [device if isinstance(device, Seen) else Seen(device) for device in seen]
    return {
        "LD_LIBRARY_PATH": str(folder),
        "MOCK_DRIVER": driver,
        "MOCK_LEVEL": str(level),
        "MOCK_GPUS": "".join(f"{g.arch} {g.bus_id} {g.uuid} {g.is_mig:d} {g.name}\n" for g in gpus),
        "MOCK_VISIBLE": "".join(
            f"{d.gpu} {d.uuid or gpus[d.gpu].uuid} {' '.join(map(str, d.properties))}\n"
            for d in devices
        ),
        **variables,
    }


def compile_against(*include_folders):
    """Our declarations, and with nvml.h the mock's too, beside NVIDIA's own."""
    command = ["cc", "-fsyntax-only", f"-I{MOCK.parent.parent / 'src'}"]
    command += [f"-I{folder}" for folder in include_folders]
    if any((folder / "nvml.h").exists() for folder in include_folders):
        subprocess.run([*command, "-DGPUVET_NVIDIA_HEADERS", MOCK / "driver.c"], check=True)
        command.append("-DWITH_NVML")
    return subprocess.run([*command, MOCK / "check_abi.c"], capture_output=True, text=True)
