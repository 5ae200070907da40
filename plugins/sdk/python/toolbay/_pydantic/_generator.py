"""Pydantic's JSON Schemas, without the claims that its own checks do not make.

The host holds every call to these schemas. So an input schema must not refuse what the model would
take, and an output schema must not refuse what it writes.
"""

from typing import Any, ClassVar

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from .. import _hints, _json
from .._shapes import Schema
from . import _patterns
from ._tidy import CHECKED_FIRST, CONSTRAINTS, PREPARED, tidy


def schema_of(
    adapter: TypeAdapter[Any],
    mode: JsonSchemaMode,
    *,
    by_alias: bool | None = True,
    is_form: bool = False,
) -> Schema:
    """With `by_alias=None`, each model's configuration decides whether aliases are used."""

    class Generator(_Generator):
        follows_configuration = by_alias is None
        titles_fields = is_form

    schema = adapter.json_schema(mode=mode, by_alias=bool(by_alias), schema_generator=Generator)
    return tidy(schema, "form" if is_form else mode)


class _Generator(GenerateJsonSchema):
    follows_configuration: ClassVar[bool]
    titles_fields: ClassVar[bool]
    # A default with no JSON form applies all the same.
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def sort(self, value: Any, parent_key: str | None = None) -> Any:
        return value

    def field_title_should_be_set(self, schema: Any) -> bool:
        return self.titles_fields

    def str_schema(self, schema: Any) -> Schema:
        written = super().str_schema(schema)
        if schema.get("strip_whitespace", self._config.str_strip_whitespace):
            written.pop("maxLength", None)
        elif not self._uses_python_patterns(schema):
            return written
        return _patterns.as_description(written) if self.mode == "validation" else written

    def _uses_python_patterns(self, schema: Any) -> bool:
        """Python's patterns have flags, and a `$` that also matches before a last newline."""
        engine = schema.get("regex_engine", self._config.regex_engine)
        return engine == "python-re" or not isinstance(schema.get("pattern", ""), str)

    def bytes_schema(self, schema: Any) -> Schema:
        # Its lengths count bytes, and the schema's would count characters.
        return {"type": "string"}

    def decimal_schema(self, schema: Any) -> Schema:
        written = super().decimal_schema(schema)
        for arm in written.get("anyOf", [written]):
            arm.pop("pattern", None)
        return written

    def enum_schema(self, schema: Any) -> Schema:
        written = super().enum_schema(schema)
        if _hints.is_flag(schema["cls"]):
            del written["enum"]
        # `_missing_` is how an `Enum` takes further spellings.
        takes_more = schema["cls"]._missing_.__module__ != "enum"
        return written | ({PREPARED: True} if takes_more else {})

    def function_before_schema(self, schema: Any) -> Schema:
        return super().function_before_schema(schema) | _prepared_by(schema)

    def function_wrap_schema(self, schema: Any) -> Schema:
        return super().function_wrap_schema(schema) | _prepared_by(schema)

    def function_after_schema(self, schema: Any) -> Schema:
        written = super().function_after_schema(schema)
        if _is_pydantics(schema["function"]["function"]):
            return written
        return {CHECKED_FIRST: sorted(CONSTRAINTS & written.keys())} | written

    def ser_schema(self, schema: Any) -> Schema | None:
        is_untyped = "function" in schema and schema.get("return_schema") is None
        if is_untyped and not _is_pydantics(schema["function"]):
            return {}
        return super().ser_schema(schema)

    def model_schema(self, schema: Any) -> Schema:
        return self._record(schema, super().model_schema)

    def dataclass_schema(self, schema: Any) -> Schema:
        return self._record(schema, super().dataclass_schema)

    def typed_dict_schema(self, schema: Any) -> Schema:
        return _documented(super().typed_dict_schema(schema), schema.get("cls"))

    def _record(self, schema: Any, write: Any) -> Schema:
        before = self.by_alias
        if self.follows_configuration:
            self.by_alias = schema.get("config", {}).get("serialize_by_alias", False)
        written = write(schema)
        self.by_alias = before
        return _documented(written, schema["cls"])


def _documented(schema: Schema, cls: type | None) -> Schema:
    """Takes the descriptions of fields from the docstring, as for any other record."""
    if cls is None or "properties" not in schema:
        return schema
    about, fields = _hints.class_docs(cls)
    for name, description in fields.items():
        if name in schema["properties"]:
            schema["properties"][name].setdefault("description", description)
    if fields:
        schema.pop("description", None)
        schema |= _json.present(description=about)
    return schema


def _prepared_by(schema: Any) -> Schema:
    """Marks a value that a validator of the author's changes before anything checks it."""
    return {} if _is_pydantics(schema["function"]["function"]) else {PREPARED: True}


def _is_pydantics(function: Any) -> bool:
    function = getattr(function, "func", function)
    return (getattr(function, "__module__", None) or "").partition(".")[0] == "pydantic"
