"""The folder of compilers and built libraries that all projects share."""

import contextlib
import os
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from . import packages
from .project import Project


class Toolchains:
    """Each entry is a folder that is named for its contents, and that never changes once there."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def of(cls, project: Project) -> "Toolchains":
        shared = os.environ.get("TOOLBAY_TOOLCHAINS")
        return cls(Path(shared).absolute() if shared else project.work / "toolchains")

    def entry(self, name: str, fill: Callable[[Path, Path], None]) -> Path:
        """The entry of this name. If it is missing, `fill(folder, scratch)` makes it first."""
        entry = self.root / name
        if entry.is_dir():
            return entry
        self.root.mkdir(parents=True, exist_ok=True)
        with self._turn(name):
            if entry.is_dir():
                return entry
            with tempfile.TemporaryDirectory(prefix=f".{name}.draft-", dir=self.root) as scratch:
                draft = Path(scratch, "entry")
                draft.mkdir()
                fill(draft, Path(scratch))
                try:
                    draft.rename(entry)
                except OSError:
                    # Where there are no locks, another build may have finished first.
                    if not entry.is_dir():
                        raise
        return entry

    def has_wheel(self, requirement: str) -> bool:
        return (self.root / _wheel_name(requirement)).is_dir()

    def wheel(self, requirement: str) -> Path:
        """The folder in which a tool, given as `name==version`, is installed."""

        def install(folder: Path, _scratch: Path) -> None:
            packages.pip_install([requirement], folder, "--only-binary=:all:")

        return self.entry(_wheel_name(requirement), install)

    @contextlib.contextmanager
    def _turn(self, name: str) -> Iterator[None]:
        """Lets one build make an entry while the others wait, and clears up after killed ones."""
        if sys.platform == "win32":
            yield
            return
        import fcntl

        with open(self.root / f".{name}.lock", "w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                print(f"Waiting for another build to make {name}", file=sys.stderr, flush=True)
                fcntl.flock(lock, fcntl.LOCK_EX)
            for abandoned in self.root.glob(f".{name}.draft-*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            yield


def _wheel_name(requirement: str) -> str:
    return f"{requirement.replace('==', '-')}-{sysconfig.get_platform()}"
