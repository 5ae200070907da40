"""FastMCP's exceptions, and the refusal of what Toolbay lacks."""

from typing import Any

from .._errors import Error

_INSTEAD = {
    "auth": "The operator sets up sign-in and scopes in toolbay.toml.",
    "lifespan": "Each call starts afresh: do the work at the top level, or in the handler.",
    "completion": "Use `@mcp.completer(function, argument)`.",
    "mount": "Make each server a plugin of its own.",
    "Client": "In a test, use `toolbay.testing.Client(mcp)`.",
    "Depends": "Call the function from the handler.",
    "session_id": "Use `toolbay.context.caller()`.",
}


class FastMCPError(Error):
    """A failure whose message reaches the client as it is."""

    def __init__(self, *args: object, log_level: int | None = None) -> None:
        super().__init__(*args)


class ToolError(FastMCPError):
    """A tool's expected failure."""


class ResourceError(FastMCPError):
    """A resource's expected failure."""


class PromptError(FastMCPError):
    """A prompt's expected failure."""


def refusal(name: str, prefix: str = "") -> str:
    return f"Toolbay does not support FastMCP's `{prefix}{name}`. {_INSTEAD.get(name, '')}".strip()


def refuse_options(owner: str, options: dict[str, Any]) -> None:
    """Raises on the first of these options that asks for anything."""
    for name, value in options.items():
        if value is not None:
            raise TypeError(f"{owner}: {refusal(name)}")
