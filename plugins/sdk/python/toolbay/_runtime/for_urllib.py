"""Sends the requests of `http.client` and `urllib.request` through the host."""

from typing import Any

from .failures import NO_PROXIES
from .http_socket import HttpSocket, is_unconnected


def connect(connection: Any, scheme: str) -> None:
    if connection._tunnel_host:
        raise OSError(NO_PROXIES)
    connection.sock = HttpSocket(scheme, connection.host, connection.port, connection.timeout)


def adapt_client(module: Any) -> None:
    module.HTTPConnection.connect = lambda self: connect(self, "http")
    module.HTTPSConnection.connect = lambda self: connect(self, "https")


def adapt_request(module: Any) -> None:
    """urllib itself wraps in `URLError` only what fails while it sends the request."""
    do_open = module.AbstractHTTPHandler.do_open

    def open_or_wrap(*args: Any, **kwargs: Any) -> Any:
        try:
            return do_open(*args, **kwargs)
        except OSError as error:
            if is_unconnected(error):
                raise module.URLError(error) from error
            raise

    module.AbstractHTTPHandler.do_open = open_or_wrap
