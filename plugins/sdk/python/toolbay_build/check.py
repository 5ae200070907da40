"""The quick check, which loads the plugin in this machine's Python before anything is compiled."""

import json
import sys
from pathlib import Path

from . import syntax, trial
from .project import ENTRY, BuildError, Project
from .toolchains import Toolchains


def describe(project: Project, toolchains: Toolchains, output: Path) -> None:
    """Writes what the plugin defines, or raises. Where only the build can tell, does neither."""
    outcome = trial.run(project, "plugin", ENTRY)
    # An error has its own advice.
    if "report" not in outcome:
        for warning in outcome.get("warnings", []):
            print(f"warning: {warning}", file=sys.stderr)
    if "description" in outcome:
        output.write_text(json.dumps(outcome["description"]), encoding="utf-8")
        return
    report = outcome.get("report")
    if report and (place := outcome.get("unparsed")):
        report = syntax.confirm(project.root, place["file"], place["line"], report, toolchains)
    if report:
        raise BuildError(f"{ENTRY}.py could not be imported\n{report.rstrip()}")
