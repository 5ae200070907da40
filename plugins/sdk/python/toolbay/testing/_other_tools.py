"""Stands in for the tools of other plugins."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

from .. import _json
from .._errors import Error, ProtocolError

OtherTool = Callable[..., Any]
"""Takes the arguments by name, and returns text, data for structured content, or `None`.

An `Error` becomes an error result, but a `ProtocolError` becomes a call with no result, as when
the host refuses one.
"""


class FinishedCall:
    """The stand-in runs a tool as soon as its call starts."""

    def __init__(self, tools: Mapping[str, OtherTool], name: str, arguments: str) -> None:
        self._outcome: dict[str, Any] | Error
        if name not in tools:
            self._outcome = Error(f"there is no tool {name} in this test; see `client.host.tools`")
            return
        try:
            self._outcome = _result_of(tools[name](**_json.loads(arguments)))
        except ProtocolError as refusal:
            self._outcome = Error(str(refusal))
        except Error as error:
            self._outcome = {"content": _text_blocks(str(error)), "isError": True}

    async def wait(self) -> None:
        pass

    def finish(self) -> str:
        if isinstance(self._outcome, Error):
            raise self._outcome
        return _json.dumps(self._outcome)

    def close(self) -> None:
        pass


def _text_blocks(text: str) -> list[dict[str, str]]:
    return [{"type": "text", "text": text}]


def _result_of(value: Any) -> dict[str, Any]:
    if value is None:
        return {"content": []}
    data = _json.plain(value)
    if not isinstance(data, (dict, list)):
        return {"content": _text_blocks(data if isinstance(data, str) else _json.dumps(data))}
    structured = data if isinstance(data, dict) else {"result": data}
    return {"content": _text_blocks(_json.dumps(structured)), "structuredContent": structured}


def find(tools: Mapping[str, OtherTool], words: str, limit: int) -> list[str]:
    """The host ranks by relevance. Here a tool matches if its name or docstring has a word."""
    wanted = re.findall(r"[^\W_]+", words.lower())
    found = []
    for name in sorted(tools):
        description = inspect.getdoc(tools[name])
        text = f"{name} {description or ''}".lower()
        if not wanted or any(word in text for word in wanted):
            tool = _json.present(name=name, description=description, inputSchema={"type": "object"})
            found.append(_json.dumps(tool))
    return found[:limit]
