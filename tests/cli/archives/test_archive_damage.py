"""Damaged and wasteful archives. Python's zipfile, which pip installs with, is the oracle."""

import bz2
import gzip
import io
import lzma
import random
import struct
import tarfile
import zipfile

import pytest

import made_up
import made_up_archives as pack
from command import check, refusal, run

CODE = made_up.containers("sm_80")


def zipfile_reads(data):
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return [(member.filename, archive.read(member)) for member in archive.infolist()]
    except Exception:  # it raises a dozen kinds
        return None


def healthy_zip(style):
    class Pipe(io.BytesIO):
        def seek(self, *arguments):
            raise OSError

    buffer = Pipe() if style == "streamed" else io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("demo/k.fatbin", "demo/é.fatbin"):
            with archive.open(name, "w", force_zip64=style == "zip64") as member:
                member.write(CODE)
        archive.comment = b"a comment" if style == "streamed" else b""
    return buffer.getvalue()


@pytest.mark.parametrize("style", ["plain", "streamed", "zip64"])
def test_no_zip_passes_that_zipfile_refuses(tmp_path, monkeypatch, style):
    with monkeypatch.context() as patch:
        if style == "zip64":  # so that it writes every ZIP64 field and record
            patch.setattr(zipfile, "ZIP64_LIMIT", 1)
        whole = healthy_zip(style)
    path = made_up.write(tmp_path / "a.zip", whole)
    assert check(path, "A100")["verdict"] == "runs"
    chance, refused = random.Random(style), 0
    for _ in range(80):
        data, place = bytearray(whole), chance.randrange(len(whole))
        data[place] ^= 1 << chance.randrange(8)
        if zipfile_reads(data) is None:
            refused += 1
            status = run("check", made_up.write(path, bytes(data)), "--gpu", "A100").returncode
            assert status == 2, f"byte {place} of {len(whole)}"
    assert refused > 30


@pytest.mark.parametrize(("place", "words"), [(0, "is missing"), (30, "has another name")])
def test_a_damaged_local_header_is_named(tmp_path, place, words):
    path = pack.wheel(tmp_path, "demo", {"demo/__init__.py": "", "demo/k.fatbin": CODE})
    data = bytearray(path.read_bytes())
    data[zipfile.ZipFile(path).getinfo("demo/k.fatbin").header_offset + place] ^= 1
    message = refusal("inspect", made_up.write(path, bytes(data)))
    assert f"demo/k.fatbin: is damaged: its local header {words}" in message


def test_a_local_header_may_differ_where_zipfile_does_not_look(tmp_path):
    data = bytearray(healthy_zip("plain"))
    struct.pack_into("<I", data, 10, 0)  # its time
    assert zipfile_reads(data)
    assert check(made_up.write(tmp_path / "a.zip", bytes(data)), "A100")["verdict"] == "runs"


def header(name, size=0, target=None):
    member = pack.link(target) if target else tarfile.TarInfo()
    member.name, member.size = name, size
    return member.tobuf(tarfile.GNU_FORMAT)


def zeros_in_many_members(compress):
    return compress(header("a", 1 << 20) + bytes(1 << 20)) * 400


def links_that_make_paths_long():
    detour = "d/../" * 60
    links = b"".join(header(f"l{n}", target=f"{detour}l{n + 1}") for n in range(38))
    start = gzip.compress(header("d/a") + header("l38/a") + links)
    return start + gzip.compress(header("l0/a") * 1000) * 20


WASTEFUL = {
    "gzip": lambda: zeros_in_many_members(gzip.compress),
    "xz": lambda: zeros_in_many_members(lambda data: lzma.compress(data, preset=0)),
    "bzip2": lambda: zeros_in_many_members(bz2.compress),
    "members": lambda: gzip.compress(header("a") * 1000) * 100,
    "folders": lambda: gzip.compress(header(("a" * 30 + "/") * 126) * 100) * 20,
    "links": links_that_make_paths_long,
}


@pytest.mark.parametrize("kind", WASTEFUL)
def test_one_budget_covers_all_the_members(tmp_path, kind):
    path = made_up.write(tmp_path / "input", WASTEFUL[kind]())
    assert path.stat().st_size < 1_000_000
    assert "far more than its size explains" in refusal("inspect", path)


@pytest.mark.parametrize("level", [0, 1, 9, "bzip2"])
def test_members_of_every_size_are_read_whole(tmp_path, level):
    """A wrong byte anywhere would break the checksum that zipfile wrote."""
    chance = random.Random(1)
    words = [chance.randbytes(chance.randrange(1, 300)) for _ in range(200)]
    text = b"".join(chance.choices(words, k=2000 if level == "bzip2" else 16000))
    method = (
        (zipfile.ZIP_BZIP2, False, 1) if level == "bzip2" else (zipfile.ZIP_DEFLATED, False, level)
    )
    with zipfile.ZipFile(tmp_path / "a.zip", "w", *method) as archive:
        for size in (0, 1, 32768, 256 << 10, 2 << 20, len(text)):
            archive.writestr(str(size), text[:size])
        archive.writestr("k.fatbin", CODE)
    assert check(tmp_path / "a.zip", "A100")["verdict"] == "runs"


def test_a_record_past_its_limit_is_a_finding(tmp_path):
    path = pack.wheel(tmp_path, "demo", {"demo/k.fatbin": CODE})
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["demo-1.0.dist-info/RECORD"] += b"\n" * (68 << 20)
    result = check(pack.zip_file(path, members, zipfile.ZIP_STORED), "A100")
    (finding,) = result["findings"]
    assert "RECORD: is larger than" in finding["message"]


def test_opening_an_input_again_earns_nothing(tmp_path):
    members = gzip.compress(header("a") * 1000) * 100
    path = made_up.write(tmp_path / "input", members.ljust(990_000, b"\0"))
    assert "far more than its size explains" in refusal("check", path, "--gpu", "A100")
