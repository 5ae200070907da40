"""Python values as JSON."""

import dataclasses
import json
from binascii import b2a_base64
from collections.abc import Iterable, Mapping
from datetime import date, time
from enum import Enum
from typing import Any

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


def _simpler(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, (bytes, bytearray)):
        return b2a_base64(value, newline=False).decode()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    if text_type(type(value)):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


def plain(value: Any) -> Any:
    """`value` in JSON's own types, without the members that are `None`: no schema offers null."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, (str, int, float)) and not isinstance(value, Enum):
        return value
    return plain(_simpler(value))


dumps = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_simpler
).encode

_raw_decode = json.JSONDecoder().raw_decode


def loads(text: str) -> Any:
    """Reads JSON that the host has already checked, without the passes that `json.loads` adds."""
    return _raw_decode(text.lstrip())[0]


def present(**members: Any) -> dict[str, Any]:
    """An object of the members that are neither `None` nor empty."""
    return {name: value for name, value in members.items() if value not in (None, {}, [], ())}
