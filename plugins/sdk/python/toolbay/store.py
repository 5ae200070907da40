"""Lasting state, private to the plugin, with values kept as JSON.

A value comes back in JSON's own types, unless `into` names a type such as a dataclass.
"""

import json
from collections.abc import Callable
from typing import Any, TypeVar, overload

from . import _host, _json, _loaders
from ._host import Duration, Scope

T = TypeVar("T")


def _decode(data: bytes | None, into: Any) -> Any:
    return None if data is None else _loaders.of(into)(json.loads(data.decode()))


def _ttl_ms(ttl: Duration | None) -> int | None:
    return None if ttl is None else _host.milliseconds(ttl)


class Store:
    """One scope of the plugin's store."""

    def __init__(self, scope: Scope) -> None:
        self._scope: Scope = scope

    def __contains__(self, key: str) -> bool:
        return _host.current.get(self._scope, key) is not None

    @overload
    def get(self, key: str, *, into: type[T]) -> T | None: ...
    @overload
    def get(self, key: str) -> Any: ...
    def get(self, key: str, *, into: Any = Any) -> Any:
        """The value under `key`, or `None`."""
        return _decode(_host.current.get(self._scope, key), into)

    def set(self, key: str, value: object, *, ttl: Duration | None = None) -> None:
        """Stores a value, for `ttl` or else for good."""
        _host.current.set(self._scope, key, _json.dumps(value).encode(), _ttl_ms(ttl))

    def delete(self, key: str) -> None:
        """Removes an entry, if there is one."""
        _host.current.delete(self._scope, key)

    def update(
        self, key: str, change: Callable[[Any], T], *, into: Any = Any, ttl: Duration | None = None
    ) -> T:
        """Replaces a value atomically and returns the new one.

        `change` is given the old value or `None`, and runs again whenever another call has written
        the entry first.
        """
        while True:
            old = _host.current.get(self._scope, key)
            value = change(_decode(old, into))
            if _host.current.swap(self._scope, key, old, _json.dumps(value).encode(), _ttl_ms(ttl)):
                return value

    def keys(self, prefix: str = "") -> list[str]:
        """Every key that starts with `prefix`, in order."""
        keys: list[str] = []
        while page := _host.current.keys(self._scope, prefix, keys[-1] if keys else None):
            keys += page
        return keys


plugin = Store("plugin")
"""The entries that all of the plugin's callers share."""

caller = Store("caller")
"""The entries of the current caller alone."""
