"""Keeps requests from looking for its file of certificates. The host checks certificates."""

import importlib
from typing import Any


def adapt_certifi(module: Any) -> None:
    """certifi would copy its file out of the component, into a temporary one that nothing reads."""
    path = f"{module.__path__[0]}/cacert.pem"
    module.where = module.core.where = lambda: path


def adapt(module: Any) -> None:
    """requests refuses to send anything over HTTPS unless that file exists."""
    adapter = module.adapters.HTTPAdapter
    cert_verify = adapter.cert_verify

    def verify_in_host(self: Any, conn: Any, url: str, verify: Any, cert: Any) -> None:
        cert_verify(self, conn, url, False, cert)

    adapter.cert_verify = verify_in_host
    # Each instance would otherwise compile this for its first request.
    importlib.import_module("netrc")
