"""A function's parameters: their schema, and calls with arguments that arrive as JSON."""

import inspect
import json
from collections.abc import Callable
from typing import Any, NoReturn

from . import _coroutines, _docstrings, _hints, _loaders, _rounds, _schema, _shapes, _templates
from ._definitions import PromptArgument
from ._errors import InvalidArguments
from ._hints import Member
from ._shapes import Schema


class Signature:
    """A function with everything that is derived from it, so that a call derives nothing."""

    __slots__ = ("_load", "_takes_rest", "description", "function", "schema")

    def __init__(self, function: Callable[..., Any]) -> None:
        _coroutines.prepare(function)
        members = _hints.parameters(function)
        kinds = [parameter.kind for parameter in inspect.signature(function).parameters.values()]
        self.function = function
        self.description = _docstrings.parse(function.__doc__)[0]
        with _hints.blaming(_hints.name_of(function)):
            self.schema, self._load = _derive(members)
        self._takes_rest = inspect.Parameter.VAR_KEYWORD in kinds

    def load(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The function's keyword arguments."""
        try:
            loaded: dict[str, Any] = self._load(arguments)
        except _loaders.Mismatch as mismatch:
            raise InvalidArguments(f"Invalid arguments: {mismatch}") from None
        if self._takes_rest:
            named = self.schema["properties"]
            loaded |= {name: value for name, value in arguments.items() if name not in named}
        return loaded

    def call(self, arguments: dict[str, Any]) -> Any:
        try:
            return _coroutines.finish(self.function(**self.load(arguments)))
        except BaseExceptionGroup as group:
            # The function ran a loop of its own, and asked from within a `TaskGroup`.
            pauses = _rounds.pauses_in(group)
            if pauses:
                raise _rounds.as_one(pauses) from None
            raise

    def from_text(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments of a prompt or a URI template, which are all text, as JSON values."""
        properties = self.schema["properties"]
        return {k: _from_text(v, properties.get(k, {})) for k, v in arguments.items()}

    def prompt_arguments(self) -> list[PromptArgument]:
        required = self.schema.get("required", ())
        return [
            PromptArgument(name, schema.get("description"), name in required)
            for name, schema in self.schema["properties"].items()
        ]

    def fit_template(self, uri: str) -> str:
        """The URI or the template to list. Raises unless it can feed the parameters."""
        with _hints.blaming(_hints.name_of(self.function)):
            variables = [variable.name for variable in _templates.variables(uri)]
            for name in self.schema.get("required", ()):
                if name not in variables:
                    raise TypeError(f"{uri} has no variable {{{name}}}")
            return _templates.fit(uri, self._takes_list)

    def _takes_list(self, name: str) -> bool:
        """Whether this parameter can be a list. One that the function does not name can."""
        schema = self.schema["properties"].get(name, {})
        return any(arm.get("type", "array") == "array" for arm in _shapes.arms(schema))


def _derive(members: list[Member]) -> tuple[Schema, _loaders.Loader]:
    if any(member.uses_pydantic for member in members):
        from . import _pydantic

        return _pydantic.mixed_parameters(members)
    return _schema.of_arguments(members), _loaders.of_members(members)


def _from_text(value: Any, schema: Schema) -> Any:
    arms = _shapes.arms(schema)
    if isinstance(value, list):
        items: Schema = next((arm["items"] for arm in arms if "items" in arm), {})
        return [_from_text(item, items) for item in value]
    if not isinstance(value, str) or any(_takes_text(arm, value) for arm in arms):
        return value
    try:
        return json.loads(value, parse_constant=_refuse)
    except ValueError:
        # The loader says what the text should have been.
        return value


def _takes_text(schema: Schema, text: str) -> bool:
    is_string = schema.get("type", "string") == "string" and "$ref" not in schema
    return is_string and text in schema.get("enum", [text])


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")
