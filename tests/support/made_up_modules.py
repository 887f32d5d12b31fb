"""Extension modules for made-up environments, and what the tests ask of their results."""

import made_up
from command import errors
from made_up import calls_source
from made_up_environment import Environment, defines, runpath

RUNTIME = "$ORIGIN/../nvidia/cuda_runtime/lib"


def with_runtime(prefix):
    environment = Environment(prefix)
    environment.wheel_library("cuda_runtime", "libcudart.so.12")
    return environment


def add_module(
    env, *items, links=(), folders=(), flags=(), source="", search=runpath, init="", name="demo"
):
    """`init` is what the package does before it imports the module."""
    module = env.library(
        f"{name}/_C.abi3.so",
        *items,
        source=calls_source("PyModule_Create2") + source,
        links=["libcudart.so.12", *links],
        flags=[
            *search("$ORIGIN", RUNTIME, *(f"$ORIGIN/../{folder}" for folder in folders)),
            *flags,
        ],
    )
    env.record(name, "1.0", module, env.text(f"{name}/__init__.py", f"{init}\nfrom . import _C\n"))
    return module


def versioned(tmp_path, version, *symbols):
    script = made_up.write(tmp_path / f"{version}.map", f"{version} {{ global: *; }};")
    return {"source": defines(*symbols), "flags": [f"-Wl,--version-script={script}"]}


def only_error(result):
    (finding,) = errors(result)
    return finding


def verdicts(result):
    return {package["name"]: package["verdict"] for package in result["packages"]}
