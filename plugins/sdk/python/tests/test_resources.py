import tempfile
import unittest
from pathlib import Path

from toolbay import Contents, InvalidArguments, Message, Plugin, PromptArgument, Resource
from toolbay.testing import Client

ROWS = "x://{name}{/path*}{?limit}"

plugin = Plugin()


@plugin.resource(ROWS)
def rows(name: str, path: list[int] | None, limit: int = 10) -> dict[str, object]:
    return {"name": name, "path": path, "limit": limit}


@plugin.lister(rows)
def every_row():
    yield Resource("x://a", "a")


@plugin.resource("ui://page", app=["https://a.example"])
def page() -> Contents:
    return Contents("<p>", meta={"own": 1})


@plugin.prompt
def letter(to: str, formal: bool = False) -> str:
    """Asks for a letter.

    Args:
        to: Who gets it.
    """
    return f"{'Dear' if formal else 'Hi'} {to}"


@plugin.completer(letter, "to")
def complete_to(typed, others):
    return [typed + others["formal"]]


@plugin.other_resource
def other(uri, variables):
    return uri.encode()


class ResourceTest(unittest.TestCase):
    def setUp(self):
        self.client = Client(plugin)

    def test_variables_are_read_from_text_and_data_is_written_as_json(self):
        [read] = self.client.read(ROWS, name="7", path=["1", "2"], limit="3")
        self.assertEqual(read.body, '{"name":"7","path":[1,2],"limit":3}')
        self.assertEqual(read.mime_type, "application/json")

    def test_a_variable_of_the_wrong_type_is_invalid(self):
        with self.assertRaisesRegex(InvalidArguments, "limit must be an integer"):
            self.client.read(ROWS, name="a", limit="many")

    def test_a_template_is_listed(self):
        self.assertEqual(self.client.enumerate(ROWS), [Resource("x://a", "a")])

    def test_an_apps_contents_carry_its_settings(self):
        [read] = self.client.read("ui://page")
        self.assertEqual(read.mime_type, "text/html;profile=mcp-app")
        settings = {"csp": {"connectDomains": ["https://a.example"]}}
        self.assertEqual(read.meta, {"ui": settings, "own": 1})

    def test_an_added_resource_goes_to_the_fallback(self):
        self.assertEqual(self.client.read("y://a"), [Contents(b"y://a", uri="y://a")])

    def test_a_parameter_needs_a_variable(self):
        with self.assertRaisesRegex(TypeError, "has no variable {name}"):
            Plugin().resource("x://name/{id}")(rows)

    def test_a_prompt_has_arguments_and_messages(self):
        arguments = [PromptArgument("to", "Who gets it.", True), PromptArgument("formal")]
        self.assertEqual(self.client.prompts["letter"].arguments, arguments)
        messages = self.client.prompt("letter", to="Ada", formal="true")
        self.assertEqual(messages, [Message.user("Dear Ada")])

    def test_only_an_argument_with_a_completer_has_suggestions(self):
        self.assertEqual(self.client.complete("letter", "to", "A", formal="true"), ["Atrue"])
        self.assertEqual(self.client.complete("letter", "formal", "t"), [])
        self.assertRaisesRegex(TypeError, "takes `from`", plugin.completer, letter, "from")

    def test_a_skill_is_read_from_a_folder(self):
        skilled = Plugin()
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "art").mkdir()
            (folder / "art/logo").write_bytes(b"\xff")
            (folder / ".hidden").write_text("no")
            self.assertRaisesRegex(ValueError, "needs a SKILL.md", skilled.skill, folder)
            (folder / "SKILL.md").write_text("text")
            skilled.skill(folder)
        self.assertEqual(skilled._registry.skills, [{"SKILL.md": "text", "art/logo": b"\xff"}])
