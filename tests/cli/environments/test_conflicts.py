"""Packages that disagree, in made-up environments. tests/real has the real ones."""

import shutil

import pytest

import made_up
from command import document, errors, outcome
from made_up import calls_source, getter_source
from made_up_environment import runpath
from made_up_modules import add_module, only_error, verdicts, with_runtime
from made_up_torch import add_small_torch


@pytest.fixture
def env(tmp_path):
    return with_runtime(tmp_path / "venv")


def add_extension(env, name, version, pin, *symbols, code="sm_80"):
    module = env.library(
        f"{name}/_C.abi3.so", code, links=["libc10.so"], source=calls_source(*symbols)
    )
    init = env.text(f"{name}/__init__.py", "import torch\nfrom . import _C")
    env.record(name, version, module, init, requires=[pin])


def told(result):
    return [(f["rule"], f["severity"], f["message"]) for f in result["findings"]]


def test_a_broken_pin_alone_is_one_warning(env):
    pins = ["triton==3.3.1", "filelock>=4", "old==1; python_version < '3'", "tool==1; extra == 'x'"]
    add_small_torch(env, requires=pins)
    for name in ("triton", "filelock", "old", "tool"):
        env.record(name, "3.5.1")
    result = env.check("--package", "torch")
    assert (outcome(result), told(result)) == (
        "runs",
        [
            (
                "package-mismatch",
                "warning",
                "torch 2.10.0 requires triton==3.3.1, and triton 3.5.1 is installed",
            )
        ],
    )
    assert result["findings"][0]["fix"] == "pip install triton==3.3.1 'filelock>=4'"


@pytest.mark.parametrize(
    ("version", "pin", "symbols", "verdict"),
    [
        ("0.23.0", "torch==2.8.0", ["_ZN3c104initEv"], "fails"),  # it crashes on torch 2.9.1
        ("0.24.0", "torch==2.9.0", ["_ZN3c104initEv"], "unknown"),
        ("0.25.1", "torch==2.10.1", ["_ZN3c104initEv"], "runs"),  # 0.24.0 works on torch 2.9.1
        ("0.24.0", "torch==2.9.0", [], "runs"),  # as an extension for torch's stable C interface
    ],
)
def test_an_extension_for_another_torch_that_lacks_no_symbol(env, version, pin, symbols, verdict):
    add_small_torch(env)
    add_extension(env, "torchvision", version, pin, *symbols)
    result = env.check()
    assert result["verdict"] == verdict
    assert result["findings"][0]["fix"] == "pip install 'torchvision==0.25.*' torch==2.10.0"


def test_a_pin_explains_the_symbols_that_are_missing(env):
    add_small_torch(env)
    add_extension(env, "torchvision", "0.23.0", "torch==2.8.0", "_ZN3c103oldEv", "_ZN2at3oldEv")
    (finding,) = env.check()["findings"]
    assert finding["message"] == (
        "torchvision 0.23.0 is built for torch 2.8.0, and torch 2.10.0 is installed"
    )
    assert finding["fix"] == "pip install 'torchvision==0.25.*' torch==2.10.0"
    assert outcome(env.check("--ignore", "symbol-missing:torchvision")) == "runs"


def test_a_versions_label_or_the_symbols_alone_name_the_framework(env):
    add_small_torch(env)
    add_extension(env, "attention", "2.7+cu12torch2.4", "torch", "_ZN3c103oldEv")
    assert "is built for torch 2.4, and" in only_error(env.check())["message"]
    (env.site / "attention-2.7+cu12torch2.4.dist-info").rename(env.site / "gone")
    add_extension(env, "attention", "2.7", "torch", "_ZN3c103oldEv")
    assert "is built for another torch" in only_error(env.check())["message"]


def test_an_extension_that_checks_the_cuda_of_torch(env):
    add_small_torch(env, cuda="11.8")  # the made-up cubins are of CUDA 12.0
    add_extension(env, "torchvision", "0.25.0", "torch==2.10.0", "_ZN3c104initEv")
    assert (
        "built for CUDA 12.0, and torch 2.10.0 for CUDA 11.8" in only_error(env.check())["message"]
    )


def test_a_package_that_enforces_its_requirement(env):
    add_module(env, "sm_80", init="import numba")
    env.record("numba", "0.57.1", env.text("numba/__init__.py", ""), requires=["numpy<1.25,>=1.21"])
    env.record("scipy", "1.11", requires=["numpy>=1.22"])
    env.record("numpy", "1.25.2")
    result = env.check()
    assert (outcome(result), verdicts(result)["numba"]) == ("fails package-mismatch", "fails")
    assert only_error(result)["fix"] == "pip install 'numpy<1.25,>=1.21,>=1.22'"


@pytest.mark.parametrize(("version", "verdict"), [("4.30.2", "runs"), ("4.57.1", "fails")])
def test_transformers_checks_its_requirements_at_import(env, version, verdict):
    add_module(env, "sm_80", init="import transformers")
    init = env.text("transformers/__init__.py", "")
    env.record("transformers", version, init, requires=["huggingface-hub<1.0"])
    env.record("huggingface-hub", "1.0.1")
    assert env.check()["verdict"] == verdict


@pytest.mark.parametrize(
    ("numpy", "core", "expected"),
    [("2.1", "", "fails package-mismatch"), ("2.1", "numpy._core", "runs"), ("1.26", "", "runs")],
)
def test_a_module_built_for_numpy_1(env, numpy, core, expected):
    texts = f'const char *a = "module compiled against ABI version 0x%x", *b = "{core}";'
    source = (
        texts
        + "int PyCapsule_GetPointer(void); int PyInit__C(void) { return PyCapsule_GetPointer(); }"
    )
    env.library("demo/libpython_api.so", source=getter_source("PyCapsule_GetPointer", 0))
    add_module(env, "sm_80", source=source, links=["libpython_api.so"])
    env.record("numpy", numpy)
    assert outcome(env.check()) == expected


@pytest.mark.parametrize(
    ("line", "fails"),
    [("import frames", True), ("try: import frames\nexcept Exception: pass", False)],
)
def test_an_imported_package_that_is_built_for_numpy_1(env, line, fails):
    source = 'const char *a = "compiled against ABI version", *b = "multiarray failed to import";'
    source += (
        "int PyCapsule_GetPointer(void); int PyInit__C(void) { return PyCapsule_GetPointer(); }"
    )
    source += '__asm__(".weak PyCapsule_GetPointer");'
    module = env.library("frames/_C.abi3.so", source=source)
    env.record("frames", "1.0", module, env.text("frames/__init__.py", "from . import _C"))
    env.record("numpy", "2.1", env.text("numpy/__init__.py", ""))
    add_module(env, "sm_80", init=f"from . import _C\n{line}")
    messages = [finding["message"] for finding in errors(env.check("--package", "demo"))]
    assert messages == ["frames 1.0 is built for NumPy 1, and numpy 2.1 is installed"] * fails


def test_a_package_with_no_file_for_this_torch(env):
    add_small_torch(env)
    env.text("graphs/__init__.py", "torch.classes.load_library(find(f'libgraphs_pytorch_{v}.so'))")
    for release in ("2.1.0", "2.2.1"):
        env.library(f"graphs/libgraphs_pytorch_{release}.so", links=["libc10.so", "libold.so"])
    finding = only_error(env.check())
    assert (finding["rule"], finding["message"]) == (
        "no-variant",
        "graphs has no build for torch 2.10.0",
    )
    env.library("graphs/libgraphs_pytorch_2.10.0.so", links=["libc10.so"])
    assert env.check()["findings"] == []


@pytest.mark.parametrize(
    ("version", "variables", "expected"),
    [
        ("0.45.2", {}, "fails no-variant"),
        ("0.45.2", {"BNB_CUDA_VERSION": "126"}, "runs"),
        ("0.51.0", {}, "runs"),
    ],
)
def test_a_package_that_picks_by_the_cuda_of_torch(env, version, variables, expected):
    add_small_torch(env)
    files = [env.library(f"bitsandbytes/libbitsandbytes_cuda{n}.so", "sm_80") for n in (118, 126)]
    env.record("bitsandbytes", version, *files)
    assert outcome(env.check(env=variables)) == expected


def test_a_cpu_only_build_is_named_beside_a_working_framework(env):
    add_small_torch(env)
    env.record("xgboost", "3.0.1", env.library("xgboost/lib/libxgboost.so"))
    result = env.check()
    assert (outcome(result), verdicts(result)["xgboost"]) == ("runs", "cpu-only")
    assert told(result) == [("no-gpu-code", "warning", "xgboost 3.0.1 is a CPU-only build")]
    env.library("xgboost/lib/libxgboost.so", "sm_80")
    assert env.check()["findings"] == []


def add_jax(env, sparse, version="0.6.1"):
    for soname in ("cublas.so.12", "cupti.so.12", "cufft.so.11", "cudnn.so.9", "nccl.so.2"):
        env.library(f"cuda/lib{soname}")
    env.library("cuda/libcusparse.so.12", source=getter_source("cusparseGetVersion", sparse))
    search = runpath(env.site / "cuda", env.site / "nvidia/cuda_runtime/lib")
    plugin = env.library("jax_plugins/xla_cuda12/xla_cuda_plugin.so", "sm_80", flags=search)
    env.record("jax-cuda12-pjrt", version, plugin)


def test_jax_has_floors_and_loses_one_feature_without_cusolver(env):
    add_jax(env, 12002)
    env.library("cuda/libcusolver.so.11")
    assert "cuSPARSE 12.1 or later" in only_error(env.check())["message"]
    assert errors(env.check(env={"JAX_SKIP_CUDA_CONSTRAINTS_CHECK": "1"})) == []
    add_jax(env, 12508)
    (env.site / "cuda/libcusolver.so.11").unlink()
    result = env.check("--root", "/", env={"LD_LIBRARY_PATH": ""})
    assert outcome(result) == "partial library-missing"
    assert "jax.numpy.linalg" in only_error(result)["message"]


def test_jax_before_0_4_29_opens_only_cudnn_8(env):
    add_jax(env, 12508, "0.4.28")
    env.library("cuda/libcusolver.so.11")
    assert "libcudnn.so.8" in only_error(env.check())["message"]


@pytest.mark.parametrize(
    ("pins", "gpu", "said"),
    [
        ("torch==2.16.0 torchaudio==2.11.0", "H100 --driver 595", "torchaudio==2.11.1"),
        ("torch==2.9.1 torchaudio==2.11.0", "H100 --driver 595", "torchaudio==2.9.1"),
        ("torch==2.16.0 torchvision==0.23.0", "H100 --driver 595", "torchvision==0.29.2"),
        ("vllm==0.11.0", "H100 --driver 550", "FlashAttention 2"),
    ],
)
def test_real_releases_that_fail_together(pins, gpu, said):
    (result,) = document("check", *pins.split(), "--gpu", *gpu.split())["results"]
    assert any(said in finding["message"] + finding["fix"] for finding in errors(result))


@pytest.mark.parametrize(("version", "verdict"), [("0.0.32.post2", "partial"), ("0.0.33", "runs")])
def test_xformers_chose_hoppers_kernels_for_later_gpus(env, version, verdict):
    module = add_module(env, "sm_120", name="xformers")
    shutil.rmtree(next(env.site.glob("xformers-*.dist-info")))
    env.record("xformers", version, module, env.site / "xformers/__init__.py")
    assert env.check(gpu="RTX 5090")["verdict"] == verdict


def test_condas_depends_are_evaluated(tmp_path):
    env = with_runtime(tmp_path / "prefix")
    module = add_module(env, "sm_80")
    env.conda_record("demo", "1.0", module)
    env.conda_record("python", "3.12.1")
    assert env.check()["findings"] == []
    record = env.prefix / "conda-meta/demo-1.0-0.json"
    made_up.write(record, record.read_text().replace('["python"]', '["python >=3.13,<3.14.0a0"]'))
    assert [rule for rule, _, _ in told(env.check())] == ["package-mismatch"]


def test_an_install_that_would_break_another_package_is_not_offered(env):
    env.wheel_library("cudnn", "libcudnn.so.9", version="9.10.2.21")
    add_small_torch(env, requires=["nvidia-cudnn-cu12==9.10.2.21"])
    add_module(env, "sm_80", links=["libcudnn.so.8"])
    fix = only_error(env.check())["fix"]
    assert "pip install" not in fix and "would break torch 2.10.0" in fix


@pytest.mark.parametrize(("other", "is_command"), [("filelock<5", True), ("filelock<4", False)])
def test_no_command_asks_for_a_range_without_a_release(env, other, is_command):
    add_small_torch(env, requires=["filelock>4"])
    env.record("filelock", "3.5.1")
    env.record("other", "1.0", requires=[other])
    (finding,) = env.check("--package", "torch")["findings"]
    assert finding["fix"].startswith("pip install") == is_command


def test_no_command_installs_a_wheel_over_its_twin_of_another_cuda(env):
    add_small_torch(env, requires=["nvidia-nccl-cu12==2.27.5"])
    assert env.check()["findings"][0]["fix"] == "pip install nvidia-nccl-cu12==2.27.5"
    env.record("nvidia-nccl-cu13", "2.28.9")
    assert not env.check()["findings"][0]["fix"].startswith("pip install")


def test_a_framework_for_another_python(env):
    add_small_torch(env)
    source = calls_source("PyThreadState_GetUnchecked")
    env.library("torch/_C.cpython-313-x86_64-linux-gnu.so", source=source)
    env.text("torch/_C/__init__.pyi", "")
    error = only_error(env.check())
    assert "only for another version of Python" in error["message"]
    assert "_C.cpython-313" in str(error["evidence"])


def test_the_fix_for_a_package_on_pythonpath_takes_it_off(env):
    add_small_torch(env)
    add_extension(env, "torchvision", "0.23.0", "torch==2.8.0", "_ZN3c103oldEv")
    extra = env.site.with_name("extra")
    extra.mkdir()
    for path in list(env.site.glob("torchvision*")):
        path.rename(extra / path.name)
    fix = only_error(env.check(env={"PYTHONPATH": str(extra)}))["fix"]
    assert fix.startswith("take the folder that holds torchvision off PYTHONPATH, then: pip ")
