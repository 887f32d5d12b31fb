"""Asks probe.c about functions that have no command of their own."""

import subprocess
from pathlib import Path

from command import GPUVET

PROBE = Path(GPUVET).parent / "tests" / "probe"


def ask(question, cases):
    """One answer for each tuple of arguments."""
    text = "".join("\t".join([question, *map(str, case)]) + "\n" for case in cases)
    process = subprocess.run([PROBE], input=text, capture_output=True, text=True, check=True)
    answers = process.stdout.splitlines()
    assert len(answers) == len(cases)
    return answers


def assert_answers(question, expected):
    """`expected` maps each tuple of arguments to its answer."""
    answers = zip(expected.items(), ask(question, expected), strict=True)
    wrong = [(case, wanted, given) for (case, wanted), given in answers if wanted != given]
    assert not wrong, (len(wrong), sorted(wrong, key=lambda row: len(str(row)))[:8])
