"""The results of find, machine and devices."""

from dataclasses import dataclass
from typing import Literal, Optional

from ._base import Result

# find


@dataclass(frozen=True)
class Component:
    """One installed copy."""

    name: str
    version: Optional[str]
    version_from: Optional[str]
    library: str
    """For nvcc, the program."""
    include_dir: Optional[str]
    prefix: str
    source: str
    """Such as toolkit, conda, pip, system, wsl or folder."""
    found_by: str
    """The setting or place that led to it."""
    for_cuda: Optional[str]
    """The CUDA that it is tied to."""
    selected: bool
    reason: Optional[str]
    """Why it was not selected."""
    remark: Optional[str]
    """Why its headers were refused."""


@dataclass(frozen=True)
class Missing:
    name: str
    message: str


@dataclass(frozen=True)
class PassedOver:
    path: str
    reason: str


@dataclass(frozen=True)
class Installs(Result):
    """Which components are installed here, and which copies win?"""

    components: tuple[Component, ...]
    missing: tuple[Missing, ...]
    """Those that were named, and are absent or have no copy that fits."""
    conflicts: tuple[str, ...]
    """Why there is no consistent set."""
    searched: tuple[str, ...]
    passed_over: tuple[PassedOver, ...]


# machine


@dataclass(frozen=True)
class PhysicalGpu:
    name: Optional[str]
    arch: Optional[str]
    target: Optional[str] = None
    """For AMD, when its modes or an override are known."""
    uuid: Optional[str] = None
    hidden: bool = False
    """The process could not use it."""
    mig: bool = False
    prohibited: bool = False
    """Its compute mode lets no process use it."""


@dataclass(frozen=True)
class Machine:
    name: Optional[str]
    driver: Optional[str]
    cuda: Optional[str]
    cpu: Optional[str]
    glibc: Optional[str]
    gpus: tuple[PhysicalGpu, ...]
    platform: str = "linux"
    """Or wsl, or jetson."""
    jit: str = "as-needed"
    """Or forced, forbidden, or forced-and-forbidden."""
    driver_status: str = "works"
    """Or absent, finds-no-gpu, stub, mismatched, fails, hangs or crashes."""
    cuda_error: Optional[int] = None
    """From cuInit. This and the next two are kept only for a driver that does not work."""
    libcuda: Optional[str] = None
    visible_devices: Optional[str] = None
    """CUDA_VISIBLE_DEVICES; for AMD's GPUs, the NAME=VALUE that hid them."""
    nvml_mismatched: bool = False
    """NVML differs from the kernel module."""
    gpus_untold: bool = False
    """The source says nothing of GPUs."""
    cpu_node: bool = False
    """A scheduler lists the node with no GPU."""
    unread: Optional[str] = None
    """For a node whose output describes nothing: what it gave instead."""


@dataclass(frozen=True)
class Machines(Result):
    """Machines, in the form that check reads."""

    machines: tuple[Machine, ...]


# devices


@dataclass(frozen=True)
class Device:
    name: Optional[str]
    """Such as GPU:1. Null for a hidden GPU."""
    type: Literal["CPU", "GPU", "UNKNOWN"]
    vendor: Optional[str]
    model: Optional[str]
    physical_id: Optional[int]
    """For NVIDIA, the index in nvidia-smi."""
    uuid: Optional[str]
    pci_bus_id: Optional[str]
    arch: Optional[str]
    frequency: Optional[int]
    """In MHz."""
    num_cores: Optional[int]
    """A GPU's multiprocessors, or the CPUs that the process may use."""
    num_registers: Optional[int]
    """Of each multiprocessor."""
    l1_cache_size: Optional[int]
    """In bytes, as are all sizes."""
    l2_cache_size: Optional[int]
    l3_cache_size: Optional[int]
    shared_memory_size_per_multiprocessor: Optional[int]
    memory_size: Optional[int]
    bandwidth: Optional[int]
    """In KB/s."""


@dataclass(frozen=True)
class Devices(Result):
    """Which devices does a process see here?"""

    devices: tuple[Device, ...]
    hidden: tuple[Device, ...]
    reason: Optional[str]
    """Why there is no GPU, or no such device."""
