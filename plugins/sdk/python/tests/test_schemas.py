import unittest
from dataclasses import dataclass, field
from datetime import date
from enum import Enum
from typing import Annotated, Any, Literal, NewType, NotRequired, TypedDict
from uuid import UUID

from toolbay import Content, Field, Plugin, ToolResult
from toolbay.testing import Client

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


class Size(Enum):
    SMALL = "small"
    LARGE = "large"


@dataclass
class Order:
    """An order.

    Attributes:
        count: How many.
    """

    count: int
    note: str | None
    size: Size = Size.SMALL
    tags: list[str] = field(default_factory=list)


class Point(TypedDict):
    x: int
    label: "NotRequired[str]"


@dataclass
class Tree:
    children: "list[Tree]"


def definition(takes=str, returns=str):
    def tool(value): ...

    tool.__annotations__ = {"value": takes, "return": returns}
    plugin = Plugin()
    plugin.tool(tool)
    return Client(plugin).tools["tool"]


def property_of(hint):
    return definition(hint).input_schema["properties"]["value"]


def faults(schema, is_property=False):
    """What some clients reject."""
    if "const" in schema or isinstance(schema.get("type"), list):
        yield schema
    if is_property and not all("type" in arm for arm in schema.get("anyOf", [schema])):
        yield schema
    needed = {"object": "properties", "array": "items"}.get(schema.get("type"))
    if needed and needed not in schema:
        yield schema
    for inner in schema.get("properties", {}).values():
        yield from faults(inner, is_property=True)
    for inner in [*schema.get("anyOf", []), *schema.get("$defs", {}).values()]:
        yield from faults(inner)
    if "items" in schema:
        yield from faults(schema["items"])


class SchemaTest(unittest.TestCase):
    def test_each_hint_has_its_plain_schema(self):
        for hint, expected in [
            (NewType("Id", int), INTEGER),
            (int | None, INTEGER),
            (int | float, {"type": "number"}),
            (int | str, {"anyOf": [INTEGER, STRING]}),
            (Literal["a"], STRING | {"enum": ["a"]}),
            (Literal["a"] | Literal["b"] | None, STRING | {"enum": ["a", "b"]}),
            (Size, STRING | {"enum": ["small", "large"]}),
            (date, STRING | {"format": "date"}),
            (UUID, STRING | {"format": "uuid"}),
            (set[int], {"type": "array", "items": INTEGER}),
            (dict[str, int], {"type": "object", "properties": {}, "additionalProperties": INTEGER}),
            (Annotated[int, "Age.", Field(ge=0)], INTEGER | {"description": "Age.", "minimum": 0}),
            (Annotated[str | None, Field(max_length=3)], STRING | {"maxLength": 3}),
            (Annotated[list, Field(min_length=1)], {"type": "array", "items": {}, "minItems": 1}),
        ]:
            with self.subTest(hint):
                self.assertEqual(property_of(hint), expected)

    def test_a_dataclass_is_inlined_with_its_docstring_and_defaults(self):
        properties = {
            "count": INTEGER | {"description": "How many."},
            "note": STRING,
            "size": STRING | {"enum": ["small", "large"], "default": "small"},
            "tags": {"type": "array", "items": STRING},
        }
        expected = {"type": "object", "properties": properties, "required": ["count"]}
        self.assertEqual(property_of(Order), expected | {"description": "An order."})

    def test_a_typed_dict_requires_what_it_says(self):
        self.assertEqual(property_of(Point)["required"], ["x"])

    def test_only_a_type_that_contains_itself_is_a_reference(self):
        schema = definition(Tree).input_schema
        self.assertEqual(schema["$defs"]["Tree"], schema["properties"]["value"])
        self.assertEqual(
            schema["$defs"]["Tree"]["properties"]["children"]["items"]["$ref"], "#/$defs/Tree"
        )
        self.assertNotIn("$ref", str(definition(tuple[Order, Order]).input_schema))

    def test_no_schema_holds_what_clients_reject(self):
        hints = [Any, dict, list, Tree, Order | Point, Order | None, list[int] | list[str], bytes]
        for hint in [*hints, Literal[1, "a", None], list[int | None], tuple[int, str]]:
            tool = definition(hint, hint)
            for schema in filter(None, [tool.input_schema, tool.output_schema]):
                with self.subTest(hint):
                    self.assertEqual(list(faults(schema)), [])
                    self.assertEqual(schema["type"], "object")
                    self.assertNotIn("anyOf", schema)

    def test_output_requires_defaults_and_wraps_what_is_no_object(self):
        required = definition(returns=Order).output_schema["required"]
        self.assertEqual(required, ["count", "size", "tags"])
        result = definition(returns=list[int]).output_schema["properties"]["result"]
        self.assertEqual(result, {"type": "array", "items": INTEGER})
        self.assertNotIn("required", definition(returns=Order | None).output_schema)

    def test_text_and_content_have_no_output_schema(self):
        for hint in (str, int, None, str | None, list[Content], list[str | Content], ToolResult):
            with self.subTest(hint):
                self.assertIsNone(definition(returns=hint).output_schema)

    def test_a_type_without_a_json_form_is_refused(self):
        with self.assertRaisesRegex(TypeError, "complex.* has no JSON form"):
            definition(complex)
