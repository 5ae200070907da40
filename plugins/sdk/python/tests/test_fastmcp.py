"""What tests/suite/fastmcp.rs, which compares with the real FastMCP, leaves out."""

import asyncio
import enum
import functools
import importlib
import itertools
import unittest
from dataclasses import dataclass
from unittest import mock

from pydantic import BaseModel, Field
from toolbay import Error, NotFound, once
from toolbay.fastmcp import (
    AcceptedElicitation,
    Audio,
    Context,
    CurrentContext,
    FastMCP,
    ResourceSecurity,
    ToolError,
    get_context,
)
from toolbay.testing import Client


def serving(function, settings=None, **options):
    mcp = FastMCP(**settings or {})
    mcp.tool(function, name="tool", **options)
    return Client(mcp)


def returned(value, *hint, **options):
    def tool():
        return value

    tool.__annotations__ = {"return": hint[0]} if hint else {}
    result = serving(tool, **options).call("tool")
    return result.text, result.structured


class RefusalTest(unittest.TestCase):
    def test_what_is_not_supported_is_refused_by_name_when_it_is_defined(self):
        async def uses_session(ctx: Context):
            return [lambda: ctx.session_id]

        def imports_client():
            from toolbay.fastmcp import Client  # noqa: F401

        mcp = FastMCP()
        for attempt, name in [
            (lambda: FastMCP(lifespan=print), "`lifespan`. Each call starts afresh"),
            (lambda: mcp.mount(mcp), "`FastMCP.mount`"),
            (lambda: mcp.tool(uses_session), "uses_session: .*`Context.session_id`"),
            (lambda: mcp.prompt(auth=print)(imports_client), "`auth`"),
            (lambda: mcp.resource("x://a", version=2)(imports_client), "`version`"),
            (lambda: mcp.tool(imports_client, timeout=1), "`timeout` needs an `async`"),
            (imports_client, "FastMCP's `Client`"),
            (
                lambda: importlib.import_module("toolbay.fastmcp.server.auth"),
                "`fastmcp.server.auth`",
            ),
        ]:
            with self.subTest(name):
                self.assertRaisesRegex((TypeError, AttributeError, ImportError), name, attempt)

    def test_a_module_is_found_however_it_is_imported(self):
        import toolbay.fastmcp.utilities.types as types
        from toolbay.fastmcp import exceptions

        self.assertEqual((types.Audio, exceptions.ToolError), (Audio, ToolError))

    def test_running_the_file_says_what_to_do(self):
        self.assertRaisesRegex(SystemExit, "toolbay build", FastMCP().run, transport="http")


class ToolTest(unittest.TestCase):
    def test_each_kind_of_value_is_written_as_fastmcp_does(self):
        class User(BaseModel):
            full_name: str = Field(alias="fullName")

        self.assertEqual(returned(8), ("8", None))
        self.assertEqual(returned(8, int), ("8", {"result": 8}))
        self.assertEqual(returned(8, int, output_schema=None), ("8", None))
        self.assertEqual(returned(None, str | None), ('{"result":null}', {"result": None}))
        self.assertEqual(returned([1], list), ("[1]", None))
        self.assertEqual(returned((n for n in [1]), list[int]), ("[1]", {"result": [1]}))
        self.assertEqual(returned(b"\xff", bytes), ("/w==", None))
        self.assertEqual(returned(User(fullName="A"), User)[1], {"full_name": "A"})
        [sound] = serving(lambda: Audio(data=b"a", format="MP3")).call("tool").content
        self.assertEqual((sound.kind, sound.mime_type), ("audio", "audio/mpeg"))

    def test_methods_partials_and_unhinted_parameters_serve(self):
        class Counter:
            def add(self, a, b: int) -> int:
                return a + b

        self.assertEqual(serving(Counter().add).call("tool", a=1, b=2).text, "3")
        self.assertEqual(serving(functools.partial(Counter().add, b=5)).call("tool", a=1).text, "6")

    def test_masking_hides_only_what_is_unexpected(self):
        def failing_with(error):
            def tool():
                raise error

            return serving(tool, {"mask_error_details": True}).call("tool").text

        self.assertEqual(failing_with(KeyError("password")), "Error calling tool 'tool'")
        self.assertEqual(failing_with(ToolError("not today")), "not today")

    def test_a_timeout_ends_the_call(self):
        async def stuck():
            await asyncio.Event().wait()

        self.assertIn("more than 0.01 s", serving(stuck, timeout=0.01).call("tool").text)


class ContextTest(unittest.TestCase):
    def test_it_is_given_in_each_way_and_never_listed(self):
        def tool(a: Context | None = None, b=CurrentContext()):  # noqa: B008
            return a is b is get_context()

        client = serving(tool)
        self.assertEqual(client.tools["tool"].input_schema["properties"], {})
        self.assertEqual(client.call("tool").text, "true")
        self.assertRaises(RuntimeError, get_context)

    def test_every_kind_of_response_type_has_its_form(self):
        class Size(enum.Enum):
            SMALL = "small"

        @dataclass
        class Person:
            name: str

        titled = {"a": {"title": "A"}}
        choices = [{"const": "a", "title": "A"}]
        for response_type, content, data, field in [
            (int, {"value": 1}, 1, {"type": "integer", "title": "Value"}),
            (Size, {"value": "small"}, Size.SMALL, {"enum": ["small"]}),
            ([["a", "b"]], {"value": ["b"]}, ["b"], {"type": "array"}),
            (titled, {"value": "a"}, "a", {"oneOf": choices}),
            ([titled], {"value": ["a"]}, ["a"], {"items": {"anyOf": choices}}),
            (Person, {"name": "Ada"}, Person("Ada"), {"title": "Name"}),
        ]:

            async def tool(ctx: Context):
                return await ctx.elicit("?", response_type) == AcceptedElicitation(data)  # noqa: B023

            with self.subTest(response_type):
                client = serving(tool)
                client.accept("?", **content)
                self.assertEqual(client.call("tool").text, "true")
                [listed] = client.asked[0][0].params["requestedSchema"]["properties"].values()
                self.assertEqual(listed | field, listed)

    def test_a_question_that_is_repeated_is_asked_again_and_nothing_is_sent_twice(self):
        async def tool(ctx: Context):
            for step in range(3):
                await ctx.info("next")
                await ctx.report_progress(step)
                await ctx.elicit("Go on?", bool)

        client = serving(tool)
        client.accept("Go on?", value=True)
        client.call("tool")
        self.assertEqual([len(client.asked), len(client.host.logs)], [3, 3])
        self.assertEqual([done for done, _, _ in client.host.reports], [0, 1, 2])

    def test_an_answer_is_not_taken_for_a_question_that_has_changed(self):
        counts = iter([3, 4])

        async def tool(ctx: Context):
            return (await ctx.elicit(f"Delete {next(counts)} files?", bool)).action

        client = serving(tool)
        client.accept("Delete 3 files?", value=True)
        result = client.call("tool")
        self.assertEqual((result.is_error, len(client.asked)), (True, 1))
        self.assertIn('"Delete 3 files?" became "Delete 4 files?"', result.text)

    def test_a_default_factory_in_a_question_ends_the_call_with_a_cure_that_works(self):
        class Order(BaseModel):
            id: int = Field(default_factory=itertools.count(1).__next__)

        async def tool(order: Order, ctx: Context, cured: bool):
            number = once("id", lambda: order.id) if cured else order.id
            await ctx.elicit(f"Place order {number}?", bool)
            return number

        client = serving(tool)
        client.accept("Place order 1?", value=True)
        refusal = client.call("tool", order={}, cured=False).text
        self.assertRegex(refusal, r'order 1\?" became "Place order 2\?.*`toolbay.once`')
        client.accept("Place order 3?", value=True)
        self.assertEqual(client.call("tool", order={}, cured=True).text, "3")

    def test_a_prompt_for_sampling_that_changes_ends_the_call_too(self):
        counts = itertools.count()

        async def tool(ctx: Context):
            await asyncio.gather(ctx.sample("Same"), ctx.sample(f"Take {next(counts)}"))

        client = serving(tool)
        client.answers.update(dict.fromkeys(["Same", "Take 0"], {"content": []}))  # noqa: RUF024
        self.assertIn('"Take 0" became "Take 1"', client.call("tool").text)

    def test_a_question_whose_answer_was_acted_on_may_be_skipped(self):
        files = ["a", "b", "c"]

        async def tool(ctx: Context):
            while files:
                await ctx.elicit(f"Delete {files[0]}?", bool)
                del files[0]

        client = serving(tool)
        for file in files:
            client.accept(f"Delete {file}?", value=True)
        self.assertEqual((client.call("tool").is_error, files), (False, []))

    def test_a_question_that_a_slow_task_did_not_reach_has_not_changed(self):
        slow = iter(["b", "a", None])

        async def tool(ctx: Context):
            stuck = next(slow)

            async def confirm(name):
                if name == stuck:
                    await asyncio.Event().wait()
                return (await ctx.elicit(name, bool)).action

            return " ".join(await asyncio.gather(confirm("a"), confirm("b")))

        client = serving(tool)
        client.accept("a", value=True)
        client.decline("b")
        with mock.patch("toolbay._async.PATIENCE", 0.05):
            self.assertEqual(client.call("tool").text, "accept decline")

    def test_it_samples_lists_roots_and_keeps_state(self):
        async def tool(ctx: Context):
            poem, roots = await asyncio.gather(ctx.sample("Write"), ctx.list_roots())
            await ctx.set_state("calls", (await ctx.get_state("calls") or 0) + 1)
            return f"{poem.text} {roots[0].uri} {await ctx.get_state('calls')}"

        client = serving(tool)
        client.answers["Write"] = {"content": {"type": "text", "text": "Roses"}}
        client.answers["roots"] = {"roots": [{"uri": "file:///w"}]}
        self.assertEqual([client.call("tool").text[-1] for _ in range(2)], ["1", "2"])
        self.assertEqual(client.call("tool").text, "Roses file:///w 3")


class ResourceTest(unittest.TestCase):
    def serve(self, **options):
        mcp = FastMCP()
        mcp.resource("files://all/{path*}", **options)(lambda path: path)
        mcp.resource("files://broken", name="broken")(lambda: {}["key"])
        return Client(mcp)

    def test_a_variable_that_leads_out_is_no_resource_unless_it_is_exempt(self):
        for path in ("a/../../b", "%2Fetc", "C:x", "a%00", "..%5Cb"):
            self.assertRaises(NotFound, self.serve().read, f"files://all/{path}")
        self.assertEqual(self.serve().read("files://all/a/../b..c")[0].body, "a/../b..c")
        for security in (None, ResourceSecurity(exempt_params={"path"})):
            self.assertEqual(self.serve(security=security).read("files://all/../a")[0].body, "../a")

    def test_a_query_gives_a_list_in_either_way(self):
        def found(ids: list[int] | None = None) -> str:
            return repr(ids)

        for template, query in [("x://a{?ids}", "ids=1,2"), ("x://a{?ids*}", "ids=1&ids=2")]:
            mcp = FastMCP()
            mcp.resource(template)(found)
            self.assertEqual(Client(mcp).read(f"x://a?{query}")[0].body, "[1, 2]")

    def test_a_failure_names_the_resource(self):
        with self.assertRaisesRegex(Error, "Error reading resource 'files://broken': 'key'"):
            self.serve().read("files://broken")
