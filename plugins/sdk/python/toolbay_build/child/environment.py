"""Notes where the project's own top level reads the environment, which is empty in the build."""

import os
import sys
from pathlib import Path
from types import FrameType
from typing import Any

from toolbay._snapshot import loading

from . import blame

# A read passes through these on its way from `os.getenv`, `get`, `in` or `items`.
_GO_BETWEENS = ("os", "collections.abc", "_collections_abc")
# These look a variable up only in order to change it.
_WRITERS = ("setdefault", "pop", "popitem", "clear")


def watch(root: Path) -> list[str]:
    """Empties the environment. The returned list gains a warning for each place of a read."""
    warnings: list[str] = []

    def note(subject: str) -> None:
        reader = _reader(sys._getframe(2))
        if reader is None:
            return
        file = Path(reader.f_code.co_filename)
        if not blame.is_of_project(file, root):
            return
        place = f"{file.relative_to(root)}, line {reader.f_lineno}"
        warning = f"{place}: {subject} is read at the top level. {loading.NO_ENVIRONMENT}"
        if warning not in warnings:
            warnings.append(warning)

    environ: Any = os.environ
    kind = type(environ)
    get_item, iterate = kind.__getitem__, kind.__iter__

    def watched_get_item(self: Any, name: Any) -> Any:
        # What the top level has set, it may read.
        if self.encodekey(name) not in self._data:
            note(f"the variable {os.fsdecode(name)}")
        return get_item(self, name)

    def watched_iterate(self: Any) -> Any:
        note("the environment")
        return iterate(self)

    # The process itself keeps the few variables that it needed to start.
    environ._data.clear()
    kind.__getitem__, kind.__iter__ = watched_get_item, watched_iterate
    return warnings


def _reader(frame: FrameType | None) -> FrameType | None:
    while frame and frame.f_globals.get("__name__") in _GO_BETWEENS:
        if frame.f_code.co_name in _WRITERS:
            return None
        frame = frame.f_back
    return frame
