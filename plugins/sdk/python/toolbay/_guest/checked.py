"""Checks on what is handed to the bindings, which trap on a value of the wrong type."""

from typing import Any

from .. import _json


def text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected a str, not {type(value).__name__}")
    if not value.isascii():
        value.encode()  # Raises on a lone surrogate.
    return value


def optional_text(value: object) -> str | None:
    return None if value is None else text(value)


def json(value: object) -> str:
    return text(_json.dumps(value))


def extra(members: dict[str, Any]) -> str | None:
    return json(members) if members else None


def data(value: object) -> bytes:
    if not isinstance(value, (bytes, bytearray, memoryview)):
        raise TypeError(f"expected bytes, not {type(value).__name__}")
    return bytes(value)
