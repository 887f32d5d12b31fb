"""A stamp claims only what is so, and leaves nothing behind."""

import base64
import doctest
import hashlib
import json
import os
import runpy
import signal
import subprocess
import zipfile

import pytest

import made_up
import made_up_installs
from command import GPUVET, check, document, refusal, run
from stamps import NASTY, commit, facts, git, settings, stamp, wheel

MACOS_LIBRARY = b"\xcf\xfa\xed\xfe" + bytes(99)
INFO = "ops-1.2.0.dist-info"


def test_binaries_that_were_not_read_do_not_get_this_machines_facts(tmp_path):
    made_up_installs.toolkit(tmp_path / "cuda")
    env = {"CUDA_HOME": str(tmp_path / "cuda")}
    path = wheel(tmp_path, {"ops/_C.so": MACOS_LIBRARY})
    before = path.read_bytes()
    assert "ops/_C.so" in refusal("stamp", "--wheel", path, env=env)
    assert path.read_bytes() == before
    assert stamp(tmp_path, "--wheel", path, "--with", "none", env=env)["build"]["cuda"] is None
    garbled = wheel(tmp_path, {"ops/_C.so": b"not a library at all"})
    assert "ops/_C.so" in refusal("stamp", "--wheel", garbled, "--with", "none")


def test_verifying_what_was_not_read_is_unknown(tmp_path):
    path = wheel(tmp_path, {"ops/_C.so": MACOS_LIBRARY})
    stamp(tmp_path, "--wheel", path, *settings(cuda="12.4"), "--archs", "8.0")
    zipfile.ZipFile(path).extractall(tmp_path / "site")
    for subject in (path, tmp_path / "site/ops"):
        process = run("show", "--verify", subject, "--json")
        shown = json.loads(process.stdout)
        assert (process.returncode, shown["differences"]) == (3, [])
        assert "_C.so" in shown["undecided"][0]


def test_an_empty_link_stub_is_no_target(tmp_path):
    stub = made_up.container("sm_52", kernels=[])
    library = made_up.library(tmp_path / "a.so", stub, "sm_80")
    assert check(library, "5.2")["verdict"] == "fails"
    assert facts(tmp_path, "--from", library)["build"]["targets"] == ["sm_80"]


def wheel_with_module(folder, *options):
    stamp(folder, "--format", "python", "-o", "info.py", *options)
    library = made_up.library(folder / "a.so", "sm_80")
    files = {"ops/info.py": (folder / "info.py").read_bytes(), "ops/a.so": library.read_bytes()}
    return wheel(folder, files)


def test_a_wheel_keeps_the_commit_that_it_was_built_from(tmp_path):
    source, other = (made_up.write(tmp_path / name / name, "").parent for name in "ab")
    built = commit(source)
    git(source, "tag", "v1.2.0")
    assert commit(other) != built
    path = wheel_with_module(tmp_path, "--source", source, "--version", "1.2.0", "--with=none")
    for options in ([], ["--source", other]):
        stamped = stamp(tmp_path, "--wheel", path, *options)
        assert [stamped["build"][key] for key in ("commit", "is_tagged", "dirty")] == [
            built,
            True,
            False,
        ]
        assert any("not HEAD" in warning for warning in stamped["warnings"]) == bool(options)
    assert stamp(tmp_path, "--wheel", path, "--set=commit=abc")["build"]["commit"] == "abc"


def test_a_stamp_does_not_hide_a_wrong_module(tmp_path):
    path = wheel_with_module(tmp_path, *settings(cuda="12.0"), "--archs", "8.0;9.0")
    stamp(tmp_path, "--wheel", path)
    (difference,) = document("show", "--verify", path)["differences"]
    assert (difference["claimed"], difference["found"]) == ("sm_90", None)
    assert difference["message"].startswith("ops/info.py")


@pytest.mark.parametrize(("tag", "version"), [("1.0.0rc1", "1.0.0rc1"), ("v1.0.01", "1.0.0")])
def test_a_tag_completes_the_version(tmp_path, tag, version):
    commit(tmp_path)
    git(tmp_path, "tag", tag)
    build = facts(tmp_path, "--with=none", "--version=1.0.0", "--version-from-tag")["build"]
    assert (build["version"], build["is_tagged"]) == (version, version in tag.split())


def test_several_wheels(tmp_path):
    paths = []
    for target in ("sm_80", "sm_90"):
        path = wheel(tmp_path, {"ops/k.fatbin": made_up.containers(target)})
        paths.append(path.rename(tmp_path / f"{target}.whl"))
    outputs = stamp(tmp_path, "--wheel", *paths)["outputs"]
    shown = [document("show", path)["build"] for path in paths]
    assert [build["targets"] for build in shown] == [["sm_80"], ["sm_90"]]
    assert [output["build"] for output in outputs] == shown
    assert "a folder" in refusal("stamp", "--wheel", *paths, "-o", tmp_path / "one.whl")


@pytest.mark.parametrize("algorithm", ["sha512", "sha384", "sha3_256"])
def test_every_hash_in_a_record_is_tested(tmp_path, algorithm):
    def with_hash_of(data):
        digest = base64.urlsafe_b64encode(hashlib.new(algorithm, data).digest()).rstrip(b"=")
        record = zipfile.ZipFile(wheel(tmp_path)).read(f"{INFO}/RECORD")
        record += b"ops/a,%s=%s,5\n" % (algorithm.encode(), digest)
        return wheel(tmp_path, unlisted={"ops/a": b"right", f"{INFO}/RECORD": record})

    assert "another hash" in refusal("stamp", "--wheel", with_hash_of(b"wrong"), "--with=none")
    assert stamp(tmp_path, "--wheel", with_hash_of(b"right"), "--with=none")["outputs"][0][
        "changed"
    ]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_draft(tmp_path, number):
    path = wheel(tmp_path)
    before = path.read_bytes()
    # strace sends the signal as the draft is made ready.
    inject = ["-e", "trace=fchmod", "-e", f"inject=fchmod:signal={number.value}"]
    process = subprocess.run(
        ["strace", "-o", os.devnull, *inject, GPUVET, "stamp", "--wheel", path, "--with=none"],
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    assert process.returncode == -number
    assert (os.listdir(tmp_path), path.read_bytes()) == ([path.name], before)


@pytest.mark.parametrize("form", ["python", "paddle", "tensorflow"])
@pytest.mark.parametrize("given", [{}, {"cuda": "12.4", "is_tagged": "true", "cinn": NASTY}])
def test_modules_say_what_they_export_and_their_examples_hold(tmp_path, form, given):
    stamp(tmp_path, "--format", form, "-o", "info.py", "--archs=8.0+PTX", *settings(**given))
    names = runpy.run_path(str(tmp_path / "info.py"))
    assert names["__all__"] and set(names["__all__"]) <= set(names)
    functions = [value for value in names.values() if type(value) is type(stamp)]
    runner = doctest.DocTestRunner()
    for text in (names["__doc__"], *(function.__doc__ for function in functions)):
        failed, tried = runner.run(doctest.DocTestParser().get_doctest(text, names, form, "", 0))
        assert (failed, tried) == (0, 1), text
