import unittest
from dataclasses import dataclass
from datetime import timedelta

from toolbay import NotFound, Plugin, context, handles, notify, store
from toolbay.testing import Client


@dataclass
class Setting:
    name: str
    limit: int | None = 5


class StateTest(unittest.TestCase):
    def setUp(self):
        self.host = Client(Plugin()).host

    def test_a_value_is_compact_json_and_comes_back_whole(self):
        store.caller.set("a", Setting("é", None))
        self.assertEqual(self.host.get("caller", "a"), '{"name":"é","limit":null}'.encode())
        self.assertEqual(store.caller.get("a", into=Setting), Setting("é", None))
        self.assertIsNone(store.plugin.get("a"))

    def test_update_starts_again_after_another_write(self):
        def add_one(number):
            if number is None:
                store.plugin.set("n", 10)
            return (number or 0) + 1

        self.assertEqual(store.plugin.update("n", add_one), 11)

    def test_keys_come_from_every_page(self):
        for number in range(2500):
            store.caller.set(f"k{number:04}", number)
        store.caller.set("other", 0)
        self.assertEqual(store.caller.keys("k"), [f"k{number:04}" for number in range(2500)])

    def test_a_handle_expires_unless_it_is_set_again(self):
        handle = handles.create(None, timedelta(seconds=10))
        self.assertIsNone(handles.get(handle))
        self.host.now += 9
        handles.set(handle, 2, 10)
        self.host.now += 9
        self.assertEqual(handles.get(handle), 2)
        self.host.now += 2
        self.assertRaises(NotFound, handles.set, handle, 3, 10)

    def test_a_handle_serves_only_its_caller(self):
        handle = handles.create(1, 10)
        self.host.user = "another"
        self.assertRaisesRegex(NotFound, "start again", handles.get, handle)

    def test_an_option_starts_at_its_default(self):
        plugin = Plugin()
        plugin.option("unit", "Which unit.", default="m")
        Client(plugin)
        self.assertEqual((context.option("unit"), context.option("other")), ("m", None))

    def test_notifications_are_recorded(self):
        notify.progress(1, 2, "half")
        notify.log("info", Setting("a"))
        self.assertEqual(self.host.reports, [(1, 2, "half")])
        self.assertEqual(self.host.logs, [("info", {"name": "a", "limit": 5})])
