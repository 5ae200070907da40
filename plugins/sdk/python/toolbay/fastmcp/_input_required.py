"""Handlers that ask by returning an `InputRequiredResult`, and read the answers when run again."""

import importlib
from typing import Any, NoReturn

from .. import _host, _json, _pydantic, _rounds
from .._host import InputKind
from . import _wire

_STATE = "toolbay/fastmcp/input"

_KINDS: dict[str, InputKind] = {"sampling/createMessage": "sampling", "roots/list": "roots"}


def ask(result: Any) -> NoReturn:
    written = _wire.members(result)
    questions = []
    for key, request in written.get("inputRequests", {}).items():
        params = request.get("params", {})
        kind = _KINDS.get(request["method"], params.get("mode", "form"))
        questions.append(_rounds.Question(key, kind, params))
    keys = [question.key for question in questions]
    _rounds.done[_STATE] = {"keys": keys, "state": written.get("requestState")}
    raise _rounds.Waiting(questions)


def responses() -> Any:
    """The answers to the questions of the round before, as models of `mcp_types`."""
    keys = _rounds.carried().get(_STATE, {}).get("keys", ())
    answers = {key: _json.loads(text) for key in keys if (text := _host.current.answer(key))}
    if not answers:
        return None
    return _pydantic.loader(importlib.import_module("mcp_types").InputResponses)(answers)


def state() -> str | None:
    given: str | None = _rounds.carried().get(_STATE, {}).get("state")
    return given
