"""Definitions of tools, resources and prompts. Their fields are the decorators' options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

from . import _checks
from ._json import present

TaskSupport = Literal["never", "optional", "always"]


class CommonOptions(TypedDict, total=False):
    name: str
    title: str
    description: str
    icons: Sequence[str | Mapping[str, Any]]
    meta: Mapping[str, Any]


class ToolOptions(CommonOptions, total=False):
    read_only: bool
    destructive: bool
    idempotent: bool
    open_world: bool
    task: TaskSupport
    app: str
    input_schema: Mapping[str, Any]
    output_schema: Mapping[str, Any]


class ResourceOptions(CommonOptions, total=False):
    mime_type: str
    app: Sequence[str]


@dataclass(kw_only=True)
class _Definition:
    """What every definition has.

    Attributes:
        title: The name that people see.
        description: What it is for. A decorator takes it from the docstring.
        icons: `https:` or `data:` URIs, or whole MCP icon objects.
        meta: The members of `_meta`.
        annotations: The members of `annotations`, under MCP's own names.
    """

    title: str | None = None
    description: str | None = None
    icons: Sequence[str | Mapping[str, Any]] = ()
    meta: Mapping[str, Any] = field(default_factory=dict)
    annotations: Mapping[str, Any] = field(default_factory=dict)

    def _check(self, name: str) -> None:
        _checks.writable(name, **vars(self))
        _checks.required(name, str, name=name)
        _checks.optional(name, str, title=self.title, description=self.description)
        _checks.sequence(name, icons=self.icons)
        _checks.optional(name, Mapping, meta=self.meta, annotations=self.annotations)

    def extra(self) -> dict[str, Any]:
        """The members of the MCP object that have no field in the WIT."""
        icons = [{"src": icon} if isinstance(icon, str) else icon for icon in self.icons]
        return present(annotations=self.annotations, icons=icons, _meta=self.meta)


@dataclass
class Tool(_Definition):
    """The definition of a tool.

    Attributes:
        read_only: Whether it leaves everything as it was.
        destructive: Whether it may delete or overwrite.
        idempotent: Whether a second call with the same arguments changes nothing more.
        open_world: Whether it deals with the outside world.
        task: Whether calls become tasks. With `always`, a client without tasks is refused.
        app: The `ui://` resource of the MCP App that shows its results.
        input_schema: Replaces the derived schema of the arguments.
        output_schema: Replaces the derived schema of the structured content.
    """

    name: str
    read_only: bool | None = None
    destructive: bool | None = None
    idempotent: bool | None = None
    open_world: bool | None = None
    task: TaskSupport = "never"
    app: str | None = None
    input_schema: Mapping[str, Any] = field(
        default_factory=lambda: {"type": "object", "properties": {}}
    )
    output_schema: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.task not in ("never", "optional", "always"):
            raise ValueError(f'{self.name}: task must be "never", "optional" or "always"')
        if self.app is not None:
            self.meta = {**self.meta, "ui": {"resourceUri": self.app, **self.meta.get("ui", {})}}

    def check(self) -> None:
        """Raises if a field is of the wrong type."""
        self._check(self.name)
        _checks.optional(self.name, bool, read_only=self.read_only, destructive=self.destructive)
        _checks.optional(self.name, bool, idempotent=self.idempotent, open_world=self.open_world)
        _checks.optional(self.name, str, app=self.app)
        _checks.required(self.name, Mapping, input_schema=self.input_schema)
        _checks.optional(self.name, Mapping, output_schema=self.output_schema)

    def extra(self) -> dict[str, Any]:
        hints = present(
            readOnlyHint=self.read_only,
            destructiveHint=self.destructive,
            idempotentHint=self.idempotent,
            openWorldHint=self.open_world,
        )
        return super().extra() | present(annotations={**self.annotations, **hints})


@dataclass
class Resource(_Definition):
    """The definition of a resource, or of a template if its URI has variables.

    Attributes:
        mime_type: The type of the contents.
        app: Makes this `ui://` resource an MCP App whose page may connect to these origins.
    """

    uri: str
    name: str
    mime_type: str | None = None
    app: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.app is not None:
            _checks.sequence(self.name, app=self.app)
            self.mime_type = "text/html;profile=mcp-app"
            settings = {"csp": {"connectDomains": list(self.app)}, **self.meta.get("ui", {})}
            self.meta = {**self.meta, "ui": settings}

    def check(self) -> None:
        """Raises if a field is of the wrong type."""
        self._check(self.name)
        _checks.required(self.name, str, uri=self.uri)
        _checks.optional(self.name, str, mime_type=self.mime_type)

    @property
    def is_template(self) -> bool:
        return "{" in self.uri


@dataclass
class PromptArgument:
    """One argument of a prompt."""

    name: str
    description: str | None = None
    required: bool = False


@dataclass
class Prompt(_Definition):
    """The definition of a prompt."""

    name: str
    arguments: Sequence[PromptArgument] = ()

    def check(self) -> None:
        """Raises if a field is of the wrong type."""
        self._check(self.name)


@dataclass
class Changes:
    """How a plugin's definitions now differ from those that it was built with.

    Attributes:
        add: Definitions to add. One with a known name or URI replaces the known one.
        hide: Names, URIs and URI templates to withdraw.
    """

    add: Sequence[Tool | Resource | Prompt] = ()
    hide: Sequence[str] = ()

    def __post_init__(self) -> None:
        _checks.sequence("Changes", add=self.add, hide=self.hide)
