"""ROCm's libraries, beside NVIDIA's of about the same size."""

from collections.abc import Iterator

from measure import GPUVET, measure
from packages import fetch
from table import Row, duration, judged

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


def run() -> Iterator[Row]:
    for pair in PAIRS:
        paths = [next(fetch(package).glob(glob)) for package, glob in pair]
        names = [f"{path.name} ({path.stat().st_size / 1e6:,.0f} MB)" for path in paths]
        ours, peer = (measure([GPUVET, "inspect", path], runs=25) for path in paths)
        ratio = ours.seconds / peer.seconds
        cells = {
            "`inspect`": names[0],
            "Time": duration(ours.seconds),
            "Beside": f"{names[1]}, {duration(peer.seconds)}",
            "Times as long": f"{ratio:.2f}",
        }
        yield judged(cells, str(MOST_RATIO), ratio <= MOST_RATIO)
