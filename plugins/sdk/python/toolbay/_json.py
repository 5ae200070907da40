"""Python values as JSON."""

import dataclasses
import json
from binascii import b2a_base64
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING
from datetime import date, time
from enum import Enum
from typing import Any

from ._errors import Error
from ._origin import is_from_pydantic, pydantic_is_loaded

TEXT_TYPES: dict[str, str | None] = {
    "uuid.UUID": "uuid",
    "decimal.Decimal": None,
    "pathlib.Path": None,
    "pathlib.PurePath": None,
}
"""Classes that travel as their `str`, with a format. Named, so that no plugin has to load them."""

_SCALARS = frozenset({str, int, float, bool, type(None)})


def text_type(cls: type) -> str | None:
    """The entry of `TEXT_TYPES` that `cls` is or inherits from."""
    names = (f"{base.__module__.partition('.')[0]}.{base.__name__}" for base in cls.__mro__)
    return next((name for name in names if name in TEXT_TYPES), None)


@dataclasses.dataclass(slots=True)
class Written:
    """A whole value that is JSON text already, which `dumps` hands back."""

    text: str


class NotFinite(Error, ValueError):
    def __init__(self) -> None:
        super().__init__("The value holds NaN or an infinity, which JSON cannot carry.")


_KNOWN_FIELDS: dict[type, list[tuple[str, bool]]] = {}


def _fields(record: Any) -> list[tuple[str, bool]]:
    """The name of each field of a dataclass, and whether its absence would be read as `None`."""
    cls = type(record)
    if cls not in _KNOWN_FIELDS:
        _KNOWN_FIELDS[cls] = [(f.name, defaults_to_none(f)) for f in dataclasses.fields(record)]
    return _KNOWN_FIELDS[cls]


def defaults_to_none(field: dataclasses.Field[Any]) -> bool:
    """Whether the field has no default other than `None`."""
    return field.default_factory is MISSING and (field.default is MISSING or field.default is None)


def _simpler(value: Any) -> Any:
    if _is_pydantics(value):
        from . import _pydantic

        return _pydantic.plain(value)
    if dataclasses.is_dataclass(value):
        return {name: getattr(value, name) for name, _ in _fields(value)}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, (bytes, bytearray, memoryview)):
        return b2a_base64(value, newline=False).decode()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    if text_type(type(value)):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


def plain(value: Any, *, is_sparse: bool = True) -> Any:
    """A copy of `value` in JSON's own types.

    `is_sparse` leaves out the `None` of a dataclass's field, where its absence says the same.
    """
    if type(value) in _SCALARS:
        return value
    if isinstance(value, dict):
        return _plain_members(value.items(), is_sparse)
    if isinstance(value, list):
        return [v if type(v) in _SCALARS else plain(v, is_sparse=is_sparse) for v in value]
    if isinstance(value, (str, int, float)) and not isinstance(value, Enum):
        return value
    if is_sparse and dataclasses.is_dataclass(value) and not _is_pydantics(value):
        members = [
            (name, item)
            for name, may_be_left_out in _fields(value)
            if (item := getattr(value, name)) is not None or not may_be_left_out
        ]
        return _plain_members(members, is_sparse)
    return plain(_simpler(value), is_sparse=is_sparse)


def _plain_members(members: Iterable[tuple[Any, Any]], is_sparse: bool) -> dict[str, Any]:
    written = {}
    for key, item in members:
        name = key if type(key) is str else _key(key)
        if name in written:
            raise ValueError(f"two keys of a dict are both written as {name!r}")
        written[name] = item if type(item) in _SCALARS else plain(item, is_sparse=is_sparse)
    return written


def _key(key: Any) -> str:
    written = plain(key)
    if isinstance(written, (dict, list)):
        raise TypeError(f"a {type(key).__name__} cannot be a key in JSON")
    return written if isinstance(written, str) else dumps(written)


def _is_pydantics(value: object) -> bool:
    return pydantic_is_loaded() and is_from_pydantic(value)


class _NeedsCopy(Exception):
    """Stops the quick way of writing before it uses up an iterator."""


def _simpler_but_for_iterators(value: Any) -> Any:
    if isinstance(value, Iterator):
        raise _NeedsCopy
    return _simpler(value)


_encode = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_simpler_but_for_iterators
).encode


def dumps(value: Any) -> str:
    """`value` as JSON text, with every null."""
    if type(value) is Written:
        return value.text
    try:
        try:
            return _encode(value)
        except (TypeError, _NeedsCopy):
            # The encoder takes no date, `Enum` or `UUID` as a key.
            return _encode(plain(value, is_sparse=False))
    except ValueError as error:
        if str(error).startswith("Out of range float"):
            raise NotFinite from None
        raise


_raw_decode = json.JSONDecoder().raw_decode


def loads(text: str) -> Any:
    """Reads JSON that the host has already checked, without the passes that `json.loads` adds."""
    return _raw_decode(text.lstrip())[0]


def present(**members: Any) -> dict[str, Any]:
    """An object of the members that are neither `None` nor empty."""
    return {name: value for name, value in members.items() if value not in (None, {}, [], ())}
