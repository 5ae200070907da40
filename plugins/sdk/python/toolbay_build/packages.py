"""Installs packages into a folder of their own."""

import importlib.util
import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from .project import BuildError


def install(requirements: list[str], target: Path, *options: str) -> None:
    """Makes `target` hold these and nothing else, unless it already does."""
    stamp = target / ".installed"
    wanted = json.dumps([requirements, sysconfig.get_platform(), sys.version_info[:2]])
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    if target.exists():
        shutil.rmtree(target)
    target.mkdir(parents=True)
    if requirements:
        _pip(requirements, target, options)
    stamp.write_text(wanted)


def _pip(requirements: list[str], target: Path, options: tuple[str, ...]) -> None:
    if importlib.util.find_spec("pip") is None:
        raise BuildError(
            f"{sys.executable} has no pip. Install it with `{sys.executable} -m ensurepip`, or on "
            "Debian and Ubuntu with `sudo apt install python3-pip`."
        )
    names = ", ".join(requirements)
    print(f"Installing {names}", file=sys.stderr, flush=True)
    # With -P, a module of the project cannot stand in for one that pip imports.
    command = [sys.executable, "-P", "-m", "pip", "install", "--target", str(target), *options]
    command += ["--no-compile", "--no-user", "--no-warn-conflicts", "--disable-pip-version-check"]
    command += ["--root-user-action=ignore"]
    if subprocess.run([*command, "--", *requirements], stdin=subprocess.DEVNULL).returncode:
        raise BuildError(
            f"pip could not install {names}; its reason is above. If it was compiling something, "
            "that package has native code, which cannot run in a plugin."
        )
