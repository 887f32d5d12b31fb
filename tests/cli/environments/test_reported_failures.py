"""Failures from public bug reports, and the cases in which the obvious answer is wrong.

Each file is made up to have the targets, runtime and imports that the report gives.
"""

import pytest

import made_up
from command import FIXTURES, check, errors, outcome

TORCH_CU124 = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90"
TORCH_CU128 = "sm_70 sm_75 sm_80 sm_86 sm_90 sm_100 sm_120 compute_120@8.7"


@pytest.fixture
def build(tmp_path):
    def library(*items, cuda="12", name="lib.so", **options):
        return made_up.library(tmp_path / name, *items, links=[f"libcudart.so.{cuda}"], **options)

    return library


def test_gpu_too_new(build):  # pytorch/pytorch#167244
    result = check(build(TORCH_CU124), "RTX 5090", "570.124.06")
    assert (outcome(result), result["min_driver"]) == ("fails no-kernel-image", None)
    (finding,) = errors(result)
    assert "no kernel image is available" in finding["symptom"]
    assert "CUDA 12.8 or later" in finding["fix"]
    assert "a newer driver will not help" in finding["fix"]
    assert outcome(check(build(TORCH_CU128), "RTX 5090", "570.124.06")) == "runs"


def test_gpu_too_old(build):  # jhj0517/Whisper-WebUI#653
    assert outcome(check(build(TORCH_CU128), "GTX 1080 Ti")) == "fails no-kernel-image"
    assert outcome(check(build(TORCH_CU124), "GTX 1080 Ti")) == "runs"


def test_hopper_extension_beside_a_working_torch(build, tmp_path):  # karpathy/nanochat#820
    build(TORCH_CU128, name="libtorch_cuda.so")
    build("sm_80", "sm_90a compute_90a@8.0", name="_flash_attn3.so")
    result = check(tmp_path, "RTX 5090", "580.95.05")
    assert outcome(result) == "fails no-kernel-image"
    assert errors(result)[0]["files"] == ["_flash_attn3.so"]
    assert outcome(check(tmp_path, "H100", "580.95.05")) == "runs"


def test_sm_120a_on_dgx_spark(build, tmp_path):  # flashinfer-ai/flashinfer#2839
    build("sm_120a", name="120a/decode.so")
    result = check(tmp_path, "GB10")
    assert outcome(result) == "fails no-kernel-image"
    assert "sm_120a runs on sm_120 and on nothing else" in str(result["findings"])
    build("sm_120f", name="120f/decode.so")
    assert outcome(check(tmp_path, "GB10")) == "runs"


@pytest.mark.parametrize("toolkit", ["cuda12", "cuda13"])
@pytest.mark.parametrize("gpu", ["B300", "10.7"])
def test_sm_100a_on_b300(toolkit, gpu):  # flashinfer-ai/flashinfer#3466
    assert outcome(check(FIXTURES / f"{toolkit}-sm_100a.cubin", gpu)) == "fails no-kernel-image"
    assert outcome(check(FIXTURES / f"{toolkit}-sm_100f.cubin", gpu)) == "runs"


def test_a_family_stops_at_its_major(build):  # flashinfer-ai/flashinfer#3344
    assert (
        outcome(check(FIXTURES / "cuda13-sm_100f.cubin", "Jetson Thor", "13.0"))
        == "fails no-kernel-image"
    )
    assert outcome(check(build("sm_101a"), "Jetson Thor", "13.0")) == "runs"


def test_sm_80_on_jetson_orin(build):  # jax-ml/jax#40487
    path = build("sm_50 sm_60 sm_70 sm_80 sm_90 sm_100 sm_101 sm_120")
    result = check(path, "Orin (nvgpu)", "12.6")
    assert outcome(result) == "fails no-kernel-image"
    assert "expected to fail" in str(result["findings"])
    assert outcome(check(path, "Orin", "13.2")) == "unknown"
    assert (
        outcome(check(build(made_up.container("sm_80", toolkit=132), cuda="13"), "Orin", "13.2"))
        == "runs"
    )
    assert outcome(check(build("sm_80 compute_80"), "Orin", "12.6")) == "jit"
    assert outcome(check(build("sm_87"), "Orin", "12.6")) == "runs"


def test_only_some_kernels_are_missing(build):  # sgl-project/sglang#38515
    whole = made_up.container("sm_75 sm_80 sm_90", ["silu_and_mul"])
    result = check(
        build(whole, whole, made_up.container("sm_75 sm_90", ["_Z7rmsnormPf"])), "RTX 3080"
    )
    assert outcome(result) == "partial kernels-missing"
    assert errors(result)[0]["kernels"] == ["rmsnorm(float*)"]
    # Lacking only the oldest GPU looks like a feature for newer ones, but the kernel is named.
    result = check(build(whole, whole, made_up.container("sm_80 sm_90", ["rmsnorm"])), "T4")
    (finding,) = result["findings"]
    assert (result["verdict"], finding["severity"], finding["kernels"]) == (
        "runs",
        "warning",
        ["rmsnorm"],
    )


def test_ptx_too_new_in_a_few_kernels(build):  # vllm-project/vllm#38619
    path = build(
        "sm_75 sm_80 sm_90", "sm_90a", made_up.container("sm_75 sm_80 compute_80@8.8", ["marlin"])
    )
    result = check(path, "H200", "570.133.20")
    assert (outcome(result), result["min_driver"]) == ("partial ptx-too-new", "575.51.03")
    assert errors(result)[0]["kernels"] == ["marlin"]
    assert "unsupported toolchain" in errors(result)[0]["symptom"]
    assert outcome(check(path, "H200", "575")) == "jit"
    assert outcome(check(path, "A100", "535")) == "runs"


def test_compression_that_the_driver_cannot_read():  # ollama/ollama#16449
    result = check(FIXTURES / "zstd.fatbin", "V100", "535.288.01")
    assert (outcome(result), result["min_driver"]) == ("fails compression-too-new", "550.54.14")
    assert outcome(check(FIXTURES / "zstd.fatbin", "V100", "570.211.01")) == "runs"
    assert outcome(check(FIXTURES / "lz4.fatbin", "V100", "535.288.01")) == "runs"


def test_wheels_moved_to_cuda_13(tmp_path):  # NVIDIA-BioNeMo/nvMolKit#209
    static = made_up.library(tmp_path / "static.so", source=made_up.runtime_source(13000))
    for path in (FIXTURES / "libkernels.so", FIXTURES / "kernels.o", static):
        result = check(path, "A100", "12.7")
        assert (outcome(result), result["min_driver"]) == ("fails driver-too-old", "580")
        assert outcome(check(path, "A100", "580.95.05")) == "runs"


def test_driver_entry_point_missing(tmp_path):  # vllm-project/vllm#11623
    source = made_up.calls_source("cuInit", "cuTensorMapEncodeTiled")
    path = made_up.library(tmp_path / "_C.abi3.so", source=source, links=["libcuda.so.1"])
    result = check(path, "A100", "11.4")
    assert (outcome(result), result["min_driver"]) == ("fails driver-symbol-missing", "525.60.13")
    assert "undefined symbol: cuTensorMapEncodeTiled" in errors(result)[0]["symptom"]
    assert outcome(check(path, "A100", "12.0")) == "runs"


@pytest.mark.parametrize(
    ("soname", "packed", "gpu", "expected"),
    [  # NVIDIA/TensorRT-LLM#2400, Quansight/open-gpu-server#69
        ("libnvinfer.so.10", 100500, "V100", "fails library-dropped-gpu"),
        ("libnvinfer.so.10", 100400, "V100", "runs"),
        ("libnvinfer.so.10", 100001, "GTX 1080 Ti", "fails library-dropped-gpu"),
        ("libnvinfer.so.8", 8601, "GTX 1080 Ti", "runs"),
        ("libcudnn_graph.so.9", 91200, "V100", "fails library-dropped-gpu"),
        ("libcudnn_graph.so.9", 91100, "V100", "unknown"),
        ("libcudnn_graph.so.9", 91100, "P100", "fails library-dropped-gpu"),
        ("libcudnn_graph.so.9", 91002, "V100", "runs"),
    ],
)
def test_library_dropped_the_gpu(build, soname, packed, gpu, expected):
    getter = "cudnnGetVersion" if "cudnn" in soname else "getInferLibVersion"
    path = build("sm_60 sm_70 sm_75", name=soname, source=made_up.getter_source(getter, packed))
    assert outcome(check(path, gpu)) == expected


def test_control_sm_120_runs_on_gb10(build):  # pytorch/pytorch#164596
    assert check(build(TORCH_CU128), "GB10", "580")["findings"] == []


def test_control_cuda_12_4_runs_on_a_12_0_driver(build):  # stemdeckapp/stemdeck#650
    path = build(f"{TORCH_CU124} compute_90@8.4", source=made_up.runtime_source(12040))
    assert check(path, "RTX 3090", "12.0")["findings"] == []


def test_control_declared_lists_are_not_proof(build):  # PaddlePaddle/Paddle#55715
    path = build("sm_61 sm_70 sm_75 sm_80 sm_86", source='const char *archs = "70 75 80 86";')
    assert outcome(check(path, "GTX 1060")) == "runs"


def test_control_a_kernel_that_traps_cannot_be_seen(build):  # eugr/spark-vllm-docker#143
    assert (
        outcome(check(build(made_up.container("sm_120", ["traps_unless_1200"])), "GB10")) == "runs"
    )
