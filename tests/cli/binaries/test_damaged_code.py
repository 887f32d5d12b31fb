"""Damage that leaves a file whole in size. The real loader says which headers are bad."""

import json
import random
import struct
import subprocess

import pytest

import made_up
import made_up_archives
from command import FIXTURES, check, document, outcome, refusal, run
from made_up_environment import HOST_SOURCE

HEADER, SEGMENT = 64, 56
# The loader reads none of these: the entry point, the flags, and each segment's physical address.
IGNORED = [*range(24, 32), *range(48, 52), *range(HEADER + 24, HEADER + 32)]


def changed(data, at, value):
    return data[:at] + bytes([value]) + data[at + 1 :]


@pytest.mark.parametrize("seed", [1, 2])
def test_no_header_passes_that_the_loader_refuses(tmp_path, seed):
    host = made_up.compile_c(tmp_path / "host", HOST_SOURCE, "-ldl")
    flags = [["-Wl,-z,noseparate-code"], ["-Wl,-z,now"]][seed % 2]
    whole = made_up.library(tmp_path / "lib.so", "sm_80", flags=flags).read_bytes()
    rng, copies = random.Random(seed), {}
    end = HEADER + SEGMENT * struct.unpack_from("<H", whole, 56)[0]
    for at in range(4, end):
        for value in {whole[at] ^ 1 << rng.randrange(8), rng.choice([0, 1, 2, 3, 255])}:
            copies[f"lib{at}-{value}.so"] = at
            made_up.write(tmp_path / "copies" / f"lib{at}-{value}.so", changed(whole, at, value))
    listed = json.loads(run("inspect", tmp_path / "copies", "--json").stdout)["files"]
    read = {file["path"].rpartition("/")[2] for file in listed if file["kind"] != "cubin"}
    passed_wrongly, crashes = [], 0
    for name in sorted(read):
        loaded = subprocess.run([host, tmp_path / "copies" / name], capture_output=True, timeout=20)
        crashes += loaded.returncode < 0
        # Whether some gigabytes can be mapped depends on the machine.
        field = (copies[name] - HEADER) % SEGMENT if copies[name] >= HEADER else 0
        if loaded.returncode == 1 and not (field in (20, 44) and b" map " in loaded.stderr):
            passed_wrongly.append((name, loaded.stderr.rpartition(b".so: ")[2]))
    assert not passed_wrongly
    assert 100 < len(read) < len(copies) - 100 and crashes < len(read) / 10
    assert {name for name, at in copies.items() if at in IGNORED} <= read


def test_tags_just_past_the_end_of_a_segment(tmp_path):
    """As patchelf leaves them. They load, since whole pages are mapped."""
    host = made_up.compile_c(tmp_path / "host", HOST_SOURCE, "-ldl")
    path = made_up.library(tmp_path / "lib.so", "sm_80", flags=["-nostdlib", "-Wl,-z,norelro"])
    data = bytearray(path.read_bytes())
    places = range(HEADER, HEADER + SEGMENT * data[56], SEGMENT)
    last_load = max(at for at in places if data[at : at + 4] == b"\1\0\0\0")
    _, _, offset, address = struct.unpack_from("<IIQQ", data, last_load)
    struct.pack_into("<5Q", data, last_load + 8, offset - 8, address - 8, address - 8, 8, 8)
    path.write_bytes(data)
    subprocess.run([host, path], check=True, capture_output=True)
    assert document("inspect", path)["files"][0]["soname"] == "lib.so"


def test_a_header_with_nothing_after_it(tmp_path):
    whole = (FIXTURES / "libkernels.so").read_bytes()
    path = made_up.write(tmp_path / "lib.so", whole[:HEADER] + bytes(len(whole) - HEADER))
    assert "no segment to load" in refusal("inspect", path)
    assert outcome(check(tmp_path, "A100")) == "fails file-damaged"


def test_the_kernel_does_not_mind_a_programs_abi(tmp_path):
    source = "int main(void) { return 0; }" + made_up.section_source(
        ".nv_fatbin", made_up.container("sm_80")
    )
    program = made_up.compile_c(tmp_path / "program", source)
    program.write_bytes(changed(program.read_bytes(), 7, 16))
    subprocess.run([program], check=True)
    assert outcome(check(program, "A100")) == "runs"


def test_debug_information_beside_a_library(tmp_path):
    library = made_up.library(tmp_path / "lib.so", "sm_80", flags=["-g"])
    subprocess.run(["objcopy", "--only-keep-debug", library, tmp_path / "debug.so"], check=True)
    result = check(tmp_path, "A100")
    assert (result["verdict"], result["findings"]) == ("runs", [])


def blanked(specs, keep=0):
    """A container whose last payload is zeros, but for its first `keep` bytes."""
    whole = made_up.container(specs)
    payload = len(made_up.entry(specs.split()[-1], ["kernel"], 120)) - 64 - keep
    return whole[:-payload] + bytes(payload)


@pytest.mark.parametrize("last", ["sm_90", "sm_90:zstd", "compute_90"])
def test_a_blank_entry_stops_the_gpus_that_would_load_it(tmp_path, last):
    path = made_up.fatbin(tmp_path / "k.fatbin", blanked(f"sm_80 {last}"))
    assert outcome(check(path, "H100", "580")) == "fails file-damaged"
    other = check(path, "A100", "580")
    assert outcome(other) == "runs"
    assert [(f["rule"], f["severity"]) for f in other["findings"]] == [("file-damaged", "warning")]
    assert "damaged" in refusal("inspect", "--kernels", path)
    beside = made_up.fatbin(tmp_path / "two.fatbin", blanked(f"sm_80 {last}"), "sm_80 sm_90")
    assert outcome(check(beside, "H100", "580")) == "partial file-damaged"


@pytest.mark.parametrize(("last", "keep"), [("sm_90", 64), ("sm_90:zstd", 8)])
def test_listing_kernels_finds_damage_further_in(tmp_path, last, keep):
    path = made_up.fatbin(tmp_path / "k.fatbin", blanked(last, keep))
    assert document("inspect", path)["files"]
    assert "its sm_90 code at byte 80 cannot be decoded" in refusal("inspect", "--kernels", path)


def zstd_of_zeros(head, size):
    frame = b"\x28\xb5\x2f\xfd\x00\x38" + (len(head) << 3).to_bytes(3, "little") + head
    for left in range(size - len(head), 0, -(1 << 17)):
        frame += (min(left, 1 << 17) << 3 | 2 | (left <= 1 << 17)).to_bytes(3, "little") + b"\0"
    return frame


def test_a_small_wheel_of_large_bundles_is_refused(tmp_path):
    size, name = 1 << 30, b"hipv4-amdgcn-amd-amdhsa--gfx90a"
    head = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, size - 4096, 4096, len(name)) + name
    frame = zstd_of_zeros(head, size)
    bundle = b"CCOB" + struct.pack("<HHII8x", 2, 1, 24 + len(frame), size) + frame
    wheel = made_up_archives.wheel(tmp_path, "demo", {"demo/k.hipfb": bundle})
    assert "far more than its size" in refusal("check", wheel, "--gpu", "gfx1100")


def test_a_small_wheel_of_large_cubins_is_refused(tmp_path):
    size = 128 << 10
    frame = zstd_of_zeros(made_up.cubin(80, []), size)
    entry = struct.pack("<HHIQII", 2, 0x101, 64, len(frame), len(frame), 0)
    entry += struct.pack("<HHIIIQQQ", 0, 7, 80, 0, 0, 0x8011, 0, size) + frame
    container = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry
    wheel = made_up_archives.wheel(tmp_path, "demo", {"demo/k.fatbin": container * 2000})
    assert "far more than its size" in refusal("check", wheel, "--gpu", "V100")


@pytest.mark.parametrize("flag", ["-static", "-static-pie", "-pie"])
def test_a_fully_static_cuda_program_gets_a_warning(tmp_path, flag):
    source = made_up.section_source(".nv_fatbin", made_up.container("sm_80"))
    source += made_up.runtime_source(12040) + "int main(void) { return 0; }"
    result = check(made_up.compile_c(tmp_path / "program", source, flag), "A100")
    expected = [] if flag == "-pie" else [("static-program", "warning")]
    assert [(finding["rule"], finding["severity"]) for finding in result["findings"]] == expected
