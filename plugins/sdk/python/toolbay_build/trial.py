"""Imports the project's code in a child of this Python. The package `child` is its other half."""

import json
import os
import subprocess
import sys
from typing import Any

from .project import SDK, Project

_PATIENCE = 10
_NEEDED_TO_START = ("SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")

_BOOTSTRAP = """\
import sys
sys.path.append(sys.argv[1])
from toolbay_build import child
child.main(*sys.argv[1:])
"""


def run(project: Project, job: str, *arguments: str) -> dict[str, Any]:
    """What the child found. It is empty if the child hung or died."""
    # As in a component, there are no variables, and no packages but the project's.
    environment = {name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ}
    command = [sys.executable, "-I", "-S", "-X", "utf8", "-c", _BOOTSTRAP]
    command += [str(SDK), str(project.root), str(project.packages), job, *arguments]
    try:
        child = subprocess.run(
            command, env=environment, input=b"", capture_output=True, timeout=_PATIENCE
        )
        outcome: dict[str, Any] = json.loads(child.stdout)
    except (subprocess.TimeoutExpired, ValueError):
        return {}
    return outcome
