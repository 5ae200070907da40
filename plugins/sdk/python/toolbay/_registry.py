"""All that a plugin has declared, and the routing of each request to its function."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn

from . import _checks, _results, _templates
from ._arguments import Signature
from ._content import Contents, Message
from ._coroutines import finish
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
    convert: Callable[[Any, str, Resource], list[Contents]] = _results.contents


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

    def __post_init__(self) -> None:
        owner = f"the option {self.name}"
        _checks.required(owner, str, name=self.name, description=self.description)
        _checks.optional(owner, str, default=self.default)


def unserved(name: str, _: dict[str, Any]) -> NoReturn:
    raise NotFound(f"no function serves {name}")


@dataclass(slots=True)
class Registry:
    tools: dict[str, ToolEntry] = field(default_factory=dict)
    resources: dict[str, ResourceEntry] = field(default_factory=dict)
    prompts: dict[str, PromptEntry] = field(default_factory=dict)
    options: list[Option] = field(default_factory=list)
    skills: list[dict[str, str | bytes]] = field(default_factory=list)
    dynamic: Callable[[], Any] = Changes
    other_tool: Fallback = unserved
    other_resource: Fallback = unserved
    other_prompt: Fallback = unserved

    def add(self, entry: ToolEntry | ResourceEntry | PromptEntry) -> None:
        definition = entry.definition
        definition.check()
        key = definition.uri if isinstance(definition, Resource) else definition.name
        sections: dict[type, Any] = {
            Tool: self.tools,
            Resource: self.resources,
            Prompt: self.prompts,
        }
        entries = sections[type(definition)]
        if key in entries:
            raise ValueError(f"{key} is offered twice")
        entries[key] = entry

    def call(self, name: str, arguments: dict[str, Any]) -> str | ToolResult:
        """Runs a tool. Every failure but a `ProtocolError` is a result that the model reads."""
        try:
            entry = self.tools.get(name)
            if entry is None:
                return _results.by_value(finish(self.other_tool(name, arguments)))
            return entry.convert(entry.signature.call(arguments))
        except Pause:
            raise
        except BaseException as error:
            known = expected(error)
            if isinstance(known, ProtocolError):
                raise known from None
            return ToolResult([str(known)], is_error=True)

    def read(self, uri: str, template: str | None, variables: dict[str, Any]) -> list[Contents]:
        entry = self.resources.get(template or uri)
        if entry is None:
            value = finish(self.other_resource(uri, variables))
            return _results.contents(value, uri, Resource(uri, uri))
        value = entry.signature.call(entry.signature.from_text(variables))
        return entry.convert(value, uri, entry.definition)

    def find(self, uri: str) -> tuple[str, _templates.Values] | None:
        """The URI or the template that the host would choose for this URI, and its variables."""
        if uri in self.resources:
            return uri, {}
        for template, entry in self.resources.items():
            variables = _templates.match(template, uri) if entry.definition.is_template else None
            if variables is not None:
                return template, variables
        return None

    def enumerate(self, template: str) -> list[Resource]:
        entry = self.resources.get(template)
        return list(finish(entry.lister())) if entry and entry.lister else []

    def get(self, name: str, arguments: dict[str, Any]) -> list[Message]:
        entry = self.prompts.get(name)
        if entry is None:
            return _results.messages(finish(self.other_prompt(name, arguments)))
        return _results.messages(entry.signature.call(entry.signature.from_text(arguments)))

    def changes(self) -> Changes:
        changes: Changes = finish(self.dynamic())
        return changes


def complete(
    entry: ResourceEntry | PromptEntry | None, argument: str, typed: str, others: dict[str, str]
) -> list[str]:
    completer = entry.completers.get(argument) if entry else None
    return [str(value) for value in finish(completer(typed, others))] if completer else []
