"""What tools, resources and prompts may return."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Never, NoReturn, get_args, get_origin

from . import _hints, _json, _schema
from ._content import Content, Contents, Message, as_content
from ._definitions import Resource


@dataclass
class ToolResult:
    """A tool's result, for when a simpler return type will not do.

    Attributes:
        content: What the model reads. Without any, the host repeats `structured` as text.
        structured: The structured content: anything that is written as a JSON object.
        is_error: Whether the tool failed, in a way that the model should read about.
        meta: The members of `_meta`.
    """

    content: Sequence[str | Content] = ()
    _: KW_ONLY
    structured: Any = None
    is_error: bool = False
    meta: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.content, (str, Content)):
            self.content = [self.content]

    @property
    def text(self) -> str:
        """The text of the content, a line for each piece."""
        pieces = map(as_content, self.content)
        return "\n".join(piece.value for piece in pieces if piece.kind == "text")


Convert = Callable[[Any], str | ToolResult]
"""Makes a result of a return value. Text stays a `str`, as the commonest result is the cheapest."""


def tool_output(hint: Any) -> tuple[_schema.Schema | None, Convert]:
    """The output schema and the conversion for a tool with this return type."""
    cases = _hints.cases(hint)
    data = [case for case in cases if not _is_content(_hints.unwrap(case)[0])]
    if all(_is_simple(_hints.unwrap(case)[0]) for case in data):
        return None, by_value
    schema, wrap = _schema.of_output(
        hint if data == cases else functools.reduce(operator.or_, data)
    )

    def convert(value: Any) -> ToolResult:
        if isinstance(value, ToolResult):
            return value
        return ToolResult(structured=_json.plain({"result": value} if wrap else value))

    return schema, convert


def _is_content(bare: Any) -> bool:
    if get_origin(bare) in _hints.ARRAYS:
        return any(Content in _hints.cases(item) for item in get_args(bare))
    return bare in (Content, ToolResult)


def _is_simple(bare: Any) -> bool:
    simple = (str, int, float, bool, None, Any, NoReturn, Never)
    return bare in simple or get_origin(bare) is Literal


def by_value(value: Any) -> str | ToolResult:
    """The conversion for a tool that has no output schema of the SDK's making."""
    if isinstance(value, (str, ToolResult)):
        return value
    if value is None:
        return ToolResult()
    if isinstance(value, (int, float)):
        return _json.dumps(value)
    if isinstance(value, Content):
        return ToolResult([value])
    if isinstance(value, (list, tuple)) and (
        not value or any(isinstance(item, Content) for item in value)
    ):
        return ToolResult(value)
    data = _json.plain(value)
    return ToolResult(structured=data if isinstance(data, dict) else {"result": data})


def contents(value: Any, uri: str, definition: Resource) -> list[Contents]:
    """What was read at `uri`, completed from the definition. Other data is written as JSON."""
    mime_type = definition.mime_type
    if isinstance(value, (str, bytes, bytearray)):
        value = [Contents(value if isinstance(value, str) else bytes(value))]
    elif isinstance(value, Contents):
        value = [value]
    elif not (isinstance(value, list) and value and all(isinstance(v, Contents) for v in value)):
        value, mime_type = [Contents(_json.dumps(value))], mime_type or "application/json"
    return [
        dataclasses.replace(
            item,
            uri=item.uri or uri,
            mime_type=item.mime_type or mime_type,
            # Clients read an app's settings from the contents.
            meta={**definition.meta, **item.meta},
        )
        for item in value
    ]


def messages(value: Any) -> list[Message]:
    """A prompt's messages. Text and content alone are the user's."""
    items = [value] if isinstance(value, (str, Content, Message)) else value
    return [item if isinstance(item, Message) else Message.user(item) for item in items]
