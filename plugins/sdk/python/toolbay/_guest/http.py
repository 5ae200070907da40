"""One whole request of `toolbay.http`."""

from urllib.parse import urlsplit

from .._errors import Error
from .._host import Headers
from .._runtime.exchange import Exchange
from .._runtime.failures import Cause, Failure
from .._runtime.waiting import block
from .checked import text


def send(method: str, url: str, headers: Headers, body: bytes) -> tuple[int, Headers, bytes]:
    parts = urlsplit(text(url))
    origin = (parts.scheme, parts.netloc)
    target = f"{parts.path}?{parts.query}" if parts.query else parts.path
    sent = [(name, text(value).encode()) for name, value in _with_defaults(headers)]
    try:
        with Exchange(method, origin, target, sent, has_body=bool(body)) as exchange:
            block(exchange.write(body, None))
            status, received = block(exchange.response(None))
            content = b"".join(iter(lambda: block(exchange.read(None)), b""))
    except Failure as failure:
        if failure.cause is Cause.INVALID:
            raise Error(f"{method} {url} is not a valid HTTP request: {failure}") from None
        raise Error(f"{url} failed: {failure}") from None
    return status, [(name, value.decode("utf-8", "replace")) for name, value in received], content


def _with_defaults(headers: Headers) -> Headers:
    names = {name for name, _ in headers}
    # A range of a compressed body cannot be decompressed.
    defaults = {"accept": "*/*", "accept-encoding": "identity" if "range" in names else "gzip"}
    return [*headers, *(header for header in defaults.items() if header[0] not in names)]
