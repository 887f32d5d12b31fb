"""What built-in profiles say of packages. Each expectation is from the profile's `sources`."""

import pytest

import made_up
from command import errors, outcome
from made_up_environment import Environment, rpath


@pytest.fixture
def env(tmp_path):
    return Environment(tmp_path / "venv")


def add_paddle(env, version, cuda, cudnn):
    code = () if cuda == "False" else ("sm_80",)
    env.record(
        "paddlepaddle-gpu" if code else "paddlepaddle",
        version,
        env.text("paddle/__init__.py", "set_flags({'FLAGS_cudnn_dir': folder})"),
        env.text(
            "paddle/version/__init__.py", f"cuda_version = {cuda!r}\ncudnn_version = {cudnn!r}"
        ),
        env.library("paddle/base/libpaddle.so", *code, flags=rpath("$ORIGIN/../libs")),
    )


def test_paddle_3_opens_cublas_and_cudnn_in_the_wheels(env):
    add_paddle(env, "3.2.0", "12.6", "9.5.1")
    for part, soname in [("cudnn", "libcudnn.so.9"), ("cublas", "libcublas.so.12")]:
        result = env.check("--isolated")
        assert outcome(result) == "fails library-missing"
        assert f"nvidia-{part}-cu12" in errors(result)[0]["fix"]
        env.wheel_library(part, soname)
    assert env.check("--isolated")["findings"] == []


def test_paddle_2_opens_names_with_no_number(env):
    add_paddle(env, "2.6.2", "11.8", "8.6.0")
    for soname in ("libcudnn.so.8", "libcublas.so.11"):
        library = env.library(f"paddle/libs/{soname}")
        assert outcome(env.check("--isolated")) == "fails library-missing"
        library.with_suffix("").symlink_to(soname)
    assert env.check("--isolated")["findings"] == []


@pytest.mark.parametrize("version", ["2.6.2", "3.3.1"])
def test_paddle_for_the_cpu_opens_neither(env, version):
    add_paddle(env, version, "False", "False")
    assert [finding["rule"] for finding in env.check("--isolated")["findings"]] == ["no-gpu-code"]


def add_transformer_engine(env, version, core_version=None):
    env.record("transformer-engine", version, env.text("transformer_engine/__init__.py", ""))
    core = env.library("transformer_engine/wheel_lib/libtransformer_engine.so", "sm_80")
    env.record("transformer-engine-cu12", core_version or version, core)


@pytest.mark.parametrize(
    ("version", "verdict"), [("2.7.0", "runs"), ("2.8.0", "fails"), ("2.21.0", "fails")]
)
def test_transformer_engine_needs_curand(env, version, verdict):
    add_transformer_engine(env, version)
    assert env.check("--isolated")["verdict"] == verdict
    env.wheel_library("curand", "libcurand.so.10")
    assert env.check("--isolated")["findings"] == []


@pytest.mark.parametrize(
    ("version", "core", "cudnn", "verdict"),
    [
        ("2.19.0", "2.19.0", "9.10.2.21", "runs"),
        ("2.20.2", "2.20.2", "9.10.2.21", "partial"),
        ("2.20.2", "2.20.2", "9.12.0.46", "runs"),
        ("2.9.0", "2.10.0", "9.12.0.46", "fails"),
    ],
)
def test_transformer_engine_checks_versions(env, version, core, cudnn, verdict):
    add_transformer_engine(env, version, core)
    env.wheel_library("curand", "libcurand.so.10")
    env.wheel_library("cudnn", "libcudnn.so.9", cudnn)
    assert env.check()["verdict"] == verdict


def test_vllm_calls_flash_attention_3_only_on_hopper(env):
    env.record(
        "vllm",
        "0.11.0",
        env.library("vllm/_C.abi3.so", "sm_80 sm_90"),
        env.library("vllm/vllm_flash_attn/_vllm_fa3_C.abi3.so", "sm_75"),
    )
    assert env.check(gpu="A100")["verdict"] == "runs"
    assert outcome(env.check(gpu="H100")) == "partial no-kernel-image"


TORCH_INIT = """
def _preload_cuda_deps(err=None):
    cuda_libs: list[tuple[str, str]] = [
        ("cuda_runtime", "libcudart.so.*[0-9]"),
        ("cufft", "libcufft.so.*[0-9]"),
    ]
    _preload_cuda_lib("nvtx", "libnvToolsExt.so.*[0-9]", required=False)
"""


def add_torch(env, version, search="$ORIGIN/../../nvidia/cuda_runtime/lib"):
    env.wheel_library("cuda_runtime", "libcudart.so.12")
    env.record(
        "torch",
        version,
        env.text("torch/__init__.py", TORCH_INIT),
        env.text("torch/version.py", "cuda = '12.8'"),
        env.library(
            "torch/lib/libtorch_global_deps.so", links=["libcudart.so.12"], flags=rpath(search)
        ),
        env.library("torch/lib/libtorch_cuda.so", "sm_80"),
    )


def test_torch_fallback_needs_every_wheel_on_its_list(env):
    add_torch(env, "2.10.0")
    assert env.check("--isolated")["verdict"] == "runs"
    add_torch(env, "2.10.0", search="$ORIGIN")
    assert outcome(env.check("--isolated")) == "fails library-missing"
    env.wheel_library("cufft", "libcufft.so.11")
    assert env.check("--isolated")["verdict"] == "runs"


@pytest.mark.parametrize(
    ("version", "part", "soname", "verdict"),
    [
        ("2.9.1", "cufft", "libcufft.so.11", "fails"),
        ("2.10.0", "cufft", "libcufft.so.11", "runs"),
        ("2.10.0", "nvtx", "libnvToolsExt.so.1", "runs"),
        ("2.15.0", "curand", "libcurand.so.10", "fails"),
    ],
)
def test_what_torch_leaves_loaded_for_an_extension(env, version, part, soname, verdict):
    add_torch(env, version)
    env.wheel_library(part, soname)
    module = env.library("ops/_C.abi3.so", "sm_80", links=[soname])
    env.record("ops", "1", module, env.text("ops/__init__.py", "import torch\nfrom . import _C"))
    assert env.check("--isolated")["verdict"] == verdict


def test_fbgemm_raises_again_if_its_library_cannot_load(env):
    init = "import ctypes\nfor name in ['fbgemm_gpu_tbe_cache', 'fbgemm_gpu_py']:\n"
    init += "    try: ctypes.CDLL(f'{name}.so')\n    except OSError:\n        if strict: raise"
    folder = env.site / "fbgemm_gpu"
    kernels = made_up.library(folder / "fbgemm_gpu_tbe_cache.so", "sm_80")
    operators = made_up.library(folder / "fbgemm_gpu_py.so", links=["libgone.so"])
    env.record("fbgemm_gpu", "1.9.0", env.text("fbgemm_gpu/__init__.py", init), kernels, operators)
    assert outcome(env.check()) == "fails library-missing"
