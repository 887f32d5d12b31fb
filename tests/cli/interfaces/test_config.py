"""[tool.gpuvet] gives the options that are not typed."""

import json
import shutil

import pytest

import made_up
from command import ROOT, document, refusal, run

POLICY = '[tool.gpuvet]\ngpu = ["A100", "T4"]\nmin-driver = "535"\n'
PASTE = "name, driver_version\nNVIDIA H100 PCIe, 570.86.15\n"


@pytest.fixture
def project(tmp_path):
    """A folder with code for sm_80 and sm_90. Calling it writes pyproject.toml, and checks."""
    shutil.copy(ROOT / "examples" / "saxpy.fatbin", tmp_path)

    def check(policy, *options, how=document):
        made_up.write(tmp_path / "pyproject.toml", policy)
        return how("check", "saxpy.fatbin", *options, cwd=tmp_path)

    return check


def places(answer):
    return [(r["gpu"]["arch"], r["driver"], r["verdict"]) for r in answer["results"]]


@pytest.mark.parametrize(
    "policy",
    [
        POLICY,
        b"\xef\xbb\xbf" + POLICY.replace("\n", "\r\n").encode(),
        '[project]\nname = "ops"\n[tool]\ngpuvet = {gpu = "A100,T4", min-driver = 535}',
        "tool.'gpuvet'.gpu = [\n  'A100', # big\n  'T4',\n]\ntool.gpuvet.\"min-driver\" = '535'",
        POLICY + "strict = false\nignore = []\n",
    ],
)
def test_the_table_is_the_same_as_the_options(project, policy):
    answer = project(policy)
    assert places(answer) == [("sm_80", "535", "runs"), ("sm_75", "535", "fails")]
    assert answer == project("", "--gpu=A100", "--gpu=T4", "--min-driver=535")


def test_an_option_replaces_its_key(project, tmp_path):
    assert places(project(POLICY, "--gpu=H100")) == [("sm_90", "535", "runs")]
    assert places(project(POLICY, "--gpu=H100", "--driver=580")) == [("sm_90", "580", "runs")]
    made_up.write(tmp_path / "node.csv", PASTE)
    assert places(project(POLICY, "--on=node.csv")) == [("sm_90", "570.86.15", "runs")]
    waived = POLICY + 'ignore = "no-kernel-image"\nformat = "sarif"\n'
    assert project(waived)["verdict"] == "runs"
    assert project(waived, "--ignore=needs-jit")["verdict"] == "fails"
    assert json.loads(project(waived, how=run).stdout)["version"] == "2.1.0"


def test_flags_and_fail_on(project, tmp_path):
    made_up.fatbin(tmp_path / "saxpy.fatbin", "sm_80 compute_80", "sm_75")
    policy = '[tool.gpuvet]\ngpu = "H100"\n'
    assert project(policy, how=run).returncode == 0
    assert project(policy + 'fail-on = "jit"', how=run).returncode == 1
    assert project(policy + "strict = true")["verdict"] == "partial"


def test_another_file_or_none(project, tmp_path):
    made_up.write(tmp_path / "ci" / "node.csv", PASTE)
    for text in ('on = ["node.csv"]', '[tool.gpuvet]\non = "node.csv"'):
        made_up.write(tmp_path / "ci" / "gate.toml", text)
        assert places(project(POLICY, "--config=ci/gate.toml")) == [("sm_90", "570.86.15", "runs")]
    assert places(project(POLICY + "[", "--no-config", "--gpu=A100")) == [("sm_80", None, "runs")]
    assert "not both" in project(POLICY, "--config=ci/gate.toml", "--no-config", how=refusal)
    assert "absent.toml: No such" in project(POLICY, "--config=absent.toml", how=refusal)
    assert "no [tool.gpuvet]" in project("[project]", "--config=pyproject.toml", how=refusal)


def test_a_project_with_no_policy_is_left_alone(project):
    for text in ('gpu = "T4"', "[tool.other]\nstrict = 1", "not TOML"):
        assert project(text, "--gpu=A100")["verdict"] == "runs"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("colour = true", "pyproject.toml: unknown key colour"),
        ('min_driver = "535"', "did you mean min-driver?"),
        ('GPUs = ["T4"]', "did you mean gpu?"),
        ("download = true", "download can be given only on the command line"),
        ('config = "other.toml"', "config can be given only on the command line"),
        ("glibc = 2.30", "put the value of glibc in quotes"),
        ('strict = "yes"', "strict takes true or false"),
        ("driver = true", "driver takes a string"),
        ('driver = ["535", "570"]', "driver takes one value"),
        ('ignore = [["needs-jit"]]', "ignore takes a string, or a list of them"),
        ("gpu = []", "the list of gpu is empty"),
        ('ignore = ["needs-jit\\u0000:x"]', "ignore holds a NUL"),
        ("gpu = [A100]", "pyproject.toml: is not valid TOML, at line 2"),
        ('ignore = "no-such-rule"', "pyproject.toml gave: ignore"),
    ],
)
def test_refusals(project, line, message):
    assert message in project(f"[tool.gpuvet]\n{line}\n", "--gpu=A100", how=refusal)


def test_a_policy_that_cannot_be_read_is_not_passed_over(project, tmp_path):
    assert "UTF-16" in project(POLICY.encode("utf-16"), "--gpu=A100", how=refusal)
    (tmp_path / "pyproject.toml").unlink()
    (tmp_path / "pyproject.toml").symlink_to("gone")
    assert "pyproject.toml" in refusal("check", "saxpy.fatbin", "--gpu=A100", cwd=tmp_path)


def test_a_waiver_that_matches_nothing_is_reported(project):
    policy = POLICY + 'ignore = ["no-kernel-image:saxpy*", "no-kernel-image:other*", "needs-jit"]'
    answer = project(policy)
    assert answer["verdict"] == "runs"
    assert answer["unused_waivers"] == ["no-kernel-image:other*", "needs-jit"]
    text = project(policy, how=run).stdout
    assert "no-kernel-image:other*" in text and "saxpy*" not in text
