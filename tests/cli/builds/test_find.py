"""`find` on made-up roots: the layouts, the order, and the choice of a set."""

import json
import os
import shutil

import pytest

import made_up_installs as make
from command import FIXTURES, document, refusal, run
from made_up import getter_source, write

MULTIARCH = "lib/x86_64-linux-gnu"


def copies(root, *arguments, **env):
    return document("find", "--root", root, *arguments, env=env)["components"]


def winners(root, *arguments, key="version", **env):
    return {c["name"]: c[key] for c in copies(root, *arguments, **env) if c["selected"]}


def miss(root, *arguments, **env):
    process = run("find", "--root", root, *arguments, env=env)
    assert process.returncode == 1, process.stdout
    return process.stdout


def test_nvidia_toolkit(tmp_path):
    make.toolkit(tmp_path / "usr/local/cuda-12.4")
    (tmp_path / "usr/local/cuda").symlink_to("/usr/local/cuda-12.4")
    found = copies(tmp_path)
    assert [(c["name"], c["version"]) for c in found] == [
        ("cuda", "12.4"),
        ("cudart", "12.4.127"),
        ("nvcc", "12.4.131"),
        *((name, version.rpartition(".")[0]) for name, _, version, _ in make.MATHS),
        ("cupti", "12.4.127"),
    ]
    assert all(c["selected"] and c["source"] == "toolkit" for c in found)
    target = "/usr/local/cuda-12.4/targets/x86_64-linux"
    assert found[0]["library"] == f"{target}/lib/libcudart.so.12.4.127"
    assert found[0]["include_dir"] == f"{target}/include"


@pytest.mark.parametrize("cpu", ["x86_64", "aarch64"])
def test_debian_and_jetson_split_layouts(tmp_path, cpu):
    usr, arch = tmp_path / "usr", f"{cpu}-linux-gnu"
    make.cudnn(usr, "9.1.0", 12040, f"lib/{arch}", f"include/{arch}/cudnn_version_v9.h")
    make.tensorrt(usr, "10.3.0", f"lib/{arch}", f"include/{arch}", cuda=12040)
    assert winners(tmp_path) == {"cudnn": "9.1.0", "tensorrt": "10.3.0"}
    assert set(winners(tmp_path, key="include_dir").values()) == {f"/usr/include/{arch}"}
    assert set(winners(tmp_path, key="source").values()) == {"system"}


@pytest.mark.parametrize(
    ("folder", "source"),
    [("usr/lib/wsl/lib", "wsl"), ("usr/lib/aarch64-linux-gnu/tegra", "system")],
)
def test_driver_folders(tmp_path, folder, source):
    banner = 'const char text[] = "libnvidia-gpucomp.so.560.35.03";'
    make.shared(tmp_path / folder, "libcuda.so.1", "1.1", banner)
    (driver,) = copies(tmp_path, "driver")
    assert (driver["version"], driver["source"], driver["selected"]) == ("560.35.03", source, True)


def test_the_driver_that_wins_is_the_one_that_loads(tmp_path):
    make.shared(tmp_path / "usr/local/cuda/compat", "libcuda.so.1", "570.86.15")
    make.shared(
        tmp_path / "usr/local/cuda/lib64", "libcuda.so.1", None, getter_source("cuInit", 34)
    )
    report = miss(tmp_path, "driver")
    assert "is a stub" in report
    assert "compatibility driver" in report
    make.shared(tmp_path / "usr/lib64", "libcuda.so.1", "550.54.14")
    assert winners(tmp_path, CUDA_HOME="/usr/local/cuda") == {"driver": "550.54.14"}
    assert winners(tmp_path, LD_LIBRARY_PATH="/usr/local/cuda/compat") == {"driver": "570.86.15"}


def test_conda(tmp_path):
    env = tmp_path / "env"
    make.runtime(env, "12.9.79", "targets/x86_64-linux/lib", "targets/x86_64-linux/include")
    (env / "lib").mkdir()
    (env / "lib/libcudart.so.12").symlink_to("../targets/x86_64-linux/lib/libcudart.so.12.9.79")
    write(env / "bin/nvcc", "")
    write(env / "conda-meta/cuda-nvcc-tools-12.9.86-he02047a_2.json", "{}")
    found = copies(tmp_path, CONDA_PREFIX="/env")
    assert [(c["version"], c["source"]) for c in found] == [
        (version, "conda") for version in ("12.9", "12.9.79", "12.9.86")
    ]
    assert found[0]["include_dir"] == "/env/targets/x86_64-linux/include"


@pytest.mark.parametrize(
    ("folder", "soname", "package", "version"),
    [
        ("cuda_runtime", "11.0", "nvidia_cuda_runtime_cu11", "11.8.89"),
        ("cuda_runtime", "12", "nvidia_cuda_runtime_cu12", "12.4.127"),
        ("cu13", "13", "nvidia_cuda_runtime", "13.0.96"),
    ],
)
def test_wheels(tmp_path, folder, soname, package, version):
    site, cuda = tmp_path / "venv/lib/python3.12/site-packages", version[:2]
    make.shared(site / "nvidia" / folder / "lib", f"libcudart.so.{soname}")
    make.shared(site / "nvidia/cudnn/lib", "libcudnn.so.9")
    make.shared(site / "tensorrt_libs", "libnvinfer.so.10")
    records = [f"nvidia_cudnn_cu{cuda}-9.1.0.70", f"tensorrt_cu{cuda}_libs-10.3.0"]
    for name in [*records, f"{package}-{version}", "nvidia_cudnn_frontend-9.9.9"]:
        (site / f"{name}.dist-info").mkdir()
    write(tmp_path / "venv/bin/python3", "")
    expected = {"cuda": version[:4], "cudart": version, "cudnn": "9.1.0", "tensorrt": "10.3.0"}
    assert winners(tmp_path, VIRTUAL_ENV="/venv") == expected
    assert winners(tmp_path, PATH="/venv/bin") == expected
    assert winners(tmp_path, PYTHONPATH=f"/{site.relative_to(tmp_path)}") == expected
    facts = {(c["source"], c["for_cuda"]) for c in copies(tmp_path, "--path", "/venv")}
    assert facts == {("pip", cuda)}


def test_wheels_that_overwrote_each_other_are_known_by_their_bytes(tmp_path):
    source = getter_source("cudnnGetVersion", 91900)
    make.shared(tmp_path / "site/nvidia/cudnn/lib", "libcudnn.so.9", None, source, cuda=13000)
    for name in ("nvidia_cudnn_cu12-9.1.0.70", "nvidia_cudnn_cu13-9.19.0.56"):
        (tmp_path / f"site/{name}.dist-info").mkdir()
    (copy,) = copies(tmp_path, "--path", "/site")
    assert (copy["version"], copy["for_cuda"]) == ("9.19.0", "13")


def test_packed_tensorrt_version_and_no_headers(tmp_path):
    source = getter_source("getInferLibVersion", 100300)
    make.shared(tmp_path / "opt/TensorRT-10/lib", "libnvinfer.so.10", None, source)
    (copy,) = copies(tmp_path, "tensorrt=10.3")
    assert (copy["version"], copy["include_dir"], copy["selected"]) == ("10.3.0", None, True)
    assert "no headers" in run("find", "--root", tmp_path).stdout


def test_the_documented_order(tmp_path):
    variables = ["CUDNN_INSTALL_PATH", "CUDAToolkit_ROOT", "CUDA_PATH", "CUDA_HOME"]
    variables += ["TF_CUDA_PATHS", "VIRTUAL_ENV", "CONDA_PREFIX"]
    env = {name: f"/{name}" for name in variables}
    env |= {"PATH": "/on-path/bin", "LD_LIBRARY_PATH": "/linked/lib"}
    order = ["/preferred", *(env[name] for name in variables), "/on-path", "/linked"]
    order += ["/usr/local/cuda", "/usr/local/cuda-12.4", "/opt/cuda", "/usr", "/cached"]
    for minor, prefix in enumerate(order):
        make.cudnn(tmp_path / prefix[1:], f"9.{minor}.0", 12040)
    write(tmp_path / "on-path/bin/nvcc", "")
    make.loader_cache(tmp_path, tmp_path / "cached/lib/libcudnn.so.9")
    found = copies(tmp_path, "cudnn", "--prefer", "/preferred", **env)
    assert [c["include_dir"] for c in found] == [f"{prefix}/include" for prefix in order]
    assert [c["selected"] for c in found] == [prefix == "/preferred" for prefix in order]
    assert [c["prefix"] for c in copies(tmp_path, "--path", "/opt", **env)] == ["/opt/cuda"]


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ("cudnn", "9.19.0"),
        ("CuDNN=9.1", "9.1.1"),
        ("cudnn==9.1.1.17", "9.1.1"),
        ("cudnn<9.10", "9.2.0"),
        ("cudnn >= 9.1, < 9.2", "9.1.1"),
        ("cudnn!=9", "8.9.7"),
        ("cudnn<=8", "8.9.7"),
        ("cudnn>9.19", None),
    ],
)
def test_versions_compare_number_by_number(tmp_path, wanted, expected):
    for version in ("8.9.7", "9.1.1", "9.19.0", "9.2.0"):
        make.cudnn(tmp_path / f"opt/cudnn-{version}", version, 12040)
    assert winners(tmp_path, wanted).get("cudnn") == expected


def test_a_version_known_in_part_is_not_guessed(tmp_path):
    make.shared(tmp_path / "usr/lib", "libcudnn.so.9")
    assert winners(tmp_path, "cudnn>=9.0") == {"cudnn": "9"}
    assert "exact version does not show" in miss(tmp_path, "cudnn=9.1")


def test_headers_belong_only_to_their_own_version(tmp_path):
    make.cudnn(tmp_path / "usr", "8.9.7", 12040)
    make.shared(
        tmp_path / "usr/lib", "libcudnn.so.9", None, getter_source("cudnnGetVersion", 90100)
    )
    new, old = copies(tmp_path, "cudnn")
    assert (new["version"], new["include_dir"]) == ("9.1.0", None)
    assert new["remark"] == "/usr/include/cudnn_version.h is of version 8.9.7"
    assert old["include_dir"] == "/usr/include"


CLEAN = "#define NV_TENSORRT_MAJOR 10\n#define NV_TENSORRT_MINOR 11\n#define NV_TENSORRT_PATCH 2\n"
INDIRECT = CLEAN.replace(" 10", " TRT_MAJOR_ENTERPRISE //!< major")
HEADERS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "spacing": CLEAN.replace(" ", " \t ").replace("#", "  # ").rstrip(),
    "continued": CLEAN.replace(" 1", " \\\r\n 1"),
    "brackets": CLEAN.replace(" 11", " ( 11U ) /* minor */"),
    "commented": "/*\n#define NV_TENSORRT_MINOR 3\n*/\n// #define NV_TENSORRT_PATCH 9\n" + CLEAN,
    "dead": "#if 0\n#ifdef X\n#endif\n#define NV_TENSORRT_MINOR 3\n#else\n" + CLEAN + "#endif\n",
    "long": "// licence\n" * 9000 + CLEAN,
    "indirect": "#define TRT_MAJOR_ENTERPRISE 10\n" + INDIRECT,
}


@pytest.mark.parametrize("style", [*HEADERS, "circular"])
def test_headers_as_people_save_them(tmp_path, style):
    make.shared(tmp_path / "usr/lib", "libnvinfer.so.10")
    text = HEADERS.get(style, INDIRECT + "#define TRT_MAJOR_ENTERPRISE NV_TENSORRT_MAJOR\n")
    write(tmp_path / "usr/include/NvInferVersion.h", text)
    (copy,) = copies(tmp_path)
    expected = ("10.11.2", "/usr/include") if style in HEADERS else ("10", None)
    assert (copy["version"], copy["include_dir"]) == expected


@pytest.fixture
def two_cudas(tmp_path):
    make.runtime(tmp_path / "usr/local/cuda-11.8", "11.8.89")
    make.runtime(tmp_path / "usr/local/cuda-12.4", "12.4.127")
    make.cudnn(tmp_path / "opt/cudnn-x", "8.9.7", 11080)
    return tmp_path


def test_cuda_gives_way_so_that_the_set_fits(two_cudas):
    assert winners(two_cudas, "cuda") == {"cuda": "12.4"}
    assert winners(two_cudas, "cuda", "cudnn") == {"cuda": "11.8", "cudnn": "8.9.7"}
    assert winners(two_cudas) == {"cuda": "11.8", "cudart": "11.8.89", "cudnn": "8.9.7"}
    assert winners(two_cudas, CUDA_HOME="/usr/local/cuda-12.4")["cuda"] == "12.4"


def test_cuda_gives_way_to_a_setting(two_cudas):
    make.cudnn(two_cudas / "usr", "9.1.0", 12040)
    assert winners(two_cudas, "cuda", "cudnn") == {"cuda": "12.4", "cudnn": "9.1.0"}
    setting = {"CUDNN_INSTALL_PATH": "/opt/cudnn-x"}
    assert winners(two_cudas, "cuda", "cudnn", **setting) == {"cuda": "11.8", "cudnn": "8.9.7"}
    assert winners(two_cudas, "cuda=12", "cudnn", **setting)["cudnn"] == "9.1.0"
    (conflict,) = document("find", "--root", two_cudas, "cuda=12", "cudnn", env=setting)[
        "conflicts"
    ]
    assert "your settings name the cuDNN in /opt/cudnn-x" in conflict


def test_the_release_asked_for_goes_before_a_newer_one(two_cudas):
    make.runtime(two_cudas / "usr/local/cuda-12.1", "12.1.105")
    assert winners(two_cudas, "cuda", "cudart=12.1") == {"cuda": "12.1", "cudart": "12.1.105"}
    assert winners(two_cudas, "cuda", "--for", "cuda=12.1") == {"cuda": "12.1"}


def test_a_miss_gives_places_and_reasons(two_cudas):
    report = miss(two_cudas, "cuda=12", "cudnn")
    assert "cuDNN 8.9.7 in /opt/cudnn-x: built for CUDA 11, and 12 was asked for" in report
    assert "\n  /usr/local/cuda-11.8\n" in report.partition("Looked in:")[2]


def test_no_consistent_set(two_cudas):
    make.nccl(two_cudas / "usr", "2.20.5", 12040)
    assert "no consistent set" in miss(two_cudas, "cudnn", "nccl")
    assert document("find", "--root", two_cudas)["conflicts"]
    make.nccl(two_cudas / "opt/nccl", "2.19.3", 11080)
    assert document("find", "--root", two_cudas)["conflicts"] == []
    assert winners(two_cudas, "cudnn", "nccl") == {"cudnn": "8.9.7", "nccl": "2.19.3"}


def test_a_library_is_found_without_its_cuda(two_cudas):
    shutil.rmtree(two_cudas / "usr/local/cuda-11.8")
    found = document("find", "--root", two_cudas, "cudnn")
    assert found["components"][0]["selected"]
    assert found["conflicts"] == ["the winners are built for CUDA 11, which was not found"]


def test_the_runtime_of_cudnn_is_in_its_parts(tmp_path):
    make.cudnn(tmp_path / "usr", "9.1.0", None)
    make.shared(tmp_path / "usr/lib", "libcudnn_graph.so.9", "9.1.0", cuda=11080)
    assert "built for CUDA 11" in miss(tmp_path, "cudnn", "--for", "cuda=12")


def test_toolkit_parts_stay_with_their_cuda(tmp_path):
    make.runtime(tmp_path / "opt/cuda-a", "12.1.105")
    make.runtime(tmp_path / "opt/cuda-b", "12.4.127")
    assert winners(tmp_path, "cuda=12.1", "cudart") == {"cuda": "12.1", "cudart": "12.1.105"}


def test_the_newest_tensorrt_that_fits(tmp_path):
    own, old = tmp_path / "own", ["libcudart.so.11.0", "libcudnn.so.8"]
    make.tensorrt(own, "8.5.3", links=old)
    make.tensorrt(own, "10.0.1", "lib64", cuda=11080)
    make.tensorrt(own, "7.2.3", ".", links=["libcudart.so.10.2", "libcudnn.so.8"])
    make.tensorrt(tmp_path / "cached", "10.3.0", cuda=12040)
    make.tensorrt(tmp_path / "usr", "8.6.1", links=old)
    make.loader_cache(tmp_path, tmp_path / "cached/lib/libnvinfer.so.10")

    def chosen(versions, *options):
        return winners(tmp_path, "tensorrt", "--for", versions, *options).get("tensorrt")

    assert chosen("cuda=11.2,cudnn=8", "--prefer", own) == "10.0.1"
    assert chosen("cuda=10.2,cudnn=8", "--prefer", own) == "7.2.3"
    assert chosen("cuda=10.1", "--prefer", own) is None
    assert chosen("cuda=12,cudnn=9", "--prefer", own) == "10.3.0"
    assert chosen("cuda=12", "--path", own) is None
    assert chosen("cudnn=8") == "10.3.0"
    assert chosen("cuda=11,cudnn=9") is None


def test_cudnn_gives_way_to_tensorrt(tmp_path):
    make.cudnn(tmp_path / "opt/cudnn-9", "9.1.0", 11080)
    make.cudnn(tmp_path / "opt/cudnn-8", "8.9.7", 11080)
    make.tensorrt(tmp_path / "usr", "8.6.1", links=["libcudart.so.11.0", "libcudnn.so.8"])
    assert winners(tmp_path, "cudnn", "tensorrt") == {"cudnn": "8.9.7", "tensorrt": "8.6.1"}


def test_another_cpu(tmp_path):
    arm = (FIXTURES / "made-up-nccl-aarch64.so").read_bytes()
    write(tmp_path / "usr/lib/libnccl.so.2", arm)
    write(tmp_path / "bin/sh", arm)
    assert "nccl" in winners(tmp_path, "nccl")
    write(tmp_path / "bin/sh", (FIXTURES / "libkernels.so").read_bytes())
    assert "built for aarch64, and this system is x86_64" in miss(tmp_path, "nccl")


def test_broken_things_are_passed_over_and_named(tmp_path):
    write(tmp_path / "usr/lib/libcudnn.so.8.9.7", "")
    (tmp_path / "usr/lib/libcudnn.so.9").symlink_to("gone")
    write(tmp_path / "usr/local/cudnn/include/cudnn.h", "")
    (tmp_path / "usr/local/cuda").symlink_to("cuda")
    report = miss(tmp_path, "cudnn", CUDA_HOME="/nowhere")
    assert "/usr/lib/libcudnn.so.9: is a dangling link" in report
    assert "/usr/local/cuda: is a dangling link" in report
    assert "/usr/lib/libcudnn.so.8.9.7: is empty" in report
    assert "cudnn.h: is a header with no shared library" in report
    assert "/nowhere: is not a folder, though CUDA_HOME names it" in report
    make.cudnn(tmp_path / "opt/cudnn", "9.1.0", 12040)
    assert winners(tmp_path, "cudnn") == {"cudnn": "9.1.0"}


def test_an_unreadable_folder_is_named(tmp_path):
    make.cudnn(tmp_path / "opt/cudnn", "9.1.0", 12040)
    # Root reads anything, unless it gives up that right.
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    (tmp_path / "opt/cudnn/lib").chmod(0)
    process = run(
        "find", "cudnn", "--root", tmp_path, "--json", prefix=() if os.geteuid() else as_user
    )
    (tmp_path / "opt/cudnn/lib").chmod(0o755)
    assert process.returncode == 1
    reasons = {item["path"]: item["reason"] for item in json.loads(process.stdout)["passed_over"]}
    assert reasons["/opt/cudnn/lib"].startswith("cannot be listed")


def test_an_empty_system(tmp_path):
    assert run("find", "--root", tmp_path).returncode == 0
    assert "cuDNN was not found" in miss(tmp_path, "cudnn")


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["cudann"], "cudnn, nccl, tensorrt"),
        *(([f"cudnn{bad}"], "cudnn=9.1") for bad in ("=", "=9.x", "~=9", "=9.", "=-1", "=>9")),
        *((["--for", bad], "cuda=12.4") for bad in ("", "12", "cuda", "nccl=2", "cuda=1,cuda=2")),
        (["--format", "xml"], "tensorflow"),
        (["--path", ""], "empty"),
        (["cublas", "--format", "tensorflow"], "cuda, cudnn, nccl and tensorrt"),
    ],
)
def test_wrong_usage(arguments, hint):
    assert hint in refusal("find", *arguments)
