"""Turns a JSON document into the classes of `results`."""

import functools
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, Optional, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from .results import Result

R = TypeVar("R", bound=Result)
Decoder = Callable[[Any], Any]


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


def decode_tuple(decode: Decoder, items: list[Any]) -> tuple[Any, ...]:
    return tuple(map(decode, items))


def decode_mapping(decode: Decoder, items: dict[str, Any]) -> FrozenMapping:
    return FrozenMapping({key: decode(item) for key, item in items.items()})


@functools.cache
def decoder_of(kind: Any) -> Optional[Decoder]:
    """None for a type whose JSON value needs no change. A decoder is not given null."""
    if get_origin(kind) is Union:
        return decoder_of(get_args(kind)[0])
    if get_origin(kind) is tuple:
        item = decoder_of(get_args(kind)[0])
        return functools.partial(decode_tuple, item) if item else tuple
    if get_origin(kind) is Mapping:
        item = decoder_of(get_args(kind)[1])
        return functools.partial(decode_mapping, item) if item else FrozenMapping
    return record_decoder(kind) if isinstance(kind, type) and is_dataclass(kind) else None


@functools.cache
def record_decoder(kind: type) -> Decoder:
    @functools.cache  # at the first use, since a class may hold its own kind
    def nested() -> list[tuple[str, Decoder]]:
        types = get_type_hints(kind)
        decoders = [(field.name, decoder_of(types[field.name])) for field in fields(kind)]
        return [(name, decoder) for name, decoder in decoders if decoder]

    # `from_` is the key "from".
    renamed = [field.name for field in fields(kind) if field.name.endswith("_")]

    def decode(document: dict[str, Any]) -> Any:
        for name in renamed:
            if name[:-1] in document:
                document[name] = document.pop(name[:-1])
        for name, decoder in nested():
            if document.get(name) is not None:
                document[name] = decoder(document[name])
        # As pickle does: a frozen class's __init__ is slow. An absent key has the class's default.
        record: Any = object.__new__(kind)
        object.__setattr__(record, "__dict__", document)
        return record

    return decode


def decode_result(kind: type[R], document: str, text: str, status: int) -> R:
    result: R = record_decoder(cast(type, kind))(json.loads(document))
    vars(result).update(_json=document, _text=text, _status=status)
    return result
