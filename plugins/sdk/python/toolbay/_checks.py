"""Checks on definitions, so that a mistake shows at the line that makes it."""

from collections.abc import Mapping
from typing import Any

from . import _json

_NOUNS: dict[type, str] = {str: "a str", bool: "True or False", Mapping: "a dict"}


def required(owner: object, kind: type, **fields: Any) -> None:
    """Raises unless each field is of this kind."""
    for name, value in fields.items():
        if not isinstance(value, kind):
            raise TypeError(f"{owner}: `{name}` must be {_NOUNS[kind]}, not {value!r}")


def optional(owner: object, kind: type, **fields: Any) -> None:
    """Raises unless each field is of this kind, or `None`."""
    required(owner, kind, **{name: value for name, value in fields.items() if value is not None})


def sequence(owner: object, **fields: Any) -> None:
    """Raises on a single value where a list belongs: a `str` would pass for its letters."""
    for name, value in fields.items():
        if isinstance(value, (str, Mapping)) or not hasattr(value, "__iter__"):
            raise TypeError(f"{owner}: `{name}` must be a list, not {value!r}")


def writable(owner: object, **fields: Any) -> None:
    """Raises unless each field can be written as JSON."""
    for name, value in fields.items():
        try:
            _json.dumps(value)
        except (TypeError, ValueError) as error:
            raise TypeError(f"{owner}: in `{name}`, {error}") from None
