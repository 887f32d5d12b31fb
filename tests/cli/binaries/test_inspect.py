"""Expected values come from the flags in tests/fixtures/make.sh, or from how a file is built."""

import re
import shutil
import subprocess

import pytest

import made_up
from command import FIXTURES, document, inspect_file, run

SCALE = "void demo::scale<float>(float*, float)"
KERNELS_O = {"sm_80": 1, "sm_90a": 1, "sm_100f": 1, "compute_120": 1}


def code_of(file):
    return {item["section"]: (item["containers"], item["targets"]) for item in file["code"]}


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("cuda1?-*")), ids=lambda path: path.name)
def test_cubins_and_ptx_of_both_layouts(path):
    toolkit, target = path.stem.split("-")
    file = inspect_file(path, "--kernels")
    assert code_of(file) == {None: (0, {target: 1})}
    assert file["toolkit"] == {"cuda12": "12.9", "cuda13": "13.0"}[toolkit]
    assert [(k["name"], k["targets"]) for k in file["kernels"]] == [
        ("clear", [target]),
        (SCALE, [target]),
    ]


@pytest.mark.parametrize("compression", ["lz4", "zstd"])
def test_compressed_entries(compression):
    file = inspect_file(FIXTURES / f"{compression}.fatbin", "--kernels", "--containers")
    (code,) = file["code"]
    assert (code["compression"], code["ptx_version"]) == ([compression], "8.8")
    assert [kernel["targets"] for kernel in file["kernels"]] == [
        ["sm_70", "sm_80", "compute_80"]
    ] * 2
    entries = {entry["target"]: entry for entry in file["containers"][0]["entries"]}
    assert (
        entries["sm_70"]["uncompressed_bytes"] == (FIXTURES / "cuda12-sm_70.cubin").stat().st_size
    )
    assert (
        code["bytes"]["sm_70"] == entries["sm_70"]["bytes"] < entries["sm_70"]["uncompressed_bytes"]
    )


def test_shared_library():
    report = document("inspect", FIXTURES / "libkernels.so")
    (file,) = report["files"]
    assert (file["kind"], file["cpu"], file["soname"]) == (
        "shared library",
        "x86_64",
        "libkernels.so",
    )
    assert "libcudart.so.13" in file["needed"]
    assert (file["library"], file["static_cudart"], file["toolkit"]) == (None, None, "13.0")
    assert code_of(file) == {".nv_fatbin": (2, {**KERNELS_O, "sm_75": 1, "compute_75": 1})}
    assert (report["min_driver"], report["min_driver_file"]) == ("580", file["path"])
    working = {gpu["arch"]: gpu["verdict"] for gpu in report["gpus"] if gpu["verdict"] != "fails"}
    assert working == {
        **dict.fromkeys(["sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_103", "sm_107"], "runs"),
        **{"sm_120": "jit", "sm_121": "jit", "sm_87": "unknown"},
    }


def test_static_library_with_odd_sized_members_and_long_names(tmp_path):
    long_name = shutil.copy(FIXTURES / "kernels.o", tmp_path / "an_object_with_a_long_name.o")
    odd = made_up.write(tmp_path / "odd.txt", "odd")
    subprocess.run(
        ["ar", "rcS", tmp_path / "libk.a", odd, long_name, FIXTURES / "kernels.o"], check=True
    )
    file = inspect_file(tmp_path / "libk.a", "--containers", "--kernels")
    assert code_of(file) == {".nv_fatbin": (2, dict.fromkeys(KERNELS_O, 2))}
    assert [item["member"] for item in file["containers"]] == [long_name.name, "kernels.o"]
    assert [kernel["name"] for kernel in file["kernels"]] == ["clear", SCALE]


def test_relocatable_code_and_lto():
    assert code_of(inspect_file(FIXTURES / "libdevice_linked.so")) == {
        "__nv_relfatbin": (2, {"sm_80": 2, "compute_80": 2}),
        ".nv_fatbin": (1, {"sm_80": 1}),
    }
    assert code_of(inspect_file(FIXTURES / "lto.o")) == {"__nv_relfatbin": (1, {"lto_80": 1})}


@pytest.mark.parametrize(
    "name", ["libkernels.so", "libdevice_linked.so", "made-up-nccl-aarch64.so"]
)
def test_section_headers_are_not_needed(tmp_path, name):
    stripped = made_up.without_section_headers(FIXTURES / name, tmp_path / name)
    before, after = (document("inspect", path, "--kernels") for path in (FIXTURES / name, stripped))
    for key in ("soname", "needed", "library", "static_cudart", "min_glibc", "kernels", "toolkit"):
        assert after["files"][0][key] == before["files"][0][key]
    (code,) = after["files"][0]["code"]
    assert code["containers"] == sum(item["containers"] for item in before["files"][0]["code"])
    assert [gpu["verdict"] for gpu in after["gpus"]] == [gpu["verdict"] for gpu in before["gpus"]]


def test_aarch64():
    file = inspect_file(FIXTURES / "made-up-nccl-aarch64.so")
    assert file["cpu"] == "aarch64"
    assert file["library"] == {"name": "nccl", "version": "2.28.9", "version_from": "bytes"}
    assert file["static_cudart"] == {"version": "12.4"}
    assert code_of(file) == {".nv_fatbin": (1, {"sm_70": 1, "sm_80": 1, "compute_80": 1})}


def test_code_in_any_data_section_at_any_alignment(tmp_path):
    decoy = made_up.container("sm_52")[:20] + b"\x7fELF .version of nothing\0"
    data = b"x" + decoy + made_up.container("sm_80 sm_90") + b"yz" + made_up.cubin(86, ["k"])
    data += made_up.ptx(75, "7.8", ["k"]) + b"\0" + made_up.container("sm_90")
    (code,) = inspect_file(made_up.library(tmp_path / "lib.so", data, section=".blobs"))["code"]
    assert (code["section"], code["containers"], code["bare_pieces"]) == (".blobs", 2, 2)
    assert code["targets"] == {"sm_80": 1, "sm_86": 1, "sm_90": 2, "compute_75": 1}


def test_padding_empty_containers_and_unknown_kinds(tmp_path):
    path = made_up.fatbin(tmp_path / "k.fatbin", "sm_80", bytes(200), "", "unknown_100", bytes(3))
    assert code_of(inspect_file(path)) == {None: (3, {"sm_80": 1, "unknown_100": 1})}


@pytest.mark.parametrize("flag", ["-pie", "-no-pie"])
def test_program_and_its_glibc(tmp_path, flag):
    source = "int main(void) { return 0; }" + made_up.section_source(
        ".nv_fatbin", made_up.container("sm_80")
    )
    path = made_up.compile_c(tmp_path / "program", source, flag)
    report = document("inspect", path)
    needs = subprocess.run(["readelf", "-V", path], capture_output=True, text=True).stdout
    highest = max(re.findall(r"GLIBC_([\d.]+)", needs), key=lambda v: [*map(int, v.split("."))])
    assert (report["files"][0]["kind"], report["min_glibc"]) == ("program", highest)


@pytest.mark.parametrize(
    ("soname", "getter", "packed", "name", "version"),
    [
        ("libcudnn.so.7", "cudnnGetVersion", 7605, "cudnn", "7.6.5"),
        ("libcudnn_ops_infer.so.8", "cudnnGetVersion", 8907, "cudnn", "8.9.7"),
        ("libcudnn_graph.so.9", "cudnnGetVersion", 91300, "cudnn", "9.13.0"),
        ("libcudnn-463fd6d5.so.7.6.5", "cudnnGetVersion", 7605, "cudnn", "7.6.5"),
        ("libnccl.so.2", "ncclGetVersion", 2708, "nccl", "2.7.8"),
        ("libnccl.so.2", "ncclGetVersion", 22809, "nccl", "2.28.9"),
        ("libnvinfer.so.8", "getInferLibVersion", 8601, "tensorrt", "8.6.1"),
        ("libnvinfer.so.10", "getInferLibVersion", 100300, "tensorrt", "10.3.0"),
        ("libcublasLt.so.10", "cublasLtGetVersion", 10201, "cublaslt", "10.2.1"),
        ("libcublasLt.so.12", "cublasLtGetVersion", 120902, "cublaslt", "12.9.2"),
        ("libcublas.so.9.2", "cublasGetVersion_v2", 9020, "cublas", "9.2"),
        ("libcurand.so.10", "curandGetVersion", 10310, "curand", "10.3.10"),
        ("libcudnn_graph.so.9", "cudnnGetVersion", 65536, "cudnn", "9"),
    ],
)
def test_library_versions(tmp_path, soname, getter, packed, name, version):
    path = made_up.library(tmp_path / soname, source=made_up.getter_source(getter, packed))
    library = inspect_file(path)["library"]
    assert (library["name"], library["version"]) == (name, version)


def test_version_from_the_library_beside_it_or_the_file_name(tmp_path):
    front = made_up.library(tmp_path / "libcudnn.so.9")
    made_up.library(
        tmp_path / "libcudnn_graph.so.9", source=made_up.getter_source("cudnnGetVersion", 91002)
    )
    assert inspect_file(front)["library"]["version"] == "9.10.2"
    front.rename(tmp_path / "libcudnn.so.9.8.0")
    front.symlink_to("libcudnn.so.9.8.0")
    assert inspect_file(front)["library"]["version"] == "9.8.0"


def test_exports_do_not_make_a_file_a_vendor_library(tmp_path):
    path = made_up.library(
        tmp_path / "libframework.so.2", source=made_up.getter_source("cudnnGetVersion", 8907)
    )
    assert inspect_file(path)["library"] is None


def test_a_static_runtime_is_told_from_an_earlier_getter_like_its_own(tmp_path):
    getter = made_up.runtime_source(11000).partition("\n")[2].replace("runtime_", "own_")
    sources = [getter, made_up.runtime_source(12040), "const char table[400000] = {1};"]
    objects = [made_up.compile_c(tmp_path / f"{n}.o", text, "-c") for n, text in enumerate(sources)]
    path = made_up.library(tmp_path / "libdemo.so", flags=objects)
    assert inspect_file(path)["static_cudart"] == {"version": "12.4"}


def test_shared_runtime_is_not_a_static_one(tmp_path):
    file = inspect_file(
        made_up.library(tmp_path / "libcudart.so.11.0", source=made_up.runtime_source(11080))
    )
    assert (file["library"]["version"], file["static_cudart"]) == ("11.8", None)


def test_folder_lists_each_file_once_and_names_what_sets_the_floor(tmp_path):
    made_up.library(tmp_path / "libold.so.1", "sm_80", links=["libcudart.so.11.0"])
    made_up.library(tmp_path / "sub" / "libnew.so", "sm_80", links=["libcudart.so.12"])
    made_up.write(tmp_path / "notes.txt", "text")
    made_up.write(tmp_path / "libscript.so", "/* GNU ld script */ GROUP(libold.so.1)")
    (tmp_path / "libold.so").symlink_to("libold.so.1")
    (tmp_path / "sub" / "loop").symlink_to("..")
    report = document("inspect", tmp_path)
    assert [file["soname"] for file in report["files"]] == ["libold.so.1", "libnew.so"]
    assert (report["min_driver"], report["min_driver_file"]) == ("525.60.13", "sub/libnew.so")
    assert report["findings"] == []


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: "/* a title\n .version 1.0 { */\n\n" + text.replace(" ", "\t"),
        lambda text: text.replace(".target sm_80", ".target debug, sm_80"),
    ],
)
def test_ptx_as_editors_save_it(tmp_path, save):
    text = (FIXTURES / "cuda12-compute_80.ptx").read_text()
    file = inspect_file(made_up.write(tmp_path / "k.ptx", save(text)), "--kernels")
    assert code_of(file) == {None: (0, {"compute_80": 1})}
    assert (file["code"][0]["ptx_version"], len(file["kernels"])) == ("8.8", 2)


def test_text_has_the_table_and_the_floors():
    text = run("inspect", FIXTURES / "libkernels.so", "--kernels", "--containers").stdout
    assert re.search(r"^sm_90 +Hopper +H100, H200 +runs +580 or later$", text, re.MULTILINE)
    assert re.search(r"^fails on .*sm_70 ", text, re.MULTILINE)
    assert re.search(r"^lowest driver +580 .*libkernels.so", text, re.MULTILINE)
    assert f"{SCALE}  [sm_80 sm_90a sm_100f compute_120]" in text


def test_a_doubtful_row_says_how_to_learn_why(tmp_path):
    doubtful = made_up.fatbin(tmp_path / "a.fatbin", "sm_80")  # on Jetson Orin
    assert "as with --gpu sm_87" in run("inspect", doubtful).stdout
    assert "--gpu" not in run("inspect", made_up.fatbin(tmp_path / "b.fatbin", "sm_90")).stdout
