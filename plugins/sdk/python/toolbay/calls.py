"""Calls of other plugins' tools, which need the `calls` grant.

A tool that fails gives a `Result` with `is_error`. A call that has no result at all, such as one
that the host refuses, raises an `Error` that says why.
"""

from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _host, _json
from ._host import PendingCall

if TYPE_CHECKING:
    import asyncio

Arguments = Mapping[str, Any]

# A started call takes one of the instance's handles, which a long list of calls would use up. So
# the rest wait here. The host runs fewer than this side by side.
_MOST_STARTED = 16

_LARGEST_LIMIT = 2**32 - 1


@dataclass
class Result:
    """What a tool has answered.

    Attributes:
        content: The blocks as MCP writes them, such as `{"type": "text", "text": "Saved."}`.
        structured: The structured content, if there is any.
        is_error: Whether the tool failed. `text` then says why.
        meta: The members of `_meta`.
    """

    content: list[dict[str, Any]]
    structured: dict[str, Any] | None
    is_error: bool
    meta: dict[str, Any]

    @property
    def text(self) -> str:
        """The text blocks, one to a line."""
        return "\n".join(block["text"] for block in self.content if block["type"] == "text")


def call(tool: str, arguments: Arguments | None = None) -> Result:
    """Calls the tool that clients know by this name, and waits for its result."""
    with closing(_start(tool, arguments)) as pending:
        return _finish(pending)


def call_all(calls: Iterable[tuple[str, Arguments]]) -> list[Result]:
    """Calls tools side by side, each given by its name and arguments. The results keep that order.

    If one call has no result, those that have not finished are cancelled.
    """
    results: list[Result] = []
    started: deque[PendingCall] = deque()

    def finish_oldest() -> None:
        with closing(started.popleft()) as pending:
            results.append(_finish(pending))

    try:
        for tool, arguments in calls:
            if len(started) == _MOST_STARTED:
                finish_oldest()
            started.append(_start(tool, arguments))
        while started:
            finish_oldest()
    finally:
        for pending in started:
            pending.close()
    return results


async def call_async(tool: str, arguments: Arguments | None = None) -> Result:
    """Like `call`, but other tasks run meanwhile. Cancelling the task cancels the call."""
    async with _turns():
        with closing(_start(tool, arguments)) as pending:
            await pending.wait()
            return _finish(pending)


def find(words: str = "", limit: int = 20) -> list[dict[str, Any]]:
    """The tools that this plugin may call for this caller, each as MCP's `Tool`.

    The best matches come first. With no words the tools are in the order of their names.
    """
    if not isinstance(limit, int) or limit < 0:
        raise ValueError(f"`limit` must be an int of 0 or more, not {limit!r}")
    found = _host.current.find_tools(words, min(limit, _LARGEST_LIMIT))
    return [_json.loads(tool) for tool in found]


def _start(tool: str, arguments: Arguments | None) -> PendingCall:
    if arguments is not None and not isinstance(arguments, Mapping):
        raise TypeError(f"the arguments must be a mapping, not a {type(arguments).__name__}")
    return _host.current.start_call(tool, _json.dumps(arguments or {}))


def _finish(pending: PendingCall) -> Result:
    result = _json.loads(pending.finish())
    return Result(
        content=result.get("content", []),
        structured=result.get("structuredContent"),
        is_error=result.get("isError", False),
        meta=result.get("_meta", {}),
    )


_turns_of_loop: "dict[asyncio.AbstractEventLoop, asyncio.Semaphore]" = {}


def _turns() -> "asyncio.Semaphore":
    """A semaphore serves only one event loop, and each round of a handler has a new loop."""
    # Only a plugin that has an `async` function loads asyncio.
    import asyncio

    loop = asyncio.get_running_loop()
    if loop not in _turns_of_loop:
        _turns_of_loop.clear()
        _turns_of_loop[loop] = asyncio.Semaphore(_MOST_STARTED)
    return _turns_of_loop[loop]
