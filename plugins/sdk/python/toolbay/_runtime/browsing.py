"""What a browser does with a redirect and with a compressed body, for `toolbay.http`."""

import zlib
from dataclasses import dataclass
from urllib.parse import quote, urljoin, urlsplit

from .._errors import Error

MOST_REDIRECTS = 20

_REDIRECTS = (301, 302, 303, 307, 308)
_URL_PUNCTUATION = "%/:?@!$&'()*+,;=[]~"
_CREDENTIALS = ("authorization", "cookie")
_GZIP = 16 + zlib.MAX_WBITS


@dataclass
class Request:
    """Its header names are in lower case."""

    method: str
    url: str
    headers: dict[str, str]
    body: bytes

    def redirected(self, status: int, location: str | None) -> "Request | None":
        """The request that follows this response, if it is a redirect."""
        if status not in _REDIRECTS or location is None:
            return None
        url = encoded_url(location, base=self.url)
        if url is None:
            raise Error(f"{self.url} redirects to {location}, which is not an HTTP URL")
        method, headers, body = self.method, self.headers, self.body
        if (status == 303 and method != "HEAD") or (status in (301, 302) and method == "POST"):
            method, body = "GET", b""
            headers = {k: v for k, v in headers.items() if not k.startswith("content-")}
        if _origin(url) != _origin(self.url):
            headers = {k: v for k, v in headers.items() if k not in _CREDENTIALS}
        return Request(method, url, headers, body)


def encoded_url(url: str, base: str = "") -> str | None:
    """The URL as it is sent, or None if it is no HTTP URL. What is already encoded stays so."""
    try:
        parts = urlsplit(urljoin(base, url))
        _ = parts.port  # This raises for a port that is no number.
        netloc = parts.netloc if parts.netloc.isascii() else _ascii_authority(parts.netloc)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not netloc:
        return None
    path = quote(parts.path or "/", _URL_PUNCTUATION)
    query = quote(parts.query, _URL_PUNCTUATION)
    return parts._replace(netloc=netloc, path=path, query=query, fragment="").geturl()


def _ascii_authority(authority: str) -> str:
    host, colon, port = authority.partition(":")
    return host.encode("idna").decode() + colon + port


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def decompressed(body: bytes, content_encoding: str) -> bytes | None:
    """The body without its codings, or None if one of them is unknown. Raises `zlib.error`."""
    for coding in reversed(content_encoding.lower().replace(",", " ").split()):
        if coding in ("gzip", "x-gzip"):
            body = _gunzip(body)
        elif coding == "deflate":
            body = _inflate(body)
        elif coding != "identity":
            return None
    return body


def _gunzip(rest: bytes) -> bytes:
    members: list[bytes] = []
    while not members or rest.startswith(b"\x1f\x8b"):
        decompressor = zlib.decompressobj(_GZIP)
        members.append(decompressor.decompress(rest))
        if not decompressor.eof:
            raise zlib.error("it is cut short")
        rest = decompressor.unused_data
    return b"".join(members)


def _inflate(body: bytes) -> bytes:
    try:
        return zlib.decompress(body)
    except zlib.error:
        # Some servers leave out zlib's wrapper.
        return zlib.decompress(body, -zlib.MAX_WBITS)
