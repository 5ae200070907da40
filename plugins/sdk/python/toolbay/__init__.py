"""Write Toolbay plugins in Python: a typed function with a docstring is a tool.

Start with `Plugin`. `toolbay.testing` runs one without WebAssembly.
"""

from . import ask, calls, context, handles, http, notify, store
from ._content import Content, Contents, Message
from ._definitions import Changes, Prompt, PromptArgument, Resource, Tool
from ._errors import Error, InvalidArguments, NotFound, ProtocolError
from ._hints import Field
from ._plugin import Plugin
from ._results import ToolResult
from ._rounds import continue_as_task, once

__all__ = [
    "Changes",
    "Content",
    "Contents",
    "Error",
    "Field",
    "InvalidArguments",
    "Message",
    "NotFound",
    "Plugin",
    "Prompt",
    "PromptArgument",
    "ProtocolError",
    "Resource",
    "Tool",
    "ToolResult",
    "ask",
    "calls",
    "context",
    "continue_as_task",
    "handles",
    "http",
    "notify",
    "once",
    "store",
]
