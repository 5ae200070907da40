"""A small HTTP client, for the origins that the operator granted. It follows no redirects."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypedDict, TypeVar, Unpack, overload
from urllib.parse import quote, urlencode, urlsplit

from . import _host, _json, _loaders
from ._errors import Error

T = TypeVar("T")

_URL_PUNCTUATION = "%/:?@!$&'()*+,;=[]~"


class Options(TypedDict, total=False):
    """What a request may carry.

    Attributes:
        params: Added to the URL's query.
        headers: The headers.
        body: The body, as it is.
        json: A body, written as JSON.
        form: A body, written as an HTML form would.
    """

    params: Mapping[str, Any]
    headers: Mapping[str, str]
    body: str | bytes
    json: Any
    form: Mapping[str, Any]


@dataclass
class Response:
    """A whole response. Header names are in lower case; repeated ones are joined by commas."""

    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        """The body as text, in the charset that the response names or else UTF-8."""
        charset = self.headers.get("content-type", "").lower().partition("charset=")[2]
        try:
            return self.body.decode(charset.partition(";")[0].strip('" ') or "utf-8", "replace")
        except LookupError:
            return self.body.decode("utf-8", "replace")

    @overload
    def json(self, *, into: type[T]) -> T: ...
    @overload
    def json(self) -> Any: ...
    def json(self, *, into: Any = Any) -> Any:
        """The body as JSON, or as the type that `into` names."""
        return _loaders.of(into)(json.loads(self.body))

    def raise_for_status(self) -> Self:
        """Returns a response whose status is 2xx, and raises an `Error` for any other."""
        if not 200 <= self.status < 300:
            raise Error(f"The server answered {self.status}: {self.text[:500]}")
        return self


def request(method: str, url: str, **options: Unpack[Options]) -> Response:
    """Sends a request and reads the whole response, whatever its status."""
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"an HTTP request has no option {min(unknown)!r}")
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.netloc:
        raise Error(f"{method} {url} is not a valid HTTP request")
    queries = [quote(parts.query, _URL_PUNCTUATION), urlencode(options.get("params", {}), True)]
    path, query = quote(parts.path or "/", _URL_PUNCTUATION), "&".join(filter(None, queries))
    url = parts._replace(path=path, query=query, fragment="").geturl()

    headers = {name.lower(): value for name, value in options.get("headers", {}).items()}
    body = options.get("body", b"")
    if "json" in options:
        body = _json.dumps(options["json"])
        headers.setdefault("content-type", "application/json")
    elif "form" in options:
        body = urlencode(options["form"], True)
        headers.setdefault("content-type", "application/x-www-form-urlencoded")
    body = body.encode() if isinstance(body, str) else bytes(body)
    if body:
        headers["content-length"] = str(len(body))

    status, received, data = _host.current.send(method.upper(), url, list(headers.items()), body)
    joined: dict[str, str] = {}
    for name, value in received:
        joined[name] = f"{joined[name]}, {value}" if name in joined else value
    return Response(status, data, joined)


def get(url: str, **options: Unpack[Options]) -> Response:
    """Sends a GET request."""
    return request("GET", url, **options)


def post(url: str, **options: Unpack[Options]) -> Response:
    """Sends a POST request."""
    return request("POST", url, **options)
