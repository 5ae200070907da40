"""What `import ssl` gives inside a component, which has no OpenSSL.

The host speaks TLS for HTTP clients, and always checks the server's certificate. So a context only
holds the settings that libraries give it, and whatever would need TLS in the plugin raises.
"""

from enum import IntEnum, IntFlag
from typing import Any, NoReturn

# urllib3 warns of, or refuses, any other name or an older version.
OPENSSL_VERSION = "OpenSSL 3.0.0 (a stand-in; TLS is done by Toolbay)"
OPENSSL_VERSION_INFO = (3, 0, 0, 0, 0)
OPENSSL_VERSION_NUMBER = 0x30000000

HAS_ALPN = HAS_SNI = HAS_NEVER_CHECK_COMMON_NAME = HAS_TLSv1_2 = HAS_TLSv1_3 = True

PROTOCOL_TLS = PROTOCOL_SSLv23 = 2
PROTOCOL_TLSv1_2 = 5
PROTOCOL_TLS_CLIENT = 16
PROTOCOL_TLS_SERVER = 17


class VerifyMode(IntEnum):
    CERT_NONE = 0
    CERT_OPTIONAL = 1
    CERT_REQUIRED = 2


class VerifyFlags(IntFlag):
    VERIFY_DEFAULT = 0
    VERIFY_X509_STRICT = 0x20
    VERIFY_X509_TRUSTED_FIRST = 0x8000
    VERIFY_X509_PARTIAL_CHAIN = 0x80000


class Options(IntFlag):
    OP_NO_SSLv2 = 0
    OP_NO_TICKET = 0x4000
    OP_NO_COMPRESSION = 0x20000
    OP_NO_SSLv3 = 0x2000000
    OP_NO_TLSv1 = 0x4000000
    OP_NO_TLSv1_1 = 0x10000000


globals().update({**VerifyMode.__members__, **VerifyFlags.__members__, **Options.__members__})


class TLSVersion(IntEnum):
    MINIMUM_SUPPORTED = -2
    MAXIMUM_SUPPORTED = -1
    SSLv3 = 0x300
    TLSv1 = 0x301
    TLSv1_1 = 0x302
    TLSv1_2 = 0x303
    TLSv1_3 = 0x304


class Purpose(IntEnum):
    SERVER_AUTH = 1
    CLIENT_AUTH = 2


class SSLError(OSError):
    pass


class SSLCertVerificationError(SSLError, ValueError):
    pass


class SSLEOFError(SSLError):
    pass


class SSLSyscallError(SSLError):
    pass


class SSLWantReadError(SSLError):
    pass


class SSLWantWriteError(SSLError):
    pass


class SSLZeroReturnError(SSLError):
    pass


CertificateError = SSLCertVerificationError


def _refuse_tls(*args: Any, **kwargs: Any) -> NoReturn:
    raise SSLError(
        "A Python plugin has TLS only for HTTP, through httpx, requests, urllib or toolbay.http. "
        "Turn TLS off for this connection, as pg8000's `ssl_context=False` does."
    )


class SSLSocket:
    __init__ = _refuse_tls


class SSLObject:
    __init__ = _refuse_tls


class MemoryBIO:
    __init__ = _refuse_tls


class SSLContext:
    def __init__(self, protocol: int = PROTOCOL_TLS_CLIENT) -> None:
        self.protocol = protocol
        self.check_hostname = True
        self.hostname_checks_common_name = False
        self.post_handshake_auth = False
        self.verify_mode = VerifyMode.CERT_REQUIRED
        self.verify_flags = VerifyFlags.VERIFY_DEFAULT
        self.options = Options(0)
        self.minimum_version = TLSVersion.TLSv1_2
        self.maximum_version = TLSVersion.MAXIMUM_SUPPORTED

    def _leave_to_host(self, *args: Any, **kwargs: Any) -> None:
        """The host's own settings decide this."""

    load_default_certs = load_verify_locations = set_default_verify_paths = _leave_to_host
    set_alpn_protocols = set_ciphers = _leave_to_host
    wrap_socket = wrap_bio = _refuse_tls

    def load_cert_chain(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise SSLError("A plugin cannot present a client certificate, as the host speaks its TLS.")


def create_default_context(*args: Any, **kwargs: Any) -> SSLContext:
    return SSLContext()


_create_default_https_context = _create_unverified_context = create_default_context
_create_stdlib_context = create_default_context
