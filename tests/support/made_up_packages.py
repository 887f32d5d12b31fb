"""Made-up wheels that between them use every kind of fact."""

import made_up
import made_up_archives as pack
from command import FIXTURES
from made_up import calls_source
from made_up_environment import defines, runpath

RUNTIME = "$ORIGIN/../nvidia/cuda_runtime/lib"
TORCH_VERSION = "__version__ = '2.9.0'\ncuda = '12.8'\nhip = None\n"


def runtime_wheel(folder):
    library = made_up.library(folder / "runtime" / "libcudart.so.12")
    files = {"nvidia/cuda_runtime/lib/libcudart.so.12": library}
    return pack.wheel(folder, "nvidia_cuda_runtime_cu12", files, version="12.9")


def module(path, *items, links=(), source="", flags=()):
    source += calls_source("PyModule_Create2") + defines("PyInit__C")
    flags = [*runpath("$ORIGIN", RUNTIME), *flags]
    return made_up.library(
        path, *items, source=source, links=["libcudart.so.12", *links], flags=flags
    )


def versioned_pair(work, has, needs):
    """A module that needs version `needs` of a library that defines `has`."""

    def build(version):
        script = made_up.write(work / "help.map", f"{version} {{ global: *; }};")
        flags = [f"-Wl,--version-script={script}"]
        return made_up.library(work / "libhelp.so.1", source=defines("help"), flags=flags)

    user = module(work / "_C.abi3.so", "sm_80", source=calls_source("help"), flags=[build(needs)])
    return {"demo/_C.abi3.so": user, "demo/libhelp.so.1": build(has)}


def torch_files(work):
    cudnn = made_up.getter_source("cudnnGetVersion", 90100)
    built_with = 'const char b[] = "CUDNN_VERSION=9.10.2";'
    links = ["libtorch_cpu.so", "libcudnn.so.9"]
    libraries = [
        made_up.library(work / "libcudnn.so.9", source=cudnn),
        made_up.library(work / "libtorch_cpu.so", source=built_with),
        made_up.library(work / "libtorch_cuda.so", "sm_80", links=links, flags=runpath("$ORIGIN")),
    ]
    python = {"torch/version.py": TORCH_VERSION, "torch/__init__.py": ""}
    return python | {f"torch/lib/{path.name}": path for path in libraries}


def package_files(work):
    """By the name of a case, the files of a wheel."""
    imports = {"demo/__init__.py": "from . import _C\n"}
    guarded = "try:\n    from . import _C\nexcept ImportError:\n    _C = None\n"
    opens = (
        "import ctypes, os\ndef load(name):\n    return ctypes.CDLL(os.path.join(HERE, name))\n"
        "ops = load('libops.so')\n"
    )
    no_kernels = made_up.container("sm_70", kernels=())
    mixed = module(work / "mixed/_C.abi3.so", "sm_80 sm_90", no_kernels, "sm_80 sm_90", "sm_90a")
    old = module(work / "old/_C.abi3.so", "sm_70", "sm_70")
    unbound = module(work / "unbound/_C.abi3.so", "sm_80", source=calls_source("absent"))
    needy = module(work / "needy/_C.abi3.so", "sm_80", links=["libcublas.so.12"])
    built = {f"demo/data/{path.name}": path for path in sorted(FIXTURES.iterdir())}
    amd = sorted((FIXTURES.parent / "amd" / "built").iterdir())
    return {
        "mixed": imports | {"demo/_C.abi3.so": mixed},
        "old": imports | {"demo/_C.abi3.so": old, "demo/tests/broken.py": "x = ('\n"},
        "guarded": {"demo/__init__.py": guarded, "demo/_C.abi3.so": old},
        "ctypes": {
            "demo/__init__.py": opens,
            "demo/libops.so": module(work / "libops.so", "sm_70"),
        },
        "unbound": imports | {"demo/_C.abi3.so": unbound},
        "needy": imports | {"demo/_C.abi3.so": needy},
        "version": imports | versioned_pair(work / "version", "HELP_1", "HELP_2"),
        "bound": imports | versioned_pair(work / "bound", "HELP_2", "HELP_2"),
        "cut": imports | {"demo/_C.abi3.so": old.read_bytes()[:3000]},
        "pointer": imports | {"demo/_C.abi3.so": "version https://git-lfs.github.com/spec/v1\n"},
        "data": {"demo/__init__.py": ""} | built,
        "amd": {"demo/__init__.py": ""} | {f"demo/{path.name}": path for path in amd},
        "torch": torch_files(work / "torch"),
    }
