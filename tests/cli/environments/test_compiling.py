"""Packages that compile on the user's machine, with made-up compilers."""

import pytest

import made_up
from command import errors, outcome, run
from made_up import calls_source, getter_source
from made_up_environment import runpath
from made_up_modules import RUNTIME, add_module, only_error, verdicts, with_runtime
from made_up_toolchain import gcc, headers, ptxas, texts, toolkit
from made_up_torch import add_small_torch


@pytest.fixture
def env(tmp_path):
    environment = with_runtime(tmp_path / "venv")
    made_up.write(environment.prefix / "include/python3.12/Python.h", "")
    return environment


def add_triton(env, version="3.5.1"):
    tool = ptxas(env.site / "triton/backends/nvidia/bin/ptxas", "12.8", "80", "90a", "120a")
    env.record("triton", version, tool, env.text("triton/__init__.py", ""))


def test_tritons_ptxas_must_know_the_gpu(env, tmp_path):
    add_triton(env)
    assert [outcome(env.check(gpu=gpu)) for gpu in ("A100", "RTX 5090", "GB10")] == [
        "runs",
        "runs",
        "fails compiler-lacks-gpu",
    ]
    newer = ptxas(tmp_path / "ptxas", "13.0", "80", "121a")
    variables = {"TRITON_PTXAS_PATH": str(newer)}
    assert outcome(env.check(gpu="GB10", env=variables)) == "runs"
    assert outcome(env.check("--driver", "570", env=variables)) == "fails driver-too-old"


def test_a_compiler_that_sets_the_lowest_driver_is_named_within_its_package(env):
    add_triton(env)
    words = run("check", env.prefix, "--gpu", "A100").stdout.split()
    assert "(triton/backends/nvidia/bin/ptxas:" in words


def test_a_compiler_under_plain_torch_is_only_a_warning(env):
    add_triton(env)
    add_small_torch(env, requires=["triton"])
    result = env.check(gpu="GB10")
    assert outcome(result) == "runs"
    assert ("compiler-lacks-gpu", "warning") in [
        (finding["rule"], finding["severity"]) for finding in result["findings"]
    ]


def test_so_it_is_where_only_condas_record_says_that_torch_needs_it(env):
    add_triton(env)
    add_small_torch(env)
    for info in env.site.glob("t*.dist-info"):  # as conda-forge ships them
        (info / "INSTALLER").write_text("conda\n")
        (info / "REQUESTED").touch()
    env.conda_record("triton", "3.5.1", *env.site.glob("triton/**/ptxas"))
    env.conda_record("pytorch", "2.8.0", *env.site.glob("torch/**/*.so"), depends=["triton 3.5.1"])
    result = env.check(gpu="GB10")
    assert outcome(result) == "runs"
    assert [package["name"] for package in result["packages"]] == ["torch", "triton"]


def test_the_systems_tools_are_held_only_against_that_system(env, tmp_path):
    add_triton(env)
    assert outcome(env.check(env={"PATH": "/nowhere"})) == "runs"
    assert "not where CC says" in only_error(env.check(env={"CC": "/nowhere/cc"}))["message"]
    in_root = env.check("--root", tmp_path, path="/venv")
    assert any("a C compiler" in finding["message"] for finding in errors(in_root))
    (env.prefix / "include/python3.12/Python.h").unlink()
    made_up.write(env.prefix / "pyvenv.cfg", "home = /nowhere/bin\n")
    assert "Python.h" in only_error(env.check())["message"]


def add_nvrtc_user(env, *items, takes="nvrtcGetPTX"):
    builtins = "libnvrtc-builtins.so.12.8"
    source = texts("12.8", builtins, "lto_80", "lto_90")
    source += getter_source("nvrtcCompileProgram", 0) + getter_source(takes, 0)
    nvrtc = env.wheel_library("cuda_nvrtc", "libnvrtc.so.12", "12.8.93", source=source)
    add_module(
        env,
        *items,
        links=[nvrtc.name],
        folders=["nvidia/cuda_nvrtc/lib"],
        source=calls_source("nvrtcCompileProgram", takes),
    )
    return made_up.library(nvrtc.with_name(builtins))


def test_any_library_that_gives_nvrtcs_ptx_to_the_driver(env):
    add_nvrtc_user(env)
    assert outcome(env.check("--driver", "570", gpu="RTX 5090")) == "runs"
    finding = only_error(env.check("--driver", "535"))
    assert (finding["rule"], "NVRTC 12.8" in finding["message"]) == ("ptx-too-new", True)
    assert "pip install 'nvidia-cuda-nvrtc-cu12==12.2.*'" in finding["fix"]
    add_nvrtc_user(env, "sm_80")  # with kernels of its own it can do without
    assert outcome(env.check("--driver", "535")) == "runs"


def test_nvrtc_for_machine_code_needs_the_target_and_its_builtins(env):
    builtins = add_nvrtc_user(env, takes="nvrtcGetCUBIN")
    assert outcome(env.check("--driver", "535")) == "runs"
    assert outcome(env.check(gpu="RTX 5090")) == "fails compiler-lacks-gpu"
    builtins.unlink()
    assert builtins.name in only_error(env.check())["message"]


def test_nvcc_must_suit_torch_and_the_host_compiler(env, tmp_path):
    add_small_torch(env)
    cuda = toolkit(tmp_path / "cuda", "13.0", highest_gcc=13)
    chosen, outranked = gcc(tmp_path / "new", 14), gcc(tmp_path / "old", 12)
    variables = {"CUDA_HOME": str(cuda), "CC": str(chosen), "NVCC_CCBIN": str(outranked)}
    result = env.check(env=variables)
    messages = [f["message"] for f in result["findings"] if f["rule"] == "compiler-mismatch"]
    assert outcome(result) == "runs"
    assert "is built for CUDA 12.9" in messages[0] and "accepts gcc up to 13" in messages[1]
    assert all("cpp_extension" in message for message in messages)


def test_a_pure_python_package_gets_a_verdict_and_its_known_failures(env):
    env.record("flashinfer-python", "0.7.6", env.text("flashinfer/__init__.py", ""))
    assert [outcome(env.check(gpu=gpu)) for gpu in ("A100", "V100")] == [
        "runs",
        "fails known-failure",
    ]


@pytest.mark.parametrize(
    ("triton", "cuda", "gpu", "expected"),
    [  # from real compiles
        ("3.2.0", "12.6", "A100", "runs"),
        ("3.2.0", "12.8", "A100", "fails compiler-mismatch"),
        ("3.4.0", "13.0", "A100", "fails compiler-mismatch"),
        ("3.1.0", "12.8", "RTX 5090", "fails known-failure"),
        ("3.5.1", "12.9", "sm_110", "fails compiler-lacks-gpu"),
        ("3.3.1", "12.4", "T4", "partial known-failure"),
    ],
)
def test_what_triton_refuses_whatever_the_ptxas(env, tmp_path, triton, cuda, gpu, expected):
    add_triton(env, triton)
    other = ptxas(tmp_path / "ptxas", cuda, "75", "80", "101a", "120a")
    assert outcome(env.check(gpu=gpu, env={"TRITON_PTXAS_PATH": str(other)})) == expected


def test_triton_does_not_look_on_path_for_ptxas(env, tmp_path):
    env.record("triton", "3.5.1", env.text("triton/__init__.py", ""))
    ptxas(tmp_path / "bin/ptxas", "12.8", "80")
    assert outcome(env.check(env={"PATH": str(tmp_path / "bin")})) == "fails compiler-missing"


def test_a_compiler_that_cannot_be_read_is_unknown(env):
    add_triton(env)
    cut = env.site / "triton/backends/nvidia/bin/ptxas"
    cut.write_bytes(cut.read_bytes()[:100])
    result = env.check()
    assert result["verdict"] == "unknown"
    assert any(str(cut) in finding["message"] for finding in result["findings"])


def add_compiler_library(env, path, version, function, *targets):
    source = texts(version, *targets) + getter_source(function, 0)
    return made_up.library(env.site / "nvidia" / path, source=source)


def add_numba_cuda(env, version, nvvm):
    env.record("numba-cuda", version, env.text("numba_cuda/__init__.py", ""))
    env.text("nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc", "")
    path = "cuda_nvcc/nvvm/lib64/libnvvm.so"
    add_compiler_library(env, path, nvvm, "nvvmCompileProgram", "compute_80")


def errors_in_root(env, driver):
    """Apart from the C library's absence. This system's CUDA is then out of sight."""
    result = env.check("--root", env.prefix.parent, "--driver", driver, path="/venv")
    return {f["rule"]: f["fix"] for f in errors(result) if f["rule"] != "library-missing"}


def test_a_linker_is_as_new_as_what_it_links_and_spares_the_driver_its_ptx(env):
    add_numba_cuda(env, "0.20.0", "12.9")
    assert list(errors_in_root(env, "550")) == ["ptx-too-new"]
    linker = ("nvjitlink/lib/libnvJitLink.so.12", "12.8", "nvJitLinkCreate", "lto_80")
    add_compiler_library(env, *linker)
    assert "nvidia-nvjitlink-cu12==12.9." in errors_in_root(env, "550")["compiler-mismatch"]
    add_compiler_library(env, linker[0], "12.9", *linker[2:])
    assert not errors_in_root(env, "550")


def test_an_early_numba_cuda_gives_its_ptx_to_the_driver(env):
    add_numba_cuda(env, "0.11.0", "12.9")
    add_compiler_library(env, "nvjitlink/lib/libnvJitLink.so.12", "12.9", "nvJitLinkCreate")
    assert outcome(env.check("--driver", "550")) == "fails ptx-too-new"


def test_numbas_own_target_with_the_systems_toolkit(env, tmp_path):
    env.record("numba", "0.61.2", env.text("numba/__init__.py", ""))
    source = texts("12.8", "compute_80") + getter_source("nvvmCompileProgram", 0)
    made_up.library(tmp_path / "usr/local/cuda/nvvm/lib64/libnvvm.so.4", source=source)
    found = [errors_in_root(env, driver) for driver in ("535", "570", "580")]
    assert list(map(list, found)) == [["ptx-too-new"], [], ["known-failure"]]
    assert "'numba-cuda[cu13]'" in found[2]["known-failure"]


def test_numba_without_nvvm_works_only_on_the_cpu(env):
    opens_driver = "import ctypes\ndef driver(): return ctypes.CDLL('libcuda.so.1')"
    module = made_up.library(env.site / "numba/_helper.so", source="void PyInit__helper(void) {}")
    env.record("numba", "0.68.1", env.text("numba/__init__.py", opens_driver), module)
    result = env.check("--isolated", "--driver", "570")
    assert outcome(result) == "cpu-only no-gpu-code"
    assert "'numba-cuda[cu12]'" in errors(result)[0]["fix"]


@pytest.mark.parametrize(("version", "fails"), [("0.14.0", 0), ("0.18.9", 1), ("0.19.5", 0)])
def test_some_releases_of_deepspeed_need_nvcc_to_import(env, tmp_path, version, fails):
    env.record("deepspeed", version, env.text("deepspeed/__init__.py", ""))
    result = env.check("--root", tmp_path, path="/venv")
    assert sum("nvcc" in finding["message"] for finding in errors(result)) == fails


@pytest.mark.parametrize(("version", "verdict"), [("0.6.7", "fails"), ("0.7.1", "runs")])
def test_some_releases_of_flashinfer_refuse_cuda_12_8_on_sm_120(env, tmp_path, version, verdict):
    env.record("flashinfer-python", version, env.text("flashinfer/__init__.py", ""))
    variables = {"CUDA_HOME": str(toolkit(tmp_path / "cuda", "12.8"))}
    assert env.check(gpu="RTX 5090", env=variables)["verdict"] == verdict


def test_flashinfer_compares_the_whole_version_of_its_cubins(env):
    env.record("flashinfer-python", "0.6.11.post1", env.text("flashinfer/__init__.py", ""))
    env.record("flashinfer-cubin", "0.6.11", env.text("flashinfer_cubin/__init__.py", ""))
    assert "flashinfer-cubin==0.6.11.post1" in only_error(env.check())["fix"]


BUILDS = (
    "from torch.utils.cpp_extension import load\ndef build():\n    return load('k', ['k.cu'])\n"
)
USES = "def blur():\n    from ._backend import build\n"
STARTS = "import subprocess\ndef build():\n    subprocess.run(['nvcc', '{}'])\n"


@pytest.mark.parametrize(
    ("top", "backend", "has_source", "expected"),
    [
        (USES, BUILDS, True, "partial"),
        ("", BUILDS, True, None),  # as in transformers, where only a few models compile
        (USES, BUILDS, False, None),
        (USES, "from json import load\nload(0)\n", True, None),
        (USES, STARTS.format("k.cu"), True, "partial"),
        (USES, STARTS.format("--version"), True, None),
    ],
)
def test_a_package_that_compiles_needs_no_profile(env, top, backend, has_source, expected):
    add_small_torch(env)
    env.text("torch/utils/cpp_extension.py", "def load(): pass\n")
    files = {"__init__.py": top, "_backend.py": backend} | {f"m{i}.py": "" for i in range(40)}
    files |= {"k.cu": ""} if has_source else {}
    env.record("splat", "1.0", *(env.text(f"splat/{name}", text) for name, text in files.items()))
    result = env.check("--isolated")
    assert verdicts(result).get("splat") == expected
    assert ["nvcc" in finding["message"] for finding in errors(result)] == [True] * bool(expected)


GUARDED = (
    "from torch.utils.cpp_extension import load\ntry:\n    load('g')\nexcept Exception:\n    pass\n"
)


@pytest.mark.parametrize("others", [0, 40])
@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"__init__": "def f():\n    from . import _far\n", "_far": USES}, "error"),
        ({"__init__": "", "ops": USES}, "error"),
        ({"__init__": "from . import _backend, _probe\n", "_probe": GUARDED}, "error"),
        ({"__init__": "from . import _probe\n", "_probe": GUARDED}, "warning"),
        ({"__init__": "from . import _core\n", "_core": "", "rare": USES}, "warning"),
    ],
)
def test_imports_and_not_size_decide_how_much_a_compiler_is_needed(env, files, severity, others):
    add_small_torch(env)
    env.text("torch/utils/cpp_extension.py", "def load(): pass\n")
    files = files | {"_backend": BUILDS} | {f"m{i}": "" for i in range(others)}
    paths = [env.text(f"splat/{name}.py", text) for name, text in files.items()]
    env.record("splat", "1.0", env.text("splat/k.cu", ""), *paths)
    findings = env.check("--isolated")["findings"]
    assert [f["severity"] for f in findings if "splat 1.0 needs nvcc" in f["message"]] == [severity]


def test_an_unread_compiler_under_plain_torch_is_a_note(env):
    add_triton(env)
    add_small_torch(env, requires=["triton"])
    cut = env.site / "triton/backends/nvidia/bin/ptxas"
    cut.write_bytes(cut.read_bytes()[:100])
    findings = env.check()["findings"]
    assert [f["severity"] for f in findings if f["rule"] == "compiler-unread"] == ["note"]


def test_a_library_that_starts_nvcc_for_the_source_beside_it(env, tmp_path):
    module = add_module(env, source='const char nvcc[] = "bin/nvcc";')
    env.record("demo", "1.0", module, env.site / "demo/__init__.py", env.text("demo/k.cuh", ""))
    variables = {"CUDA_HOME": str(toolkit(tmp_path / "cuda", "12.4"))}
    assert outcome(env.check(env=variables)) == "runs"
    assert outcome(env.check(gpu="RTX 5090", env=variables)) == "partial compiler-lacks-gpu"


def test_a_library_that_opens_nvrtc_by_any_of_several_names(env):
    names = 'const char a[] = "libnvrtc.so.11", b[] = "libnvrtc.so.12";'
    add_module(env, source=names + calls_source("dlopen"))
    (finding,) = env.check("--isolated")["findings"]
    assert (finding["severity"], "needs NVRTC" in finding["message"]) == ("warning", True)
    source = texts("12.8", "lto_80") + getter_source("nvrtcCompileProgram", 0)
    env.library("demo/libnvrtc.so.12", source=source)
    assert not env.check("--isolated")["findings"]


@pytest.mark.parametrize(
    ("library", "severity"), [("libnccl_ep.so.0", "note"), ("libcusparse.so.12", "warning")]
)
def test_a_frameworks_optional_module_that_lacks_its_library(env, library, severity):
    add_small_torch(env)
    source = calls_source("PyModule_Create2") + getter_source("PyInit__extra", 0)
    options = {"links": ["libcudart.so.12", library], "flags": runpath(RUNTIME)}
    env.library("torch/_extra.abi3.so", source=source, **options)
    assert [finding["severity"] for finding in env.check("--isolated")["findings"]] == [severity]


def test_cupy_13_needs_headers_that_fit_its_nvrtc(env, tmp_path):
    source = texts("12.8", "lto_80") + getter_source("nvrtcCompileProgram", 0)
    env.wheel_library("cuda_nvrtc", "libnvrtc.so.12", "12.8.93", source=source)
    search = runpath(env.site / "nvidia/cuda_nvrtc/lib")
    core = env.library("cupy/_core/core.abi3.so", flags=search)
    env.record(
        "cupy-cuda12x", "13.6.0", core, env.text("cupy/.data/_wheel.json", '{"cuda": "12.x"}')
    )

    def with_headers(folder, release, *options):
        headers(folder, release)
        made_up.write(folder / "cuda_fp16.h", "")
        return env.check(*options, env={"CUDA_PATH": str(tmp_path / "cuda")})

    wheel = env.site / "nvidia/cuda_runtime/include"
    assert (
        "nvidia-cuda-runtime-cu12==12.8."
        in only_error(with_headers(wheel, "12.4", "--isolated"))["fix"]
    )
    (finding,) = with_headers(tmp_path / "cuda/include", "13.0")["findings"]
    assert (finding["rule"], finding["severity"]) == ("compiler-mismatch", "warning")
    assert not with_headers(wheel, "12.8")["findings"]
