"""Stamping a large wheel, beside unpacking it and packing it again."""

import sys
import tempfile
from collections.abc import Iterator

from measure import GPUVET, measure
from packages import fetch_wheel
from table import Row, beside_peer, megabytes

REPACK = '"$0" -m wheel unpack -d "$2" "$1" && "$0" -m wheel pack -d "$2" "$2"/*/'


def run() -> Iterator[Row]:
    wheel = fetch_wheel("cudnn")
    with tempfile.TemporaryDirectory() as folder:
        ours = measure([GPUVET, "stamp", "--wheel", wheel, "-o", folder], runs=3)
        peer = measure(["sh", "-c", REPACK, sys.executable, wheel, folder], runs=0)
    yield beside_peer(f"`stamp --wheel`, {megabytes(wheel.stat().st_size)}", ours, peer, 5, 128)
