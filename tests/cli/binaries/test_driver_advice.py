"""A fix that names a driver ends every fault that a driver can end."""

import json
import re
import struct

import pytest

import made_up
import made_up_archives as pack
from command import check, document, errors, outcome


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """CUDA 13 needs driver 580. Beyond sm_80 one container has only PTX 9.2, which needs 595."""
    return made_up.library(
        tmp_path_factory.mktemp("advice") / "libops.so",
        "sm_70 sm_80 sm_90 sm_120",
        made_up.container("sm_80 compute_70@9.2", ["_ZN6marlin6MarlinILi4EEEvPi"]),
        source=made_up.runtime_source(13000),
    )


@pytest.mark.parametrize(
    ("gpu", "driver", "needed"),
    [
        ("H100", "570", "595"),
        ("H100", "580", "595"),
        ("RTX 5090", "550", "595"),  # which does not even support that GPU
        ("A100", "535", "580"),
    ],
)
def test_the_driver_that_is_named_is_enough(library, gpu, driver, needed):
    fixes = [finding["fix"] for finding in errors(check(library, gpu, driver))]
    assert {re.match(r"install driver (\d+) or later", fix)[1] for fix in fixes} == {needed}
    assert errors(check(library, gpu, needed)) == []


def test_it_says_why_the_first_driver_is_not_enough(library):
    (finding,) = errors(check(library, "H100", "570"))
    assert "needs driver 580" in finding["message"]
    assert re.search("Marlin kernels need driver 595", str(finding["evidence"]))


def test_a_waived_fault_asks_for_no_driver(library):
    (finding,) = errors(check(library, "H100", "570", "--ignore", "ptx-too-new"))
    assert finding["fix"].startswith("install driver 580 ")


def test_a_fault_that_no_driver_ends_is_foretold(library):
    (finding,) = errors(check(library, "V100", "535"))  # whose last driver is 580
    assert outcome(check(library, "V100", "580")) == "partial ptx-too-new"
    assert [item["label"] for item in finding["evidence"] if "PTX 9.2" in item["text"]] == ["then"]


@pytest.mark.parametrize(
    ("gpu", "options", "offered"),
    [
        ("A100", ["--driver=535"], "13.2"),
        ("H100", ["--driver=570"], "13.2"),
        ("A100", ["--driver=550"], "13.1"),  # 13.2 does not serve 550
        ("H100", ["--driver=550"], None),  # and 13.1 does not read PTX 9.2
        ("A100", ["--driver=545"], None),
        ("RTX 3090", ["--driver=535"], None),
        ("V100", ["--driver=535"], None),  # their libcuda has dropped Volta
        ("A100", ["--min-driver=535"], None),
    ],
)
def test_cuda_compat_is_offered_where_it_applies(library, gpu, options, offered):
    (finding,) = errors(check(library, gpu, None, *options))
    assert re.findall(r"cuda-compat ([\d.]+)", finding["fix"]) == [offered] * bool(offered)


def test_cuda_compat_on_the_path_ends_the_fault(library, tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("path")  # whose name does not say compat
    text = json.dumps({"driver": [535, 570, 595]}).encode().ljust(32, b"\0")
    note = struct.pack("<III", 19, len(text), 1) + b"NVIDIA Corporation\0\0" + text
    source = made_up.section_source(".note.cuda.fwd_compatibility", note)
    for folder in (tmp_path / "compat", tmp_path / "driver"):
        made_up.library(folder / "libcuda.so.595.45.04", source=source)
        (folder / "libcuda.so.1").symlink_to("libcuda.so.595.45.04")
    wheel = pack.wheel(tmp_path, "ops", {"ops/_C.so": library})

    def result(path, gpu, driver, folder="compat"):
        env = {"LD_LIBRARY_PATH": str(tmp_path / folder)}
        (only,) = document("check", path, "--no-deps", "--gpu", gpu, driver, env=env)["results"]
        return only["verdict"], only["driver"], only["cuda"]

    assert result(library, "H100", "--driver=570") == ("jit", "570", "13.2")
    assert result(library, "H100", "--driver=610")[0] == "jit"
    for arguments in (
        (library, "H100", "--driver=550"),
        (library, "RTX 3090", "--driver=570"),
        (library, "H100", "--min-driver=570"),
        (library, "H100", "--driver=570", "driver"),
        (wheel, "H100", "--driver=570"),
    ):
        assert result(*arguments)[0] == "fails", arguments
