"""All that a plugin has declared, and the routing of each request to its function."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn

from . import _results
from ._arguments import Signature
from ._content import Contents, Message
from ._definitions import Changes, Prompt, Resource, Tool
from ._errors import NotFound, ProtocolError, expected
from ._results import ToolResult
from ._rounds import Pause

Fallback = Callable[[str, dict[str, Any]], Any]
Completer = Callable[[str, dict[str, str]], Any]


@dataclass(slots=True)
class ToolEntry:
    definition: Tool
    signature: Signature
    convert: _results.Convert


@dataclass(slots=True)
class ResourceEntry:
    definition: Resource
    signature: Signature
    completers: dict[str, Completer] = field(default_factory=dict)
    lister: Callable[[], Any] | None = None


@dataclass(slots=True)
class PromptEntry:
    definition: Prompt
    signature: Signature
    completers: dict[str, Completer] = field(default_factory=dict)


@dataclass
class Option:
    name: str
    description: str
    default: str | None
    required: bool


def _unserved(name: str, _: dict[str, Any]) -> NoReturn:
    raise NotFound(f"no function serves {name}")


@dataclass(slots=True)
class Registry:
    tools: dict[str, ToolEntry] = field(default_factory=dict)
    resources: dict[str, ResourceEntry] = field(default_factory=dict)
    prompts: dict[str, PromptEntry] = field(default_factory=dict)
    options: list[Option] = field(default_factory=list)
    skills: list[dict[str, str | bytes]] = field(default_factory=list)
    dynamic: Callable[[], Changes] = Changes
    other_tool: Fallback = _unserved
    other_resource: Fallback = _unserved
    other_prompt: Fallback = _unserved

    def call(self, name: str, arguments: dict[str, Any]) -> str | ToolResult:
        """Runs a tool. Every failure but a `ProtocolError` is a result that the model reads."""
        try:
            entry = self.tools.get(name)
            if entry is None:
                return _results.by_value(self.other_tool(name, arguments))
            return entry.convert(entry.signature.call(arguments))
        except (Pause, ProtocolError):
            raise
        except BaseException as error:
            return ToolResult([str(expected(error))], is_error=True)

    def read(self, uri: str, template: str | None, variables: dict[str, Any]) -> list[Contents]:
        entry = self.resources.get(template or uri)
        if entry is None:
            return _results.contents(self.other_resource(uri, variables), uri, Resource(uri, uri))
        return _results.contents(entry.signature.call_with_text(variables), uri, entry.definition)

    def enumerate(self, template: str) -> list[Resource]:
        entry = self.resources.get(template)
        return list(entry.lister()) if entry and entry.lister else []

    def get(self, name: str, arguments: dict[str, Any]) -> list[Message]:
        entry = self.prompts.get(name)
        if entry is None:
            return _results.messages(self.other_prompt(name, arguments))
        return _results.messages(entry.signature.call_with_text(arguments))


def complete(
    entry: ResourceEntry | PromptEntry | None, argument: str, typed: str, others: dict[str, str]
) -> list[str]:
    completer = entry.completers.get(argument) if entry else None
    return [str(value) for value in completer(typed, others)] if completer else []
