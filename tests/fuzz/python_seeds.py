"""Seeds for Python source and for profiles. They are text alone, so that mutations meet it."""

import json
import random

import test_python_outline as outlines

from command import ROOT

LOADER = """import ctypes, glob, importlib, os, sys
from contextlib import suppress
from . import helper
HERE = os.path.dirname(__file__)
class Library:
    def __init__(self, name):
        self.handle = ctypes.CDLL(os.path.join(HERE, f"lib{name}.so"), ctypes.RTLD_GLOBAL)
@functools.cache
def load(*names):
    for name in names:
        try:
            return Library(name)
        except OSError:
            continue
    raise ImportError("none of %s" % names)
sys.setdlopenflags(os.RTLD_LAZY)
with suppress(ImportError):
    importlib.import_module("._C", __name__)
if sys.platform == "linux" and not TYPE_CHECKING:
    [torch.ops.load_library(path) for path in glob.glob(HERE + "/_C*.so")]
    helper.first(load("ops_cu12"), load_nvidia_dynamic_lib("cublas"))
"""
NAMES = """import importlib, sys, typing
from . import helper
from .helper import *
from .helper import first, second
try:
    import absent.module
except ImportError:
    import torch.gone
else:
    global late
class Base: size = helper.first
class Derived(Base, metaclass=helper.Meta):
    def run(self, a: helper.Type = helper.default) -> sys.float_info: ...
if typing.TYPE_CHECKING or sys.version_info[:2] >= (3, 10):
    from torch import Tensor
def __getattr__(name):
    if name.endswith("Fast"): return getattr(helper, name)
    raise AttributeError(name)
class Finder:
    def find_spec(self, name): return name == "made"
sys.meta_path.append(Finder()); sys.path.insert(0, "vendor"); setattr(helper, "second", 1)
sys.modules[f"{__name__}.old"] = importlib.import_module(f"{__name__}.helper")
"""
HOOK = {"env/lib/python3.12/site-packages/ops.pth": "import sys, ops; sys.path.append('ops')\n"}
METADATA = "Name: ops\nVersion: 2.1\nRequires-Dist: torch>=2\n"


def with_package(code, others):
    """Several files as one input. The native files are damaged, which still gets them planned."""
    own = {
        "ops/__init__.py": code,
        "ops/helper.py": "import ctypes\ndef first(a, b): ctypes.CDLL('libcuda.so.1')\n",
        "ops/_C.so": "\x7fELF",
        "ops/libops_cu12.so": "\x7fELF",
        "ops-2.1.dist-info/METADATA": METADATA,
    }
    installed = {
        **own,
        "ops-2.1.dist-info/RECORD": "".join(f"{name},,\n" for name in own),
        "torch/version.py": "cuda = '12.4'\n",
        "torch/lib/libtorch_cuda.so": "\x7fELF",
    }
    files = {f"env/lib/python3.12/site-packages/{name}": installed[name] for name in installed}
    files |= {"env/pyvenv.cfg": "home = /usr/bin\ninclude-system-site-packages = false\n", **others}
    return "".join(f"\n==> {name} <==\n{text}" for name, text in files.items())


def python(work):
    made_up = {f"made-up-{n}": outlines.program(random.Random(n)).decode() for n in range(3)}
    seeds = {name: with_package(code, {}) for name, code in {"loader": LOADER, **made_up}.items()}
    return seeds | {"names": with_package(NAMES, HOOK)}


def profile(work):
    """Built-in ones, which between them have most keys, as if they described the package."""
    seeds = {}
    for name in ("torch", "jax-cuda-pjrt", "flashinfer", "bitsandbytes", "torchaudio", "vllm"):
        fields = json.loads((ROOT / "profiles" / f"{name}.json").read_text())
        fields["packages"].append("ops")
        seeds[name] = with_package("from . import _C\n", {"ops.json": json.dumps(fields)})
    return seeds
