"""`check --build`, beside nvcc compiling an empty kernel."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from measure import GPUVET, MACHINE, measure
from packages import fetch
from table import Row, beside_peer


def run() -> Iterator[Row]:
    path = f"{fetch('nvcc-13.2')}/bin:{os.defpath}"
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, {"PATH": path}, True):
        source = Path(folder, "empty.cu")
        source.write_text("__global__ void empty() {}\n")
        ours = measure([GPUVET, "check", "--build", *MACHINE], runs=31)
        peer = measure(["nvcc", "-arch=sm_80", "-c", source, "-o", f"{source}.o"], runs=5)
    yield beside_peer("`check --build`", ours, peer, 10, 64)
