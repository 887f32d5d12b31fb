"""Reading AMD's device code, and judging it. The fixtures' targets are in their make.sh."""

import re
import shlex
import struct
import subprocess
import zlib

import pytest

import made_up
import made_up_amd as amd
from command import ROOT, check, document, errors, inspect_file, outcome, refusal, run
from made_up_amd import FIXTURES

TWO = ["gfx90a:xnack-", "gfx1100"]
BUNDLES = ["plain", "zstd-1", "zstd-2", "zstd-3", "zlib-1", "zlib-2"]


def fixture(name):
    return (FIXTURES / f"{name}.hipfb").read_bytes()


def kernels_of(file):
    return {kernel["name"]: kernel["targets"] for kernel in file["kernels"]}


@pytest.mark.parametrize("name", BUNDLES)
def test_every_form_of_bundle(name):
    file = inspect_file(FIXTURES / f"{name}.hipfb", "--kernels")
    (code,) = file["code"]
    assert (file["kind"], list(code["targets"])) == ("offload bundle", TWO)
    assert code["compression"] == [name.partition("-")[0].replace("plain", "none")]
    assert kernels_of(file) == {"fill": TWO, "scale(float*)": TWO}


def test_bundles_follow_each_other(tmp_path):
    path = amd.code_file(tmp_path / "all.hipfb", *map(fixture, BUNDLES))
    offsets = [sum(len(fixture(name)) + 7 for name in BUNDLES[:n]) for n in range(len(BUNDLES))]
    assert [c["offset"] for c in inspect_file(path, "--containers")["containers"]] == offsets


@pytest.mark.parametrize("target", ["gfx90a:sramecc+:xnack-", "gfx10-3-generic"])
def test_code_objects(tmp_path, target):
    path = FIXTURES / f"{target.partition(':')[0]}.hsaco"
    for copy in (path, made_up.without_section_headers(path, tmp_path / "stripped")):
        file = inspect_file(copy, "--kernels")
        assert file["kind"] == "code object"
        assert kernels_of(file) == {"fill": [target], "scale(float*)": [target]}


def test_a_library_that_clang_built():
    report = document("inspect", FIXTURES / "libkernels.so", "--kernels")
    (file,) = report["files"]
    assert file["code"][0]["targets"] == {"gfx90a:xnack-": 2, "gfx942": 1, "gfx1100": 2}
    assert set(kernels_of(file)) == {"fill", "scale(float*)", "clear", "shrink(float*)"}
    assert report["min_driver"] is None
    covered = {gpu["arch"]: gpu["verdict"] for gpu in report["gpus"] if gpu["verdict"] != "fails"}
    assert covered == {"gfx90a": "runs", "gfx942": "runs", "gfx1100": "runs"}
    assert "driver" not in run("inspect", FIXTURES / "libkernels.so").stdout
    (gap,) = errors(check(FIXTURES / "libkernels.so", "MI300X", None, "--strict"))
    assert (gap["rule"], gap["kernels"]) == ("kernels-missing", ["scale(float*)", "fill"])


def test_objects_that_await_a_device_link(tmp_path):
    subprocess.run(["ar", "rcs", tmp_path / "lib.a", FIXTURES / "unlinked.o"], check=True)
    for path in (FIXTURES / "unlinked.o", tmp_path / "lib.a"):
        assert outcome(check(path, "gfx1100")) == "runs"
        assert outcome(check(path, "gfx942")) == "fails no-kernel-image"


def test_code_objects_in_data(tmp_path):
    objects = [amd.code_object("gfx942"), amd.code_object("gfx1100")]
    path = made_up.library(tmp_path / "lib.so", *objects, section=".rodata")
    assert [outcome(check(path, gpu)) for gpu in ("gfx1100", "gfx90a")] == [
        "runs",
        "fails no-kernel-image",
    ]


def compressed(plain, version=2, plain_size=None):
    tail = struct.pack("<IQ", plain_size or len(plain), 0) + zlib.compress(plain)
    total = struct.pack("<I", 12 + len(tail)) if version > 1 else b""
    return b"CCOB" + struct.pack("<HH", version, 0) + total + tail


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        *((fixture(name)[:-9], "cut short") for name in BUNDLES),
        (b"__CLANG_OFF", "cut short"),
        (fixture("plain") + b"and more than a header of something else", "not an offload bundle"),
        (b"CCOB\4\0\1\0" + bytes(64), "version 4"),
        (compressed(bytes(100)), "not an offload bundle"),
        (compressed(amd.bundle("gfx90a"), plain_size=200), "cut short"),
        (compressed(amd.bundle("gfx90a"), 1, plain_size=2 << 30), "more than 1 GiB"),
        (compressed(amd.bundle("gfx90a") + b"x", 1, len(amd.bundle("gfx90a"))), "decompress"),
        (b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", 4097), "more than 4096 entries"),
        (b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, 0, 0, 1 << 40), "overlong"),
        (
            compressed(b"__CLANG_OFFLOAD_BUNDLE__" + bytes(8), plain_size=1 << 20) * 3000,
            "far more than its size",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_bundles(tmp_path, data, cause):
    assert cause in refusal("inspect", made_up.write(tmp_path / "k.hipfb", data))


@pytest.mark.parametrize(
    ("targets", "gpu", "verdict"),
    [
        ("gfx1030", "gfx1030", "runs"),
        ("gfx1030", "gfx1031", "fails"),
        ("gfx908", "gfx90a", "fails"),
        ("gfx90a", "gfx90a:sramecc-:xnack+", "runs"),
        ("gfx90a:xnack-", "MI210", "runs"),
        ("gfx90a:xnack+", "MI210", "fails"),
        ("gfx90a:xnack+", "gfx90a:xnack+", "runs"),
        ("gfx90a:xnack-", "gfx90a:xnack+", "fails"),
        ("gfx942:sramecc+", "MI300X", "runs"),
        ("gfx906:sramecc+", "MI50", "unknown"),
        ("gfx906:sramecc+ gfx906:sramecc-", "MI50", "runs"),
        ("gfx906:sramecc+", "gfx906:sramecc-", "fails"),
        ("gfx9-generic", "gfx90c", "runs"),
        ("gfx9-generic", "gfx90a", "fails"),
        ("gfx9-4-generic:xnack-", "MI355X", "runs"),
        ("gfx10-3-generic", "gfx1012", "fails"),
        ("gfx11-generic", "gfx1151", "runs"),
        ("gfx12-generic", "gfx1250", "fails"),
        ("gfx12-generic", "gfx1209", "unknown"),
        ("gfx1209", "gfx1209", "runs"),
        ("gfx1201", "gfx1209", "fails"),
        ("gfx1100 gfx-of-tomorrow", "gfx1201", "unknown"),
        ("gfx1100 amdgcnspirv", "gfx1201", "jit"),
        ("gfx1100 amdgcnspirv", "gfx1100", "runs"),
    ],
)
def test_fit(tmp_path, targets, gpu, verdict):
    assert check(amd.code_file(tmp_path / "k.hipfb", targets), gpu)["verdict"] == verdict


ALL = "gfx90a gfx942 gfx1100"


@pytest.mark.parametrize(
    ("items", "usual", "strict"),
    [
        ([ALL, ALL, "gfx942"], "runs", "partial"),  # a few kernels for one GPU
        (["gfx90a", "gfx942", "gfx1100"], "runs", "partial"),  # a bundle for each
        ([ALL, "gfx90a gfx942", "gfx90a gfx942"], "partial", "partial"),
        ([ALL, ALL, "gfx90a gfx942 gfx1030"], "partial", "partial"),
        (["gfx90a gfx942 gfx1030"] * 2 + ["gfx1100"], "fails", "fails"),
        ([ALL, amd.bundle("gfx942", kernels=())], "runs", "runs"),
    ],
)
def test_gaps(tmp_path, items, usual, strict):
    path = amd.code_file(tmp_path / "k.hipfb", *items)
    assert check(path, "gfx1100")["verdict"] == usual
    assert check(path, "gfx1100", None, "--strict")["verdict"] == strict


@pytest.mark.parametrize(
    ("gpu", "setting"),
    [
        ("gfx1031", "HSA_OVERRIDE_GFX_VERSION=10.3.0"),
        ("gfx1103", "HSA_OVERRIDE_GFX_VERSION=11.0.2"),
        ("gfx1151", "HSA_OVERRIDE_GFX_VERSION=11.0.0"),
        ("gfx90a", "HSA_XNACK=1"),
        ("gfx1010", None),
        ("gfx950", None),
    ],
)
def test_a_setting_is_offered_only_where_it_may_help(tmp_path, gpu, setting):
    path = amd.code_file(tmp_path / "k.hipfb", "gfx90a:xnack+ gfx942 gfx1030 gfx1100 gfx1102")
    (finding,) = errors(check(path, gpu))
    assert f"--offload-arch={gpu}" in finding["fix"]
    assert setting in finding["fix"] if setting else "HSA_" not in finding["fix"]
    assert ("hang" in finding["fix"]) == ("OVERRIDE" in finding["fix"])
    assert "invalid device function" in finding["symptom"]


def test_nothing_of_nvidias_is_said(tmp_path):
    path = amd.code_file(tmp_path / "k.hipfb", "gfx942")
    options = ("check", path, "--gpu", "MI300X,gfx1100", "--driver", "470")
    for result in document(*options)["results"]:
        assert (result["driver"], result["cuda"], result["min_driver"]) == (None, None, None)
    for form in ("text", "markdown", "html"):
        text = (
            run(*options, "--format", form)
            .stdout.replace(f"{path} --gpu MI300X,gfx1100 --driver", "")
            .replace(str(path), "")
        )
        assert "gfx1100" in text
        assert not [word for word in ("driver", "CUDA", "PTX", "gencode") if word in text]


def test_the_other_vendor_is_the_one_cause(tmp_path):
    cuda = made_up.library(tmp_path / "cuda.so", "sm_80 compute_80", links=["libcudart.so.12"])
    rocm = amd.library(
        tmp_path / "rocm.so", "gfx942", links=["libamdhip64.so.6", "libroctx64.so.4"]
    )
    linked = made_up.library(tmp_path / "linked.so", links=["libhipblas.so.2"])
    for path, gpu, word in (
        (cuda, "MI300X", "CUDA"),
        (rocm, "A100", "ROCm"),
        (linked, "H100", "ROCm"),
    ):
        (result,) = document("check", path, "--gpu", gpu)["results"]
        assert (outcome(result), result["min_driver"]) == ("fails no-kernel-image", None)
        assert f"is built for {word}" in result["findings"][0]["message"]
    assert outcome(check(linked, "MI300X")) == "runs"
    (result,) = document("check", rocm, "--gpu", "MI300X", "--root", tmp_path)["results"]
    (missing,) = (finding for finding in errors(result) if "libroctx64" in finding["message"])
    assert "a release of ROCm that has libamdhip64.so.6" in missing["fix"]
    assert document("check", rocm, "--for", "cuda=12")["verdict"] == "fails"


def test_names_alone_do_not_tell_the_vendor(tmp_path):
    source = 'const char *name = "libcuda.so.1";' + made_up.calls_source("dlopen")
    assert outcome(check(made_up.library(tmp_path / "a.so", source=source), "MI300X")) == "unknown"
    uses_rccl = made_up.library(tmp_path / "b.so", source=made_up.calls_source("ncclAllReduce"))
    assert outcome(check(uses_rccl, "MI300X")) == "runs"


def test_code_that_is_kept_elsewhere(tmp_path):
    marker = made_up.section_source(".rocm_kpack_ref", b"marker")
    split = amd.library(tmp_path / "split.so", b"what is left of a bundle", source=marker)
    blank = amd.library(tmp_path / "blank.so", bytes(64))
    registers = made_up.calls_source("__hipRegisterFatBinary")
    for path in (split, blank, made_up.library(tmp_path / "registers.so", source=registers)):
        assert outcome(check(path, "MI300X")) == "unknown"
        assert outcome(check(path, "A100")) == "fails no-kernel-image"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["TensileLibrary_lazy_gfx1103.dat"], "runs"),
        (["gfx1103/TensileLibrary_lazy_gfx1103.dat"], "runs"),
        (["TensileLibrary.dat", "Kernels.so-000-gfx1103.hsaco"], "runs"),
        (["TensileLibrary_lazy_gfx1100.dat", "Kernels.so-000-gfx1103.hsaco"], "fails"),
        ([], "unknown"),
    ],
)
def test_rocblas_needs_its_files(tmp_path, files, expected):
    result = check(amd.rocblas(tmp_path, "gfx1100 gfx1103", *files), "Radeon 780M")
    assert outcome(result) == expected.replace("fails", "fails library-dropped-gpu")


def test_diff(tmp_path):
    old = amd.code_file(tmp_path / "old.hipfb", "gfx906 gfx1200")
    new = amd.code_file(tmp_path / "new.hipfb", "gfx12-generic")
    report = document("diff", old, new)
    assert (report["lost"], report["gained"]) == (["gfx906"], ["gfx1201"])
    assert report["min_driver"] == {"old": None, "new": None}
    report = document("diff", made_up.fatbin(tmp_path / "k.fatbin", "sm_90"), old)
    assert (report["lost"], report["gained"]) == (["sm_90"], ["gfx906", "gfx1200"])


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("HIP error: invalid device function", ["no-kernel-image", "kernels-missing"]),
        ("hipErrorNoBinaryForGpu: Unable to find code object for all current devices!", None),
        ("HIP error: device kernel image is invalid", ["no-kernel-image"]),
        ("rocBLAS error: Cannot read /x/TensileLibrary.dat: Illegal seek", ["library-dropped-gpu"]),
        ("RuntimeError: No HIP GPUs are available", ["no-gpu"]),
        ("no ROCm-capable device is detected", ["no-gpu"]),
    ],
)
def test_explain(text, rules):
    found = [rule["rule"] for rule in document("explain", text)["rules"]]
    assert found == (rules or ["no-kernel-image", "kernels-missing"])


def test_the_page_shows_real_output():
    text = (ROOT / "docs/amd.md").read_text()
    ((command, shown),) = re.findall(r"\$ gpuvet (.*)\n((?:.*\n)*?)```", text)
    assert run(*shlex.split(command), cwd=ROOT).stdout == shown
