"""The pieces of results: content blocks, resource contents and prompt messages."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, TypedDict, Unpack

from ._definitions import Resource
from ._host import Duration
from ._json import present

Role = Literal["user", "assistant"]


@dataclass
class Contents:
    """What a resource holds.

    Attributes:
        body: Text, or raw bytes.
        uri: A URI other than the one that was read.
        mime_type: A type other than the definition's.
        cache_for: How long the caller's client may keep the contents.
        for_everyone: Whether any cache may keep them that long, and give them to any caller.
        meta: The members of `_meta`.
    """

    body: str | bytes
    _: KW_ONLY
    uri: str | None = None
    mime_type: str | None = None
    cache_for: Duration | None = None
    for_everyone: bool = False
    meta: Mapping[str, Any] = field(default_factory=dict)


class Annotations(TypedDict, total=False):
    """Who a piece of content is for, how much it matters from 0 to 1, and when it changed."""

    audience: Sequence[Role]
    priority: float
    last_modified: str
    meta: Mapping[str, Any]


@dataclass
class Content:
    """One piece of a tool's result or of a prompt. Make one with the static methods."""

    kind: Literal["text", "image", "audio", "link", "embedded"]
    value: Any
    mime_type: str = ""
    audience: Sequence[Role] = ()
    priority: float | None = None
    last_modified: str | None = None
    meta: Mapping[str, Any] | None = None

    @staticmethod
    def text(text: str, **annotations: Unpack[Annotations]) -> "Content":
        """Text."""
        return Content("text", text, **annotations)

    @staticmethod
    def image(data: bytes, mime_type: str, **annotations: Unpack[Annotations]) -> "Content":
        """An image, from its raw bytes."""
        return Content("image", data, mime_type, **annotations)

    @staticmethod
    def audio(data: bytes, mime_type: str, **annotations: Unpack[Annotations]) -> "Content":
        """A sound, from its raw bytes."""
        return Content("audio", data, mime_type, **annotations)

    @staticmethod
    def link(resource: Resource, **annotations: Unpack[Annotations]) -> "Content":
        """A pointer to a resource that the client may read."""
        return Content("link", resource, **annotations)

    @staticmethod
    def embedded(
        uri: str,
        body: str | bytes,
        mime_type: str | None = None,
        **annotations: Unpack[Annotations],
    ) -> "Content":
        """A resource's contents, in place."""
        return Content("embedded", Contents(body, uri=uri, mime_type=mime_type), **annotations)

    def extra(self) -> dict[str, Any]:
        """The members of the MCP object that have no field in the WIT."""
        annotations = present(
            audience=self.audience, priority=self.priority, lastModified=self.last_modified
        )
        return present(annotations=annotations, _meta=self.meta)


def as_content(value: str | Content) -> Content:
    return value if isinstance(value, Content) else Content.text(value)


@dataclass
class Message:
    """One message of a prompt."""

    role: Role
    content: Content

    @staticmethod
    def user(content: str | Content) -> "Message":
        """Something that the user says."""
        return Message("user", as_content(content))

    @staticmethod
    def assistant(content: str | Content) -> "Message":
        """Something that the model says."""
        return Message("assistant", as_content(content))


class Messages(list[Message]):
    """A prompt's messages, with what its result says of itself."""

    description: str | None = None
    meta: Mapping[str, Any] | None = None
