"""ROCm's libraries, beside NVIDIA's of about the same size."""

from measure import GPUVET, Goal, measure
from packages import fetch

NVIDIA = "nvidia/cu13/lib"
PAIRS = [
    (("librocrand", "usr/lib/*/librocrand.so.1"), ("cuda-13.0", f"{NVIDIA}/libcublas.so.13")),
    (("cupy-rocm", "cupy/cuda/cub.*.so"), ("cuda-13.0", f"{NVIDIA}/libcusparse.so.12")),
    (
        ("onnxruntime-rocm", "onnxruntime/capi/*providers_rocm.so"),
        ("onnxruntime-1.30", "**/capi/*providers_cuda.so"),
    ),
    (("bitsandbytes", "*/*_rocm72.so"), ("bitsandbytes", "*/*_cuda130.so")),  # compressed
]
MOST_RATIO = 2.0


def run() -> list[Goal]:
    goals = []
    for pair in PAIRS:
        paths = [next(fetch(package).glob(glob)) for package, glob in pair]
        names = [f"{path.name} ({path.stat().st_size / 1e6:,.0f} MB)" for path in paths]
        ours, peer = (measure([GPUVET, "inspect", path], runs=25) for path in paths)
        ratio = ours.seconds / peer.seconds
        text = f"inspect {names[0]}: {ours}, against {names[1]}: {peer}: {ratio:.2f}x the time"
        goals.append(Goal(ratio <= MOST_RATIO, f"{text} (goal: {MOST_RATIO}x at most)"))
    return goals
