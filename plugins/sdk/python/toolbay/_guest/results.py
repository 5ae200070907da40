"""Results as the WIT's records."""

from wit_world.exports import prompts, resources, tools
from wit_world.imports import toolbay_plugin_types as types

from .. import _rounds
from .._content import Content, Contents, Message, Messages, as_content
from .._definitions import Resource
from .._errors import Error, InvalidArguments, NotFound, expected
from .._host import milliseconds
from .._json import present
from .._results import ToolResult
from .checked import data, extra, json, optional_text, text


def payload(body: str | bytes) -> types.Payload:
    return (
        types.Payload_Text(text(body)) if isinstance(body, str) else types.Payload_Blob(data(body))
    )


def resource(definition: Resource) -> types.ResourceDefinition:
    return types.ResourceDefinition(
        text(definition.uri),
        text(definition.name),
        optional_text(definition.title),
        optional_text(definition.description),
        optional_text(definition.mime_type),
        extra(definition.extra()),
    )


def _contents(contents: Contents) -> types.ResourceContents:
    return types.ResourceContents(
        text(contents.uri),
        optional_text(contents.mime_type),
        payload(contents.body),
        extra(present(_meta=contents.meta)),
    )


def _block(content: Content) -> types.Block:
    match content.kind:
        case "text":
            return types.Block_Text(text(content.value))
        case "image":
            return types.Block_Image(types.Media(data(content.value), text(content.mime_type)))
        case "audio":
            return types.Block_Audio(types.Media(data(content.value), text(content.mime_type)))
        case "link":
            return types.Block_Link(resource(content.value))
        case "embedded":
            return types.Block_Embedded(_contents(content.value))


def _content(content: Content) -> types.Content:
    return types.Content(_block(content), extra(content.extra()))


def tool_result(result: str | ToolResult) -> tools.ToolResult:
    if isinstance(result, str):
        content = types.Content(types.Block_Text(text(result)), None)
        return tools.ToolResult([content], None, False, None)
    return tools.ToolResult(
        [_content(as_content(piece)) for piece in result.content],
        None if result.structured is None else json(result.structured),
        bool(result.is_error),
        extra({"_meta": result.meta} if result.meta else {}),
    )


def read_result(read: list[Contents]) -> resources.ReadResult:
    """The whole may be cached only as far as each part may."""
    times = [milliseconds(part.cache_for) for part in read if part.cache_for is not None]
    cache = None
    if read and len(times) == len(read):
        cache = types.CacheHint(min(times), all(part.for_everyone for part in read))
    return resources.ReadResult([_contents(part) for part in read], cache, None)


def prompt_result(messages: list[Message]) -> prompts.PromptResult:
    lowered = [prompts.Message(prompts.Role[m.role.upper()], _content(m.content)) for m in messages]
    if not isinstance(messages, Messages):
        return prompts.PromptResult(None, lowered, None)
    description = optional_text(messages.description)
    return prompts.PromptResult(description, lowered, extra(present(_meta=messages.meta)))


def message(error: Error) -> str:
    return str(error).encode(errors="replace").decode()


def failure(error: BaseException) -> types.Failure:
    known = Error(error) if isinstance(error, _rounds.Pause) else expected(error)
    kind = types.ErrorKind.INTERNAL
    if isinstance(known, NotFound):
        kind = types.ErrorKind.NOT_FOUND
    elif isinstance(known, InvalidArguments):
        kind = types.ErrorKind.INVALID_PARAMS
    return types.Failure(kind, message(known), None)


def interruption(error: BaseException) -> types.Interruption:
    if isinstance(error, _rounds.AsTask):
        return types.Interruption_ContinueAsTask(_rounds.state())
    if isinstance(error, _rounds.Waiting):
        try:
            requests = [
                types.InputRequest(text(q.key), types.InputKind[q.kind.upper()], json(q.params))
                for q in error.questions
            ]
            return types.Interruption_Ask(types.Question(requests, optional_text(_rounds.state())))
        except (TypeError, ValueError) as unwritable:
            return types.Interruption_Fail(failure(unwritable))
    return types.Interruption_Fail(failure(error))
