import unittest
from dataclasses import dataclass

from toolbay import Plugin, ask, continue_as_task, once, store
from toolbay.testing import Client, Unanswered

plugin = Plugin()


@dataclass
class Person:
    name: str


def take_ticket():
    return Person(str(store.plugin.update("tickets", lambda n: (n or 0) + 1)))


@plugin.tool
def interview() -> str:
    ticket = once("ticket", take_ticket, into=Person)
    seen = once("seen", list)
    seen.append("this round")
    person = ask.form("person", "Who?", Person).accepted()
    continue_as_task()
    return f"{ticket.name} {person.name} {ask.confirm('sure', 'Sure?')} {len(seen)}"


@plugin.tool
def guarded() -> bool:
    try:
        return ask.confirm("sure", "Sure?")
    except Exception:
        return False


@plugin.tool
def survey() -> str:
    poem, roots, opened = ask.together(
        lambda: ask.sample("poem", "Write", 5),
        lambda: ask.roots("roots"),
        lambda: ask.url("page", "Sign in", "https://a.example"),
    )
    return f"{poem} {roots[0].uri} {opened}"


class AskingTest(unittest.TestCase):
    def setUp(self):
        self.client = Client(plugin)

    def rounds(self):
        return [[question.key for question in asked] for asked in self.client.asked]

    def test_once_runs_once_in_a_call_of_many_rounds(self):
        self.client.accept("person", name="Ada")
        self.client.accept("sure", confirm=True)
        self.assertEqual(self.client.call("interview").text, "1 Ada True 1")
        self.assertEqual(self.rounds(), [["person"], ["sure"]])
        self.assertEqual(self.client.call("interview").text, "2 Ada True 1")

    def test_a_form_has_the_schema_of_its_class(self):
        self.client.decline("person")
        self.assertEqual(self.client.call("interview").text, "The user declined.")
        schema = {"type": "object", "properties": {"name": {"type": "string"}}}
        params = {"message": "Who?", "requestedSchema": schema | {"required": ["name"]}}
        self.assertEqual(self.client.asked[0][0].params, params)

    def test_an_answer_of_the_wrong_shape_is_asked_for_again(self):
        for answer in ({"action": "accept", "content": {"name": 1}}, {"action": "?"}, {}, []):
            with self.subTest(answer):
                self.client = Client(plugin)
                self.client.answers["person"] = answer
                self.assertRaises(Unanswered, self.client.call, "interview")
                self.assertEqual(self.rounds(), [["person"], ["person"]])

    def test_a_pause_passes_except_exception(self):
        self.client.accept("sure", confirm=True)
        self.assertEqual(self.client.call("guarded").text, "true")

    def test_only_true_confirms(self):
        self.client.accept("sure", confirm="yes")
        self.assertIs(guarded(), False)

    def test_several_questions_share_a_round(self):
        blocks = [{"type": "text", "text": "a"}, {"type": "image"}, {"type": "text", "text": "b"}]
        self.client.answers["poem"] = {"content": blocks}
        self.client.answers["roots"] = {"roots": [{"uri": "file:///w"}]}
        self.client.decline("page")
        self.assertEqual(self.client.call("survey").text, "ab file:///w False")
        self.assertEqual(self.rounds(), [["poem", "roots", "page"]])
