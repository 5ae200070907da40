"""Installs packages into a folder of their own."""

import importlib.util
import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from .project import BuildError


def install(requirements: list[str], target: Path) -> None:
    """Makes `target` hold these and nothing else, unless it already does."""
    stamp = target / ".installed"
    wanted = json.dumps([requirements, sysconfig.get_platform(), sys.version_info[:2]])
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    if target.exists():
        shutil.rmtree(target)
    target.mkdir(parents=True)
    if requirements:
        pip_install(requirements, target)
    stamp.write_text(wanted)


def pip_install(requirements: list[str], target: Path, *options: str) -> None:
    names = ", ".join(requirements)
    print(f"Installing {names}", file=sys.stderr, flush=True)
    settings = ["--no-compile", "--no-user", "--no-warn-conflicts", "--root-user-action=ignore"]
    if not pip("install", "--target", str(target), *settings, *options, "--", *requirements):
        raise BuildError(
            f"pip could not install {names}; its reason is above. If it was compiling something, "
            "that package has native code, which cannot run in a plugin."
        )


def pip(*arguments: str) -> bool:
    """Runs pip, and returns whether it succeeded."""
    if importlib.util.find_spec("pip") is None:
        raise BuildError(
            f"{sys.executable} has no pip. Install it with `{sys.executable} -m ensurepip`, or on "
            "Debian and Ubuntu with `sudo apt install python3-pip`."
        )
    # With -P, a module of the project cannot stand in for one that pip imports.
    command = [sys.executable, "-P", "-m", "pip", "--disable-pip-version-check", *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL).returncode == 0
