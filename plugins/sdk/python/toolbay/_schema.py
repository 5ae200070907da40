"""JSON Schemas derived from type hints, in the plain form that every client accepts."""

import contextlib
import dataclasses
import itertools
from collections.abc import Collection, Iterator
from datetime import date, datetime, time
from typing import Any, Literal, get_args, get_origin

from . import _hints, _json
from ._hints import Field, Member
from ._shapes import (
    NULL,
    OUTLINES,
    SCALARS,
    Schema,
    either,
    is_object,
    of_values,
    typed,
    without_null,
)

_FORM_TYPES = ("string", "number", "integer", "boolean", "array")


def of_arguments(members: list[Member], *, names_taken: Collection[str] = ()) -> Schema:
    """The schema of an object with these members, as it is read."""
    writer = _Writer("input", names_taken)
    return writer.finish(writer.object(members))


def of_form(cls: type) -> Schema:
    """The schema of a form. Its fields have no null: the user leaves one empty instead."""
    if _hints.uses_pydantic(cls):
        from . import _pydantic

        return checked_form(cls.__name__, _pydantic.form_schema(cls))
    return checked_form(cls.__name__, _Writer("form").object(_hints.record_members(cls)))


def checked_form(owner: str, schema: Schema) -> Schema:
    """Returns the schema, if clients can show it."""
    for name, field in schema["properties"].items():
        if field.get("type") not in _FORM_TYPES or field.get("items", {}).get("type") == "object":
            raise TypeError(
                f"{owner}: a form cannot show `{name}`. Its fields are strings, numbers, "
                "booleans, enums and lists of an enum."
            )
    return schema


def of_output(hint: Any) -> tuple[Schema, bool]:
    """The schema of structured content, and whether the value goes under `result`."""
    writer = _Writer("output")
    schema = writer.value(hint)
    if is_object(schema):
        return writer.finish(schema), False
    wrapper = writer.object([Member("result", hint, None, False)], is_dataclass=True)
    return writer.finish(wrapper), True


class _Writer:
    """Inlines every type but one that contains itself, which needs a `$ref`."""

    def __init__(
        self, use: Literal["input", "output", "form"], names_taken: Collection[str] = ()
    ) -> None:
        self._use = use
        self._names_taken = names_taken
        self._host_drops_nulls = True
        self._open: list[tuple[type, bool]] = []
        self._names: dict[tuple[type, bool], str] = {}
        self._definitions: dict[str, Schema] = {}

    def finish(self, root: Schema) -> Schema:
        return root | _json.present(**{"$defs": self._definitions})

    def object(self, members: list[Member], *, is_dataclass: bool = False) -> Schema:
        is_output = self._use == "output"
        members = [m for m in members if not (m.input_only if is_output else m.output_only)]
        # A dataclass that is written has every field, whether or not it has a default.
        is_complete = is_output and is_dataclass
        required = [
            member.name
            for member in members
            if not member.nullable and (is_complete or not member.may_be_absent)
        ]
        properties = {}
        for member in members:
            with _hints.blaming(f"`{member.name}`"):
                properties[member.name] = self._property(member, is_dataclass)
        return {"type": "object", "properties": properties} | _json.present(required=required)

    def _property(self, member: Member, is_dataclass: bool) -> Schema:
        """A property lists null only where leaving it out would not do."""
        if self._use == "output":
            lists_null = not (is_dataclass and member.defaults_to_none)
        else:
            lists_null = not (self._host_drops_nulls and member.defaults_to_none)
        lists_null = lists_null and self._use != "form"
        schema = self.value(member.hint, is_property=True, lists_null=lists_null)
        schema |= _json.present(description=member.description)
        if self._use != "output" and member.default is not None:
            # A default such as `math.inf` has no JSON form, and applies all the same.
            with contextlib.suppress(TypeError, ValueError):
                schema["default"] = _json.loads(_json.dumps(_json.plain(member.default)))
        return schema

    def value(self, hint: Any, *, is_property: bool = False, lists_null: bool = True) -> Schema:
        bare, notes = _hints.unwrap(hint)
        if _hints.is_union(bare):
            cases = list(get_args(bare))
            has_rivals = sum(_hints.unwrap(case)[0] is not None for case in cases) > 1
            with self._beyond_mending(has_rivals):
                schema = either([self.value(case, is_property=is_property) for case in cases])
        elif bare is Any:
            schema = typed({}) if is_property else {}
        else:
            schema = self._single(bare)
        if not lists_null and not _hints.has_null_member(hint):
            schema = without_null(schema)
        for note in notes:
            schema = _noted(schema, note)
        return schema

    @contextlib.contextmanager
    def _beyond_mending(self, applies: bool = True) -> Iterator[None]:
        """Marks a part of the arguments where the host would refuse an unlisted null, not drop it.

        It does not look into a map's values, nor decide which arm of a union was meant.
        """
        before = self._host_drops_nulls
        self._host_drops_nulls = before and not (applies and self._use == "input")
        yield
        self._host_drops_nulls = before

    def _single(self, bare: Any) -> Schema:
        origin, arguments = get_origin(bare) or bare, get_args(bare)
        if self._use == "output" and bare in (date, datetime, time):
            # A naive time has no offset, and a `datetime` is a `date` too. Either would break the
            # format, and the official TypeScript clients throw when a result does.
            return dict(SCALARS[str])
        if bare in SCALARS:
            return dict(SCALARS[bare])
        if (choices := _hints.choices(bare)) is not None:
            about = _hints.class_docs(bare)[0] if isinstance(bare, type) else None
            values = [_json.plain(choice) for choice in choices]
            if not values:
                raise TypeError(f"{bare!r} has no members")
            return of_values(values) | _json.present(description=about)
        if _hints.is_flag(bare):
            flags = ", ".join(f"{flag.value} ({flag.name})" for flag in bare)
            return SCALARS[int] | {"description": f"A sum of any of {flags}."}
        if _hints.is_record(bare):
            return self._record(bare)
        if position_hints := _hints.positions(bare):
            with self._beyond_mending():
                positions = [self.value(position) for position in position_hints]
            size = {"minItems": len(positions), "maxItems": len(positions)}
            return {"type": "array", "prefixItems": positions, "items": either(positions)} | size
        if origin in _hints.ARRAYS:
            return {"type": "array", "items": self.value(arguments[0] if arguments else Any)}
        if origin in _hints.MAPS:
            key_hint, item_hint = arguments or (str, Any)
            _check_key(key_hint)
            with self._beyond_mending():
                items = self.value(item_hint)
            return OUTLINES["object"] | _json.present(additionalProperties=items)
        if isinstance(bare, type) and (name := _json.text_type(bare)):
            return {"type": "string"} | _json.present(format=_json.TEXT_TYPES[name])
        raise _hints.unsupported(bare)

    def _record(self, cls: type) -> Schema:
        key = (cls, self._host_drops_nulls)
        if key in self._open:
            if key not in self._names:
                self._names[key] = self._free_name(cls.__name__)
            return OUTLINES["object"] | {"$ref": f"#/$defs/{self._names[key]}"}
        self._open.append(key)
        members = _hints.record_members(cls)
        schema = self.object(members, is_dataclass=dataclasses.is_dataclass(cls))
        schema |= _json.present(description=_hints.class_docs(cls)[0])
        self._open.pop()
        if key in self._names:
            self._definitions[self._names[key]] = dict(schema)
        return schema

    def _free_name(self, stem: str) -> str:
        taken = {*self._names_taken, *self._names.values()}
        names = (f"{stem}{n or ''}" for n in itertools.count(len(self._names)))
        return next(name for name in names if name not in taken)


def _check_key(hint: Any) -> None:
    for case in _hints.cases(hint):
        bare = _hints.unwrap(case)[0]
        if _hints.is_record(bare) or (get_origin(bare) or bare) in _hints.ARRAYS:
            raise TypeError(f"a key in JSON is text, and cannot be a {bare!r}")


def _noted(schema: Schema, note: Field) -> Schema:
    """A constraint is for the value that is not null, and a description is for the whole."""
    words = _json.present(description=note.description, title=note.title)
    if NULL in schema.get("anyOf", ()) and len(schema["anyOf"]) == 2:
        noted = [arm if arm == NULL else arm | _keywords(note, arm) for arm in schema["anyOf"]]
        return schema | {"anyOf": noted} | words
    return schema | words | _keywords(note, schema)


def _keywords(note: Field, schema: Schema) -> Schema:
    json_type = schema.get("type", "")
    unit = {"array": "Items", "object": "Properties"}.get(json_type, "Length")
    return _json.present(
        minimum=note.ge,
        maximum=note.le,
        exclusiveMinimum=note.gt,
        exclusiveMaximum=note.lt,
        pattern=note.pattern,
        format=note.format if json_type == "string" else None,
        **{f"min{unit}": note.min_length, f"max{unit}": note.max_length},
    )
