"""Type hints, taken apart for the schemas and loaders that are derived from them."""

import dataclasses
import functools
import inspect
import types
import typing
from collections import abc
from dataclasses import MISSING, dataclass
from enum import Enum
from typing import Annotated, Any, Literal, get_args, get_origin

from . import _docstrings

ARRAYS: dict[Any, type] = {
    list: list,
    tuple: tuple,
    set: set,
    frozenset: frozenset,
    abc.Sequence: list,
    abc.Collection: list,
    abc.Iterable: list,
    abc.Iterator: list,
    abc.Set: set,
}
"""The hints that are JSON arrays, and the class that each is loaded into."""

MAPS = (dict, abc.Mapping, abc.MutableMapping)


@dataclass(frozen=True, kw_only=True)
class Field:
    """What a type alone cannot say of a value: `Annotated[int, Field(ge=1)]`.

    A bare string in `Annotated` is a description.
    """

    description: str | None = None
    title: str | None = None
    ge: float | None = None
    le: float | None = None
    gt: float | None = None
    lt: float | None = None
    min_length: int | None = None
    max_length: int | None = None
    pattern: str | None = None
    format: str | None = None


@dataclass(frozen=True)
class Member:
    """A function's parameter or a record's field."""

    name: str
    hint: Any
    description: str | None
    may_be_absent: bool
    default: Any = None
    output_only: bool = False

    @property
    def nullable(self) -> bool:
        return any(unwrap(case)[0] in (None, Any) for case in cases(self.hint))


def unwrap(hint: Any) -> tuple[Any, list[Field]]:
    """The type under any aliases and qualifiers, and its notes from the innermost out."""
    origin = get_origin(hint)
    if origin is Annotated:
        inner, *notes = get_args(hint)
        bare, fields = unwrap(inner)
        notes = [Field(description=note) if isinstance(note, str) else note for note in notes]
        return bare, fields + [note for note in notes if isinstance(note, Field)]
    if getattr(origin, "__name__", None) in ("Required", "NotRequired", "ReadOnly", "Final"):
        return unwrap(get_args(hint)[0])
    if isinstance(hint, typing.NewType):
        return unwrap(hint.__supertype__)
    if type(hint).__name__ == "TypeAliasType":
        return unwrap(hint.__value__)
    if hint is types.NoneType:
        return None, []
    return Any if hint is object else hint, []


def is_union(bare: Any) -> bool:
    return get_origin(bare) in (typing.Union, types.UnionType)


def cases(hint: Any) -> list[Any]:
    """The alternatives of a union, or else the hint alone."""
    bare, _ = unwrap(hint)
    return [case for arm in get_args(bare) for case in cases(arm)] if is_union(bare) else [hint]


def choices(bare: Any) -> list[Any] | None:
    """Every value of a `Literal` or an `Enum`."""
    if get_origin(bare) is Literal:
        return list(get_args(bare))
    return list(bare) if isinstance(bare, type) and issubclass(bare, Enum) else None


def positions(bare: Any) -> tuple[Any, ...]:
    """The types of a tuple of fixed length. Empty for any other hint."""
    return get_args(bare) if get_origin(bare) is tuple and ... not in get_args(bare) else ()


def is_record(bare: Any) -> bool:
    """Whether this is a dataclass or a `TypedDict`."""
    return isinstance(bare, type) and (
        dataclasses.is_dataclass(bare) or hasattr(bare, "__required_keys__")
    )


def class_docs(cls: type) -> tuple[str | None, dict[str, str]]:
    docstring = vars(cls).get("__doc__") or ""
    # A dataclass without a docstring is given its signature as one.
    return _docstrings.parse(None if docstring.startswith(f"{cls.__name__}(") else docstring)


@functools.cache
def record_members(cls: Any) -> list[Member]:
    hints = typing.get_type_hints(cls, include_extras=True)
    docs = {
        name: text for base in cls.__mro__[-2::-1] for name, text in class_docs(base)[1].items()
    }
    if not dataclasses.is_dataclass(cls):
        return [
            Member(name, hint, docs.get(name), _key_may_be_absent(cls, name, hint))
            for name, hint in hints.items()
        ]
    return [
        Member(
            field.name,
            hints[field.name],
            docs.get(field.name),
            may_be_absent=field.default is not MISSING or field.default_factory is not MISSING,
            default=None if field.default is MISSING else field.default,
            output_only=not field.init,
        )
        for field in dataclasses.fields(cls)
    ]


def _key_may_be_absent(cls: Any, name: str, hint: Any) -> bool:
    # `__required_keys__` misses a qualifier that is written in a string annotation.
    qualifier = get_origin(get_args(hint)[0] if get_origin(hint) is Annotated else hint)
    if qualifier in (typing.Required, typing.NotRequired):
        return qualifier is typing.NotRequired
    return name not in cls.__required_keys__


def parameters(function: abc.Callable[..., Any]) -> list[Member]:
    """The named parameters of a function. `**rest` is none of them."""
    hints = typing.get_type_hints(function, include_extras=True)
    _, docs = _docstrings.parse(function.__doc__)
    members = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            continue
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
            raise TypeError(f"{function.__name__}: arguments arrive by name, and `{name}` cannot")
        if name not in hints:
            raise TypeError(f"{function.__name__}: `{name}` needs a type hint, as in `{name}: str`")
        has_default = parameter.default is not parameter.empty
        default = parameter.default if has_default else None
        members.append(Member(name, hints[name], docs.get(name), has_default, default))
    return members


def unsupported(hint: Any) -> TypeError:
    return TypeError(
        f"{hint!r} has no JSON form. Use str, int, float, bool, bytes, a date, a list, a dict, "
        "a dataclass, a TypedDict, an Enum, a Literal, or a union of those."
    )
