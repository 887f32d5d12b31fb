"""Builds device code with any targets, and host files around it, without a toolkit.

A container is written as its entries: "sm_80 sm_90a compute_90@8.8 sm_70:zstd".
The layouts are described in src/formats; the fixtures show that nvcc agrees with them.
"""

import re
import struct
import subprocess

SUFFIX_FLAGS = {"": 0, "a": 0x100000, "f": 0x200000}
KINDS = {"compute": 1, "sm": 2, "lto": 8, "unknown": 0x80}


def cubin(arch, kernels, toolkit=120, other_names=b""):
    names, symbols = b"\0" + other_names, bytes(24)
    for kernel in kernels:
        symbols += struct.pack("<IBBHQQ", len(names), 0x12, 0x10, 1, 0, 0)
        names += kernel.encode(errors="surrogateescape") + b"\0"
    names += bytes(-len(names) % 8)
    section = struct.Struct("<IIQQQQIIQQ")
    sections = bytes(section.size)
    sections += section.pack(0, 3, 0, 0, 64, len(names), 0, 0, 1, 0)
    sections += section.pack(0, 2, 0, 0, 64 + len(names), len(symbols), 1, 1, 8, 24)
    table_at = 64 + len(names) + len(symbols)
    header = b"\x7fELF\x02\x01\x01\x33\x07" + bytes(7)
    header += struct.pack("<HHIQQQI6H", 2, 190, toolkit, 0, 0, table_at, arch, 64, 0, 0, 64, 3, 1)
    return header + names + symbols + sections


def ptx(target, version, kernels):
    text = f".version {version}\n.target sm_{target}\n.address_size 64\n"
    return (
        text + "".join(f".visible .entry {name}()\n{{\nret;\n}}\n" for name in kernels)
    ).encode()


def zstd_frame(data):
    """A frame of raw blocks."""
    frame, step = b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(data)), 128 << 10
    for at in range(0, len(data) or 1, step):
        block, is_last = data[at : at + step], at + step >= len(data)
        frame += (len(block) << 3 | is_last).to_bytes(3, "little") + block
    return frame


def entry(spec, kernels, toolkit, plain=None):
    kind, arch, suffix, version, zstd = re.fullmatch(
        r"([a-z]+)_(\d+)([af]?)(?:@([\d.]+))?(:zstd)?", spec
    ).groups()
    version = version or "7.0"
    if kind == "compute":
        plain = plain or ptx(arch + suffix, version, kernels) + b"\0"
    plain = plain or cubin(int(arch), kernels, toolkit)
    stored = zstd_frame(plain) if zstd else plain
    padded = stored + bytes(-len(stored) % 8)
    major, minor = map(int, version.split("."))
    flags = 0x11 | SUFFIX_FLAGS[suffix] | (0x8000 if zstd else 0)
    sizes = (len(stored), len(plain)) if zstd else (0, 0)
    header = struct.pack("<HHIQII", KINDS[kind], 0x101, 64, len(padded), sizes[0], 0)
    return (
        header
        + struct.pack("<HHIIIQQQ", minor, major, int(arch), 0, 0, flags, 0, sizes[1])
        + padded
    )


def container(specs, kernels=("kernel",), toolkit=120, plain=None):
    entries = b"".join(entry(spec, kernels, toolkit, plain) for spec in specs.split())
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def containers(*items):
    """Each item is a container's bytes, or its entries; the nth of those has `kernel_n`."""
    return b"".join(
        item if isinstance(item, bytes) else container(item, [f"kernel_{number}"])
        for number, item in enumerate(items)
    )


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def fatbin(path, *items):
    return write(path, containers(*items))


def compile_c(path, source, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-O2", "-fPIC", "-w", "-o", path, "-xc", "-", "-xnone", *flags]
    subprocess.run(command, input=source, text=True, check=True)
    return path


def section_source(section, data):
    listed = ",".join(map(str, data))
    return f'__asm__(".section {section},\\"a\\"\\n.balign 8\\n.byte {listed}\\n.text");\n'


def library(path, *items, source="", links=(), flags=(), section=".nv_fatbin"):
    """A shared library named after its file, with these containers, that needs `links`."""
    if items:
        source += section_source(section, containers(*items))
    stand_ins = [
        compile_c(path.with_name(f"stand-in-{number}"), "", "-shared", f"-Wl,-soname,{soname}")
        for number, soname in enumerate(links)
    ]
    options = ["-shared", f"-Wl,-soname,{path.name}", "-Wl,--no-as-needed", *flags, *stand_ins]
    compile_c(path, source, *options)
    for stand_in in stand_ins:
        stand_in.unlink()
    return path


def runtime_source(packed_version):
    """What a static CUDA runtime leaves in a file."""
    return (
        'const char marker[] = "/cudart.shm.%x";\n'
        "int runtime_version(int *out) { if (__builtin_expect(!out, 0)) return 1; "
        f"*out = {packed_version}; return 0; }}\n"
    )


def getter_source(name, value):
    return f"long {name}(void) {{ return {value}; }}\n"


def calls_source(*names):
    return "".join(
        f"int {name}(); int call_{name}(void) {{ return {name}(); }}\n" for name in names
    )


def without_section_headers(path, copy):
    data = bytearray(path.read_bytes())
    struct.pack_into("<Q", data, 0x28, 0)
    struct.pack_into("<HHH", data, 0x3A, 0, 0, 0)
    return write(copy, bytes(data))
