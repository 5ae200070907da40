"""Checks a value against a JSON Schema, as the host does, with only the standard library.

It knows the keywords that the SDK writes and the commonest others. Any other allows everything.
"""

import operator
import re
from collections.abc import Iterator, Mapping
from typing import Any

from .. import _json
from .._nulls import follow

_NUMBER = (int, float)

_BOUNDS = [
    ("minimum", _NUMBER, operator.ge, "must be at least {}"),
    ("maximum", _NUMBER, operator.le, "must be at most {}"),
    ("exclusiveMinimum", _NUMBER, operator.gt, "must be more than {}"),
    ("exclusiveMaximum", _NUMBER, operator.lt, "must be less than {}"),
    ("minLength", (str,), operator.ge, "must have at least {} characters"),
    ("maxLength", (str,), operator.le, "must have at most {} characters"),
    ("minItems", (list,), operator.ge, "must have at least {} items"),
    ("maxItems", (list,), operator.le, "must have at most {} items"),
    ("minProperties", (dict,), operator.ge, "must have at least {} members"),
    ("maxProperties", (dict,), operator.le, "must have at most {} members"),
]

_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def first_problem(value: Any, schema: Any) -> str | None:
    """What is wrong with the value, if anything."""
    return next(_Check(schema).problems(value, schema, ()), None)


def has_type(value: Any, types: str | list[str]) -> bool:
    names = [types] if isinstance(types, str) else types
    is_integer = type(value) is int or (type(value) is float and value.is_integer())
    return _TYPES[type(value)] in names or (is_integer and "integer" in names)


class _Check:
    def __init__(self, root: Any) -> None:
        self._root = root

    def problems(self, value: Any, schema: Any, path: tuple[Any, ...]) -> Iterator[str]:
        place = ".".join(map(str, path)) or "the value"
        if not isinstance(schema, Mapping):
            yield from () if schema else [f"{place} is not allowed"]
            return
        for problem in (*_own_problems(value, schema), *self._alternatives(value, schema)):
            yield f"{place} {problem}"
        referred = [follow(self._root, schema["$ref"])] if "$ref" in schema else []
        for part in (*referred, *schema.get("allOf", ())):
            yield from self.problems(value, part, path)
        if isinstance(value, list):
            positions = schema.get("prefixItems", ())
            for n, item in enumerate(value):
                wanted = positions[n] if n < len(positions) else schema.get("items", True)
                yield from self.problems(item, wanted, (*path, n))
        if isinstance(value, dict):
            for name, member in value.items():
                yield from self.problems(name, schema.get("propertyNames", True), (*path, name))
                for wanted in _member_schemas(schema, name):
                    yield from self.problems(member, wanted, (*path, name))

    def _fits(self, value: Any, schema: Any) -> bool:
        return next(self.problems(value, schema, ()), None) is None

    def _alternatives(self, value: Any, schema: Mapping[str, Any]) -> Iterator[str]:
        if "anyOf" in schema and not any(self._fits(value, arm) for arm in schema["anyOf"]):
            yield f"must fit one of {_json.dumps(schema['anyOf'])}"
        if "oneOf" in schema and sum(self._fits(value, arm) for arm in schema["oneOf"]) != 1:
            yield f"must fit exactly one of {_json.dumps(schema['oneOf'])}"
        if "not" in schema and self._fits(value, schema["not"]):
            yield f"must not fit {_json.dumps(schema['not'])}"


def _own_problems(value: Any, schema: Mapping[str, Any]) -> Iterator[str]:
    if "type" in schema and not has_type(value, schema["type"]):
        yield f"must be of type {schema['type']}"
    choices = [schema["const"]] if "const" in schema else schema.get("enum", [value])
    if not any(_same(value, choice) for choice in choices):
        yield f"must be one of {_json.dumps(choices)}"
    for keyword, types, holds, phrase in _BOUNDS:
        if keyword in schema and type(value) in types:
            size = value if types is _NUMBER else len(value)
            if not holds(size, schema[keyword]):
                yield phrase.format(schema[keyword])
    if (
        type(value) is int
        and type(schema.get("multipleOf")) is int
        and value % schema["multipleOf"]
    ):
        yield f"must be a multiple of {schema['multipleOf']}"
    if isinstance(value, str) and _matches(schema.get("pattern", ""), value) is False:
        yield f"must match {schema['pattern']}"
    if isinstance(value, dict):
        yield from (f"lacks {name}" for name in schema.get("required", ()) if name not in value)
    if isinstance(value, list) and schema.get("uniqueItems"):
        repeats = (
            item for n, item in enumerate(value) for other in value[:n] if _same(item, other)
        )
        yield from (f"has {_json.dumps(item)} twice" for item in repeats)


def _same(a: Any, b: Any) -> bool:
    return bool(a == b) and (type(a) is bool) == (type(b) is bool)


def _member_schemas(schema: Mapping[str, Any], name: str) -> list[Any]:
    by_pattern = schema.get("patternProperties", {})
    schemas = [inner for pattern, inner in by_pattern.items() if _matches(pattern, name)]
    if name in schema.get("properties", {}):
        schemas.append(schema["properties"][name])
    return schemas or [schema.get("additionalProperties", True)]


def _matches(pattern: str, text: str) -> bool | None:
    """`None` where Python cannot read the pattern, as with `\\p{L}`."""
    # Python's `$` would also match before a last newline.
    pattern = re.sub(r"(?<!\\)\$$", r"\\Z", pattern)
    try:
        return re.search(pattern, text, re.ASCII) is not None
    except re.error:
        return None
