"""Whatever a name holds, it stays text in every command and format."""

import json
import re
import subprocess
import unicodedata
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import hostile
import made_up
import made_up_installs
from command import document, refusal, run
from hostile import name
from made_up_environment import Environment

PLACES = [
    *("folder", "file", "soname", "section", "needed", "symbol", "damaged", "object", "kernel"),
    *("package", "version", "member", "wheel", "conda", "layer", "variable", "condition"),
    *("gpu", "uuid", "host", "source", "live", "prefix", "typed", "output"),
    *("stamp-name", "stamp-version", "stamp-commit", "stamp-key", "stamp-value"),
]
BIDI_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
OUR_TAGS = "html meta style title h1 h2 h3 span div table thead tbody tr th td small a details"
OUR_TEXT_TAGS = "summary pre p code dl dt dd"


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """By format. run() decodes strictly, so all of it is UTF-8."""
    top = tmp_path_factory.mktemp("hostile")
    live = [(("devices",), []), (("machine",), [])]
    env, found = hostile.driver(top), {}
    for arguments, formats in hostile.commands(top) + live:
        choices = {"text": (), "json": ("--json",), **{f: ("--format", f) for f in formats}}
        choices = [*choices.items(), *[("text", ("--verbose",))] * (arguments[0] == "check")]
        for form, options in choices:
            process = run(*arguments, *options, env=env)
            assert process.stdout, process.stderr
            found.setdefault(form, []).append(process.stdout)
            found.setdefault("stderr", []).append(process.stderr)
    return found


def assert_plain(text):
    for character in set(text) - {"\n"}:
        assert unicodedata.category(character) not in ("Cc", "Zl", "Zp"), text
        assert unicodedata.bidirectional(character) not in BIDI_CONTROLS, text
    assert not re.search(r"(?m)^\s*forged", text)


def test_nothing_controls_the_terminal(outputs):
    for texts in outputs.values():
        for text in texts:
            assert_plain(text)


def test_json_is_valid_and_keeps_every_name(outputs):
    text = json.dumps([json.loads(text) for text in outputs["json"]], ensure_ascii=False)
    start = json.dumps(hostile.TERMINAL[:6], ensure_ascii=False).strip('"')
    assert [place for place in PLACES if f"{place}-{start}" not in text] == []
    assert json.dumps(r"forged" + "\n" + r"\xff\xc0\x9b").strip('"') in text


def test_text_shows_what_it_escapes(outputs):
    text = "".join(outputs["text"])
    absent = [place for place in PLACES if rf"{place}-\x1b]0;x\x07" not in text]
    assert absent == ["soname", "uuid"]  # only the JSON has these
    assert r"pasted-\xc2\x9b" in text  # a paste loses a terminal's own sequences
    assert "CUDA_VISIBLE_DEVICES=\"$(printf 'visible" in " ".join(text.split())


def test_html_has_only_our_own_markup(outputs):
    tags, words = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = words.append
    parser.feed(*outputs["html"])
    assert {tag for tag, _ in tags} <= {*OUR_TAGS.split(), *OUR_TEXT_TAGS.split()}
    assert "x1b" not in str(tags)
    assert "".join(words).count(hostile.MARKUP) > 10


def test_sarif_and_junit_are_well_formed(outputs):
    assert len(json.loads(*outputs["sarif"])["runs"][0]["results"]) > 5
    top = ElementTree.fromstring(*outputs["junit"])
    tags = {"testsuites", "testsuite", "testcase", "failure", "error", "system-out"}
    assert {element.tag for element in top.iter()} <= tags
    assert hostile.MARKUP in top[0].get("name")


def test_markdown_has_only_our_own_markup(outputs):
    table, fence, block = re.split(r"(?m)^(`+)text$", *outputs["markdown"])
    assert block.count(fence) == 1
    assert block.endswith(f"\n{fence}\n")
    assert table.replace("\\", "").count(hostile.MARKUP) > 5
    bare = re.sub(r"\\.|&emsp;|\*\*[a-z-]+\*\*(?= \|)", "", table)
    assert not re.search(r"[<>&`*\[\]]|www\.", bare)
    assert len({row.count("|") for row in bare.splitlines() if row.startswith("|")}) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        (name("a"),),
        ("check", f"--{name('a')}"),
        ("check", name("a"), "--gpu", "A100"),
        ("check", ".", "--gpu", name("a")),
        ("check", ".", "--gpu", "A100", "--ignore", name("a")),
        ("find", name("a")),
        ("show", name("a")),
        ("stamp", "--wheel", name("a")),
        ("explain", name("a")),
    ],
    ids=lambda arguments: "",
)
def test_refusals(arguments):
    message = refusal(*arguments)
    assert_plain(message)
    assert r"a-\x1b" in message


def words_from(shell, command, folder):
    """What a real shell makes of it. A program that it would run prints its arguments instead."""
    programs = "".join(f"{p}() {{ printf '%s\\0' \"$@\"; }}\n" for p in ("pip", "patchelf"))
    printed = subprocess.check_output([shell, "-c", programs + command], cwd=folder)
    assert not (folder / "run").exists()
    return printed.decode(errors="surrogateescape").split("\0")[:-1]


def fix_for(rule, *arguments):
    """As the terminal shows it, which is what people copy."""
    arguments = ("check", *arguments, "--gpu", "A100")
    (result,) = document(*arguments)["results"]
    (fix,) = {finding["fix"] for finding in result["findings"] if finding["rule"] == rule}
    assert fix in run(*arguments).stdout
    return fix


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("package", [name("a", hostile.ONE_LINE), "--index-url=x"], ids=["a", "b"])
def test_a_command_that_names_a_package(tmp_path, shell, package):
    fix = fix_for("library-missing", hostile.package(tmp_path, package))
    *options, spec = words_from(shell, fix, tmp_path)
    assert spec == f"{package}=={name('version', hostile.ONE_LINE + hostile.NOT_UTF8)}"
    assert (options[-1] == "--") == package.startswith("-")


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("folder", [name("a").replace(";", ""), hostile.SHELL], ids=["a", "b"])
def test_a_command_that_names_a_folder(tmp_path, shell, folder):
    environment = Environment(tmp_path / "venv")
    environment.library("demo/_C.so", "sm_80", links=["libcudart.so.12"])
    made_up_installs.shared(environment.site / folder, "libcudart.so.12")
    command = fix_for("library-missing", environment.prefix) + '; pip "$LD_LIBRARY_PATH"'
    assert words_from(shell, command, tmp_path) == [str(environment.site / folder)]


@pytest.mark.parametrize(("shell", "ending"), [("sh", ""), ("bash", "\n\n")])
def test_variables_for_a_shell(tmp_path, shell, ending):
    prefix = tmp_path / (name("a") + ending)
    made_up_installs.runtime(prefix, "12.4.127")
    script = run("find", "--path", prefix, "--format", "shell").stdout
    assert words_from(shell, script + 'pip "$CUDA_HOME"', tmp_path) == [str(prefix)]


def test_variables_for_cmake(tmp_path):
    prefix = hostile.installs(tmp_path)
    script = run("find", "--path", prefix, "--format", "cmake").stdout
    made_up.write(tmp_path / "script", script + 'file(WRITE out "${CUDA_HOME}")')
    subprocess.run(["cmake", "-P", "script"], cwd=tmp_path, check=True)
    assert (tmp_path / "out").read_bytes() == bytes(prefix)
