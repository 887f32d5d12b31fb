"""The text of `check`: the answer first, each cause once, and no more than a screen."""

import re

import pytest

import made_up
import made_up_archives as pack
from command import check, document, run
from made_up_environment import Environment

NODES = {
    "v100": "Tesla V100-SXM2-32GB, 535.104.05",
    "t4": "Tesla T4, 550.54.15",
    "a100": "NVIDIA A100-SXM4-80GB, 535.104.05",
    "l40s": "NVIDIA L40S, 580.65.06",
    "h100": "NVIDIA H100 80GB HBM3, 570.86.15",
    "b200": "NVIDIA B200, 580.65.06",
    "rtx": "NVIDIA GeForce RTX 5090, 595.45.04",
}
EVERYWHERE = "sm_70 sm_75 sm_80 sm_90 sm_100 sm_120"


def lines_of(*arguments, **options):
    lines = run("check", *arguments, **options).stdout.splitlines()
    # A path is never broken, however long it is.
    assert [line for line in lines if len(line) > 100 and len(line.split()) > 1] == []
    return lines


def row(lines, label):
    (line,) = [line for line in lines if line.startswith(f"  {label}")]
    return re.split(r"  +", line.strip())[1:]


def nodes(folder, prefix=""):
    for name, cells in NODES.items():
        made_up.write(folder / f"{prefix}{name}", f"name, driver_version\n{cells}\n")
    return [f"--on={prefix}{name}" for name in NODES]


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("report") / "venv")
    targets = {
        "narrow": "sm_80 sm_90",
        "twin": "sm_80 sm_90",
        "wide": EVERYWHERE,
        "also": EVERYWHERE,
    }
    for name, code in targets.items():
        environment.record(name, "1", environment.library(f"{name}/_C.so", code))
    return environment.prefix


def test_a_grid_of_packages_against_machines(venv, tmp_path):
    lines = lines_of(venv, *nodes(tmp_path), cwd=tmp_path)
    assert lines[0] == "fails in 4 of 7 checks"
    assert (lines[2].split(), lines[3].split()[:3]) == ([*NODES], ["V100", "T4", "A100"])
    assert row(lines, "driver") == ["535", "550", "535", "580", "570", "580", "595"]
    verdicts = ["fails", "fails", "runs", "runs", "runs", "fails", "fails"]
    assert row(lines, "verdict") == row(lines, "narrow, twin") == verdicts
    assert [cell == "no help" for cell in row(lines, "lowest")] == [v == "fails" for v in verdicts]
    assert "  2 packages run everywhere" in lines and "wide" not in str(lines)
    assert [line for line in lines if line.startswith("error")] == [
        f"error[no-kernel-image]: {name} 1 has no code for sm_70/sm_75/sm_100/sm_120"
        for name in ("narrow", "twin")
    ]
    assert lines.count("  on       v100, t4, b200, rtx") == 2 and len(lines) <= 40
    everything = run("check", venv, *nodes(tmp_path), "--verbose", cwd=tmp_path).stdout
    assert row(everything.splitlines(), "wide 1") == ["runs"] * 7
    assert everything.count("error[no-kernel-image]") == 8


def test_machines_with_long_names_are_numbered(venv, tmp_path):
    lines = lines_of(venv, *nodes(tmp_path, "gpu-node-in-rack-"), cwd=tmp_path)
    assert re.fullmatch(r"  3  runs +NVIDIA A100-SXM4-80GB.* 535.104.05 .*rack-a100", lines[5])
    assert lines[11].split() == list("1234567")
    assert row(lines, "narrow, twin")[2] == "runs" and len(lines) <= 40


def test_many_inputs_on_many_gpus_lose_no_cell(tmp_path):
    gpus = ["5.0", "6.0", "6.1", "7.0", "7.5", "8.0", "8.6", "8.9", "9.0", "10.0", "10.3", "12.0"]
    wheels = [
        pack.wheel(tmp_path, f"{'long_' * 12}{arch}", {"k.fatbin": made_up.containers(arch)}).name
        for arch in ("sm_80", "sm_90")
    ]
    options = [*wheels, "--gpu", ",".join(gpus), "--min-driver=525"]
    text = "\n".join(lines_of(*options, cwd=tmp_path)).split("error[")[0]
    verdicts = [r["verdict"] for r in document("check", *options, cwd=tmp_path)["results"]]
    assert verdicts.count("runs") == text.count(" runs") == 4


@pytest.mark.parametrize("count", [1, 3, 8, 30])
def test_one_result_fits_a_screen_and_counts_what_it_leaves_out(tmp_path, count):
    for number in range(count):
        made_up.fatbin(tmp_path / "ops" / f"part{number}.fatbin", "sm_80 sm_90", "sm_80 sm_90")
        made_up.write(tmp_path / "ops" / f"cut{number}.fatbin", made_up.containers("sm_80")[:90])
    lines = lines_of("ops", "--gpu=T4", cwd=tmp_path)
    shown = [line for line in lines if line.startswith("error[")]
    left_out = sum(map(int, re.findall(r"--verbose adds: .*?(\d+) error", lines[-1])))
    assert len(lines) <= 24 and any(line.startswith("  fix") for line in lines)
    assert len(shown) + left_out == count + 1 and (left_out > 0) == (count == 30)
    assert (
        run("check", "ops", "--gpu=T4", "--verbose", cwd=tmp_path).stdout.count("error[")
        == count + 1
    )


def test_a_warning_that_asks_nothing_is_counted(tmp_path):
    path = made_up.fatbin(tmp_path / "k.fatbin", "sm_80 sm_90", "sm_100a")
    assert [finding["rule"] for finding in check(path, "H100")["findings"]] == ["kernels-missing"]
    assert re.fullmatch(r"--verbose adds: 1 (note|warning)\.", lines_of(path, "--gpu=H100")[-1])
    assert "kernels-missing" in run("check", path, "--gpu=H100", "--verbose").stdout


def test_each_machine_gets_its_own_fix(tmp_path):
    made_up.library(
        tmp_path / "libops.so",
        EVERYWHERE,
        "sm_80 compute_70@9.2",
        source=made_up.runtime_source(13000),
    )
    text = " ".join(lines_of("libops.so", "--gpu=A100,H100", "--driver=545", cwd=tmp_path))
    assert text.count("error[") == 1
    assert "install driver 580 on A100 (sm_80); 595 on H100 (sm_90); or use a build" in text


@pytest.mark.parametrize(
    ("kernels", "families"),
    [
        # void marlin::Marlin<4>(int*), and <8>
        (["_ZN6marlin6MarlinILi4EEEvPi", "_ZN6marlin6MarlinILi8EEEvPi"], "Marlin"),
        # void cutlass::device_kernel<flash::Attention<1> >(int)
        (["_ZN7cutlass13device_kernelIN5flash9AttentionILi1EEEEEvi"], "Attention"),
        # the same, too long to demangle
        ([f"_ZN7cutlass13device_kernelIN5flash9AttentionI{'Li1E' * 300}EEEEvi"], "Attention"),
        # (anonymous namespace)::scale_kernel(float*)
        (["_ZN12_GLOBAL__N_112scale_kernelEPf"], "scale"),
        # void kernel<float>(), and a C name
        (["_Z6kernelIfEvv", "_Z6kernelIdEvv", "axpy"], "kernel, axpy"),
    ],
)
def test_kernels_are_named_by_family(tmp_path, kernels, families):
    made_up.fatbin(tmp_path / "k.fatbin", "sm_90", made_up.container("compute_80@9.2", kernels))
    lines = lines_of("k.fatbin", "--gpu=H100", "--driver=580", cwd=tmp_path)
    assert row(lines, "kernels") == [families]
    assert f"{families.replace(', ', ' and ')} kernels need driver 595" in lines[2]
