"""Packs facts into catalogue/catalogue.bin, which src/facts/catalogue.c reads.

The file is a table, and then parts that are each compressed with zstd. A row of the table is four
little-endian 32-bit numbers: a part's offset, size, plain size and base. Row 0 holds the count of
rows. Part 1 is the index, in JSON. For each wheel it names one part with the record, and one with
the lines of Requires-Dist.

A wheel's record is a facts file, then each outline, with a NUL after each. In it, a number stands
for an outline's offset, or for the part that has a long list. Releases of a library share most of
their symbols and kernels, so one part has them all, sorted. There a word is a 16-bit count of the
bytes that it shares with the word before, its other bytes, and a NUL. A release's own part
has that one as its base, and a bit for each of its words. `common_exports` has the exports that
matter among the catalogue's own wheels: those that one imports, and the vendors' C functions.
"""

import json
import os
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import zstandard

Json = dict[str, Any]
PROFILES = Path(__file__).parent.parent / "profiles"
ROW = struct.Struct("<4I")
MAY_LOAD = re.compile(
    r"CDLL|[lL]oad_?[lL]ibrary|dlopen|import_module|__import__|\.so\b|nvcc|cpp_ext"
)
NEVER_READ = re.compile(r".*\.(h|hpp|cuh|inl|pyi|cmake)|(.*/)?include/.*")


def compact(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def front_coded(words: list[str]) -> bytes:
    coded, last = bytearray(), b""
    for word in map(str.encode, words):
        shared = min(len(os.path.commonprefix([last, word])), 0xFFFF)
        coded += shared.to_bytes(2, "little") + word[shared:] + b"\0"
        last = word
    return bytes(coded)


def front_decoded(coded: bytes) -> Iterator[str]:
    at, word = 0, b""
    while at < len(coded):
        end = coded.index(0, at + 2)
        word = word[: int.from_bytes(coded[at : at + 2], "little")] + coded[at + 2 : end]
        at = end + 1
        yield word.decode()


def one_cubin_of_each_kind(files: list[Json]) -> list[Json]:
    """flashinfer-cubin has 13,000 loose cubins, and rules judge all of one kind alike."""
    cubins = [file for file in files if file.get("binary", {}).get("kind") == "cubin"]
    if len(cubins) < 1000:
        return files
    kinds = {
        compact([(code["forms"], code.get("toolkit")) for code in file["binary"]["sets"]]): file
        for file in cubins
    }
    dropped = {file["name"] for file in cubins} - {file["name"] for file in kinds.values()}
    return [file for file in files if file["name"] not in dropped]


def trim_outline(outline: Json) -> None:
    """Keeps the functions that bear on what loads. vllm's whole outlines would take 5 MB.

    With the others gone, gpuvet must not conclude that a module lacks a name.
    """
    if not outline.pop("binds_names", False):
        return
    outline.pop("spelled", None)
    functions = outline.get("functions", [])
    loading = [outline, *(f for f in functions if MAY_LOAD.search(f.get("packed", "")))]
    for body in loading:
        called = set(re.findall(r"^c \S+ (?:\S*\.)?(\w+)", body.get("packed", ""), re.MULTILINE))
        loading += [f for f in functions if f["name"] in called and f not in loading]
    outline["functions"] = [
        f for f in functions if f in loading or "\nimport " in f.get("packed", "")
    ]


def framework_profile(name: str) -> Json:
    profiles = (json.loads(path.read_text()) for path in PROFILES.glob("*.json"))
    return next((p for p in profiles if p.get("module") == name and "steps" in p), {})


def trim(name: str, facts: Json) -> None:
    """Drops a framework's headers, and the outlines for which its profile stands in."""
    profile = framework_profile(name)
    files = [
        file
        for file in facts["files"]
        if not file.get("is_folder")
        and not (profile and len(file) == 1 and NEVER_READ.fullmatch(file["name"]))
    ]
    for file in files:
        if profile and file["name"] != profile.get("wheels", {}).get("file"):
            file.pop("python", None)
        trim_outline(file.get("python", {}))
        if file["name"].endswith(".dist-info/RECORD"):
            rows = file["text"].splitlines(keepends=True)
            wanted = re.compile(r"\.so|\bbin/|\.pth,|__init__\.py,|^[^/]*$")
            file["text"] = "".join(row for row in rows if wanted.search(row))
    facts["files"] = one_cubin_of_each_kind(files)


def long_lists(facts: Json) -> Iterator[tuple[str, Json, str]]:
    """Each as the name of its family, the object that has it, and its key."""
    for file in facts["files"]:
        library = re.split(r"[.-]", Path(file["name"]).name)[0]
        for key in ("exports", "imports", "optional_imports"):
            if key in file.get("elf", {}):
                yield f"{library} {key}", file["elf"], key
        for code_set in file.get("binary", {}).get("sets", []):
            if "kernels" in code_set:
                yield f"{library} kernels", code_set, "kernels"


class Packer:
    def __init__(self) -> None:
        self.parts: list[tuple[bytes, int]] = [(b"", 0), (b"", 0)]
        self.families: dict[str, dict[str, int]] = defaultdict(dict)
        self.lists: dict[tuple[str, frozenset[int]], int] = {}
        self.imported: set[str] = set()
        self.common: dict[int, int] = {}  # by the part that has all the exports
        self.vendors: set[int] = set()

    def add(self, data: bytes, base: int = 0) -> int:
        self.parts.append((data, base))
        return len(self.parts) - 1

    def add_list(self, family: str, words: list[str]) -> int:
        known = self.families[family]
        key = family, frozenset(known.setdefault(word, len(known)) for word in words)
        if key not in self.lists:
            self.lists[key] = self.add(b"")
        return self.lists[key]

    def add_wheel(self, name: str, facts: Json) -> int:
        trim(name, facts)
        for family, holder, key in long_lists(facts):
            if key.endswith("imports"):
                self.imported.update(word.rpartition(" ")[0] for word in holder[key])
            holder[key] = self.add_list(f"{name} {family}", holder[key])
        for file in facts["files"]:
            exports = file.get("elf", {}).get("exports")
            if exports and exports not in self.common:
                self.common[exports] = self.add(b"")
            if exports:
                file["elf"]["common_exports"] = self.common[exports]
            if exports and not name.startswith(("torch", "triton")):
                self.vendors.add(exports)
        with_python = [file for file in facts["files"] if "python" in file]
        outlines = [compact(file["python"]) + b"\0" for file in with_python]
        for file in with_python:
            file["python"] = 2**31  # as long as any offset
        offset = size = len(compact(facts)) + 1
        for file, outline in zip(with_python, outlines):
            file["python"] = offset
            offset += len(outline)
        return self.add(compact(facts).ljust(size, b"\0") + b"".join(outlines))

    def common_lists(self) -> Iterator[tuple[tuple[str, frozenset[int]], int]]:
        words = {family: list(known) for family, known in self.families.items()}
        for (family, members), number in self.lists.items():
            if number in self.common:
                known = self.families[f"{family} in common"]
                kept = [
                    word
                    for word in map(words[family].__getitem__, members)
                    if word.rpartition(" ")[0] in self.imported
                    or (number in self.vendors and not word.startswith("_"))
                ]
                numbers = frozenset(known.setdefault(word, len(known)) for word in kept)
                yield (f"{family} in common", numbers), self.common[number]

    def fill_lists(self) -> None:
        lists = [*self.lists.items(), *self.common_lists()]
        bases, ranks = {}, {}
        for family, known in self.families.items():
            words = sorted(known)
            bases[family] = self.add(front_coded(words))
            ranks[family] = {known[word]: rank for rank, word in enumerate(words)}
        for (family, members), number in lists:
            bits = bytearray(len(ranks[family]) // 8 + 1)
            for rank in map(ranks[family].__getitem__, members):
                bits[rank // 8] |= 1 << rank % 8
            self.parts[number] = (bytes(bits), bases[family])

    def finish(self, index: bytes) -> bytes:
        self.fill_lists()
        self.parts[1] = (index, 0)
        compressor = zstandard.ZstdCompressor(level=17)
        table, body = bytearray(ROW.pack(len(self.parts), 0, 0, 0)), bytearray()
        for data, base in self.parts[1:]:
            packed = compressor.compress(data)
            table += ROW.pack(len(self.parts) * ROW.size + len(body), len(packed), len(data), base)
            body += packed
        return bytes(table + body)


class Unpacker:
    """Gives back what a Packer was given, as trim() left it."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.index = json.loads(self.part(1))
        self.bases: dict[int, list[str]] = {}

    def part(self, number: int) -> bytes:
        offset, size, plain_size, _ = ROW.unpack_from(self.data, number * ROW.size)
        return zstandard.decompress(self.data[offset : offset + size], plain_size)

    def words(self, number: int) -> list[str]:
        base = ROW.unpack_from(self.data, number * ROW.size)[3]
        if base not in self.bases:
            self.bases[base] = list(front_decoded(self.part(base)))
        bits = self.part(number)
        return [word for at, word in enumerate(self.bases[base]) if bits[at // 8] >> at % 8 & 1]

    def stacks(self) -> dict[str, list[Json]]:
        """The wheels that each line of pins.txt resolved to."""
        wheels = self.index["wheels"]
        pairs = zip(self.index["lines"], self.index["stacks"])
        return {line: [wheels[place] for place in places] for line, places in pairs}

    def facts(self, sha256: str) -> Json | None:
        wheel = next((w for w in self.index["wheels"] if w.get("sha256") == sha256), None)
        if not wheel:
            return None
        record = self.part(wheel["part"])
        facts: Json = json.loads(record[: record.index(0)])
        for _, holder, key in long_lists(facts):
            holder[key] = self.words(holder[key])
        for file in facts["files"]:
            file.get("elf", {}).pop("common_exports", None)
            if offset := file.get("python"):
                file["python"] = json.loads(record[offset : record.index(0, offset)])
        return facts
