"""Calls that pause, and then run again from their top."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, overload

from . import _host, _json, _loaders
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
        self.questions = questions


class AsTask(Pause):
    def __init__(self) -> None:
        super().__init__("only a tool can continue as a task")


done: dict[str, Any] = {}
"""What `once` has run in this round. Whoever starts a round clears it."""


def _carried() -> dict[str, Any]:
    return dict(_json.loads(_host.current.state() or "{}"))


def state() -> str | None:
    """What the next round needs to know."""
    return _json.dumps(_carried() | done) if done else _host.current.state()


@overload
def once(key: str, work: Callable[[], T], *, into: type[T]) -> T: ...
@overload
def once(key: str, work: Callable[[], object]) -> Any: ...
def once(key: str, work: Callable[[], object], *, into: Any = Any) -> Any:
    """Runs `work` in the first round that gets here, and gives every round the same value.

    The value travels with the request as JSON, and is returned as that unless `into` names a type.
    A client that sends an old round again runs what came after that round again, so use the store
    for what must never repeat.
    """
    known = _carried() | done
    if key not in known:
        known[key] = done[key] = _json.loads(_json.dumps(work()))
    # A copy, so that what the author does to the value reaches no later round.
    return _loaders.of(into)(_json.loads(_json.dumps(known[key])))


def continue_as_task() -> None:
    """Makes the rest of a tool a task, where the client has tasks. It runs again from its top."""
    if not _host.current.in_task():
        raise AsTask
