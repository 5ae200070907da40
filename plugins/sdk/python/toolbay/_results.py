"""What tools, resources and prompts may return."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Never, NoReturn, get_args, get_origin

from . import _hints, _json, _nulls, _schema, _shapes
from ._content import Content, Contents, Message, Messages, as_content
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


def tool_output(
    hint: Any, own_schema: Mapping[str, Any] | None = None
) -> tuple[Mapping[str, Any] | None, Convert]:
    """The output schema and the conversion for a tool with this return type."""
    cases = _hints.cases(hint)
    bares = [_hints.unwrap(case)[0] for case in cases]
    data = [case for case, bare in zip(cases, bares, strict=True) if not _is_content(bare)]
    if own_schema is not None and all(bare in (str, int, float, bool) for bare in bares):
        raise TypeError("`output_schema` describes structured content, and this returns only text")
    # Content has no structured form, so a tool that may return it cannot promise one.
    may_be_content = any(_is_content(bare) and bare is not ToolResult for bare in bares)
    if may_be_content or all(_is_simple(_hints.unwrap(case)[0]) for case in data):
        if own_schema is None:
            return None, by_value
        return own_schema, lambda value: _fitted(by_value(value, is_sparse=False), own_schema)

    hint = hint if data == cases else functools.reduce(operator.or_, data)
    derived, write = _structured(hint, is_sparse=own_schema is None)
    schema = derived if own_schema is None else own_schema

    def convert(value: Any) -> str | ToolResult:
        is_result = isinstance(value, ToolResult)
        return _fitted(value if is_result else ToolResult(structured=write(value)), schema)

    return schema, convert


def _structured(hint: Any, *, is_sparse: bool) -> tuple[_shapes.Schema, Callable[[Any], Any]]:
    """The schema of structured content, and the function that makes it of a return value."""
    if _hints.uses_pydantic(hint):
        from . import _pydantic

        output = _pydantic.Output(hint)
        return output.schema, output.structured
    schema, is_wrapped = _schema.of_output(hint)
    keeps_null = not is_sparse or _hints.has_null_member(hint)

    def write(value: Any) -> Any:
        data = _json.plain(value, is_sparse=is_sparse)
        if not is_wrapped:
            return data
        return {"result": data} if data is not None or keeps_null else {}

    return schema, write


def _fitted(result: str | ToolResult, schema: Mapping[str, Any]) -> str | ToolResult:
    """The result without the nulls that would break its schema."""
    if isinstance(result, str) or result.structured is None:
        return result
    text = _json.dumps(result.structured)
    structured: Any = _json.Written(text)
    if ":null" in text:
        structured = _json.loads(text)
        _nulls.drop_unlisted(structured, schema, schema)
    return ToolResult(
        result.content, structured=structured, is_error=result.is_error, meta=result.meta
    )


def _is_content(bare: Any) -> bool:
    if get_origin(bare) in _hints.ARRAYS:
        return any(Content in _hints.cases(item) for item in get_args(bare))
    return bare in (Content, ToolResult)


def _is_simple(bare: Any) -> bool:
    simple = (str, int, float, bool, None, Any, NoReturn, Never)
    return bare in simple or get_origin(bare) is Literal


def by_value(value: Any, *, is_sparse: bool = True) -> str | ToolResult:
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
    data = _json.plain(value, is_sparse=is_sparse)
    return ToolResult(structured=data if isinstance(data, dict) else {"result": data})


def contents(value: Any, uri: str, definition: Resource) -> list[Contents]:
    """What was read at `uri`, completed from the definition. Other data is written as JSON."""
    mime_type = definition.mime_type
    if isinstance(value, (str, bytes, bytearray, memoryview)):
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
    if isinstance(value, Messages):
        return value
    items = [value] if isinstance(value, (str, Content, Message)) else value
    return [item if isinstance(item, Message) else Message.user(item) for item in items]
