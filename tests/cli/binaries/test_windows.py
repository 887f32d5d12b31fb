"""DLLs and Windows packages. Driver numbers are from the CUDA Toolkit's release notes."""

import random
import re
import struct
import subprocess

import pytest

import made_up
import made_up_amd as amd
import made_up_archives as pack
import made_up_installs
import mock_driver
from command import ROOT, check, document, errors, inspect_file, outcome, refusal, run
from made_up_windows import dll, dll_bytes, static_runtime

IMPORTS = ["cudart64_12.dll", "cublas64_12.dll", "KERNEL32.dll", "python312.dll"]
TAG = "cp312-cp312-win_amd64"


def module(*items, **options):
    options = {"imports": IMPORTS, "exports": ["a", "PyInit__C", "z"], **options}
    return dll_bytes("_C.pyd", *items, **options)


def wheel(folder, members=None):
    members = {"demo/__init__.py": "from . import _C\n", **(members or {})}
    members.setdefault("demo/_C.cp312-win_amd64.pyd", module("sm_80 sm_90"))
    return pack.wheel(folder, "demo", members, tag=TAG)


def result_of(*arguments):
    (result,) = document("check", *arguments)["results"]
    return result


def test_a_dll_has_the_facts_of_a_library(tmp_path):
    path = made_up.write(tmp_path / "_C.pyd", module("sm_80 compute_90", delayed=["cudnn64_9.dll"]))
    file = inspect_file(path, "--kernels")
    assert (file["kind"], file["cpu"], file["needed"]) == ("shared library", "x86_64", IMPORTS)
    assert [(c["section"], c["targets"]) for c in file["code"]] == [
        (".nv_fatb", {"sm_80": 1, "compute_90": 1})
    ]
    assert [kernel["name"] for kernel in file["kernels"]] == ["kernel_0"]
    dump = subprocess.run(["objdump", "-p", path], capture_output=True, text=True)
    if dump.returncode:
        pytest.skip("this objdump does not read PE files")
    assert re.findall(r"DLL Name: (\S+)", dump.stdout) == IMPORTS and "PyInit__C" in dump.stdout


@pytest.mark.parametrize(
    ("runtime", "driver", "expected", "lowest"),
    [
        ("cudart64_12.dll", "528.33", "runs", "528.33"),
        ("cudart64_12.dll", "32.0.15.7602", "runs", "528.33"),
        ("cudart64_12.dll", "525", "runs", "528.33"),  # the branch, which ends at 529
        ("CUDART64_12.DLL", "527.56", "fails driver-too-old", "528.33"),
        ("cudart64_12.dll", "520", "fails driver-too-old", "528.33"),
        ("cudart64_110.dll", "451.82", "fails driver-too-old", "452.39"),
        ("cublas64_13.dll", "576.02", "fails driver-too-old", "580"),
        ("nvrtc64_120_0.dll", "522.06", "fails driver-too-old", "528.33"),
        (f"cudart64_12-{'a1' * 16}.dll", "522.06", "fails driver-too-old", "528.33"),
    ],
)
def test_driver_floors(tmp_path, runtime, driver, expected, lowest):
    result = check(dll(tmp_path / "x.dll", "sm_80", imports=[runtime]), "A100", driver)
    assert (outcome(result), result["min_driver"]) == (expected, lowest)
    assert not any("compat" in finding["fix"] for finding in errors(result))


def test_cuda_11_0_came_with_an_earlier_driver(tmp_path):
    assert check(dll(tmp_path / "x.dll", "compute_80@7.0"), "A100")["min_driver"] == "451.22"


def test_ptx_and_driver_functions_name_windows_drivers(tmp_path):
    assert check(dll(tmp_path / "x.dll", "compute_80@8.7"), "A100")["min_driver"] == "570.65"
    path = dll(tmp_path / "y.dll", "sm_80", imports=["nvcuda.dll cuInit cuGreenCtxCreate"])
    result = check(path, "A100", "536.25")
    assert (outcome(result), result["min_driver"]) == ("fails driver-symbol-missing", "551.61")


@pytest.mark.parametrize(
    ("options", "version"),
    [
        (static_runtime(12090), "12.9"),
        ({"texts": ["nvcuda.dll", "nvcudart_hybrid64.dll"]}, "13"),
        ({"texts": ["nvcuda.dll", "cuGetExportTable"]}, None),
    ],
)
def test_static_runtimes(tmp_path, options, version):
    assert inspect_file(dll(tmp_path / "x.dll", **options))["static_cudart"] == (
        version and {"version": version}
    )


@pytest.mark.parametrize(
    ("name", "texts", "expected"),
    [
        (
            "curand64_10.dll",
            {"FileDescription": "RAND, Version 10.3.10.19 "},
            ("curand", "10.3.10"),
        ),
        ("cudnn64_9.dll", {"FileDescription": "cuDNN", "FileVersion": "9.8.0"}, ("cudnn", "9.8.0")),
        ("cublasLt64_12.dll", {"FileVersion": "6,14,11,1284"}, ("cublaslt", "12")),
        ("cudart64_101.dll", {}, ("cudart", "10.1")),
        ("nvJitLink_120_0.dll", {}, ("nvjitlink", "12.0")),
        ("amdhip64_7.dll", {}, ("hip", None)),
        ("cuda.dll", {}, None),
        ("NppShell.dll", {}, None),
    ],
)
def test_vendor_libraries(tmp_path, name, texts, expected):
    library = inspect_file(dll(tmp_path / name, version=texts))["library"]
    assert (library and (library["name"], library["version"])) == expected


def test_a_device_link_is_judged_by_its_output(tmp_path):
    def wrapper(addresses):
        return struct.pack("<IIQ8x", 0x466243B1, 2, addresses[".nv_fatb"])

    sections = {"__nv_rel": made_up.container("sm_80 compute_80"), ".nvFatBi": wrapper}
    path = dll(tmp_path / "x.dll", "sm_80", sections=sections)
    assert [check(path, gpu)["verdict"] for gpu in ("A100", "H100")] == ["runs", "jit"]


def test_amd_code(tmp_path):
    path = dll(tmp_path / "x.dll", sections={".hip_fat": amd.bundle("gfx1100")})
    verdicts = [check(path, gpu)["verdict"] for gpu in ("gfx1100", "gfx90a", "A100")]
    assert verdicts == ["runs", "fails", "fails"]


def test_a_wheel_leaves_its_imports_to_others(tmp_path):
    helper = dll_bytes("helper.dll", imports=["kernel32.dll"], delayed=["cudnn64_9.dll"])
    members = {"demo/_C.pyd": module("sm_80", imports=[*IMPORTS, "HELPER.dll", "torch_cuda.dll"])}
    path = wheel(tmp_path, {**members, "demo.libs/helper.dll": helper})
    assert outcome(result_of(path, "--gpu", "A100", "--min-driver", "525")) == "runs"
    assert outcome(result_of(path, "--gpu", "T4")) == "fails no-kernel-image"
    listed = document("inspect", path)["requirements"]
    assert {item["library"].lower(): item["supplier"] for item in listed} == {
        "cublas64_12.dll": "nvidia-cublas-cu12",
        "cudart64_12.dll": "nvidia-cuda-runtime-cu12",
        "cudnn64_9.dll": "cuDNN",  # nothing tells the helper's CUDA major
        "kernel32.dll": "Windows",
        "python312.dll": "python",
        "torch_cuda.dll": "torch",
    }


def test_a_framework_is_not_taken_for_its_cpu_build(tmp_path):
    provider = "onnxruntime/capi/onnxruntime_providers_cuda.dll"
    members = {provider: module("sm_80"), "onnxruntime/__init__.py": ""}
    members["onnxruntime/capi/build_and_package_info.py"] = "cuda_version = '12.2'\n"
    members["onnxruntime/capi/cusparseLt.dll"] = dll_bytes("cusparseLt.dll", "sm_90")
    path = pack.wheel(tmp_path, "onnxruntime_gpu", members, tag=TAG)
    assert outcome(result_of(path, "--gpu", "A100")) == "runs"


def test_diff_stamp_and_show(tmp_path):
    (tmp_path / "new").mkdir()
    old = wheel(tmp_path)
    new = wheel(tmp_path / "new", {"demo/_C.cp312-win_amd64.pyd": module("sm_90")})
    assert [run("diff", *pair).returncode for pair in [(old, new), (new, old)]] == [1, 0]
    made_up_installs.runtime(tmp_path / "linux", "12.4.127")
    made_up_installs.maths(tmp_path / "linux", "lib64", "include")
    variables = {"CUDA_HOME": str(tmp_path / "linux")}
    assert run("stamp", "--wheel", old, "--source", tmp_path, env=variables).returncode == 0
    build = document("show", old, "--verify")["build"]
    assert build["components"]["cublas"] == "12"  # not this machine's
    assert (build["targets"], build["min_driver"]) == (["sm_80", "sm_90"], "528.33")


def test_facts_stand_in_for_the_bytes(tmp_path):
    cubin = made_up.cubin(90, ["kernel"])
    blank = made_up.container("sm_80 sm_90").replace(cubin, bytes(len(cubin)))
    own = module(blank, delayed=["cudnn64_9.dll"])
    path = wheel(tmp_path, {"demo/_C.cp312-win_amd64.pyd": own})
    for item in (path, made_up.write(tmp_path / "_C.pyd", own)):
        assert run("facts", item, "-o", tmp_path / "facts").returncode == 0
        answers = []
        for place in (item, tmp_path / "facts"):
            results = document("check", place, "--gpu", "T4,A100,H100")["results"]
            needs = document("inspect", place)["requirements"]
            answers.append([(outcome(r), r["min_driver"]) for r in results] + needs)
        assert answers[0] == answers[1]
        assert answers[0][2][0].startswith("fails file-damaged")


def test_a_conda_package(tmp_path):
    members = {
        "Lib/site-packages/demo/_C.pyd": module("sm_80"),
        "Library/bin/h.dll": dll_bytes("h.dll"),
    }
    path = pack.conda_package(tmp_path / "demo-1.0-0.tar.bz2", "demo", members)
    assert [result_of(path, "--gpu", gpu)["verdict"] for gpu in ("A100", "T4")] == ["runs", "fails"]


def test_where_the_search_would_decide(tmp_path):
    path = made_up.write(tmp_path / "bin" / "_C.pyd", module("sm_80"))
    for place in (path, path.parent):
        result = result_of(place, "--gpu", "A100")
        assert result["verdict"] == "unknown"
        assert "cudart64_12.dll, cublas64_12.dll," in result["findings"][0]["message"]
    assert result_of(path, "--gpu", "T4")["verdict"] == "fails"
    for name in IMPORTS[:2]:
        dll(path.with_name(name))
    assert result_of(path.parent, "--gpu", "A100")["verdict"] == "runs"


def test_the_packages_of_a_windows_python(tmp_path):
    site = tmp_path / "venv" / "Lib" / "site-packages"
    made_up.write(site / "torch" / "version.py", "__version__ = '2.8.0'\ncuda = '12.8'\n")
    made_up.write(site / "torch-2.8.0.dist-info" / "METADATA", "Name: torch\nVersion: 2.8.0\n")
    made_up.write(tmp_path / "venv" / "pyvenv.cfg", "home = C:\\Python312\n")
    dll(site / "torch" / "lib" / "torch_cuda.dll", "sm_80")
    for place in (site, tmp_path / "venv"):
        verdicts = [result_of(place, "--gpu", gpu)["verdict"] for gpu in ("A100", "T4")]
        assert verdicts == ["runs", "fails"]


def test_beside_a_linux_build_it_only_warns(tmp_path):
    made_up.library(tmp_path / "linux" / "libk.so", "sm_75")
    dll(tmp_path / "win64" / "k.dll", "sm_80", imports=IMPORTS)
    result = result_of(tmp_path, "--gpu", "T4")
    assert result["verdict"] == "runs"
    assert [(f["rule"], f["severity"]) for f in result["findings"]] == [
        ("no-kernel-image", "warning")
    ]


@pytest.mark.parametrize(
    "data", [b"", b"MZ" + bytes(20), b"<html>404</html>", module("sm_80")[:1500]]
)
def test_a_damaged_dll_counts_only_for_windows(tmp_path, data):
    path = wheel(tmp_path, {"demo/helper.dll": data, "demo/countries": b"MZ Mozambique\n"})
    assert outcome(result_of(path, "--gpu", "A100")) == "fails file-damaged"
    members = {"demo/libk.so": made_up.library(tmp_path / "libk.so", "sm_80"), "demo/k.dll": data}
    assert outcome(result_of(pack.wheel(tmp_path, "demo", members), "--gpu", "A100")) == "runs"


def test_an_image_is_judged_by_its_linux_files(tmp_path):
    layer = {"opt/libk.so": made_up.library(tmp_path / "libk.so", "sm_75", flags=["-nostdlib"])}
    layer |= {"opt/k.dll": module("sm_80"), "opt/empty.dll": b""}
    assert (
        outcome(result_of(pack.docker_archive(tmp_path / "saved", [layer]), "--gpu", "T4"))
        == "runs"
    )


def test_this_machine_is_not_windows(tmp_path):
    variables = mock_driver.environment(mock_driver.build(tmp_path / "driver"), [mock_driver.A100])
    (result,) = document("check", wheel(tmp_path), env=variables)["results"]
    assert result["verdict"] == "unknown" and "runs Linux" in result["findings"][0]["message"]


def test_a_stamp_in_a_dll(tmp_path):
    stamped, note = ROOT / "tests/fixtures/stamps/schema-1-note.o", tmp_path / "note"
    subprocess.run(["objcopy", "-Obinary", "-j.note.gpuvet", stamped, note], check=True)
    path = dll(tmp_path / "x.dll", sections={".note.gp": note.read_bytes()})
    assert document("show", path)["build"] == document("show", stamped)["build"]


def test_an_import_library_has_two_indexes(tmp_path):
    def member(name, data):
        return f"{name:16}{0:<32}{len(data):<10}`\n".encode() + data

    indexes = member("/", struct.pack(">II", 1, 144)) + member("/", struct.pack("<II", 1, 144))
    library = b"!<arch>\n" + indexes + member("x.obj/", b"\x64\x86" + bytes(30))
    path = wheel(tmp_path, {"demo/lib/cuda.lib": library})
    assert outcome(result_of(path, "--gpu", "A100")) == "runs"


def test_files_that_are_refused(tmp_path):
    whole, path = module("sm_80"), tmp_path / "x.dll"
    end = len(whole.rstrip(b"\0"))
    for size in [2, 70, 200, 340, *random.Random(1).sample(range(400, end), 20)]:
        assert "cut short" in refusal("inspect", made_up.write(path, whole[:size]))
    for at, data, cause in [
        (68, b"\x00\x02", "machine type 0x200"),
        (70, b"\xff\xff", "more than 1024 sections"),
        (88, b"\x0b\x01", "32-bit"),
        (208, b"\x00\x00\x09", "imports cannot be read"),
    ]:
        made_up.write(path, whole[:at] + data + whole[at + len(data) :])
        assert cause in refusal("inspect", path)
    many = dll(path, imports=[f"{number}.dll" for number in range(4097)])
    assert "more than 4096 DLLs" in refusal("inspect", many)


def test_a_dll_that_is_opened_by_name_must_be_there_too(tmp_path):
    dll(tmp_path / "engine.dll", "sm_80", texts=["cublas64_12.dll"])
    result = result_of(tmp_path, "--gpu", "A100")
    assert result["verdict"] == "unknown"
    assert "cublas64_12.dll" in result["findings"][0]["message"]
    dll(tmp_path / "cublas64_12.dll")
    assert result_of(tmp_path, "--gpu", "A100")["verdict"] == "runs"
