"""Functions that may be `async`. Only a plugin that has one loads `asyncio`."""

import importlib
import inspect
from collections.abc import Callable
from types import AsyncGeneratorType, CoroutineType
from typing import Any

_UNFINISHED = (CoroutineType, AsyncGeneratorType)


def is_async(function: Callable[..., Any]) -> bool:
    """Whether it is `async`, or wraps a function that is."""
    candidates = (function, inspect.unwrap(function), type(function).__call__)
    tests = (inspect.iscoroutinefunction, inspect.isasyncgenfunction)
    return any(test(candidate) for test in tests for candidate in candidates)


def prepare(function: Callable[..., Any]) -> None:
    """Loads what running this function will need, which must happen during the build."""
    if is_async(function):
        importlib.import_module("._async", __package__)


def finish(value: Any) -> Any:
    """What a function returned or, if it was `async`, what running it to its end gives."""
    if type(value) not in _UNFINISHED:
        return value
    from . import _async

    return _async.run(value)
