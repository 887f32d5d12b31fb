"""A package's saved facts stand in for its bytes. The bytes are the oracle."""

import hashlib
import json
import shutil
import zipfile

import pytest

import made_up
import made_up_archives as pack
from command import FIXTURES, ROOT, assert_follows_schema, document, outcome, refusal, run
from made_up_environment import Environment
from made_up_packages import package_files, runtime_wheel

MACHINES = ("--gpu", "V100,A100,H100,RTX 5090,MI250X", "--driver", "575")
STORED = ROOT / "tests" / "fixtures" / "facts" / "schema-1.json"
CASES = [
    "mixed",
    "old",
    "guarded",
    "ctypes",
    "unbound",
    "needy",
    "version",
    "bound",
    "cut",
    "pointer",
    "data",
    "amd",
    "torch",
]


def saved(path):
    output = path.with_name(f"{path.name}.facts")
    assert run("facts", path, "-o", output).returncode == 0
    return output


def answer(*arguments):
    """With the facts files' names turned into the packages' own."""
    process = run(*arguments, "--json")
    assert process.returncode != 2, process.stderr
    return process.returncode, json.loads(process.stdout.replace(".facts", ""))


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    work = tmp_path_factory.mktemp("wheels")
    made = {"runtime": runtime_wheel(work)}
    for case, files in package_files(work).items():
        (work / case).mkdir(exist_ok=True)
        made[case] = pack.wheel(work / case, "torch" if case == "torch" else "demo", files)
    assert sorted(made) == sorted([*CASES, "runtime"])
    return made


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("empty"))


@pytest.mark.parametrize("case", CASES)
def test_facts_answer_as_the_bytes_do(wheels, empty, case):
    wheel, facts = wheels[case], saved(wheels[case])
    assert_follows_schema("stored-facts", json.loads(facts.read_text()))
    for question in (["inspect"], ["check", *MACHINES], ["check", "--strict", *MACHINES]):
        assert answer(*question, facts) == answer(*question, wheel)
    assert answer("diff", wheels["mixed"], facts) == answer("diff", wheels["mixed"], wheel)
    into = ("check", "--into", empty.prefix, *MACHINES)
    runtime = wheels["runtime"]
    assert answer(*into, facts, saved(runtime)) == answer(*into, wheel, runtime)


def verdicts(*arguments):
    results = document("check", *arguments, *MACHINES)["results"]
    return [outcome(result) for result in results]


@pytest.mark.parametrize("case", CASES)
def test_every_route_gives_one_answer(wheels, empty, case, tmp_path):
    wheel, environment = wheels[case], tmp_path / "env"
    shutil.copytree(empty.prefix, environment)
    for folder in (environment / empty.site.relative_to(empty.prefix), tmp_path / "unpacked"):
        zipfile.ZipFile(wheel).extractall(folder)
    alone = verdicts(wheel)
    assert verdicts(tmp_path / "unpacked", "--no-deps") == alone
    assert verdicts(environment, "--no-deps") == alone
    assert verdicts(wheel, "--into", empty.prefix, "--no-deps") == alone
    assert verdicts(wheel, "--into", empty.prefix) == verdicts(environment)


def test_other_packages_folders_and_loose_files(tmp_path):
    library = FIXTURES / "libkernels.so"
    files = {"lib/libk.so.1": library, "lib/libk.so": pack.link("libk.so.1")}
    folder = tmp_path / "folder"
    made_up.write(folder / "lib/libk.so.1", library.read_bytes())
    (folder / "lib/libk.so").symlink_to("libk.so.1")
    inputs = [
        pack.conda_package(tmp_path / "k.conda", "k", files),
        pack.deb(tmp_path / "k.deb", files),
        made_up.write(tmp_path / "k.tar", pack.tar_bytes(files)),
        folder,
        made_up.library(tmp_path / "libops.so", "sm_80", links=["libcublas.so.99"]),
    ]
    for path in inputs:
        facts = saved(path)
        for question in (["inspect"], ["check", *MACHINES]):
            assert answer(*question, facts) == answer(*question, path)


def test_the_result_names_the_hash_and_what_was_not_read(wheels, tmp_path):
    result = document("facts", wheels["cut"], "-o", tmp_path / "out.json")
    assert result["sha256"] == hashlib.sha256(wheels["cut"].read_bytes()).hexdigest()
    assert [line.split(":")[0] for line in result["unread"]] == ["demo/_C.abi3.so"]


def test_facts_of_schema_1_keep_opening(tmp_path):
    assert_follows_schema("stored-facts", json.loads(STORED.read_text()))
    # Its module has two containers for sm_80 and sm_90, one for sm_90a, and none with PTX.
    expected = ["fails no-kernel-image", "runs", "runs", "fails no-kernel-image"]
    assert verdicts(STORED)[:4] == expected
    edited = json.loads(STORED.read_text()) | {"later": 1}
    text = "\ufeff" + json.dumps(edited, indent=2, sort_keys=True).replace("\n", "\r\n")
    assert verdicts(made_up.write(tmp_path / "any name", text))[:4] == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"schema":1', '"schema":2', "schema 2, which needs a later gpuvet"),
        ("\n]}", "\n]", "is not JSON: line "),
        (
            '"target":"sm_80"',
            '"target":"80"',
            "files[1].binary.containers[0].entries[0].target must",
        ),
        ('"set":1', '"set":9', "files[1].binary.containers[0] must have a count, and a set"),
        ('"count":2', '"count":-2', "containers[0].count must be a whole number"),
        ('"count":2', '"count":4000000000', "more than 2000000 containers"),
        ('"kind":"wheel"', '"kind":"egg"', "kind must be one of plain, zip"),
        ('"name":"demo/__init__.py",', "", "files[0].name is missing"),
        ('dist-info/WHEEL",', 'dist-info/W",', "must have a wheel's WHEEL"),
    ],
)
def test_a_malformed_file_is_refused_with_the_place(tmp_path, old, new, message):
    assert old in STORED.read_text()
    path = made_up.write(tmp_path / "bad.json", STORED.read_text().replace(old, new, 1))
    said = refusal("check", path, *MACHINES)
    assert f"{path}: " in said
    assert message in said


def test_what_needs_the_bytes_is_refused(wheels, empty, tmp_path):
    for option in ("--kernels", "--containers"):
        assert "holds only facts" in refusal("inspect", STORED, option)
    assert "-o" in refusal("facts", wheels["old"])
    assert "would replace it" in refusal("facts", wheels["old"], "-o", wheels["old"])
    assert "is an environment" in refusal("facts", empty.prefix, "-o", tmp_path / "out")
    assert "No such file" in refusal("facts", tmp_path / "absent", "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()
