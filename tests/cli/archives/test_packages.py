import gzip
import os
import platform
import resource
import shutil
import signal
import struct
import tarfile
import zipfile

import pytest
from packaging import tags

import made_up
import made_up_archives as pack
from command import FIXTURES, check, document, errors, outcome, refusal, run
from made_up_environment import Environment, defines, runpath

KERNELS = FIXTURES / "libkernels.so"
MEMBERS = {"demo/libkernels.so": KERNELS, "demo/k.fatbin": FIXTURES / "zstd.fatbin", "demo/a": "x"}
PACKERS = {
    "zip": lambda path: pack.zip_file(path, MEMBERS),
    "wheel": lambda path: pack.wheel(path.parent, "demo", MEMBERS).rename(path),
    "conda": lambda path: pack.conda_package(path.with_suffix(".conda"), "demo", MEMBERS),
    "conda-bz2": lambda path: pack.conda_package(path, "demo", MEMBERS),
    "deb": lambda path: pack.deb(path, MEMBERS),
    "tar": lambda path: made_up.write(path, pack.tar_bytes(MEMBERS)),
    "gzip": lambda path: made_up.write(path, pack.tar_bytes(MEMBERS, "gz")),
    "xz": lambda path: made_up.write(path, pack.tar_bytes(MEMBERS, "xz")),
    "zstd": lambda path: made_up.write(path, pack.zstd(pack.tar_bytes(MEMBERS))),
}


def facts(path):
    files = document("inspect", "--kernels", path)["files"]
    return [{**f, "path": os.path.relpath(f["path"], path), "package": None} for f in files]


def warnings(result):
    return [f["rule"] for f in result["findings"] if f["severity"] == "warning"]


@pytest.mark.parametrize("kind", PACKERS)
def test_facts_equal_those_of_the_folder(tmp_path, kind):
    for name, value in MEMBERS.items():
        made_up.write(tmp_path / "folder" / name, pack.content(value))
    expected = facts(tmp_path / "folder")
    assert [bool(file["kernels"]) for file in expected] == [True, True]
    assert facts(PACKERS[kind](tmp_path / "no-ending")) == expected


@pytest.mark.parametrize("kind", PACKERS)
@pytest.mark.parametrize("share", [0.3, 0.7])
def test_cut_short(tmp_path, kind, share):
    path = PACKERS[kind](tmp_path / "download")
    data = path.read_bytes()
    assert "cut short" in refusal("inspect", made_up.write(path, data[: int(len(data) * share)]))


def test_tar_cut_between_members(tmp_path):
    data = pack.tar_bytes({"a": bytes(512), "libkernels.so": KERNELS})
    assert "cut short" in refusal("inspect", made_up.write(tmp_path / "a.tar", data[:1024]))


def test_wrong_checksums(tmp_path):
    path = pack.zip_file(tmp_path / "a.zip", {**MEMBERS, "notes": "right"}, zipfile.ZIP_STORED)
    made_up.write(path, path.read_bytes().replace(b"right", b"wrong"))
    assert "notes: is damaged: its checksum" in refusal("inspect", path)
    data = gzip.compress(pack.tar_bytes({"notes": "right"}) + bytes(300_000), compresslevel=0)
    assert "data check" in refusal("inspect", made_up.write(path, data.replace(b"right", b"wrong")))


def test_gzip_of_several_members(tmp_path):
    data = pack.tar_bytes(MEMBERS)
    path = made_up.write(tmp_path / "a", gzip.compress(data[:999]) + gzip.compress(data[999:]))
    assert len(facts(path)) == 2


def test_member_of_many_blocks(tmp_path):
    path = pack.zip_file(tmp_path / "a.zip", {"k.fatbin": made_up.containers("sm_80") * 20_000})
    assert document("inspect", path)["files"][0]["code"][0]["targets"] == {"sm_80": 20_000}


def test_encrypted_member(tmp_path):
    data = bytearray(pack.zip_file(tmp_path / "a.zip", {"lib.so": KERNELS}).read_bytes())
    data[data.rindex(b"PK\1\2") + 8] |= 1
    assert "lib.so: is encrypted" in refusal("inspect", made_up.write(tmp_path / "a", bytes(data)))


def test_limits(tmp_path):
    huge = tarfile.TarInfo("huge")
    huge.size = 33 << 30
    path = made_up.write(tmp_path / "a", gzip.compress(huge.tobuf() + bytes(9999)))
    assert "larger than 32 GiB" in refusal("inspect", path)
    assert "folders deep" in refusal("inspect", pack.zip_file(path, {"a/" * 200 + "b": ""}))
    made_up.write(path, gzip.compress(pack.tar_bytes(MEMBERS, "xz")))
    assert "more than once" in refusal("inspect", path)


def test_member_longer_than_its_header_says(tmp_path):
    data = bytearray(pack.zip_file(tmp_path / "a.zip", {"a": bytes(1 << 20)}).read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, 10)
    assert "damaged" in refusal("inspect", made_up.write(tmp_path / "a.zip", bytes(data)))


def test_full_spool_disk_and_no_file_left(tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    spool = tmp_path / "spool"
    path, env = pack.wheel(tmp_path, "demo", MEMBERS), {"TMPDIR": str(spool)}
    assert f"{spool}: No such file" in refusal("inspect", path, env=env)
    spool.mkdir()
    assert "File too large" in refusal("inspect", path, env=env, preexec_fn=limit_files)
    document("inspect", path, env=env)
    assert not list(spool.iterdir())


def test_names_and_links_stay_inside(tmp_path):
    outside = shutil.copy(KERNELS, tmp_path / "outside.so")
    members = {
        "../../up.fatbin": made_up.containers("sm_80"),
        "absolute.so": pack.link(str(outside)),
        "relative.so": pack.link("../outside.so"),
        "hard.so": pack.link(str(outside), tarfile.LNKTYPE),
        "loop.so": pack.link("loop.so"),
    }
    path = made_up.write(tmp_path / "a.tar", pack.tar_bytes(members))
    assert [file["path"] for file in facts(path)] == ["up.fatbin"]
    assert sorted(os.listdir(tmp_path)) == ["a.tar", "outside.so"]


def test_damaged_member_is_a_finding(tmp_path):
    cut = {"demo/cut.so": KERNELS.read_bytes()[:5000]}
    result = check(pack.wheel(tmp_path, "demo", MEMBERS | cut), "A100")
    assert result["verdict"] == "runs"  # nothing loads it
    assert [finding["rule"] for finding in result["findings"]] == ["file-damaged"]
    for path in pack.wheel(tmp_path, "only", cut), pack.zip_file(tmp_path / "a.zip", MEMBERS | cut):
        assert outcome(check(path, "A100")) == "fails file-damaged"


@pytest.mark.parametrize(
    "init", ["from . import _C", "try:\n    from . import _C\nexcept ImportError:\n    pass"]
)
def test_inspect_and_diff_name_a_damaged_module(tmp_path, init):
    module = made_up.library(tmp_path / "_C.so", "sm_80").read_bytes()
    old, new = (
        pack.wheel(tmp_path, "demo", {"demo/__init__.py": init, "demo/_C.abi3.so": data}, version)
        for data, version in ((module, "1.0"), (module[:3000], "2.0"))
    )
    assert [finding["rule"] for finding in document("inspect", new)["findings"]] == ["file-damaged"]
    compared = run("diff", old, new, "--gpu", "H100")
    assert compared.returncode == 3 and "is cut short" in compared.stdout


def test_what_is_left_to_others_is_no_failure(tmp_path):
    links = ["libtorch_cuda.so", "libcudart.so.12", "libown.so"]
    members = {
        "demo/_C.abi3.so": made_up.library(tmp_path / "_C.so", "sm_80", links=links),
        "demo/libown.so": made_up.library(tmp_path / "libown.so"),
    }
    path = pack.wheel(tmp_path, "demo", members)
    (result,) = document("check", path, "--gpu", "A100")["results"]
    assert result["packages"] == [{"name": "demo", "version": "1.0", "verdict": "runs"}]
    assert {r["library"]: r["supplier"] for r in result["requirements"]} == {
        "libc.so.6": "glibc",
        "libcudart.so.12": "nvidia-cuda-runtime-cu12",
        "libtorch_cuda.so": "torch",
        "Python": "python",
    }


@pytest.mark.parametrize(
    ("requirement", "is_wrong"),
    [
        ("nvidia-cuda-runtime-cu11", True),
        ("nvidia-cuda-runtime-cu12>=12.1", False),
        ("nvidia-cublas-cu11; extra == 'old'", False),
        ("cuda-toolkit[cudart]==13.0.2", True),
        ("cuda-version >=11.2,<12.0a0", True),
        ("cuda-version >=11.8,<13", False),
    ],
)
def test_wrong_cuda_major(tmp_path, requirement, is_wrong):
    members = {"a.so": made_up.library(tmp_path / "a.so", "sm_80", links=["libcudart.so.12"])}
    if requirement.startswith("cuda-version"):
        path = pack.conda_package(tmp_path / "a.conda", "demo", members, [requirement])
    else:
        path = pack.wheel(tmp_path, "demo", members, requires=[requirement])
    result = check(path, "A100")
    assert (result["verdict"], warnings(result)) == ("runs", ["library-missing"] * is_wrong)


def test_bundled_driver(tmp_path):
    driver = made_up.library(tmp_path / "libcuda-1a2b3c4d.so.550.54.15")
    path = pack.wheel(tmp_path, "demo", {**MEMBERS, f"demo.libs/{driver.name}": driver})
    assert warnings(check(path, "A100")) == ["driver-mismatch"]


@pytest.mark.parametrize(("tag", "is_broken"), [("manylinux2014", True), ("manylinux_2_25", False)])
def test_glibc_against_the_tag(tmp_path, tag, is_broken):
    source = made_up.calls_source("getrandom")  # new in glibc 2.25
    members = {"a.so": made_up.library(tmp_path / "a.so", "sm_80", source=source)}
    result = check(pack.wheel(tmp_path, "demo", members, tag=f"py3-none-{tag}_x86_64"), "A100")
    assert warnings(result) == ["symbol-version-missing"] * is_broken


def test_release_gate(tmp_path):
    def gate(*containers):
        path = pack.wheel(tmp_path, "demo", {"k.fatbin": made_up.containers(*containers)})
        options = ("--gpu", "7.5;8.0;9.0;12.0", "--min-driver", "525", "--strict")
        return [result["verdict"] for result in document("check", path, *options)["results"]]

    whole = "sm_75 sm_80 sm_90 sm_120"
    assert gate(whole, whole) == ["runs"] * 4
    assert gate(whole, whole, "sm_75 sm_80 sm_90") == ["runs", "runs", "runs", "partial"]


def check_into(environment, *paths):
    return environment.check(*paths[1:], "--into", environment.prefix, path=paths[0])


@pytest.mark.parametrize("function", ["old_call", "new_call"])
def test_into_agrees_with_the_loader(tmp_path, function):
    environment = Environment(tmp_path / "venv")
    base = environment.library("base/libbase.so", source=defines("old_call"))
    environment.record("base", "1.0", base)
    options = {"links": ["libbase.so"], "flags": runpath("$ORIGIN/../base")}
    source = made_up.calls_source(function)
    module = made_up.library(tmp_path / "_C.so", "sm_80", source=source, **options)
    path = pack.wheel(tmp_path, "demo", {"demo-1.0.data/platlib/demo/_C.so": module})
    result = check_into(environment, path)
    assert not (environment.site / "demo").exists()
    complaint = environment.load(
        made_up.write(environment.site / "demo/_C.so", module.read_bytes())
    )
    assert bool(complaint) == (function == "new_call")
    assert outcome(result) == ("fails symbol-missing" if complaint else "runs")


def test_into_replaces_a_release_and_takes_packages_together(tmp_path):
    environment = Environment(tmp_path / "venv")
    environment.record("demo", "0.9", environment.library("demo/_old.so", "sm_70"))
    assert outcome(environment.check()) == "fails no-kernel-image"
    options = {"links": ["libbase.so"], "flags": runpath("$ORIGIN/../base")}
    module = made_up.library(tmp_path / "_C.so", "sm_80", **options)
    demo = pack.wheel(tmp_path, "demo", {"demo/_C.so": module})
    base = pack.wheel(
        tmp_path, "base", {"base/libbase.so": made_up.library(tmp_path / "libbase.so")}
    )
    assert [f["rule"] for f in errors(check_into(environment, demo))] == ["library-missing"]
    result = check_into(environment, demo, base)
    assert result["packages"] == [{"name": "demo", "version": "1.0", "verdict": "runs"}]


def test_into_a_conda_environment(tmp_path):
    environment = Environment(tmp_path / "env", settings=None)
    environment.conda_record("demo", "0.9", environment.library("demo/_old.so", "sm_70"))
    members = {
        "lib/python3.12/site-packages/demo/_C.so": made_up.library(tmp_path / "_C.so", "sm_80")
    }
    result = check_into(environment, pack.conda_package(tmp_path / "a.conda", "demo", members))
    assert result["packages"] == [{"name": "demo", "version": "1.0", "verdict": "runs"}]


def test_into_refuses_what_would_not_install(tmp_path):
    prefix = Environment(tmp_path / "venv").prefix
    other = pack.wheel(tmp_path, "demo", MEMBERS, tag="cp310-cp310-linux_x86_64")
    assert "Python 3.12" in refusal("check", other, "--into", prefix, "--gpu", "A100")
    assert "only wheels" in refusal("check", KERNELS, "--into", prefix, "--gpu", "A100")
    assert "not a venv" in refusal("check", other, "--into", tmp_path, "--gpu", "A100")


@pytest.fixture(scope="module")
def venvs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venvs")
    usual = Environment(folder / "3.12").prefix
    free = shutil.copytree(usual, folder / "3.13t")
    (free / "lib/python3.12").rename(free / "lib/python3.13t")
    return {(3, 12, ""): usual, (3, 13, "t"): free}


def test_into_takes_the_tags_that_pip_takes(tmp_path, venvs):
    cpu = platform.machine()
    glibc = int(platform.libc_ver()[1].split(".")[1])
    systems = ["any", "win_amd64", "linux_s390x", "macosx_11_0_arm64"] + [
        f"{name}_{cpu}"
        for name in ("linux", "musllinux_1_2", "manylinux2014", f"manylinux_2_{glibc}")
    ]
    systems += [f"manylinux_2_{glibc + 1}_{cpu}", f"manylinux_2_99_{cpu}.manylinux_2_17_{cpu}"]
    pythons = "py3-none py2.py3-none py2-none py313-none cp312-none cp312-cp312 cp313-cp313"
    pythons += " cp313-cp313t cp39-abi3 cp313-abi3 pp310-pypy310_pp73"
    names = [f"{python}-linux_{cpu}" for python in pythons.split()]
    names += [f"{python}-{system}" for python in ("py3-none", "cp39-abi3") for system in systems]
    wheel = pack.wheel(tmp_path, "demo", {"k.fatbin": made_up.containers("sm_80")})
    for (major, minor, flag), prefix in venvs.items():
        abi = f"cp{major}{minor}{flag}"
        known = {*tags.cpython_tags((major, minor), [abi]), *tags.compatible_tags((major, minor))}
        if flag:  # as packaging has it from 24.0
            known = {tag for tag in known if tag.abi != "abi3"}
        for name in names:
            wheel = wheel.rename(tmp_path / f"demo-1.0-{name}.whl")
            status = run("check", wheel, "--into", prefix, "--gpu", "A100").returncode
            assert (status == 2) == known.isdisjoint(tags.parse_tag(name)), f"{name} in {abi}"
