"""Runs the examples of the README and the manual: `python3 tests/manual/run.py [PAGE...]`.

Each page gets one shell, in a new home folder that the page knows as /home/you. If there is a
`setup/PAGE.sh`, the shell reads that first, to start the services that the page takes for granted.
`TOOLBAY` names another binary than the release build.
"""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from pages import Command, File, steps_in

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SHOWN_HOME = "/home/you"
PATIENCE_S = 1200
# Where the package managers keep their settings and downloads.
KEPT_FROM_HOME = [".cargo", ".rustup", ".pyenv", ".npmrc", ".npm", ".pip", ".config/pip"]
KEPT_FROM_HOME += [".cache/pip", ".cache/go-build"]


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def furnish(home: Path, programs: Path) -> None:
    for kept in KEPT_FROM_HOME:
        if (Path.home() / kept).exists():
            link(home / kept, Path.home() / kept)
    link(home / ".cache/toolbay/cache", ROOT / "target/test-home/cache")
    binary = os.environ.get("TOOLBAY", ROOT / "target/release/toolbay")
    link(programs / "toolbay", Path(binary).resolve())


def environment(home: Path, programs: Path) -> dict[str, str]:
    dropped = ("TOOLBAY_", "OTEL_", "XDG_", "CLAUDE_", "CODEX_", "GEMINI_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    folders = [programs, ROOT / "target/tools/bin", ROOT / "target/tools-go/bin", kept["PATH"]]
    return kept | {
        "HOME": str(home),
        "PATH": ":".join(map(str, folders)),
        "CARGO_TARGET_DIR": str(ROOT / "target/test-home/projects"),
        "PYTHONDONTWRITEBYTECODE": "1",
        "REPOSITORY": str(ROOT),
    }


def script_for(step: Command | File, result: Path) -> str:
    if isinstance(step, Command):
        return f"{{\n{step.text}\n}} >{result}.out 2>&1 </dev/null\necho $? >{result}.status\n"
    path = step.path.replace("~", "$HOME", 1)
    redirection = ">>" if step.is_added else ">"
    write = f'printf %s {shlex.quote(step.text)} {redirection}"{path}"'
    return f'mkdir -p "$(dirname "{path}")" && {write}\n'


def run_shell(script: Path, home: Path, programs: Path) -> None:
    """What the script leaves running is ended with it."""
    variables = environment(home, programs)
    shell = subprocess.Popen(["bash", script], cwd=home, env=variables, start_new_session=True)
    try:
        shell.wait(PATIENCE_S)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)


def fault_of(command: Command, result: Path, home: Path) -> str | None:
    if not result.with_suffix(".status").exists():
        return "was not reached"
    status = int(result.with_suffix(".status").read_text())
    printed = result.with_suffix(".out").read_text(errors="replace").replace(str(home), SHOWN_HOME)
    if status == command.status and command.accepts(printed):
        return None
    shown = "\n".join(command.shown)
    return f"exited with {status}\n--- the page shows\n{shown}\n--- it printed\n{printed}"


def passes(page: Path) -> bool:
    steps = steps_in(page.read_text(encoding="utf-8"))
    setup = HERE / "setup" / f"{page.stem}.sh"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        work = Path(folder).resolve()
        home = work / "you"
        furnish(home, work / "bin")
        script = f"source {shlex.quote(str(setup))} || exit\n" if setup.exists() else ""
        script += "".join(script_for(step, work / str(index)) for index, step in enumerate(steps))
        (work / "page.sh").write_text(script, encoding="utf-8")
        run_shell(work / "page.sh", home, work / "bin")
        for index, step in enumerate(steps):
            if isinstance(step, Command) and (fault := fault_of(step, work / str(index), home)):
                print(f"{page}:{step.line}: `{step.text}` {fault}")
                return False
    print(f"{page}: {sum(isinstance(step, Command) for step in steps)} commands pass")
    return True


if __name__ == "__main__":
    named = [Path(name) for name in sys.argv[1:]]
    pages = named or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    outcomes = [passes(page) for page in pages]
    sys.exit(0 if all(outcomes) else 1)
