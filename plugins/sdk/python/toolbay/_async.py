"""Runs an `async` function for one round.

A question ends a round by raising `Pause`. Left to asyncio, that would cancel the other tasks of a
`TaskGroup`, or come back from `gather` as a value. So a task that raises it is parked instead, the
others get time to ask too, and the round then ends with all of their questions.
"""

import asyncio
import contextlib
import inspect
from collections.abc import Callable, Coroutine
from contextvars import ContextVar
from typing import Any

from ._rounds import Pause, Waiting, as_one, pauses_in

PATIENCE = 1.0
"""The seconds that a question waits for other tasks. One of them may never end."""

_TURNS = 10

Task = asyncio.Task[Any]

_current: ContextVar["_Round | None"] = ContextVar("round", default=None)


def run(work: Any) -> Any:
    """The value of a coroutine, or the items of an asynchronous generator."""
    return asyncio.run(_Round().run(work))


async def value_of(work: Any) -> Any:
    """Like `run`, from within the loop. Any other value is returned as it is."""
    if inspect.isawaitable(work):
        work = await work
    return [item async for item in work] if inspect.isasyncgen(work) else work


async def to_its_end(key: str, start: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Runs the work of `once`, which a question must not cut short: it would then run again."""
    round = _current.get()
    if round is None:
        return await start()
    if key not in round.protected or round.protected[key].done():
        round.protected[key] = asyncio.create_task(start())
    await asyncio.shield(round.protected[key])


class _Round:
    def __init__(self) -> None:
        self.protected: dict[str, Task] = {}
        self._parents: dict[Task, Task | None] = {}
        self._parked: dict[Task, list[Pause]] = {}
        self._changed = asyncio.Event()
        self._is_over = False

    async def run(self, work: Any) -> Any:
        _current.set(self)
        loop = asyncio.get_running_loop()
        loop.set_task_factory(self._create_task)
        main = loop.create_task(value_of(work))
        try:
            # The function may cancel the task that asked, and go on.
            while not main.done():
                await self._wait(lambda: main.done() or bool(self._parked))
                await self._let_others_ask(main)
                await self._wait(lambda: main.done() or not self._parked or self._may_stop())
                if self._parked:
                    break
        finally:
            self._is_over = True
            loop.set_task_factory(None)
        if main.done():
            return main.result()
        ending = as_one([pause for parked in self._parked.values() for pause in parked])
        if isinstance(ending, Waiting):
            ending.is_partial = not self._all_wait_for_answers()
        raise ending

    async def _let_others_ask(self, main: Task) -> None:
        if main.done():
            return
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE):
                while not main.done():
                    await self._wait(lambda: main.done() or self._all_wait_for_answers())
                    if await self._stays_still():
                        return

    async def _stays_still(self) -> bool:
        """Gives a task that has just ended a few turns of the loop to wake its waiters."""
        self._changed.clear()
        for _ in range(_TURNS):
            await asyncio.sleep(0)
        return not self._changed.is_set() and self._all_wait_for_answers()

    async def _wait(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    def _all_wait_for_answers(self) -> bool:
        """Whether each task is parked, or has started one that is and presumably awaits it."""
        return self._parents.keys() <= self._held_up()

    def _may_stop(self) -> bool:
        held_up = self._held_up()
        return all(task.done() or task in held_up for task in self.protected.values())

    def _held_up(self) -> set[Task]:
        held_up = set()
        task: Task | None
        for task in self._parked:
            while task is not None:
                held_up.add(task)
                task = self._parents.get(task)
        return held_up

    def _create_task(self, loop: asyncio.AbstractEventLoop, work: Any, **options: Any) -> Task:
        def forget(task: Task) -> None:
            # Work that was cancelled before its start would warn that it was never awaited.
            work.close()
            del self._parents[task]
            self._changed.set()

        task = asyncio.Task(self._park_on_pause(work), loop=loop, **options)
        self._parents[task] = asyncio.current_task(loop)
        task.add_done_callback(forget)
        return task

    async def _park_on_pause(self, work: Coroutine[Any, Any, Any]) -> Any:
        try:
            return await work
        except (Pause, BaseExceptionGroup) as error:
            pauses = pauses_in(error)
            if not pauses:
                raise
        if self._is_over:
            # It asked while it was being cancelled, and nothing would wake it again.
            raise asyncio.CancelledError
        task = asyncio.current_task()
        assert task is not None
        self._parked[task] = pauses
        self._changed.set()
        try:
            await asyncio.Event().wait()
        finally:
            del self._parked[task]
