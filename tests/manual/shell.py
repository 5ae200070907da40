"""The shell in which one page's examples run, with a home folder of its own."""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHOWN_HOME = "/home/you"
# Long enough for a first build, which installs a compiler.
COMMAND_TIMEOUT_S = 1200
EXIT_TIMEOUT_S = 30
# Where the package managers keep their settings and downloads.
KEPT_FROM_HOME = [".pyenv", ".npmrc", ".npm", ".pip", ".config/pip"]
KEPT_FROM_HOME += [".cache/pip", ".cache/go-build"]
# Variables with these prefixes could lead an example to the real settings of whoever runs the test.
DROPPED = ("TOOLBAY_", "OTEL_", "XDG_", "CLAUDE_", "CODEX_", "GEMINI_", "DOCKER_", "REGISTRY_AUTH_")


def wait_until(condition: Callable[[], bool], timeout_s: float) -> bool:
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def furnish(home: Path, programs: Path) -> None:
    for kept in KEPT_FROM_HOME:
        if (Path.home() / kept).exists():
            link(home / kept, Path.home() / kept)
    cache = ROOT / "target/test-home/cache"
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    link(home / ".cache/toolbay/cache", cache)
    binary = os.environ.get("TOOLBAY", ROOT / "target/release/toolbay")
    link(programs / "toolbay", Path(binary).resolve(strict=True))


def environment(home: Path, programs: Path) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith(DROPPED)}
    folders = [programs, ROOT / "target/tools/bin", ROOT / "target/tools-go/bin", kept["PATH"]]
    return kept | {
        "HOME": str(home),
        "USER": "you",
        "PATH": ":".join(map(str, folders)),
        # Links would not do for these: Cargo rebuilds a dependency whose path has changed.
        "CARGO_HOME": kept.get("CARGO_HOME", str(Path.home() / ".cargo")),
        "RUSTUP_HOME": kept.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        # The tests build here too, so no page's project may have the name of one of theirs.
        "CARGO_TARGET_DIR": str(ROOT / "target/test-home/projects"),
        "PYTHONDONTWRITEBYTECODE": "1",
        "REPOSITORY": str(ROOT),
        # `toolbay install NAME` takes the plugin from here, and so builds nothing.
        "TOOLBAY_SHIPPED": str(ROOT / "target/guests"),
    }


class Shell:
    """One bash, which is given one command at a time. It keeps its files in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.home = folder / "you"
        self.commands_run = 0
        furnish(self.home, folder / "bin")
        self.process = subprocess.Popen(
            ["bash"],
            cwd=self.home,
            env=environment(self.home, folder / "bin"),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def file(self, extension: str) -> Path:
        return self.folder / f"{self.commands_run}.{extension}"

    def run(self, command: str) -> int | None:
        """Returns the command's exit status, or None if it timed out or ended the shell."""
        self.commands_run += 1
        self.file("sh").write_text(command.replace(SHOWN_HOME, str(self.home)), encoding="utf-8")
        self.file("out").touch()
        self.file("status").touch()
        script, out, status = (shlex.quote(str(self.file(end))) for end in ("sh", "out", "status"))
        line = f"source {script} >{out} 2>&1 </dev/null; echo $? >{status}\n"
        assert self.process.stdin
        self.process.stdin.write(line.encode())
        wait_until(lambda: self.status() is not None or self.has_ended(), COMMAND_TIMEOUT_S)
        return self.status()

    def status(self) -> int | None:
        text = self.file("status").read_text()
        return int(text) if text else None

    def printed(self) -> str:
        """What the last command has printed so far."""
        text = self.file("out").read_text(encoding="utf-8", errors="replace")
        return text.replace(str(self.home), SHOWN_HOME)

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def close(self) -> None:
        """Lets the shell run its EXIT trap, and then kills whatever it has left running."""
        assert self.process.stdin
        self.process.stdin.close()
        wait_until(self.has_ended, EXIT_TIMEOUT_S)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
