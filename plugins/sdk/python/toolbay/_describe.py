"""What a plugin defines and asks for, as JSON that the host can check before any compiling."""

import sys
from typing import Any

from . import _json
from ._access import Request
from ._definitions import Tool
from ._plugin import Plugin

# A plugin that has loaded one of these may want temporary files.
_USERS_OF_TMP = ("tempfile", "sqlite3")


def describe(plugin: Plugin) -> dict[str, Any]:
    """The document that the build script writes for `--describe`."""
    registry = plugin._registry
    resources = [entry.definition for entry in registry.resources.values()]
    return {
        "tools": [_tool(entry.definition) for entry in registry.tools.values()],
        "resources": [{"uri": r.uri, "name": r.name} for r in resources if not r.is_template],
        "templates": [{"uriTemplate": r.uri, "name": r.name} for r in resources if r.is_template],
        "prompts": [{"name": name} for name in registry.prompts],
        "options": [vars(option) for option in registry.options],
        "requests": [_request(request) for request in plugin.requests.made],
    }


def manifest_extra(plugin: Plugin) -> dict[str, Any]:
    """The members of the manifest that have no field in the WIT."""
    requests = [_request(request) for request in plugin.requests.made if request.is_extra]
    wants_tmp = any(name in sys.modules for name in _USERS_OF_TMP)
    return _json.present(requests=requests, tmp=wants_tmp or None)


def _tool(tool: Tool) -> dict[str, Any]:
    described = {"name": tool.name, "inputSchema": dict(tool.input_schema)}
    if tool.output_schema is not None:
        described["outputSchema"] = dict(tool.output_schema)
    return described


def _request(request: Request) -> dict[str, Any]:
    if request.kind == "secret":
        secret = {"origin": request.subject, "header": request.header, "prefix": request.prefix}
        return {"secret": secret, "reason": request.reason}
    return {request.kind: request.subject, "reason": request.reason}
