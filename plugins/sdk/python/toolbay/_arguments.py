"""A function's parameters: their schema, and calls with arguments that arrive as JSON."""

import inspect
import json
from collections.abc import Callable
from typing import Any

from . import _docstrings, _hints, _loaders, _schema
from ._errors import InvalidArguments


class Signature:
    """A function with everything that is derived from it, so that a call derives nothing."""

    __slots__ = ("_load", "_takes_rest", "description", "function", "schema")

    def __init__(self, function: Callable[..., Any]) -> None:
        if inspect.iscoroutinefunction(function):
            raise TypeError(
                f"{function.__name__}: write it without `async`. Each call has an instance of its "
                "own, so one that waits holds up no other."
            )
        members = _hints.parameters(function)
        kinds = [parameter.kind for parameter in inspect.signature(function).parameters.values()]
        self.function = function
        self.description = _docstrings.parse(function.__doc__)[0]
        self.schema = _schema.of_arguments(members)
        self._load = _loaders.of_members(members)
        self._takes_rest = inspect.Parameter.VAR_KEYWORD in kinds

    def call(self, arguments: dict[str, Any]) -> Any:
        try:
            loaded = self._load(arguments)
        except _loaders.Mismatch as mismatch:
            raise InvalidArguments(f"Invalid arguments: {mismatch}") from None
        if self._takes_rest:
            named = self.schema["properties"]
            loaded |= {name: value for name, value in arguments.items() if name not in named}
        return self.function(**loaded)

    def call_with_text(self, arguments: dict[str, Any]) -> Any:
        """Like `call`, for the arguments of prompts and URI templates, which are all text."""
        properties = self.schema["properties"]
        return self.call({k: _from_text(v, properties.get(k, {})) for k, v in arguments.items()})


def _from_text(value: Any, schema: _schema.Schema) -> Any:
    if isinstance(value, list):
        return [_from_text(item, schema.get("items", {})) for item in value]
    types = [arm.get("type", "string") for arm in schema.get("anyOf", [schema])]
    if "string" in types or not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except ValueError:
        # The loader says what the text should have been.
        return value
