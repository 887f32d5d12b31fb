"""Stamping wheels, and showing wheels and installed packages."""

import email
import random
import resource
import zipfile

import pytest

import made_up
from command import document, refusal, run
from stamps import METADATA, NASTY, record_row, settings, stamp, wheel

INFO = "ops-1.2.0.dist-info"
CLASSIFIER = "Environment :: GPU :: NVIDIA CUDA"
BLOCK = (
    "ops 1.2.0 was built with these NVIDIA components:\n\n- NVIDIA CUDA 12.4\n- NVIDIA cuDNN 9\n"
    "- NVIDIA NCCL not enabled\n- NVIDIA TensorRT not enabled\n"
)
FACTS = settings(cuda="12.4", cudnn="9.1.0", note=NASTY)


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    path = tmp_path_factory.mktemp("kernels") / "libops.so"
    return made_up.library(path, "sm_80 sm_90", links=["libcudnn.so.6"]).read_bytes()


def metadata_of(path):
    return email.message_from_bytes(zipfile.ZipFile(path).read(f"{INFO}/METADATA"))


def as_stored(path, name):
    entry = zipfile.ZipFile(path).getinfo(name)
    return entry.CRC, entry.compress_size, entry.date_time, entry.external_attr


def test_a_stamped_wheel(tmp_path, kernels):
    files = {"ops/libops.so": kernels, "ops-1.2.0.data/scripts/\u00e9 x": b"#!python\n"}
    path = wheel(tmp_path, files, METADATA + "Platform: UNKNOWN\n\nText\n")
    original = path.read_bytes()
    zone = {"TZ": "EST5EDT,M3.2.0,M11.1.0"}
    build = stamp(tmp_path, "--wheel", path, "-o", "new.whl", env=zone)["build"]
    assert path.read_bytes() == original
    assert [build[key] for key in ("name", "version", "targets")] == [
        "ops",
        "1.2.0",
        ["sm_80", "sm_90"],
    ]
    new = tmp_path / "new.whl"
    assert metadata_of(new).get_all("Platform") == [
        "cuda_version:12.0",
        "cudnn_version:6",
        "tensorrt_version:None",
        "nccl_version:None",
    ]
    assert as_stored(new, "ops/libops.so") == as_stored(path, "ops/libops.so")
    archive = zipfile.ZipFile(new)
    *names, record = archive.namelist()
    rows = [*(record_row(name, archive.read(name)) for name in names), f"{INFO}/RECORD,,"]
    assert sorted(archive.read(record).decode().splitlines()) == sorted(rows)
    archive.extractall(tmp_path / "site")
    for place in (new, "site", "site/ops", f"site/{INFO}"):
        shown = document("show", "--verify", place, cwd=tmp_path)
        assert (shown["build"], shown["differences"]) == (build, [])


@pytest.mark.parametrize(
    "rest",
    [
        "",
        "\nText with no last line break",
        f"Platform: linux\nClassifier: {CLASSIFIER}\n\nName: not a header\n\n\n",
        "Description: First\n        \n        second\nLicense: MIT\n",
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_stamping_again_equals_stamping_once(tmp_path, rest, ending):
    path = wheel(tmp_path, metadata=(METADATA + rest).replace("\n", ending))
    before = metadata_of(path)
    stamp(tmp_path, "--wheel", path, "-o", "once.whl", *FACTS)
    stamp(tmp_path, "--wheel", path, *settings(cuda="11.8", nccl="2"))
    for changed in (True, False):
        assert stamp(tmp_path, "--wheel", path, *FACTS)["outputs"][0]["changed"] == changed
        assert path.read_bytes() == (tmp_path / "once.whl").read_bytes()
    after = metadata_of(path)
    assert {pair for pair in before.items() if pair[0] != "Description"} <= set(after.items())
    text = after["Description"] + "\n" if "Description" in after else after.get_payload()
    text = text.replace("\r", "").replace("\n        ", "\n")
    assert text.startswith(before.get_payload().replace("\r", "").strip()) and text.endswith(BLOCK)
    assert after.get_all("Classifier") == [
        CLASSIFIER + end for end in ("", " :: 12", " :: 12 :: 12.4")
    ]


@pytest.mark.parametrize(
    ("unlisted", "cause"),
    [
        ({f"{INFO}/RECORD.jws": b"{}"}, "is signed"),
        ({f"{INFO}/RECORD": None}, "has no RECORD"),
        ({f"{INFO}/METADATA": None}, "not a wheel"),
        ({f"{INFO}/METADATA": METADATA.encode() + b"\0"}, "METADATA is not text"),
        ({f"{INFO}/METADATA": b"Name: a b\nVersion: 1\n"}, "no valid name"),
        ({"ops/__init__.py": None}, "in RECORD, but not in the wheel"),
        ({"ops/__init__.py": b"import os\nos._exit(8)  # nothing may import it\n"}, "another hash"),
        ({"ops/stray.py": b""}, "is not in RECORD"),
    ],
)
def test_signed_and_damaged_wheels_are_refused(tmp_path, unlisted, cause):
    path = wheel(tmp_path, unlisted=unlisted)
    original = path.read_bytes()
    assert cause in refusal("stamp", "--wheel", path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], original)


def test_cut_corrupt_and_renamed_wheels_are_refused(tmp_path):
    path = wheel(tmp_path, {"ops/data": random.Random(0).randbytes(50_000)})
    assert "cannot rename" in refusal("stamp", "--wheel", path, "--version=2")
    data = path.read_bytes()
    for broken in (data[:-30], data[:20_000] + b"flipped" + data[20_007:]):
        path.write_bytes(broken)
        assert "damaged" in refusal("stamp", "--wheel", path)


def test_a_failed_write_leaves_the_original(tmp_path):
    path = wheel(tmp_path)
    original = path.read_bytes()

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(original), len(original)))

    assert "cannot write" in refusal("stamp", "--wheel", path, *FACTS, preexec_fn=limit)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], original)


def test_verify_names_each_difference(tmp_path, kernels):
    path = wheel(tmp_path, {"ops/libops.so": kernels})
    claims = settings(cuda="11.8", nccl="2", targets="8.0 8.6", min_driver="450")
    stamp(tmp_path, "--wheel", path, *claims)
    found = [
        (d["fact"], d["claimed"], d["found"])
        for d in document("show", "--verify", path)["differences"]
    ]
    assert found[:-1] == [
        ("cuda", "11.8", "12.0"),
        ("cudnn", None, "6"),
        ("nccl", "2", None),
        ("targets", "sm_86", None),
        ("targets", None, "sm_90"),
    ]
    assert found[-1][:2] == ("min_driver", "450")
    verified = run("show", "--verify", path)
    assert (verified.returncode, run("show", path).returncode) == (1, 0)
    assert "sm_86 is claimed, but no binary holds it" in verified.stdout


def test_a_module_is_verified_with_its_package(tmp_path, kernels):
    made_up.write(tmp_path / "ops/__init__.py", "")
    stamp(
        tmp_path, "--format=python", "-o", "ops/info.py", "--archs=8.0", *settings(cuda=12, cudnn=6)
    )
    assert "name them with --from" in refusal("show", "--verify", tmp_path / "ops/info.py")
    made_up.write(tmp_path / "ops/lib/libops.so", kernels)
    for place in ("ops", "ops/info.py"):
        differences = document("show", "--verify", tmp_path / place)["differences"]
        assert [d["found"] for d in differences if d["fact"] == "targets"] == ["sm_90"]


RECORDS = {
    "torch/version.py": (
        "__version__ = '2.5.1+cu120'\ncuda: Optional[str] = '12.0'\ngit_version = 'abc'\n",
        {"version": "2.5.1+cu120", "cuda": "12.0", "commit": "abc", "cudnn": "6"},
    ),
    "tensorflow/python/platform/build_info.py": (
        "build_info = OrderedDict([('cuda_compute_capabilities', ['sm_80', 'sm_90']), "
        "('cuda_version', '12.0.1'), ('cudnn_version', '6')])",
        {"cuda": "12.0.1", "cudnn": "6", "tensorrt": None},
    ),
    "paddle/version/__init__.py": (
        "full_version = '3.2.0'\ncuda_version = '12.0'\ncudnn_version = '6.1.0'\nis_tagged = True\n"
        "nccl_version = '22105'\ntensorrt_version = 'None'\ncompiled_cuda_archs  = [80, 90]\n",
        {"version": "3.2.0", "is_tagged": True, "nccl": "2.21.5", "tensorrt": None},
    ),
    "jax_cuda12_plugin/version.py": (
        "_release_version: str = '0.6.2'\n_git_hash: str | None = None\n",
        {"version": "0.6.2", "cuda": "12", "commit": None},
    ),
}


@pytest.mark.parametrize("record", RECORDS)
def test_unstamped_frameworks(tmp_path, kernels, record):
    text, expected = RECORDS[record]
    expected = {**expected, "targets": ["sm_80", "sm_90"]}
    top = record.split("/")[0]
    files = {record: text.encode(), f"{top}/libops.so": kernels}
    path = wheel(tmp_path, {f"{top}/__init__.py": b"", f"{top}/python/__init__.py": b"", **files})
    site = tmp_path / "venv/lib/python3.12/site-packages"
    zipfile.ZipFile(path).extractall(site)
    made_up.write(tmp_path / "venv/pyvenv.cfg", "")
    for place in (path, site / top, site / record, top):
        shown = document(
            "show", "--verify", place, env={"VIRTUAL_ENV": str(tmp_path / "venv")}, cwd=tmp_path
        )
        assert {key: shown["build"][key] for key in expected} == expected
        assert (shown["stamped"], shown["differences"]) == (False, [])
    assert "several packages" in refusal("show", tmp_path / "venv")


def test_a_packages_own_record_names_its_components(tmp_path):
    record = "tensorflow/python/platform/build_info.py"
    library = made_up.library(tmp_path / "libops.so", "sm_80").read_bytes()
    path = wheel(tmp_path, {record: RECORDS[record][0].encode(), "tensorflow/libops.so": library})
    assert stamp(tmp_path, "--wheel", path)["build"]["cudnn"] == "6"
    assert document("show", "--verify", path)["differences"] == []
