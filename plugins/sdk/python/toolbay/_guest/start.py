"""Imports the plugin during the build, and readies the interpreter for its snapshot."""

import gc
import sys
from dataclasses import dataclass
from importlib.machinery import PathFinder

from .. import _host, _runtime
from .._plugin import Plugin
from .._runtime import adapters
from .._snapshot import files, loading, preload, reseeding
from .._snapshot.bundle import Bundle
from .exports import Exports
from .imports import Imports

_STANDARD_LIBRARY = "/python"


def start(
    entry: str,
    version: str,
    *,
    project: str,
    packages: str,
    extensions: dict[str, str],
    report: str,
) -> Exports:
    """Returns the exports. If the plugin cannot be imported, writes why to the file `report`."""
    [runtime] = _runtime.__path__
    bundle = Bundle()
    bundle.extensions.update(extensions)
    bundle.add(f"{_STANDARD_LIBRARY}/ssl.py", source=f"{runtime}/ssl.py")
    for path in [*files.of_project(project), *files.of_packages(packages)]:
        bundle.add(path)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), bundle)
    adapters.install(project)
    try:
        plugin = loading.import_plugin(entry)
        preload.libraries(bundle, project, entry)
        # The manifest asks for temporary files if a module that wants them is loaded by now.
        exports = Exports(plugin, version)
    except BaseException as error:
        with open(report, "w", encoding="utf-8") as file:
            file.write(loading.explain(error))
        raise
    preload.loaders(project)
    _warm_up()
    for path in [*files.not_yet_imported(_STANDARD_LIBRARY), *files.not_yet_imported(runtime)]:
        bundle.add(path)
    sys.path_importer_cache.clear()
    reseeding.skip_if_unused()
    _host.current = Imports()
    adapters.is_building = False
    # A collection writes to every object that it visits, and each page written is copied.
    gc.collect()
    gc.freeze()
    return exports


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
