"""Writes schemas/*.json from the classes of python/gpuvet/results."""

import ast
import dataclasses
import inspect
import json
import sys
from pathlib import Path
from typing import Any, Literal, Union, get_args, get_origin

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "python"))

import stored_facts  # noqa: E402
from gpuvet import results  # noqa: E402

Schema = dict[str, Any]


@dataclasses.dataclass
class StoredStamp:
    """What `stamp --format json` writes, and what a stamped wheel holds as gpuvet.json."""

    build: results.Build


DOCUMENTS: dict[str, type] = {
    "check": results.Check,
    "devices": results.Devices,
    "diff": results.Diff,
    "explain": results.Explanation,
    "facts": results.Facts,
    "find": results.Installs,
    "fix": results.Plan,
    "inspect": results.Inspection,
    "machine": results.Machines,
    "pick": results.Picks,
    "run": results.Run,
    "show": results.BuildRecord,
    "stamp": results.Stamping,
    "stored-facts": stored_facts.StoredFacts,
    "stored-stamp": StoredStamp,
}
SIMPLE_TYPES = {str: "string", int: "integer", bool: "boolean"}


def descriptions(kind: type) -> dict[str, str]:
    """The docstring of each field, and under "" that of the class."""
    (definition,) = ast.parse(inspect.getsource(kind)).body
    assert isinstance(definition, ast.ClassDef)
    found, name = {}, ""
    for statement in definition.body:
        if isinstance(statement, ast.AnnAssign):
            name = ast.unparse(statement.target)
        elif isinstance(statement, ast.Expr):
            found[name] = ast.literal_eval(statement.value)
    return found


def key_of(field: "dataclasses.Field[Any]") -> str:
    """A key that is a Python keyword, such as "from", has an underscore in its field's name."""
    return field.name.removesuffix("_")


def object_schema(kind: type) -> Schema:
    texts = {name: {"description": text} for name, text in descriptions(kind).items()}
    fields = dataclasses.fields(kind)
    return {
        **texts.get("", {}),
        "type": "object",
        "required": [key_of(field) for field in fields if field.default is dataclasses.MISSING],
        "properties": {key_of(f): {**schema_of(f.type), **texts.get(f.name, {})} for f in fields},
    }


def schema_of(kind: Any) -> Schema:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is None:
        return {"type": SIMPLE_TYPES[kind]} if kind in SIMPLE_TYPES else object_schema(kind)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin is Union:
        present = schema_of(arguments[0])
        return {**present, "type": [present["type"], "null"]}
    if origin is tuple:
        return {"type": "array", "items": schema_of(arguments[0])}
    return {"type": "object", "additionalProperties": schema_of(arguments[1])}


def document_text(name: str) -> str:
    body = object_schema(DOCUMENTS[name])
    body["required"].insert(0, "schema")
    body["properties"] = {"schema": {"const": 1}, **body["properties"]}
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": f"gpuvet {name}"}
    return json.dumps({**head, **body}, indent=2) + "\n"


if __name__ == "__main__":
    for document in DOCUMENTS:
        (ROOT / "schemas" / f"{document}.json").write_text(document_text(document))
