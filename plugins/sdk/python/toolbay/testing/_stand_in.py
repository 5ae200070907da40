"""A host that keeps everything in memory."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .. import _json
from .._errors import Error
from .._host import Headers, InputKind, Level, ListKind, PendingCall, Scope
from ..http import Response
from . import _other_tools
from ._other_tools import OtherTool


@dataclass
class Request:
    """An HTTP request that the plugin sent."""

    method: str
    url: str
    headers: dict[str, str]
    body: bytes


def _no_network(request: Request) -> Response:
    raise Error(f"{request.url} cannot be reached in a test; set `client.host.server`")


@dataclass
class StandIn:
    """What a test can set, and what it can look at afterwards.

    Attributes:
        options: The operator's options.
        user: Who is calling. Each caller has a scope of the store.
        token_claims: The claims of the caller's token.
        client: The client's description of itself.
        capabilities: The capabilities that it declares.
        request_meta: The request's `_meta`.
        askable: The kinds of question that `ask.can` reports.
        server: Answers the plugin's HTTP requests.
        now: The store's clock, in seconds. Add to it to let entries expire.
        reports: Each report of progress.
        logs: Each message to the client's log, after its level.
        changed: Each list that was announced as changed.
        updated: Each URI that was announced as updated.
        tools: Functions that stand in for the tools of other plugins, by name.
        inner_calls: The name and the arguments of each call of such a tool.
    """

    options: dict[str, str] = field(default_factory=dict)
    user: str = "local"
    token_claims: dict[str, Any] = field(default_factory=dict)
    client: dict[str, Any] = field(default_factory=dict)
    capabilities: dict[str, Any] = field(default_factory=dict)
    request_meta: dict[str, Any] = field(default_factory=dict)
    askable: tuple[InputKind, ...] = ("form", "url", "sampling", "roots")
    server: Callable[[Request], Response] = _no_network
    now: float = 0.0

    reports: list[tuple[float, float | None, str | None]] = field(default_factory=list)
    logs: list[tuple[Level, Any]] = field(default_factory=list)
    changed: list[ListKind] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)

    given: dict[str, Any] = field(default_factory=dict)
    carried: str | None = None
    is_task: bool = True
    _scopes: dict[str | None, dict[str, tuple[bytes, float]]] = field(default_factory=dict)

    tools: dict[str, OtherTool] = field(default_factory=dict)
    inner_calls: list[tuple[str, dict[str, Any]]] = field(default_factory=list)

    def client_info(self) -> str | None:
        return _json.dumps(self.client)

    def client_capabilities(self) -> str:
        return _json.dumps(self.capabilities)

    def can_ask(self, kind: InputKind) -> bool:
        return kind in self.askable

    def caller(self) -> str:
        return self.user

    def claims(self) -> str | None:
        return _json.dumps(self.token_claims)

    def option(self, name: str) -> str | None:
        return self.options.get(name)

    def answer(self, key: str) -> str | None:
        return _json.dumps(self.given[key]) if key in self.given else None

    def state(self) -> str | None:
        return self.carried

    def meta(self) -> str | None:
        return _json.dumps(self.request_meta)

    def in_task(self) -> bool:
        return self.is_task

    def progress(self, done: float, total: float | None, message: str | None) -> None:
        self.reports.append((done, total, message))

    def log(self, level: Level, data: str) -> None:
        self.logs.append((level, _json.loads(data)))

    def list_changed(self, kind: ListKind) -> None:
        self.changed.append(kind)

    def resource_updated(self, uri: str) -> None:
        self.updated.append(uri)

    def _entries(self, scope: Scope, key: str) -> dict[str, tuple[bytes, float]]:
        if len(key.encode()) > 1024:
            raise Error("a key may be 1,024 bytes long at most")
        return self._scopes.setdefault(self.user if scope == "caller" else None, {})

    def get(self, scope: Scope, key: str) -> bytes | None:
        value, end = self._entries(scope, key).get(key, (None, self.now))
        return value if end > self.now else None

    def set(self, scope: Scope, key: str, value: bytes, ttl_ms: int | None) -> None:
        end = float("inf") if ttl_ms is None else self.now + ttl_ms / 1000
        self._entries(scope, key)[key] = (value, end)

    def delete(self, scope: Scope, key: str) -> None:
        self._entries(scope, key).pop(key, None)

    def swap(
        self, scope: Scope, key: str, old: bytes | None, new: bytes, ttl_ms: int | None
    ) -> bool:
        if self.get(scope, key) != old:
            return False
        self.set(scope, key, new, ttl_ms)
        return True

    def keys(self, scope: Scope, prefix: str, after: str | None) -> list[str]:
        live = (key for key, (_, end) in self._entries(scope, prefix).items() if end > self.now)
        wanted = (key for key in live if key.startswith(prefix) and (after is None or key > after))
        return sorted(wanted)[:1000]

    def start_call(self, tool: str, arguments: str) -> PendingCall:
        self.inner_calls.append((tool, _json.loads(arguments)))
        return _other_tools.FinishedCall(self.tools, tool, arguments)

    def find_tools(self, words: str, limit: int) -> list[str]:
        return _other_tools.find(self.tools, words, limit)

    def send(
        self, method: str, url: str, headers: Headers, body: bytes
    ) -> tuple[int, Headers, bytes]:
        response = self.server(Request(method, url, dict(headers), body))
        received = [(name.lower(), value) for name, value in response.headers.items()]
        return response.status, received, response.body
