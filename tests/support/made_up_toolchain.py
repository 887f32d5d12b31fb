"""Made-up CUDA toolkits and host compilers, laid out as the real ones are."""

import functools
import tempfile
from pathlib import Path

import made_up
from made_up import getter_source, section_source

BANNER = "Cuda compilation tools, release {0}, V{0}.1"
SETTINGS = """
TOP       = $(_HERE_)/..
PATH     += $(TOP)/nvvm/bin:$(_HERE_):
INCLUDES += "-I$(TOP)/$(_TARGET_DIR_)/include" $(_SPACE_)
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/$(_TARGET_DIR_)/lib$(_TARGET_SIZE_)"
"""


def texts(version, *others):
    return section_source(".rodata", "\0".join([BANNER.format(version), *others, ""]).encode())


@functools.cache
def compiled(source):
    with tempfile.TemporaryDirectory() as folder:
        return made_up.compile_c(Path(folder, "a"), source + getter_source("main", 0)).read_bytes()


def program(path, version, *others):
    return made_up.write(path, compiled(texts(version, *others)))


def ptxas(path, version, *targets):
    return program(path, version, "Ptx optimizing assembler", *(f"lto_{t}" for t in targets))


def headers(folder, version, highest_gcc=14):
    major, minor = map(int, version.split("."))
    made_up.write(folder / "cuda_runtime.h", "")
    made_up.write(folder / "cuda_runtime_api.h", f"#define CUDART_VERSION {major}0{minor}0\n")
    check = f"#if __GNUC__ > {highest_gcc}\n#error -- unsupported GNU version!\n#endif\n"
    made_up.write(folder / "crt/host_config.h", check)
    made_up.write(folder / "crt/math_functions.h", "extern double   cospi(double x);\n")


def toolkit(folder, version, highest_gcc=14):
    """Its nvcc lists no targets, so it has those of its release."""
    program(folder / "bin/nvcc", version, "NVIDIA (R) Cuda compiler driver")
    program(folder / "nvvm/bin/cicc", version)
    ptxas(folder / "bin/ptxas", version)
    made_up.write(folder / "bin/nvcc.profile", SETTINGS)
    made_up.write(folder / "lib64/libcudart_static.a", "")
    made_up.write(folder / "lib64/libcudart.so", "")
    headers(folder / "include", version, highest_gcc)
    return folder


def gcc(prefix, major, suffix=""):
    """The path of its g++."""
    made_up.write(prefix / f"lib/gcc/x86_64-linux-gnu/{major}/cc1plus", "")
    made_up.write(prefix / "x86_64-conda-linux-gnu/sysroot/usr/include/bits/mathcalls.h", "")
    release = compiled(section_source(".rodata", f"\0{major}.2.0\0".encode()))
    made_up.write(prefix / f"bin/gcc{suffix}", release)
    return made_up.write(prefix / f"bin/g++{suffix}", release)
