"""The man page and the completion agree with the help, as groff and the real shells read them."""

import contextlib
import os
import pty
import re
import shlex
import subprocess
import tty
from pathlib import Path

import pytest

from command import GPUVET, ROOT, document, refusal, run

MANUAL = Path(GPUVET).absolute().parent / "manual"
COMMANDS = re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.MULTILINE)
HELP = {command: run(command, "--help").stdout for command in COMMANDS}
OPTIONS = {
    command: re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)
    for command, text in HELP.items()
}

# What is typed before the tab key, and the last word after it.
COMPLETIONS = {
    "insp": "inspect",
    "--vers": "--version",
    "check --min": "--min-driver",
    "check --format ma": "markdown",
    "check --format=ma": "--format=markdown",
    "check --gpu=A100 --gp": "--gpu",
    "find --format te": "te",  # text or tensorflow
    "find --format sh": "shell",
    "find cuda tensorr": "tensorrt",
    "stamp --dialect pyt": "pytorch",
    "stamp -o som": "some file.whl",
    "explain no-ker": "no-kernel-image",
    "check --ignore needs": "needs-jit",
    "check som": "some file.whl",
    "check --strict som": "some file.whl",
    "check --on=som": "--on=some file.whl",
    "diff stamp som": "some file.whl",
    "check --driver som": "som",
    "check --root fol": "folder",
    "check --root som": "som",
    "devices som": "som",
}
# Each option, from all but its last letter. Those that begin another have no one answer.
for command, names in OPTIONS.items():
    for name in names:
        if sum(other.startswith(name[:-1]) for other in names) == 1:
            COMPLETIONS[f"{command} {name[:-1]}"] = name

SHELLS = {
    "bash": (["bash", "--norc", "-i"], f"source {shlex.quote(str(MANUAL))}/gpuvet"),
    "zsh": (
        ["zsh", "-f", "-i"],
        f"fpath=({shlex.quote(str(MANUAL))} $fpath); autoload compinit; compinit -u -D",
    ),
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work" / "folder").mkdir(parents=True)
    (tmp_path / "work" / "some file.whl").touch()
    return tmp_path / "work"


def settings(folder):
    return {"PATH": os.environ["PATH"], "HOME": str(folder.parent), "TERM": "xterm"}


def type_into(command, keys, folder):
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    terminal = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    command = ["timeout", "-sKILL", "120", *command]
    with subprocess.Popen(
        command, cwd=folder, env=settings(folder), start_new_session=True, **terminal
    ):
        os.close(theirs)
        os.write(ours, keys.encode())
        with contextlib.suppress(OSError):  # which is how a terminal ends
            while os.read(ours, 65536):
                pass
    os.close(ours)


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_key(folder, shell):
    command, setup = SHELLS[shell]
    lines = [setup, 'gpuvet() { printf "%s\\n" "${@: -1}" >> ../completed; }']
    lines += [f"gpuvet {typed}\t" for typed in COMPLETIONS]
    type_into(command, "\n".join([*lines, "exit\n"]), folder)
    words = [word.rstrip("/=") for word in (folder.parent / "completed").read_text().splitlines()]
    assert dict(zip(COMPLETIONS, words)) == COMPLETIONS


def offered_by_fish(folder, lines):
    script = 'source $argv[1]; for line in $argv[2..-1]; complete -C "gpuvet $line"; echo .; end'
    command = ["fish", "--no-config", "-c", script, "--", MANUAL / "gpuvet.fish", *lines]
    output = subprocess.check_output(command, cwd=folder, env=settings(folder), text=True)
    return [
        [offer.split("\t")[0].rstrip("/") for offer in offers.splitlines()]
        for offers in re.split(r"^\.\n", output, flags=re.MULTILINE)[:-1]
    ]


def test_fish(folder):
    words = {}
    for typed, offers in zip(COMPLETIONS, offered_by_fish(folder, COMPLETIONS)):
        begun = typed.split()[-1]
        offers = [offer for offer in offers if offer.startswith(begun)]  # it adds near misses
        words[typed] = os.path.commonprefix(offers) or begun
    assert words == COMPLETIONS


def test_every_command_rule_and_component_is_offered(folder):
    commands, rules, components = offered_by_fish(folder, ["", "explain ", "find "])
    assert set(commands) == set(COMMANDS)
    assert set(rules) == {rule["rule"] for rule in document("explain")["rules"]}
    known = refusal("find", "nothing").strip().partition("these are known: ")[2].split(", ")
    assert set(known) <= set(components)


@pytest.mark.parametrize(
    "words",
    [
        ["check", ROOT / "examples/saxpy.fatbin", "--gpu=A100", "--cpu"],
        ["check", ROOT / "examples/saxpy.fatbin", "--gpu=A100", "--fail-on"],
        ["stamp", "--version=1", "--with=none", "-oout", "--format"],
        ["stamp", "--version=1", "--with=none", "-oout", "--format=json", "--dialect"],
    ],
)
def test_what_is_offered_is_accepted(folder, words):
    (choices,) = offered_by_fish(folder, [f"{words[0]} {words[-1]} "])
    assert {run(*words, choice, cwd=folder).returncode for choice in choices} == {0}


def test_man_page_says_all_that_the_help_says():
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", MANUAL / "gpuvet.1"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert process.stderr == ""
    page = " ".join(process.stdout.split())
    assert run("--version").stdout.strip() in page
    assert len(HELP) >= 9
    for text in HELP.values():
        for line in text.removeprefix("Usage: ").splitlines():
            assert " ".join(line.split()) in page
