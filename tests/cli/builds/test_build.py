"""check --build and --isolated, on made-up toolchains. tests/real/test_builds.py runs real ones."""

import subprocess
import tarfile

import pytest

import made_up
from command import document, errors, outcome, refusal
from made_up_environment import Environment
from made_up_modules import add_module, with_runtime
from made_up_toolchain import gcc, headers, program, toolkit

EXTENSION_BUILDER = """
CUDA_CLANG_VERSIONS = {
    '12.8': ((7, 0), (19, 0)),
}
supported_arches = ['7.5', '8.0', '8.6',
                    '9.0', '9.0a']
"""


class System:
    """A root with CUDA 12.8 and gcc 13 on its PATH."""

    def __init__(self, root):
        self.root, self.variables = root, {"PATH": "/usr/local/cuda-12.8/bin:/usr/bin"}
        self.cuda = toolkit(root / "usr/local/cuda-12.8", "12.8")
        gcc(root / "usr", 13)
        made_up.write(root / "usr/bin/c++", "")

    def add_torch(self, cuda="12.8"):
        site = self.root / "venv/lib/python3.12/site-packages"
        made_up.write(self.root / "venv/pyvenv.cfg", "home = /usr/bin\n")
        made_up.write(site / "torch/version.py", f"__version__ = '2.9.1'\ncuda = {cuda!r}\n")
        made_up.write(site / "torch/utils/cpp_extension.py", EXTENSION_BUILDER)
        self.variables["VIRTUAL_ENV"] = "/venv"

    def results(self, *arguments, gpu="H100", **variables):
        options = ["--build", "--root", self.root, "--gpu", gpu, *arguments]
        return document("check", *options, env=self.variables | variables)["results"]

    def check(self, *arguments, **variables):
        return self.results(*arguments, **variables)[0]

    def mend(self, *arguments, **variables):
        """Pastes the first error's fix into a shell, and gives the variables that it changed."""
        gpu = variables.pop("gpu", "H100")
        results = self.results(*arguments, gpu=gpu, **variables)
        fix = next(finding["fix"] for result in results for finding in errors(result))
        before = self.variables | variables
        shown = subprocess.check_output(["/bin/sh", "-c", f"{fix} && /usr/bin/env"], env=before)
        after = dict(line.split("=", 1) for line in shown.decode().splitlines())
        assert {result["verdict"] for result in self.results(*arguments, gpu=gpu, **after)} == {
            "runs"
        }
        return {
            k: v for k, v in after.items() if before.get(k) != v and k not in ("PWD", "_", "SHLVL")
        }


@pytest.fixture
def system(tmp_path):
    return System(tmp_path)


def names(result):
    return [package["name"] for package in result["packages"]]


def test_the_project_or_the_environment_names_the_builder(system):
    assert (outcome(system.check()), names(system.check())) == ("runs", ["nvcc", "CMake"])
    made_up.write(system.root / "app/k.cu", "")
    assert names(system.check("/app")) == ["nvcc"]
    made_up.write(system.root / "app/CMakeLists.txt", "")
    made_up.write(system.root / "app/setup.py", "# no CUDAExtension here\n")
    assert names(system.check("/app")) == ["CMake"]
    made_up.write(system.root / "app/setup.py", "CUDAExtension('k', ['k.cu'])\n")
    assert system.check("/app", TORCH_CUDA_ARCH_LIST="9.0")["verdict"] == "unknown"  # no torch
    system.add_torch()
    assert names(system.check()) == names(system.check("/app")) == ["torch.utils.cpp_extension"]


def test_a_host_compiler_that_is_too_new_and_an_installed_one_that_is_not(system):
    new = "/" + str(gcc(system.root / "new", 15).relative_to(system.root))
    path = f"/new/bin:{system.variables['PATH']}"
    assert (
        "gcc up to 14, and its host compiler is gcc 15"
        in errors(system.check(PATH=path))[0]["message"]
    )
    assert system.mend(PATH=path) == {"NVCC_CCBIN": "/usr/bin/g++"}
    assert system.mend(CUDAHOSTCXX=new) == {"CUDAHOSTCXX": "/usr/bin/g++"}
    assert list(system.mend(NVCC_PREPEND_FLAGS=f"-ccbin {new}")) == ["NVCC_APPEND_FLAGS"]
    assert (
        outcome(system.check(PATH=path, NVCC_APPEND_FLAGS="-allow-unsupported-compiler")) == "runs"
    )


def test_gcc_among_several_and_without_its_cxx(system):
    made_up.write(system.root / "usr/lib/gcc/x86_64-linux-gnu/15/cc1plus", "")
    assert outcome(system.check()) == "runs"
    (system.root / "usr/lib/gcc/x86_64-linux-gnu/13/cc1plus").unlink()
    (finding,) = errors(system.check())
    assert "lacks its C++" in finding["message"] and "apt install g++-13" in finding["fix"]


def test_another_installed_toolkit_for_the_gpu_or_the_driver(system):
    toolkit(system.root / "usr/local/cuda-13.0", "13.0")
    assert outcome(system.check(gpu="GB300")) == "fails compiler-lacks-gpu"
    assert system.mend(gpu="GB300")["CUDACXX"] == "/usr/local/cuda-13.0/bin/nvcc"
    system.variables["PATH"] = "/usr/local/cuda-13.0/bin:/usr/bin"
    assert outcome(system.check("--driver", "570")) == "fails driver-too-old"
    assert system.mend("--driver", "570")["CUDACXX"] == "/usr/local/cuda-12.8/bin/nvcc"
    assert "toolkit" in errors(system.results(gpu="V100,GB300")[0])[0]["fix"]  # none knows both


def test_torchs_builder_needs_its_major_and_its_list_of_targets(system):
    toolkit(system.root / "usr/local/cuda-13.0", "13.0")
    system.add_torch("13.0")
    assert system.mend(gpu="T4,H100") == {
        "CUDA_HOME": "/usr/local/cuda-13.0",
        "TORCH_CUDA_ARCH_LIST": "7.5;9.0",
    }
    system.add_torch(None)
    assert "not built for CUDA" in errors(system.check(TORCH_CUDA_ARCH_LIST="9.0"))[0]["message"]


@pytest.mark.parametrize(
    ("variable", "value", "expected"),
    [
        ("TORCH_CUDA_ARCH_LIST", "8.0 9.0a", "runs"),
        ("TORCH_CUDA_ARCH_LIST", "Hopper", "runs"),
        ("TORCH_CUDA_ARCH_LIST", "8.0+PTX", "jit"),
        ("TORCH_CUDA_ARCH_LIST", "8.0", "fails no-kernel-image"),
        ("TORCH_CUDA_ARCH_LIST", "9.0;12.0", "fails compiler-lacks-gpu"),
        ("TORCH_CUDA_ARCH_LIST", "90", "fails compiler-lacks-gpu"),
        ("TORCH_CUDA_ARCH_LIST", "8.0,9.0", "fails compiler-lacks-gpu"),
        ("TORCH_CUDA_ARCH_LIST", "8.0; 9.0", "fails compiler-lacks-gpu"),
        ("TORCH_CUDA_ARCH_LIST", "9.0;", "fails compiler-lacks-gpu"),
        ("CUDAARCHS", "90-real", "runs"),
        ("CUDAARCHS", "native", "fails compiler-lacks-gpu"),
        ("CUDAARCHS", "80 90", "fails compiler-lacks-gpu"),
        ("CUDAARCHS", "all-major", "runs"),
        ("CUDAARCHS", "35;90", "fails compiler-lacks-gpu"),
    ],
)
def test_lists_of_targets(system, variable, value, expected):
    if variable.startswith("TORCH"):
        system.add_torch()
    assert outcome(system.check(**{variable: value})) == expected
    if expected.startswith("fails"):
        assert list(system.mend(**{variable: value})) == [variable]


LIST = "set(CMAKE_CUDA_ARCHITECTURES {})\n"
REFUSED = "fails compiler-lacks-gpu"


@pytest.mark.parametrize(
    ("script", "text", "expected", "warns"),
    [
        ("CMakeLists.txt", LIST.format("35 90"), REFUSED, False),
        ("CMakeLists.txt", LIST.format('"80;90"'), "runs", False),
        ("CMakeLists.txt", LIST.format("80-real"), "fails no-kernel-image", False),
        ("CMakeLists.txt", LIST.format("${MINE}"), "runs", False),
        ("CMakeLists.txt", "# " + LIST.format("35"), "runs", False),
        ("CMakeLists.txt", f"IF((A) AND B)\r\n{LIST.format('35')}ENDIF()\n", "runs", True),
        ("Makefile", "k:\n\tnvcc -gencode arch=compute_35,code=sm_35 k.cu\n", REFUSED, False),
        ("Makefile", "k:\n\tnvcc -arch=sm_90a k.cu\n", "runs", False),
        ("Makefile", "ifdef OLD\nARCH = sm_35\nendif\n", "runs", True),
        ("Makefile", "ifdef NEW\nARCH = sm_121\nendif\n", "runs", False),
    ],
)
def test_targets_that_the_project_names(system, script, text, expected, warns):
    made_up.write(system.root / "app" / script, text)
    result = system.check("/app")
    assert outcome(result) == expected
    assert any(finding["severity"] == "warning" for finding in result["findings"]) == warns
    assert all(script in finding["fix"] for finding in result["findings"])


def test_a_projects_own_list_outranks_the_variable_and_may_need_another_toolkit(system):
    made_up.write(system.root / "app/CMakeLists.txt", LIST.format("70 90"))
    toolkit(system.root / "usr/local/cuda-13.0", "13.0")
    changed = system.mend("/app", CUDACXX="/usr/local/cuda-13.0/bin/nvcc", CUDAARCHS="90")
    assert changed == {"CUDACXX": "/usr/local/cuda-12.8/bin/nvcc"}


def test_torch_does_not_read_its_list_for_a_project_that_gives_targets(system):
    system.add_torch()
    setup = "CUDAExtension('k', ['k.cu'], extra_compile_args={'nvcc': ['-arch=sm_90']})\n"
    made_up.write(system.root / "app/setup.py", setup)
    assert outcome(system.check("/app", TORCH_CUDA_ARCH_LIST="8.0")) == "runs"


def test_targets_in_nvccs_own_variables(system):
    assert outcome(system.check(NVCC_APPEND_FLAGS="-arch=sm_35")) == REFUSED
    assert outcome(system.check(NVCC_PREPEND_FLAGS="-arch sm_90")) == "runs"


def test_an_amd_gpu_is_refused():
    assert "ROCm" in refusal("check", "--build", "--gpu", "MI300X")


def test_the_parts_of_a_toolkit_must_agree(system):
    headers(system.cuda / "include", "13.0")
    assert [f["severity"] for f in system.check()["findings"]] == ["warning"]
    made_up.write(system.cuda / "include/cccl/cuda/std/__cccl/cuda_toolkit.h", "")
    assert outcome(system.check()) == "partial compiler-mismatch"
    headers(system.cuda / "include", "12.8")
    program(system.cuda / "nvvm/bin/cicc", "12.9")
    assert "ptxas 12.8 is older than the NVVM 12.9" in errors(system.check())[0]["message"]


def test_a_c_library_that_declares_cudas_functions(system):
    header = system.root / "usr/x86_64-conda-linux-gnu/sysroot/usr/include/bits/mathcalls.h"
    made_up.write(header, "__MATHCALL_VEC (cospi,, (_Mdouble_ __x));\n")
    assert "cospi" in errors(system.check())[0]["message"]
    patched = "extern double   cospi(double x) noexcept (true);\n"
    made_up.write(system.cuda / "include/crt/math_functions.h", patched)
    assert outcome(system.check()) == "runs"


def test_a_wrapper_of_nvcc_works_and_a_link_to_it_does_not(system):
    system.variables["PATH"] = "/usr/bin"
    nvcc = system.root / "usr/bin/nvcc"
    made_up.write(nvcc, '#!/bin/sh\nexec /usr/local/cuda-12.8/bin/nvcc "$@"\n')
    assert outcome(system.check()) == "runs"
    nvcc.unlink()
    nvcc.symlink_to("../local/cuda-12.8/bin/nvcc")
    assert "needs cicc" in errors(system.check())[0]["message"]


@pytest.mark.parametrize(
    "name",
    [
        "usr/bin/gcc",
        "usr/local/cuda-12.8/bin/nvcc",
        "usr/local/cuda-12.8/bin/ptxas",
        "usr/local/cuda-12.8/nvvm/bin/cicc",
        "usr/local/cuda-12.8/include/crt/host_config.h",
        "usr/local/cuda-12.8/include/cuda_runtime_api.h",
    ],
)
def test_a_file_that_cannot_be_read_is_unknown_and_is_named(system, name):
    (system.root / name).write_bytes(bytes(range(256)))
    result = system.check()
    assert result["verdict"] == "unknown"
    assert f"/{name}," in result["findings"][0]["message"]


def test_what_build_refuses(tmp_path):
    build = ["check", "--build", "--gpu", "H100"]
    assert "No such file" in refusal(*build, tmp_path / "absent")
    assert "takes an environment" in refusal(*build, made_up.write(tmp_path / "k.cu", "x"))
    assert "--download" in refusal(*build, "--download")


@pytest.mark.parametrize(
    ("name", "text"), [("src/k.cu", "__global__ void k() {}"), ("a.hpp", "# include <cuda.h>\n")]
)
@pytest.mark.parametrize("form", ["folder", "project", "sdist"])
def test_cuda_source_is_not_cpu_only(tmp_path, form, name, text):
    def verdict():
        path = tmp_path / "app"
        if form == "sdist":
            with tarfile.open(path := tmp_path / "app.tar.gz", "w:gz") as sdist:
                sdist.add(tmp_path / "app", "app-1.0")
        return document("check", path, "--gpu", "H100")["results"][0]

    made_up.write(tmp_path / "app/main.c", "// #include <cuda.h>\n")
    if form == "project":
        made_up.write(tmp_path / "app/requirements.txt", "numpy==2.2.0\n")
    assert verdict()["verdict"] == "cpu-only"
    made_up.write(tmp_path / "app" / name, text)
    result = verdict()
    assert result["verdict"] == "unknown" and "--build" in result["findings"][0]["fix"]


def test_isolated_leaves_out_cuda_that_the_environment_does_not_bring(tmp_path):
    env = Environment(tmp_path / "venv")
    add_module(env, "sm_80")
    runtime = made_up.library(tmp_path / "toolkit/libcudart.so.12")
    variables = {"LD_LIBRARY_PATH": str(runtime.parent)}
    assert outcome(env.check(env=variables)) == "runs"
    assert outcome(env.check("--isolated", env=variables)) == "fails library-missing"
    whole = with_runtime(tmp_path / "whole")
    add_module(whole, "sm_80")
    assert outcome(whole.check("--isolated", env=variables)) == "runs"
    whole.record("flashinfer-python", "0.7.6", whole.text("flashinfer/__init__.py", ""))
    variables = {"PATH": str(toolkit(tmp_path / "cuda", "12.8") / "bin")}
    assert outcome(whole.check(env=variables)) == "runs"
    assert outcome(whole.check("--isolated", env=variables)) == "fails compiler-missing"
