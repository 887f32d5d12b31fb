"""The facts that stamp gathers, and the files that it generates."""

import json
import shutil
import subprocess

import pytest

import made_up
import made_up_installs
from command import FIXTURES, document, refusal
from stamps import NASTY, commit, facts, git, module, settings, stamp

ALL_FOUR = settings(cuda="12.4", cudnn="9.1.0", nccl="2.21.5", tensorrt="100300")


@pytest.mark.parametrize(
    ("dialect", "text", "expected"),
    [
        (None, "8.0;8.6+PTX 9.0a", "sm_80 sm_86 sm_90a compute_86"),
        (None, " 9.0A,\n8.0 ; 8.6 +ptx;;8.0", "sm_80 sm_86 sm_90a compute_86"),
        (None, "['sm_86', 'compute_120']", "sm_86 compute_120"),
        (None, "Ampere;Volta+Tegra", "sm_72 sm_80 sm_86 compute_86"),
        (None, "80;86", "sm_80 sm_86"),
        (None, "8.6(8.0) 10.0f", "sm_86 sm_100f"),
        (None, "75-real;80;90-virtual", "sm_75 sm_80 compute_80 compute_90"),
        (None, "-gencode arch=compute_80,code=[sm_86,compute_80]", "sm_86 compute_80"),
        (
            None,
            "-gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90",
            "sm_80 sm_90",
        ),
        (None, "-arch=sm_90a", "sm_90a compute_90 compute_90a"),
        (None, "-arch compute_80 -code sm_86", "sm_86"),
        (None, "none", ""),
        ("cmake", "80;86", "sm_80 sm_86 compute_80 compute_86"),
        ("tensorflow", "sm_80,compute_90", "sm_80 sm_90 compute_90"),
        ("tensorflow", "9.0,12.0", "sm_90 sm_120 compute_90"),
        ("tensorflow", "sm_80,9.0", "sm_80 sm_90 compute_90"),
        ("paddle", "Ampere 90a", "sm_80 sm_86 sm_90"),
    ],
)
def test_lists_of_targets(tmp_path, dialect, text, expected):
    options = ["--dialect", dialect] if dialect else []
    build = facts(tmp_path, "--with=none", "--archs", text, *options)["build"]
    assert build["targets"] == expected.split()


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_nvcc_stores_what_we_read_in_its_flags(tmp_path):
    flags = ["-arch=sm_90a", "-gencode", "arch=compute_80,code=[sm_86,compute_80]"]
    source = made_up.write(tmp_path / "k.cu", "__global__ void k() {}")
    subprocess.run(["nvcc", "-fatbin", *flags, source, "-o", tmp_path / "k.fatbin"], check=True)
    typed = facts(tmp_path, "--with=none", "--archs", " ".join(flags))
    assert typed["build"]["targets"] == facts(tmp_path, "--from=k.fatbin")["build"]["targets"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--archs=native"], "depends on the toolkit or the machine"),
        (["--archs=8,6"], "'8' is not a target"),
        (["--archs=8.0a"], "no target sm_80a"),
        (["--archs= ; "], "names no target"),
        (["--archs=gfx90b"], "AMD"),
        (["--archs=80", "--dialect=bazel"], "unknown dialect"),
        (["--with=cuda,cudn"], "unknown component 'cudn'"),
        (["--with=none,cuda"], "'none' cannot"),
        (["--with=tensorrt<1"], "give --set tensorrt=VERSION"),
        (["--set=cuda=twelve"], "not a version"),
        (["--set=dirty=perhaps"], "neither true nor false"),
        (["--set=cinn"], "KEY=VALUE"),
        (["--set=note=\udcff"], "not UTF-8"),
        (["--source=absent"], "not a folder"),
        (["--from=."], "holds no binaries"),
        (["--format=rust"], "unknown format"),
        (["--wheel=a.whl"], "either --format"),
        (["--with=none", "-o", "."], "not a regular file"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(tmp_path, options, cause):
    usual = [] if "--format=rust" in options else ["--format=json"]
    usual += [] if "-o" in options else ["-o", "out"]
    assert cause in refusal("stamp", *usual, *options, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_commit_tag_and_dirt(tmp_path):
    def state(version):
        build = facts(tmp_path, "--with=none", "--version", version)["build"]
        return build["commit"], build["is_tagged"], build["dirty"]

    tracked = made_up.write(tmp_path / "tracked", "1")
    assert state("1.2") == (None, False, None)
    head = commit(tmp_path)
    git(tmp_path, "tag", "-a", "-m", "A release", "v1.2")
    made_up.write(tmp_path / "untracked", "1")
    git(tmp_path, "rm", "-q", "--cached", "stamp.json")
    assert state("1.2") == (head, True, True)
    git(tmp_path, "commit", "-q", "-m", "Later")
    git(tmp_path, "tag", "1.3")
    head = git(tmp_path, "rev-parse", "HEAD")
    assert (state("1.2"), state("1.3")) == ((head, False, False), (head, True, False))
    tracked.write_text("22")
    assert state("1.3") == (head, True, True)


def test_binaries_win_over_the_machine(tmp_path):
    made_up_installs.cudnn(tmp_path / "cudnn", "9.1.2", None)
    made_up_installs.nccl(tmp_path / "nccl", "2.21.5", None)
    env = {f"{name.upper()}_INSTALL_PATH": str(tmp_path / name) for name in ("cudnn", "nccl")}
    for major, expected in (("9", "9.1.2"), ("6", "6")):
        links = [f"libcudnn.so.{major}", "libcudart.so.12"]
        made_up.library(tmp_path / "libops.so", "sm_80 sm_90a", links=links)
        answer = facts(tmp_path, "--from=libops.so", "--archs=7.5", env=env)
        build, warnings = answer["build"], "\n".join(answer["warnings"])
        assert (build["cuda"], build["cudnn"], build["nccl"]) == ("12.0", expected, None)
        assert build["targets"] == ["sm_80", "sm_90a"] and "given as sm_75" in warnings
        assert ("cuDNN 6, but this machine has 9.1.2" in warnings) == (major == "6")
    assert build["min_driver"] == document("inspect", tmp_path / "libops.so")["min_driver"]
    build = facts(tmp_path, env=env)["build"]
    assert (build["cudnn"], build["nccl"]) == ("9.1.2", "2.21.5")
    for typed in (
        ["--with=nccl,cuda=12.4"],
        ["--with", " NCCL >= 2.20, <3 ;", "--with=cuda = 12.4"],
    ):
        build = facts(tmp_path, *typed, env=env)["build"]
        assert (build["cuda"], build["cudnn"], build["nccl"]) == ("12.4", None, "2.21.5")


def test_a_library_that_is_opened_counts(tmp_path):
    source = 'void *dlopen(); void *load(void) { return dlopen("libnccl.so.2", 2); }'
    made_up.library(tmp_path / "libops.so", source=source)
    assert facts(tmp_path, "--from=libops.so")["build"]["nccl"].split(".")[0] == "2"


def test_a_name_with_no_version_is_a_warning(tmp_path):
    source = 'void *dlopen(); void *load(void) { return dlopen("libnvinfer.so", 2); }'
    made_up.library(tmp_path / "libops.so", source=source)
    answer = facts(tmp_path, "--from=libops.so")
    is_left_out = any("leaves out TensorRT" in warning for warning in answer["warnings"])
    assert is_left_out == (not document("find", "tensorrt")["components"])


def test_cmakes_own_probes_do_not_count(tmp_path):
    made_up.fatbin(tmp_path / "build/CMakeFiles/probe.fatbin", "sm_52")
    made_up.fatbin(tmp_path / "build/ops.fatbin", "sm_80")
    assert facts(tmp_path, "--from=build")["build"]["targets"] == ["sm_80"]


def test_own_module(tmp_path, capsys):
    head = commit(tmp_path)
    options = ["--version=1.2.3rc1", "--archs=9.0a;10.0f+PTX", *settings(cuda="12.9", cinn="1")]
    info = module(tmp_path, "python", *options)
    assert [info[name]() for name in ("cuda", "cudnn", "nccl", "tensorrt")] == ["12.9", *[None] * 3]
    assert info["cuda_archs"]() == ["sm_90a", "sm_100f", "compute_100f"]
    assert [info[part] for part in ("major", "minor", "patch", "suffix")] == [1, 2, 3, "rc1"]
    info["show"]()
    assert capsys.readouterr().out.startswith(f"commit: {head}\ncuda: 12.9\n")
    git(tmp_path, "tag", "v1.2.3rc1")
    module(tmp_path, "python", *options)["show"]()
    assert capsys.readouterr().out.startswith("version: 1.2.3rc1\ncuda: 12.9\n")


def test_paddle_module(tmp_path, capsys):
    head = commit(tmp_path)
    module(tmp_path, "paddle", "--version=3.2.0", "--with=none")["show"]()
    absent = (
        "cuda: False\ncudnn: False\nnccl: 0\nxpu_xre: False\nxpu_xccl: False\nxpu_xhpc: False\n"
    )
    assert capsys.readouterr().out == (
        f"commit: {head}\n{absent}cinn: False\ntensorrt: None\ncuda_archs: []\n"
    )
    git(tmp_path, "tag", "v3.2.0")
    extras = settings(xpu_xhpc="x", cinn_version="0.3", with_mkl="ON")
    info = module(tmp_path, "paddle", "--version=3.2.0", "--archs=8.0 9.0a+PTX", *ALL_FOUR, *extras)
    info["show"]()
    assert capsys.readouterr().out == (
        "full_version: 3.2.0\nmajor: 3\nminor: 2\npatch: 0\nrc: 0\ncuda: 12.4\ncudnn: 9.1.0\n"
        "nccl: 22105\nxpu_xre: False\nxpu_xccl: False\nxpu_xhpc: x\ncinn: 0.3\n"
        "tensorrt: 10.3.0\ncuda_archs: [80, 90]\n"
    )
    assert (info["xpu"](), info["mkl"]()) == ("x", "ON")


def test_tensorflow_module(tmp_path):
    info = module(tmp_path, "tensorflow", "--archs=8.0+PTX", *ALL_FOUR, *settings(a="TRUE", z="no"))
    assert list(info["build_info"].items()) == [
        ("a", True),
        ("cpu_compiler", ""),
        ("cuda_compute_capabilities", ["sm_80", "compute_80"]),
        ("cuda_version", "12.4"),
        ("cudnn_version", "9"),
        ("is_cuda_build", True),
        ("is_rocm_build", False),
        ("is_tensorrt_build", True),
        ("tensorrt_version", "10.3.0"),
        ("z", "no"),
    ]
    keys = ["cuda_version", "cudnn_version", "tensorrt_version", "nccl_version"]
    assert info["cuda_build_info"] == dict(zip(keys, ["12.4", "9", "10", "2"]))
    assert module(tmp_path, "tensorflow", "--with=none")["cuda_build_info"] == dict.fromkeys(keys)


def test_text_stays_text_in_python(tmp_path):
    options = ["--name", NASTY, "--version", NASTY, *settings(cinn=NASTY), f"--set={NASTY}=1"]
    own = module(tmp_path, "python", *options)
    assert (own["name"], own["extra"]) == (NASTY, {"cinn": NASTY, NASTY: "1"})
    assert module(tmp_path, "paddle", *options)["cinn"]() == NASTY
    assert module(tmp_path, "tensorflow", *options)["build_info"]["cinn"] == NASTY
    assert document("show", tmp_path / "paddle_info.py")["build"]["version"] == NASTY


@pytest.mark.parametrize("language", ["-xc -std=c99", "-xc++ -std=c++11"])
def test_c_keeps_text_and_its_note_outlives_stripping(tmp_path, language):
    options = ["--name", NASTY, *settings(cuda="12.4", note=NASTY * 80)]
    build = stamp(tmp_path, "--format=c", "-o", "my-info.c", *options)["build"]
    main = '#include <stdio.h>\n#include "my-info.h"\nint main(void) { return printf("%s|%s|%s", '
    made_up.write(
        tmp_path / "main.c",
        main + 'my_info_name(), my_info_extra("note"), my_info_cuda()) < 0; }\n',
    )
    flags = f"{language} -O2 -Wall -Wextra -Wpedantic -Werror -s -fdata-sections -Wl,--gc-sections"
    subprocess.run(["cc", *flags.split(), "main.c", "my-info.c"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a.out").decode() == f"{NASTY}|{NASTY * 80}|12.4"
    subprocess.run("cc -c my-info.c && ar rc lib.a my-info.o", shell=True, cwd=tmp_path, check=True)
    made_up.without_section_headers(tmp_path / "a.out", tmp_path / "bare")
    for name in ("a.out", "bare", "lib.a", "my-info.c"):
        assert document("show", tmp_path / name)["build"] == build


def test_an_unchanged_file_is_left_alone(tmp_path):
    def written(*pairs):
        stamp(tmp_path, "--format=c", "-o", "info", "--with=none", *pairs)
        return [(tmp_path / name).stat().st_ino for name in ("info.h", "info.c")]

    header, source = written("--set=a=1", "--set=b=2")
    assert written("--set=b=2", "--set=a=1") == [header, source]
    new_header, new_source = written("--set=a=2")
    assert new_header == header and new_source != source


@pytest.mark.parametrize("name", ["schema-1.json", "schema-1-module.txt", "schema-1-note.o"])
def test_old_stamps_still_open(name):
    folder = FIXTURES.parent / "stamps"
    stored = json.loads((folder / "schema-1.json").read_text())["build"]
    shown = document("show", folder / name)["build"]
    assert {key: shown[key] for key in stored} == stored


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"schema": 2, "build": {}}', "schema 2"),
        ('{"schema": 1, "build": {"targets": [80]}}', '"targets" is malformed'),
        ('{"schema": 1, "build": {"cuda": 12}}', '"cuda" is malformed'),
        ('{"schema": 1, "build": {', "damaged stamp"),
        ('{"name": "ops"}', "not a stamp"),
        ("", "has no stamp"),
    ],
)
def test_bad_stamps(tmp_path, text, cause):
    assert cause in refusal("show", made_up.write(tmp_path / "stamp.json", text))
