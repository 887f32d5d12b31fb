"""Whatever was released stays. tests/released.txt lists it: lines are added, and never changed."""

import inspect
import json
import re
import subprocess
from pathlib import Path

import pytest

import made_up
import python_package
import write_schemas
from command import GPUVET, ROOT, assert_follows_schema, document, run

HEADER = re.sub(r"/\*.*?\*/", "", (ROOT / "include/gpuvet.h").read_text(), flags=re.DOTALL)


def symbols():
    library = Path(GPUVET).with_name("libgpuvet.so")
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    yield from (f"symbol {name}" for name in re.findall(r" [^A] (\S+)", listing))
    headers = subprocess.check_output(["objdump", "-p", library], text=True)
    yield "soname " + re.search(r"SONAME +(\S+)", headers)[1]


def prototypes():
    for line in re.findall(r"^\w[^;{}]*?gpuvet_\w+\([^;]*\);", HEADER, re.MULTILINE):
        yield "function " + " ".join(line.split())


def numbers(folder):
    """The value of each constant and the place of each field, as the compiler has them."""
    shown = {f"constant {name}": name for name in re.findall(r"(GPUVET_\w+) =", HEADER)}
    for body, struct in re.findall(r"typedef struct \{(.*?)\} (\w+);", HEADER, re.DOTALL):
        for field in re.findall(r"(\w+)(?:[,;]|\)\(.*)", body):
            shown[f"field {struct}.{field}"] = f"offsetof({struct}, {field})"
    calls = "".join(f'printf("{name} %d\\n", (int){value});' for name, value in shown.items())
    source = f"#include <gpuvet.h>\n#include <stdio.h>\nint main(void) {{ {calls} }}"
    program = made_up.compile_c(folder / "numbers", source, f"-I{ROOT}/include")
    return subprocess.check_output([program], text=True).splitlines()


def options():
    for command in re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.MULTILINE):
        for line in re.findall(r"^  (?:-\w, )?--[\w-]+", run(command, "--help").stdout, re.M):
            yield from (f"option {command} {name}" for name in re.findall(r"-[\w-]+", line))
    yield from (f"rule {rule['rule']}" for rule in document("explain")["rules"])


def keys(path, schema):
    for name, value in schema.get("properties", {}).items():
        kind = value.get("type") or value.get("enum") or [str(value["const"])]
        yield f"key {path}.{name} {kind if isinstance(kind, str) else '|'.join(kind)}"
        yield from keys(f"{path}.{name}", value)
    for inner, mark in (("items", "[]"), ("additionalProperties", "{}")):
        if schema.get(inner):
            yield from keys(path + mark, schema[inner])


def python_names(gpuvet):
    for name in gpuvet.__all__:
        value = getattr(gpuvet, name)
        yield f"python {name}"
        if inspect.isfunction(value):
            yield from (f"python {name}({word})" for word in inspect.signature(value).parameters)
    for name, value in inspect.getmembers(gpuvet.results):
        if getattr(value, "__module__", "").startswith(gpuvet.results.__name__):
            yield f"python results.{name}"


@pytest.fixture(scope="module")
def present(tmp_path_factory):
    folder = tmp_path_factory.mktemp("surface")
    gpuvet = python_package.imported_from(python_package.install(folder))
    lines = {*symbols(), *prototypes(), *numbers(folder), *options(), *python_names(gpuvet)}
    for path in ROOT.glob("schemas/*.json"):
        lines.update(keys(path.stem, json.loads(path.read_text())))
    return lines


RELEASED = set((ROOT / "tests/released.txt").read_text().splitlines())


def test_nothing_released_is_gone_or_changed(present):
    assert sorted(RELEASED - present) == []


def test_nothing_is_added_by_accident(present):
    assert sorted(present - RELEASED) == [], "to release these for good, list them"


@pytest.mark.parametrize("name", write_schemas.DOCUMENTS)
def test_the_schemas_are_current(name):
    published = (ROOT / "schemas" / f"{name}.json").read_text()
    assert published == write_schemas.document_text(name), "run tools/write_schemas.py"


def test_stored_files_follow_the_schemas():
    for name, folder in (("machine", "machines"), ("stored-stamp", "stamps")):
        stored = ROOT / "tests" / "fixtures" / folder / "schema-1.json"
        assert_follows_schema(name, json.loads(stored.read_text()))


def test_a_key_that_is_missing_mistyped_or_not_described_is_noticed():
    for fault in ({}, {"rules": {}}, {"rules": [], "more": 1}):
        with pytest.raises(AssertionError):
            assert_follows_schema("explain", {"schema": 1, **fault})
