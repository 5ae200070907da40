"""The call that is running."""

from typing import Any

from . import _host, _json


def _object(text: str | None) -> dict[str, Any]:
    return _json.loads(text or "{}") or {}


def option(name: str) -> str | None:
    """The value that the operator gave this option, or else its default."""
    return _host.current.option(name)


def caller() -> str:
    """Who is calling: a stable, verified identifier. `local` where nobody signs in."""
    return _host.current.caller()


def claims() -> dict[str, Any]:
    """The verified claims of the caller's token. Empty where there is none."""
    return _object(_host.current.claims())


def client_info() -> dict[str, Any]:
    """The client's unverified description of itself. Empty where it gave none."""
    return _object(_host.current.client_info())


def client_capabilities() -> dict[str, Any]:
    """The capabilities that the client declared."""
    return _object(_host.current.client_capabilities())


def meta() -> dict[str, Any]:
    """The request's `_meta`."""
    return _object(_host.current.meta())
