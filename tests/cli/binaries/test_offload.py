"""OpenMP offload. Expected values come from the flags in tests/fixtures/offload/make.sh."""

import gzip

import pytest

import made_up
from command import ROOT, check, inspect_file, outcome, refusal

BUILT = ROOT / "tests" / "fixtures" / "offload" / "built"
GPUS = ["T4", "A100", "H100", "gfx90a", "gfx1100"]


def verdicts(path, gpus=GPUS):
    return " ".join(check(path, gpu)["verdict"] for gpu in gpus)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("clang-sm_80", "fails runs fails fails fails"),
        ("clang-gfx90a", "fails fails fails runs fails"),
        ("clang-sm_75-sm_90-gfx1100", "runs fails runs fails runs"),
        ("clang-sm_80-gfx90a.o", "fails runs fails runs fails"),
        ("clang-jit", "unknown unknown unknown fails fails"),
    ],
)
def test_clang(tmp_path, name, expected):
    assert verdicts(BUILT / name) == expected
    if "." not in name and "jit" not in name:
        assert verdicts(made_up.without_section_headers(BUILT / name, tmp_path / name)) == expected
        (kernel,) = inspect_file(BUILT / name, "--kernels")["kernels"]
        assert kernel["targets"] == name.split("-")[1:] and "_main_l" in kernel["name"]


def test_a_damaged_or_later_header(tmp_path):
    whole, header = (BUILT / "clang-sm_80").read_bytes(), b"\x10\xff\x10\xad\1\0\0\0"
    damaged = made_up.write(tmp_path / "damaged", whole.replace(header, b"\x11" + header[1:]))
    assert "not a whole offload image" in refusal("inspect", damaged)
    later = made_up.write(tmp_path / "later", whole.replace(header, header[:4] + b"\2\0\0\0"))
    assert verdicts(later, ["T4", "A100"]) == "fails runs"


def test_gcc_links_helpers_of_a_lower_target(tmp_path):
    path = made_up.write(tmp_path / "loop", gzip.decompress((BUILT / "gcc-sm_80.gz").read_bytes()))
    assert {name for code in inspect_file(path)["code"] for name in code["targets"]} == {
        "compute_30",
        "compute_80",
    }
    assert outcome(check(path, "V100")) == "fails no-kernel-image"
    assert verdicts(path, ["A100", "H100"]) == "jit jit"


@pytest.mark.parametrize(
    ("low_kernels", "call", "on_v100"),
    [
        ([], "", "fails"),
        (["k"], "", "jit"),
        (["constructors"], "GOMP_offload_register_ver", "fails"),
    ],
)
def test_pieces_of_ptx_are_alternatives_only_if_each_can_run(tmp_path, low_kernels, call, on_v100):
    texts = made_up.ptx("30", "6.0", low_kernels) + b"\0" + made_up.ptx("80", "7.0", ["k"]) + b"\0"
    source = made_up.section_source(".rodata", texts) + made_up.calls_source(*call.split())
    assert verdicts(made_up.library(tmp_path / "lib.so", source=source), ["V100"]) == on_v100
