"""One request and its response over `wasi:http`, for every client library."""

import gc
import weakref
from collections.abc import Iterable
from typing import Any, Self, TypeVar

from componentize_py_types import Err, Ok
from wit_world.imports import outgoing_handler, poll, streams
from wit_world.imports import wasi_http_types as wasi

from .._guest.checked import data, text
from . import adapters
from .failures import NO_NETWORK_YET, Cause, Failure, describe
from .waiting import Steps

T = TypeVar("T")
RawHeaders = list[tuple[str, bytes]]

_MOST_IN_ONE_READ = 1 << 16
_LONGEST_CONNECT = 24 * 3600.0

# The wait for a response starts before the host has connected. Where the two timeouts are equal,
# this lets the host's own run out first, so that the failure has the right name.
_CONNECT_GRACE = 0.05

# The host owns the connection, and `wasi:http` refuses the headers that are about it.
_CONNECTION_HEADERS = frozenset(
    """
    connection host http2-settings keep-alive proxy-authenticate proxy-authorization
    proxy-connection te transfer-encoding upgrade
    """.split()  # noqa: SIM905
)

# Past this many open exchanges, some may be garbage that only the cycle collector can free.
_MANY_OPEN = 16
_open: "weakref.WeakSet[Exchange]" = weakref.WeakSet()


def without_connection_headers(headers: Iterable[tuple[str, bytes]]) -> RawHeaders:
    return [(name, value) for name, value in headers if name.lower() not in _CONNECTION_HEADERS]


class Exchange:
    """Call `write` with the body, then `response`, then `read`. Each may raise `Failure`."""

    def __init__(
        self,
        method: str,
        origin: tuple[str, str],
        target: str,
        headers: RawHeaders,
        *,
        has_body: bool,
        connect_timeout: float | None = None,
    ) -> None:
        """Starts the request. `origin` is its scheme and authority; `target` its path and query."""
        if adapters.is_building:
            raise Failure(Cause.DENIED, NO_NETWORK_YET)
        if len(_open) >= _MANY_OPEN and len(_open) % _MANY_OPEN == 0:
            gc.collect()
        # The host traps if a resource is dropped before its children. The collector keeps no
        # order, so the finalizer holds this list, in which a child comes after its parent.
        self._resources: list[Any] = []
        self._finalizer = weakref.finalize(self, _drop_all, self._resources)
        self._upload: tuple[wasi.OutgoingBody, streams.OutputStream] | None = None
        self._download: streams.InputStream | None = None

        request = _request(method, origin, target, headers)
        if has_body:
            body = self._own(request.body())
            self._upload = (body, self._own(body.write()))
        try:
            self._pending = self._own(outgoing_handler.handle(request, _options(connect_timeout)))
        except Err as error:
            self.close()
            raise Failure.of(error.value) from None
        _open.add(self)

    def write(self, chunk: bytes, timeout: float | None) -> Steps[None]:
        rest = memoryview(chunk)
        while rest and self._upload:
            body, stream = self._upload
            try:
                if room := stream.check_write():
                    stream.write(bytes(rest[:room]))
                    rest = rest[room:]
                    continue
            except Err:
                # The response says why, and waits until the body has ended.
                self._upload = None
                self._drop(stream, body)
                return
            yield from self._wait(stream, timeout, Cause.WRITE_TIMEOUT)

    def response(self, timeout: float | None) -> Steps[tuple[int, RawHeaders]]:
        """Ends the request's body, and returns the response's status and headers."""
        self._check_open()
        self._finish_upload()
        patience = None if timeout is None else timeout + _CONNECT_GRACE
        while (outcome := self._pending.get()) is None:
            yield from self._wait(self._pending, patience, Cause.READ_TIMEOUT)
        assert isinstance(outcome, Ok), "a response that is ready can be taken once"
        self._drop(self._pending)
        if isinstance(outcome.value, Err):
            raise Failure.of(outcome.value.value)
        with outcome.value.value as response:
            with response.headers() as fields:
                headers = fields.entries()
            self._download = self._own(self._own(response.consume()).stream())
            return response.status(), headers

    def read(self, timeout: float | None) -> Steps[bytes]:
        """The next part of the response's body, which is empty only at the end."""
        while self._download:
            self._check_open()
            try:
                if chunk := self._download.read(_MOST_IN_ONE_READ):
                    return chunk
            except Err as error:
                self._end_download(error.value)
            else:
                yield from self._wait(self._download, timeout, Cause.READ_TIMEOUT)
        return b""

    def close(self) -> None:
        self._upload = None
        self._finalizer()
        _open.discard(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _finish_upload(self) -> None:
        if self._upload is None:
            return
        (body, stream), self._upload = self._upload, None
        self._drop(stream)
        self._resources.remove(body)
        try:
            wasi.OutgoingBody.finish(body, None)
        except Err:
            raise Failure(Cause.INVALID, "the body is shorter than its Content-Length") from None

    def _end_download(self, why: streams.StreamError) -> None:
        failure = None
        if isinstance(why, streams.StreamError_LastOperationFailed):
            with why.value as error:
                failure = Failure(Cause.BROKEN, error.to_debug_string())
        self.close()
        if failure:
            raise failure from None
        self._download = None

    def _wait(self, resource: Any, timeout: float | None, cause: Cause) -> Steps[None]:
        def subscribe() -> poll.Pollable | None:
            # Another task may close the exchange while this one waits.
            return resource.subscribe() if resource in self._resources else None

        if not (yield subscribe, timeout):
            raise Failure(cause, "timed out")
        self._check_open()

    def _check_open(self) -> None:
        if not self._finalizer.alive:
            raise Failure(Cause.BROKEN, "the request has been closed")

    def _own(self, resource: T) -> T:
        self._resources.append(resource)
        return resource

    def _drop(self, *resources: Any) -> None:
        for resource in resources:
            self._resources.remove(resource)
            resource.__exit__(None, None, None)


def _drop_all(resources: list[Any]) -> None:
    while resources:
        resources.pop().__exit__(None, None, None)


def _request(
    method: str, origin: tuple[str, str], target: str, headers: RawHeaders
) -> wasi.OutgoingRequest:
    scheme, authority = origin
    try:
        fields = wasi.Fields.from_list([(text(name), data(value)) for name, value in headers])
        request = wasi.OutgoingRequest(fields)
        request.set_method(wasi.Method_Other(text(method)))
        request.set_scheme(wasi.Scheme_Https() if scheme == "https" else wasi.Scheme_Http())
        request.set_authority(text(authority))
        request.set_path_with_query(text(target))
    except Err as error:
        why = describe(error.value) if error.value else "its method, host or path is not valid"
        raise Failure(Cause.INVALID, why) from None
    return request


def _options(connect_timeout: float | None) -> wasi.RequestOptions | None:
    if connect_timeout is None:
        return None
    options = wasi.RequestOptions()
    options.set_connect_timeout(round(min(max(connect_timeout, 0), _LONGEST_CONNECT) * 1e9))
    return options
