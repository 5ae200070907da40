"""Finds out whether a package works without its native modules."""

import importlib
import sys
from typing import Any


class _Withholder:
    def __init__(self, modules: list[str]) -> None:
        self._modules = modules
        self.was_asked = False

    def find_spec(self, name: str, *_: Any) -> None:
        if name in self._modules:
            self.was_asked = True
            raise ModuleNotFoundError(name=name)


def try_without(modules: list[str]) -> dict[str, Any]:
    """A package has a fallback if it asks for one of these as it is imported, and goes on."""
    withholder = _Withholder(modules)
    sys.meta_path.insert(0, withholder)
    try:
        for name in modules:
            importlib.import_module(name.partition(".")[0])
    except BaseException:
        return {"has_fallback": False}
    return {"has_fallback": withholder.was_asked}
