"""Requests for access."""

from dataclasses import dataclass
from typing import Literal, get_args

from . import _checks

Feature = Literal["sampling", "roots", "url-elicitation", "apps", "dynamic"]

# The name of the first parameter of each method of `Requests`.
_SUBJECTS = {
    "read": "mount",
    "write": "mount",
    "net": "origin",
    "tcp": "address",
    "env": "name",
    "secret": "origin",
    "reveal": "name",
    "calls": "rule",
    "allow": "feature",
}


@dataclass
class Request:
    kind: Literal["read", "write", "net", "env", "secret", "allow", "tcp", "reveal", "calls"]
    subject: str
    reason: str
    header: str = ""
    prefix: str = ""

    def __post_init__(self) -> None:
        owner = f"requests.{self.kind}"
        subject = {_SUBJECTS[self.kind]: self.subject}
        _checks.required(owner, str, **subject, reason=self.reason)
        _checks.required(owner, str, header=self.header, prefix=self.prefix)
        if self.kind == "allow" and self.subject not in get_args(Feature):
            features = ", ".join(get_args(Feature))
            raise ValueError(f"{owner}: `feature` must be one of {features}, not {self.subject!r}")

    @property
    def is_extra(self) -> bool:
        """Whether the WIT has no case for it, so that it travels in the manifest's `extra`."""
        return self.kind in ("tcp", "reveal", "calls")


class Requests:
    """What a plugin asks for. A request grants nothing: `toolbay grant` puts it to the operator."""

    def __init__(self) -> None:
        self.made: list[Request] = []

    def read(self, mount: str, reason: str) -> None:
        """Asks to read a folder of the operator's choice, which appears at `mount`."""
        self.made.append(Request("read", mount, reason))

    def write(self, mount: str, reason: str) -> None:
        """Asks to read and write a folder of the operator's choice, which appears at `mount`."""
        self.made.append(Request("write", mount, reason))

    def net(self, origin: str, reason: str) -> None:
        """Asks to reach an origin, or with `{name}` the origin of the URL option `name`."""
        self.made.append(Request("net", origin, reason))

    def tcp(self, address: str, reason: str) -> None:
        """Asks to connect to `HOST:PORT`, or with `{name}` to the one in the option `name`."""
        self.made.append(Request("tcp", address, reason))

    def env(self, name: str, reason: str) -> None:
        """Asks for an environment variable, which then appears in `os.environ`."""
        self.made.append(Request("env", name, reason))

    def secret(self, origin: str, header: str, prefix: str, reason: str) -> None:
        """Asks the host to add a header, `prefix` and then a secret, to requests for `origin`."""
        self.made.append(Request("secret", origin, reason, header, prefix))

    def reveal(self, name: str, reason: str) -> None:
        """Asks to see a secret, such as a database's password, in the variable `name`."""
        self.made.append(Request("reveal", name, reason))

    def calls(self, rule: str, reason: str) -> None:
        """Asks to call the tools of other plugins: `PLUGIN`, `PLUGIN.TOOL`, or `*` for all."""
        self.made.append(Request("calls", rule, reason))

    def allow(self, feature: Feature, reason: str) -> None:
        """Asks to use a feature that is off by default."""
        self.made.append(Request("allow", feature, reason))
