"""SARIF and JUnit. tests/real/test_gate.py holds them against the schema and another reader."""

import json
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

import made_up
from command import run

ODD_NAME = 'a b<&"#{0}](x)\uffff\x1b.fatbin'


@pytest.fixture
def check(tmp_path):
    """sm_70 and sm_75 fail, sm_80 runs, sm_90 compiles PTX, and sm_130 is not known."""
    made_up.fatbin(tmp_path / ODD_NAME, "sm_80 compute_80")

    def report(form, gpus, *options):
        process = run("check", ODD_NAME, "--gpu", gpus, "--format", form, *options, cwd=tmp_path)
        if form == "sarif":
            return process.returncode, json.loads(process.stdout)["runs"][0]
        return process.returncode, ElementTree.fromstring(process.stdout)

    return report


def levels(log):
    return [(r["ruleId"], r["level"]) for r in log["results"]]


def test_sarif_has_an_error_for_what_stops_the_gate(check):
    status, log = check("sarif", "T4,A100,H100")
    assert (status, levels(log)) == (
        1,
        [("no-kernel-image", "error"), ("needs-jit", "warning")],
    )
    assert [rule["id"] for rule in log["tool"]["driver"]["rules"]] == [
        "no-kernel-image",
        "needs-jit",
    ]
    assert levels(check("sarif", "H100", "--fail-on=jit")[1]) == [("needs-jit", "error")]
    status, log = check("sarif", "13.0")
    assert (status, log["results"][0]["level"]) == (3, "error")
    status, log = check("sarif", "A100")
    assert (status, log["results"]) == (0, [])


def test_sarif_waivers(check):
    status, log = check("sarif", "T4", "--ignore=no-kernel-image", "--ignore=needs-jit")
    assert (status, levels(log)) == (0, [])
    (notification,) = log["invocations"][0]["toolConfigurationNotifications"]
    assert "needs-jit" in notification["message"]["text"]


def test_each_sarif_result_has_a_fingerprint_that_lasts(check):
    def fingerprints(gpus):
        return [
            r["partialFingerprints"]["primaryLocationLineHash"]
            for r in check("sarif", gpus)[1]["results"]
        ]

    both = fingerprints("T4,H100")
    assert len(set(both)) == 2 and fingerprints("T4") == both[:1]


def test_sarif_names_stay_text(check):
    (result,) = check("sarif", "T4")[1]["results"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert unquote(uri) == ODD_NAME and not set(uri) & set(' <"#{')
    message = result["message"]["text"]
    assert "{0}" in message.format() and "](" not in message and "T4" in message


def test_junit(check):
    status, top = check("junit", "T4,A100,H100,13.0", "--ignore=wrong-cpu")
    cases = [(case.get("name"), [part.tag for part in case]) for case in top.iter("testcase")]
    assert (status, cases) == (
        1,
        [
            ("T4 (sm_75)", ["failure"]),
            ("A100 (sm_80)", []),
            ("H100 (sm_90)", ["system-out"]),
            ("sm_130", ["error"]),
            ("wrong-cpu", ["skipped"]),
        ],
    )
    assert [top.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("5111")
    assert top[0].get("name") == ODD_NAME.replace("\uffff\x1b", r"\xef\xbf\xbf\x1b")
    failure = top.find(".//failure")
    assert "no code for sm_75" in failure.get("message") and "  fix  " in failure.text
    assert check("junit", "H100", "--fail-on=jit")[1].find(".//failure").get("type") == "jit"
