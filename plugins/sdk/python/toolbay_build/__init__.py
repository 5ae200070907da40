"""What `toolbay build` and `toolbay restore` run on the author's machine.

It writes only under the project's `.toolbay`, and in the folder of toolchains.
"""

import shutil
import sys
from pathlib import Path

from . import check, component, native, packages, progress, pydantic_core, syntax
from .project import ENTRY, BuildError, Project
from .toolchains import Toolchains

TOOLCHAIN = "componentize-py==0.25.1"

_USAGE = "usage: python3 build.py (OUT.wasm | --describe OUT.json | --restore)"


def main(arguments: list[str]) -> int:
    try:
        match arguments:
            case ["--restore"]:
                restore(Project.read(Path.cwd()))
            case ["--describe", output]:
                describe(Project.read(Path.cwd()), Path(output).absolute())
            case [output] if not output.startswith("--"):
                build(Project.read(Path.cwd()), Path(output).absolute())
            case _:
                print(_USAGE, file=sys.stderr)
                return 2
    except (BuildError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def restore(project: Project) -> None:
    """Installs the dependencies for this machine's Python. The component is made of the same."""
    packages.install(project.dependencies, project.packages)
    # Release 1 kept a compiler in each project.
    shutil.rmtree(project.work / "toolchain", ignore_errors=True)


def describe(project: Project, output: Path) -> None:
    output.unlink(missing_ok=True)
    restore(project)
    native.check(project)
    check.describe(project, Toolchains.of(project), output)


def build(project: Project, output: Path) -> None:
    restore(project)
    toolchains = Toolchains.of(project)
    extensions = {}
    if version := native.check(project):
        extensions[pydantic_core.MODULE] = pydantic_core.library(version, toolchains)
    is_first_build = not toolchains.has_wheel(TOOLCHAIN)
    compiler = toolchains.wheel(TOOLCHAIN)
    if is_first_build:
        # The first syntax error then has no download to wait for.
        syntax.parser(toolchains)
    step = f"Building {project.name} {project.version}: compiling Python, then importing {ENTRY}.py"
    with progress.step(step):
        component.build(project, compiler, extensions, output)
