"""Builds AMD device code with any targets, and machines with any AMD GPUs.

A bundle is written as its target ids: "gfx90a:xnack- gfx1100". The layouts are those of
src/formats/bundle.h; the fixtures show that clang agrees with them.
"""

import json
import struct
import subprocess
from pathlib import Path

import made_up
from command import GPUVET, ROOT, is_sanitized

FIXTURES = ROOT / "tests" / "fixtures" / "amd" / "built"
ELF_NUMBERS = {"gfx90a": 0x3F, "gfx942": 0x4C, "gfx1030": 0x36, "gfx1100": 0x41}


def code_object(target, kernels=("kernel",)):
    processor = target.partition(":")[0]
    xnack = 3 if "xnack+" in target else 2 if "xnack-" in target else 0
    data = bytearray(made_up.cubin(0, [f"{name}.kd" for name in kernels]))
    data[7:9] = [64, 3]
    struct.pack_into("<H", data, 18, 224)
    struct.pack_into("<I", data, 48, ELF_NUMBERS.get(processor, 0xFE) | xnack << 8)
    return bytes(data)


def bundle(targets, kernels=("kernel",)):
    entries = {"host-x86_64-unknown-linux-gnu-": b""}
    for target in targets.split():
        start = "hip-spirv64" if target == "amdgcnspirv" else "hipv4-amdgcn"
        entries[f"{start}-amd-amdhsa--{target}"] = code_object(target, kernels)
    offset = 32 + sum(24 + len(name) for name in entries)
    listing = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries))
    for name, code in entries.items():
        listing += struct.pack("<QQQ", offset, len(code), len(name)) + name.encode()
        offset += len(code)
    return listing + b"".join(entries.values())


def bundles(*items):
    """Each item is a bundle's bytes, or its targets; the nth of those has `kernel_n`."""
    return bytes(7).join(
        item if isinstance(item, bytes) else bundle(item, [f"kernel_{number}"])
        for number, item in enumerate(items)
    )


def code_file(path, *items):
    return made_up.write(path, bundles(*items))


def library(path, *items, **options):
    return made_up.library(path, bundles(*items), section=".hip_fatbin", **options)


def rocblas(folder, own_code, *file_names):
    for name in file_names:
        made_up.write(folder / "rocblas" / "library" / name, "an index")
    return library(folder / "librocblas.so.4", own_code)


def node(version, number=1, capability=0):
    """The properties of a GPU. Its UUID is GPU- and then `number` sixteen times."""
    properties = {
        "cpu_cores_count": 0,
        "simd_count": 192,
        "simd_per_cu": 2,
        "gfx_target_version": version,
        "location_id": number << 8,
        "drm_render_minor": 127 + number,
        "capability": capability,
        "unique_id": int(f"{number:x}" * 16, 16),
    }
    return "".join(f"{name} {value}\n" for name, value in properties.items())


CPU_NODE = "cpu_cores_count 8\nsimd_count 0\ngfx_target_version 0\n"

# The command takes no root for a live machine, but the library does.
PROBE_SOURCE = r"""
#include <gpuvet.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    gpuvet_host host = {.size = sizeof host, .root = argv[2]};
    gpuvet_devices_options devices = {.size = sizeof devices, .host = &host};
    gpuvet_machine_options machine = {.size = sizeof machine, .host = &host};
    gpuvet_result *result;
    char *text;
    if ((argv[1][0] == 'd' ? gpuvet_devices(&devices, &result) : gpuvet_machine(&machine, &result))
        || gpuvet_result_render(result, GPUVET_FORMAT_JSON, &text))
        return 2;
    puts(text);
    free(text);
    gpuvet_result_free(result);
}
"""


def build_probe(folder):
    build = Path(GPUVET).parent
    flags = [f"-I{ROOT}/include", f"-L{build}", f"-Wl,-rpath,{build}", "-lgpuvet"]
    if is_sanitized():
        flags.append("-fsanitize=address,undefined")
    program = made_up.compile_c(folder / "probe", PROBE_SOURCE, *flags)
    return lambda question, root, **env: json.loads(
        subprocess.check_output([program, question, root], env=env)
    )


def system(root, *nodes):
    """A root with these kfd nodes, whose devices can be opened."""
    for number, properties in enumerate(nodes):
        folder = root / "sys/devices/virtual/kfd/kfd/topology/nodes" / str(number)
        made_up.write(folder / "properties", properties)
        made_up.write(folder / "mem_banks/0/properties", f"size_in_bytes {64 << 30}\n")
    for device in ["kfd", *(f"dri/renderD{minor}" for minor in range(128, 144))]:
        made_up.write(root / "dev" / device, "")
    return root
