"""Sends the requests of urllib3, and so of requests, through the host."""

import socket
import ssl
from typing import Any

from . import for_urllib
from .http_socket import is_unconnected


def adapt(urllib3: Any) -> None:
    connection = urllib3.connection
    getresponse = connection.HTTPConnection.getresponse

    def getresponse_or_translate(self: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return getresponse(self, *args, **kwargs)
        except OSError as error:
            # urllib3 itself gives a certificate's failure the right type wherever it comes.
            if is_unconnected(error) and not isinstance(error, ssl.SSLError):
                raise _connect_error(urllib3.exceptions, self, error) from error
            raise

    connection.HTTPConnection.connect = lambda self: for_urllib.connect(self, "http")
    connection.HTTPSConnection.connect = _connect_securely
    connection.HTTPConnection.getresponse = getresponse_or_translate
    # The host keeps the real connections alive, so a new one of these costs nothing.
    urllib3.connectionpool.is_connection_dropped = lambda connection: True


def _connect_securely(connection: Any) -> None:
    if connection.cert_file or connection.assert_fingerprint:
        raise ssl.SSLError(
            "A plugin can neither present nor pin a certificate, as the host speaks its TLS."
        )
    for_urllib.connect(connection, "https")
    connection.is_verified = True


def _connect_error(exceptions: Any, connection: Any, error: OSError) -> Any:
    """What urllib3 raises when its own attempt to connect fails in this way."""
    if isinstance(error, TimeoutError):
        return exceptions.ConnectTimeoutError(connection, f"{connection.host} did not answer")
    # Version 1 has no exception of its own for a name.
    if isinstance(error, socket.gaierror) and hasattr(exceptions, "NameResolutionError"):
        return exceptions.NameResolutionError(connection.host, connection, error)
    return exceptions.NewConnectionError(connection, f"Could not connect: {error}")
