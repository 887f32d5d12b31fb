"""`devices`, `machine` and `check` on this machine, with a mock for its driver."""

import ctypes
import os
import platform
import time
from pathlib import Path

import pytest

import made_up
import mock_driver
from command import document, errors, outcome, refusal, run
from mock_driver import A100, H100, T4, Gpu, Seen, uuid


def has_real_driver():
    try:
        return Path("/proc/driver/nvidia").exists() or bool(ctypes.CDLL("libcuda.so.1"))
    except OSError:
        return False


# Beside the mock the probe asks the kernel, which would tell of the real driver.
needs_no_driver = pytest.mark.skipif(has_real_driver(), reason="this machine has a real driver")


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = mock_driver.build(tmp_path_factory.mktemp("driver"))
    return lambda *arguments, **options: mock_driver.environment(folder, *arguments, **options)


@pytest.fixture
def code(tmp_path):
    return made_up.fatbin(tmp_path / "code.fatbin", "sm_80 sm_90")


def results(code, env, *options):
    return document("check", code, "--no-deps", *options, env=env)["results"]


def gpus(env):
    return [d for d in document("devices", env=env)["devices"] if d["type"] == "GPU"]


def test_a_gpu_in_prohibited_mode_fails(driver, code):
    assert [outcome(r) for r in results(code, driver([A100]))] == ["runs"]
    (result,) = results(code, driver([A100], MOCK_COMPUTE_MODE="2"))
    assert outcome(result) == "fails no-gpu"
    assert "prohibited" in errors(result)[0]["message"]


def test_a_gpu_has_every_property(driver):
    assert gpus(driver([A100])) == [
        {
            "name": "GPU:0",
            "type": "GPU",
            "vendor": "NVIDIA",
            "model": A100.name,
            "physical_id": 0,
            "uuid": A100.uuid,
            "pci_bus_id": "0000:3b:00.0",
            "arch": "sm_80",
            "frequency": 1410,
            "num_cores": 108,
            "num_registers": 65536,
            "l1_cache_size": None,
            "l2_cache_size": 40 << 20,
            "l3_cache_size": None,
            "shared_memory_size_per_multiprocessor": 167936,
            "memory_size": 40 << 30,
            "bandwidth": 1_555_200_000,  # the data sheet's 1,555 GB/s
        }
    ]


def test_the_cpu_is_the_one_that_the_process_may_use():
    (cpu,) = document("devices", "CPU")["devices"]
    assert cpu["num_cores"] == len(os.sched_getaffinity(0))
    assert cpu["memory_size"] == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    one = {min(os.sched_getaffinity(0))}
    (pinned,) = document("devices", "CPU", preexec_fn=lambda: os.sched_setaffinity(0, one))[
        "devices"
    ]
    assert pinned["num_cores"] == 1


def test_cuda_and_nvml_are_not_joined_by_index(driver):
    env = driver([T4, A100, H100], [2, 1, 0])
    assert [(d["name"], d["physical_id"], d["model"]) for d in gpus(env)] == [
        ("GPU:0", 2, H100.name),
        ("GPU:1", 1, A100.name),
        ("GPU:2", 0, T4.name),
    ]
    assert "CUDA_DEVICE_ORDER" in run("devices", env=env).stdout
    by_bus = driver([T4, A100], CUDA_DEVICE_ORDER="PCI_BUS_ID")
    assert "CUDA_DEVICE_ORDER" not in run("devices", env=by_bus).stdout


@needs_no_driver
def test_without_nvml_the_pci_order_counts_only_if_no_gpu_is_hidden(driver):
    env = driver([T4, A100, H100], [2, 0, 1], MOCK_NVML="9")
    assert [d["physical_id"] for d in gpus(env)] == [2, 0, 1]
    env = driver([T4, A100, H100], [2], MOCK_NVML="9", CUDA_VISIBLE_DEVICES="0")
    assert [d["physical_id"] for d in gpus(env)] == [None]


def test_hidden_gpus_are_listed_and_not_judged(driver, code):
    env = driver([T4, A100, H100], [2, 1], CUDA_VISIBLE_DEVICES="0,1")
    hidden = document("devices", env=env)["hidden"]
    assert [(d["physical_id"], d["uuid"]) for d in hidden] == [(0, T4.uuid)]
    assert [(r["gpu"]["arch"], r["verdict"]) for r in results(code, env)] == [
        ("sm_80", "runs"),
        ("sm_90", "runs"),
    ]
    assert len(document("machine", env=env)["machines"][0]["gpus"]) == 3


def test_a_gpu_that_may_not_be_opened_keeps_its_index(driver):
    assert [d["physical_id"] for d in gpus(driver([T4._replace(arch=0), A100], [1]))] == [1]


def test_mig_instances_belong_to_their_gpu(driver, code):
    instances = [Seen(1, uuid(8, "MIG")), Seen(1, uuid(9, "MIG"))]
    env = driver([T4, H100._replace(is_mig=True)], instances)
    assert [(d["physical_id"], d["uuid"]) for d in gpus(env)] == [(1, i.uuid) for i in instances]
    assert [r["gpu"]["arch"] for r in results(code, env)] == ["sm_90"]
    (empty,) = results(code, driver([H100._replace(is_mig=True)], []))
    assert outcome(empty) == "fails no-gpu"
    assert "MIG" in errors(empty)[0]["message"]


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("GPU", H100.name),
        ("GPU:1", T4.name),
        ("/gpu:1", T4.name),
        ("/device:GPU:1", T4.name),
        ("/job:w/replica:0/task:0/device:GPU:1", T4.name),
        ("cuda:1", T4.name),
        ("GPU:2", None),
        ("GPU:-1", None),
        ("GPU:99999999999", None),
        ("TPU:0", None),
        ("/job:w", None),
        ("", None),
    ],
)
def test_devices_by_name(driver, name, model):
    env = driver([T4, H100], [1, 0])
    (device,) = document("devices", name, env=env)["devices"]
    assert (device["type"], device["model"]) == ("GPU" if model else "UNKNOWN", model)
    assert run("devices", name, env=env).returncode == (0 if model else 1)


@needs_no_driver
def test_with_no_driver_check_says_what_the_software_covers(code):
    (result,) = results(code, {})
    assert outcome(result) == "fails no-gpu"
    text = run("check", code).stdout
    assert all(word in text for word in ("sm_80", "sm_89", "sm_90", "--gpu"))
    assert "sm_75" not in text
    answer = document("devices", "GPU")
    assert answer["devices"][0]["type"] == "UNKNOWN"
    assert "no driver" in answer["reason"]


@pytest.mark.parametrize(
    ("variables", "expected", "words"),
    [
        ({"MOCK_CUDA": "34"}, "fails driver-stub", "stub"),
        ({"MOCK_CUDA": "100"}, "fails no-gpu", "finds none"),
        ({"MOCK_CUDA": "100", "CUDA_VISIBLE_DEVICES": "-1"}, "fails no-gpu", "DEVICES=-1 hides"),
        (
            {"MOCK_CUDA": "101", "CUDA_VISIBLE_DEVICES": "0,0"},
            "fails no-gpu",
            "each GPU in it once",
        ),
        ({"MOCK_CUDA": "802"}, "fails no-gpu", "fabricmanager"),
        ({"MOCK_CUDA": "803"}, "fails driver-mismatch", "(803)"),
        ({"MOCK_CUDA": "804"}, "fails driver-mismatch", "forward compatibility"),
        ({"MOCK_CUDA": "999"}, "fails no-gpu", "error 999"),
        ({"MOCK_CUDA": "999", "MOCK_NVML": "18"}, "fails driver-mismatch", "reboot"),
        ({"MOCK_CUDA": "crash"}, "fails no-gpu", "crashed"),
        ({"MOCK_NVML": "18"}, "runs", "warning[driver-mismatch]"),
        ({"MOCK_NOISE": "a driver's own output"}, "runs", "sm_80"),
        ({"MOCK_NVML": "crash"}, "runs", "sm_80"),
    ],
)
@needs_no_driver
def test_each_fault_of_the_driver_is_the_same_live_and_saved(
    driver, code, tmp_path, variables, expected, words
):
    env = driver([A100], **variables)
    (live,) = results(code, env)
    assert outcome(live) == expected
    assert words in run("check", code, env=env).stdout
    saved = made_up.write(tmp_path / "saved.json", run("machine", "--json", env=env).stdout)
    (again,) = results(code, {}, "--on", saved)
    assert (outcome(again), again["gpu"]) == (expected, live["gpu"])


def test_a_driver_that_hangs_costs_under_ten_seconds(driver, code):
    start = time.monotonic()
    (result,) = results(code, driver([A100], MOCK_CUDA="hang"))
    assert time.monotonic() - start < 10
    assert (result["verdict"], result["gpu"]["arch"]) == ("unknown", "sm_80")
    assert "did not answer" in result["findings"][0]["message"]


def test_the_fix_for_a_stub_names_the_entry_that_links_to_it(driver, code, tmp_path):
    env = driver([A100], MOCK_CUDA="34")
    links = tmp_path / "links"
    links.mkdir()
    (links / "libcuda.so.1").symlink_to(Path(env["LD_LIBRARY_PATH"]) / "libcuda.so.1")
    (result,) = results(code, {**env, "LD_LIBRARY_PATH": f"{links}/:/opt/lib"})
    (stub,) = errors(result)
    assert stub["fix"] == f"take {links} off LD_LIBRARY_PATH: export LD_LIBRARY_PATH=/opt/lib"


@needs_no_driver
def test_forward_compatibility(tmp_path):
    folder = mock_driver.build(tmp_path / "compat", "580.65.06")
    code = made_up.fatbin(tmp_path / "code.fatbin", "compute_80@9.0")
    env = mock_driver.environment(folder, [A100], driver="535.54.03", level=13000)
    (result,) = results(code, env)
    assert (result["verdict"], result["driver"], result["cuda"]) == ("jit", "535.54.03", "13.0")
    (refused,) = results(code, {**env, "MOCK_CUDA": "804"})
    (finding,) = [f for f in errors(refused) if f["rule"] == "driver-mismatch"]
    assert "580.65.06" in finding["message"] and "535.54.03" in finding["message"]
    assert str(folder.resolve()) in finding["fix"]


@pytest.mark.parametrize(
    ("entries", "variables", "expected"),
    [
        ("sm_80 compute_80", {}, "runs"),
        ("sm_80 compute_80", {"CUDA_FORCE_PTX_JIT": "1"}, "jit"),
        ("sm_80", {"CUDA_FORCE_PTX_JIT": "1"}, "fails no-kernel-image"),
        ("sm_80", {"CUDA_FORCE_JIT": "1"}, "fails no-kernel-image"),
        ("sm_80", {"CUDA_FORCE_JIT": "1", "CUDA_FORCE_PTX_JIT": "0"}, "runs"),
        ("sm_80", {"CUDA_DISABLE_PTX_JIT": "1"}, "runs"),
        ("compute_80", {"CUDA_DISABLE_PTX_JIT": "1"}, "fails no-kernel-image"),
        ("compute_80", {"CUDA_DISABLE_JIT": "1"}, "fails no-kernel-image"),
    ],
)
def test_variables_that_force_or_forbid_jit(driver, tmp_path, entries, variables, expected):
    code = made_up.fatbin(tmp_path / "code.fatbin", entries)
    (result,) = results(code, driver([A100], **variables))
    assert outcome(result) == expected
    assert all(f["fix"].startswith("unset CUDA_") for f in result["findings"])
    (named,) = results(code, driver([A100], **variables), "--gpu", "A100")
    assert named["verdict"] in ("runs", "jit")


@needs_no_driver
def test_a_listed_gpu_is_supported_unless_the_driver_is_replaced(driver, tmp_path):
    code = made_up.fatbin(tmp_path / "code.fatbin", "sm_70 sm_80")
    assert outcome(*results(code, driver([A100], driver="700.10", level=14020))) == "runs"
    env = driver([Gpu("Tesla V100-SXM2-16GB", 70, T4.bus_id, uuid(4))])
    assert outcome(*results(code, env)) == "runs"
    assert outcome(*results(code, env, "--driver", "590")) == "fails driver-lacks-gpu"


@needs_no_driver
def test_a_saved_machine_is_one_line_that_srun_does_not_break(driver):
    eight = [H100._replace(uuid=uuid(n), bus_id=f"00000000:{n:02X}:00.0") for n in range(8)]
    env = driver(eight, SLURMD_NODENAME="gpu-rack12-node034")
    line = run("machine", "--json", env=env).stdout
    assert line.count("\n") == 1 and len(line) < 1024
    assert document("machine", env=env)["machines"] == [
        {
            "name": "gpu-rack12-node034",
            "driver": "570.86.15",
            "cuda": "12.8",
            "cpu": platform.machine(),
            "glibc": platform.libc_ver()[1],
            "gpus": [{"name": gpu.name, "arch": "sm_90", "uuid": gpu.uuid} for gpu in eight],
        }
    ]


@pytest.mark.parametrize("seen", [[0], []])
def test_redact_leaves_out_host_names_and_uuids(driver, seen):
    env = driver([A100], seen, CUDA_VISIBLE_DEVICES=A100.uuid, SLURMD_NODENAME="secret-node")
    assert A100.uuid in run("machine", "--json", env=env).stdout
    for options in (["--json"], []):
        text = run("machine", "--redact", *options, env=env).stdout
        assert A100.name in text and "89ab-cdef" not in text and "secret-node" not in text


def test_wrong_usage(code):
    assert "one device" in refusal("devices", "GPU:0", "GPU:1")
    assert "2.28" in refusal("check", code, "--gpu", "A100", "--glibc", "new")
    assert "aarch64" in refusal("check", code, "--gpu", "A100", "--cpu", "sparc")
    assert "name a GPU" in refusal("check", code, "--gpu", "")


def test_our_declarations_agree_with_an_installed_toolkit():
    include = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "include"
    if not (include / "cuda.h").exists():
        pytest.skip("there is no CUDA toolkit")
    compiler = mock_driver.compile_against(include)
    assert compiler.returncode == 0, compiler.stderr
