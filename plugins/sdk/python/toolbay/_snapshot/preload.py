"""Does ahead of time what a call would otherwise do in each fresh instance."""

import ast
import contextlib
import importlib
import sys
from collections.abc import Callable, Iterator

from .. import _hints, _loaders
from .bundle import Bundle


def libraries(bundle: Bundle, project: str, entry: str) -> None:
    """Imports each library that the plugin's own code names, in a function or anywhere else.

    The plugin's own modules are read but not run: one that is imported late may expect a call.
    """

    def read(path: str) -> bytes | None:
        file = f"{project}/{path}"
        return bundle.read(file) if file in bundle.files else None

    for name in named_modules(entry, read):
        top = f"{project}/{name.partition('.')[0]}"
        if top not in bundle.folders and f"{top}.py" not in bundle.files:
            # The name may be an attribute, or optional. Any real failure repeats in the call.
            with contextlib.suppress(Exception):
                importlib.import_module(name)


def named_modules(entry: str, read: Callable[[str], bytes | None]) -> list[str]:
    """All that the entry module may import, itself or through other modules of the project.

    `read` returns the project's file at a relative path, if there is one.
    """
    waiting, seen = [entry], {entry}
    while waiting:
        name = waiting.pop()
        stem = name.replace(".", "/")
        for file, package in (
            (f"{stem}/__init__.py", name),
            (f"{stem}.py", name.rpartition(".")[0]),
        ):
            if (source := read(file)) is not None:
                named = set(imported_names(ast.parse(source, file), package))
                waiting += sorted(named - seen)
                seen |= named
                break
    return sorted(seen)


def imported_names(tree: ast.AST, package: str) -> Iterator[str]:
    """The absolute name of everything that this code may import, and of its parents."""
    for node in ast.walk(tree):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package.rsplit(".", node.level - 1)[0] if node.level else ""
            module = ".".join(filter(None, [base, node.module]))
            names = [f"{module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Attribute) and node.attr == "strptime":
            names = ["_strptime"]
        for name in names:
            parts = name.split(".")
            yield from (".".join(parts[: n + 1]) for n in range(len(parts)))


def loaders(project: str) -> None:
    """Derives the loaders of the plugin's records, which forms and `into=` will ask for."""
    for module in list(sys.modules.values()):
        if (getattr(module, "__file__", None) or "").startswith(f"{project}/"):
            for record in filter(_hints.is_record, list(vars(module).values())):
                # Not every record is meant for JSON.
                with contextlib.suppress(Exception):
                    _loaders.of(record)
