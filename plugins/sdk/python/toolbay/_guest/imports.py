"""The real host."""

from collections.abc import Callable
from typing import Any, TypeVar

from componentize_py_types import Err
from wit_world.imports import context, notify, store
from wit_world.imports import toolbay_plugin_types as types

from .._errors import Error
from .._host import Headers, InputKind, Level, ListKind, PendingCall, Scope
from . import calls, http
from .checked import optional_text, text

T = TypeVar("T")

_SCOPES = {"plugin": store.Scope.PLUGIN, "caller": store.Scope.CALLER}


def _stored(operation: Callable[..., T], scope: Scope, key: str, *more: Any) -> T:
    try:
        return operation(_SCOPES[scope], text(key), *more)
    except Err as error:
        raise Error(error.value.value) from None


class Imports:
    client_info = staticmethod(context.client_info)
    client_capabilities = staticmethod(context.client_capabilities)
    caller = staticmethod(context.caller)
    claims = staticmethod(context.claims)
    state = staticmethod(context.state)
    meta = staticmethod(context.meta)
    in_task = staticmethod(context.in_task)

    def can_ask(self, kind: InputKind) -> bool:
        return context.can_ask(types.InputKind[kind.upper()])

    def option(self, name: str) -> str | None:
        return context.get_option(text(name))

    def answer(self, key: str) -> str | None:
        return context.answer(text(key))

    def progress(self, done: float, total: float | None, message: str | None) -> None:
        notify.progress(done, total, optional_text(message))

    def log(self, level: Level, data: str) -> None:
        notify.log(notify.Level[level.upper()], text(data))

    def list_changed(self, kind: ListKind) -> None:
        notify.list_changed(notify.ListKind[kind.upper()])

    def resource_updated(self, uri: str) -> None:
        notify.resource_updated(text(uri))

    def get(self, scope: Scope, key: str) -> bytes | None:
        return _stored(store.get, scope, key)

    def set(self, scope: Scope, key: str, value: bytes, ttl_ms: int | None) -> None:
        _stored(store.set, scope, key, value, ttl_ms)

    def delete(self, scope: Scope, key: str) -> None:
        _stored(store.delete, scope, key)

    def swap(
        self, scope: Scope, key: str, old: bytes | None, new: bytes, ttl_ms: int | None
    ) -> bool:
        return _stored(store.swap, scope, key, old, new, ttl_ms)

    def keys(self, scope: Scope, prefix: str, after: str | None) -> list[str]:
        return _stored(store.keys, scope, prefix, after)

    def start_call(self, tool: str, arguments: str) -> PendingCall:
        return calls.Pending(tool, arguments)

    def find_tools(self, words: str, limit: int) -> list[str]:
        return calls.find(words, limit)

    def send(
        self, method: str, url: str, headers: Headers, body: bytes
    ) -> tuple[int, Headers, bytes]:
        return http.send(method, url, headers, body)
