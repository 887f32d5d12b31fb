"""A small framework that goes by torch's name and layout."""

from made_up_environment import defines, rpath

RUNTIME = "$ORIGIN/../../nvidia/cuda_runtime/lib"


def add_small_torch(env, version="2.10.0", cuda="12.9", requires=()):
    files = [
        env.text("torch/__init__.py", ""),
        env.text("torch/version.py", f"cuda = '{cuda}'\nhip = None\n"),
        env.library("torch/lib/libc10.so", source=defines("_ZN3c104initEv")),
        env.library(
            "torch/lib/libtorch_cuda.so",
            "sm_80 sm_120",
            links=["libcudart.so.12", "libc10.so"],
            flags=rpath("$ORIGIN", RUNTIME),
        ),
    ]
    env.record("torch", version, *files, requires=requires)
