"""Stamping a large wheel, beside unpacking it and packing it again."""

import sys
import tempfile

from measure import GPUVET, Goal, faster, measure
from packages import fetch_wheel

REPACK = '"$0" -m wheel unpack -d "$2" "$1" && "$0" -m wheel pack -d "$2" "$2"/*/'


def run() -> list[Goal]:
    wheel = fetch_wheel("nvidia-cudnn-cu13")
    with tempfile.TemporaryDirectory() as folder:
        ours = measure([GPUVET, "stamp", "--wheel", wheel, "-o", folder], runs=3)
        peer = measure(["sh", "-c", REPACK, sys.executable, wheel, folder], runs=1)
    return [faster(f"stamp a {wheel.stat().st_size / 1e6:.0f} MB wheel", ours, peer, 5, 128)]
