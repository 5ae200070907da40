"""MCP's own objects, which a FastMCP server gives as dicts or as models of the package `mcp_types`.

Such models are read through their JSON, so that the SDK does not depend on that package.
"""

from binascii import a2b_base64
from collections.abc import Mapping
from typing import Any, cast

from pydantic.alias_generators import to_camel

from .._content import Annotations, Content
from .._definitions import Resource
from .._json import present

_BLOCKS = ("TextContent", "ImageContent", "AudioContent", "ResourceLink", "EmbeddedResource")


def is_a(thing: object, *names: str) -> bool:
    """Whether this is one of the named classes of `mcp_types`, or an instance of one."""
    cls = thing if isinstance(thing, type) else type(thing)
    return cls.__module__.partition(".")[0] == "mcp_types" and cls.__name__ in names


def is_block(thing: object) -> bool:
    return is_a(thing, *_BLOCKS)


def members(thing: Any) -> dict[str, Any]:
    """The object as MCP writes it."""
    if isinstance(thing, Mapping):
        return {to_camel(name) if "_" in name else name: value for name, value in thing.items()}
    return {} if thing is None else thing.model_dump(mode="json", by_alias=True, exclude_none=True)


def annotations(given: Any, meta: Any = None) -> Annotations:
    written = members(given)
    chosen = present(
        audience=written.get("audience"),
        priority=written.get("priority"),
        last_modified=written.get("lastModified"),
        meta=meta,
    )
    return cast(Annotations, chosen)


def content(block: Any) -> Content:
    written = members(block)
    notes = annotations(written.get("annotations"), written.get("_meta"))
    match written["type"]:
        case "text":
            return Content.text(written["text"], **notes)
        case "image":
            return Content.image(a2b_base64(written["data"]), written["mimeType"], **notes)
        case "audio":
            return Content.audio(a2b_base64(written["data"]), written["mimeType"], **notes)
        case "resource":
            inner = written["resource"]
            body = inner["text"] if "text" in inner else a2b_base64(inner["blob"])
            return Content.embedded(inner["uri"], body, inner.get("mimeType"), **notes)
        case _:
            words = {name: written.get(name) for name in ("title", "description")}
            link = Resource(written["uri"], written["name"], written.get("mimeType"), **words)  # type: ignore[arg-type]
            return Content.link(link, **notes)
