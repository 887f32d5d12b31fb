"""What `find` prints for builds, and `check --for`."""

import shutil
import subprocess

import pytest

import made_up_installs as make
from command import GPUVET, document, outcome, refusal, run
from made_up import library, runtime_source, write


def tensorflow(root, *arguments, **env):
    process = run("find", "--root", root, "--format", "tensorflow", *arguments, env=env)
    if process.returncode:
        assert (process.returncode, process.stdout) == (1, "")
        return process.stderr
    pairs = [line.split(": ") for line in process.stdout.splitlines()]
    assert pairs == sorted(pairs)
    return dict(pairs)


def test_tensorflow_keys(tmp_path):
    home = "/usr/local/cuda-12.4"
    make.toolkit(tmp_path / home[1:])
    (tmp_path / "usr/local/cuda").symlink_to("cuda-12.4")
    make.cudnn(tmp_path / "usr", "9.1.0", 12040)
    make.nccl(tmp_path / "usr", "2.20.5", 12040)
    make.tensorrt(tmp_path / "usr", "10.3.0", cuda=12040)
    target = f"{home}/targets/x86_64-linux"
    rows = [(name, version.rpartition(".")[0], target) for name, _, version, _ in make.MATHS]
    rows += [("cuda", "12.4", target), ("cudnn", "9", "/usr"), ("nccl", "2", "/usr")]
    expected = {
        "cuda_binary_dir": f"{home}/bin",
        "cuda_toolkit_path": home,
        "cupti_include_dir": f"{home}/extras/CUPTI/include",
        "cupti_library_dir": f"{home}/extras/CUPTI/lib64",
        "nvvm_library_dir": f"{home}/nvvm/libdevice",
        "nvml_header_dir": f"{target}/include",
    }
    for name, version, prefix in [*rows, ("tensorrt", "10.3.0", "/usr")]:
        expected[f"{name}_version"] = version
        expected[f"{name}_include_dir"] = f"{prefix}/include"
        expected[f"{name}_library_dir"] = f"{prefix}/lib"
    everything = ["TensorRT", "nccl", "CUDA", "cudnn"]
    assert tensorflow(tmp_path, *everything) == expected

    (tmp_path / target[1:] / "include/nvml.h").unlink()
    (tmp_path / "usr/local/cuda").unlink()
    del expected["nvml_header_dir"]
    for version in ("12.4", "12", ""):
        assert tensorflow(tmp_path, *everything, TF_CUDA_VERSION=version) == expected
    assert "11 was asked for" in tensorflow(
        tmp_path, "cuda", CUDA_TOOLKIT_PATH=home, TF_CUBLAS_VERSION="11"
    )
    shutil.rmtree(tmp_path / home[1:] / "nvvm")
    assert "libdevice" in tensorflow(tmp_path, "cuda", TF_CUDA_PATHS=home)
    make.nvcc(tmp_path / home[1:] / "bin", "12.1.105")
    assert "built for CUDA 12.1, and 12.4 was chosen" in tensorflow(tmp_path, "cuda")


def test_tensorflow_on_debian(tmp_path):
    usr, lib = tmp_path / "usr", "lib/x86_64-linux-gnu"
    make.runtime(usr, "12.4.127", lib)
    make.maths(usr, lib, "include")
    make.shared(usr / lib, "libcupti.so.12", "2024.1.1")
    write(usr / "include/cupti.h", "")
    write(usr / "bin/nvcc", '#!/bin/sh\nexec /usr/lib/nvidia-cuda-toolkit/bin/nvcc "$@"\n')
    make.nvcc(usr / "lib/nvidia-cuda-toolkit/bin", "12.4.131")
    write(usr / "lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc", "")
    keys = tensorflow(tmp_path, "cuda", CUDA_TOOLKIT_PATH=f"/usr/{lib}")
    assert (keys["cuda_toolkit_path"], keys["cuda_library_dir"]) == ("/usr", f"/usr/{lib}")
    assert keys["nvvm_library_dir"] == "/usr/lib/nvidia-cuda-toolkit/libdevice"
    assert document("find", "nvcc", "--root", tmp_path)["components"][0]["version"] == "12.4.131"


def test_tensorflow_variables(tmp_path):
    make.cudnn(tmp_path / "usr", "9.19.0", 12040)
    make.cudnn(tmp_path / "x/one", "9.1.0", 12040)
    make.cudnn(tmp_path / "seven", "7.6.5", 10020, file="include/cudnn.h")
    make.cudnn(tmp_path / "bare", "9.2.0", 12040, file=None)

    def include_dir(**env):
        return tensorflow(tmp_path, "cudnn", **env)["cudnn_include_dir"]

    assert include_dir(TF_CUDNN_VERSION="", CUDA_HOME="/x/one") == "/usr/include"
    assert include_dir(TF_CUDA_PATHS="/usr,/x/*", TF_CUDNN_VERSION="9.1") == "/x/one/include"
    assert include_dir(CUDNN_INSTALL_PATH="/bare,/seven") == "/seven/include"
    assert "9.1 was asked for" in tensorflow(tmp_path, "cudnn", TF_CUDNN_VERSION="9.1")
    assert "has no headers" in tensorflow(tmp_path, "cudnn", CUDNN_INSTALL_PATH="/bare")
    arguments = ["find", "cudnn", "--format", "tensorflow"]
    assert "TF_CUDNN_VERSION" in refusal(*arguments, env={"TF_CUDNN_VERSION": "nine"})


AWKWARD = "a b'c\"d$(touch run)`touch run`${X}@X@;e\\n]]#\nf\rg é"


@pytest.mark.parametrize("form", ["shell", "cmake"])
def test_a_path_stays_text(tmp_path, form):
    prefix = tmp_path / AWKWARD
    make.runtime(prefix, "12.4.127")
    make.tensorrt(prefix, "10.3.0", cuda=12040)
    script = tmp_path / "script"
    script.write_bytes(
        subprocess.check_output([GPUVET, "find", "--path", prefix, "--format", form])
    )
    values = "${CUDA_HOME}|${TENSORRT_INSTALL_PATH}|${TF_TENSORRT_VERSION}"
    with script.open("a") as file:
        file.write(
            f'printf %s "{values}" >out' if form == "shell" else f'file(WRITE out "{values}")'
        )
    command = ["sh"] if form == "shell" else ["cmake", "-P"]
    subprocess.run([*command, script], cwd=tmp_path, check=True)
    assert (tmp_path / "out").read_bytes().decode() == f"{prefix}|{prefix}|10.3.0"
    assert not (tmp_path / "run").exists()

    process = run("find", "cuda", "nccl", "--path", prefix, "--format", form)
    assert (process.returncode, process.stdout) == (1, "")
    assert "NCCL was not found" in process.stderr


def check_for(path, versions):
    (result,) = document("check", path, "--for", versions)["results"]
    assert result["gpu"] == {"name": None, "arch": None}
    return result


@pytest.mark.parametrize(
    ("links", "fitting", "other"),
    [
        (["libcudart.so.11.0"], "cuda=11.8", "cuda=12"),
        (["libcudart.so.10.1"], "cuda=10", "cuda=10.2"),
        (["libcublas.so.10"], "cuda=10.2", "cuda=11"),
        (["libcufft.so.11"], "cuda=12.4", "cuda=11"),
        (["libcusparse.so.12"], "cuda=13", "cuda=11.8"),
        (["libcusolver.so.11"], "cuda=12", "cuda=13"),
        (["libcudart.so.12", "libcudnn.so.9"], "cuda=12,cudnn=9.1", "cuda=12,cudnn=8"),
    ],
)
def test_direct_links(tmp_path, links, fitting, other):
    path = make.shared(tmp_path / "usr/lib", "libmine.so", links=links)
    assert check_for(path, fitting)["verdict"] == "runs"
    result = check_for(path, other)
    (finding,) = result["findings"]
    assert (result["verdict"], finding["rule"]) == ("fails", "library-missing")
    assert links[-1] in finding["symptom"]


def test_indirect_links(tmp_path):
    path = library(tmp_path / "libmine.so", links=["libmid.so"], flags=["-Wl,-rpath,$ORIGIN/in"])
    assert check_for(path, "cuda=12")["verdict"] == "unknown"
    make.shared(tmp_path / "in", "libmid.so", links=["libcudart.so.11.0"])
    assert check_for(path, "cuda=11")["verdict"] == "runs"
    assert check_for(path, "cuda=12")["findings"][0]["file"].endswith("in/libmid.so")


def test_static_runtime_and_none(tmp_path):
    static = library(tmp_path / "libstatic.so", source=runtime_source(12040))
    assert check_for(static, "cuda=12.0")["verdict"] == "runs"
    assert check_for(static, "cuda=13")["verdict"] == "fails"
    silent = library(tmp_path / "libsilent.so", source='const char m[] = "/cudart.shm.%x";')
    assert check_for(silent, "cuda=12")["verdict"] == "unknown"
    assert check_for(library(tmp_path / "libplain.so"), "cuda=9.0,cudnn=7")["verdict"] == "runs"


def test_check_for_refuses_what_it_cannot_read(tmp_path):
    for path in (tmp_path, tmp_path / "absent", write(tmp_path / "text.so", "hello")):
        assert str(path) in refusal("check", path, "--for", "cuda=12")
    assert "cuda=12.4" in refusal("check", tmp_path, "--for", "cuda=twelve")


def test_an_unversioned_link_is_judged_by_the_file_that_it_leads_to(tmp_path):
    user = library(tmp_path / "libuser.so", links=["libcudnn.so", "libcudart.so"])

    def verdict(versions):
        env = {"LD_LIBRARY_PATH": str(tmp_path)}
        return document("check", user, "--for", versions, env=env)["verdict"]

    (result,) = document("check", user, "--for", "cudnn=9", "--root", tmp_path)["results"]
    assert result["verdict"] == "unknown"
    assert any("links libcudnn.so," in finding["message"] for finding in result["findings"])
    make.shared(tmp_path, "libcudnn.so.8", "8.9.7")
    make.shared(tmp_path, "libcudart.so.12", "12.4.127")
    asked = ["cuda=12,cudnn=8", "cuda=12,cudnn=9", "cuda=11,cudnn=8"]
    assert [verdict(versions) for versions in asked] == ["runs", "fails", "fails"]


def test_with_a_machine_both_questions_are_judged(tmp_path):
    user = library(tmp_path / "libuser.so", "sm_80", links=["libcudart.so.12"])

    def outcomes(versions, *options):
        results = document("check", user, "--no-deps", "--for", versions, *options)["results"]
        return [outcome(result) for result in results]

    assert outcomes("cuda=12", "--gpu", "A100,T4") == ["runs", "fails no-kernel-image"]
    assert outcomes("cuda=11", "--gpu", "A100") == ["fails library-missing"]
    assert outcomes("cuda=11", "--ignore", "library-missing") == ["runs"]
    assert "NOSUCHGPU" in refusal("check", user, "--for", "cuda=12", "--gpu", "NOSUCHGPU")
