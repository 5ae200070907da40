"""Loads the plugin, and says what it defines or what is surely wrong with it."""

import ast
import re
from pathlib import Path
from typing import Any

from toolbay._describe import describe
from toolbay._snapshot import loading, preload

from . import blame, environment

# Code that holds one of these may take another path in the component than it does here.
_SELF_AWARE = re.compile(
    r"\b(version_info|sys\.platform|import platform|os\.name|from sys import"
    r"|ImportError|ModuleNotFoundError|find_spec)\b"
    # The project's files are in this folder only during the build.
    r"|['\"]/1/"
)


def load(root: Path, entry: str) -> dict[str, Any]:
    sources: dict[str, bytes] = {}

    def read(path: str) -> bytes | None:
        file = root / path
        if not file.is_file():
            return None
        sources[path] = file.read_bytes()
        return sources[path]

    try:
        # The build parses these too, even those that only a call would import.
        preload.named_modules(entry, read)
    except SyntaxError as error:
        place = {"file": error.filename, "line": error.lineno}
        return {"report": loading.explain(error), "unparsed": place}
    warnings = environment.watch(root)
    outcome = _import(root, entry)
    if any(_runs_elsewhere(source) for source in sources.values()):
        outcome = {}
    return {**outcome, "warnings": warnings}


def _import(root: Path, entry: str) -> dict[str, Any]:
    try:
        return {"description": describe(loading.import_plugin(entry))}
    except BaseException as error:
        if not blame.is_certain(error, root):
            return {}
        return {"report": loading.explain(error, str(root))}


def _runs_elsewhere(source: bytes) -> bool:
    """Whether the code that runs on import asks where it is."""
    functions = (ast.FunctionDef, ast.AsyncFunctionDef)
    # A decorated function is taken for a handler, whose body runs only in a call.
    top_level = [
        statement
        for statement in ast.parse(source).body
        if not (isinstance(statement, functions) and statement.decorator_list)
    ]
    return any(_SELF_AWARE.search(ast.unparse(statement)) for statement in top_level)
