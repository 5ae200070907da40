"""These pass in plain Python and in a component alike."""

import asyncio
import contextvars
import time
import unittest

import anyio


class AsyncioTest(unittest.IsolatedAsyncioTestCase):
    async def test_tasks_run_together(self):
        barrier = asyncio.Barrier(6)

        async def meet():
            await asyncio.sleep(0.001)
            return await barrier.wait()

        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(meet()) for _ in range(3)]
            gathered = await asyncio.gather(meet(), meet(), meet())
        self.assertCountEqual([*gathered, *(task.result() for task in tasks)], range(6))

    async def test_a_sleep_lasts_at_least_its_time(self):
        start = time.monotonic()
        await asyncio.sleep(0.05)
        self.assertGreater(time.monotonic() - start, 0.049)

    async def test_a_timeout_or_a_failure_cancels_a_sleeper(self):
        async def fail():
            raise KeyError

        with self.assertRaises(TimeoutError):
            await asyncio.wait_for(asyncio.sleep(float("inf")), 0.01)
        with self.assertRaises(ExceptionGroup):
            async with asyncio.TaskGroup() as group:
                sleeper = group.create_task(asyncio.sleep(3600))
                group.create_task(fail())
        self.assertTrue(sleeper.cancelled())

    async def test_a_function_for_a_thread_has_the_context_and_may_run_a_loop(self):
        name = contextvars.ContextVar("name")
        name.set("Ada")
        self.assertEqual(await asyncio.to_thread(name.get), "Ada")
        self.assertEqual(await asyncio.to_thread(asyncio.run, asyncio.sleep(0.001, 7)), 7)
        with self.assertRaises(ValueError):
            await asyncio.get_running_loop().run_in_executor(None, int, "seven")


class AnyioTest(unittest.TestCase):
    def test_task_groups_streams_timeouts_and_threads(self):
        async def main():
            send, receive = anyio.create_memory_object_stream()
            async with send, receive, anyio.create_task_group() as group:
                group.start_soon(send.send, "7")
                text = await receive.receive()
            with anyio.move_on_after(0.01) as scope:
                await anyio.sleep_forever()
            return await anyio.to_thread.run_sync(int, text), scope.cancelled_caught

        self.assertEqual(anyio.run(main), (7, True))
