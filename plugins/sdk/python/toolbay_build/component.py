"""Runs componentize-py, which imports the plugin in WebAssembly and saves that interpreter."""

import importlib
import sys
import tempfile
from pathlib import Path

from .project import ENTRY, BuildError, Project

_SDK = Path(__file__).resolve().parents[1]
_PLUGIN_WIT = _SDK.parents[2] / "wit"

# componentize-py mounts each folder of the Python path under its index, and calls one attribute of
# this module for each exported interface.
_APP = """\
import sys

sys.dont_write_bytecode = True

from toolbay._guest.start import start

exports = start({entry!r}, {version!r}, project="/1", packages="/2", report="/0/report")
Manifest = Tools = Resources = Prompts = Completion = Dynamic = lambda: exports
"""


def build(project: Project, toolchain: Path, dependencies: Path, output: Path) -> None:
    sys.path.insert(0, str(toolchain))
    componentize_py = importlib.import_module("componentize_py")
    with tempfile.TemporaryDirectory(prefix="toolbay-") as scratch:
        app = _APP.format(entry=ENTRY, version=project.version)
        Path(scratch, "toolbay_app.py").write_text(app, encoding="utf-8")
        try:
            componentize_py.componentize(
                wit_path=[_PLUGIN_WIT, _SDK / "wit"],
                worlds=["toolbay:python/python"],
                features=[],
                all_features=False,
                world_module=None,
                python_path=[scratch, str(project.root), str(dependencies), str(_SDK)],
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
