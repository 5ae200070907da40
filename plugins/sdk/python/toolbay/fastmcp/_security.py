"""FastMCP keeps a template's variables from leading out of a folder, and its servers rely on it."""

import itertools
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ResourceSecurity:
    """Which values of a template's variables are answered as if the resource did not exist."""

    reject_path_traversal: bool = True
    reject_absolute_paths: bool = True
    reject_null_bytes: bool = True
    exempt_params: Collection[str] = frozenset()

    def allows(self, variables: Mapping[str, Any]) -> bool:
        values = [value for name, value in variables.items() if name not in self.exempt_params]
        lists = [value if isinstance(value, list) else [value] for value in values]
        return not any(self._rejects(text) for texts in lists for text in texts)

    def _rejects(self, text: str) -> bool:
        return (
            (self.reject_null_bytes and "\0" in text)
            or (self.reject_absolute_paths and re.match(r"[/\\]|[A-Za-z]:", text) is not None)
            or (self.reject_path_traversal and _climbs_out(text))
        )


def _climbs_out(path: str) -> bool:
    steps = ({"..": -1, ".": 0, "": 0}.get(part, 1) for part in re.split(r"[/\\]", path))
    return min(itertools.accumulate(steps)) < 0
