"""Judges syntax by the plugin's Python, which may be newer than the one that runs the build."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from .project import PLUGIN_PYTHON, BuildError
from .toolchains import Toolchains

PARSER = "ruff==0.17.8"


def parser(toolchains: Toolchains) -> str | None:
    """A program that knows the plugin's Python, if one is needed and can be had."""
    if sys.version_info >= PLUGIN_PYTHON:
        return None
    try:
        return shutil.which("ruff", path=toolchains.wheel(PARSER) / "bin")
    except BuildError:
        return None


def confirm(root: Path, file: str, line: int, report: str, toolchains: Toolchains) -> str | None:
    """Takes this Python's report of a syntax error, and returns what to show if it is one."""
    if sys.version_info >= PLUGIN_PYTHON:
        return report
    ruff = parser(toolchains)
    if ruff is None:
        return None
    options = ["--isolated", "--no-cache", "--output-format=json", "--select=E9"]
    options.append("--target-version=py{}{}".format(*PLUGIN_PYTHON))
    answer = subprocess.run([ruff, "check", *options, "--", file], cwd=root, capture_output=True)
    findings = json.loads(answer.stdout or "[]")
    errors = [finding for finding in findings if finding["code"] == "invalid-syntax"]
    if not errors:
        return None
    # This Python may have stopped at new syntax, before the real error.
    row = errors[0]["location"]["row"]
    if row == line:
        return report
    return f'  File "{file}", line {row}\nSyntaxError: {errors[0]["message"]}'
