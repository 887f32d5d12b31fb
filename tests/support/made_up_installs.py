"""Builds installs of CUDA and its libraries, in each layout, without a toolkit."""

import functools
import struct
import tempfile
from pathlib import Path

from made_up import library, runtime_source, write

# Name, soname, version and header, as CUDA 12.4 has them.
MATHS = [
    ("cublas", "12", "12.4.5.8", "cublas_api.h"),
    ("cufft", "11", "11.2.1.3", "cufft.h"),
    ("curand", "10", "10.3.5.147", "curand.h"),
    ("cusolver", "11", "11.6.1.9", "cusolver_common.h"),
    ("cusparse", "12", "12.3.1.170", "cusparse.h"),
]


@functools.cache
def compiled(soname, source, links):
    with tempfile.TemporaryDirectory() as folder:
        return library(Path(folder, soname), source=source, links=links).read_bytes()


def shared(folder, soname, version=None, source="", links=(), cuda=None):
    """With a version, a file named for it and its two links; without, a wheel's single file."""
    source += runtime_source(cuda) if cuda else ""
    stem = soname.partition(".so")[0]
    name = f"{stem}.so.{version}" if version else soname
    path = write(folder / name, compiled(soname, source, tuple(links)))
    for link in {soname, f"{stem}.so"} - {name} if version else ():
        (folder / link).unlink(missing_ok=True)
        (folder / link).symlink_to(name)
    return path


def header(path, prefix, endings, version):
    pairs = zip(endings.split(), version.split("."))
    return write(path, "".join(f"#define {prefix}_{end} {number}\n" for end, number in pairs))


def nvcc(folder, version):
    release = version.rpartition(".")[0]
    return write(folder / "nvcc", f"\0Cuda compilation tools, release {release}, V{version}\0")


def runtime(prefix, version, lib="lib64", include="include"):
    major, minor = map(int, version.split(".")[:2])
    soname = {11: "11.0"}.get(major, major) if major >= 11 else f"{major}.{minor}"
    shared(prefix / lib, f"libcudart.so.{soname}", version)
    if include:
        packed = major * 1000 + minor * 10
        write(prefix / include / "cuda.h", f"#define CUDA_VERSION {packed}\n")
        write(prefix / include / "cuda_runtime_api.h", f"#define CUDART_VERSION  {packed}\n")


def maths(prefix, lib, include):
    for name, soname, version, file in MATHS:
        shared(prefix / lib, f"lib{name}.so.{soname}", version)
        header(prefix / include / file, f"{name.upper()}_VER", "MAJOR MINOR PATCH", version)


def toolkit(prefix):
    """CUDA 12.4 as NVIDIA's installer leaves it."""
    target = "targets/x86_64-linux"
    runtime(prefix, "12.4.127", f"{target}/lib", f"{target}/include")
    maths(prefix, f"{target}/lib", f"{target}/include")
    (prefix / "lib64").symlink_to(f"{target}/lib")
    (prefix / "include").symlink_to(f"{target}/include")
    shared(prefix / target / "lib/stubs", "libcublas.so.12")
    shared(prefix / "extras/CUPTI/lib64", "libcupti.so.12", "2024.1.1")
    write(prefix / "extras/CUPTI/include/cupti.h", "")
    write(prefix / "include/nvml.h", "")
    write(prefix / "nvvm/libdevice/libdevice.10.bc", "")
    write(prefix / "version.json", '{"cuda_cupti": {"version": "12.4.127"}}')
    nvcc(prefix / "bin", "12.4.131")


def cudnn(prefix, version, cuda, lib="lib", file="include/cudnn_version.h"):
    shared(prefix / lib, f"libcudnn.so.{version[0]}", version, cuda=cuda)
    if file:
        header(prefix / file, "CUDNN", "MAJOR MINOR PATCHLEVEL", version)


def nccl(prefix, version, cuda, lib="lib"):
    shared(prefix / lib, "libnccl.so.2", version, cuda=cuda)
    header(prefix / "include/nccl.h", "NCCL", "MAJOR MINOR PATCH", version)


def tensorrt(prefix, version, lib="lib", include="include", **options):
    shared(prefix / lib, f"libnvinfer.so.{version.split('.')[0]}", version, **options)
    header(prefix / include / "NvInferVersion.h", "NV_TENSORRT", "MAJOR MINOR PATCH", version)


def loader_cache(root, *paths):
    """An ld.so.cache that lists these files, for the CPU that they were compiled for."""
    flags = {62: 0x303, 183: 0xA03}[paths[0].read_bytes()[18]]
    entries, strings, start = b"", b"", 48 + 24 * len(paths)
    for path in paths:
        inner = f"/{path.relative_to(root)}".encode()
        at = start + len(strings)
        entries += struct.pack("<IIIIQ", flags, at + inner.rindex(b"/") + 1, at, 0, 0)
        strings += inner + b"\0"
    head = b"glibc-ld.so.cache1.1" + struct.pack("<IIB19x", len(paths), len(strings), 2)
    write(root / "etc/ld.so.cache", head + entries + strings)
