"""Handles, for tools that work in steps: one call returns a handle, and the next is given it.

A handle cannot be guessed, expires, and works only for the caller who got it. Handles live in the
caller's scope of the store, under keys that start with `toolbay/handle/`.
"""

import os
from typing import Any, TypeVar, overload

from . import store
from ._errors import NotFound
from ._host import Duration

T = TypeVar("T")


def _key(handle: str) -> str:
    return f"toolbay/handle/{handle}"


def create(value: object, lifetime: Duration) -> str:
    """Keeps a value for `lifetime`, and returns its handle."""
    handle = os.urandom(16).hex()
    store.caller.set(_key(handle), value, ttl=lifetime)
    return handle


@overload
def get(handle: str, *, into: type[T]) -> T: ...
@overload
def get(handle: str) -> Any: ...
def get(handle: str, *, into: Any = Any) -> Any:
    """The value behind a handle. Without one, raises an error that says to start again."""
    value = store.caller.get(_key(handle), into=into)
    if value is None and _key(handle) not in store.caller:
        raise NotFound("The handle is unknown or has expired; start again.")
    return value


def set(handle: str, value: object, lifetime: Duration) -> None:
    """Replaces the value behind a live handle, which then lasts for another `lifetime`."""
    get(handle)
    store.caller.set(_key(handle), value, ttl=lifetime)


def release(handle: str) -> None:
    """Ends a handle."""
    store.caller.delete(_key(handle))
