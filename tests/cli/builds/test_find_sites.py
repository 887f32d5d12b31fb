"""`find` on clusters: modules' variables, Spack, EasyBuild and NVIDIA's HPC SDK."""

import pytest

import made_up_installs as make
from command import document, run
from made_up import write

SDK = "opt/nvidia/hpc_sdk/Linux_x86_64/24.7"


def winners(root, *arguments, key="version", **env):
    found = document("find", "--root", root, *arguments, env=env)["components"]
    return {copy["name"]: copy[key] for copy in found if copy["selected"]}


@pytest.mark.parametrize(
    "env",
    [
        {"EBROOTCUDA": "/sw/cuda", "EBROOTCUDNN": "/sw/dnn", "EBROOTGCC": "/sw/gcc"},
        {"CUDA_ROOT": "/sw/cuda", "cuDNN_ROOT": "/sw/dnn"},
        {"OLCF_CUDA_ROOT": "/sw/cuda", "CUDNN_HOME": "/sw/dnn"},
        {"CMAKE_PREFIX_PATH": "/sw/gcc/.:/sw/cuda/.:/sw/dnn/."},
        {"HOME": "/sw", "CUDA_HOME": "~/cuda", "CUDNN_INSTALL_PATH": "/none,~/dnn"},
    ],
)
def test_a_module_goes_before_the_system(tmp_path, env):
    make.runtime(tmp_path / "usr/local/cuda", "12.9.79")
    make.cudnn(tmp_path / "usr", "9.10.2", 12090)
    make.runtime(tmp_path / "sw/cuda", "12.4.127")
    make.cudnn(tmp_path / "sw/dnn", "9.1.0", 12040)
    assert winners(tmp_path, "cuda", "cudnn", **env) == {"cuda": "12.4", "cudnn": "9.1.0"}


def test_another_modules_root_comes_last(tmp_path):
    make.nccl(tmp_path / "sw/torch", "2.21.5", 12040)
    assert winners(tmp_path, "nccl", key="found_by", EBROOTPYTORCH="/sw/torch") == {
        "nccl": "EBROOTPYTORCH"
    }
    make.nccl(tmp_path / "usr", "2.19.3", 12040)
    assert winners(tmp_path, "nccl", EBROOTPYTORCH="/sw/torch") == {"nccl": "2.19.3"}
    assert winners(tmp_path, "nccl", "--path=~/torch", HOME="/sw") == {"nccl": "2.21.5"}


@pytest.mark.parametrize(
    ("env", "cuda"),
    [
        ({}, "12.5"),
        ({"NVHPC_ROOT": f"/{SDK}"}, "12.5"),
        ({"EBROOTNVHPC": "/opt/nvidia/hpc_sdk"}, "12.5"),
        ({"CUDA_HOME": f"/{SDK}/cuda/11.8"}, "11.8"),
    ],
)
def test_the_parts_of_the_hpc_sdk_stay_together(tmp_path, env, cuda):
    parts = {"11.8": ("10.3.0", "2.16.5", 11080), "12.5": ("10.3.6", "2.18.5", 12050)}
    for release, (curand, nccl, packed) in parts.items():
        make.runtime(tmp_path / SDK / "cuda" / release, f"{release}.82")
        make.shared(tmp_path / SDK / "math_libs" / release / "lib64", "libcurand.so.10", curand)
        make.nccl(tmp_path / SDK / "comm_libs" / release / "nccl", nccl, packed)
    curand, nccl, _ = parts[cuda]
    found = winners(tmp_path, "cuda", "curand", "nccl", **env)
    assert found == {"cuda": cuda, "curand": curand, "nccl": nccl}
    assert winners(tmp_path, "curand", key="source", **env) == {"curand": "hpc-sdk"}


def test_trees_of_spack_and_easybuild(tmp_path):
    spack = tmp_path / "sw/spack/opt/spack/linux-rhel9-zen3/gcc-12.3.0"
    make.runtime(spack / "cuda-12.4.0-7vhw5qe", "12.4.99")
    write(spack / "cuda-12.4.0-7vhw5qe/.spack/spec.json", "{}")
    assert winners(tmp_path, "cuda", "--path", "/sw/spack", key="source") == {"cuda": "spack"}
    software = tmp_path / "sw/easybuild/software"
    make.cudnn(software / "cuDNN/9.1.0.70-CUDA-12.4.0", "9.1.0", 12040)
    (software / "cuDNN/9.1.0.70-CUDA-12.4.0/easybuild").mkdir()
    for number in range(4200):
        (software / f"A{number}").mkdir()
    assert winners(tmp_path, "cudnn", "--path", "/sw", key="source") == {"cudnn": "easybuild"}
    missed = run("find", "nccl", "--root", tmp_path, "--path", "/sw/easybuild").stdout
    assert "/sw/easybuild: was not searched in full: the limit is 4096 folders" in missed


def test_a_miss_names_the_limit_on_depth(tmp_path):
    make.nccl(tmp_path / "a/b/c/d/e", "2.21.5", 12040)
    process = run("find", "nccl", "--path", tmp_path)
    assert (process.returncode, "the limit is 4 folders deep" in process.stdout) == (1, True)
