"""A real venv with made-up packages, and `gpuvet run` in it."""

import json
import subprocess
import sys
from typing import NamedTuple

import made_up
from command import GPUVET, assert_follows_schema, errors
from made_up_environment import Environment

A100 = ("--gpu", "A100", "--driver", "580")
MODULE_SOURCE = """
void *PyModule_Create2(void *, int);
static struct { long head[5]; const char *name; long rest[7]; } module = {{1}, "NAME", {0, -1}};
void *PyInit_NAME(void) { return PyModule_Create2(&module, 3); }
"""


class Traced(NamedTuple):
    status: int
    stdout: str
    stderr: str
    report: dict

    @property
    def findings(self):
        return self.report["results"][0]["findings"]

    @property
    def errors(self):
        return errors(self.report["results"][0])

    @property
    def cause(self):
        """The rule, package and message of the finding that comes first."""
        return tuple(self.findings[0][key] for key in ("rule", "package", "message"))


def variables(home, **more):
    return {"PATH": "/usr/bin:/bin", "HOME": str(home), "TMPDIR": str(home), **more}


def trace(home, *command, options=A100, env=None, **settings):
    report = home / "report.json"
    report.unlink(missing_ok=True)
    done = subprocess.run(
        [GPUVET, "run", *options, "-o", report, "--", *command],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=120,
        cwd=home,
        env=variables(home, **env or {}),
        **settings,
    )
    assert report.exists(), done.stderr
    parsed = json.loads(report.read_text())
    assert_follows_schema("run", parsed)
    return Traced(done.returncode, done.stdout, done.stderr, parsed)


class Venv(Environment):
    def __init__(self, home, python=sys.executable):
        self.home, self.prefix = home, home / "venv"
        subprocess.run([python, "-m", "venv", "--without-pip", self.prefix], check=True)
        self.python = self.prefix / "bin" / "python"
        (self.site,) = self.prefix.glob("lib/python*/site-packages")

    def module(self, name, *targets, source="", **options):
        """An extension module that Python really imports."""
        source += MODULE_SOURCE.replace("NAME", name.rpartition("/")[2])
        return self.library(f"{name}.abi3.so", *targets, source=source, **options)

    def package(self, name, version, source, *files, **options):
        self.record(name, version, self.text(f"{name}/__init__.py", source), *files, **options)

    def run(self, code, **options):
        script = made_up.write(self.home / "main.py", code)
        return trace(self.home, self.python, "-B", script, **options)
