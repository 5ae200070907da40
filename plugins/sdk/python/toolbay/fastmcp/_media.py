"""Images, sounds and files as results."""

import mimetypes
import os
from binascii import b2a_base64
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import quote

from .._content import Content
from . import _wire

_UNKNOWN = "application/octet-stream"

# Made now, so that no call goes looking for the system's own table of types.
_BY_SUFFIX = mimetypes.MimeTypes()
_BY_SUFFIX.add_type("image/webp", ".webp")


class Media:
    """Bytes, or a file that is read when the result is sent."""

    _family: ClassVar[str]
    _default: ClassVar[str]
    _by_format: ClassVar[dict[str, str]]

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        data: bytes | None = None,
        format: str | None = None,
        annotations: Any = None,
    ) -> None:
        if (path is None) == (data is None):
            raise ValueError(f"{type(self).__name__} needs either `path` or `data`")
        self.path = None if path is None else Path(path)
        self.data = data
        self.annotations = annotations
        self._format = format.lower() if format else None

    @property
    def _mime_type(self) -> str:
        if self._format:
            return self._by_format.get(self._format, f"{self._family}/{self._format}")
        if self.path is None:
            return self._default
        known = self._by_format.get(self.path.suffix[1:].lower())
        return known or _BY_SUFFIX.guess_type(self.path.name, strict=False)[0] or _UNKNOWN

    def _read(self) -> bytes:
        return self.path.read_bytes() if self.path else self.data or b""

    def to_content(self) -> Content:
        make = Content.image if self._family == "image" else Content.audio
        return make(self._read(), self._mime_type, **_wire.annotations(self.annotations))


class Image(Media):
    """An image."""

    _family = "image"
    _default = "image/png"
    _by_format: ClassVar = {"jpg": "image/jpeg", "svg": "image/svg+xml", "tif": "image/tiff"}

    to_image_content = Media.to_content

    def to_data_uri(self) -> str:
        return f"data:{self._mime_type};base64,{b2a_base64(self._read(), newline=False).decode()}"


class Audio(Media):
    """A sound."""

    _family = "audio"
    _default = "audio/wav"
    _by_format: ClassVar = {
        **{name: f"audio/{name}" for name in ("wav", "ogg", "flac", "aac", "webm", "aiff")},
        **{"mp3": "audio/mpeg", "m4a": "audio/mp4", "opus": "audio/ogg", "aif": "audio/aiff"},
    }

    to_audio_content = Media.to_content


class File(Media):
    """A file, which is sent as an embedded resource."""

    _family = "application"
    _default = _UNKNOWN
    _by_format: ClassVar = {
        **dict.fromkeys(("plain", "txt", "text"), "text/plain"),
        **dict.fromkeys(("html", "htm"), "text/html"),
        **dict.fromkeys(("md", "markdown"), "text/markdown"),
        "csv": "text/csv",
    }

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        data: bytes | None = None,
        format: str | None = None,
        name: str | None = None,
        annotations: Any = None,
    ) -> None:
        super().__init__(path, data, format, annotations)
        self._name = name or "resource"

    def to_content(self) -> Content:
        data = self._read()
        body: str | bytes = data
        if self._mime_type.startswith("text/"):
            try:
                body = data.decode()
            except UnicodeDecodeError:
                body = data.decode("latin-1")
        annotations = _wire.annotations(self.annotations)
        return Content.embedded(self._uri(), body, self._mime_type, **annotations)

    to_resource_content = to_content

    def _uri(self) -> str:
        if self.path:
            return self.path.absolute().as_uri()
        suffix = f".{self._format or self._mime_type.partition('/')[2]}"
        return f"file:///{quote(self._name + ('' if Path(self._name).suffix else suffix))}"
