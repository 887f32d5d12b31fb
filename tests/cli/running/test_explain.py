import json
import shlex
import textwrap

import pytest

from command import ROOT, document, outcome, refusal, run
from made_up_modules import add_module, with_runtime


def rules_for(*words, **options):
    return [item["rule"] for item in document("explain", *words, **options)["rules"]]


def test_every_rule_is_described_and_its_symptom_leads_back_to_it():
    rules = document("explain")["rules"]
    without_whole_error = (
        "needs-jit",
        "driver-symbol-missing",
        "known-failure",
        "not-traced",
        "program-failed",
        "static-program",
        "wheel-unknown",
        "compiler-unread",
        "not-built",
        "python-unread",
        "import-raises",
    )
    for rule in rules:
        assert all(rule.values())
        assert rules_for(rule["rule"].upper()) == [rule["rule"]]
        assert f"`{rule['rule']}`" in (ROOT / "docs" / "rules.md").read_text()
        if rule["rule"] not in without_whole_error:
            assert rule["rule"] in rules_for(rule["symptom"])


@pytest.mark.parametrize(
    ("error", "rule"),
    [
        (
            "RuntimeError: CUDA error: no kernel image is available\r\nfor execution",
            "no-kernel-image",
        ),
        ("cudaErrorNoKernelImageForDevice", "no-kernel-image"),
        ("CUDA_ERROR_UNSUPPORTED_PTX_VERSION", "ptx-too-new"),
        ("CUDA error: device kernel image is invalid", "compression-too-new"),
        ("The NVIDIA driver on your system is too old (found version 12070)", "driver-too-old"),
        ("Error 803: system has unsupported display driver", "driver-mismatch"),
        ("cuInit failed with error 34", "driver-stub"),
        ("222", "ptx-too-new"),
        ("_C.abi3.so: undefined symbol: cuTensorMapEncodeTiled", "driver-symbol-missing"),
        ("undefined symbol: cublasLtHSHMatmulAlgoInit", "symbol-missing"),
        ("libcudart.so.11.0: cannot open shared object file", "library-missing"),
        ("version `GLIBCXX_3.4.30' not found", "symbol-version-missing"),
        ("Target GPU SM 70 is not supported by this TensorRT release", "library-dropped-gpu"),
    ],
)
def test_errors(error, rule):
    assert rules_for(error)[0] == rule
    assert rules_for(*error.split())[0] == rule
    assert (
        rules_for(
            "-", input=f"Traceback:\n  File x, line 209\n{error}\n" if len(error) > 3 else error
        )[0]
        == rule
    )


def test_text():
    assert run("explain", "needs-jit").stdout.startswith("needs-jit: the driver must compile PTX")


def test_unknown_text():
    assert "gpuvet explain" in refusal("explain", "out of cheese at line 209")


def test_lines_of_the_common_tools():
    rows = (ROOT / "tests/fixtures/errors/lines.tsv").read_text().splitlines()[1:]
    expected = {line: rule for rule, line in (row.split("\t") for row in rows)}
    answers = {line: run("explain", "-", "--json", input=line).stdout for line in expected}
    found = {k: json.loads(v)["rules"][0]["rule"] if v else "none" for k, v in answers.items()}
    assert found == expected


def traceback(site, *lines):
    frame = f'  File "{site}/demo/__init__.py", line 3, in <module>\n'
    code = '    warn("Failed to find C compiler") if slow else load()\n'
    return "Traceback (most recent call last):\n" + frame + code + "\n".join(lines) + "\n"


SITE = "/opt/venv/lib/python3.11/site-packages"
NOISE = (
    "2025-01-07 10:11:12.5: W dso_loader.cc:64] Could not load dynamic library 'libnvinfer.so.7'\n"
)
CAUSE = "main.c:5:10: fatal error: Python.h: No such file or directory"
WRAPPER = "RuntimeError: Error building extension 'demo'"


@pytest.mark.parametrize("prefix", ["", "[rank0]: ", "\033[36m(Worker pid=7)\033[0m "])
def test_the_line_that_matters(prefix):
    text = NOISE + CAUSE + "\n" + traceback(SITE, WRAPPER)
    answer = document("explain", "-", input=textwrap.indent(text, prefix))
    assert answer["line"].endswith(CAUSE) and "\033" not in answer["line"]
    assert (answer["rules"][0]["rule"], answer["check"]) == (
        "compiler-missing",
        "gpuvet check /opt/venv",
    )


def test_neither_quoted_code_nor_a_warning_explains_another_exception():
    assert rules_for("-", input=NOISE) == ["library-missing"]
    assert "neither" in refusal("explain", "-", input=NOISE + traceback(SITE, "KeyError: 'ids'"))


@pytest.mark.parametrize(
    ("text", "command"),
    [
        (WRAPPER, "gpuvet check"),
        ("operator torchvision::nms does not exist", "gpuvet check --package torchvision"),
        (
            traceback("/usr/lib/python3/dist-packages", WRAPPER),
            "gpuvet check /usr/lib/python3/dist-packages",
        ),
        (traceback("/a;b/lib/python3.9/site-packages", WRAPPER), "gpuvet check '/a;b'"),
        (
            "./app: /lib/libc.so.6: version `GLIBC_2.38' not found (required by ./app)",
            "gpuvet check ./app",
        ),
        ("unsatisfied condition: cuda>=12.8", "docker save IMAGE | gpuvet check -"),
        ("OSError: [WinError 126] The specified module could not be found.", None),
    ],
    ids=range(7),
)
def test_which_check_to_run(text, command):
    assert document("explain", "-", input=text)["check"] == command
    assert (command or "Windows") in run("explain", "-", input=text).stdout


def test_the_check_that_it_names_finds_the_cause(tmp_path):
    env = with_runtime(tmp_path / "venv")
    module = add_module(env, "sm_70", init="from . import _C\n")
    error = "RuntimeError: CUDA error: no kernel image is available for execution on the device"
    answer = document("explain", "-", input=traceback(module.parent.parent, error))
    (result,) = document(*shlex.split(answer["check"])[1:], "--gpu", "H100")["results"]
    assert outcome(result) == f"fails {answer['rules'][0]['rule']}"


def test_error_802_points_to_the_fabric_manager():
    for text in ("CUDA error: system not yet initialized", "cuInit failed with error 802"):
        assert "fabric manager" in document("explain", text)["note"]


FRAMES = {
    "notebook": "File {}/peft/tuners.py:12, in load(x)\n---> 12 from transformers import A\n",
    "pytest": "{}/peft/tuners.py:12: in <module>\n    from transformers import A\nE   ",
    "unindented": 'File "{}/peft/tuners.py", line 12, in <module>\nfrom transformers import A\n',
}


@pytest.mark.parametrize("form", FRAMES)
def test_both_packages_are_named_however_the_traceback_was_printed(form):
    error = f"ImportError: cannot import name 'A' from 'transformers' ({SITE}/transformers/a.py)"
    blame = document("explain", "-", input=FRAMES[form].format(SITE) + error)["blame"]
    assert (blame["user"]["name"], blame["provider"]["name"]) == ("peft", "transformers")
