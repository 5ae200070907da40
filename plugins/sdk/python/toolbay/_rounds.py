"""Calls that pause, and then run again from their top."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar, overload

from . import _host, _json, _loaders
from ._errors import leaves
from ._host import InputKind

T = TypeVar("T")


@dataclass
class Question:
    """One thing to ask the client."""

    key: str
    kind: InputKind
    params: dict[str, Any]


class Pause(BaseException):
    """Ends a round. It is no `Exception`, so that an author's `except Exception` lets it pass."""


class Waiting(Pause):
    def __init__(self, questions: list[Question]) -> None:
        super().__init__("only tools, resources and prompts can ask the client")
        # Tasks that ask the same thing share its answer.
        self.questions = list({question.key: question for question in questions}.values())
        # Whether the round cut short a task that might yet have asked.
        self.is_partial = False


class AsTask(Pause):
    def __init__(self) -> None:
        super().__init__("only a tool can continue as a task")


def pauses_in(error: BaseException) -> list[Pause]:
    """The pauses that an exception or a group stands for. None, if any of it is a failure."""
    causes = leaves(error)
    pauses = [cause for cause in causes if isinstance(cause, Pause)]
    return pauses if len(pauses) == len(causes) else []


def as_one(pauses: list[Pause]) -> Pause:
    """One pause that asks all that these do."""
    waiting = [pause for pause in pauses if isinstance(pause, Waiting)]
    return Waiting([q for pause in waiting for q in pause.questions]) if waiting else pauses[0]


done: dict[str, Any] = {}
"""What `once` has run in this round. Whoever starts a round clears it."""


_AWAITED = "toolbay/awaited/"
"""Starts the key of a value that `once` got from a coroutine, and so must give back as one."""


def carried() -> dict[str, Any]:
    """What earlier rounds put in `done`."""
    return dict(_json.loads(_host.current.state() or "{}"))


def state() -> str | None:
    """What the next round needs to know."""
    return _json.dumps(carried() | done) if done else _host.current.state()


AsyncWork = Awaitable[T] | Callable[[], Awaitable[T]]


@overload
def once(key: str, work: AsyncWork[T], *, into: type[T]) -> Awaitable[T]: ...
@overload
def once(key: str, work: Callable[[], T], *, into: type[T]) -> T: ...
@overload
def once(key: str, work: AsyncWork[object] | Callable[[], object]) -> Any: ...
def once(key: str, work: Any, *, into: Any = Any) -> Any:
    """Runs `work` in the first round that gets here, and gives every round the same value.

    If `work` is a coroutine or returns one, await the result.

    The value travels with the request as JSON, and is returned as that unless `into` names a type.
    A client that sends an old round again runs what came after that round again, so use the store
    for what must never repeat.
    """
    known = carried() | done
    if inspect.isawaitable(work) or _AWAITED + key in known:
        return _once_awaited(_AWAITED + key, work, into)
    if key not in known:
        value = work()
        if inspect.isawaitable(value):
            return _once_awaited(_AWAITED + key, value, into)
        known[key] = done[key] = _copy(value)
    # A copy, so that what the author does to the value reaches no later round.
    return _loaders.of(into)(_copy(known[key]))


async def _once_awaited(key: str, work: Any, into: Any) -> Any:
    from . import _async

    async def record() -> None:
        done[key] = _copy(await work)

    if key not in carried() | done:
        await _async.to_its_end(key, record)
    if inspect.iscoroutine(work):
        # It may never have started, and would warn of that.
        work.close()
    return _loaders.of(into)(_copy((carried() | done)[key]))


def _copy(value: Any) -> Any:
    return _json.loads(_json.dumps(value))


def continue_as_task() -> None:
    """Makes the rest of a tool a task, where the client has tasks. It runs again from its top."""
    if not _host.current.in_task():
        raise AsTask
