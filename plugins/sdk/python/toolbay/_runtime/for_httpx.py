"""Makes httpx's two default transports send through the host. It serves the fork httpx2 as well."""

import codecs
import contextlib
import ssl
from collections.abc import AsyncIterator, Iterator
from http import HTTPStatus
from typing import Any

from .exchange import Exchange, RawHeaders, without_connection_headers
from .failures import NO_PROXIES, Cause, Failure
from .waiting import Steps, T, block

_PHRASES = {status.value: status.phrase.encode() for status in HTTPStatus}

_EXCEPTIONS = {
    Cause.INVALID: "LocalProtocolError",
    Cause.DENIED: "ConnectError",
    Cause.UNKNOWN_NAME: "ConnectError",
    Cause.REFUSED: "ConnectError",
    Cause.CERTIFICATE: "ConnectError",
    Cause.CONNECT_TIMEOUT: "ConnectTimeout",
    Cause.WRITE_TIMEOUT: "WriteTimeout",
    Cause.READ_TIMEOUT: "ReadTimeout",
    Cause.BROKEN: "RemoteProtocolError",
}


def adapt(httpx: Any) -> None:
    """Changes the classes in place, so that subclasses and `transport=` arguments work too."""
    body_type = type("Body", (_Body, httpx.SyncByteStream, httpx.AsyncByteStream), {})

    def respond(body: _Body, status: int, headers: RawHeaders) -> Any:
        extensions = {"http_version": b"HTTP/1.1", "reason_phrase": _PHRASES.get(status, b"")}
        return httpx.Response(status, headers=headers, stream=body, extensions=extensions)

    def handle_request(self: Any, request: Any) -> Any:
        body = body_type(httpx, request)
        return respond(body, *body.send())

    async def handle_async_request(self: Any, request: Any) -> Any:
        body = body_type(httpx, request)
        return respond(body, *await body.send_async())

    # The host has the pool of connections, so the base classes' empty methods are the right ones.
    for name in ("__enter__", "__exit__", "close"):
        delattr(httpx.HTTPTransport, name)
    for name in ("__aenter__", "__aexit__", "aclose"):
        delattr(httpx.AsyncHTTPTransport, name)
    httpx.HTTPTransport.__init__ = httpx.AsyncHTTPTransport.__init__ = _initialize
    httpx.HTTPTransport.handle_request = handle_request
    httpx.AsyncHTTPTransport.handle_async_request = handle_async_request
    # Each instance would otherwise compile this codec for its first request.
    codecs.lookup("ascii")


def _initialize(transport: Any, verify: Any = True, cert: Any = None, **options: Any) -> None:
    if options.get("proxy") or options.get("uds"):
        raise ValueError(NO_PROXIES)
    if cert:
        ssl.create_default_context().load_cert_chain(cert)


class _Body:
    """Sends a request, and is then the stream of its response."""

    def __init__(self, httpx: Any, request: Any) -> None:
        self._httpx = httpx
        self._request = request
        self._timeouts = request.extensions.get("timeout", {})
        self._exchange = self._start()

    def _start(self) -> Exchange:
        url, headers = self._request.url, self._request.headers
        if url.scheme not in ("http", "https"):
            raise self._httpx.UnsupportedProtocol(f"{url} must start with http:// or https://")
        named = ((name.decode("latin-1"), value) for name, value in headers.raw)
        try:
            return Exchange(
                self._request.method,
                (url.scheme, url.netloc.decode()),
                url.raw_path.decode(),
                without_connection_headers(named),
                has_body="transfer-encoding" in headers
                or headers.get("content-length", "0") != "0",
                connect_timeout=self._timeouts.get("connect"),
            )
        except Failure as failure:
            raise self._exception(failure) from failure

    def send(self) -> tuple[int, RawHeaders]:
        with self._closing_on_error():
            for chunk in self._request.stream:
                block(self._exchange.write(chunk, self._timeouts.get("write")))
            return block(self._exchange.response(self._timeouts.get("read")))

    async def send_async(self) -> tuple[int, RawHeaders]:
        with self._closing_on_error():
            async for chunk in self._request.stream:
                await _perform(self._exchange.write(chunk, self._timeouts.get("write")))
            return await _perform(self._exchange.response(self._timeouts.get("read")))

    def __iter__(self) -> Iterator[bytes]:
        with self._closing_on_error():
            while chunk := block(self._exchange.read(self._timeouts.get("read"))):
                yield chunk

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self._closing_on_error():
            while chunk := await _perform(self._exchange.read(self._timeouts.get("read"))):
                yield chunk

    def close(self) -> None:
        self._exchange.close()

    async def aclose(self) -> None:
        self._exchange.close()

    @contextlib.contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._exchange.close()
            if isinstance(error, Failure):
                raise self._exception(error) from error
            raise

    def _exception(self, failure: Failure) -> Any:
        return getattr(self._httpx, _EXCEPTIONS[failure.cause])(str(failure))


async def _perform(steps: Steps[T]) -> T:
    # A plugin that uses only the synchronous client is spared asyncio.
    from .event_loop import perform

    return await perform(steps)
