"""FastMCP's way to write a server, for a file that changes nothing but its imports.

It needs `pydantic` among the project's dependencies, and not `fastmcp`.
"""

import sys
from types import ModuleType

from ._context import Context, CurrentContext, get_context
from ._elicitation import AcceptedElicitation, CancelledElicitation, DeclinedElicitation
from ._errors import FastMCPError, PromptError, ResourceError, ToolError, refusal
from ._media import Audio, File, Image
from ._results import Message, PromptResult, ResourceContent, ResourceResult, ToolResult
from ._security import ResourceSecurity
from ._server import FastMCP

__all__ = [
    "AcceptedElicitation",
    "Audio",
    "CancelledElicitation",
    "Context",
    "CurrentContext",
    "DeclinedElicitation",
    "FastMCP",
    "FastMCPError",
    "File",
    "Image",
    "Message",
    "PromptError",
    "PromptResult",
    "ResourceContent",
    "ResourceError",
    "ResourceResult",
    "ResourceSecurity",
    "ToolError",
    "ToolResult",
    "get_context",
]

# Each of FastMCP's modules is this one, so that `toolbay.` before an import is all that it needs.
_MODULES = """
    dependencies exceptions prompts prompts.base resources resources.security server server.context
    server.dependencies server.elicitation tools tools.base tools.tool utilities utilities.types
    """
sys.modules.update({f"{__name__}.{name}": sys.modules[__name__] for name in _MODULES.split()})


class _OtherModules:
    """The last finder that an import tries. It says why one of FastMCP's modules is missing."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name.startswith(f"{__name__}."):
            raise ImportError(refusal(name.removeprefix("toolbay.")))


sys.meta_path.append(_OtherModules())


def __getattr__(name: str) -> ModuleType:
    if name in _MODULES.replace(".", " ").split():
        return sys.modules[__name__]
    # unittest asks each package that it finds for `load_tests`.
    if name.startswith("_") or name == "load_tests":
        raise AttributeError(name)
    # Python would replace the message of an `AttributeError` with one of its own.
    raise ImportError(refusal(name))
