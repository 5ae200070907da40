"""Waiting for WASI's pollables.

An operation that has to wait is a generator of `Wait`s. `block` runs one to its end, and
`event_loop.perform` runs the same one beside other tasks.
"""

from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

from wit_world.imports import monotonic_clock, poll

T = TypeVar("T")

Source = Callable[[], poll.Pollable | None]
"""Makes a new pollable, or returns None if there is nothing left to wait for."""

Wait = tuple[Source, float | None]
"""What to wait for, and for how many seconds at most."""

Steps = Generator[Wait, bool, T]
"""After each wait, the generator is sent whether its source became ready in time."""

_LONGEST_WAIT = 365 * 24 * 3600.0


def ready(sources: Sequence[Source], timeout: float | None) -> list[int]:
    """Waits until a source is ready or the time is up, and returns the indexes of the ready ones.

    The host traps if a resource is dropped before its pollable, so none outlives this function.
    """
    pollables = []
    try:
        for index, source in enumerate(sources):
            pollable = source()
            if pollable is None:
                return [index]
            pollables.append(pollable)
        if timeout is not None:
            nanoseconds = round(min(max(timeout, 0), _LONGEST_WAIT) * 1e9)
            pollables.append(monotonic_clock.subscribe_duration(nanoseconds))
        return [index for index in poll.poll(pollables) if index < len(sources)]
    finally:
        for pollable in pollables:
            pollable.__exit__(None, None, None)


def block(steps: Steps[T]) -> T:
    try:
        source, timeout = next(steps)
        while True:
            source, timeout = steps.send(bool(ready([source], timeout)))
    except StopIteration as end:
        result: T = end.value
        return result
