"""Why an HTTP request failed, in terms that each client library turns into its own exceptions."""

from enum import Enum, auto


class Cause(Enum):
    INVALID = auto()
    DENIED = auto()
    UNKNOWN_NAME = auto()
    REFUSED = auto()
    CERTIFICATE = auto()
    CONNECT_TIMEOUT = auto()
    WRITE_TIMEOUT = auto()
    READ_TIMEOUT = auto()
    BROKEN = auto()


_CAUSES = {
    "HttpRequestUriInvalid": Cause.INVALID,
    "HttpRequestMethodInvalid": Cause.INVALID,
    "HttpRequestBodySize": Cause.INVALID,
    "HttpRequestDenied": Cause.DENIED,
    "DestinationIpProhibited": Cause.DENIED,
    "DestinationNotFound": Cause.UNKNOWN_NAME,
    "DestinationUnavailable": Cause.REFUSED,
    "ConnectionRefused": Cause.REFUSED,
    "TlsCertificateError": Cause.CERTIFICATE,
    "ConnectionTimeout": Cause.CONNECT_TIMEOUT,
}

NO_NETWORK_YET = "the network works inside a tool, resource or prompt, not at import time"
NO_PROXIES = "a plugin cannot choose a proxy; the operator sets `proxy` in Toolbay's settings"


class Failure(Exception):
    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause

    @classmethod
    def of(cls, code: object) -> "Failure":
        """The failure for one of `wasi:http`'s error codes."""
        cause = _CAUSES.get(_case(code), Cause.BROKEN)
        return cls(cause, describe(code))

    @property
    def is_unconnected(self) -> bool:
        """Whether a native client would have met it while connecting."""
        later = (Cause.INVALID, Cause.WRITE_TIMEOUT, Cause.READ_TIMEOUT, Cause.BROKEN)
        return self.cause not in later


def describe(variant: object) -> str:
    detail = getattr(variant, "value", None)
    return _case(variant) if detail is None else f"{_case(variant)} ({detail})"


def _case(variant: object) -> str:
    """The bindings name the class of a variant's case `Variant_Case`."""
    return type(variant).__name__.partition("_")[2]
