"""Keeps sockets out of the build.

The C library holds on to its handle of the network once it has used it. Saved in the snapshot, that
handle would be unknown to the host, and the first socket of a call would trap. urllib3, for one,
tries a socket as it is imported.
"""

import errno
import functools
from collections.abc import Callable
from typing import Any

from . import adapters
from .failures import NO_NETWORK_YET

_LOOKUPS = ("getaddrinfo", "gethostbyaddr", "gethostbyname", "gethostbyname_ex", "getnameinfo")


def adapt(module: Any) -> None:
    module.socket.__init__ = _only_in_calls(module.socket.__init__)
    for name in _LOOKUPS:
        setattr(module, name, _only_in_calls(getattr(module, name)))


def _only_in_calls(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        if adapters.is_building:
            raise PermissionError(errno.EACCES, NO_NETWORK_YET)
        return function(*args, **kwargs)

    return guarded
