"""What `toolbay build` runs on the author's machine. It writes only under `.toolbay`."""

import sys
import time
from pathlib import Path

from . import component, native, packages
from .project import ENTRY, BuildError, Project

TOOLCHAIN = "componentize-py==0.25.1"


def main(arguments: list[str]) -> int:
    if len(arguments) != 1:
        print("usage: python3 build.py OUT.wasm", file=sys.stderr)
        return 2
    try:
        build(Project.read(Path.cwd()), Path(arguments[0]).absolute())
    except (BuildError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def build(project: Project, output: Path) -> None:
    toolchain, dependencies = project.work / "toolchain", project.work / "packages"
    packages.install(project.dependencies, dependencies)
    native.check(dependencies, project.ignore_native)
    packages.install([TOOLCHAIN], toolchain, "--only-binary=:all:")
    step = f"Building {project.name} {project.version}: compiling Python, then importing {ENTRY}.py"
    print(f"{step}...", file=sys.stderr, flush=True)
    start = time.monotonic()
    component.build(project, toolchain, dependencies, output)
    print(f"  done in {time.monotonic() - start:.1f} s", file=sys.stderr)
