"""Keeps a plugin's top level from the network, from other processes and from changing files.

It is an audit hook, which stops ordinary code. It is no sandbox against code that means harm.
"""

import os
import sys
from pathlib import Path
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND

# Any event of these families is refused, unless it is among the harmless ones.
_FAMILIES = (
    "_winapi.",
    "os.",
    "shutil.",
    "signal.",
    "socket.",
    "subprocess.",
    "syslog.",
    "winreg.",
)
_HARMLESS = frozenset(
    """
    os.add_dll_directory os.chdir os.fwalk os.getxattr os.listdir os.listxattr os.putenv os.scandir
    os.unsetenv os.walk socket.__new__ socket.gethostname
    """.split()  # noqa: SIM905
)

# A component lacks these too, and through them code would get around the hook.
_UNWATCHED_MODULES = ("_ctypes", "_multiprocessing", "_dbm", "_gdbm")


def install(caches: Path) -> None:
    """Python may still keep bytecode under `caches`, without which large libraries load slowly."""

    def is_cache(path: object) -> bool:
        if not isinstance(path, str):
            return False
        file = Path(os.path.abspath(path))
        return file.is_relative_to(caches) and "__pycache__" in file.parts

    def is_allowed(event: str, arguments: tuple[Any, ...]) -> bool:
        match event, arguments:
            case "open", (path, _, flags):
                return not flags & _WRITING or isinstance(path, int) or is_cache(path)
            case "os.mkdir", (path, *_):
                return is_cache(path)
            case "os.rename", (source, target, *_):
                return is_cache(source) and is_cache(target)
            case "sqlite3.connect", (database,):
                return bool(database == ":memory:")
        return event in _HARMLESS or not event.startswith(_FAMILIES)

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if not is_allowed(event, arguments):
            raise PermissionError(f"the quick check does not allow {event}")

    modules: dict[str, Any] = sys.modules
    modules.update(dict.fromkeys(_UNWATCHED_MODULES))
    sys.addaudithook(hook)
