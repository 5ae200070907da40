import dataclasses
import json
import math
import unittest
from datetime import UTC, date, datetime
from decimal import Decimal
from random import Random
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from jsonschema import Draft202012Validator
from toolbay import Content, Field, Plugin, ToolResult, store
from toolbay.testing import Client
from toolbay.testing._validation import first_problem

from .kinds import FREE, LEAVES, OWN_LEAVES, Kinds
from .rules import Echo
from .test_tools import Cat, received, returned, serving


class Patch(TypedDict):
    due: NotRequired[date | None]


@dataclasses.dataclass
class Page:
    after: str | None
    limit: int | None = 10


class PropertyTest(unittest.TestCase):
    def each_kind(self, count):
        for seed in range(count):
            random = Random(seed)
            kind = Kinds(random, LEAVES + OWN_LEAVES).any(depth=seed % 4)
            yield seed, random, kind

    def test_values_of_every_type_are_accepted_and_cross_unchanged(self):
        for seed, random, kind in self.each_kind(300):
            with self.subTest(seed=seed, hint=kind.hint):
                # Within a list, every type is structured content.
                echo = Echo(list[kind.hint])
                echo.check_schemas(self)
                pairs = [kind.make(random) for _ in range(4)]
                values = [value for value, _ in pairs]
                arrived, structured = echo.send(self, [written for _, written in pairs])
                self.assertEqual(repr(arrived), repr(values))
                self.assertEqual(repr(echo.send(self, structured["result"])[0]), repr(values))

    def test_every_type_serves_as_a_parameter_and_as_a_whole_result(self):
        for seed, random, kind in self.each_kind(300):
            with self.subTest(seed=seed, hint=kind.hint):
                echo = Echo(kind.hint)
                echo.check_schemas(self)
                value, written = kind.make(random)
                self.assertEqual(repr(echo.send(self, written)[0]), repr(value))

    def test_every_type_comes_back_from_the_store(self):
        Client(Plugin())
        for seed, random, kind in self.each_kind(200):
            with self.subTest(seed=seed, hint=kind.hint):
                value = kind.make(random)[0]
                store.plugin.set("key", value)
                self.assertEqual(repr(store.plugin.get("key", into=kind.hint)), repr(value))

    def test_the_test_client_judges_as_a_whole_validator_does(self):
        verdicts = set()
        for seed, random, kind in self.each_kind(150):
            schema = Echo(kind.hint).tool.input_schema
            other = Kinds(random, LEAVES).any(depth=seed % 2)
            for written in [kind.make(random)[1], other.make(random)[1], *FREE]:
                arguments = json.loads(json.dumps({"value": written}))
                is_valid = Draft202012Validator(schema).is_valid(arguments)
                self.assertEqual(first_problem(arguments, schema) is None, is_valid, seed)
                verdicts.add(is_valid)
        self.assertEqual(verdicts, {True, False})


class NullTest(unittest.TestCase):
    def test_null_reaches_a_parameter_whose_default_is_not_none(self):
        def page(limit: int | None = 10, after: str | None = None) -> str:
            return f"{limit} {after}"

        client = serving(page)
        self.assertEqual(client.call("tool", limit=None, after=None).text, "None None")
        self.assertEqual(client.call("tool").text, "10 None")
        limit = {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": 10}
        properties = {"limit": limit, "after": {"type": "string"}}
        self.assertEqual(client.tools["tool"].input_schema["properties"], properties)

    def test_null_clears_a_key_that_may_be_missing(self):
        self.assertEqual(received(Patch, value={"due": None}), {"due": None})
        self.assertEqual(received(Patch, value={}), {})

    def test_free_form_data_keeps_its_nulls(self):
        data = {"id": 1, "closed_at": None, "rows": [{"a": None}]}
        for hint in (Any, dict, dict[str, Any]):
            self.assertEqual(returned(data, hint).structured, data)

    def test_a_dataclass_leaves_out_only_the_none_that_its_absence_means(self):
        self.assertEqual(returned(Page(None, None), Page).structured, {"limit": None})

    def test_a_none_that_the_output_schema_rules_out_is_left_out(self):
        properties = {"a": {"type": "string"}, "b": {"type": ["string", "null"]}}
        schema = {"type": "object", "properties": properties}
        client = serving(lambda: {"a": None, "b": None, "c": None}, output_schema=schema)
        self.assertEqual(client.call("tool").structured, {"b": None, "c": None})
        result = returned(ToolResult(structured=Page(None)), Page | ToolResult)
        self.assertEqual(result.structured, {"limit": 10})


class ScalarTest(unittest.TestCase):
    def test_a_number_is_exact_or_refused(self):
        self.assertEqual(received(int, value=2.5e22), 25 * 10**21)
        self.assertIn("too many digits", received(int, value=float(2**53 + 2)))
        self.assertEqual(received(float, value=2**53 + 1), 2**53 + 1)

    def test_nan_and_infinity_are_errors(self):
        for value, hint in [(math.nan, float), ([math.inf], list[float]), ({"a": math.nan}, Any)]:
            result = returned(value, hint)
            self.assertTrue(result.is_error)
            self.assertIn("NaN or an infinity", result.text)

    def test_a_time_in_a_result_has_no_format_to_break(self):
        echo = Echo(list[datetime])
        self.assertNotIn("format", str(echo.tool.output_schema))
        self.assertIn("date-time", str(echo.tool.input_schema))

    def test_times_are_read_as_they_were_meant(self):
        moment = datetime(2030, 1, 31, 12, tzinfo=UTC)
        self.assertEqual(received(datetime, value="2030-01-31t12:00:00z"), moment)
        self.assertIs(type(received(datetime | date, value="2030-01-31")), date)

    def test_a_decimal_is_held_to_its_bounds(self):
        price = Annotated[Decimal, Field(ge=0.1)]
        self.assertEqual(received(price, value="0.1"), Decimal("0.1"))
        for text in ("0.09", "NaN"):
            self.assertIn("must be at least 0.1", received(price, value=text))

    def test_keys_that_collide_are_an_error(self):
        self.assertIn("both written as '1'", returned({1: "a", "1": "b"}).text)


class CallableTest(unittest.TestCase):
    def test_what_could_never_be_called_is_refused(self):
        for hint, problem in [
            (set[Cat], "echo: `value`: a set cannot hold"),
            (dict[tuple[int, int], str], "echo: `value`: a key in JSON is text"),
            (list[complex], "echo: `value`: .*complex.* has no JSON form"),
        ]:
            self.assertRaisesRegex(TypeError, problem, Echo, hint)

    def test_an_init_var_is_an_argument(self):
        @dataclasses.dataclass
        class Scaled:
            size: int
            factor: dataclasses.InitVar[int]

            def __post_init__(self, factor):
                self.size *= factor

        self.assertEqual(Echo(Scaled).send(self, {"size": 2, "factor": 3})[1], {"size": 6})

    def test_a_tool_that_may_return_content_promises_no_structure(self):
        self.assertEqual(returned(Content.text("a"), Cat | Content).text, "a")

    def test_a_default_without_a_json_form_is_not_listed(self):
        def tool(most: float = math.inf) -> str:
            return str(most)

        self.assertEqual(serving(tool).call("tool").text, "inf")

    def test_text_feeds_a_choice_of_mixed_types(self):
        plugin = Plugin()

        @plugin.prompt
        def pick(size: Literal[1, "all"]) -> str:
            return repr(size)

        texts = [Client(plugin).prompt("pick", size=size)[0].content.value for size in ("1", "all")]
        self.assertEqual(texts, ["1", "'all'"])
