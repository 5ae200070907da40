import asyncio
import tempfile
import unittest
from datetime import date
from pathlib import Path

from toolbay import Error, Plugin, ProtocolError, calls
from toolbay._describe import manifest_extra
from toolbay.testing import Client
from toolbay_build import world
from toolbay_build.project import Project


def double(n):
    """Doubles a number."""
    return {"n": 2 * n}


def fail():
    raise Error("It broke.")


def refuse():
    raise ProtocolError("It is not granted.")


class CountingHost:
    """Counts the calls that are open at once. Each takes a turn of the event loop."""

    def __init__(self, host):
        self.open = 0
        self.most_open = 0
        self._start_call = host.start_call
        host.start_call = self.start_call

    def start_call(self, tool, arguments):
        pending = self._start_call(tool, arguments)
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        pending.wait = lambda: asyncio.sleep(60 if tool == "slow" else 0)
        pending.close = self._close
        return pending

    def _close(self):
        self.open -= 1


class CallsTest(unittest.TestCase):
    def setUp(self):
        self.plugin = Plugin()
        self.client = Client(self.plugin)
        self.host = self.client.host
        self.host.tools.update(double=double, fail=fail, refuse=refuse, slow=lambda: None)
        self.host.tools["greet"] = lambda name: f"Hello, {name}!"

    def test_a_request_travels_in_the_manifests_extra(self):
        self.plugin.requests.calls("notes.save_note", "To keep things.")
        request = {"calls": "notes.save_note", "reason": "To keep things."}
        self.assertEqual(manifest_extra(self.plugin)["requests"], [request])

    def test_a_result_has_text_and_structured_content(self):
        greeting = calls.call("greet", {"name": date(2026, 1, 2)})
        self.assertEqual((greeting.text, greeting.structured), ("Hello, 2026-01-02!", None))
        self.assertEqual(calls.call("double", {"n": 2**62}).structured, {"n": 2**63})
        self.assertEqual(self.host.inner_calls[0], ("greet", {"name": "2026-01-02"}))

    def test_a_failed_tool_gives_a_result_and_a_refused_call_raises(self):
        failed = calls.call("fail")
        self.assertEqual((failed.is_error, failed.text), (True, "It broke."))
        self.assertRaisesRegex(Error, "not granted", calls.call, "refuse")
        self.assertRaisesRegex(Error, "no tool other", calls.call, "other")

    def test_wrong_values_never_reach_the_host(self):
        self.assertRaisesRegex(TypeError, "must be a mapping", calls.call, "double", [1])
        self.assertRaisesRegex(Error, "NaN", calls.call, "double", {"n": float("nan")})
        self.assertRaisesRegex(ValueError, "`limit`", calls.find, "", -1)
        self.assertEqual(self.host.inner_calls, [])

    def test_a_long_list_keeps_its_order_and_few_calls_open(self):
        counted = CountingHost(self.host)
        results = calls.call_all(("double", {"n": n}) for n in range(100))
        self.assertEqual([result.structured["n"] for result in results], list(range(0, 200, 2)))
        self.assertEqual((counted.most_open, counted.open), (16, 0))

    def test_a_refusal_in_a_list_cancels_the_rest(self):
        counted = CountingHost(self.host)
        self.assertRaises(Error, calls.call_all, [("refuse", {}), *[("slow", {})] * 50])
        self.assertEqual((len(self.host.inner_calls), counted.open), (16, 0))

    def test_tasks_overlap_in_every_call_of_a_handler(self):
        @self.plugin.tool
        async def total() -> int:
            work = [calls.call_async("double", {"n": 1}) for _ in range(50)]
            doubled = await asyncio.gather(*work)
            return sum(result.structured["n"] for result in doubled)

        counted = CountingHost(self.host)
        self.assertEqual([self.client.call("total").text for _ in range(2)], ["100", "100"])
        self.assertEqual((counted.most_open, counted.open), (16, 0))

    def test_cancelling_a_task_cancels_its_call(self):
        counted = CountingHost(self.host)
        with self.assertRaises(TimeoutError):
            asyncio.run(asyncio.wait_for(calls.call_async("slow"), 0.01))
        self.assertEqual((counted.most_open, counted.open), (1, 0))

    def test_find_matches_names_and_descriptions(self):
        self.assertEqual([tool["name"] for tool in calls.find("number greet")], ["double", "greet"])
        self.assertEqual([tool["name"] for tool in calls.find(limit=2)], ["double", "fail"])


class WorldTest(unittest.TestCase):
    def world_of(self, source, path="main.py"):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(source)
            return world.of(Project(Path(folder), "sample", "1", [], []))

    def test_each_way_of_using_calls_imports_the_interface(self):
        for source in [
            "from toolbay import Plugin, calls",
            "from toolbay import (\n    Plugin,\n    calls as inner,\n)",
            "from toolbay import Plugin, \\\n    calls",
            "from toolbay.calls import call",
            "import toolbay\ntoolbay.calls.find()",
            "from toolbay import *\nplugin.requests.calls('*', 'To call.')",
        ]:
            with self.subTest(source):
                self.assertEqual(self.world_of(source), world.WITH_CALLS)

    def test_a_dependency_counts_but_the_sdks_copy_does_not(self):
        source = "from toolbay import calls"
        self.assertEqual(self.world_of(source, ".toolbay/packages/a/b.py"), world.WITH_CALLS)
        self.assertEqual(self.world_of(source, ".toolbay/plugins/sdk/a.py"), world.PLAIN)

    def test_a_plugin_that_calls_nothing_does_not_import_it(self):
        self.assertEqual(self.world_of("from toolbay import Plugin\ncalls = 0"), world.PLAIN)
