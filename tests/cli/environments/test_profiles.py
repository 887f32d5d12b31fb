"""Package profiles: the reader, the schema and the manual say the same."""

import copy
import json
import re

import jsonschema
import pytest

import made_up
from command import FIXTURES, ROOT, outcome, run
from made_up_environment import Environment

SCHEMA = json.loads((ROOT / "schemas/profile.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
MANUAL = (ROOT / "docs/profiles.md").read_text()
LEAST = {"name": "demo", "packages": ["demo"], "sources": ["none"]}
ABSENT = object()


def complaint(folder, text):
    """What the command says of that profile, or None if it takes it."""
    path = made_up.write(folder / "demo.json", text)
    options = ["--no-deps", "--gpu", "A100", "--profiles", folder]
    process = run("check", FIXTURES / "zstd.fatbin", *options)
    if process.returncode != 2:
        return None
    assert not process.stdout
    return process.stderr.split(f"{path}: ")[1].strip()


def example(schema):
    """A value that has every key which the schema describes."""
    if "enum" in schema:
        return schema["enum"][0]
    if "properties" in schema:
        return {key: example(inner) for key, inner in schema["properties"].items()}
    if "items" in schema:
        return [example(schema["items"])]
    text = ">=1" if schema.get("$ref", "").endswith("specifiers") else "1"
    return {"string": text, "integer": 1, "boolean": True}[schema["type"]]


def whole_profile():
    parts = {key: inner for key, inner in SCHEMA["properties"].items() if key != "releases"}
    profile = example({"properties": parts})
    profile["steps"].append({"file": profile["steps"][0].pop("file")})
    return {**profile, "releases": [{"versions": ">=1"}]}


def paths_in(value, path=()):
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    for key, inner in pairs:
        yield (*path, key), inner
        if isinstance(inner, (dict, list)):
            yield from paths_in(inner, (*path, key))


def changed(profile, path, value):
    """The least profile that has that change."""
    profile = copy.deepcopy({**LEAST, "module": "demo", path[0]: profile[path[0]]})
    holder = profile
    for key in path[:-1]:
        holder = holder[key]
    if value is ABSENT:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return profile


def changes():
    whole = whole_profile()
    by_type = {str: ["x y"], int: [0, 1.0, 1.5], bool: [], list: [[]], dict: []}
    for path, value in paths_in(whole):
        for other in (ABSENT, None, *by_type[type(value)]):
            yield path, changed(whole, path, other)
        if isinstance(value, dict):
            yield (*path, "typo"), changed(whole, (*path, "typo"), 1)
    for key, value in whole.items():
        yield ("releases", 0, key), changed(whole, ("releases", 0, key), value)
    for text in ("==3.3.*", ">= 2.8, <2.10", "~=1.2rc1", "2.8", ">=2.*", "~=1", "=>1", ">1 <2"):
        yield ("releases", 0, "versions"), changed(whole, ("releases", 0, "versions"), text)
    for text in ("", "x" * 1024, "x" * 1025):
        yield ("name",), {**LEAST, "name": text}
    steps = {"steps": whole["steps"]}
    yield ("steps",), {**LEAST, **steps}
    yield ("releases", 0, "steps"), {**LEAST, "releases": [{"versions": ">1", **steps}]}
    yield ("releases",), {**LEAST, "releases": [{"versions": ">1"}] * 257}
    yield ("versions",), {**LEAST, "versions": ">1"}


def test_the_reader_and_the_schema_refuse_the_same(tmp_path):
    VALIDATOR.validate(whole_profile())
    assert complaint(tmp_path, json.dumps(whole_profile())) is None
    refused = 0
    for path, profile in changes():
        said = complaint(tmp_path, json.dumps(profile))
        assert (said is None) == VALIDATOR.is_valid(profile), (profile, said)
        if said:  # it names the key, or the object whose keys do not go together
            refused += 1
            place = "".join(f"[{k}]" if isinstance(k, int) else f".{k}" for k in path)[1:]
            named, cause = said.split(" ", 1)
            assert (
                named == place
                or (place.startswith(named) and "must have" in cause)
                or (place.startswith(f"{named}[") and cause == "is missing")
            ), (place, said)
    assert refused > 200


def keys_with_descriptions(schema):
    for key, inner in schema.get("items", schema).get("properties", {}).items():
        if inner.get("description"):
            yield key
        yield from keys_with_descriptions(inner)


def test_the_schema_has_each_key_of_the_reader_and_the_manual_each_outer_one():
    reader = (ROOT / "src/profiles/fields.c").read_text()
    read = {
        *re.findall(r"(?:FIELD|OPTIONAL|REQUIRED|PACKAGE)\(\w+, (\w+)|(?:LIST|PART)\((\w+)", reader)
    }
    keys = {first or second for first, second in read} - {"member"}
    described = {path[-1] for path, _ in paths_in(whole_profile()) if isinstance(path[-1], str)}
    assert keys == described - {"$schema", "releases"}
    assert keys <= set(keys_with_descriptions(SCHEMA))
    assert set(SCHEMA["properties"]) - {"$schema"} <= set(re.findall(r"\W `(\w+)`", MANUAL))


def test_the_built_in_profiles_follow_the_schema():
    paths = list(ROOT.glob("profiles/*.json"))
    assert paths
    for path in paths:
        VALIDATOR.validate(json.loads(path.read_text()))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{\n"name": "demo",\n}', "is not JSON: .* line 3"),
        ('{"name": "a", "name": "b"}', "is not JSON: duplicate"),
        ("[]", "a profile must be an object"),
        (json.dumps({**LEAST, "files": [{"files": "a", "need": "x"}]}), "one of .*feature"),
    ],
)
def test_the_cause_is_named(text, said, tmp_path):
    assert re.search(said, complaint(tmp_path, text))


def test_a_profile_as_notepad_saves_it(tmp_path):
    text = "\ufeff" + json.dumps(LEAST, indent=2).replace("\n", "\r\n")
    assert complaint(tmp_path, text) is None


@pytest.mark.parametrize(
    ("version", "numpy", "gpu", "verdict"),
    [
        ("2.1", "2.0", "A100", "runs"),
        ("2.1", "2.0", "H100", "partial"),
        ("2.1", "1.24", "A100", "fails"),
        ("1.9", "1.24", "A100", "runs"),
    ],
)
def test_the_example_of_the_manual(version, numpy, gpu, verdict, tmp_path):
    (text,) = re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL)
    VALIDATOR.validate(json.loads(text))
    profiles = made_up.write(tmp_path / "my-profiles/fastops.json", text).parent
    venv = Environment(tmp_path / ".venv")
    venv.record("numpy", numpy, venv.text("numpy/__init__.py", ""))
    venv.record(
        "fastops",
        version,
        venv.text("fastops/__init__.py", "from . import _C\n"),
        venv.library("fastops/_C.so", "sm_80 sm_90"),
        venv.library("fastops/_attention.so", "sm_80"),
    )
    assert outcome(venv.check(gpu=gpu)) == "runs"
    result = venv.check("--profiles", profiles, gpu=gpu)
    assert result["verdict"] == verdict
    assert ("fused attention" in json.dumps(result["findings"])) == (verdict == "partial")


@pytest.mark.parametrize("in_release", [False, True])
def test_a_package_may_be_spelled_in_any_way(in_release, tmp_path):
    rule = {"enforces": [{"package": "Some_Base", "versions": ">=2"}]}
    rule = {"releases": [{"versions": ">=1", **rule}]} if in_release else rule
    profiles = made_up.write(tmp_path / "profiles/demo.json", json.dumps({**LEAST, **rule})).parent
    venv = Environment(tmp_path / ".venv")
    venv.record("some-base", "1.0", venv.text("some_base/__init__.py", ""))
    module = venv.text("demo/__init__.py", "from . import _C\n")
    venv.record("demo", "1.0", module, venv.library("demo/_C.so", "sm_80"))
    assert venv.check(gpu="A100")["verdict"] == "runs"
    assert venv.check("--profiles", profiles, gpu="A100")["verdict"] == "fails"
