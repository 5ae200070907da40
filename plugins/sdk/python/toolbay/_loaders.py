"""Functions that check a JSON value and turn it into the type that a hint names."""

import dataclasses
import json
import operator
from binascii import a2b_base64
from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any, get_args, get_origin

from . import _hints, _json
from ._errors import Error
from ._hints import Field, Member

Loader = Callable[[Any], Any]


class Mismatch(Error):
    """A value that is not of its type."""

    def __init__(self, problem: str) -> None:
        super().__init__(problem)
        self.path: list[str] = []

    def __str__(self) -> str:
        return f"{'.'.join(self.path) or 'the value'} {self.args[0]}"


def _exactly(cls: type, name: str) -> Loader:
    def load(value: Any) -> Any:
        if type(value) is not cls:
            raise Mismatch(f"must be {name}")
        return value

    return load


def _integer(value: Any) -> int:
    if type(value) is int:
        return value
    if type(value) is not float or not value.is_integer():
        raise Mismatch("must be an integer")
    if abs(value) < 2**53:
        return int(value)
    # Up here a double is not the number that was written, and 15 digits are all that it keeps.
    written = f"{value:.14e}"
    if float(written) != value:
        raise Mismatch("has too many digits to be exact; write it without a point or an exponent")
    digits, _, exponent = written.replace(".", "").partition("e")
    return int(digits + "0" * (int(exponent) - 14))


def _number(value: Any) -> float:
    if type(value) is float:
        return value
    if type(value) is not int:
        raise Mismatch("must be a number")
    # An `int` is as good as a `float` to Python's types, and better than one that is rounded.
    return float(value) if abs(value) <= 2**53 else value


def _parsed(parse: Callable[[str], Any], name: str) -> Loader:
    def load(value: Any) -> Any:
        try:
            return parse(_string(value))
        except (ValueError, ArithmeticError):
            raise Mismatch(f"must be {name}") from None

    return load


_string = _exactly(str, "a string")
_list = _exactly(list, "an array")
_dict = _exactly(dict, "an object")

_KNOWN: dict[Any, Loader] = {
    Any: lambda value: value,
    None: _exactly(type(None), "null"),
    str: _string,
    bool: _exactly(bool, "true or false"),
    int: _integer,
    float: _number,
    bytes: _parsed(lambda text: a2b_base64(text, strict_mode=True), "Base64"),
    date: _parsed(date.fromisoformat, "a date such as 2030-01-31"),
    # RFC 3339 allows a `z` in lower case, and Python does not.
    datetime: _parsed(
        lambda text: datetime.fromisoformat(text.upper()), "a time such as 2030-01-31T12:00:00Z"
    ),
    time: _parsed(lambda text: time.fromisoformat(text.upper()), "a time of day such as 12:00:00"),
}
"""The loaders of scalars, and of every record that has been met."""


def of(hint: Any) -> Loader:
    """The loader for a hint."""
    if _hints.uses_pydantic(hint):
        from . import _pydantic

        return _pydantic.loader(hint)
    bare, notes = _hints.unwrap(hint)
    load = _KNOWN.get(bare) or _derive(bare)
    for note in notes:
        load = _bounded(load, note)
    return load


def of_members(members: list[Member]) -> Loader:
    """A loader of keyword arguments. A nullable one with no default is `None` if left out."""
    plan = []
    for member in members:
        if not member.output_only:
            with _hints.blaming(f"`{member.name}`"):
                plan.append((member.name, of(member.hint), member.may_be_absent, member.nullable))
    with_null_member = {member.name for member in members if _hints.has_null_member(member.hint)}

    def load(value: Any) -> dict[str, Any]:
        if type(value) is not dict:
            raise Mismatch("must be an object")
        loaded = {}
        try:
            for name, load_member, may_be_absent, nullable in plan:
                item = value.get(name)
                if item is not None or (name in with_null_member and name in value):
                    loaded[name] = load_member(item)
                elif nullable and (name in value or not may_be_absent):
                    loaded[name] = None
                elif not may_be_absent:
                    raise Mismatch("is missing")
        except Mismatch as mismatch:
            mismatch.path.insert(0, name)
            raise
        return loaded

    return load


def _derive(bare: Any) -> Loader:
    origin, arguments = get_origin(bare) or bare, get_args(bare)
    if _hints.is_union(bare):
        return _union(_hints.cases(bare))
    if (choices := _hints.choices(bare)) is not None:
        return _choice(choices)
    if _hints.is_flag(bare):
        return _flags(bare)
    if _hints.is_record(bare):
        return _record(bare)
    if positions := _hints.positions(bare):
        return _tuple([of(position) for position in positions])
    if origin in _hints.ARRAYS:
        return _array(_hints.ARRAYS[origin], arguments[0] if arguments else Any)
    if origin in _hints.MAPS:
        key_hint, item_hint = arguments or (str, Any)
        key = _parsed(int, "an integer") if key_hint is int else _key(of(key_hint))
        item = of(item_hint)
        return lambda value: {_at(k, key, k): _at(k, item, v) for k, v in _dict(value).items()}
    if isinstance(bare, type) and _json.text_type(bare):
        return _parsed(bare, f"a valid {bare.__name__}")
    raise _hints.unsupported(bare)


def _at(step: int | str, load: Loader, value: Any) -> Any:
    try:
        return load(value)
    except Mismatch as mismatch:
        mismatch.path.insert(0, str(step))
        raise


def _array(collect: type, item_hint: Any) -> Loader:
    item = of(item_hint)
    if collect in (set, frozenset):
        for case in _hints.cases(item_hint):
            bare = _hints.unwrap(case)[0]
            origin = get_origin(bare) or bare
            if _hints.ARRAYS.get(origin, origin).__hash__ is None:
                raise TypeError(f"a set cannot hold {bare!r}, which has no hash. Use a list.")

    def load(value: Any) -> Any:
        items = [_at(n, item, v) for n, v in enumerate(_list(value))]
        try:
            return collect(items)
        except TypeError:
            raise Mismatch("is a set, and cannot hold arrays or objects") from None

    return load


def _key(inner: Loader) -> Loader:
    """A key is always text. One that stands for a number or a boolean is that value's JSON."""

    def load(text: str) -> Any:
        try:
            return inner(text)
        except Mismatch as mismatch:
            try:
                return inner(json.loads(text))
            except ValueError:
                raise mismatch from None

    return load


def _flags(cls: Any) -> Loader:
    def load(value: Any) -> Any:
        try:
            return cls(_integer(value))
        except ValueError:
            raise Mismatch(f"must be a sum of {[flag.value for flag in cls]}") from None

    return load


def _choice(choices: list[Any]) -> Loader:
    pairs = [(_json.plain(choice), choice) for choice in choices]

    def load(value: Any) -> Any:
        for written, choice in pairs:
            if written == value and (type(written) is bool) == (type(value) is bool):
                return choice
        raise Mismatch(f"must be one of {_json.dumps([written for written, _ in pairs])}")

    return load


def _tuple(positions: list[Loader]) -> Loader:
    def load(value: Any) -> Any:
        if len(_list(value)) != len(positions):
            raise Mismatch(f"must have {len(positions)} items")
        return tuple(_at(n, position, value[n]) for n, position in enumerate(positions))

    return load


def _record(cls: Any) -> Loader:
    build: Any = cls if dataclasses.is_dataclass(cls) else dict

    def load(value: Any) -> Any:
        members = load_members(value)
        try:
            return build(**members)
        except ValueError as error:
            raise Mismatch(f"is not valid: {error}") from None

    # Known before its members are, since one of them may be this record again.
    _KNOWN[cls] = load
    try:
        load_members = of_members(_hints.record_members(cls))
    except BaseException:
        del _KNOWN[cls]
        raise
    return load


def _union(cases: list[Any]) -> Loader:
    def keys(bare: Any) -> set[str] | None:
        return {m.name for m in _hints.record_members(bare)} if _hints.is_record(bare) else None

    # A `datetime` would take a date alone for its midnight, so a `date` gets the first try.
    if any(_hints.unwrap(case)[0] is datetime for case in cases):
        cases = sorted(cases, key=lambda case: _hints.unwrap(case)[0] is not date)
    arms = [(of(case), keys(_hints.unwrap(case)[0])) for case in cases]

    def load(value: Any) -> Any:
        order = arms
        if type(value) is dict:
            # Of the records that fit, the one that would drop the fewest members wins.
            order = sorted(arms, key=lambda arm: len(value.keys() - (arm[1] or value.keys())))
        mismatches = []
        for load_arm, _ in order:
            try:
                return load_arm(value)
            except Mismatch as mismatch:
                mismatches.append(mismatch)
        raise max(mismatches, key=lambda mismatch: len(mismatch.path))

    return load


def _bounded(inner: Loader, note: Field) -> Loader:
    """Adds a note's bounds. Its pattern is in JSON Schema's dialect, which the host checks."""
    rules: list[tuple[float | None, tuple[type, ...], Callable[[Any, Any], bool], str]] = [
        (note.ge, (int, float), operator.ge, "be at least"),
        (note.le, (int, float), operator.le, "be at most"),
        (note.gt, (int, float), operator.gt, "be more than"),
        (note.lt, (int, float), operator.lt, "be less than"),
        (note.min_length, (str, list, dict), lambda v, n: len(v) >= n, "have a length of at least"),
        (note.max_length, (str, list, dict), lambda v, n: len(v) <= n, "have a length of at most"),
    ]
    rules = [rule for rule in rules if rule[0] is not None]

    def load(value: Any) -> Any:
        for bound, types, holds, phrase in rules:
            if type(value) in types and not holds(value, bound):
                raise Mismatch(f"must {phrase} {bound}")
        loaded = inner(value)
        # A `Decimal` travels as text, so that its bounds can be checked only now.
        if type(value) is str and hasattr(loaded, "is_nan"):
            for bound, types, holds, phrase in rules:
                if float in types and (
                    loaded.is_nan() or not holds(loaded, type(loaded)(str(bound)))
                ):
                    raise Mismatch(f"must {phrase} {bound}")
        return loaded

    return load if rules else inner
