"""Awkward values. Its twins in the other languages must give the same answers."""

import math
from dataclasses import dataclass, make_dataclass
from datetime import datetime
from typing import Any

import python_only
from toolbay import Plugin

plugin = Plugin()
python_only.add_to(plugin)


@dataclass
class Entry:
    name: str
    tags: list[str]
    child: "Entry | None" = None


def add_echo(name: str, hint: Any) -> None:
    record = make_dataclass(name.title(), [("value", hint)])

    def echo(value: hint) -> record:
        """Returns its argument."""
        return record(value)

    plugin.tool(echo, name=name, read_only=True)


add_echo("text", str)
add_echo("integer", int)
add_echo("number", float)
add_echo("flag", bool)
add_echo("gaps", list[int | None])
add_echo("counts", dict[str, int | None])
add_echo("moment", datetime)
add_echo("blob", bytes)
add_echo("entry", Entry)


@plugin.tool(read_only=True)
def data(value: dict[str, Any]) -> dict[str, Any]:
    """Returns free-form data."""
    return value


@plugin.tool(read_only=True)
def limit(value: int | None = 10) -> str:
    """Says what a nullable argument with a default arrives as."""
    return "null" if value is None else str(value)


@dataclass
class Ratio:
    value: float


@plugin.tool(read_only=True)
def ratio(a: float, b: float) -> Ratio:
    """Divides as IEEE 754 does, where Python would raise."""
    return Ratio(a / b if b else a * math.copysign(math.inf, b))


@plugin.resource("values://all/{+path}")
def all_paths(path: str) -> str:
    """Its own path."""
    return path
