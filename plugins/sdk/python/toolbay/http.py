"""A small HTTP client, for the origins that the operator granted."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypedDict, TypeVar, Unpack, overload
from urllib.parse import urlencode

from . import _host, _json, _loaders
from ._errors import Error
from ._runtime import browsing

T = TypeVar("T")


class Options(TypedDict, total=False):
    """What a request may carry.

    Attributes:
        params: Added to the URL's query. A list repeats its name, and None is left out.
        headers: The headers. None is left out.
        body: The body, as it is.
        json: A body, written as JSON.
        form: A body, written as an HTML form would. None is left out.
        follow_redirects: False returns a redirect as it is.
    """

    params: Mapping[str, Any]
    headers: Mapping[str, str | None]
    body: str | bytes
    json: Any
    form: Mapping[str, Any]
    follow_redirects: bool


@dataclass
class Response:
    """A whole response. Header names are in lower case; repeated ones are joined by commas.

    Its `url` is the one that answered, after any redirects.
    """

    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    url: str = field(default="", compare=False)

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
    current = _prepare(method.upper(), url, options)
    for _ in range(browsing.MOST_REDIRECTS + 1):
        response = _send(current)
        following = None
        if options.get("follow_redirects", True):
            following = current.redirected(response.status, response.headers.get("location"))
        if following is None:
            # An author who asks for a coding decodes it too.
            return response if "accept-encoding" in current.headers else _decompressed(response)
        current = following
    raise Error(f"{url} redirects more than {browsing.MOST_REDIRECTS} times")


def _prepare(method: str, url: str, options: Options) -> browsing.Request:
    encoded = browsing.encoded_url(url)
    if encoded is None:
        raise Error(f"{method} {url} is not a valid HTTP request")
    if query := _urlencode(options.get("params", {})):
        encoded += f"&{query}" if "?" in encoded else f"?{query}"

    given = options.get("headers", {})
    headers = {name.lower(): value for name, value in given.items() if value is not None}
    body = options.get("body", b"")
    if "json" in options:
        body = _json.dumps(options["json"])
        headers.setdefault("content-type", "application/json")
    elif "form" in options:
        body = _urlencode(options["form"])
        headers.setdefault("content-type", "application/x-www-form-urlencoded")
    body = body.encode() if isinstance(body, str) else bytes(body)
    if body:
        headers["content-length"] = str(len(body))
    return browsing.Request(method, encoded, headers, body)


def _urlencode(fields: Mapping[str, Any]) -> str:
    pairs = []
    # A list of pairs does as well as a mapping.
    for name, value in fields.items() if isinstance(fields, Mapping) else fields:
        values = value if isinstance(value, (list, tuple, set, frozenset)) else [value]
        pairs += [(name, item) for item in values if item is not None]
    return urlencode(pairs, doseq=True)


def _send(request: browsing.Request) -> Response:
    headers = list(request.headers.items())
    status, received, body = _host.current.send(request.method, request.url, headers, request.body)
    joined: dict[str, str] = {}
    for name, value in received:
        joined[name] = f"{joined[name]}, {value}" if name in joined else value
    return Response(status, body, joined, request.url)


def _decompressed(response: Response) -> Response:
    coding = response.headers.get("content-encoding")
    if not coding or not response.body:
        return response
    try:
        body = browsing.decompressed(response.body, coding)
    except zlib.error as error:
        raise Error(f"{response.url} sent a body that is not valid {coding}: {error}") from None
    if body is not None:
        response.body = body
        # These two were true of the compressed body.
        del response.headers["content-encoding"]
        response.headers.pop("content-length", None)
    return response


def get(url: str, **options: Unpack[Options]) -> Response:
    """Sends a GET request."""
    return request("GET", url, **options)


def post(url: str, **options: Unpack[Options]) -> Response:
    """Sends a POST request."""
    return request("POST", url, **options)


def put(url: str, **options: Unpack[Options]) -> Response:
    """Sends a PUT request."""
    return request("PUT", url, **options)


def patch(url: str, **options: Unpack[Options]) -> Response:
    """Sends a PATCH request."""
    return request("PATCH", url, **options)


def delete(url: str, **options: Unpack[Options]) -> Response:
    """Sends a DELETE request."""
    return request("DELETE", url, **options)


def head(url: str, **options: Unpack[Options]) -> Response:
    """Sends a HEAD request."""
    return request("HEAD", url, **options)
