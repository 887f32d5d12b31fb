import random

import pytest

import made_up
from command import FIXTURES, check, document, errors, outcome, refusal, run

WIDE = "sm_70 sm_75 sm_80 sm_90"
EMPTY = made_up.container("sm_52 compute_52", kernels=[])


@pytest.fixture
def fatbin(tmp_path):
    return lambda *items: made_up.fatbin(tmp_path / "k.fatbin", *items)


@pytest.mark.parametrize(
    ("items", "gpu", "usual", "strict"),
    [
        ([WIDE, "sm_90a"], "8.0", "runs", "runs"),
        ([WIDE, "sm_80 sm_90"], "7.5", "runs", "runs"),
        ([WIDE, WIDE, "sm_80"], "9.0", "runs", "partial"),
        ([WIDE, WIDE, "sm_70 sm_80"], "9.0", "partial", "partial"),
        ([WIDE, WIDE, "sm_70 sm_80 compute_80"], "9.0", "jit", "jit"),
        (["sm_80 sm_90", "sm_80", "sm_80"], "9.0", "partial", "partial"),
        (["sm_70", "sm_80", "sm_90"], "8.6", "runs", "partial"),
        (["sm_70", "sm_80", "sm_90"], "10.0", "fails", "fails"),
        ([WIDE, WIDE, "sm_52 compute_52"], "6.1", "fails", "fails"),
        ([WIDE, f"{WIDE} compute_90"], "12.0", "partial", "partial"),
        ([WIDE, "sm_100a", "sm_120f"], "7.0", "runs", "runs"),
        # A container with no kernels neither saves a file nor harms it.
        (["sm_80", EMPTY, EMPTY], "7.0", "fails", "fails"),
        (["sm_80", EMPTY, EMPTY], "8.0", "runs", "runs"),
        ([EMPTY], "3.5", "runs", "runs"),
        (["sm_80 lto_90"], "9.0", "fails", "fails"),
        (["lto_80"], "8.0", "unknown", "unknown"),
        (["sm_80 unknown_100"], "10.0", "unknown", "unknown"),
        (["sm_80 unknown_100"], "8.0", "runs", "runs"),
    ],
)
def test_each_container_is_judged(fatbin, items, gpu, usual, strict):
    path = fatbin(*(made_up.container(i, toolkit=110) if isinstance(i, str) else i for i in items))
    assert check(path, gpu)["verdict"] == usual
    assert check(path, gpu, None, "--strict")["verdict"] == strict


def test_kernels_for_some_archs_only_still_count(fatbin):
    entries = made_up.entry("sm_70", [], 120) + made_up.entry("sm_80", ["late"], 120)
    mixed = made_up.container("")[:8] + len(entries).to_bytes(8, "little") + entries
    assert outcome(check(fatbin(mixed), "9.0")) == "fails no-kernel-image"


def test_a_device_link_is_redone_from_the_ptx_of_its_inputs():
    assert outcome(check(FIXTURES / "libdevice_linked.so", "A100")) == "runs"
    assert outcome(check(FIXTURES / "libdevice_linked.so", "H100", None, "--strict")) == "jit"


def test_nvidias_libraries_may_hold_code_that_old_drivers_cannot_read(tmp_path):
    items = ("sm_80 sm_90", "compute_70@8.8", "sm_80:zstd", "sm_70 sm_90")
    own, vendor = (
        made_up.library(tmp_path / name, *items) for name in ("libown.so", "libcufft.so.11")
    )
    assert outcome(check(own, "A100", "525")) == "partial compression-too-new ptx-too-new"
    assert check(vendor, "A100", "525", "--strict")["findings"] == []
    assert outcome(check(vendor, "A100", "470")) == "fails driver-too-old"


def test_a_library_older_than_the_gpu_is_a_warning(tmp_path):
    result = check(made_up.library(tmp_path / "libcublas.so.12", "sm_90 compute_90"), "B200")
    assert (result["verdict"], [f["rule"] for f in result["findings"]]) == ("runs", ["needs-jit"])


def test_code_that_a_program_loads_by_hand_needs_one_fit(tmp_path):
    pieces = made_up.cubin(70, ["k"]) + made_up.cubin(90, ["k"])
    path = made_up.library(tmp_path / "lib.so", pieces, section=".rodata")
    assert [check(path, gpu)["verdict"] for gpu in ("V100", "H100", "A100")] == [
        "runs",
        "runs",
        "fails",
    ]


@pytest.mark.parametrize(
    ("gpu", "driver", "expected"),
    [
        ("V100", "580.95.05", "jit"),
        ("V100", "590", "fails driver-lacks-gpu"),
        ("V100", "700", "fails driver-lacks-gpu"),
        ("K80", "470", "jit"),
        ("K80", "525", "fails driver-lacks-gpu"),
        ("RTX 5090", "565", "fails driver-lacks-gpu"),
        ("H100", "515", "fails driver-lacks-gpu"),
        ("GB10", "575", "unknown"),
        ("L40S", "525", "unknown"),
        ("A100", "620", "jit"),
        ("A100", "700", "unknown"),
        ("A100", "14.0", "unknown"),
        ("13.0", None, "unknown"),
    ],
)
def test_drivers_that_support_a_gpu(fatbin, gpu, driver, expected):
    assert outcome(check(fatbin("compute_30@5.0"), gpu, driver)) == expected


@pytest.mark.parametrize(
    ("soname", "too_old", "enough"),
    [
        ("libcudart.so.9.2", "390", "396.26"),
        ("libcudart.so.10.2", "435", "440"),
        ("libcudart.so.11.0", "450.51.06", "450.80.02"),
        ("libcublas.so.12", "520", "525"),
        ("libcudart.so.12", "525.53", "525.60"),
        ("libcudart-1a2b3c4d.so.12.4.127", "11.8", "12.0"),
        ("libnvrtc.so.13", "575", "580.00"),
    ],
)
def test_runtime_floors(tmp_path, soname, too_old, enough):
    path = made_up.library(tmp_path / "lib.so", links=[soname])
    assert outcome(check(path, "V100", too_old)) == "fails driver-too-old"
    assert outcome(check(path, "V100", enough)) == "runs"


def test_sonames_that_two_majors_share_say_nothing(tmp_path):
    path = made_up.library(tmp_path / "lib.so", links=["libcusparse.so.12", "libcudnn.so.9"])
    assert outcome(check(path, "V100", "410")) == "runs"


def test_with_no_driver_the_lowest_is_named(tmp_path):
    path = made_up.library(
        tmp_path / "lib.so", "sm_37 sm_80 sm_120 compute_80@8.5", links=["libcudart.so.12"]
    )
    results = document("check", path, "--no-deps", "--gpu", "A100,H100,RTX 5090,K80")["results"]
    assert [(outcome(result), result["min_driver"]) for result in results] == [
        ("runs", "525.60.13"),
        ("jit", "555.42.02"),
        ("runs", "570"),
        ("fails driver-too-old", None),
    ]
    assert "470 is the last for Kepler" in errors(results[-1])[0]["fix"]


def test_min_driver_is_raised_to_each_gpus_first(fatbin):
    path = fatbin("sm_75 sm_120 compute_75@8.7")
    results = document("check", path, "--gpu", "7.5;9.0;12.0", "--min-driver", "525")["results"]
    assert [(result["driver"], outcome(result)) for result in results] == [
        ("525", "runs"),
        ("525", "fails ptx-too-new"),
        ("570", "runs"),
    ]


@pytest.mark.parametrize(
    ("specs", "driver", "expected"),
    [
        ("compute_80@9.9", "620", "fails ptx-too-new"),
        ("compute_80@9.9", None, "unknown"),
        ("compute_70@7.0 compute_80@8.8", "535", "fails ptx-too-new"),
        ("sm_90 compute_90@9.9:zstd", "535", "runs"),
        ("sm_80:zstd sm_90", "535", "runs"),
    ],
)
def test_only_the_chosen_entry_must_be_readable(fatbin, specs, driver, expected):
    assert outcome(check(fatbin(specs), "H100", driver)) == expected


def test_weak_and_per_thread_driver_imports(tmp_path):
    weak = (
        "__attribute__((weak)) int cuGreenCtxCreate(); void *f(void) { return cuGreenCtxCreate; }"
    )
    path = made_up.library(
        tmp_path / "lib.so", source=weak + made_up.calls_source("cuMemAllocAsync_ptsz")
    )
    assert outcome(check(path, "V100", "11.1")) == "fails driver-symbol-missing"
    assert outcome(check(path, "V100", "11.2")) == "runs"
    stripped = made_up.without_section_headers(path, tmp_path / "stripped.so")
    assert outcome(check(stripped, "V100", "11.1")) == "fails driver-symbol-missing"


def test_cpu_only(tmp_path):
    mention = 'const char *name = "libcuda.so.1";'
    assert (
        outcome(check(made_up.library(tmp_path / "cpu.so", source=mention), "A100"))
        == "cpu-only no-gpu-code"
    )
    assert outcome(check(tmp_path, "A100")) == "cpu-only no-gpu-code"
    opener = made_up.library(tmp_path / "opens.so", source=mention + made_up.calls_source("dlopen"))
    assert outcome(check(opener, "A100")) == "runs"


def test_one_cause_is_one_finding(tmp_path):
    for name in "abc":
        made_up.library(tmp_path / f"{name}.so", "sm_80", links=["libcudart.so.13"])
    (finding,) = check(tmp_path, "A100", "535")["findings"]
    assert sorted(finding["files"]) == ["a.so", "b.so", "c.so"]
    text = run("check", tmp_path, "--no-deps", "--gpu", "A100,A10", "--driver", "535").stdout
    assert text.startswith("fails in 2 of 2 checks\n")
    assert text.count("error[driver-too-old]") == 1


def test_of_variants_one_that_fits_is_enough(tmp_path):
    made_up.library(tmp_path / "libx_cuda118.so", "sm_70 sm_80", links=["libcudart.so.11.0"])
    made_up.library(tmp_path / "libx_cuda130.so", "sm_80 sm_120", links=["libcudart.so.13"])
    assert outcome(check(tmp_path, "V100", "535")) == "runs"
    assert outcome(check(tmp_path, "RTX 5090", "580")) == "runs"
    assert check(tmp_path, "A100")["min_driver"] == "450.80.02"
    assert check(tmp_path, "H100")["verdict"] == "fails"


def test_each_path_is_judged_alone_and_the_worst_counts():
    paths = [FIXTURES / "cuda12-sm_70.cubin", FIXTURES / "cuda12-compute_80.ptx"]
    report = document("check", "--gpu", "V100", *paths, "--gpu", "H100")
    assert report["verdict"] == "fails"
    assert [(r["input"], r["gpu"]["name"], r["verdict"]) for r in report["results"]] == [
        (str(paths[0]), "V100", "runs"),
        (str(paths[0]), "H100", "fails"),
        (str(paths[1]), "V100", "fails"),
        (str(paths[1]), "H100", "jit"),
    ]


def test_fail_on_jit(fatbin):
    arguments = ("check", fatbin("compute_80"), "--gpu", "H100")
    assert (run(*arguments).returncode, run(*arguments, "--fail-on", "jit").returncode) == (0, 1)
    assert run(*arguments, "--fail-on", "jit", "--ignore", "needs-jit").returncode == 0
    assert "jit" in refusal(*arguments, "--fail-on", "never")


def test_waivers(tmp_path):
    made_up.library(tmp_path / "sub" / "old.so", "sm_70")
    made_up.library(tmp_path / "other.so", "sm_75")
    result = check(tmp_path, "A100", None, "--ignore", "no-kernel-image:old*")
    assert result["verdict"] == "fails"
    assert {f["file"]: f["ignored"] for f in result["findings"]} == {
        "sub/old.so": True,
        "other.so": False,
    }
    assert check(tmp_path, "A100", None, "--ignore", "no-kernel-image")["verdict"] == "runs"
    assert check(tmp_path, "A100", None, "--ignore", "needs-jit")["verdict"] == "fails"
    assert "unknown rule" in refusal("check", tmp_path, "--gpu", "A100", "--ignore", "kernel")


def test_text_gives_the_answer_first_and_has_no_colour_in_a_pipe(fatbin):
    lines = run(
        "check", fatbin("sm_80 sm_90"), "--gpu", "rtx 5090", "--driver", "570.124"
    ).stdout.splitlines()
    assert lines[0] == "fails on RTX 5090 (sm_120), driver 570.124 (CUDA 12.8)"
    assert lines[2] == "error[no-kernel-image]: k.fatbin has no code for sm_120"
    assert lines[4] == "  has      sm_80 sm_90, no PTX"


@pytest.mark.parametrize("seed", range(12))
def test_properties_of_random_libraries(fatbin, seed):
    """Order never matters, --strict never helps, and the named driver is the lowest that works."""
    rng = random.Random(seed)
    pool = [
        "sm_70",
        "sm_75",
        "sm_80:zstd",
        "sm_86",
        "sm_90a",
        "sm_90",
        "sm_100f",
        "compute_70@8.2",
        "compute_90@8.8",
    ]
    items = [rng.sample(pool, rng.randint(1, 6)) for _ in range(rng.randint(1, 5))]
    ranks = ["runs", "jit", "unknown", "partial", "fails"]

    def results(*options):
        path = fatbin(*map(" ".join, items))
        return document("check", path, "--gpu", "7.0 7.5 8.0 8.9 9.0 10.3 12.0", *options)[
            "results"
        ]

    usual = results()
    for item in [items, *items]:
        rng.shuffle(item)
    for before, after, strict in zip(usual, results(), results("--strict")):
        assert (before["verdict"], before["min_driver"]) == (after["verdict"], after["min_driver"])
        assert ranks.index(strict["verdict"]) >= ranks.index(before["verdict"])
        if before["verdict"] in ("runs", "jit"):
            path, arch, lowest = before["input"], before["gpu"]["arch"], before["min_driver"]
            assert check(path, arch, lowest)["verdict"] == before["verdict"]
            assert check(path, arch, str(int(lowest[:3]) - 1))["verdict"] not in ("runs", "jit")


def test_device_functions_that_await_a_link_count(tmp_path):
    source = made_up.section_source("__nv_relfatbin", made_up.container("sm_75", kernels=[]))
    path = made_up.compile_c(tmp_path / "functions.o", source, "-c")
    assert [outcome(check(path, gpu)) for gpu in ("T4", "A100")] == [
        "runs",
        "fails no-kernel-image",
    ]


def test_files_with_one_label_are_not_alternatives(tmp_path):
    made_up.library(tmp_path / "libattn_sm80.so", "sm_80")
    made_up.library(tmp_path / "libgemm_sm90.so", "sm_90a")
    assert outcome(check(tmp_path, "A100")) == "fails no-kernel-image"
    made_up.library(tmp_path / "libgemm_sm80.so", "sm_80")
    assert outcome(check(tmp_path, "A100")) == "runs"


def test_installs_for_two_cuda_releases_are_not_alternatives(tmp_path):
    made_up.library(tmp_path / "OSU/7.4-CUDA-12.4.0/lib/libosu.so", "sm_80")
    made_up.library(tmp_path / "OSU/7.4-CUDA-13.0.0/lib/libosu.so", "sm_90")
    assert outcome(check(tmp_path, "A100")) == "fails no-kernel-image"


def test_lost_containers_with_equal_targets_share_a_line(tmp_path):
    code = made_up.fatbin(tmp_path / "k.fatbin", "sm_70 sm_90", "sm_70", "sm_70:zstd")
    (finding,) = errors(check(code, "H100", None, "--strict"))
    assert finding["evidence"] == [{"label": "has", "text": "sm_70, no PTX (2 containers)"}]


PADDING = 400_000
SHARED = b".nv.shared.reserved.0\0"


@pytest.mark.parametrize("kernels", [[], ["_Z1kv"]], ids=len)
@pytest.mark.parametrize("is_early", [False, True])
@pytest.mark.parametrize("spec", ["sm_90:zstd", "compute_90:zstd"])
def test_a_large_entry_counts_only_if_it_has_a_kernel_somewhere(fatbin, spec, is_early, kernels):
    if spec.startswith("sm"):
        sections = SHARED + b"".join(f".nv.shared.{name}\0".encode() for name in kernels)
        names = sections + bytes(PADDING) if is_early else bytes(PADDING) + sections
        plain = made_up.cubin(90, kernels, other_names=names)
    else:
        head = made_up.ptx("90", "7.8", []) + b"// no .entry here\n.extern .entry other();\n"
        body = b"".join(f".visible .entry {name}()\n{{\n}}\n".encode() for name in kernels)
        plain = head + (body + b"\n" * PADDING if is_early else b"\n" * PADDING + body) + b"\0"
    path = fatbin(WIDE, made_up.container(spec, plain=plain))
    result = document("check", path, "--gpu", "A100", "--driver", "580")
    assert ("kernels-missing" in str(result)) == bool(kernels)
