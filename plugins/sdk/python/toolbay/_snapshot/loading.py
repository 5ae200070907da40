"""Imports the plugin, and words a failure. The real build and the quick check both do so."""

import importlib
import os
import sys
import traceback

from .._plugin import Plugin

NO_ENVIRONMENT = (
    "The top level runs once, during the build, without the operator's variables. "
    "Read it inside a handler."
)


def import_plugin(entry: str) -> Plugin:
    """The one `Plugin` that the module holds, under whatever name."""
    module = importlib.import_module(entry)
    plugins = {value for value in vars(module).values() if isinstance(value, Plugin)}
    if len(plugins) != 1:
        raise LookupError(
            f"{entry}.py must hold one plugin, such as `plugin = Plugin()`, and has {len(plugins)}"
        )
    return plugins.pop()


def explain(error: BaseException, root: str | None = None) -> str:
    """The traceback without the frames of the SDK and the standard library, and any advice.

    The bundle gives its modules relative names. Those loaded from a project's `root` get them here.
    """
    summary = traceback.TracebackException.from_exception(error)
    if root and isinstance(error, SyntaxError):
        summary.filename = summary.filename.removeprefix(root + os.sep)
    part: traceback.TracebackException | None = summary
    while part:
        for frame in part.stack:
            within = frame.filename.removeprefix(root + os.sep) if root else frame.filename
            if not within.startswith(".toolbay"):
                frame.filename = within
        part.stack[:] = [frame for frame in part.stack if _is_relative(frame.filename)]
        part = part.__cause__ or part.__context__
    return "".join(summary.format()) + _advice(error)


def _is_relative(filename: str) -> bool:
    return not os.path.isabs(filename) and not filename.startswith("<")


def is_unset_variable(error: BaseException) -> bool:
    """Whether it is the `KeyError` of `os.environ[name]`."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if not isinstance(error, KeyError) or not frames:
        return False
    return frames[-1].f_globals is vars(os) and frames[-1].f_code.co_name == "__getitem__"


def _advice(error: BaseException) -> str:
    if is_unset_variable(error):
        return f"That is an environment variable. {NO_ENVIRONMENT}\n"
    if not isinstance(error, ModuleNotFoundError):
        return ""
    name = error.name or ""
    top = name.partition(".")[0]
    if top in sys.stdlib_module_names:
        return "That part of the standard library is missing in WebAssembly.\n"
    if name == "pydantic_core._pydantic_core":
        return "Take pydantic-core out of `ignore-native` in pyproject.toml, and it is built.\n"
    if top == "fastmcp":
        return "Write `toolbay.fastmcp` in place of `fastmcp`, in every import.\n"
    if name == "mcp":
        return (
            "Write `toolbay.fastmcp` in place of `mcp.server.fastmcp`. In place of `mcp.types` "
            "write `mcp_types`, and add mcp-types to `dependencies` in pyproject.toml.\n"
        )
    if name != top:
        return "If that module is native code, a plugin cannot use it.\n"
    return "Add its package to `dependencies` in pyproject.toml.\n"
