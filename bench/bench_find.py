"""Locating NVIDIA's wheels, beside cuda-pathfinder."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from unittest import mock

from measure import GPUVET, measure
from packages import fetch
from table import Row, beside_peer

LIBRARIES = "cudart cublas cublasLt cufft curand cusolver cusparse nvrtc nvJitLink cudnn nccl"
START = """
import site, sys
site.getsitepackages = lambda: [sys.argv[1]]
"""
# Its one public way to locate a shared library also loads it.
PUBLIC = f"""{START}
from cuda.pathfinder import load_nvidia_dynamic_lib
for name in sys.argv[2:]:
    print(load_nvidia_dynamic_lib(name).abs_path)
"""
SEARCH_ONLY = f"""{START}
from cuda.pathfinder._dynamic_libs import lib_descriptor, search_steps as steps
for name in sys.argv[2:]:
    context = steps.SearchContext(lib_descriptor.LIB_DESCRIPTORS[name])
    print(steps.run_find_steps(context, steps.EARLY_FIND_STEPS).abs_path)
"""


def run() -> Iterator[Row]:
    wheels, names = str(fetch("cuda-13.0")), LIBRARIES.split()
    ours = [GPUVET, "find", "--json", *names]
    public, search_only = ([sys.executable, "-c", s, wheels, *names] for s in (PUBLIC, SEARCH_ONLY))
    with mock.patch.dict(os.environ, {"PATH": os.defpath, "PYTHONPATH": wheels}, clear=True):
        copies = json.loads(subprocess.check_output([*ours, "--path", wheels]))["components"]
        paths = {copy["library"] for copy in copies if copy["selected"]}
        for peer in (public, search_only):
            theirs = subprocess.check_output(peer, text=True).splitlines()
            assert set(map(os.path.realpath, theirs)) == paths
        cost, peer_cost = measure([*ours, "--path", wheels], runs=31), measure(public, runs=7)
        whole_machine, search_cost = measure(ours, runs=31), measure(search_only, runs=7)
    yield beside_peer("`find --path WHEELS`", cost, peer_cost, 20, 64)
    yield beside_peer("the same, against the peer's search alone", cost, search_cost, 5, 64)
    yield beside_peer(
        "`find`, which also lists the machine's copies", whole_machine, peer_cost, 5, 64
    )
