"""How options are spelled."""

import shutil

import pytest

from command import ROOT, refusal, run

EXAMPLE = ROOT / "examples" / "saxpy.fatbin"
CHECK = ["check", EXAMPLE, "--gpu", "A100"]


@pytest.mark.parametrize(
    "words",
    [
        ["--gpu", "A100", "--driver", "570", EXAMPLE],
        [EXAMPLE, "--gpu=A100", "--driver=570"],
        ["--gpu=A100", EXAMPLE, "--driver", "570", "--strict", "--strict", "--format=TEXT"],
        ["--driver=570", "--gpu=A100", "--", EXAMPLE],
    ],
)
def test_spellings_that_mean_the_same(words):
    process = run("check", *words, env={"POSIXLY_CORRECT": "1"})
    assert process.stdout.startswith("runs on A100 (sm_80), driver 570")


def test_two_dashes_end_the_options(tmp_path):
    shutil.copy(EXAMPLE, tmp_path / "--json")
    assert run("check", "--gpu=A100", "--", "--json", cwd=tmp_path).stdout.startswith("runs")


@pytest.mark.parametrize("spelling", [["-o", "a=b.json"], ["-oa=b.json"], ["--output=a=b.json"]])
def test_short_option(tmp_path, spelling):
    run("stamp", "--format=json", "--version=1", "--with=none", *spelling, cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["a=b.json"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([*CHECK, "--dri", "570"], "unknown option --dri; did you mean --driver?"),
        ([*CHECK, "-driver=570"], "unknown option -driver=570; did you mean --driver?"),
        ([*CHECK, "--js"], "unknown option --js; did you mean --json?"),
        ([*CHECK, "--drivers=570"], "unknown option --drivers=570; see `gpuvet check --help`"),
        ([*CHECK, "--=1"], "unknown option --=1; see"),
        ([*CHECK, "-x"], "unknown option -x; see"),
        ([*CHECK, "--driver"], "--driver needs a value"),
        ([*CHECK, "--strict=no"], "--strict takes no value"),
        ([*CHECK, "--driver=535", "--driver=570"], "give --driver once"),
        (["find", "--for=cuda=12", "--for=cudnn=9"], "give --for once, as in --for cuda=X,cudnn=Y"),
        (["stamp", "-o", "a", "--output", "b"], "give --output once"),
        ([*CHECK, "--format=pdf"], "--format takes text, json, markdown, html, sarif or junit"),
        *(
            ([*command, "--fail-on=partial"], "--fail-on takes only 'jit'; worse verdicts always")
            for command in (CHECK, ["pick", "torch"], ["run"], ["fix"], ["diff", EXAMPLE, EXAMPLE])
        ),
        ([*CHECK, "--format=html", "--json"], "give --json or --format, not both"),
        (["find", "--format=shell", "--json"], "give --json or --format, not both"),
    ],
)
def test_refusals(words, message):
    assert message in refusal(*words)
