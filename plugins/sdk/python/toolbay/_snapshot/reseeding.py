"""Spares a plugin that has not imported `random` the cost of seeding it in each fresh instance."""

import sys
from collections.abc import Callable
from types import ModuleType


class _Placeholder(ModuleType):
    @property
    def seed(self) -> Callable[[], object]:
        del sys.modules["random"]
        return int


def skip_if_unused() -> None:
    """After importing the plugin, componentize-py fetches `random.seed` for each instance to run.

    Here it gets a function that does nothing, from a module that then removes itself. An instance
    that imports the real `random` later seeds it in doing so.
    """
    sys.modules.setdefault("random", _Placeholder("random"))
