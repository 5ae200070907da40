import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "../sdk/python"))

from toolbay import NotFound
from toolbay.testing import Client

from main import plugin

TEMPLATE = "notes://notes/{title}"


class NotesTest(unittest.TestCase):
    def setUp(self):
        self.client = Client(plugin)

    def save(self, title, text="text"):
        return self.client.call("save_note", title=title, text=text)

    def titles(self):
        return self.client.call("list_notes").structured["result"]

    def search(self, query):
        return self.client.call("search_notes", query=query).structured

    def test_a_saved_note_is_read_as_a_tool_and_as_a_resource(self):
        self.assertEqual(self.save("Plan", "Sail at dawn.").text, 'Saved "Plan".')
        self.assertEqual(self.client.call("read_note", title="Plan").text, "Sail at dawn.")
        [contents] = self.client.read(TEMPLATE, title="Plan")
        self.assertEqual((contents.body, contents.mime_type), ("Sail at dawn.", "text/markdown"))

    def test_an_empty_note_exists(self):
        self.save("Blank", "")
        self.assertFalse(self.client.call("read_note", title="Blank").is_error)

    def test_a_missing_note_is_an_error(self):
        result = self.client.call("read_note", title="Nope")
        self.assertTrue(result.is_error)
        self.assertIn("list_notes", result.text)
        self.assertRaises(NotFound, self.client.read, TEMPLATE, title="Nope")

    def test_only_a_new_note_changes_the_list(self):
        self.save("a/b c")
        self.assertEqual(self.save("a/b c").text, 'Replaced "a/b c".')
        self.assertEqual(self.client.host.changed, ["resources"])
        self.assertEqual(self.client.host.updated, ["notes://notes/a%2Fb%20c"] * 2)

    def test_the_longest_title_fits_a_key(self):
        self.assertFalse(self.save("🦀" * 200).is_error)
        self.assertTrue(self.save("x" * 201).is_error)
        self.assertTrue(self.save("").is_error)

    def test_notes_are_listed_and_completed(self):
        for title in ("café", "Cart", "boat"):
            self.save(title)
        self.assertEqual(self.titles(), ["Cart", "boat", "café"])
        self.assertEqual(self.client.enumerate(TEMPLATE)[2].uri, "notes://notes/caf%C3%A9")
        self.assertEqual(self.client.complete(TEMPLATE, "title", "ca"), ["Cart", "café"])

    def test_each_caller_has_notes_of_their_own(self):
        self.save("Mine")
        self.client.host.user = "someone else"
        self.assertEqual(self.titles(), [])

    def test_search_needs_every_word_and_ranks_titles_first(self):
        self.save("Errands", "Buy ROPE (10 m) for the boat")
        self.save("The boat", "Needs rope")
        self.save("Knots", "Any rope will do")
        found = [match["title"] for match in self.search("rope boat")["matches"]]
        self.assertEqual(found, ["The boat", "Errands"])
        self.assertEqual(self.search("(10")["total"], 1)

    def test_search_shows_a_bounded_part(self):
        for number in range(25):
            self.save(str(number), "hay " * 100 + "needle" + " hay" * 100)
        found = self.search("needle")
        self.assertEqual((len(found["matches"]), found["total"]), (20, 25))
        self.assertRegex(found["matches"][0]["excerpt"], r"^….{70,80}needle.{70,80}…$")

    def test_a_confirmed_delete_removes_and_announces(self):
        self.save("Old")
        self.client.accept("delete", confirm=True)
        self.assertEqual(self.client.call("delete_note", title="Old").text, 'Deleted "Old".')
        self.assertEqual(self.titles(), [])
        self.assertEqual(self.client.host.changed, ["resources"] * 2)
        self.assertEqual(self.client.host.updated, ["notes://notes/Old"] * 2)

    def test_a_delete_without_a_yes_keeps_the_note(self):
        self.save("Old")
        self.client.decline("delete")
        self.client.call("delete_note", title="Old")
        self.client.accept("delete", confirm=False)
        self.client.call("delete_note", title="Old")
        self.assertEqual((self.titles(), len(self.client.asked)), (["Old"], 2))

    def test_deleting_a_missing_note_asks_nothing(self):
        self.assertTrue(self.client.call("delete_note", title="Nope").is_error)
        self.assertEqual(self.client.asked, [])
