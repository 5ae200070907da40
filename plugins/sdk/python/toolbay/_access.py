"""Requests for access."""

from dataclasses import dataclass
from typing import Literal

Feature = Literal["sampling", "roots", "url-elicitation", "apps", "dynamic"]


@dataclass
class Request:
    kind: Literal["read", "write", "net", "env", "secret", "allow"]
    subject: str
    reason: str
    header: str = ""
    prefix: str = ""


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

    def env(self, name: str, reason: str) -> None:
        """Asks for an environment variable, which then appears in `os.environ`."""
        self.made.append(Request("env", name, reason))

    def secret(self, origin: str, header: str, prefix: str, reason: str) -> None:
        """Asks the host to add a header, `prefix` and then a secret, to requests for `origin`."""
        self.made.append(Request("secret", origin, reason, header, prefix))

    def allow(self, feature: Feature, reason: str) -> None:
        """Asks to use a feature that is off by default."""
        self.made.append(Request("allow", feature, reason))
