"""SIF files, squashfs files and sandboxes, which mksquashfs makes of the same folder."""

import os
import random
import shutil
import struct
import subprocess

import pytest

import made_up
import made_up_archives as pack
import made_up_installs
from command import FIXTURES, document, outcome, refusal, run
from made_up_environment import Environment

SCRIPT = ".singularity.d/env/90-environment.sh"
SQUASHFS, EXT3, ENCRYPTED = 1, 2, 5
ROOT, OVERLAY = 2, 4


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Files of many blocks, of a fragment and with holes, links, and a folder with an index."""
    folder = tmp_path_factory.mktemp("files")
    chance = random.Random(1)
    names = [f"k{chance.getrandbits(chance.choice([8, 200])):x}" * 3 for _ in range(900)]
    many = made_up.containers(*(made_up.container("sm_80", names[n::9]) for n in range(9)))
    made_up.write(folder / "many.fatbin", many)
    made_up.library(folder / "a/b/holes.so", "sm_86", source="char holes[400000] = {1};")
    shutil.copy(FIXTURES / "libkernels.so", folder / "a")
    os.link(folder / "many.fatbin", folder / "z.fatbin")
    (folder / "link.so").symlink_to("a/libkernels.so")
    os.mkfifo(folder / "pipe")
    for number in range(400):
        made_up.write(folder / "wide" / f"{number:040}", str(number))
    made_up.fatbin(folder / "wide/last.fatbin", "sm_90")
    return folder


def facts(path):
    files = document("inspect", "--kernels", path)["files"]
    return [{**file, "path": os.path.relpath(file["path"], path)} for file in files]


@pytest.mark.parametrize(
    "options",
    [
        *(f"-comp {name}" for name in ("gzip", "lzo", "xz", "lz4", "zstd")),
        "-comp lzo -Xalgorithm lzo1x_1 -b 4K -always-use-fragments",
        "-comp xz -Xbcj x86 -b 1M",
        "-comp zstd -noD",
        "-noI -noD -noF -no-fragments",
    ],
)
def test_facts_equal_those_of_the_folder(tmp_path, files, options):
    expected = facts(files)
    assert len(expected) == 4
    assert facts(pack.squashfs(tmp_path / "image", files, *options.split())) == expected


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    """A C library, and a venv whose module needs a library in /opt/lib."""
    root = tmp_path_factory.mktemp("system")
    environment = Environment(root / "opt/venv")
    module = environment.library("demo/_C.so", "sm_80", links=["libhelp.so.1"])
    environment.record(
        "demo", "1.0", module, environment.text("demo/__init__.py", "from . import _C")
    )
    made_up.library(root / "opt/lib/libhelp.so.1")
    environment.copy_system(root)
    made_up.write(root / "usr/lib/os-release", "")
    return root


def root_with(tmp_path, system, members):
    root = shutil.copytree(system, tmp_path / "root")
    for name, text in members.items():
        made_up.write(root / name, text)
    return root


def as_sif(root):
    partition = pack.squashfs(root.with_suffix(".sqsh"), root, "-comp", "lz4")
    return pack.sif(root.with_suffix(".sif"), (partition, SQUASHFS, ROOT))


def judged(*arguments, gpu="A100", driver="550", **options):
    return document("check", *arguments, "--gpu", gpu, "--driver", driver, **options)["results"][0]


def test_every_form_gets_the_same_verdict_and_needs_no_spool(tmp_path, system):
    script = 'export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:-"/opt/lib"}"\nexport CUDA_VERSION=13.0\n'
    root = root_with(tmp_path, system, {SCRIPT: script})
    env = {"TMPDIR": "/nowhere", "LD_LIBRARY_PATH": "/elsewhere"}
    forms = [[as_sif(root)], [root.with_suffix(".sqsh")], [root], ["/", "--root", root]]
    for form in (*forms, ["/opt/venv", "--root", root]):
        result = judged(*form, env=env)
        assert outcome(result) == "runs", form
        assert [package["name"] for package in result["packages"]] == ["demo"]
        assert outcome(judged(*form, gpu="T4", env=env)) == "fails no-kernel-image"


def test_apptainer_keeps_the_cache_and_enroot_makes_it_anew(tmp_path, system):
    root = root_with(tmp_path, system, {"etc/ld.so.conf": "/opt/lib\n"})
    assert outcome(judged(as_sif(root))) == "fails library-missing"
    assert outcome(judged(root.with_suffix(".sqsh"))) == "runs"
    made_up_installs.loader_cache(root, root / "opt/lib/libhelp.so.1")
    assert outcome(judged(as_sif(root))) == "runs"


def test_enroot_has_its_variables_in_one_file(tmp_path, system):
    text = "LD_LIBRARY_PATH=/old\nLD_LIBRARY_PATH=/opt/lib\nNVIDIA_REQUIRE_CUDA=cuda>=12.8\n"
    image = pack.squashfs(
        tmp_path / "image", root_with(tmp_path, system, {"etc/environment": text})
    )
    assert outcome(judged(image, driver="570")) == "runs"
    assert outcome(judged(image, "--container-runtime", "hook")) == "fails image-requirement"


@pytest.mark.parametrize(
    "script",
    [
        ". /opt/setup.sh",
        "A=$(dirname /opt/x)\nB=$A/lib\nexport LD_LIBRARY_PATH=$B",
        "if [ -d /opt ]; then export LD_LIBRARY_PATH=/opt/lib; fi",
    ],
)
def test_a_script_that_is_not_followed_leaves_a_missing_library_unknown(tmp_path, system, script):
    root = root_with(tmp_path, system, {SCRIPT: script})
    result = judged(root)
    assert [result["verdict"], result["packages"][0]["verdict"]] == ["unknown", "unknown"]
    assert script[-12:] in result["findings"][0]["evidence"][-1]["text"]
    assert judged(root, gpu="T4")["verdict"] == "fails"


def test_an_environment_that_is_packed_with_no_system(tmp_path, system):
    image = pack.squashfs(tmp_path / "venv.sqsh", system / "opt/venv")
    assert judged(image)["packages"] == [{"name": "demo", "version": "1.0", "verdict": "runs"}]
    assert outcome(judged(image, gpu="T4")) == "fails no-kernel-image"


@pytest.mark.parametrize("place", [None, "lib", "site"])
@pytest.mark.parametrize("python", ["from . import _C", "try: from . import _C\nexcept: _C = None"])
def test_a_packed_environment_that_lacks_a_gpu_library_is_no_pass(tmp_path, place, python):
    environment = Environment(tmp_path / "venv")
    needs = ["libcufft.so.11", "libcuda.so.1"]
    module = environment.library("demo/_C.so", "sm_80", links=needs)
    environment.record("demo", "1.0", module, environment.text("demo/__init__.py", python))
    if place:
        folder = tmp_path / "venv/lib" if place == "lib" else environment.site / "nvidia/cufft/lib"
        made_up.library(folder / "libcufft.so.11")
    result = judged(pack.squashfs(tmp_path / "venv.sqsh", tmp_path / "venv"))
    assert result["verdict"] == ("runs" if place else "unknown")
    said = [finding["message"].split(",")[0] for finding in result["findings"]]
    assert said == ([] if place else ["the image lacks libcufft.so.11"])


def test_apptainer_turns_on_no_cuda_compat(tmp_path):
    compat = tmp_path / "root/usr/local/cuda/compat"
    made_up.library(compat / "libcuda.so.580.65.06")
    (compat / "libcuda.so.1").symlink_to("libcuda.so.580.65.06")
    made_up.fatbin(tmp_path / "root/k.fatbin", made_up.container("sm_80", toolkit=130))
    for script, verdict in (("", "fails"), ("LD_LIBRARY_PATH=/usr/local/cuda/compat", "runs")):
        made_up.write(tmp_path / "root" / SCRIPT, script)
        assert judged(tmp_path / "root")["verdict"] == verdict


SCRIPTS = [
    "export CUDA_HOME=/a/b # a comment",
    "A=/a; B='b c'\nCUDA_HOME=$A/\"$B\"/${A}x\nexport CUDA_HOME",
    'export CUDA_HOME="${CUDA_HOME:-"/a b"}"',
    "export A=/a CUDA_HOME=/first\nexport CUDA_HOME=${A:+$A/b}${NONE:+no}${NONE-/c}",
    "export CUDA_HOME=/a\\ b/\"\\$c\\d\"'$e'\\\n/f\n",
    "export CUDA_HOME=/a\nif false; then\n  CUDA_HOME=/b\nfi\nexport CUDA_HOME=$CUDA_HOME/c",
    "export CUDA_HOME=/a\nfalse && export CUDA_HOME=/b\nCUDA_HOME=/c true",
    "f() {\n  export CUDA_HOME=/b\n}\nA=/a\nunset A\nexport CUDA_HOME=/c$A",
]


@pytest.mark.parametrize("script", SCRIPTS)
def test_scripts_are_read_as_the_shell_runs_them(tmp_path, script):
    made_up.write(tmp_path / SCRIPT, script)
    command = ["/bin/sh", "-c", script + "\n/usr/bin/printenv CUDA_HOME"]
    expected = subprocess.check_output(command, text=True, env={}).rstrip("\n")
    assert document("find", "cuda", "--root", tmp_path)["searched"][0] == os.path.normpath(expected)


@pytest.mark.parametrize(
    ("partitions", "words"),
    [
        ([(ENCRYPTED, ROOT)], "is encrypted"),
        ([(EXT3, ROOT)], "an ext3 partition"),
        ([(SQUASHFS, ROOT), (EXT3, OVERLAY)], "an ext3 overlay"),
        ([(SQUASHFS, 3)], "no root partition"),
        ([(SQUASHFS, ROOT)], "is not squashfs"),
    ],
)
def test_partitions_that_are_refused_by_name(tmp_path, partitions, words):
    path = pack.sif(tmp_path / "a.sif", *((bytes(200), *kind) for kind in partitions))
    assert words in refusal("inspect", path)


def test_damage(tmp_path):
    made_up.fatbin(tmp_path / "root/k.fatbin", *["sm_80"] * 9)
    path = tmp_path / "image"
    whole = pack.squashfs(path, tmp_path / "root", "-nopad").read_bytes()
    assert "cut short" in refusal("inspect", made_up.write(path, whole[:-1]))
    sif = pack.sif(path, (whole, SQUASHFS, ROOT))
    assert "cut short" in refusal("inspect", made_up.write(path, sif.read_bytes()[:-1]))
    flipped = whole[:150] + bytes([whole[150] ^ 1]) + whole[151:]
    assert "a block of its data" in refusal("inspect", made_up.write(path, flipped))
    pack.squashfs(path, tmp_path / "root", "-comp", "lzma")
    assert "compressor" in refusal("inspect", path)


def test_a_folder_that_holds_itself(tmp_path):
    made_up.write(tmp_path / "root/loop", "")
    data = bytearray(pack.squashfs(tmp_path / "image", tmp_path / "root", "-noI").read_bytes())
    data[data.index(b"loop") - 8 : data.index(b"loop") - 6] = data[32:34]  # the root's inode
    assert "folders deep" in refusal("inspect", made_up.write(tmp_path / "image", bytes(data)))


def test_holes_are_charged_to_the_budget(tmp_path):
    os.truncate(made_up.write(tmp_path / "root/a.so", ""), 1 << 20)
    path = pack.squashfs(tmp_path / "image", tmp_path / "root", "-noI")
    data = bytearray(path.read_bytes())
    (inodes,) = struct.unpack_from("<Q", data, 64)
    struct.pack_into("<Q", data, data.index(struct.pack("<Q", 1 << 20), inodes), 30 << 30)
    process = run("inspect", made_up.write(path, bytes(data)))
    assert (process.returncode, "far more than its size" in process.stderr) == (2, True)
