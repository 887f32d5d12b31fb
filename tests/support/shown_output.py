"""The manual's `console` blocks: commands, and what they print.

A line of `...` stands for any lines.
A block after `<!-- case: NAME -->` needs that environment of tests/real/cases.
"""

import re
import shlex

import pytest

from command import ROOT, STATUS_OF

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:<!-- case: (\S+) -->\n)?```console\n(.*?)```", re.DOTALL)


def sessions(real):
    return [
        pytest.param(page.stem, case, block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, (case, block) in enumerate(BLOCK.findall(page.read_text()))
        if bool(case) == real
    ]


def steps(block):
    assert block.startswith("$ ")
    found = re.findall(r"^\$ (.*)\n((?:(?!\$).*\n)*)", block, re.MULTILINE)
    return [(shlex.split(command), shown) for command, shown in found]


def assert_shows(process, shown):
    """The exit status must be that of the verdict which is shown first, if there is one."""
    lines = [
        r"(?:.*\n)+" if line == "...\n" else re.escape(line) for line in shown.splitlines(True)
    ]
    assert re.fullmatch("".join(lines), process.stdout), process.stdout + process.stderr
    assert process.returncode == STATUS_OF.get(shown.split()[0], 0)
