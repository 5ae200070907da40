import json
import subprocess
import sys
import unittest
from dataclasses import dataclass

from toolbay import Changes, Field, Plugin, ask
from toolbay._describe import describe, manifest_extra

from .test_tools import serving


def text() -> str:
    return ""


class MistakeTest(unittest.TestCase):
    def test_a_mistake_names_its_field(self):
        plugin = Plugin()
        for mistake, message in [
            (lambda: plugin.tool("text"), "name='text'"),
            (lambda: plugin.tool(text, read_only="yes"), "text: `read_only` must be True or False"),
            (lambda: plugin.tool(text, title=1), "`title` must be a str"),
            (lambda: plugin.tool(text, icons="data:,"), "`icons` must be a list"),
            (lambda: plugin.tool(text, meta={"a": object()}), "in `meta`, a object cannot"),
            (lambda: plugin.tool(text, output_schema={}), "`output_schema` describes"),
            (lambda: plugin.prompt(text, read_only=True), "a prompt has no option `read_only`"),
            (lambda: plugin.resource(text), "`resource` needs a URI"),
            (lambda: plugin.resource("ui://a", app="https://a")(text), "`app` must be a list"),
            (lambda: plugin.option("port", "A port.", default=80), "`default` must be a str"),
            (lambda: plugin.requests.tcp(5432, "To query."), "`address` must be a str"),
            (lambda: plugin.requests.secret("{api}", "A", None, "Why."), "`prefix` must be a str"),
            (lambda: plugin.requests.allow("sample", "Why."), "`feature` must be one of sampling"),
            (lambda: plugin.other_tool(text), r"calls it as \(name, arguments\)"),
            (lambda: Plugin(cache_lists_for="1h"), "`cache_lists_for` must be"),
            (lambda: Changes(hide="text"), "`hide` must be a list"),
            (lambda: Field(ge="1"), "`ge` must be a number"),
        ]:
            with self.subTest(message):
                self.assertRaisesRegex((TypeError, ValueError), message, mistake)

    def test_a_form_that_no_client_can_show_names_its_field(self):
        @dataclass
        class Nested:
            extras: dict[str, str]

        result = serving(lambda: ask.form("key", "?", Nested)).call("tool")
        self.assertIn("Nested: a form cannot show `extras`", result.text)


class DescriptionTest(unittest.TestCase):
    def test_all_that_a_plugin_defines_is_described(self):
        plugin = Plugin()
        plugin.tool(text)
        plugin.prompt(text)
        plugin.resource("x://a")(text)
        plugin.resource("x://{b}")(text)
        plugin.option("db", "Where.", required=True)
        plugin.requests.secret("{api}", "X-Key", "", "To sign in.")
        plugin.requests.tcp("{db}", "To query.")
        plugin.requests.reveal("PASSWORD", "To log in.")
        extra = [{"tcp": "{db}", "reason": "To query."}]
        extra.append({"reveal": "PASSWORD", "reason": "To log in."})
        secret = {"origin": "{api}", "header": "X-Key", "prefix": ""}
        expected = {
            "tools": [{"name": "text", "inputSchema": {"type": "object", "properties": {}}}],
            "resources": [{"uri": "x://a", "name": "text"}],
            "templates": [{"uriTemplate": "x://{b}", "name": "text"}],
            "prompts": [{"name": "text"}],
            "options": [{"name": "db", "description": "Where.", "default": None, "required": True}],
            "requests": [{"secret": secret, "reason": "To sign in."}, *extra],
        }
        self.assertEqual(json.loads(json.dumps(describe(plugin))), expected)
        self.assertEqual(manifest_extra(plugin)["requests"], extra)

    def test_a_plugin_loads_and_asks_for_only_what_it_uses(self):
        program = """if True:
            import sys
            from toolbay import Plugin
            from toolbay._describe import manifest_extra

            plugin = Plugin()
            plugin.tool(lambda: [1], name="plain")
            plugin._registry.call("plain", {})
            print("asyncio" in sys.modules, "pydantic" in sys.modules, manifest_extra(plugin))

            import sqlite3
            @plugin.tool
            async def later(): ...
            print("asyncio" in sys.modules, "pydantic" in sys.modules, manifest_extra(plugin))
        """
        printed = subprocess.check_output([sys.executable, "-S", "-B", "-c", program], text=True)
        self.assertEqual(printed, "False False {}\nTrue False {'tmp': True}\n")
