"""Reading and writing single values with Pydantic."""

import functools
import math
from collections.abc import Callable
from typing import Annotated, Any

import pydantic
from pydantic import TypeAdapter, ValidationError

from .. import _json, _shapes
from .._hints import Field
from .._loaders import Loader, Mismatch
from .._shapes import Schema
from ._generator import schema_of


class Invalid(Mismatch):
    """Pydantic's complaints, each after the path of its field."""

    def __init__(self, error: ValidationError) -> None:
        problems = [
            f"{'.'.join(map(str, problem['loc'])) or 'the value'}: {problem['msg']}"
            for problem in error.errors()[:5]
        ]
        super().__init__("; ".join(problems))

    def __str__(self) -> str:
        return str(self.args[0])


_cached_adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def adapter(hint: Any) -> TypeAdapter[Any]:
    try:
        hash(hint)
    except TypeError:
        return TypeAdapter(hint)
    return _cached_adapter(hint)


def loader(hint: Any) -> Loader:
    validate = adapter(hint).validate_json

    def load(value: Any) -> Any:
        try:
            # Only from JSON text does a strict model take a string for a date, or a list for a set.
            return validate(_json.dumps(value))
        except ValidationError as error:
            raise Invalid(error) from None

    return load


def plain(value: Any, hint: Any = Any, *, by_alias: bool | None = True) -> Any:
    """`value` in JSON's own types. With `by_alias=None`, each model's configuration decides."""
    dump = functools.partial(adapter(hint).dump_python, value, by_alias=by_alias, warnings=False)
    data = dump(mode="json")
    # Where a field has no type of its own, Pydantic writes NaN and the infinities as null.
    if "null" in _json.dumps(data) and _holds_nan(dump(mode="python")):
        raise _json.NotFinite
    return data


def _holds_nan(value: Any) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, tuple, set, frozenset)):
        return any(map(_holds_nan, value))
    return isinstance(value, float) and not math.isfinite(value)


class Output:
    """The structured content of a tool that returns `hint`.

    Attributes:
        is_wrapped: Whether the value is no object, and so goes under `result`.
    """

    def __init__(self, hint: Any, *, by_alias: bool | None = True) -> None:
        self._hint = hint
        self._by_alias = by_alias
        self.schema = schema_of(adapter(hint), "serialization", by_alias=by_alias)
        self.is_wrapped = not _shapes.is_object(self.schema)
        if self.is_wrapped:
            definitions = _json.present(**{"$defs": self.schema.pop("$defs", None)})
            properties = {"result": _shapes.typed(self.schema)}
            self.schema = {"type": "object", "properties": properties, "required": ["result"]}
            self.schema |= definitions

    def plain(self, value: Any) -> Any:
        return plain(value, self._hint, by_alias=self._by_alias)

    def structured(self, value: Any) -> Any:
        return {"result": self.plain(value)} if self.is_wrapped else self.plain(value)


def form_schema(hint: Any) -> Schema:
    """The fields of a form, which have no null."""
    schema = schema_of(adapter(hint), "validation", is_form=True)
    fields = {}
    for name, field in schema.get("properties", {}).items():
        field = _shapes.without_null(field)
        # A `Decimal` takes a number or text, and a form can show only one of them.
        if [arm.get("type") for arm in _shapes.arms(field)] == ["number", "string"]:
            field = field.pop("anyOf")[1] | field
        fields[name] = {key: value for key, value in field.items() if value is not None}
    return {"type": "object", "properties": fields} | _json.present(required=schema.get("required"))


def constrained(hint: Any, note: Field) -> Any:
    """The hint with the constraints of the SDK's own `Field`, in Pydantic's terms."""
    names = ("ge", "le", "gt", "lt", "min_length", "max_length", "pattern")
    constraints = _json.present(**{name: getattr(note, name) for name in names})
    return Annotated[hint, pydantic.Field(**constraints)]
