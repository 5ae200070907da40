import contextlib
import io
import unittest
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal

from toolbay import Content, Error, Field, Plugin, ProtocolError, ToolResult
from toolbay.testing import Client

from .test_schemas import Order, Point, Size, Tree


@dataclass
class Cat:
    name: str


@dataclass
class Dog:
    name: str
    tricks: int


def serving(function, **options):
    plugin = Plugin()
    plugin.tool(function, name="tool", **options)
    return Client(plugin)


def received(hint, **arguments):
    """What a parameter of this type is given, or else the error's text."""
    seen = []

    def tool(value):
        seen.append(value)

    tool.__annotations__ = {"value": hint}
    result = serving(tool).call("tool", **arguments)
    return result.text if result.is_error else seen[0]


def returned(value, hint=Any):
    def tool():
        return value

    tool.__annotations__ = {"return": hint}
    return serving(tool).call("tool")


class ArgumentTest(unittest.TestCase):
    def test_arguments_arrive_as_their_types(self):
        for hint, sent, expected in [
            (Order, {"count": 2, "size": "large"}, Order(2, None, Size.LARGE)),
            (Point, {"x": 1, "other": 2}, {"x": 1}),
            (Tree, {"children": [{"children": []}]}, Tree([Tree([])])),
            (Cat | Dog, {"name": "Rex", "tricks": 2}, Dog("Rex", 2)),
            (Dog | Cat, {"name": "Tom"}, Cat("Tom")),
            (tuple[int, date], [1, "2030-01-31"], (1, date(2030, 1, 31))),
            (dict[int, set[Size]], {"1": ["small"]}, {1: {Size.SMALL}}),
            (bytes, "AAH/", b"\x00\x01\xff"),
            (Decimal, "0.1", Decimal("0.1")),
            (int, 2.0, 2),
            (float, 2, 2.0),
        ]:
            with self.subTest(hint):
                self.assertEqual(repr(received(hint, value=sent)), repr(expected))

    def test_a_nullable_parameter_may_be_left_out(self):
        self.assertIsNone(received(int | None))

    def test_a_mismatch_says_where_it_is(self):
        for hint, sent, problem in [
            (list[Order], [{"count": "two"}], "value.0.count must be an integer"),
            (Order | None, {}, "value.count is missing"),
            (int, True, "value must be an integer"),
            (Literal[1], True, "value must be one of [1]"),
            (bytes, "!", "value must be Base64"),
            (Annotated[int, Field(gt=0)], 0, "value must be more than 0"),
        ]:
            with self.subTest(hint):
                self.assertEqual(received(hint, value=sent), f"Invalid arguments: {problem}")

    def test_a_schema_of_ones_own_fills_keyword_arguments(self):
        schema = {"type": "object", "properties": {"a-b": {"type": "integer"}}}
        client = serving(lambda **rest: rest, input_schema=schema)
        self.assertEqual(client.tools["tool"].input_schema, schema)
        self.assertEqual(client.call("tool", **{"a-b": 1}).structured, {"a-b": 1})


class ResultTest(unittest.TestCase):
    def test_simple_values_are_text(self):
        texts = [returned(value).text for value in ("a", 3, True, None, ["a", Content.text("b")])]
        self.assertEqual(texts, ["a", "3", "true", "", "a\nb"])

    def test_structured_content_leaves_out_none(self):
        structured = returned(Order(1, None), Order).structured
        self.assertEqual(structured, {"count": 1, "size": "small", "tags": []})

    def test_what_is_no_object_goes_under_result(self):
        self.assertEqual(returned([], list[int]).structured, {"result": []})
        self.assertEqual(returned([1]).structured, {"result": [1]})
        self.assertEqual(returned(None, Cat | None).structured, {})
        self.assertEqual(returned(Cat("a"), Cat | None).structured, {"result": {"name": "a"}})

    def test_a_tool_result_passes_a_structured_return_type(self):
        result = returned(ToolResult("no", is_error=True), Cat | ToolResult)
        self.assertEqual((result.text, result.is_error, result.structured), ("no", True, None))


class FailureTest(unittest.TestCase):
    def fail_with(self, error):
        def tool():
            raise error

        with contextlib.redirect_stderr(io.StringIO()) as log:
            result = serving(tool).call("tool")
        self.assertTrue(result.is_error)
        return result.text, log.getvalue()

    def test_an_expected_failure_is_not_logged(self):
        self.assertEqual(self.fail_with(Error("not today")), ("not today", ""))

    def test_an_uncaught_exception_logs_the_authors_frames(self):
        text, log = self.fail_with(KeyError("gear"))
        self.assertEqual(text, "KeyError: 'gear'")
        self.assertIn("raise error", log)
        self.assertEqual(log.count('File "'), 1)

    def test_an_exit_ends_only_the_call(self):
        self.assertEqual(self.fail_with(SystemExit(3))[0], "SystemExit: 3")

    def test_a_protocol_error_is_no_result(self):
        self.assertRaises(ProtocolError, self.fail_with, ProtocolError("no"))


class DefinitionTest(unittest.TestCase):
    def test_options_become_annotations_icons_and_meta(self):
        options = {"read_only": True, "open_world": False, "icons": ["data:,"], "app": "ui://a"}
        expected = {
            "annotations": {"readOnlyHint": True, "openWorldHint": False},
            "icons": [{"src": "data:,"}],
            "_meta": {"ui": {"resourceUri": "ui://a"}},
        }
        self.assertEqual(serving(lambda: None, **options).tools["tool"].extra(), expected)

    def test_mistakes_are_refused_at_once(self):
        self.assertRaisesRegex(TypeError, "`name` needs a type hint", serving, lambda name: name)
        self.assertRaisesRegex(TypeError, "readonly", serving, lambda: None, readonly=True)
        self.assertRaisesRegex(ValueError, "task must be", serving, lambda: None, task=True)

    def test_a_name_is_offered_once(self):
        plugin = Plugin()
        plugin.tool(lambda: None, name="a")
        self.assertRaisesRegex(ValueError, "a is offered twice", plugin.tool, lambda: 1, name="a")
