"""What nearly every host does: it starts, lists and calls plugins in both eras, idles and stops."""

import http.client
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

LEGACY = "2025-11-25"
MODERN = "2026-07-28"
CLIENT = {"name": "workload", "version": "1"}
MODERN_META = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": CLIENT,
}
# A host does its chores every three seconds.
CHORES_SECONDS = 3.5
# For all of it, which includes compiling three plugins.
PATIENCE_SECONDS = 1200

Host = subprocess.Popen[bytes]
Message = dict[str, Any]
Request = tuple[str, Message]

HANDSHAKE: Request = (
    "initialize",
    {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": CLIENT},
)
READ: Request = ("tools/call", {"name": "read_text_file", "arguments": {"path": "plan.md"}})
# There is a plugin in each of Rust, Python and TypeScript.
REQUESTS: list[Request] = [
    ("tools/list", {}),
    ("prompts/list", {}),
    ("resources/list", {}),
    ("resources/templates/list", {}),
    READ,
    ("tools/call", {"name": "grep", "arguments": {"pattern": "Friday"}}),
    ("tools/call", {"name": "save_note", "arguments": {"title": "Plan", "text": "Ship it."}}),
    ("tools/call", {"name": "list_notes", "arguments": {}}),
    ("tools/call", {"name": "run_script", "arguments": {"script": "return 1;"}}),
]


def encode(number: int, request: Request, revision: str) -> bytes:
    method, params = request
    if revision == MODERN:
        params = {**params, "_meta": MODERN_META}
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode()


def is_reply(line: bytes) -> bool:
    """Raises an error if it is the reply to a request that has failed."""
    message = json.loads(line)
    if "error" in message or message.get("result", {}).get("isError"):
        raise RuntimeError(f"a request has failed: {line!r}")
    return "result" in message


@contextmanager
def serving(command: list[str], variables: dict[str, str], **pipes: Any) -> Iterator[Host]:
    """The block must make the host stop. If it fails, the host is killed."""
    with subprocess.Popen(command, env=variables, **pipes) as host:
        try:
            yield host
            if host.wait() != 0:
                raise RuntimeError(f"the host has exited with {host.returncode}")
        finally:
            host.kill()


def over_stdio(binary: Path, variables: dict[str, str], revision: str) -> None:
    opening: Request = HANDSHAKE if revision == LEGACY else ("server/discover", {})
    pipe = subprocess.PIPE
    with serving([str(binary), "serve"], variables, stdin=pipe, stdout=pipe) as host:
        assert host.stdin and host.stdout
        replies = filter(is_reply, host.stdout)
        for burst in [[opening], REQUESTS, *[[READ] * 32] * 50]:
            for number, request in enumerate(burst):
                host.stdin.write(encode(number, request, revision) + b"\n")
            host.stdin.flush()
            for _ in burst:
                next(replies)
        time.sleep(CHORES_SECONDS)
        host.stdin.close()


def post_requests(port: int) -> None:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    for number, request in enumerate(REQUESTS):
        method, params = request
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": MODERN,
            "Mcp-Method": method,
        }
        if "name" in params:
            headers["Mcp-Name"] = params["name"]
        connection.request("POST", "/mcp", encode(number, request, MODERN), headers)
        # The reply is the whole body, or else the last event of a stream.
        last_line = connection.getresponse().read().strip().splitlines()[-1]
        if not is_reply(last_line.removeprefix(b"data:")):
            raise RuntimeError(f"{method} has no reply")
    connection.close()


def port_in(log: Iterable[bytes]) -> int:
    for line in log:
        if found := re.search(rb"listening on http://[\d.]+:(\d+)", line):
            return int(found[1])
        sys.stderr.buffer.write(line)
    raise RuntimeError("the host has not started")


def over_http(binary: Path, variables: dict[str, str]) -> None:
    with serving([str(binary), "serve", "--http", "0"], variables, stderr=subprocess.PIPE) as host:
        assert host.stderr
        post_requests(port_in(host.stderr))
        host.terminate()


def give_up(*_: object) -> None:
    raise TimeoutError(f"the workload has not ended within {PATIENCE_SECONDS} s")


def run(binary: Path, home: Path, for_hosts: dict[str, str]) -> None:
    """Only the hosts get the variables `for_hosts`, and not the commands that set them up."""
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(PATIENCE_SECONDS)
    # With these, the tests supply plugins that are built and compiled already.
    passed_on = ("TOOLBAY_SHIPPED", "XDG_CACHE_HOME")
    variables = {name: value for name, value in os.environ.items() if name in passed_on}
    variables["HOME"] = str(home)
    project = home / "project"
    project.mkdir(parents=True)
    (project / "plan.md").write_text("We ship on Fridays.\n")
    for command in (
        ["install", "code"],
        ["install", "notes"],
        ["install", "files"],
        ["grant", "files", "--yes", "--folder", f"/files={project}"],
    ):
        subprocess.run([binary, *command], env=variables, stdout=subprocess.DEVNULL, check=True)
    over_http(binary, variables | for_hosts)
    for revision in (LEGACY, MODERN):
        over_stdio(binary, variables | for_hosts, revision)
    signal.alarm(0)
