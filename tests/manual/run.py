"""Runs the examples of the README and the manual: `python3 tests/manual/run.py [PAGE...]`.

Each page gets one shell, in a new home folder that the page knows as /home/you. If there is a
`setup/PAGE.sh`, the shell reads that first, to start the services that the page takes for granted.
Two pages run at a time, so no two may use the same port. A page stops at its first failure.
`TOOLBAY` names another binary than the release build. pages.py says how an example is written.
"""

import contextlib
import shlex
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pages import Command, File, steps_in
from shell import ROOT, Shell, wait_until

PAGES_AT_ONCE = 2
BACKGROUND_TIMEOUT_S = 60


class Failure(Exception):
    pass


def describe(status: int | None) -> str:
    return "timed out or ended the shell" if status is None else f"exited with {status}"


def set_up(shell: Shell, page: Path) -> None:
    setup = ROOT / "tests/manual/setup" / f"{page.stem}.sh"
    if setup.exists() and (status := shell.run(f"source {shlex.quote(str(setup))}")) != 0:
        raise Failure(f"{setup} {describe(status)}\n{shell.printed()}")


def write_file(shell: Shell, page: Path, file: File) -> None:
    """The shell writes it, since only the shell knows which folder the page has moved to."""
    in_home = file.path.removeprefix("~/")
    path = shlex.quote(file.path) if in_home == file.path else f"~/{shlex.quote(in_home)}"
    redirection = ">>" if file.is_added else ">"
    write = f"printf %s {shlex.quote(file.text)} {redirection}{path}"
    if shell.run(f'mkdir -p "$(dirname {path})" && {write}') != 0:
        raise Failure(f"{page}: {file.path} cannot be written\n{shell.printed()}")


def run_command(shell: Shell, page: Path, command: Command) -> None:
    status = shell.run(command.text)
    timeout_s = BACKGROUND_TIMEOUT_S if command.is_in_background else 0
    if status == command.status and wait_until(lambda: command.accepts(shell.printed()), timeout_s):
        return
    shown = "\n".join(command.shown)
    raise Failure(
        f"{page}:{command.line}: `{command.text}` {describe(status)}\n"
        f"--- the page shows\n{shown}\n--- it printed\n{shell.printed()}"
    )


def run_steps(page: Path, steps: list[Command | File]) -> None:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        contextlib.closing(Shell(Path(folder).resolve())) as shell,
    ):
        set_up(shell, page)
        for step in steps:
            if isinstance(step, File):
                write_file(shell, page, step)
            else:
                run_command(shell, page, step)


def passes(page: Path) -> bool:
    started = time.monotonic()
    try:
        steps = steps_in(page.read_text(encoding="utf-8"))
        run_steps(page, steps)
    except ValueError as error:
        print(f"{page}: {error}", flush=True)
        return False
    except Failure as failure:
        print(failure, flush=True)
        return False
    count = sum(isinstance(step, Command) for step in steps)
    print(f"{page}: {count} commands pass in {time.monotonic() - started:.1f} s", flush=True)
    return True


if __name__ == "__main__":
    named = [Path(name) for name in sys.argv[1:]]
    pages = named or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    with ThreadPoolExecutor(PAGES_AT_ONCE) as pool:
        outcomes = list(pool.map(passes, pages))
    sys.exit(0 if all(outcomes) else 1)
