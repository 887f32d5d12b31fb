"""Runs the gpuvet command for the tests."""

import functools
import json
import os
import subprocess
from pathlib import Path

import jsonschema

ROOT = Path(__file__).parents[2]
GPUVET = os.environ.get("GPUVET", str(ROOT / "build" / "gpuvet"))
FIXTURES = ROOT / "tests" / "fixtures" / "built"
SHARED_DATA = ROOT.parent / "shared" / "data"

STATUS_OF = {"runs": 0, "jit": 0, "partial": 1, "fails": 1, "cpu-only": 1, "unknown": 3}
SANITIZER_STATUS = 99


@functools.cache
def is_sanitized():
    return b"__asan_init" in Path(GPUVET).read_bytes()


def closed(schema):
    """The published schemas allow keys that later releases add. Ours must all be described."""
    return {"additionalProperties": False, **schema} if "required" in schema else schema


@functools.cache
def validator(name):
    text = (ROOT / "schemas" / f"{name}.json").read_text()
    return jsonschema.Draft202012Validator(json.loads(text, object_hook=closed))


def assert_follows_schema(name, parsed):
    faults = [
        f"{list(fault.path)}: {fault.message}" for fault in validator(name).iter_errors(parsed)
    ]
    assert not faults, faults[:5]


def run(*arguments, env=None, prefix=(), timeout=300, **options):
    """Only `env` reaches the command, so that this machine's settings change nothing."""
    sanitizers = dict.fromkeys(["ASAN_OPTIONS", "UBSAN_OPTIONS"], f"exitcode={SANITIZER_STATUS}")
    sanitizers["ASAN_OPTIONS"] += ":verify_asan_link_order=0"  # some tests set LD_PRELOAD
    process = subprocess.run(
        [*prefix, GPUVET, *map(os.fspath, arguments)],
        capture_output=True,
        text=True,
        timeout=timeout,
        env={**sanitizers, **(env or {})},
        **options,
    )
    assert process.returncode in (0, 1, 2, 3), process.stderr
    return process


def document(*arguments, **options):
    process = run(*arguments, "--json", **options)
    assert process.returncode != 2, process.stderr
    parsed = json.loads(process.stdout)
    assert_follows_schema(arguments[0], parsed)
    if "verdict" in parsed:
        assert process.returncode == STATUS_OF[parsed["verdict"]]
    return parsed


def refusal(*arguments, **options):
    """The message of a command that must end with status 2."""
    process = run(*arguments, **options)
    assert (process.returncode, process.stdout) == (2, "")
    return process.stderr


def inspect_file(path, *options):
    (file,) = document("inspect", path, *options)["files"]
    return file


def check(path, gpu, driver=None, *options):
    """The one result for the file or folder itself, without what it links."""
    options += ("--driver", driver) if driver else ()
    (result,) = document("check", path, "--no-deps", "--gpu", gpu, *options)["results"]
    return result


def errors(result):
    return [f for f in result["findings"] if f["severity"] == "error" and not f["ignored"]]


def outcome(result):
    """The verdict, and then the rule of each error."""
    return " ".join([result["verdict"], *sorted(finding["rule"] for finding in errors(result))])
