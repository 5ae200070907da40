"""The object whose decorators make functions tools, resources and prompts."""

import dataclasses
import inspect
import os
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Mapping
from typing import Any, TypeVar, Unpack, overload

from . import _checks, _coroutines, _hints, _results, _skills
from ._access import Requests
from ._arguments import Signature
from ._definitions import (
    Changes,
    CommonOptions,
    Prompt,
    Resource,
    ResourceOptions,
    Tool,
    ToolOptions,
)
from ._host import Duration
from ._registry import Fallback, Option, PromptEntry, Registry, ResourceEntry, ToolEntry

Listed = Iterable[Resource]

F = TypeVar("F", bound=Callable[..., Any])
L = TypeVar("L", bound=Callable[[], Listed | Awaitable[Listed] | AsyncIterable[Resource]])
D = TypeVar("D", bound=Callable[[], Changes | Awaitable[Changes]])
H = TypeVar("H", bound=Fallback)


class Plugin:
    """A plugin. Create one in `main.py`. Its decorators leave each function as it was.

    Attributes:
        instructions: How to use the plugin, for the model.
        cache_lists_for: How long clients may keep its definitions, which may hide a reload.
        requests: What it asks the operator for.
    """

    def __init__(
        self, *, instructions: str | None = None, cache_lists_for: Duration | None = None
    ) -> None:
        _checks.optional("Plugin", str, instructions=instructions)
        if not isinstance(cache_lists_for, Duration | None):
            raise TypeError("Plugin: `cache_lists_for` must be a number of seconds or a timedelta")
        self.instructions = instructions
        self.cache_lists_for = cache_lists_for
        self.requests = Requests()
        self._registry = Registry()

    @overload
    def tool(self, function: F, /, **options: Unpack[ToolOptions]) -> F: ...
    @overload
    def tool(self, /, **options: Unpack[ToolOptions]) -> Callable[[F], F]: ...
    def tool(self, function: Any = None, /, **options: Unpack[ToolOptions]) -> Any:
        """Offers a function as a tool. The options are the fields of `Tool`."""
        if function is None:
            return lambda function: self.tool(function, **options)
        signature = _signature("tool", function)
        returns = _hints.of_function(function).get("return", Any)
        with _hints.blaming(f"{_hints.name_of(function)}: its result"):
            output_schema, convert = _results.tool_output(returns, options.get("output_schema"))
        derived = {"input_schema": signature.schema, "output_schema": output_schema}
        tool = Tool(**_fields(signature, Tool, derived | options))
        self._registry.add(ToolEntry(tool, signature, convert))
        return function

    def resource(self, uri: str, **options: Unpack[ResourceOptions]) -> Callable[[F], F]:
        """Offers a function as a resource, or as a template if the URI has variables.

        The function takes the variables, and returns text, bytes, `Contents`, or data for JSON.
        The options are the fields of `Resource`.
        """
        if not isinstance(uri, str):
            raise TypeError('`resource` needs a URI, as in @plugin.resource("notes://{title}")')

        def add(function: F) -> F:
            signature = _signature("resource", function)
            template = signature.fit_template(uri)
            resource = Resource(template, **_fields(signature, Resource, options))
            self._registry.add(ResourceEntry(resource, signature))
            return function

        return add

    @overload
    def prompt(self, function: F, /, **options: Unpack[CommonOptions]) -> F: ...
    @overload
    def prompt(self, /, **options: Unpack[CommonOptions]) -> Callable[[F], F]: ...
    def prompt(self, function: Any = None, /, **options: Unpack[CommonOptions]) -> Any:
        """Offers a function as a prompt. It returns the user's text, or `Message`s."""
        if function is None:
            return lambda function: self.prompt(function, **options)
        signature = _signature("prompt", function)
        prompt = Prompt(
            arguments=signature.prompt_arguments(), **_fields(signature, Prompt, options)
        )
        self._registry.add(PromptEntry(prompt, signature))
        return function

    def lister(self, template: Callable[..., Any]) -> Callable[[L], L]:
        """Marks the function that lists the resources of the function `template`."""
        entries = [
            entry
            for entry in self._registry.resources.values()
            if entry.signature.function is template and entry.definition.is_template
        ]
        if not entries:
            raise TypeError(f"{template.__name__} is not a resource with variables in its URI")

        def add(function: L) -> L:
            entries[0].lister = _handler("lister", function, ())
            return function

        return add

    def completer(self, of: Callable[..., Any], argument: str) -> Callable[[F], F]:
        """Marks the function that suggests values for an argument of a prompt or a template.

        It takes what the user has typed and, if it wants them, the arguments already chosen.
        """
        known: list[ResourceEntry | PromptEntry]
        known = [*self._registry.resources.values(), *self._registry.prompts.values()]
        entries = [entry for entry in known if entry.signature.function is of]
        if not entries or argument not in entries[0].signature.schema["properties"]:
            raise TypeError(f"{of.__name__} is not a prompt or resource that takes `{argument}`")

        def add(function: F) -> F:
            wants_others = len(inspect.signature(function).parameters) > 1
            _handler("completer", function, ("typed", "others") if wants_others else ("typed",))
            completer = function if wants_others else lambda typed, _: function(typed)
            for entry in entries:
                entry.completers[argument] = completer
            return function

        return add

    def option(
        self, name: str, description: str, *, default: str | None = None, required: bool = False
    ) -> None:
        """Declares a value that the operator sets, and `context.option` reads.

        The host refuses every call while a required option has no value.
        """
        self._registry.options.append(Option(name, description, default, required))

    def skill(self, files: os.PathLike[str] | Mapping[str, str | bytes]) -> None:
        """Ships a skill: a folder, or files by their paths. One of them is `SKILL.md`."""
        self._registry.skills.append(_skills.gather(files))

    def dynamic(self, function: D) -> D:
        """Marks the function that says how the definitions have changed. Needs `dynamic`.

        The host calls it when the plugin loads, and after each `notify.list_changed`.
        """
        self._registry.dynamic = _handler("dynamic", function, ())
        return function

    def other_tool(self, function: H) -> H:
        """Marks the function that serves added tools, given the name and the arguments."""
        self._registry.other_tool = _handler("other_tool", function, ("name", "arguments"))
        return function

    def other_resource(self, function: H) -> H:
        """Marks the function that serves added resources, given the URI and its variables."""
        self._registry.other_resource = _handler("other_resource", function, ("uri", "variables"))
        return function

    def other_prompt(self, function: H) -> H:
        """Marks the function that serves added prompts, given the name and the arguments."""
        self._registry.other_prompt = _handler("other_prompt", function, ("name", "arguments"))
        return function


def _signature(decorator: str, function: Any) -> Signature:
    if not callable(function):
        raise TypeError(f"`{decorator}` takes a function. For a name, write name={function!r}.")
    return Signature(function)


def _fields(signature: Signature, kind: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a definition: the options, and what the function says of itself."""
    name = _hints.name_of(signature.function)
    known = [field.name for field in dataclasses.fields(kind)]
    for option in options:
        if option not in known:
            noun = kind.__name__.lower()
            raise TypeError(f"{name}: a {noun} has no option `{option}`, only {', '.join(known)}")
    return {"name": name, "description": signature.description, **options}


def _handler(decorator: str, function: F, parameters: tuple[str, ...]) -> F:
    """Returns the function, if it can be called with these parameters."""
    try:
        inspect.signature(function).bind(*parameters)
    except TypeError:
        name = _hints.name_of(function)
        raise TypeError(f"{name}: `{decorator}` calls it as ({', '.join(parameters)})") from None
    _coroutines.prepare(function)
    return function
