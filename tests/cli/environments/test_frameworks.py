"""Made-up frameworks and cuDNN, laid out as the real ones are."""

import re

import pytest

import made_up
from command import check, document, errors, outcome
from made_up import calls_source, getter_source
from made_up_environment import Environment, defines, rpath, runpath
from made_up_modules import add_module

PARTS = [
    "graph",
    "ops",
    "cnn",
    "adv",
    "engines_precompiled",
    "engines_runtime_compiled",
    "heuristic",
]
ERROR_OLD_ABI = "_ZN3c105ErrorC1ENS_14SourceLocationESs"


@pytest.fixture
def env(tmp_path):
    environment = Environment(tmp_path / "venv")
    environment.wheel_library("cuda_runtime", "libcudart.so.12")
    return environment


def cudnn_part(folder, part, packed):
    getter = "cudnnGetVersion" if part == "graph" else "cudnnCnnVersionCheck"
    return made_up.library(folder / f"libcudnn_{part}.so.9", source=getter_source(getter, packed))


def add_cudnn(env, packed=91002):
    folder = env.site / "nvidia" / "cudnn" / "lib"
    front = made_up.library(
        folder / "libcudnn.so.9", source=calls_source("dlopen"), flags=runpath("$ORIGIN")
    )
    env.record(
        "nvidia-cudnn-cu12",
        "9.10.2.21",
        front,
        *(cudnn_part(folder, part, packed) for part in PARTS),
    )


def add_torch(env, init="", wheels=("cuda_runtime", "cudnn")):
    search = rpath("$ORIGIN", *(f"$ORIGIN/../../nvidia/{part}/lib" for part in wheels))
    files = [
        env.text("torch/__init__.py", init),
        env.text(
            "torch/version.py",
            "__all__ = ['cuda', 'hip']\ncuda: Optional[str] = '12.9'\nhip = None\n",
        ),
        env.library("torch/lib/libc10.so", source=defines("_ZN3c104initEv")),
        env.library(
            "torch/lib/libtorch_cpu.so",
            source='const char *built = "CUDNN_VERSION=9.10.2, USE_CUDA=1";',
        ),
        env.library(
            "torch/lib/libtorch_cuda.so",
            "sm_80",
            links=["libcudart.so.12", "libcudnn.so.9"],
            flags=search,
        ),
        env.library("torch/lib/libtorch_global_deps.so", links=["libcudart.so.12"], flags=search),
        env.library(
            "torch/_C.cpython-312-x86_64-linux-gnu.so",
            links=["libtorch_cuda.so", "libtorch_cpu.so", "libc10.so"],
            flags=rpath("$ORIGIN/lib"),
        ),
    ]
    env.record("torch", "2.10.0", *files, requires=["nvidia-cudnn-cu12==9.10.2.21"])
    return files[-1]


def add_cpu_torch(env):
    version = env.text(
        "torch/version.py", "cuda: Optional[str] = None\r\nhip: Optional[str] = None\r\n"
    )
    env.record("torch", "2.8.0", version, env.library("torch/lib/libc10.so"))


def test_inventory(env):
    add_cudnn(env)
    add_torch(env)
    report = document("inspect", env.prefix)
    (torch,) = (package for package in report["packages"] if package["name"] == "torch")
    assert (torch["version"], torch["requires"]) == ("2.10.0", ["nvidia-cudnn-cu12==9.10.2.21"])
    assert torch["build"] == {"cpu_only": False, "cuda": "12.9", "cudnn": "9.10.2"}
    owners = {file["soname"]: file["package"] for file in report["files"]}
    assert (owners["libc10.so"], owners["libcudnn_ops.so.9"]) == ("torch", "nvidia-cudnn-cu12")
    assert [gpu["arch"] for gpu in report["gpus"] if gpu["verdict"] == "runs"] == [
        "sm_80",
        "sm_86",
        "sm_89",
    ]


def test_extension_is_imported_after_torch(env):
    add_cudnn(env)
    torch = add_torch(env)
    module = env.library(
        "flash_cuda.abi3.so", "sm_80", links=["libc10.so"], source=calls_source("_ZN3c104initEv")
    )
    env.record("flash", "1", module, requires=["torch"])
    assert env.load(module) != "" == env.load(torch, module)
    assert env.check()["findings"] == env.check(path=module)["findings"] == []
    env.library(
        module.name,
        "sm_80",
        links=["libc10.so"],
        source=calls_source(ERROR_OLD_ABI, "_ZN2at3oldEv"),
    )
    result = env.check()
    (finding,) = errors(result)
    assert (outcome(result), finding["file"]) == ("fails symbol-missing", module.name)
    assert "torch 2.10.0" in finding["fix"]
    assert [package["verdict"] for package in result["packages"]] == ["runs", "fails"]


def test_torch_preloads_wheels_that_its_rpath_misses(env):
    add_cudnn(env)
    add_torch(env, wheels=["cudnn"])
    assert outcome(env.check()) == "fails library-missing"
    add_torch(env, wheels=["cudnn"], init="def _preload_cuda_deps(): ...")
    assert env.check()["findings"] == []


def test_cudnn_older_than_torch_was_built_with(env):
    add_cudnn(env, 90800)
    add_torch(env)
    result = env.check()
    assert outcome(result) == "partial cudnn-too-old"
    assert "9.10.2, but cuDNN 9.8.0" in errors(result)[0]["message"]
    (record,) = env.site.glob("nvidia_cudnn*/METADATA")
    record.write_text(record.read_text().replace("9.10.2.21", "9.8.0.87"))
    assert errors(env.check())[0]["fix"] == "pip install nvidia-cudnn-cu12==9.10.2.21"  # its pin
    assert env.check(env={"PYTORCH_SKIP_CUDNN_COMPATIBILITY_CHECK": "1"})["verdict"] == "runs"
    add_cudnn(env, 91000)
    assert env.check()["verdict"] == "runs"
    env.text("torch/include/caffe2/core/macros.h", '  {"CUDNN_VERSION", "9.11.0"}, \\\n')
    assert outcome(env.check()) == "partial cudnn-too-old"


@pytest.mark.parametrize("part", ["cnn", "engines_tensor_ir"])
def test_cudnn_part_from_another_release(env, tmp_path, part):
    add_cudnn(env)
    add_torch(env)
    odd = cudnn_part(tmp_path / "system", part, 90800)
    result = env.check(env={"LD_LIBRARY_PATH": str(odd.parent)})
    (finding,) = errors(result)
    assert (outcome(result), finding["file"]) == ("partial cudnn-mixed", str(odd))
    assert finding["fix"].endswith("unset LD_LIBRARY_PATH")


def test_cublas_and_cublaslt_from_two_releases(env, tmp_path):
    def cublaslt(folder, version):
        source = made_up.getter_source("cublasLtGetVersion", version)
        return made_up.library(folder / "libcublasLt.so.12", source=source)

    cublaslt(env.site / "nvidia/cublas/lib", 120804)
    source = made_up.getter_source("cublasGetVersion_v2", 120804)
    options = {"source": source, "links": ["libcublasLt.so.12"], "flags": runpath("$ORIGIN")}
    env.wheel_library("cublas", "libcublas.so.12", "12.8.4.1", **options)
    add_module(env, "sm_80", links=["libcublas.so.12"], folders=["nvidia/cublas/lib"])
    variables = {"LD_LIBRARY_PATH": str(cublaslt(tmp_path / "system", 120901).parent)}
    result = env.check(env=variables)
    assert outcome(result) == "partial library-mixed"
    assert errors(result)[0]["fix"].endswith("unset LD_LIBRARY_PATH")
    cublaslt(tmp_path / "system", 120803)
    assert outcome(env.check(env=variables)) == "runs"


@pytest.mark.parametrize(
    ("soname", "getter", "version", "fails_on", "runs_on"),
    [
        ("libcufft.so.10", "cufftGetVersion", 10702, "RTX 4090", "RTX 3090"),
        ("libcublas.so.12", "cublasGetVersion_v2", 120103, "H20", "H100"),
    ],
)
def test_releases_that_fail_on_one_gpu(tmp_path, soname, getter, version, fails_on, runs_on):
    source = made_up.getter_source(getter, version)
    library = made_up.library(tmp_path / soname, "sm_86 sm_90", source=source)
    assert outcome(check(library, fails_on)) == "partial library-dropped-gpu"
    assert outcome(check(library, runs_on)) == "runs"


def test_cudnn_prefers_the_full_name_of_a_part(env, tmp_path):
    add_cudnn(env)
    add_torch(env)
    (env.site / "nvidia/cudnn/lib/libcudnn_cnn.so.9.10.2").symlink_to("libcudnn_cnn.so.9")
    odd = cudnn_part(tmp_path / "system", "cnn", 90800)
    assert env.check(env={"LD_LIBRARY_PATH": str(odd.parent)})["findings"] == []


def test_bundled_cudnn_cannot_reach_its_parts(env):
    front = env.library("engine.libs/libcudnn-463fd6d5.so.8.9.7", source=calls_source("dlopen"))
    env.record(
        "engine",
        "4",
        front,
        env.library(
            "engine/_ext.abi3.so", links=[front.name], flags=rpath("$ORIGIN/../engine.libs")
        ),
    )
    for kind in ("ops", "cnn", "adv"):
        for use in ("infer", "train"):
            part = env.library(f"nvidia/cudnn/lib/libcudnn_{kind}_{use}.so.8")
    result = env.check()
    (finding,) = errors(result)
    assert (outcome(result), "libcudnn_ops_infer.so.8" in finding["message"]) == (
        "partial library-missing",
        True,
    )
    assert finding["fix"] == f"export LD_LIBRARY_PATH={part.parent}"


def test_tensorflow_opens_libraries_by_name(env):
    info = "x = [('cuda_version', '11.8'), ('cudnn_version', '8'), ('is_cuda_build', True)]"
    framework = env.library(
        "tensorflow/libtensorflow_framework.so.2", flags=rpath("$ORIGIN/../cuda")
    )
    env.record(
        "tensorflow",
        "2.14.0",
        framework,
        env.text("tensorflow/python/platform/build_info.py", info),
    )
    for soname in [
        "cudart.so.11.0",
        "cublas.so.11",
        "cublasLt.so.11",
        "cufft.so.10",
        "cusparse.so.11",
        "cudnn.so.8",
    ]:
        env.library(f"cuda/lib{soname}")
    (finding,) = errors(env.check())
    assert "libcusolver.so.11" in finding["message"]
    assert finding["fix"].startswith("pip install nvidia-cusolver-cu11 && export LD_LIBRARY_PATH=")
    env.library("cuda/libcusolver.so.11")
    assert env.check()["findings"] == []


def add_onnxruntime(env, init=""):
    files = [
        env.text("onnxruntime/__init__.py", init),
        env.library("onnxruntime/capi/onnxruntime_pybind11_state.so", source=defines("gpu")),
        env.library(
            "onnxruntime/capi/libonnxruntime_providers_cuda.so", "sm_80", links=["libcudart.so.12"]
        ),
    ]
    env.library("onnxruntime/capi/libonnxruntime_providers_tensorrt.so", links=["libnvinfer.so.10"])
    env.record("onnxruntime-gpu", "1.20.1", *files)


def test_onnxruntime_provider_needs_a_preload(env):
    add_onnxruntime(env)
    assert outcome(env.check()) == "fails library-missing"
    add_onnxruntime(env, "def preload_dlls(): ...")
    (finding,) = env.check()["findings"]
    assert (finding["severity"], "preload_dlls()" in finding["fix"]) == ("warning", True)


def test_cpu_package_overwrites_the_gpu_one(env):
    add_onnxruntime(env)
    env.record(
        "onnxruntime", "1.20.1", env.library("onnxruntime/capi/onnxruntime_pybind11_state.so")
    )
    result = env.check(env={"LD_LIBRARY_PATH": str(env.site / "nvidia/cuda_runtime/lib")})
    assert outcome(result) == "fails package-overlap"
    assert errors(result)[0]["fix"].endswith("onnxruntime-gpu==1.20.1")


def test_cpu_only_framework_is_never_a_pass(env):
    add_cpu_torch(env)
    for path in (env.prefix, env.site / "torch"):
        result = env.check(path=path)
        assert outcome(result) == "cpu-only no-gpu-code"
        assert result["packages"] == [{"name": "torch", "version": "2.8.0", "verdict": "cpu-only"}]
    add_onnxruntime(env, "def preload_dlls(): ...")
    result = env.check()
    assert (result["verdict"], errors(result)) == ("runs", [])
    assert ("no-gpu-code", "torch") in [
        (finding["rule"], finding["package"]) for finding in result["findings"]
    ]


def test_cuda_extension_beside_a_cpu_torch(env):
    add_cpu_torch(env)
    env.library("vision/_C.so", "sm_80", links=["libc10.so", "libc10_cuda.so", "libtorch_cuda.so"])
    assert any("CUDA build of torch" in finding["fix"] for finding in errors(env.check()))


def test_jax_without_its_plugin_is_cpu_only(env):
    env.record(
        "jaxlib",
        "0.9.2",
        env.text("jaxlib/version.py", '_version = "0.9.2"'),
        env.library("jaxlib/_jax.so"),
    )
    assert env.check()["verdict"] == "cpu-only"
    env.record(
        "jax-cuda12-pjrt",
        "0.9.2",
        env.library("jax_plugins/xla_cuda12/xla_cuda_plugin.so", "sm_80"),
    )
    result = env.check()
    assert [package["name"] for package in result["packages"]] == ["jax-cuda12-pjrt"]
    assert any("libcublas.so.12" in finding["message"] for finding in errors(result))


@pytest.mark.parametrize(
    ("version", "cudnn", "verdict"),
    [("0.4.28", 8, "fails"), ("0.6.0", 9, "fails"), ("0.6.1", 9, "partial")],
)
def test_jax_needed_cusolver_to_start_before_0_6_1(env, version, cudnn, verdict):
    search = rpath("$ORIGIN/../../cuda")
    plugin = env.library("jax_plugins/xla_cuda12/xla_cuda_plugin.so", "sm_80", flags=search)
    env.record("jax-cuda12-pjrt", version, plugin)
    majors = {"cudart": 12, "cublas": 12, "cupti": 12, "cusparse": 12, "cufft": 11, "cudnn": cudnn}
    for name, major in majors.items():
        env.library(f"cuda/lib{name}.so.{major}")
    result = env.check("--isolated")
    (finding,) = errors(result)
    assert (result["verdict"], "libcusolver" in finding["message"]) == (verdict, True)


def test_the_fix_says_when_importing_torch_first_would_do(env):
    add_onnxruntime(env)
    assert "import torch" not in errors(env.check())[0]["fix"]
    add_cudnn(env)
    torch = add_torch(env)
    provider = env.site / "onnxruntime/capi/libonnxruntime_providers_cuda.so"
    assert env.load(provider) != "" == env.load(torch, provider)
    (finding,) = errors(env.check())
    assert "import torch first" in finding["fix"]


def test_a_framework_that_is_not_installed_is_named(env):
    module = env.library("codec/_C.abi3.so", "sm_80", links=["libother.so.1", "libtorch.so"])
    env.record("codec", "1", module, env.text("codec/__init__.py", "from . import _C"))
    (finding,) = errors(env.check())
    assert "torch is not installed" in finding["message"]
    assert re.fullmatch(r"pip install torch(==[\d.]+)?", finding["fix"])


@pytest.mark.parametrize(
    ("version", "wheels", "verdict"),
    [
        ("2.5.1", ["cuda_runtime"], "fails"),
        ("2.5.1", [], "runs"),
        ("2.6.0", ["cuda_runtime"], "runs"),
    ],
)
def test_old_torch_preloads_nvrtc_only_if_its_own_load_fails(env, version, wheels, verdict):
    add_cudnn(env)
    add_torch(env, init="def _preload_cuda_deps(): ...", wheels=[*wheels, "cudnn"])
    env.text("torch-2.10.0.dist-info/METADATA", f"Name: torch\nVersion: {version}\n")
    env.wheel_library("cuda_nvrtc", "libnvrtc.so.12")
    module = env.library("ops/_C.abi3.so", "sm_80", links=["libnvrtc.so.12", "libc10.so"])
    env.record("ops", "1", module, env.text("ops/__init__.py", "import torch\nfrom . import _C"))
    assert env.check()["verdict"] == verdict


def test_a_lost_library_is_one_error_although_a_feature_needs_it_too(env):
    add_cudnn(env)
    add_torch(env)
    search = rpath("$ORIGIN/../../nvidia/cuda_runtime/lib")
    env.library("torch/lib/libtorch_cpu.so", flags=rpath("$ORIGIN"))
    env.library("torch/lib/libtorch_cuda_linalg.so", links=["libcudart.so.12"], flags=search)
    (env.site / "nvidia/cuda_runtime/lib/libcudart.so.12").unlink()
    assert outcome(env.check()) == "fails library-missing"


def test_the_fix_for_a_cpu_onnxruntime_is_said_once(env):
    module = env.library("onnxruntime/capi/onnxruntime_pybind11_state.so")
    env.record("onnxruntime", "1.20.1", module)
    fix = errors(env.check())[0]["fix"]
    assert fix.startswith("pip uninstall -y onnxruntime && pip install onnxruntime-gpu==1.20.1")
    assert fix.count("install onnxruntime-gpu") == 1
