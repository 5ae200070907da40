"""An asyncio event loop that waits for WASI's pollables as well as for sockets."""

import asyncio
import selectors
import time
from asyncio.selector_events import BaseSelectorEventLoop
from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple

from . import waiting
from .waiting import Source, Steps

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

# Each pollable takes one of the instance's handles, so a wait is for this many at most.
_BATCH = 32

# Nor can sockets share a wait with HTTP, as the C library keeps their pollables to itself.
# What does not fit in the wait is looked at this often, in seconds.
_INTERVAL = 0.002


class _Selector(selectors.PollSelector):
    def __init__(self) -> None:
        super().__init__()
        self.waiters: dict[asyncio.Future[bool], Source] = {}

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        has_sockets = bool(self.get_map())
        if not self.waiters:
            if has_sockets:
                return super().select(timeout)
            if timeout is None:
                raise RuntimeError(
                    "Every task waits for another, and a plugin has no thread that could wake one."
                )
            if timeout > 0:
                # Unlike a pollable, this also works during the build.
                time.sleep(timeout)
            return []

        futures = list(self.waiters)
        first, *others = (futures[at : at + _BATCH] for at in range(0, len(futures), _BATCH))
        events = super().select(0) if has_sockets else []
        woken = sum(self._wake(batch, 0) for batch in others)
        if events or woken:
            timeout = 0
        elif (has_sockets or others) and (timeout is None or timeout > _INTERVAL):
            timeout = _INTERVAL
        self._wake(first, timeout)
        return events

    def _wake(self, futures: "list[asyncio.Future[bool]]", timeout: float | None) -> int:
        """Waits for the sources of these futures, and returns how many were ready."""
        ready = waiting.ready([self.waiters[future] for future in futures], timeout)
        for index in ready:
            _settle(futures[index], True)
        return len(ready)


def _settle(future: "asyncio.Future[bool]", is_ready: bool) -> None:
    if not future.done():
        future.set_result(is_ready)


class EventLoop(BaseSelectorEventLoop):
    def __init__(self) -> None:
        selector = _Selector()
        self._waiters = selector.waiters
        super().__init__(selector)

    async def wait(self, source: Source, timeout: float | None) -> bool:
        """Whether the source became ready in time."""
        future: asyncio.Future[bool] = self.create_future()
        timer = None if timeout is None else self.call_later(timeout, _settle, future, False)
        self._waiters[future] = source
        try:
            return await future
        finally:
            del self._waiters[future]
            if timer:
                timer.cancel()

    def run_in_executor(
        self, executor: Any, func: Callable[[*Arguments], T], *args: *Arguments
    ) -> "asyncio.Future[T]":
        """Runs the function between two steps of the loop, as there is no thread to give it to."""
        future: asyncio.Future[T] = self.create_future()
        self.call_soon(self._run_inline, future, func, args)
        return future

    def _run_inline(self, future: "asyncio.Future[T]", func: Callable[..., T], args: Any) -> None:
        if future.cancelled():
            return
        # Like a thread, the function sees no running loop, and so may call `asyncio.run` itself.
        asyncio._set_running_loop(None)
        try:
            future.set_result(func(*args))
        except BaseException as error:
            future.set_exception(error)
        finally:
            asyncio._set_running_loop(self)

    # A selector loop has a pair of sockets through which other threads and signals wake it.
    def _make_self_pipe(self) -> None:
        pass

    def _close_self_pipe(self) -> None:
        pass

    def _write_to_self(self) -> None:
        pass


async def perform(steps: Steps[T]) -> T:
    """Runs an operation to its end, and lets other tasks run whenever it waits."""
    loop = asyncio.get_running_loop()
    if not isinstance(loop, EventLoop):
        return waiting.block(steps)
    try:
        wait = next(steps)
        while True:
            wait = steps.send(await loop.wait(*wait))
    except StopIteration as end:
        result: T = end.value
        return result


def adapt(module: Any) -> None:
    module.EventLoop = module.SelectorEventLoop = EventLoop
    type(module.events._get_event_loop_policy())._loop_factory = EventLoop
