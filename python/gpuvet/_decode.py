"""Turns a JSON document into the classes of `results`."""

import functools
import json
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

from .results import Result

R = TypeVar("R", bound=Result)


class FrozenMapping(Mapping[str, Any]):
    """Unlike a MappingProxyType, it can be hashed, copied and pickled."""

    def __init__(self, items: dict[str, Any]) -> None:
        self._items = items

    def __getitem__(self, key: str) -> Any:
        return self._items[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __hash__(self) -> int:
        return hash(frozenset(self._items.items()))

    def __repr__(self) -> str:
        return repr(self._items)


field_types = functools.cache(get_type_hints)


def decode(kind: Any, value: Any) -> Any:
    if not isinstance(value, (dict, list)):
        return value
    if get_origin(kind) is Union:
        kind = get_args(kind)[0]
    if isinstance(value, list):
        return tuple(decode(get_args(kind)[0], item) for item in value)
    if isinstance(kind, type) and is_dataclass(kind):
        types = field_types(kind)
        keys = {name: name.removesuffix("_") for name in types}  # `from_` is the key "from"
        return kind(
            **{name: decode(types[name], value[key]) for name, key in keys.items() if key in value}
        )
    return FrozenMapping({key: decode(get_args(kind)[1], item) for key, item in value.items()})


def decode_result(kind: type[R], document: str, text: str, status: int) -> R:
    result: R = decode(kind, json.loads(document))
    vars(result).update(_json=document, _text=text, _status=status)
    return result
