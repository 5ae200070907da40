"""A function as FastMCP calls it: Pydantic checks every argument, and a `Context` is handed in."""

import asyncio
import dis
import inspect
import re
from collections.abc import Callable, Iterator
from types import CodeType
from typing import TYPE_CHECKING, Any

from .. import _async, _docstrings, _hints, _pydantic, _shapes
from .._arguments import Signature
from .._errors import Error, NotFound, leaves, log
from .._hints import Member
from .._rounds import Waiting
from . import _context, _input_required, _wire
from ._context import Context
from ._errors import ToolError, refusal
from ._security import ResourceSecurity

if TYPE_CHECKING:
    from ._server import FastMCP

# FastMCP ends a description at the first section of the docstring.
_SECTION = re.compile(
    r"^(?:(?:Args|Arguments|Parameters|Returns?|Raises|Yields|Examples?|Notes?|Warning)(?::$|\n-+$)"
    r"|:(?:param|returns?|raises)\b)",
    re.MULTILINE,
)


class Handler(Signature):
    """One tool, resource or prompt.

    Attributes:
        failure: How the message of an unexpected exception starts.
        timeout: The seconds that an `async` function may take.
        security: What screens a template's variables.
        convert: Makes the result of what the function returns.
    """

    def __init__(self, server: "FastMCP", function: Callable[..., Any]) -> None:
        members = _hints.parameters(function, unhinted=Any)
        self._server = server
        self._wanting_context = [member.name for member in members if _is_context(member)]
        self._check_uses_of_context(function)
        listed = [member for member in members if member.name not in self._wanting_context]
        self.schema, self._load = _pydantic.parameters(listed)
        kinds = [parameter.kind for parameter in inspect.signature(function).parameters.values()]
        self._takes_rest = inspect.Parameter.VAR_KEYWORD in kinds
        if not self._takes_rest:
            self.schema["additionalProperties"] = False
        self.function = function
        summary = _SECTION.split(inspect.getdoc(function) or "")[0]
        self.description = _docstrings.parse(summary)[0]
        self.failure = ""
        self.timeout: float | None = None
        self.security: ResourceSecurity | None = None
        self.convert: Callable[[Any], Any] = lambda value: value

    def fit_template(self, uri: str) -> str:
        # In FastMCP a star means the rest of the path, whatever the parameter's type.
        return super().fit_template(re.sub(r"\{(\w+)\*\}", r"{+\1}", uri))

    def from_text(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if self.security and not self.security.allows(arguments):
            raise NotFound("There is no such resource.")
        return super().from_text({k: self._split(k, v) for k, v in arguments.items()})

    def _split(self, name: str, value: Any) -> Any:
        """FastMCP reads `?tags=a,b` as a list. Text in brackets is JSON."""
        arms = _shapes.arms(self.schema["properties"].get(name, {}))
        is_list = {arm.get("type") for arm in arms} - {"null"} == {"array"}
        is_text = isinstance(value, str) and not value.startswith("[")
        return value.split(",") if is_list and is_text else value

    def call(self, arguments: dict[str, Any]) -> Any:
        loaded = self.load(arguments)
        context = Context(self._server)
        token = _context.current.set(context)
        try:
            value = self.start(loaded, context)
            if inspect.iscoroutine(value) or inspect.isasyncgen(value):
                value = _async.run(self._in_time(value))
            if inspect.isgenerator(value):
                value = list(value)
        except Waiting as waiting:
            context._replay.pause(waiting)
            raise
        except Exception as error:
            raise self._reported(error) from None
        finally:
            _context.current.reset(token)
        if _wire.is_a(value, "InputRequiredResult"):
            _input_required.ask(value)
        return self.convert(value)

    def start(self, loaded: dict[str, Any], context: Context) -> Any:
        """Calls the function, and awaits nothing."""
        return self.function(**loaded, **dict.fromkeys(self._wanting_context, context))

    async def _in_time(self, work: Any) -> Any:
        deadline = asyncio.timeout(self.timeout)
        try:
            async with deadline:
                return await _async.value_of(work)
        except TimeoutError:
            if not deadline.expired():
                raise
        raise ToolError(f"{self.failure}: it took more than {self.timeout} s")

    def _reported(self, error: Exception) -> Error:
        cause = leaves(error)[0]
        if isinstance(cause, Error):
            return cause
        log(error)
        return Error(
            self.failure if self._server.mask_error_details else f"{self.failure}: {cause}"
        )

    def _check_uses_of_context(self, function: Callable[..., Any]) -> None:
        """Refuses now what would otherwise fail in some call."""
        code = getattr(inspect.unwrap(function), "__code__", None)
        for variable, attribute in _attributes_read(code) if code else ():
            if variable in self._wanting_context and not hasattr(Context, attribute):
                raise TypeError(f"{_hints.name_of(function)}: {refusal(attribute, 'Context.')}")


def _is_context(member: Member) -> bool:
    bares = [_hints.unwrap(case)[0] for case in _hints.cases(member.hint)]
    return Context in bares or member.default is _context.CURRENT


def _attributes_read(code: CodeType) -> Iterator[tuple[str, str]]:
    """Each `variable.attribute` in this code, and in the functions within it."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for first, second in zip(steps, steps[1:], strict=False):  # noqa: RUF007
        loads_variable = "LOAD_FAST" in first.opname or first.opname == "LOAD_DEREF"
        if loads_variable and second.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            # From Python 3.13, one instruction may load two variables.
            yield first.argval[-1] if type(first.argval) is tuple else first.argval, second.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            own = constant.co_varnames
            yield from (read for read in _attributes_read(constant) if read[0] not in own)
