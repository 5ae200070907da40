"""The plain forms of JSON Schema that every client accepts, and ways to combine them."""

from datetime import date, datetime, time
from typing import Any

Schema = dict[str, Any]

SCALARS: dict[Any, Schema] = {
    None: {"type": "null"},
    str: {"type": "string"},
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": "number"},
    bytes: {"type": "string", "contentEncoding": "base64"},
    date: {"type": "string", "format": "date"},
    datetime: {"type": "string", "format": "date-time"},
    time: {"type": "string", "format": "time"},
}

OUTLINES: dict[str, Schema] = {
    "object": {"type": "object", "properties": {}},
    "array": {"type": "array", "items": {}},
}

_ANYTHING = [
    *(SCALARS[cls] for cls in (str, float, bool)),
    OUTLINES["array"],
    OUTLINES["object"],
]

NULL = SCALARS[None]


def either(schemas: list[Schema]) -> Schema:
    """One schema for what any of these allows, with a `type` wherever they share one."""
    kept: list[Schema] = []
    for schema in schemas:
        for arm in schema["anyOf"] if schema.keys() == {"anyOf"} else [schema]:
            twins = (k for k in kept if k.keys() == arm.keys() == {"type", "enum"})
            if twin := next((k for k in twins if k["type"] == arm["type"]), None):
                twin["enum"] = twin["enum"] + [v for v in arm["enum"] if v not in twin["enum"]]
            elif arm not in kept:
                kept.append(dict(arm))
    if SCALARS[float] in kept and SCALARS[int] in kept:
        kept.remove(SCALARS[int])
    if {} in kept:
        return {}
    if len(kept) == 1:
        return kept[0]
    return outline({arm.get("type") for arm in kept}) | {"anyOf": kept}


def outline(types: set[str | None]) -> Schema:
    """The least that a schema says of its type, if there is just one."""
    [only] = types if len(types) == 1 else [None]
    return dict(OUTLINES.get(only, {"type": only})) if only else {}


def of_values(values: list[Any]) -> Schema:
    """The schema that allows just these values."""
    schemas = []
    for value in values:
        if value is None:
            schemas.append(NULL)
        elif type(value) in (str, int, float, bool):
            schemas.append(SCALARS[type(value)] | {"enum": [value]})
        else:
            raise TypeError(f"a choice must be text, a number or a boolean, not {value!r}")
    return either(schemas)


def typed(schema: Schema) -> Schema:
    """The schema of a property, which must say its types even if it takes them all."""
    says_types = schema.keys() & {"type", "anyOf", "$ref"}
    return schema if says_types else either([*_ANYTHING, NULL]) | schema


def without_null(schema: Schema) -> Schema:
    """The schema without null among its alternatives, if it has others."""
    if "anyOf" not in schema:
        return schema
    kept = [without_null(arm) for arm in schema["anyOf"] if arm.get("type") != "null"]
    return either(kept) | {name: value for name, value in schema.items() if name != "anyOf"}


def arms(schema: Schema) -> list[Schema]:
    """The alternatives of a schema, or else the schema alone."""
    return (
        [leaf for arm in schema["anyOf"] for leaf in arms(arm)] if "anyOf" in schema else [schema]
    )


def is_object(schema: Schema) -> bool:
    """Whether the schema can be the root of an output schema."""
    return schema.get("type") == "object" and "anyOf" not in schema
