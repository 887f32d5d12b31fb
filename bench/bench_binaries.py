"""One large library, beside `cuobjdump -lelf -lptx`."""

from measure import GPUVET, Goal, faster, measure
from packages import fetch

LIBRARIES = [
    ("torch-2.10-cuda-12.9", "lib/libtorch_cuda.so", 300),
    ("torch-2.10-cuda-13.0", "lib/libtorch_cuda.so", 300),
    ("cuda-13.0", "nvidia/cu13/lib/libcublasLt.so.13", 20),
]
MACHINE = ["--no-deps", "--gpu", "A100", "--driver", "580"]


def run() -> list[Goal]:
    cuobjdump = fetch("tools-13.2") / "bin" / "cuobjdump"
    goals = []
    for package, name, times in LIBRARIES:
        path = fetch(package) / name
        peer = measure([cuobjdump, "-lelf", "-lptx", path], runs=3)
        for command, options in (("inspect", []), ("check", MACHINE)):
            ours = measure([GPUVET, command, path, *options], runs=15)
            goals.append(faster(f"{command} {path.name} of {package}", ours, peer, times, 64))
    return goals
