"""Adapts a library at the moment it is imported, so that a plugin pays only for what it uses."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# For each module, the function of this package that is given it once it has run.
_ADAPTERS = {
    "anyio": "threads.adapt_anyio",
    "asyncio": "event_loop.adapt",
    "certifi": "for_requests.adapt_certifi",
    "concurrent.futures.thread": "threads.adapt_executor",
    "http.client": "for_urllib.adapt_client",
    "httpx": "for_httpx.adapt",
    "httpx2": "for_httpx.adapt",
    "requests": "for_requests.adapt",
    "socket": "sockets.adapt",
    "sqlite3": "files.adapt_sqlite3",
    "tempfile": "files.adapt_tempfile",
    "urllib.request": "for_urllib.adapt_request",
    "urllib3": "for_urllib3.adapt",
}

is_building = True
"""Whether this is still the build, which has no host."""


def install(project: str) -> None:
    """Adapts what is already loaded, and whatever is loaded from now on."""
    loaded = [sys.modules[name] for name in _ADAPTERS if name in sys.modules]
    sys.meta_path.insert(0, _Finder(project))
    for module in loaded:
        _adapt(module)


def _adapt(module: ModuleType) -> None:
    file, _, function = _ADAPTERS[module.__name__].partition(".")
    getattr(importlib.import_module(f"{__package__}.{file}"), function)(module)


class _Finder:
    """Leaves the finding to the other finders, and adds a step to the loader that they give."""

    def __init__(self, project: str) -> None:
        self._project = project

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _ADAPTERS:
            return None
        specs = (other.find_spec(name, path) for other in sys.meta_path if other is not self)
        spec = next(filter(None, specs), None)
        # A module of the project may share a library's name and nothing else.
        if spec is None or spec.origin is None or spec.origin.startswith(f"{self._project}/"):
            return spec
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_adapt(module: ModuleType) -> None:
            execute(module)
            _adapt(module)

        loader.exec_module = execute_and_adapt
        return spec
