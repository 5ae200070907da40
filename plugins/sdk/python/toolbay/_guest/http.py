"""One request over `wasi:http`. The host traps if a resource is dropped before its children."""

from urllib.parse import urlsplit

from componentize_py_types import Err, Ok
from wit_world.imports import outgoing_handler, streams
from wit_world.imports import wasi_http_types as wasi

from .._errors import Error
from .._host import Headers
from .checked import text

_MOST_IN_ONE_WRITE = 4096
_MOST_IN_ONE_READ = 1 << 16


def send(method: str, url: str, headers: Headers, body: bytes) -> tuple[int, Headers, bytes]:
    try:
        request = _request(method, url, headers)
    except Err as error:
        why = f": {_describe(error.value)}" if error.value else ""
        raise Error(f"{method} {url} is not a valid HTTP request{why}") from None
    try:
        with _exchange(request, body) as response:
            with response.headers() as fields:
                received = [(k, v.decode("utf-8", "replace")) for k, v in fields.entries()]
            return response.status(), received, _read(response)
    except Err as error:
        raise Error(f"{url} failed: {_describe(error.value)}") from None


def _request(method: str, url: str, headers: Headers) -> wasi.OutgoingRequest:
    parts = urlsplit(text(url))
    fields = wasi.Fields.from_list([(text(name), text(value).encode()) for name, value in headers])
    request = wasi.OutgoingRequest(fields)
    request.set_method(wasi.Method_Other(text(method)))
    request.set_scheme(wasi.Scheme_Https() if parts.scheme == "https" else wasi.Scheme_Http())
    request.set_authority(parts.netloc)
    request.set_path_with_query(f"{parts.path}?{parts.query}" if parts.query else parts.path)
    return request


def _exchange(request: wasi.OutgoingRequest, body: bytes) -> wasi.IncomingResponse:
    outgoing = request.body() if body else None
    with outgoing_handler.handle(request, None) as pending:
        if outgoing is not None:
            _write(outgoing, body)
        with pending.subscribe() as ready:
            ready.block()
        outcome = pending.get()
    assert isinstance(outcome, Ok), "a response that is ready can be taken once"
    if isinstance(outcome.value, Err):
        raise outcome.value
    return outcome.value.value


def _write(outgoing: wasi.OutgoingBody, body: bytes) -> None:
    try:
        with outgoing.write() as stream:
            for start in range(0, len(body), _MOST_IN_ONE_WRITE):
                stream.blocking_write_and_flush(body[start : start + _MOST_IN_ONE_WRITE])
    except Err:
        # The response says why, and waits until the body has ended.
        outgoing.__exit__(None, None, None)
    else:
        wasi.OutgoingBody.finish(outgoing, None)


def _read(response: wasi.IncomingResponse) -> bytes:
    chunks = []
    with response.consume() as incoming, incoming.stream() as stream:
        try:
            while True:
                chunks.append(stream.blocking_read(_MOST_IN_ONE_READ))
        except Err as error:
            if not isinstance(error.value, streams.StreamError_Closed):
                raise
    return b"".join(chunks)


def _describe(code: object) -> str:
    if isinstance(code, streams.StreamError_LastOperationFailed):
        return code.value.to_debug_string()
    name, detail = type(code).__name__.partition("_")[2], getattr(code, "value", None)
    return name if detail is None else f"{name} ({detail})"
