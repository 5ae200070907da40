"""Runs componentize-py, which imports the plugin in WebAssembly and saves that interpreter."""

import importlib
import shutil
import sys
import tempfile
from pathlib import Path

from . import world
from .project import ENTRY, SDK, BuildError, Project

_PLUGIN_WIT = SDK.parents[2] / "wit"

# componentize-py mounts each folder of the Python path under its index, and calls one attribute of
# this module for each exported interface.
_APP = """\
import sys

sys.dont_write_bytecode = True

from toolbay._guest.start import start

exports = start(
    {entry!r},
    {version!r},
    project="/1",
    packages="/2",
    extensions={extensions!r},
    report="/0/report",
)
Manifest = Tools = Resources = Prompts = Completion = Dynamic = lambda: exports
"""


def build(project: Project, toolchain: Path, extensions: dict[str, Path], output: Path) -> None:
    """`extensions` holds the WebAssembly library of each native module, by the module's name."""
    sys.path.insert(0, str(toolchain))
    componentize_py = importlib.import_module("componentize_py")
    with tempfile.TemporaryDirectory(prefix="toolbay-") as scratch:
        mounted = {}
        for module, library in extensions.items():
            # componentize-py links each file on the Python path whose name ends like this.
            name = f"{module}.cpython-314-wasm32-wasi.so"
            shutil.copyfile(library, Path(scratch, name))
            mounted[module] = f"/0/{name}"
        app = _APP.format(entry=ENTRY, version=project.version, extensions=mounted)
        Path(scratch, "toolbay_app.py").write_text(app, encoding="utf-8")
        try:
            componentize_py.componentize(
                wit_path=[_PLUGIN_WIT, SDK / "wit"],
                worlds=[world.of(project)],
                features=[],
                all_features=False,
                world_module=None,
                python_path=[scratch, str(project.root), str(project.packages), str(SDK)],
                module_worlds=[],
                app_name="toolbay_app",
                output_path=output,
                stub_wasi=False,
                import_interface_names=[],
                export_interface_names=[],
                full_names=False,
                intersect_world=None,
            )
        except AssertionError as error:
            report = Path(scratch, "report")
            if report.is_file():
                why = report.read_text(encoding="utf-8")
                raise BuildError(f"{ENTRY}.py could not be imported\n{why.rstrip()}") from None
            why = str(error).partition("Stack backtrace:")[0].strip()
            raise BuildError(f"componentize-py failed\n{why}") from None
