import unittest
from random import Random
from typing import Annotated
from urllib.parse import quote

from toolbay import (
    Error,
    Field,
    InvalidArguments,
    NotFound,
    Plugin,
    ask,
    continue_as_task,
)
from toolbay._templates import match
from toolbay.testing import Client

from .test_schemas import Order
from .test_tools import Cat, received, returned, serving


class ToolTest(unittest.TestCase):
    def test_slips_are_mended(self):
        self.assertEqual(received(list[int], value='[1, "2"]'), [1, 2])
        self.assertEqual(received(Order, value={"count": "2", "size": None}), Order(2, None))
        self.assertEqual(received(str, value="[1]"), "[1]")
        self.assertIn("must be a number", received(float, value="NaN"))

    def test_arguments_are_held_to_the_schema(self):
        code = Annotated[str, Field(pattern="^[a-z]+$")]
        self.assertEqual(
            received(code, value="a\n"), "Invalid arguments: value must match ^[a-z]+$"
        )
        schema = {"type": "object", "properties": {}, "required": ["a"]}
        self.assertIn("lacks a", serving(lambda **rest: "", input_schema=schema).call("tool").text)

    def test_structured_content_is_repeated_as_text(self):
        self.assertEqual(returned(Cat("Tom"), Cat).text, '{"name":"Tom"}')

    def test_a_result_is_held_to_its_schema(self):
        for value, problem in [(Cat(1), "name must be of type string"), ("a", "of type object")]:
            result = returned(value, Cat)
            self.assertTrue(result.is_error)
            self.assertRegex(result.text, f"breaks the tool's output schema: .*{problem}")


class RoundTest(unittest.TestCase):
    def test_a_question_that_the_client_cannot_take_ends_the_call(self):
        client = serving(lambda: ask.confirm("sure", "Sure?"))
        client.accept("sure", confirm=True)
        client.host.askable = ()
        self.assertIn("cannot be asked for form", client.call("tool").text)

    def test_rounds_are_counted(self):
        client = serving(lambda: [ask.confirm(str(n), "Again?") for n in range(100)])
        client.accept("Again?", confirm=True)
        self.assertEqual(client.call("tool").text, "it has asked 100 times")

    def test_a_tool_that_is_a_task_starts_as_one(self):
        runs = []
        serving(lambda: runs.append(1) or continue_as_task(), task="optional").call("tool")
        self.assertEqual(runs, [1])

    def test_only_a_tool_becomes_a_task(self):
        plugin = Plugin()
        plugin.prompt(continue_as_task)
        self.assertRaisesRegex(Error, "only a tool", Client(plugin).prompt, "continue_as_task")
        with self.assertRaisesRegex(InvalidArguments, "has no argument b"):
            Client(plugin).prompt("continue_as_task", b="1")


class TemplateTest(unittest.TestCase):
    def serve(self, template):
        def file(path: str) -> str:
            return path

        plugin = Plugin()
        plugin.resource(template)(file)
        return Client(plugin)

    def test_a_uri_is_matched(self):
        client = self.serve("files://one/{path}")
        [read] = client.read("files://one/a%20b")
        self.assertEqual((read.uri, read.body), ("files://one/a%20b", "a b"))
        for uri in ("files://one/a/b", "files://one/", "files://one/%FF"):
            self.assertRaises(NotFound, client.read, uri)

    def test_a_starred_variable_for_text_takes_the_rest(self):
        client = self.serve("files://all/{path*}")
        self.assertEqual(list(client.resources), ["files://all/{+path}"])
        self.assertEqual(client.read("files://all/a/b,c.md")[0].body, "a/b,c.md")

    def test_a_variable_that_cannot_feed_its_parameter_is_refused(self):
        self.assertRaisesRegex(TypeError, r"write \{\+path\}", self.serve, "files://all{/path*}")
        self.assertRaisesRegex(TypeError, "no variable {path}", self.serve, "files://{path.a}")
        self.assertRaisesRegex(ValueError, "do not pair up", self.serve, "files://{path")

    def test_what_a_template_expands_to_matches_with_the_same_values(self):
        random = Random(1)
        for template, expansion in [
            ("x://é/{a},{b}{/more*}", "x://%C3%a9/{a},{b}/{0}/{1}"),
            ("x://h/{a,b}{;more*}", "x://h/{a},{b};more={0};more={1}"),
            ("x://h{/a}{?b}{&more*}", "x://h/{a}?more={0}&b={b}&other=1&more={1}"),
            ("x://{+a}/-/{more*}{#b}", "x://{a}/-/{0},{1}#{b}"),
        ]:
            for _ in range(50):
                words = ["".join(random.choices("a/?&=,;#% é+2", k=3)) for _ in range(4)]
                a, b, *more = (quote(word, safe="") for word in words)
                expected = {"a": words[0], "b": words[1], "more": words[2:]}
                self.assertEqual(match(template, expansion.format(*more, a=a, b=b)), expected)
