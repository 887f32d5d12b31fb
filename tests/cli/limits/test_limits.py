"""Input past each limit of SECURITY.md, under a cap on memory and on CPU time.

The few cases that take seconds to build or to read run only with GPUVET_THOROUGH=1.
"""

import bz2
import gzip
import itertools
import json
import os
import resource
import struct
import tarfile
import zipfile
import zlib

import pytest

import made_up
import made_up_archives as pack
from command import document, is_sanitized, refusal
from made_up_environment import Environment

MIB, GIB = 1 << 20, 1 << 30
thorough = pytest.mark.skipif(not os.environ.get("GPUVET_THOROUGH"), reason="it takes seconds")

PT_LOAD, PT_DYNAMIC, PT_NOTE = 1, 2, 4
NEEDED, HASH, STRTAB, SYMTAB, STRSZ, RUNPATH = 1, 4, 5, 6, 10, 29
GNU_HASH, VERNEED, VERNEEDNUM = 0x6FFFFEF5, 0x6FFFFFFE, 0x6FFFFFFF
DATA_AT = 4096


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (100 if is_sanitized() else 10,) * 2)
    if not is_sanitized():  # ASan reserves terabytes
        resource.setrlimit(resource.RLIMIT_AS, (2 * GIB, 2 * GIB))


def refused(*arguments, **options):
    return refusal(*arguments, preexec_fn=cap, **options)


def answered(*arguments):
    return document(*arguments, preexec_fn=cap)


def sparse(path, head, size):
    os.truncate(made_up.write(path, head), max(size, len(head)))
    return path


def elf_header(segments=0, sections=0, sections_at=0, names=0, machine=62):
    fields = (3, machine, 1, 0, 64, sections_at, 0, 64, 56, segments, 64, sections, names)
    return b"\x7fELF\2\1\1" + bytes(9) + struct.pack("<HHIQQQI6H", *fields)


def segment(kind, at, size):
    return struct.pack("<II6Q", kind, 4, at, at, at, size, size, 1)


def section(kind, at, size, name=0):
    return struct.pack("<II4QII2Q", name, kind, 2, 0, at, size, 0, 0, 1, 0)


def symbol(name, is_defined=True):
    return struct.pack("<IBBHQQ", name, 0x12, 0, is_defined, 0, 0)


def library(path, tables=(), tags=(), size=0):
    """Each of `tables` is a tag and the bytes that it points at. Zeros fill it up to `size`."""
    tables = {STRTAB: b"\0", **dict(tables)}
    places = itertools.accumulate(map(len, tables.values()), initial=DATA_AT)
    tags = [*tags, (STRSZ, len(tables[STRTAB])), *zip(tables, places), (0, 0)]
    data, dynamic = b"".join(tables.values()), b"".join(struct.pack("<QQ", *tag) for tag in tags)
    size = max(size, DATA_AT + len(data) + len(dynamic))
    head = elf_header(segments=2) + segment(PT_LOAD, 0, size)
    head += segment(PT_DYNAMIC, DATA_AT + len(data), len(dynamic))
    return sparse(path, head.ljust(DATA_AT, b"\0") + data + dynamic, size)


def with_symbols(path, names, symbols):
    count = struct.pack("<II", 1, len(symbols) // 24)
    return library(path, {STRTAB: names, SYMTAB: symbols, HASH: count})


def with_data(path, data):
    head = elf_header(segments=1) + segment(PT_LOAD, DATA_AT, len(data))
    return made_up.write(path, head.ljust(DATA_AT, b"\0") + data)


def needing_versions(path, count, names=b"\0"):
    need = struct.pack("<HHIII", 1, count, 0, 16, 0) + struct.pack("<IHHII", 0, 0, 2, 0, 16) * count
    return library(path, {STRTAB: names, HASH: bytes(8), VERNEED: need}, [(VERNEEDNUM, 1)])


def claiming(plain_size, stored=b""):
    """A container whose one compressed payload is said to be that large."""
    entry = bytearray(made_up.entry("sm_80:zstd", ["k"], 120) + stored)
    struct.pack_into("<QI", entry, 8, len(entry) - 64, len(entry) - 64)
    struct.pack_into("<Q", entry, 56, plain_size)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry


def false_cubins(count):
    """Each claims a table of names that runs to the end, and then a section beyond it."""
    return b"".join(
        elf_header(sections=2, sections_at=64, names=1, machine=190)
        + section(1, GIB, 1)
        + section(3, 0, 192 * left)
        for left in range(count, 0, -1)
    )


def tar_header(name, size=0, kind=tarfile.REGTYPE, target=""):
    member = tarfile.TarInfo(name)
    member.size, member.type, member.linkname = size, kind, target
    return member.tobuf()


def zstd_zeros(size):
    block = ((128 << 10) << 3 | 2).to_bytes(3, "little") + b"\0"
    return b"\x28\xb5\x2f\xfd\0\x38" + block * (size >> 17) + b"\1\0\0"


def endless_nothing():
    """Four layers of bzip2, around 10**12 streams that hold no byte."""
    data = bz2.compress(b"")
    for _ in range(3):
        data = bz2.compress(data * 10_000)
    return data


def zip_claiming(path, members, size=None, stored=None, gap=0):
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(members):
            archive.writestr(str(number), b"0" * 100)
        archive.start_dir += gap
        for member in archive.infolist():
            member.file_size, member.compress_size = size or 100, stored or 100
    return path


def saved_image(path, manifest):
    return made_up.write(path, pack.tar_bytes({"manifest.json": json.dumps(manifest)}))


def nested_indexes(path, depth, width=1, padding=0):
    index = b"{}"
    for _ in range(depth):
        made_up.write(path / "blobs" / pack.digest(index).replace(":", "/"), index)
        index = json.dumps({"manifests": [{"digest": pack.digest(index)}] * width}).encode()
        index += b" " * padding
    made_up.write(path / "index.json", index)
    return made_up.write(path / "oci-layout", "").parent


def case(words, make, *marks):
    return pytest.param(words, make, id=words, marks=marks)


write = made_up.write
LONG_NAME = b"n" * MIB + b"\0"
AR_MEMBER = b"a/".ljust(48) + b"0".ljust(10) + b"`\n"
FILES = [
    case(
        "1048576 sections",
        lambda p: write(p, elf_header(sections_at=64) + section(0, 0, MIB + 1)),
    ),
    case("1048576 members", lambda p: write(p, b"!<arch>\n" + AR_MEMBER * (MIB + 1)), thorough),
    case("8388608 dynamic", lambda p: library(p, {HASH: struct.pack("<II", 1, 8 * MIB + 1)})),
    case("16384 dynamic tags", lambda p: library(p, tags=[(NEEDED, 0)] * 16385)),
    case("512 MiB of names", lambda p: library(p, tags=[(STRSZ, 513 * MIB)], size=GIB)),
    case("4096 versions", lambda p: needing_versions(p, 4097)),
    case(
        "1048576 lookups",
        lambda p: library(p, {STRTAB: b"a:" * 30000}, [(RUNPATH, 0), *[(NEEDED, 0)] * 16000]),
    ),
    case("64 times their table", lambda p: with_symbols(p, LONG_NAME, symbol(0) * 100_000)),
    case("more than 64 times", lambda p: needing_versions(p, 4000, LONG_NAME)),
    case(
        "names that add up",
        lambda p: write(
            p, elf_header(0, 9999, 64, 1) + section(3, 64 * 10000, MIB) * 9999 + LONG_NAME
        ),
    ),
    case(
        "layout is malformed",
        lambda p: sparse(p, elf_header(9999) + segment(PT_LOAD, 0, GIB) * 9999, GIB),
    ),
    case("its layout", lambda p: write(p, elf_header(9999) + segment(PT_NOTE, 0, 500000) * 9999)),
    case("4096 entries", lambda p: made_up.fatbin(p, "sm_80 " * 4097)),
    case(
        "4194304 pieces",
        lambda p: write(p, struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 0) * (4 * MIB + 1)),
        thorough,
    ),
    case("pieces of device code", lambda p: with_data(p, false_cubins(50_000)), thorough),
    case("more than 512 MiB, or", lambda p: write(p, claiming(513 * MIB, bytes(MIB)))),
    case("1024 times its size", lambda p: write(p, claiming(MIB))),
    case("PTX of more than 512", lambda p: sparse(p, made_up.ptx("80", "7.0", []), 513 * MIB)),
    case("larger than 32 GiB", lambda p: zip_claiming(p, 1, size=33 * GIB)),
    case("more than 256 GiB", lambda p: zip_claiming(p, 9, size=32 * GIB, gap=GIB)),
    case("far more than its size explains", lambda p: zip_claiming(p, 2, size=GIB)),
    case("members overlap", lambda p: zip_claiming(p, 100, stored=5000)),
    case(
        "more than its size explains",
        lambda p: write(p, made_up.zstd_frame(tar_header("a", 31 * GIB)) + zstd_zeros(31 * GIB)),
    ),
    case(
        "unpacks to far more",  # nothing but padding
        lambda p: write(p, made_up.zstd_frame(tar_header("a")) + zstd_zeros(16 * GIB)),
        thorough,
    ),
    case(
        "2000000 members",
        lambda p: sparse(p, gzip.compress(tar_header("a") * 1000) * 2001, 64 * MIB),
        thorough,
    ),
    case("4095 bytes long", lambda p: pack.zip_file(p, {"a" * 4096: ""})),
    case("128 folders deep", lambda p: write(p, pack.tar_bytes({"a": pack.link("./" * 129)}))),
    case("more than once", lambda p: write(p, pack.zstd(pack.zstd(pack.tar_bytes({"a": ""}))))),
    case("is compressed more than", lambda p: write(p, endless_nothing())),
    case("1024 layers", lambda p: saved_image(p, [{"Config": "c", "Layers": ["l"] * 1025}])),
    case("256 manifests", lambda p: saved_image(p, [{"Config": "c", "Layers": []}] * 257)),
    case("more than 256 manifests,", lambda p: nested_indexes(p, 3, width=7)),
    case("4 levels", lambda p: nested_indexes(p, 6)),
    case("16 MiB of manifests", lambda p: nested_indexes(p, 2, width=8, padding=2 * MIB)),
    case(
        "maximum parsing depth", lambda p: write(p, pack.tar_bytes({"info/index.json": "[" * MIB}))
    ),
    case(
        "8388608 values",
        lambda p: write(p, pack.tar_bytes({"info/index.json": "[" + "{}," * 5 * MIB})),
        thorough,
    ),
]


@pytest.mark.parametrize(("words", "make"), FILES)
def test_files(tmp_path, words, make):
    path = make(tmp_path / "input")
    message = refused("inspect", "--kernels", path)
    assert str(path) in message
    assert words in message


MACHINES = [
    case("larger than 256 MiB", lambda p: "/dev/zero", thorough),
    case("a paste has at most 16 MiB", lambda p: write(p, "a" * 17 * MIB)),
    case("256 GPUs", lambda p: write(p, "NodeName=a Gres=gpu:257")),
    case("100000 nodes", lambda p: write(p, "NodeName=a Gres=gpu\n" * 100_001)),
    case("1000000 GPUs", lambda p: write(p, "NodeName=a Gres=gpu:256\n" * 4000)),
    case("100000 machines", lambda p: write(p, '{"schema":1,"machines":[{"gpus":[]}]}' * 100_001)),
    case("64 elements deep", lambda p: write(p, "<nvidia_smi_log>" + "<a>" * MIB)),
    case("400000 pieces of JSON", lambda p: write(p, "{}" * MIB), thorough),
    case("8388608 values", lambda p: write(p, '{"items":[' + "null," * 9 * MIB), thorough),
]


@pytest.mark.parametrize(("words", "make"), MACHINES)
def test_machines(tmp_path, words, make):
    assert words in refused("machine", make(tmp_path / "input"))


def test_stamps(tmp_path):
    note = struct.pack("<III8s", 7, MIB + 4, 0x53565047, b"gpuvet") + bytes(MIB + 4)
    path = write(tmp_path / "a.so", elf_header(1) + segment(PT_NOTE, 120, len(note)) + note)
    assert "stamp of more than 1 MiB" in refused("show", path)
    stamp = {"schema": 1, "build": {"targets": ["sm_80"] * 4097}}
    assert '"targets" is malformed' in refused("show", write(path, json.dumps(stamp)))
    sparse(tmp_path / "ops" / "ops-1.dist-info" / "METADATA", b"", 65 * MIB)
    assert "METADATA: is larger than" in refused("show", tmp_path / "ops")


@thorough
def test_memory_that_no_narrower_limit_foresees(tmp_path):
    """Each member brings 127 folders, and each folder has a path of its own."""
    names = (f"{number}/" + ("a" * 30 + "/") * 126 for number in range(20_000))
    path = sparse(tmp_path / "input", gzip.compress(b"".join(map(tar_header, names)), 1), GIB)
    assert "more than 4 GiB of memory" in refusal("inspect", path)
    assert is_sanitized() or "out of memory" in refused("inspect", path)


@pytest.mark.skipif(is_sanitized(), reason="there is no cap on memory")
def test_an_xz_file_that_asks_for_4_gib(tmp_path):
    data = bytearray(pack.tar_bytes({"a": ""}, "xz"))
    data[16] = 40  # the size of the dictionary, in the first block's header
    struct.pack_into("<I", data, 20, zlib.crc32(data[12:20]))
    assert "out of memory" in refused("inspect", write(tmp_path / "a", bytes(data)))


def test_a_log_to_explain():
    with open("/dev/zero") as endless:
        assert "longer than 16 MiB" in refused("explain", "-", stdin=endless)


def findings(*arguments):
    (result,) = answered("check", *arguments, "--gpu", "A100")["results"]
    return " ".join(finding["message"] for finding in result["findings"])


def test_folders(tmp_path):
    write(tmp_path / ("a/" * 130) / "k.fatbin", "")
    assert "more than 128 folders deep" in findings(tmp_path)


SITE = "lib/python3.12/site-packages"
READ_FILES = [
    *("bin/python", "conda-meta/a-1-0.json", "etc/ld.so.cache", "etc/ld.so.preload", "pyvenv.cfg"),
    *(f"{SITE}/{name}" for name in ("a.pth", "a/_C.so", "a/a.py", "torch/version.py")),
    *(f"{SITE}/a-1.dist-info/{name}" for name in ("METADATA", "RECORD", "gpuvet.json")),
    *("version.json", "include/cuda.h", "bin/nvcc", "lib/libcudart.so.12"),
]


def test_pipes_devices_and_loops_in_the_place_of_any_file(tmp_path):
    makers = [os.mkfifo, lambda p: p.symlink_to("/dev/zero"), lambda p: p.symlink_to(p.name)]
    for number, make in enumerate(makers):
        prefix = tmp_path / str(number)
        for path in (prefix / name for name in READ_FILES):
            path.parent.mkdir(parents=True, exist_ok=True)
            make(path)
        assert "_C.so: is" in findings(prefix)
        assert "_C.so" in findings("/", "--root", prefix)
        assert answered("find", "--path", prefix)["components"] == []
        assert "no stamp" in refused("show", prefix / SITE / "a")
        assert refused("stamp", "--wheel", prefix / "pyvenv.cfg")


def test_a_huge_file_in_the_place_of_any_text(tmp_path):
    names = [name for name in READ_FILES if not name.endswith(("nvcc", "python"))]
    for name in names:
        sparse(tmp_path / name, b"", 3 * GIB)
    assert "a-1-0.json: is larger than" in findings(tmp_path)
    assert "RECORD: is larger than" in findings(tmp_path)
    assert "_C.so" in findings("/", "--root", tmp_path)
    assert answered("find", "--path", tmp_path)["components"] == []
    assert "larger than" in refused("show", tmp_path / SITE / "a")


def test_a_payload_past_its_limit_is_taken_to_have_kernels(tmp_path):
    path = write(tmp_path / "k.fatbin", claiming(GIB))
    verdicts = [answered("check", path, "--gpu", gpu)["verdict"] for gpu in ("A100", "T4")]
    assert verdicts == ["runs", "fails"]


# The rest are within every limit, and must not take long.


def doubling(count, first=0):
    """Each type is a pair of the one before."""
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    before = (f"S{digits[n // 36]}{digits[n % 36]}_" for n in range(first, first + count))
    return "".join(f"S_I{name}{name}E" for name in before)


@pytest.mark.parametrize(
    "name",
    [
        "_Z1f1AIiE" + doubling(60),
        "_Z1fDpFv1AIiE" + doubling(60) + "E",
        "_Z1fDTspcvFv1AIiE" + doubling(60) + "ELi0EE",
    ],
    ids=["plain", "pack of types", "pack of values"],
)
def test_a_name_that_doubles_sixty_times(tmp_path, name):
    small = name.replace(doubling(60), doubling(2))
    path = made_up.fatbin(tmp_path / "k", made_up.container("sm_80", [name, small]))
    (file,) = answered("inspect", "--kernels", path)["files"]
    large, plain = (kernel["name"] for kernel in file["kernels"])
    assert large == name
    assert "A<A<A<int>, A<int> >, A<A<int>, A<int> > >" in plain


def test_symbols_on_one_hash_chain(tmp_path):
    count = 200_000
    names = b"".join(b"%07d\0" % number for number in range(count))
    symbols = b"".join(symbol(8 * number, is_defined=number % 2) for number in range(count))
    chain = struct.pack("<4IQI", 1, 1, 1, 0, 0, 1) + bytes(4 * count - 8) + b"\1\0\0\0"
    tables = {STRTAB: b"libcuda.so.1\0\0\0\0" + names, SYMTAB: symbols, GNU_HASH: chain}
    path = library(tmp_path / "a.so", tables, [(NEEDED, 0)])
    assert "symbol" not in findings(path)  # no relocation uses them


def test_a_long_path_in_a_record(tmp_path):
    write(tmp_path / "a-1.dist-info" / "RECORD", "a" * MIB + ".data/purelib/a/_C.so,,\n")
    assert "larger" not in findings(tmp_path)


def test_one_source_tree_named_many_times(tmp_path):
    for number in range(300):
        write(tmp_path / "source" / "a" / f"{number}.py", "")
    write(tmp_path / "source" / "a" / "__init__.py", "")
    write(tmp_path / "source" / "a" / "_C.so", "")
    write(tmp_path / "site-packages" / "a.pth", "../source\n" * 30_000)
    assert findings(tmp_path / "site-packages").count("_C.so: is empty") == 1


@thorough
def test_globs_in_the_settings_of_an_image(tmp_path):
    includes = ["/" + "*/" * 38 + "x", "/" + "+(+(+(a)))" * 50 + "b", *["/*/*"] * 5000]
    layer = {
        "etc/ld.so.conf": "include " + " ".join(includes),
        "a" * 200: "",
        **{name: pack.link(".") for name in "xyz"},
        "a.so": made_up.library(tmp_path / "a.so", "sm_80", links=["libgone.so"]),
    }
    image = pack.docker_archive(tmp_path / "image", [layer])
    assert "far more than its size explains" in refused("check", image, "--gpu", "A100")


NESTED_CALLS = "f(" * 64 + ",".join(f"w{number}" for number in range(96)) + ")" * 64


@pytest.mark.parametrize(
    "piece", ["a=b\n", f"{NESTED_CALLS};", f"elif {NESTED_CALLS}:0\n"], ids=len
)
def test_a_small_wheel_of_much_python(tmp_path, piece):
    members = {f"demo/m{n}.py": "if a:0\n" + piece * (4_000_000 // len(piece)) for n in range(12)}
    members["demo/__init__.py"] = "".join(f"from . import m{n}\n" for n in range(12))
    members["demo/_C.abi3.so"] = made_up.library(tmp_path / "_C.abi3.so", "sm_80")
    wheel = pack.wheel(tmp_path, "demo", members)
    assert "far more than its size explains" in refused("check", wheel, "--gpu", "A100")


@thorough
def test_many_pieces_of_bare_code(tmp_path):
    pieces = (made_up.ptx(str(10 + n % 990), f"7.{n % 2}", []) + b"\0" for n in range(90_000))
    assert answered("inspect", with_data(tmp_path / "a.so", b"".join(pieces)))["gpus"]


@thorough
def test_many_sets_of_targets(tmp_path):
    entries = [made_up.entry(f"sm_{arch}", ["k"], 120) for arch in range(100, 300)]
    pairs = map(b"".join, itertools.combinations(entries, 2))
    data = b"".join(struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(pair)) + pair for pair in pairs)
    assert "sm_80" in findings(write(tmp_path / "k.fatbin", data))
    assert answered("inspect", tmp_path / "k.fatbin")["gpus"]


def test_extras_that_each_ask_for_another(tmp_path):
    env = Environment(tmp_path / "venv")
    chain = [f'a[e{n + 1}]; extra == "e{n}"' for n in reversed(range(256))]
    others = [f'a; extra == "x{n}"' for n in range(3800)]
    env.record("a", "1", env.library("a/_C.so", "sm_80"), requires=[*chain, "a[e0]", *others])
    assert answered("check", env.prefix, "--gpu", "A100")["verdict"] == "runs"
