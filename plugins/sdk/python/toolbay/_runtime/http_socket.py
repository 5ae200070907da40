"""A socket for `http.client` that turns the HTTP/1.1 written to it into an exchange with the host.

So `http.client`, and all that is built on it, does its own work on headers, bodies and errors.
"""

import errno
import io
import socket
import ssl
from http import HTTPStatus
from typing import Any

from .chunks import ChunkDecoder, encode_chunk
from .exchange import Exchange, without_connection_headers
from .failures import NO_PROXIES, Cause, Failure
from .waiting import block

_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class HttpSocket:
    """It connects only once it has a request, so a failure to connect is raised by a read."""

    def __init__(self, scheme: str, host: str, port: int, timeout: object) -> None:
        name = f"[{host}]" if ":" in host else host
        if not name.isascii():
            name = name.encode("idna").decode()
        self._origin = (scheme, f"{name}:{port}")
        # Where no timeout was given, `http.client` passes a marker.
        is_given = timeout is None or isinstance(timeout, (int, float))
        self.timeout: Any = timeout if is_given else socket.getdefaulttimeout()
        self._head = b""
        self._exchange: Exchange | None = None
        self._chunks: ChunkDecoder | None = None

    def sendall(self, data: Any) -> None:
        # The view refuses what is not bytes, with the TypeError that `http.client` expects.
        body = bytes(memoryview(data))
        try:
            if self._exchange is None:
                self._head += body
                head, is_whole, body = self._head.partition(b"\r\n\r\n")
                if not is_whole:
                    return
                self._head = b""
                self._exchange = self._start(head)
            if self._chunks:
                body = self._chunks.feed(body)
            block(self._exchange.write(body, self.timeout))
        except Failure as failure:
            self.close()
            raise _socket_error(failure) from failure

    def _start(self, head: bytes) -> Exchange:
        first, *lines = head.replace(b"\r\n ", b" ").replace(b"\r\n\t", b" ").split(b"\r\n")
        method, target, _ = first.decode("ascii").split(" ")
        if not target.startswith(("/", "*")):
            raise Failure(Cause.INVALID, NO_PROXIES)
        pairs = (line.partition(b":") for line in lines)
        headers = [(name.decode("latin-1").lower(), value.strip()) for name, _, value in pairs]
        named = dict(headers)
        self._chunks = ChunkDecoder() if "transfer-encoding" in named else None
        return Exchange(
            method,
            self._origin,
            target,
            without_connection_headers(headers),
            has_body=bool(self._chunks) or named.get("content-length", b"0") != b"0",
            connect_timeout=self.timeout,
        )

    def makefile(self, mode: str = "rb") -> io.BufferedReader:
        """Hands the exchange over to the response, which may outlive this socket."""
        exchange, self._exchange = self._exchange, None
        if exchange is None:
            raise OSError(errno.ENOTCONN, "no request has been sent")
        return io.BufferedReader(_Response(exchange, self))

    def settimeout(self, timeout: float | None) -> None:
        self.timeout = timeout

    def gettimeout(self) -> Any:
        return self.timeout

    def setsockopt(self, *option: object) -> None:
        """The host's connection is not the plugin's to tune."""

    def close(self) -> None:
        if self._exchange:
            self._exchange.close()
            self._exchange = None


class _Response(io.RawIOBase):
    """The response, as the bytes that an HTTP/1.1 server would have sent."""

    def __init__(self, exchange: Exchange, sock: HttpSocket) -> None:
        self._exchange = exchange
        self._sock = sock
        self._unread = memoryview(b"")
        self._has_head = False
        self._is_chunked = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._unread:
            try:
                self._unread = memoryview(self._body() if self._has_head else self._head())
            except Failure as failure:
                # `http.client` sees for itself that a message is cut short, and has errors for it.
                if failure.cause is Cause.BROKEN:
                    return 0
                raise _socket_error(failure) from failure
        size = min(len(buffer), len(self._unread))
        buffer[:size] = self._unread[:size]
        self._unread = self._unread[size:]
        return size

    def _head(self) -> bytes:
        status, headers = block(self._exchange.response(self._sock.timeout))
        self._has_head = True
        # Only in chunks does a body of unknown length reach the reader part by part.
        has_length = any(name == "content-length" for name, _ in headers)
        self._is_chunked = not has_length and status not in (204, 304)
        if self._is_chunked:
            headers.append(("transfer-encoding", b"chunked"))
        lines = [f"HTTP/1.1 {status} {_PHRASES.get(status, '')}".encode()]
        lines += [name.title().encode() + b": " + value for name, value in headers]
        return b"\r\n".join([*lines, b"", b""])

    def _body(self) -> bytes:
        part = block(self._exchange.read(self._sock.timeout))
        if not self._is_chunked:
            return part
        self._is_chunked = bool(part)
        return encode_chunk(part)

    def close(self) -> None:
        self._exchange.close()
        super().close()


def _socket_error(failure: Failure) -> OSError:
    match failure.cause:
        case Cause.DENIED:
            return PermissionError(errno.EACCES, str(failure))
        case Cause.UNKNOWN_NAME:
            return socket.gaierror(socket.EAI_NONAME, str(failure))
        case Cause.REFUSED:
            return ConnectionRefusedError(errno.ECONNREFUSED, str(failure))
        case Cause.CERTIFICATE:
            return ssl.SSLCertVerificationError(str(failure))
        case Cause.CONNECT_TIMEOUT | Cause.WRITE_TIMEOUT | Cause.READ_TIMEOUT:
            return TimeoutError("timed out")
        case Cause.INVALID | Cause.BROKEN:
            return OSError(str(failure))


def is_unconnected(error: OSError) -> bool:
    """Whether a real socket would have raised this error while it connected."""
    return isinstance(error.__cause__, Failure) and error.__cause__.is_unconnected
