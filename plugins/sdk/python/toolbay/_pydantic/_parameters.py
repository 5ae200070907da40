"""The parameters of a function, checked by Pydantic."""

import dataclasses
from typing import Annotated, Any

import pydantic
from pydantic.fields import FieldInfo
from typing_extensions import TypedDict

from .. import _hints, _json, _loaders, _schema, _shapes
from .._hints import Member
from .._loaders import Loader
from .._shapes import Schema
from ._generator import schema_of
from ._values import adapter, loader


def parameters(members: list[Member]) -> tuple[Schema, Loader]:
    """The schema of the arguments, and a loader of them as keywords."""
    fields = {member.name: _field(member) for member in members}
    # Unlike a model, a `TypedDict` can have a field of any name.
    arguments = TypedDict("Arguments", fields)  # type: ignore[misc]
    try:
        return schema_of(adapter(arguments), "validation"), loader(arguments)
    except pydantic.PydanticUserError as error:
        error.add_note(f"It is about one of the parameters {', '.join(fields)}.")
        raise


def _field(member: Member) -> Any:
    """The parameter's hint, with its default and its description."""
    notes = []
    if isinstance(member.default, FieldInfo):
        notes.append(member.default)
    elif member.may_be_absent:
        notes.append(pydantic.Field(default=member.default))
    descriptions = [member.description, *(n.description for n in _hints.unwrap(member.hint)[1])]
    hint: Any = Annotated[member.hint, *notes] if notes else member.hint
    description = next(filter(None, reversed(descriptions)), None)
    if description and not FieldInfo.from_annotation(hint).description:
        return Annotated[hint, pydantic.Field(description=description)]
    return hint


def mixed_parameters(members: list[Member]) -> tuple[Schema, Loader]:
    """Like `parameters`, but those that have nothing of Pydantic's keep the SDK's own rules."""
    own = [member for member in members if not member.uses_pydantic]
    theirs = [_optional_if_nullable(member) for member in members if member.uses_pydantic]
    their_schema, load_theirs = parameters(theirs)
    own_schema = _schema.of_arguments(own, names_taken=their_schema.get("$defs", ()))
    load_own = _loaders.of_members(own)

    properties = own_schema["properties"] | their_schema["properties"]
    for name, schema in their_schema["properties"].items():
        if schema.get("default", ...) is None and "anyOf" in schema and _is_one_type(schema):
            properties[name] = _shapes.without_null(schema)
            del properties[name]["default"]
    # A parameter with an alias is listed under that, after the others.
    order = [member.name for member in members if member.name in properties]
    merged = {"type": "object", "properties": dict.fromkeys(order) | properties} | _json.present(
        required=own_schema.get("required", []) + their_schema.get("required", []),
        **{"$defs": own_schema.get("$defs", {}) | their_schema.get("$defs", {})},
    )
    return merged, lambda arguments: load_own(arguments) | load_theirs(arguments)


def _is_one_type(schema: Schema) -> bool:
    return len(schema["anyOf"]) == 2 and _shapes.NULL in schema["anyOf"]


def _optional_if_nullable(member: Member) -> Member:
    has_default = member.may_be_absent or not FieldInfo.from_annotation(member.hint).is_required()
    if has_default or not member.nullable:
        return member
    return dataclasses.replace(member, may_be_absent=True)
