"""What FastMCP's handlers may return, and what it makes of each."""

import functools
import json
import operator
from binascii import b2a_base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args, get_origin

import pydantic
import pydantic_core

from .. import _content, _hints, _json, _pydantic, _results
from .._content import Content, Contents, Role
from .._definitions import Resource
from . import _wire
from ._media import Media

# FastMCP's own client looks for these, to hand its caller the value without the wrapper.
_WRAP_KEYWORD = "x-fastmcp-wrap-result"
_WRAP_META = {"fastmcp": {"wrap_result": True}}

DERIVED: Any = object()
"""Stands for an `output_schema` that was not given, as `None` means that there is to be none."""


class ToolResult(_results.ToolResult):
    """A tool's whole result."""

    def __init__(
        self,
        content: Any = None,
        structured_content: Any = None,
        meta: Mapping[str, Any] | None = None,
        is_error: bool = False,
    ) -> None:
        structured = _pydantic.plain(structured_content, by_alias=None)
        if structured is not None and not isinstance(structured, dict):
            raise ValueError("`structured_content` must be a dict or a model")
        super().__init__(_blocks(content), structured=structured, is_error=is_error, meta=meta)

    @property
    def structured_content(self) -> Any:
        return self.structured


class Message(_content.Message):
    """One message of a prompt. What is neither text nor content is written as JSON."""

    def __init__(self, content: Any, role: Role = "user") -> None:
        super().__init__(role, _block(content))


class PromptResult(_content.Messages):
    """A prompt's whole result."""

    def __init__(
        self,
        messages: str | Sequence[Message | str],
        description: str | None = None,
        meta: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(_results.messages(messages))
        self.description = description
        self.meta = meta

    @property
    def messages(self) -> list[_content.Message]:
        return list(self)


class ResourceContent:
    """One part of a resource. What is neither text nor bytes is written as JSON."""

    def __init__(
        self, content: Any, mime_type: str | None = None, meta: Mapping[str, Any] | None = None
    ) -> None:
        usual = "text/plain" if isinstance(content, str) else "application/octet-stream"
        if not isinstance(content, (str, bytes)):
            content, usual = _text(content), "application/json"
        self.content: str | bytes = content
        self.mime_type = mime_type or usual
        self.meta = meta


@dataclass
class ResourceResult:
    """A resource's whole result."""

    contents: Any
    meta: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if not _is_parts(self.contents):
            self.contents = [ResourceContent(self.contents)]


def _is_parts(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, ResourceContent) for item in value)


def resource_result(value: Any, definition: Resource) -> ResourceResult:
    if isinstance(value, ResourceResult):
        return value
    if _is_parts(value):
        return ResourceResult(value)
    if not isinstance(value, (str, bytes)):
        # FastMCP writes a resource's data with the spaces and escapes of `json.dumps`.
        value = json.dumps(_pydantic.plain(value, by_alias=None))
    return ResourceResult([ResourceContent(value, definition.mime_type, public(definition.meta))])


def contents(value: Any, uri: str, definition: Resource) -> list[Contents]:
    result = resource_result(value, definition)
    return [
        Contents(
            part.content,
            uri=uri,
            mime_type=part.mime_type,
            meta={**(result.meta or {}), **(part.meta or {})},
        )
        for part in result.contents
    ]


def public(meta: Mapping[str, Any]) -> dict[str, Any]:
    """A definition's `_meta` as its results repeat it."""
    return {name: value for name, value in meta.items() if name != "fastmcp"}


def tool_output(hint: Any, given: Any) -> tuple[Mapping[str, Any] | None, _results.Convert]:
    """The output schema and the conversion for a tool with this return type."""
    cases = [c for c in _hints.cases(hint) if not _wire.is_a(c, "InputRequiredResult")]
    if cases != _hints.cases(hint):
        hint = functools.reduce(operator.or_, cases or [Any])
    output = _output(hint)
    schema = given
    if given is DERIVED:
        schema = output and output.schema | ({_WRAP_KEYWORD: True} if output.is_wrapped else {})

    def convert(value: Any) -> _results.ToolResult:
        if isinstance(value, _results.ToolResult):
            return value
        if isinstance(value, bytes) or _holds_content(value):
            return _results.ToolResult(_blocks(value))
        try:
            data = output.plain(value) if output else _pydantic.plain(value, by_alias=None)
        except pydantic_core.PydanticSerializationError:
            if schema is not None:
                raise
            return _results.ToolResult(_blocks(value))
        if schema and schema.get(_WRAP_KEYWORD):
            return _results.ToolResult(_blocks(data), structured={"result": data}, meta=_WRAP_META)
        structured = data if isinstance(data, dict) else None
        return _results.ToolResult(_blocks(data), structured=structured)

    return schema, convert


def _output(hint: Any) -> _pydantic.Output | None:
    """`None` for a type that says nothing of the structured content."""
    bare = _hints.unwrap(hint)[0]
    is_sequence = (get_origin(bare) or bare) in (list, tuple, Sequence)
    if bare in (Any, None) or (is_sequence and set(get_args(bare)) <= {Any, ...}):
        return None
    if bytes in _hints.cases(hint) or _names_content(hint):
        return None
    try:
        return _pydantic.Output(hint, by_alias=None)
    except pydantic.PydanticSchemaGenerationError:
        return None


def _names_content(hint: Any) -> bool:
    kinds = (Media, Content, _results.ToolResult)
    is_one = isinstance(hint, type) and (issubclass(hint, kinds) or _wire.is_block(hint))
    return is_one or any(map(_names_content, get_args(hint)))


def _holds_content(value: Any) -> bool:
    items = value if isinstance(value, (list, tuple)) else [value]
    return any(isinstance(item, (Media, Content)) or _wire.is_block(item) for item in items)


def _blocks(value: Any) -> list[Content]:
    is_list = isinstance(value, (list, tuple))
    if value is None or (is_list and not value):
        return []
    return [_block(item) for item in (value if is_list and _holds_content(value) else [value])]


def _block(value: Any) -> Content:
    if isinstance(value, Content):
        return value
    if isinstance(value, Media):
        return value.to_content()
    if _wire.is_block(value):
        return _wire.content(value)
    if isinstance(value, bytes):
        try:
            value = value.decode()
        except UnicodeDecodeError:
            value = b2a_base64(value, newline=False).decode()
    return Content.text(value if isinstance(value, str) else _text(value))


def _text(value: Any) -> str:
    data = pydantic_core.to_jsonable_python(value, by_alias=False, fallback=str)
    return _json.dumps(data)
