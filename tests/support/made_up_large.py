"""Builds inputs of any size. Libraries are written here, as a compiler takes minutes for 5,000.

`python made_up_large.py SHAPE FOLDER SIZE` builds one and prints its path. At size 1 there are
30,000 files, 500 libraries or 10,000 containers.
"""

import itertools
import json
import platform
import random
import struct
import sys
from pathlib import Path

import made_up
import made_up_archives
from made_up_environment import Environment

FILES, LIBRARIES, CONTAINERS = 30_000, 500, 10_000
STACK = 50
FAULTS = [
    "no sm_80",
    "needs company",
    "absent library",
    "absent symbol",
    "cut short",
    "out of reach",
]
MACHINE, GLOB_DAT = {"x86_64": (62, 6), "aarch64": (183, 1025)}[platform.machine()]
ARCHS = [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 120]


def gnu_hash(name):
    value = 5381
    for byte in name.encode():
        value = (value * 33 + byte) & 0xFFFFFFFF
    return value


def symbol_tables(defines, imports, offset_of):
    """With one hash bucket, and a Bloom filter that passes everything."""
    symbols = bytes(24)
    for name in [*imports, *defines]:
        place = (1, 64) if name in defines else (0, 0)
        symbols += struct.pack("<IBBHQQ", offset_of[name], 0x12, 0, *place, 0)
    first = 1 + len(imports)
    chain = [gnu_hash(name) & ~1 | (name == defines[-1]) for name in defines]
    return symbols, struct.pack(f"<4IqI{len(chain)}I", 1, first, 1, 0, -1, first, *chain)


def shared_object(soname, needed, defines, imports, runpath, code=b""):
    """One that ld.so loads. Each import has a relocation, so it must be found."""
    strings = [soname, runpath, *needed, *defines, *imports, ".dynsym", ".nv_fatbin", ".data"]
    offset_of = dict(zip(strings, itertools.accumulate([1, *(len(s) + 1 for s in strings)])))
    names = "\0".join(["", *strings, ""]).encode()
    symbols, hashes = symbol_tables(defines, imports, offset_of)
    body, start = bytearray(), 64 + 3 * 56

    def place(data):
        body.extend(bytes(-len(body) % 8) + data)
        return start + len(body) - len(data), len(data)

    slot, symbols, hashes, names, code = map(place, (bytes(8), symbols, hashes, names, code))
    infos = [(1 + number) << 32 | GLOB_DAT for number in range(len(imports))]
    relocations = place(b"".join(struct.pack("<QQq", slot[0], info, 0) for info in infos))
    tags = [(1, offset_of[name]) for name in needed]
    tags += [(14, offset_of[soname]), (29, offset_of[runpath]), (0x6FFFFEF5, hashes[0])]
    tags += [(5, names[0]), (10, names[1]), (6, symbols[0]), (11, 24)]
    tags += [(7, relocations[0]), (8, relocations[1]), (9, 24), (0, 0)]
    dynamic = place(b"".join(struct.pack("<qQ", *tag) for tag in tags))
    sections = [(0, 0, 0, 0), (0, 3, *names), (offset_of[".dynsym"], 11, *symbols)]
    sections += [(offset_of[".data"], 1, *slot)]
    sections += [(offset_of[".nv_fatbin"], 1, *code)] if code[1] else []
    rows = [struct.pack("<II4Q24x", name, kind, 2, at, at, n) for name, kind, at, n in sections]
    table_at, _ = place(b"".join(rows))
    header = b"\x7fELF\x02\x01\x01" + bytes(9)
    header += struct.pack(
        "<HHIQQQI6H", 3, MACHINE, 1, 0, 64, table_at, 0, 64, 56, 3, 64, len(rows), 1
    )
    for kind, at, size in ((1, 0, table_at), (2, *dynamic), (0x6474E551, 0, 0)):
        header += struct.pack("<II6Q", kind, 6, at, at, at, size, size, 4096)
    return header + body


def library(name, needs, runpath="$ORIGIN", targets=None, lacks=()):
    """It defines 20 functions, and calls 5 of each of `needs` and those in `lacks`."""

    def functions(owner, count):
        return [f"{owner.partition('.')[0]}_{number}" for number in range(count)]

    imports = [*(f for need in needs for f in functions(need, 5)), *lacks]
    code = made_up.container(targets, [name.partition(".")[0]]) if targets else b""
    return shared_object(name, [*needs, "libc.so.6"], functions(name, 20), imports, runpath, code)


def layered_libraries(numbers, chance):
    """Four layers, in which each library needs three of the layer below."""
    names = [f"libcommon{number}.so.1" for number in numbers]
    layers = [names[depth::4] for depth in range(4)]
    libraries = {name: library(name, []) for name in layers[0]}
    for below, layer in zip(layers, layers[1:]):
        libraries.update({name: library(name, chance.sample(below, 3)) for name in layer})
    return libraries, layers[-1]


def package_binaries(name, count, stacks, chance, faults):
    """Pairs of a module and its kernels. Each pair has the next of `faults`."""
    files = {}
    for number, fault in zip(range(count // 2), faults):
        kernels, module = f"lib{name}_{number}.so", f"_{name}_{number}.abi3.so"
        needs = chance.sample(chance.choice(stacks), 2)
        needs += [f"libgone_{name}_{number}.so.1"] if fault == "absent library" else []
        lacks = [f"gone_{name}_{number}"] if fault == "absent symbol" else []
        targets = "sm_90" if fault == "no sm_80" else "sm_80 sm_90"
        data = library(kernels, needs, "$ORIGIN/../../common/lib", targets, lacks)
        files[f"{name}/lib/{kernels}"] = data[:-100] if fault == "cut short" else data
        runpath = "$ORIGIN" if fault in ("out of reach", "needs company") else "$ORIGIN/lib"
        if fault == "needs company" and number:
            kernels = f"lib{name}_{number - 1}.so"
        files[f"{name}/{module}"] = library(module, [kernels], runpath, "sm_80")
    imports = [f"from . import _{name}_{number}\n" for number in range(count // 2)]
    return {**files, f"{name}/__init__.py": "".join(imports)}


def packages(size, count, is_failing=False, files=FILES):
    """The members of each package. One of them holds the fifth of the libraries that all share."""
    chance, faults = random.Random(0), itertools.cycle(FAULTS if is_failing else [None])
    common, stacks = {}, []  # a larger environment has more stacks, not deeper ones
    for first in range(0, int(LIBRARIES * size) // 5, STACK):
        libraries, top = layered_libraries(range(first, first + STACK), chance)
        common.update(libraries)
        stacks.append(top)
    found = {"common": {f"common/lib/{name}": data for name, data in common.items()}}
    for name in (f"package{number}" for number in range(count)):
        own = int(LIBRARIES * size) * 4 // 5 // count
        members = package_binaries(name, own, stacks, chance, faults)
        for number in range(int(files * size) // count - own):
            members[f"{name}/part{number // 30}/module{number}.py"] = ""
        found[name] = members
    return found


def write_all(folder, members):
    for parent in {(folder / name).parent for name in members}:
        parent.mkdir(parents=True, exist_ok=True)
    for name, value in members.items():
        (folder / name).write_bytes(made_up_archives.content(value))
    return folder


def merged(found):
    return {name: value for members in found.values() for name, value in members.items()}


def installed(folder, found, as_conda=False):
    environment = Environment(folder, settings=None) if as_conda else Environment(folder)
    for name, members in found.items():
        write_all(environment.site, members)
        environment.record(name, "1.0")
        rows = "".join(f"{member},sha256={'0' * 43},\r\n" for member in members)
        environment.text(f"{name}-1.0.dist-info/RECORD", rows)
        if as_conda:
            files = [f"lib/python3.12/site-packages/{member}" for member in members]
            record = json.dumps({"name": name, "version": "1.0", "files": files})
            made_up.write(folder / "conda-meta" / f"{name}-1.0-0.json", record)
    return folder


def many(size):
    return int(50 * size)


def one_program(folder, size):
    """A tree of libraries, all in one process."""
    count = int(LIBRARIES * size)
    names = [f"libnode{number}.so" for number in range(count)]
    for number, name in enumerate(names):
        needs = names[4 * number + 1 : 4 * number + 5]
        made_up.write(folder / name, library(name, needs, targets="sm_80"))
    return folder / names[0]


def containers(folder, size, targets):
    items = [
        made_up.container(specs, [f"kernel_{number}"])
        for number, specs in zip(range(int(CONTAINERS * size)), targets)
    ]
    data = shared_object("liblarge.so", [], ["large"], [], "$ORIGIN", b"".join(items))
    return made_up.write(folder / "liblarge.so", data)


def distinct_targets():
    """Each set once, in an order that keeps their mean length the same at every size."""
    for bits in random.Random(0).sample(range(1, 1 << len(ARCHS)), (1 << len(ARCHS)) - 1):
        yield " ".join(f"sm_{arch}" for place, arch in enumerate(ARCHS) if bits >> place & 1)


def wheel(folder, size):
    folder.mkdir(parents=True, exist_ok=True)
    return made_up_archives.wheel(folder, "large", merged(packages(size, many(size), True)))


def image(folder, size):
    site = "usr/lib/python3/dist-packages"
    members = merged(packages(size, many(size), True))
    layer = {f"{site}/{name}": value for name, value in members.items()}
    return made_up_archives.docker_archive(folder / "image.tar", [layer])


# Only the first needs all its Python files, which take long to write.
SHAPES = {
    "environment": lambda at, size: installed(at, packages(size, many(size)), as_conda=True),
    "failing-packages": lambda at, size: installed(at, packages(size, many(size), True, 0)),
    "failing-package": lambda at, size: installed(at, packages(size, 1, True, 0)),
    "failing-folder": lambda at, size: write_all(at, merged(packages(size, many(size), True, 0))),
    "program": one_program,
    "containers": lambda at, size: containers(at, size, itertools.repeat("sm_80 sm_90 compute_90")),
    "target-sets": lambda at, size: containers(at, size, distinct_targets()),
    "wheel": wheel,
    "image": image,
}

if __name__ == "__main__":
    shape, folder, size = sys.argv[1:]
    print(SHAPES[shape](Path(folder), float(size)))
