"""Which files a component carries."""

import os
import sys
from collections.abc import Iterator

# These need a screen, processes or native libraries, or serve only to develop Python itself.
# For `ssl` the SDK has a module of its own.
_UNUSABLE = frozenset(
    """
    __hello__ __phello__ _aix_support _android_support _apple_support _ios_support _osx_support
    _pydatetime _pydecimal _pyio _pyrepl antigravity cProfile compileall ctypes curses ensurepip
    idlelib lzma bz2 modulefinder pickletools profile pstats pty pyclbr pydoc_data site-packages ssl
    tabnanny test this tkinter trace turtle turtledemo venv webbrowser zipapp
    """.split()  # noqa: SIM905
)


def _walk(folder: str, skip: frozenset[str] = frozenset()) -> Iterator[str]:
    names = sorted(os.listdir(folder))
    if "pyvenv.cfg" in names:
        return
    for name in names:
        path = f"{folder}/{name}"
        if name.startswith(".") or name == "__pycache__" or name.removesuffix(".py") in skip:
            continue
        if os.path.isfile(path):
            yield path
        elif os.path.isdir(path) and not os.path.islink(path):
            yield from _walk(path)


def of_project(root: str) -> Iterator[str]:
    """Its modules, and the data inside its packages. Other files may be private, and stay out."""
    for path in _walk(root, frozenset({"tests", "node_modules"})):
        top, _, rest = path.removeprefix(f"{root}/").partition("/")
        is_module = path.endswith(".py") and not top.startswith("test_")
        if is_module or (rest and os.path.isfile(f"{root}/{top}/__init__.py")):
            yield path


def of_packages(root: str) -> Iterator[str]:
    """All of the dependencies but their scripts, type stubs and native code."""
    useless = (".pyi", ".so", ".pyd", ".dll", ".dylib", ".c", ".h", ".pyx", ".dist-info/RECORD")
    return (path for path in _walk(root, frozenset({"bin"})) if not path.endswith(useless))


def not_yet_imported(root: str) -> Iterator[str]:
    """The modules of the standard library, or of the SDK, that could still be imported."""
    loaded = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
    return (path for path in _walk(root, _UNUSABLE) if path.endswith(".py") and path not in loaded)
