"""Builds PE files without a Windows toolchain. test_windows.py has objdump confirm the layout."""

import struct

import made_up

BASE = 0x180000000
CODE, DATA = 0x60000020, 0x40000040
TABLES_AT = 0x1000  # the address of .rdata, which comes first


def padded(data, size):
    return data + bytes(-len(data) % size)


class Tables:
    """The contents of .rdata."""

    def __init__(self):
        self.data = bytes(8)

    def add(self, item):
        address = TABLES_AT + len(self.data)
        self.data += padded(item.encode() + b"\0" if isinstance(item, str) else item, 8)
        return address

    def add_imports(self, imports, delayed):
        """Each is a DLL's name, and then the functions."""
        rows = b""
        for library, *functions in map(str.split, imports):
            names = [self.add(f"\0\0{function}") for function in functions or ["function"]]
            listed, name = self.add(struct.pack(f"<{len(names)}Q8x", *names)), self.add(library)
            fields = (
                (1, name, 0, listed, listed, 0, 0, 0) if delayed else (listed, 0, 0, name, listed)
            )
            rows += struct.pack(f"<{len(fields)}I", *fields)
        return (self.add(rows + bytes(32)), len(rows) + 20) if imports else (0, 0)

    def add_exports(self, own_name, exports):
        count, address = len(exports), self.add(bytes(40))
        names = self.add(struct.pack(f"<{count}I", *map(self.add, sorted(exports))))
        functions, ordinals = self.add(bytes(4 * count)), self.add(bytes(2 * count))
        fields = (self.add(own_name), 1, count, count, functions, names, ordinals)
        at = address - TABLES_AT
        self.data = self.data[:at] + struct.pack("<12x7I", *fields) + self.data[at + 40 :]
        return address, len(self.data) - at

    def add_version(self, texts):
        resource = b"".join(
            padded(struct.pack("<3H", 0, len(value), 1) + f"{key}\0".encode("utf-16-le"), 4)
            + padded(f"{value}\0".encode("utf-16-le"), 4)
            for key, value in texts.items()
        )
        steps = [(16, 0x80000018), (1, 0x80000030), (1033, 0x48)]
        tree = b"".join(struct.pack("<14xHII", 1, *step) for step in steps)
        return self.add(tree + struct.pack("<II8x", self.add(resource), len(resource))), 0


def image(sections, tables=(), is_dll=True, machine=0x8664):
    """Each section is its name and its bytes, or a function from the addresses so far to those."""
    headers, body, address, addresses = b"", b"", TABLES_AT, {}
    for name, data in sections.items():
        data = data(addresses) if callable(data) else data
        addresses[name], stored = BASE + address, padded(data, 512)
        sizes = (len(data), address, len(stored), 1024 + len(body))
        headers += struct.pack(
            "<8s4I12xI", name.encode(), *sizes, CODE if name == ".text" else DATA
        )
        body, address = body + stored, address + len(padded(data, 4096))
    head = b"MZ" + bytes(58) + struct.pack("<I", 64) + b"PE\0\0"
    head += struct.pack("<HH12xHH", machine, len(sections), 240, 0x2022 if is_dll else 0x22)
    head += struct.pack("<H22xQII16xII44xI", 0x20B, BASE, 4096, 512, address, 1024, 16)
    head += b"".join(struct.pack("<II", *dict(tables).get(i, (0, 0))) for i in range(16))
    return padded(head + headers, 1024) + body


def dll_bytes(name, *items, imports=(), delayed=(), exports=(), version=None, texts=(), **options):
    """With these containers. `options` may hold further `sections`."""
    data = Tables()
    for text in texts:
        data.add(text)
    tables = {0: data.add_exports(name, exports), 1: data.add_imports(imports, False)}
    tables |= {13: data.add_imports(delayed, True), 2: data.add_version(version or {})}
    sections = {".rdata": data.data, **({".nv_fatb": made_up.containers(*items)} if items else {})}
    return image(sections | options.pop("sections", {}), tables, **options)


def dll(path, *items, **options):
    return made_up.write(path, dll_bytes(path.name, *items, **options))


def static_runtime(packed_version):
    """The options that leave the traces of one from before CUDA 13."""
    code = b"\xc7\x01" + struct.pack("<I", packed_version) + b"\x33\xc0\xc3"
    return {"texts": ["nvcuda.dll", "cuGetExportTable"], "sections": {".text": code}}
