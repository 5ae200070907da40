"""JSON Schemas derived from type hints, in the plain form that every client accepts."""

import dataclasses
from datetime import date, datetime, time
from typing import Any, get_args, get_origin

from . import _hints, _json
from ._hints import Field, Member

Schema = dict[str, Any]

_SCALARS: dict[Any, Schema] = {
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

_OUTLINES: dict[str, Schema] = {
    "object": {"type": "object", "properties": {}},
    "array": {"type": "array", "items": {}},
}

_ANYTHING = str | float | bool | list[Any] | dict[str, Any]


def of_arguments(members: list[Member]) -> Schema:
    """The schema of an object with these members, as it is read."""
    writer = _Writer(output=False)
    return writer.finish(writer.object(members))


def of_output(hint: Any) -> tuple[Schema, bool]:
    """The schema of structured content, and whether the value goes under `result`."""
    writer = _Writer(output=True)
    schema = writer.value(hint)
    if schema.get("type") == "object" and "anyOf" not in schema:
        return writer.finish(schema), False
    return writer.finish(writer.object([Member("result", hint, None, False)])), True


class _Writer:
    """Inlines every type but one that contains itself, which needs a `$ref`."""

    def __init__(self, *, output: bool) -> None:
        self._output = output
        self._open: list[type] = []
        self._names: dict[type, str] = {}
        self._definitions: dict[str, Schema] = {}

    def finish(self, root: Schema) -> Schema:
        return root | _json.present(**{"$defs": self._definitions})

    def object(self, members: list[Member], *, complete: bool = False) -> Schema:
        """`complete` says that members with defaults are there all the same."""
        members = [member for member in members if self._output or not member.output_only]
        required = [
            member.name
            for member in members
            if not member.nullable and (complete or not member.may_be_absent)
        ]
        properties = {member.name: self._property(member) for member in members}
        return {"type": "object", "properties": properties} | _json.present(required=required)

    def _property(self, member: Member) -> Schema:
        schema = self.value(member.hint, is_property=True)
        schema |= _json.present(description=member.description)
        if not self._output and member.default is not None:
            schema["default"] = _json.plain(member.default)
        return schema

    def value(self, hint: Any, *, is_property: bool = False) -> Schema:
        """A property always says its types, and is left out where another value would be null."""
        bare, notes = _hints.unwrap(hint)
        if _hints.is_union(bare):
            arms = _hints.cases(bare)
            arms = [arm for arm in arms if not (is_property and _hints.unwrap(arm)[0] is None)]
            schema = _either([self.value(arm, is_property=is_property) for arm in arms])
        elif bare is Any:
            schema = self.value(_ANYTHING) if is_property else {}
        else:
            schema = self._single(bare)
        for note in notes:
            schema |= _keywords(note, schema.get("type"))
        return schema

    def _single(self, bare: Any) -> Schema:
        origin, arguments = get_origin(bare) or bare, get_args(bare)
        if bare in _SCALARS:
            return dict(_SCALARS[bare])
        if (choices := _hints.choices(bare)) is not None:
            about = _hints.class_docs(bare)[0] if isinstance(bare, type) else None
            values = [_json.plain(choice) for choice in choices]
            enums = [_SCALARS[_hints.unwrap(type(v))[0]] | {"enum": [v]} for v in values]
            return _either(enums) | _json.present(description=about)
        if _hints.is_record(bare):
            return self._record(bare)
        if positions := [self.value(position) for position in _hints.positions(bare)]:
            size = {"minItems": len(positions), "maxItems": len(positions)}
            return {"type": "array", "prefixItems": positions, "items": _either(positions)} | size
        if origin in _hints.ARRAYS:
            return {"type": "array", "items": self.value(arguments[0] if arguments else Any)}
        if origin in _hints.MAPS:
            values_schema = self.value(arguments[1] if arguments else Any)
            rest = _json.present(additionalProperties=values_schema)
            return _OUTLINES["object"] | rest
        if isinstance(bare, type) and (name := _json.text_type(bare)):
            return {"type": "string"} | _json.present(format=_json.TEXT_TYPES[name])
        raise _hints.unsupported(bare)

    def _record(self, cls: type) -> Schema:
        if cls in self._open:
            name = self._names.setdefault(cls, f"{cls.__name__}{len(self._names) or ''}")
            return _OUTLINES["object"] | {"$ref": f"#/$defs/{name}"}
        self._open.append(cls)
        complete = self._output and dataclasses.is_dataclass(cls)
        schema = self.object(_hints.record_members(cls), complete=complete)
        schema |= _json.present(description=_hints.class_docs(cls)[0])
        self._open.pop()
        if cls in self._names:
            self._definitions[self._names[cls]] = dict(schema)
        return schema


def _either(schemas: list[Schema]) -> Schema:
    """One schema for what any of these allows, with a `type` wherever they share one."""
    kept: list[Schema] = []
    for schema in schemas:
        for arm in schema["anyOf"] if schema.keys() == {"anyOf"} else [schema]:
            twins = (k for k in kept if k.keys() == arm.keys() == {"type", "enum"})
            if twin := next((k for k in twins if k["type"] == arm["type"]), None):
                twin["enum"] = twin["enum"] + [v for v in arm["enum"] if v not in twin["enum"]]
            elif arm not in kept:
                kept.append(dict(arm))
    if _SCALARS[float] in kept and _SCALARS[int] in kept:
        kept.remove(_SCALARS[int])
    if {} in kept:
        return {}
    if len(kept) == 1:
        return kept[0]
    types = {arm.get("type") for arm in kept}
    shared = _OUTLINES.get(kept[0]["type"], {"type": kept[0]["type"]}) if len(types) == 1 else {}
    return shared | {"anyOf": kept}


def _keywords(note: Field, json_type: str | None) -> Schema:
    unit = {"array": "Items", "object": "Properties"}.get(json_type or "", "Length")
    return _json.present(
        description=note.description,
        title=note.title,
        minimum=note.ge,
        maximum=note.le,
        exclusiveMinimum=note.gt,
        exclusiveMaximum=note.lt,
        pattern=note.pattern,
        format=note.format,
        **{f"min{unit}": note.min_length, f"max{unit}": note.max_length},
    )
