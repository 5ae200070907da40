"""Which of Pydantic's patterns can be left to the host."""

import math
import re

from .._shapes import Schema

# What Rust's dialect, which Pydantic uses, and JSON Schema's read alike. `\d`, `\w`, `\s` and `\b`
# are not among it: only in Rust do they cover all of Unicode.
_ESCAPE = r"\\[.*+?()\[\]{}|^$\\/]"
_CLASS = rf"\[\^?(?!\])(?:{_ESCAPE}|\\-|(?!&&|--|~~)[^\\\[\]])+\]"
_SHARED = re.compile(
    rf"(?:{_ESCAPE}|{_CLASS}|\(\?:|\((?!\?)|\{{\d+(?:,\d*)?\}}|[^\\\[\](){{}}]|\))*"
)

# The host gives a compiled pattern 1 MiB, and each repeat of `.` takes about 1 KiB.
_MOST_REPEATS = 300


def suits_host(pattern: str) -> bool:
    counts = [max(int(count), 1) for count in re.findall(r"(\d+),?\}", pattern)]
    # Only a count that follows a group multiplies others.
    repeats = math.prod(counts) if "){" in pattern else sum(counts)
    return repeats <= _MOST_REPEATS and _SHARED.fullmatch(pattern) is not None


def as_description(schema: Schema) -> Schema:
    """The schema with its pattern in words only, so that Pydantic alone checks it."""
    if "pattern" in schema:
        schema[UNCHECKED] = schema.pop("pattern")
    return schema


UNCHECKED = "x-toolbay-unchecked-pattern"
"""Holds such a pattern until the schema's own description is known."""
