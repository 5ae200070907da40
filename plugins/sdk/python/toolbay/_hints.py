"""Type hints, taken apart for the schemas and loaders that are derived from them."""

import contextlib
import dataclasses
import functools
import inspect
import types
import typing
from collections import abc
from dataclasses import MISSING, dataclass
from enum import Enum, Flag
from typing import Annotated, Any, Literal, get_args, get_origin

from . import _docstrings, _json
from ._origin import is_from_pydantic, pydantic_is_loaded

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

    def __post_init__(self) -> None:
        texts = ("description", "title", "pattern", "format")
        for name, value in vars(self).items():
            kinds = (str,) if name in texts else (int, float)
            if value is not None and not isinstance(value, kinds):
                noun = "a str" if name in texts else "a number"
                raise TypeError(f"Field: `{name}` must be {noun}, not {value!r}")

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        """Pydantic calls this, so that the constraints hold in its types too."""
        from . import _pydantic

        return handler(_pydantic.constrained(source, self))

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        notes = _json.present(description=self.description, title=self.title, format=self.format)
        return handler(schema) | notes


@dataclass(frozen=True)
class Member:
    """A function's parameter or a record's field.

    Attributes:
        defaults_to_none: Whether, if it is nullable, leaving it out is the same as giving `None`.
    """

    name: str
    hint: Any
    description: str | None
    may_be_absent: bool
    default: Any = None
    defaults_to_none: bool = True
    output_only: bool = False
    input_only: bool = False

    @property
    def nullable(self) -> bool:
        bares = [unwrap(case)[0] for case in cases(self.hint)]
        return any(bare in (None, Any) or None in (choices(bare) or ()) for bare in bares)

    @property
    def uses_pydantic(self) -> bool:
        return uses_pydantic(self.hint) or uses_pydantic(self.default)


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
    is_enum = isinstance(bare, type) and issubclass(bare, Enum)
    return list(bare) if is_enum and not is_flag(bare) else None


def has_null_member(hint: Any) -> bool:
    """Whether null stands for a member of an `Enum` here, and so is a value like any other."""
    every = [choice for case in cases(hint) for choice in choices(unwrap(case)[0]) or ()]
    return any(isinstance(choice, Enum) and choice.value is None for choice in every)


def is_flag(bare: Any) -> bool:
    """Whether this is a `Flag`, whose members combine into further values."""
    return isinstance(bare, type) and issubclass(bare, Flag)


def positions(bare: Any) -> tuple[Any, ...]:
    """The types of a tuple of fixed length. Empty for any other hint."""
    return get_args(bare) if get_origin(bare) is tuple and ... not in get_args(bare) else ()


def is_record(bare: Any) -> bool:
    """Whether this is a dataclass, a `TypedDict` or a Pydantic model."""
    marks = ("__dataclass_fields__", "__required_keys__", "__pydantic_validator__")
    return isinstance(bare, type) and any(hasattr(bare, mark) for mark in marks)


def uses_pydantic(hint: Any) -> bool:
    """Whether any part of the hint is Pydantic's. If so, Pydantic handles the whole of it."""
    if not pydantic_is_loaded():
        return False
    waiting = [hint]
    seen: list[Any] = []
    while waiting:
        part = waiting.pop()
        if any(part is known for known in seen):
            continue
        seen.append(part)
        if is_from_pydantic(part):
            return True
        waiting += [*get_args(part), *filter(None, [get_origin(part)])]
        if isinstance(part, typing.NewType):
            waiting.append(part.__supertype__)
        elif type(part).__name__ == "TypeAliasType":
            waiting.append(part.__value__)
        elif is_record(part):
            waiting += [inner for m in record_members(part) for inner in (m.hint, m.default)]
    return False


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
        absent = {name: _key_may_be_absent(cls, name, hint) for name, hint in hints.items()}
        return [
            Member(name, hint, docs.get(name), absent[name], defaults_to_none=not absent[name])
            for name, hint in hints.items()
        ]
    stored = dataclasses.fields(cls)
    members = []
    for name, field in cls.__dataclass_fields__.items():
        is_init_var = isinstance(hints[name], dataclasses.InitVar)
        if is_init_var or field in stored:
            member = Member(
                name,
                hints[name].type if is_init_var else hints[name],
                docs.get(name),
                may_be_absent=field.default is not MISSING or field.default_factory is not MISSING,
                default=None if field.default is MISSING else field.default,
                defaults_to_none=_json.defaults_to_none(field),
                output_only=not field.init,
                input_only=is_init_var,
            )
            members.append(member)
    return members


def _key_may_be_absent(cls: Any, name: str, hint: Any) -> bool:
    # `__required_keys__` misses a qualifier that is written in a string annotation.
    qualifier = get_origin(get_args(hint)[0] if get_origin(hint) is Annotated else hint)
    if qualifier in (typing.Required, typing.NotRequired):
        return qualifier is typing.NotRequired
    return name not in cls.__required_keys__


def name_of(function: abc.Callable[..., Any]) -> str:
    if isinstance(function, functools.partial):
        return name_of(function.func)
    return getattr(function, "__name__", type(function).__name__)


def of_function(function: abc.Callable[..., Any]) -> dict[str, Any]:
    """The hints of a function, a `partial` or a callable object."""
    if isinstance(function, functools.partial):
        return of_function(function.func)
    is_object = not inspect.isroutine(inspect.unwrap(function)) and not isinstance(function, type)
    source = type(function).__call__ if is_object else function
    return typing.get_type_hints(source, include_extras=True)


def parameters(function: abc.Callable[..., Any], *, unhinted: Any = MISSING) -> list[Member]:
    """The named parameters of a function. `**rest` is none of them."""
    hints = of_function(function)
    _, docs = _docstrings.parse(function.__doc__)
    owner = name_of(function)
    members = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            continue
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
            raise TypeError(f"{owner}: arguments arrive by name, and `{name}` cannot")
        hint = hints.get(name, unhinted)
        if hint is MISSING:
            raise TypeError(f"{owner}: `{name}` needs a type hint, as in `{name}: str`")
        has_default = parameter.default is not parameter.empty
        default = parameter.default if has_default else None
        members.append(Member(name, hint, docs.get(name), has_default, default, default is None))
    return members


@contextlib.contextmanager
def blaming(part: str) -> abc.Iterator[None]:
    """Puts the name of a function or a member before the message of a wrong definition."""
    try:
        yield
    except TypeError as error:
        raise TypeError(f"{part}: {error}") from None


def unsupported(hint: Any) -> TypeError:
    return TypeError(
        f"{hint!r} has no JSON form. Use str, int, float, bool, bytes, a date, a list, a dict, "
        "a dataclass, a TypedDict, a Pydantic model, an Enum, a Literal, or a union of those."
    )
