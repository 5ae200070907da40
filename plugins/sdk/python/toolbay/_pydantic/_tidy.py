"""Rewrites Pydantic's schemas in the plain form that every client accepts."""

from typing import Any, Literal

from .. import _json, _shapes
from .._shapes import Schema
from . import _patterns

Use = Literal["validation", "serialization", "form"]

PREPARED = "x-toolbay-prepared"
"""Marks a value that a validator changes first, so that no constraint holds for the input."""

CHECKED_FIRST = "x-toolbay-checked-first"
"""Holds the constraints that are checked before a validator runs. Any others come after it."""

CONSTRAINTS = frozenset(
    """
    pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
    minItems maxItems minProperties maxProperties
    """.split()  # noqa: SIM905
)

_FORMATS = ("date", "date-time", "time", "duration", "email", "uri", "uuid", "ipv4", "ipv6")

# A set takes repeated items, and Pydantic writes a bound under its own name where it has no other.
_DROPPED = ("$defs", "discriminator", "uniqueItems", "contentSchema", "ge", "le", "gt", "lt")


def tidy(schema: Schema, use: Use) -> Schema:
    tidier = _Tidier(schema.get("$defs", {}), use)
    root = tidier.tidy(schema, is_prepared=False)
    root.pop("title", None)
    return root | _json.present(**{"$defs": tidier.recursive})


class _Tidier:
    def __init__(self, definitions: dict[str, Schema], use: Use) -> None:
        self.recursive: dict[str, Schema] = {}
        self._definitions = definitions
        self._use = use
        self._is_output = use == "serialization"
        self._open: list[str] = []

    def tidy(self, given: Schema | bool, is_prepared: bool) -> Schema:
        if isinstance(given, bool):
            return {} if given else {"not": {}}
        schema = dict(given)
        # A form keeps its choices, since a client shows them as a menu.
        is_prepared = (schema.pop(PREPARED, False) or is_prepared) and self._use == "validation"
        self._loosen(schema, is_prepared)
        for keyword in _DROPPED:
            schema.pop(keyword, None)
        self._tidy_members(schema, is_prepared)
        self._tidy_items(schema, is_prepared)
        reference = schema.pop("$ref", None)
        schema = self._tidy_alternatives(schema, is_prepared)
        if reference:
            schema = self._inline(reference, is_prepared) | schema
        if schema.get("type") != "string" or not self._keeps_format(schema.get("format")):
            schema.pop("format", None)
        return _shapes.outline({schema.get("type")}) | schema

    def _keeps_format(self, format: str | None) -> bool:
        # A result may be a time with no offset, or a URL or an address that is not in ASCII.
        return format == "uuid" if self._is_output else format in _FORMATS

    def _loosen(self, schema: Schema, is_prepared: bool) -> None:
        """Removes the constraints that Pydantic does not apply to the JSON as it is."""
        kept = set(schema.pop(CHECKED_FIRST, CONSTRAINTS))
        # Pydantic checks nothing when it writes: a default, or a field that was assigned to.
        if is_prepared or self._is_output:
            kept = {"minItems", "maxItems"} if "prefixItems" in schema else set()
        if schema.get("uniqueItems"):
            kept.discard("maxItems")
        if schema.get("type") != "integer":
            kept.discard("multipleOf")
        if "pattern" not in kept or not _patterns.suits_host(schema.get("pattern", "")):
            _patterns.as_description(schema)
        for keyword in CONSTRAINTS & schema.keys():
            if keyword not in kept or not isinstance(schema[keyword], (str, int, float)):
                del schema[keyword]
        pattern = schema.pop(_patterns.UNCHECKED, None)
        if pattern and not self._is_output:
            sentence = f"It must match the pattern {pattern}"
            schema["description"] = f"{schema.get('description', '')} {sentence}".lstrip()
        if "default" in schema and not _is_writable(schema["default"]):
            del schema["default"]

    def _tidy_members(self, schema: Schema, is_prepared: bool) -> None:
        if "properties" in schema:
            schema["properties"] = {
                name: _shapes.typed(self.tidy(member, is_prepared))
                for name, member in schema["properties"].items()
            }
        # Pydantic checks the keys itself, and they may stand for numbers.
        names = self.tidy(schema.pop("propertyNames", True), is_prepared)
        if names.get("type") == "string" and "enum" in names:
            schema["propertyNames"] = names
        others = schema.pop("additionalProperties", True)
        others = next(iter(schema.pop("patternProperties", {}).values()), others)
        if others is False and not is_prepared:
            schema["additionalProperties"] = False
        elif isinstance(others, dict):
            schema |= _json.present(additionalProperties=self.tidy(others, is_prepared))

    def _tidy_items(self, schema: Schema, is_prepared: bool) -> None:
        if "items" in schema:
            schema["items"] = self.tidy(schema["items"], is_prepared)
        if "prefixItems" in schema:
            schema["prefixItems"] = [self.tidy(item, is_prepared) for item in schema["prefixItems"]]
            schema.setdefault("items", _shapes.either(schema["prefixItems"]))

    def _tidy_alternatives(self, schema: Schema, is_prepared: bool) -> Schema:
        for part in schema.pop("allOf", ()):
            schema = self.tidy(part, is_prepared) | schema
        # A validator may take further spellings, so that the choices are then only examples.
        values = [schema.pop("const")] if "const" in schema else schema.pop("enum", None)
        if values is not None:
            schema.pop("type", None)
            schema = _shapes.of_values(values) | schema
            for arm in _shapes.arms(schema) if is_prepared else ():
                arm |= _json.present(examples=arm.pop("enum", None))
            return schema
        arms = [*schema.pop("anyOf", ()), *schema.pop("oneOf", ())]
        if isinstance(schema.get("type"), list):
            arms = [{"type": name} for name in schema.pop("type")]
        if not arms:
            return schema
        return _shapes.either([self.tidy(arm, is_prepared) for arm in arms]) | schema

    def _inline(self, reference: str, is_prepared: bool) -> Schema:
        """The schema that is referred to, or a reference if that would never end."""
        original = reference.rpartition("/")[2]
        definition = self._definitions[original]
        name = f"{original}Prepared" if is_prepared else original
        if name in self._open:
            self.recursive[name] = {}
            return _shapes.outline({definition.get("type")}) | {"$ref": f"#/$defs/{name}"}
        self._open.append(name)
        inlined = self.tidy(definition, is_prepared)
        self._open.pop()
        inlined.pop("title", None)
        if name in self.recursive:
            self.recursive[name] = dict(inlined)
        return inlined


def _is_writable(value: Any) -> bool:
    try:
        _json.dumps(value)
    except (TypeError, ValueError):
        return False
    return True
