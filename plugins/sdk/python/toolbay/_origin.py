"""Telling what belongs to Pydantic, without loading it into a plugin that has no use for it."""

import sys

_PACKAGES = ("pydantic", "pydantic_core", "annotated_types")


def pydantic_is_loaded() -> bool:
    return "pydantic" in sys.modules


def is_from_pydantic(thing: object) -> bool:
    """Whether this is a model, a special type or a constraint, or an instance of one."""
    cls = thing if isinstance(thing, type) else type(thing)
    package = cls.__module__.partition(".")[0]
    if package == "toolbay":
        return False
    hooks = ("__get_pydantic_core_schema__", "__pydantic_validator__")
    return package in _PACKAGES or any(hasattr(cls, hook) for hook in hooks)
