"""Imports the plugin during the build, and readies the interpreter for its snapshot."""

import gc
import importlib
import sys
import traceback
from dataclasses import dataclass
from importlib.machinery import PathFinder

from .. import _host
from .._plugin import Plugin
from .._snapshot import files, preload, reseeding
from .._snapshot.bundle import Bundle
from .exports import Exports
from .imports import Imports

_STANDARD_LIBRARY = "/python"


def start(entry: str, version: str, *, project: str, packages: str, report: str) -> Exports:
    """Returns the exports. If the plugin cannot be imported, writes why to the file `report`."""
    bundle = Bundle()
    for path in [*files.of_project(project), *files.of_packages(packages)]:
        bundle.add(path)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), bundle)
    try:
        exports = Exports(_import(entry), version)
        preload.libraries(bundle, project, entry)
    except BaseException as error:
        with open(report, "w", encoding="utf-8") as file:
            file.write(_explain(error))
        raise
    preload.loaders(project)
    _warm_up()
    for path in files.of_standard_library(_STANDARD_LIBRARY):
        bundle.add(path)
    sys.path_importer_cache.clear()
    reseeding.skip_if_unused()
    _host.current = Imports()
    # A collection writes to every object that it visits, and each page written is copied.
    gc.collect()
    gc.freeze()
    return exports


def _import(entry: str) -> Plugin:
    module = importlib.import_module(entry)
    plugins = {value for value in vars(module).values() if isinstance(value, Plugin)}
    if len(plugins) != 1:
        raise LookupError(f"{entry}.py must hold one `plugin = Plugin()`, and has {len(plugins)}")
    return plugins.pop()


def _explain(error: BaseException) -> str:
    """The traceback without the frames of the SDK and of the import system."""
    summary = traceback.TracebackException.from_exception(error)
    summary.stack[:] = [
        frame for frame in summary.stack if not frame.filename.startswith(("/", "<"))
    ]
    explanation = "".join(summary.format())
    if isinstance(error, ModuleNotFoundError):
        if (error.name or "").partition(".")[0] in sys.stdlib_module_names:
            return f"{explanation}That part of the standard library is missing in WebAssembly.\n"
        return f"{explanation}Add its package to `dependencies` in pyproject.toml.\n"
    return explanation


def _warm_up() -> None:
    """Runs the path of a call until the interpreter has specialised it.

    Until then it rewrites the bytecode as it goes, and would do so anew in each fresh instance.
    """

    @dataclass
    class Record:
        text: str

    plugin = Plugin()

    @plugin.tool
    def text(text: str) -> str:
        return text

    @plugin.tool
    def record(text: str) -> Record:
        return Record(text)

    exports = Exports(plugin, "")
    for name in ["text"] * 100 + ["record", "text"] * 50:
        exports.call(name, '{"text":"warm"}')
