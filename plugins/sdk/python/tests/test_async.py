import asyncio
import functools
import unittest
from unittest import mock

from toolbay import Changes, Error, Plugin, ProtocolError, Resource, ask, continue_as_task, once
from toolbay.testing import Client

from .test_tools import serving


async def confirmed(key, after_turns=0):
    for _ in range(after_turns):
        await asyncio.sleep(0.001)
    return ask.confirm(key, "Sure?")


async def in_a_group(*coroutines):
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(coroutine) for coroutine in coroutines]
    return [task.result() for task in tasks]


def converse(function):
    """The result of a tool whose questions are all confirmed, and the keys of each round."""
    client = serving(function)
    client.accept("Sure?", confirm=True)
    result = client.call("tool")
    rounds = [sorted(question.key for question in asked) for asked in client.asked]
    return (result.structured or {}).get("result", result.text), rounds


class HandlerTest(unittest.IsolatedAsyncioTestCase):
    async def test_every_kind_of_handler_may_be_async_and_so_may_its_test(self):
        plugin = Plugin()

        @plugin.resource("x://{name}")
        async def item(name: str) -> str:
            return name

        @plugin.lister(item)
        async def items():
            yield Resource("x://a", "a")

        @plugin.completer(item, "name")
        async def names(typed):
            return [typed + "b"]

        @plugin.prompt
        async def hello() -> str:
            return "hello"

        @plugin.dynamic
        async def changes():
            return Changes(hide=["hello"])

        @plugin.other_tool
        @plugin.other_resource
        @plugin.other_prompt
        async def other(name, _):
            return name

        client = Client(plugin)
        self.assertEqual(client.read("x://a")[0].body, "a")
        self.assertEqual(client.enumerate("x://{name}"), [Resource("x://a", "a")])
        self.assertEqual(client.complete("x://{name}", "name", "a"), ["ab"])
        self.assertEqual(client.prompt("hello")[0].content.value, "hello")
        self.assertEqual(client.changes().hide, ["hello"])
        self.assertEqual(client.call("new").text, "new")
        self.assertEqual(client.read("y://a")[0].body, "y://a")
        self.assertEqual(client.prompt("new")[0].content.value, "new")

    def test_a_decorator_may_hide_that_a_function_is_async(self):
        async def inner() -> str:
            return "done"

        self.assertEqual(converse(functools.wraps(inner)(lambda: inner())), ("done", []))


class QuestionTest(unittest.TestCase):
    def test_the_questions_of_all_tasks_share_a_round(self):
        def three():
            return confirmed("a"), confirmed("b", 3), asyncio.wait_for(confirmed("c", 1), 60)

        async def gathered():
            return await asyncio.gather(*three())

        async def tolerant():
            return await asyncio.gather(*three(), return_exceptions=True)

        async def grouped():
            return await in_a_group(*three())

        for function in (gathered, tolerant, grouped):
            with self.subTest(function.__name__):
                self.assertEqual(converse(function), ([True] * 3, [["a", "b", "c"]]))

    def test_tasks_that_ask_the_same_ask_it_once(self):
        async def twice():
            return await asyncio.gather(confirmed("a"), confirmed("a"))

        self.assertEqual(converse(twice), ([True, True], [["a"]]))

    def test_a_question_from_the_body_of_a_group_is_asked(self):
        async def body():
            async with asyncio.TaskGroup() as group:
                group.create_task(asyncio.sleep(0))
                continue_as_task()
                return ask.confirm("a", "Sure?")

        self.assertEqual(converse(body), ("true", [["a"]]))
        self.assertEqual(converse(lambda: asyncio.run(body())), ("true", [["a"]]))

    def test_a_task_that_never_ends_does_not_hold_up_a_question(self):
        async def beside_a_heartbeat():
            async def heartbeat():
                try:
                    await asyncio.Event().wait()
                finally:
                    ask.confirm("late", "Sure?")

            beating = asyncio.create_task(heartbeat())
            return await confirmed("a", 1) and not beating.done()

        with mock.patch("toolbay._async.PATIENCE", 0.01):
            self.assertEqual(converse(beside_a_heartbeat), ("true", [["a"]]))

    def test_a_failure_in_a_group_keeps_its_kind_and_its_words(self):
        def failing_with(error):
            async def fail():
                raise error

            return converse(lambda: in_a_group(confirmed("a"), fail()))

        self.assertEqual(failing_with(Error("not today")), ("not today", []))
        self.assertEqual(failing_with(KeyError("gear")), ("KeyError: 'gear'", []))
        self.assertRaises(ProtocolError, failing_with, ProtocolError("no"))


class OnceTest(unittest.TestCase):
    def setUp(self):
        self.starts = 0

    async def work(self):
        self.starts += 1
        await asyncio.sleep(0.03)
        return self.starts

    def test_a_coroutine_runs_once_however_it_is_given(self):
        async def tool():
            tickets = [await once("a", self.work), await once("b", lambda: self.work())]
            tickets += await asyncio.gather(once("c", self.work()), once("c", self.work))
            return tickets if await confirmed("x") and await confirmed("y") else []

        self.assertEqual(converse(tool), ([1, 2, 3, 3], [["x"], ["y"]]))

    def test_a_question_does_not_cut_it_short(self):
        async def tool():
            async with asyncio.TaskGroup() as group:
                ticket = group.create_task(once("a", self.work))
                await confirmed("x", 1)
            return ticket.result()

        with mock.patch("toolbay._async.PATIENCE", 0.001):
            self.assertEqual(converse(tool), ("1", [["x"]]))

    def test_its_work_may_ask(self):
        self.assertEqual(converse(lambda: once("a", confirmed("x"))), ("true", [["x"]]))
