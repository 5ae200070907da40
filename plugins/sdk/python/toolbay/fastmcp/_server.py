"""`FastMCP`: a `Plugin` whose decorators take FastMCP's options and follow its rules."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from .. import _async, _coroutines, _hints, notify
from .._definitions import Prompt, Resource, Tool
from .._errors import NotFound
from .._plugin import Plugin
from .._registry import PromptEntry, ResourceEntry, ToolEntry
from . import _results, _wire
from ._context import get_context
from ._errors import refusal, refuse_options
from ._handlers import Handler
from ._results import PromptResult, ResourceResult
from ._security import ResourceSecurity

F = TypeVar("F", bound=Callable[..., Any])

_INHERITED: Any = object()
_SCREENED = ResourceSecurity()


class FastMCP(Plugin):
    """A server. It is also a `Plugin`, and so has `requests`, `option`, `completer` and the rest.

    The plugin takes its name and its version from `pyproject.toml`.
    """

    def __init__(
        self,
        name: str = "FastMCP",
        instructions: str | None = None,
        *,
        version: object = None,
        tools: Sequence[Callable[..., Any]] = (),
        mask_error_details: bool | None = None,
        resource_security: ResourceSecurity | None = _SCREENED,
        cache_ttl: float | None = None,
        **unsupported: Any,
    ) -> None:
        refuse_options("FastMCP", unsupported)
        super().__init__(instructions=instructions, cache_lists_for=cache_ttl)
        self.name = name
        self.version = version
        self.mask_error_details = bool(mask_error_details)
        self._security = resource_security
        for function in tools:
            self.tool(function)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            raise AttributeError(refusal(name, "FastMCP."))

    def run(self, *args: Any, **options: Any) -> NoReturn:
        """The host serves the plugin, so this only says how to get there."""
        raise SystemExit(
            "Toolbay serves this file: run `toolbay build` in its folder, and then `toolbay serve`."
            ' Keep `run()` under `if __name__ == "__main__":`.'
        )

    def tool(self, name_or_fn: Any = None, /, **options: Any) -> Any:
        """Offers a function as a tool."""
        return _decorate(self._add_tool, name_or_fn, options)

    def prompt(self, name_or_fn: Any = None, /, **options: Any) -> Any:
        """Offers a function as a prompt."""
        return _decorate(self._add_prompt, name_or_fn, options)

    def resource(self, uri: str, **options: Any) -> Callable[[F], F]:
        """Offers a function as a resource, or as a template if the URI has variables."""
        if not isinstance(uri, str):
            raise TypeError('`resource` needs a URI, as in @mcp.resource("notes://{title}")')
        return functools.partial(self._add_resource, uri=uri, **options)

    add_tool = tool
    add_prompt = prompt

    async def read_resource(self, uri: str) -> ResourceResult:
        """Reads one of this server's own resources, from within a handler."""
        found = self._registry.find(uri)
        if found is None:
            raise NotFound(f"There is no resource {uri}.")
        key, variables = found
        entry = self._registry.resources[key]
        handler = entry.signature
        assert isinstance(handler, Handler)
        started = handler.start(handler.load(handler.from_text(variables)), get_context())
        return _results.resource_result(await _async.value_of(started), entry.definition)

    async def notify_resource_updated(self, uri: object) -> None:
        notify.resource_updated(str(uri))

    def _add_tool(
        self,
        function: F,
        *,
        annotations: Any = None,
        output_schema: Any = _results.DERIVED,
        task: bool | None = None,
        timeout: float | None = None,
        run_in_thread: bool = True,
        **options: Any,
    ) -> F:
        handler = Handler(self, function)
        fields = _fields(handler, **options)
        name = fields["name"]
        if timeout is not None and not _coroutines.is_async(function):
            raise TypeError(f"{name}: `timeout` needs an `async` function, as there are no threads")
        if task not in (None, True, False):
            raise TypeError(f"{name}: `task` must be True or False")
        handler.timeout = timeout
        handler.failure = f"Error calling tool {name!r}"
        returns = _hints.of_function(function).get("return", Any)
        schema, convert = _results.tool_output(returns, output_schema)
        hints = _wire.members(annotations)
        spaced = name.replace("_", " ").replace("-", " ")
        fields["title"] = fields["title"] or hints.get("title") or spaced.title()
        tool = Tool(
            task="optional" if task else "never",
            input_schema=handler.schema,
            output_schema=schema,
            annotations=hints,
            **fields,
        )
        self._registry.add(ToolEntry(tool, handler, convert))
        return function

    def _add_resource(
        self,
        function: F,
        *,
        uri: str,
        mime_type: str | None = None,
        annotations: Any = None,
        security: ResourceSecurity | None = _INHERITED,
        **options: Any,
    ) -> F:
        handler = Handler(self, function)
        handler.failure = f"Error reading resource {uri!r}"
        handler.security = self._security if security is _INHERITED else security
        usual = "text/html;profile=mcp-app" if uri.startswith("ui://") else "text/plain"
        resource = Resource(
            handler.fit_template(uri),
            mime_type=mime_type or usual,
            annotations=_wire.members(annotations),
            **_fields(handler, **options),
        )
        self._registry.add(ResourceEntry(resource, handler, convert=_results.contents))
        return function

    def _add_prompt(self, function: F, **options: Any) -> F:
        handler = Handler(self, function)
        prompt = Prompt(arguments=handler.prompt_arguments(), **_fields(handler, **options))

        def convert(value: Any) -> PromptResult:
            if isinstance(value, PromptResult):
                return value
            return PromptResult(value, prompt.description, _results.public(prompt.meta))

        handler.convert = convert
        handler.failure = f"Error rendering prompt {prompt.name!r}"
        self._registry.add(PromptEntry(prompt, handler))
        return function


def _decorate(add: Callable[..., Any], name_or_fn: Any, options: dict[str, Any]) -> Any:
    """Serves the three ways to write a decorator: bare, with options, and with a name first."""
    if callable(name_or_fn):
        return add(name_or_fn, **options)
    named = {} if name_or_fn is None else {"name": name_or_fn}
    return functools.partial(add, **named, **options)


def _fields(
    handler: Handler,
    *,
    name: str | None = None,
    title: str | None = None,
    description: str | None = None,
    icons: Sequence[Any] | None = None,
    tags: Collection[str] | None = None,
    meta: Mapping[str, Any] | None = None,
    **unsupported: Any,
) -> dict[str, Any]:
    """What the definitions of tools, resources and prompts have in common."""
    name = name or _hints.name_of(handler.function)
    refuse_options(name, unsupported)
    return {
        "name": name,
        "title": title,
        "description": handler.description if description is None else description,
        "icons": [_wire.members(icon) for icon in icons or ()],
        "meta": {**(meta or {}), "fastmcp": {"tags": sorted(tags or ())}},
    }
