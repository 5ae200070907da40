"""What the SDK needs of a host, and the host that is serving now."""

from datetime import timedelta
from typing import Literal, NoReturn, Protocol, cast

InputKind = Literal["form", "url", "sampling", "roots"]
Level = Literal["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"]
ListKind = Literal["tools", "resources", "prompts"]
Scope = Literal["plugin", "caller"]
Headers = list[tuple[str, str]]

Duration = float | timedelta
"""A number of seconds, or a `timedelta`."""


def milliseconds(time: Duration) -> int:
    seconds = time.total_seconds() if isinstance(time, timedelta) else time
    return round(min(max(seconds * 1000, 0), 2**63))


class PendingCall(Protocol):
    """A call of another plugin's tool that has been started."""

    async def wait(self) -> None:
        """Lets other tasks run until `finish` will not wait."""

    def finish(self) -> str:
        """Waits for the call, and returns MCP's `CallToolResult`."""

    def close(self) -> None:
        """Cancels the call, unless it has finished."""


class Host(Protocol):
    """The imports of the WIT, with JSON as text and failures raised as `Error`."""

    def client_info(self) -> str | None: ...
    def client_capabilities(self) -> str: ...
    def can_ask(self, kind: InputKind) -> bool: ...
    def caller(self) -> str: ...
    def claims(self) -> str | None: ...
    def option(self, name: str) -> str | None: ...
    def answer(self, key: str) -> str | None: ...
    def state(self) -> str | None: ...
    def meta(self) -> str | None: ...
    def in_task(self) -> bool: ...

    def progress(self, done: float, total: float | None, message: str | None) -> None: ...
    def log(self, level: Level, data: str) -> None: ...
    def list_changed(self, kind: ListKind) -> None: ...
    def resource_updated(self, uri: str) -> None: ...

    def get(self, scope: Scope, key: str) -> bytes | None: ...
    def set(self, scope: Scope, key: str, value: bytes, ttl_ms: int | None) -> None: ...
    def delete(self, scope: Scope, key: str) -> None: ...
    def swap(
        self, scope: Scope, key: str, old: bytes | None, new: bytes, ttl_ms: int | None
    ) -> bool: ...
    def keys(self, scope: Scope, prefix: str, after: str | None) -> list[str]: ...

    def start_call(self, tool: str, arguments: str) -> PendingCall: ...
    def find_tools(self, words: str, limit: int) -> list[str]: ...

    def send(
        self, method: str, url: str, headers: Headers, body: bytes
    ) -> tuple[int, Headers, bytes]: ...


class _Absent:
    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise RuntimeError(
            "No call is running. Options, the store and HTTP work inside a tool, resource or "
            "prompt, not at import time. In a unit test, create a toolbay.testing.Client first."
        )


current = cast(Host, _Absent())
