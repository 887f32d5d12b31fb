"""The cases of cases/*.toml: real environments, healthy and broken as people reported them.

Each is one test, so that it is built once: `check`, the plan against a record, and `run`. Where the
first error's fix is a command, that is carried out on a copy, and the oracle must then pass.
`-k healthy` picks a table, and `-rP` shows figures.
"""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

import cases
from command import ROOT, document
from inside_case import inside
from packages import fetch
from real_runs import plan_against_record, python_in, traced_oracle

PASSES = "runs|jit"


def answer_to(check, folder, home, *options):
    arguments = [folder / check["on"], *shlex.split(check["args"]), *options]
    return document("check", *arguments, **inside(folder, check["on"].split("/")[0], home))


def is_of_environment(check):
    return "/" not in check["on"] and "--build" not in check["args"]


def plain(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def findings_in(answer):
    return [finding for result in answer["results"] for finding in result["findings"]]


def wrong_verdict(check, answer):
    if answer["verdict"] not in check["verdict"].split("|"):
        messages = [f["message"] for f in findings_in(answer) if f["severity"] == "error"]
        yield f"{answer['verdict']}, not {check['verdict']}: {messages[:3]}"


def wrong_details(check, answer, folder):
    def say(pattern, findings):
        return re.search(pattern, json.dumps(findings).replace(str(folder), ""), re.IGNORECASE)

    findings = findings_in(answer)
    judged = {plain(each["name"]) for result in answer["results"] for each in result["packages"]}
    if "names" in check and not say(
        check["names"], [f for f in findings if f["severity"] != "note"]
    ):
        yield f"no error or warning names /{check['names']}/"
    if "never" in check and say(check["never"], findings):
        yield f"a finding says /{check['never']}/"
    if "listed" in check and plain(check["listed"]) not in judged:
        yield f"{check['listed']} has no verdict"
    if "unlisted" in check and plain(check["unlisted"]) in judged:
        yield f"{check['unlisted']} is taken for a GPU package"


def driver_folder():
    return fetch("compat-13.2") / "cuda-compat"


def copy_to_mend(folder, state):
    """Of hard links, which uv replaces and does not write to."""
    subprocess.run(["cp", "-alH", folder / state, folder / "mended"], check=True)
    variables = folder / f"{state}.env"
    text = variables.read_text() if variables.exists() else ""
    (folder / "mended.env").write_text(text.replace(f"{folder}/{state}/", f"{folder}/mended/"))


def paste(command, folder, downloads):
    """What it exports is kept for the oracle."""
    env = {**os.environ, **cases.uv_variables(downloads), "VIRTUAL_ENV": str(folder / "mended")}
    script = f'. ./mended.env\n{command} || exit\necho "export LD_LIBRARY_PATH=$LD_LIBRARY_PATH"'
    done = subprocess.run(["sh", "-c", script], cwd=folder, env=env, capture_output=True, text=True)
    with (folder / "mended.env").open("a") as variables:
        variables.write(done.stdout)
    return done


def fix_that_fails(case, check, folder, home, downloads):
    copy_to_mend(folder, check["on"])
    try:
        answer = answer_to({**check, "on": "mended"}, folder, home)
        fixes = [f["fix"] for f in findings_in(answer) if f["severity"] == "error"]
        if not fixes or not re.match("uv pip |export |unset ", fixes[0] or ""):
            print(f"no command: {fixes[:1]}")
            return
        done = paste(fixes[0], folder, downloads)
        if done.returncode == 0:
            done = python_in(case, folder, "mended", home, driver_folder(), "oracle.py")
        print(f"the fix {'fails' if done.returncode else 'works'}: {fixes[0]}")
        if done.returncode:
            yield f"after `{fixes[0]}`: {done.stderr[-500:]}"
    finally:
        shutil.rmtree(folder / "mended")


@pytest.fixture(scope="module")
def downloads():
    with cases.download_folder() as folder:
        yield folder


@pytest.fixture(scope="module")
def only_frameworks(tmp_path_factory):
    """Profiles for no package, in place of each built-in one that is no framework's.

    The folders of the vendors' wheels stay, since the frameworks' profiles refer to them.
    """
    folder = tmp_path_factory.mktemp("profiles")
    for path in ROOT.glob("profiles/*.json"):
        profile = json.loads(path.read_text())
        if "module" not in profile:
            kept = {key: profile[key] for key in ("name", "library_folders") if key in profile}
            empty = {**kept, "packages": ["-"], "sources": ["none"]}
            (folder / path.name).write_text(json.dumps(empty))
    return folder


@pytest.mark.parametrize("name", cases.CASES, ids=lambda n: f"{cases.CASES[n]['table']}-{n}")
def test_case(name, downloads, only_frameworks, tmp_path):
    case, faults = cases.CASES[name], []
    checks = cases.checks_by_reading(case)
    with cases.built(name, downloads) as folder:
        for check in checks:
            answer = answer_to(check, folder, tmp_path)
            found = [*wrong_verdict(check, answer), *wrong_details(check, answer, folder)]
            if case["table"] == "healthy":
                answer = answer_to(check, folder, tmp_path, "--profiles", only_frameworks)
                found += [f"with fewer profiles: {text}" for text in wrong_verdict(check, answer)]
            faults += [f"{check['on']} {check['args']}: {text}" for text in found]
        of_environments = [check for check in checks if is_of_environment(check)]
        passing = {check["on"] for check in of_environments if check["verdict"] == PASSES}
        for state in sorted(passing) if "oracle" in case else ():
            faults += plan_against_record(case, folder, state, tmp_path, driver_folder())
        for check in filter(is_of_environment, case["checks"] if "oracle" in case else ()):
            answer, check = traced_oracle(case, check, folder, tmp_path, driver_folder())
            found = [*wrong_verdict(check, answer), *wrong_details(check, answer, folder)]
            faults += [f"run on {check['on']} {check['args']}: {text}" for text in found]
        failing = [check for check in of_environments if "fails" in check["verdict"]]
        if failing and "oracle" in case:
            faults += fix_that_fails(case, failing[0], folder, tmp_path, downloads)
    if "missed" in case:
        assert faults, "this is no longer missed"
        pytest.xfail(case["missed"])
    assert not faults, "\n".join(faults)
