"""Random types, each with a way to make values of it and the JSON that stands for them."""

import base64
import dataclasses
import enum
import itertools
from collections import abc
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, NewType, NotRequired, Union
from uuid import UUID

from toolbay import Field
from typing_extensions import TypedDict


@dataclasses.dataclass
class Kind:
    """`make` is given a random generator, and returns a value and its JSON."""

    hint: Any
    make: Callable
    json_types: set[str]
    is_key: bool = False


class Colour(enum.Enum):
    RED = "red"
    TWO = 2


class Rank(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Access(enum.Flag):
    READ = 1
    WRITE = 2


@dataclasses.dataclass
class Node:
    name: str | None
    limit: int | None = 10
    below: "dict[str, Node] | None" = None


def one_of(hint, json_types, values, write=lambda value: value, *, is_key=True):
    def make(random):
        value = random.choice(values)
        return value, write(value)

    return Kind(hint, make, set(json_types.split()), is_key)


def a_node(random, depth=2):
    name, limit = random.choice([None, "n"]), random.choice([None, 10, 3])
    if depth == 0:
        return Node(name, limit), {"name": name, "limit": limit, "below": None}
    child, written = a_node(random, depth - 1)
    return Node(name, limit, {"c": child}), {"name": name, "limit": limit, "below": {"c": written}}


INDIA = timezone(timedelta(hours=5, minutes=30))
MOMENTS = [datetime(2030, 1, 31, 12, 0, 0, 1), datetime(1, 1, 1, tzinfo=UTC)]
FREE = [None, 1, "null", [None], {"a": None, "b": [{"c": None}]}, 1.5, True]
EVERY_TYPE = "null string number boolean array object"

LEAVES = [
    one_of(str, "string", ["", "null", "5", '"', "é\0😀", "[1]", " a "]),
    one_of(int, "number", [0, -1, 2**53 + 1, -(2**63), 2**64 - 1]),
    one_of(float, "number", [0.1, -0.0, 1e308, 5e-324, 5.0]),
    one_of(bool, "boolean", [True, False]),
    one_of(date, "string", [date.min, date(2030, 1, 31)], date.isoformat),
    one_of(datetime, "string", [*MOMENTS, datetime(2030, 1, 1, tzinfo=INDIA)], datetime.isoformat),
    one_of(time, "string", [time(0), time(23, 59, 59, 5), time(1, tzinfo=INDIA)], time.isoformat),
    one_of(UUID, "string", [UUID(int=0), UUID(int=2**127 + 9)], str),
    one_of(Decimal, "string number", [Decimal("0.10"), Decimal("-1E+40")], str),
    one_of(Path, "string", [Path("a/b"), Path("/")], str),
    one_of(Colour, "string number", list(Colour), lambda member: member.value, is_key=False),
    one_of(Rank, "number", list(Rank), lambda member: member.value),
    one_of(Literal["a", 1, None], "string number null", ["a", 1, None], is_key=False),
    one_of(NewType("Id", int), "number", [7]),
    one_of(Annotated[int, Field(ge=0, lt=10)], "number", [0, 9]),
    one_of(Annotated[str | None, Field(max_length=1)], "string null", ["😀", None], is_key=False),
    one_of(Any, EVERY_TYPE, FREE, is_key=False),
    one_of(dict, "object", [{}, FREE[4]], is_key=False),
    Kind(Node, a_node, {"object"}),
]

OWN_LEAVES = [
    one_of(bytes, "string", [b"", b"\xfb\xff\0"], lambda data: base64.b64encode(data).decode()),
    one_of(Access, "number", [Access(0), Access(3)], lambda flags: flags.value, is_key=False),
]
"""Pydantic has rules of its own for these."""

NULL = one_of(None, "null", [None], is_key=False)


class Kinds:
    def __init__(self, random, leaves, record_makers=()):
        self.random = random
        self.leaves = leaves
        self.record_makers = [self.dataclass, self.typed_dict, *record_makers]
        self.names = (f"Record{n}" for n in itertools.count())

    def any(self, depth):
        if depth == 0:
            return self.random.choice(self.leaves)
        shapes = [self.array, self.set, self.tuple, self.map, self.union, self.record, self.record]
        return self.random.choice([*shapes, self.any])(depth - 1)

    def array(self, depth):
        item = self.any(depth)
        hints = [(list[item.hint], list), (tuple[item.hint, ...], tuple)]
        hint, collect = self.random.choice([*hints, (abc.Sequence[item.hint], list)])

        def make(random):
            pairs = [item.make(random) for _ in range(random.randrange(3))]
            return collect(value for value, _ in pairs), [written for _, written in pairs]

        return Kind(hint, make, {"array"})

    def set(self, _):
        item = self.key()
        collect = self.random.choice([set, frozenset])

        def make(random):
            value, written = item.make(random)
            return collect([value]), [written, written]

        return Kind(collect[item.hint], make, {"array"})

    def tuple(self, depth):
        items = [self.any(depth), self.any(depth)]

        def make(random):
            values, written = zip(*(item.make(random) for item in items), strict=True)
            return values, list(written)

        return Kind(tuple[items[0].hint, items[1].hint], make, {"array"})

    def key(self):
        return self.random.choice([leaf for leaf in self.leaves if leaf.is_key])

    def map(self, depth):
        key, item = self.key(), self.any(depth)

        def make(random):
            name, written_name = key.make(random)
            value, written = item.make(random)
            return {name: value}, {written_name: written}

        return Kind(dict[key.hint, item.hint], make, {"object"})

    def union(self, depth):
        """Its arms differ in their JSON, or else nothing could tell which one was meant."""
        arms = [self.any(depth)]
        for arm in (self.any(depth), NULL):
            if not any(arm.json_types & known.json_types for known in arms):
                arms.append(arm)
        hint = Union[tuple(arm.hint for arm in arms)]  # noqa: UP007
        json_types = {name for arm in arms for name in arm.json_types}
        return Kind(hint, lambda random: random.choice(arms).make(random), json_types)

    def record(self, depth):
        fields = {name: self.random.choice([self.any, self.union])(depth) for name in "abc"}
        defaults = {name: fields[name].make(self.random)[0] for name in "bc"}
        hint, build = self.random.choice(self.record_makers)(next(self.names), fields, defaults)

        def make(random):
            given = {name: kind.make(random) for name, kind in fields.items()}
            for name in random.sample(sorted(defaults), random.randrange(3)):
                del given[name]
            value = build(**{name: value for name, (value, _) in given.items()})
            return value, {name: written for name, (_, written) in given.items()}

        return Kind(hint, make, {"object"})

    def dataclass(self, name, fields, defaults):
        def field(default):
            if default.__hash__ is None:
                return dataclasses.field(default_factory=lambda: default)
            return dataclasses.field(default=default)

        optional = [(n, fields[n].hint, field(default)) for n, default in defaults.items()]
        cls = dataclasses.make_dataclass(name, [("a", fields["a"].hint), *optional])
        return cls, cls

    def typed_dict(self, name, fields, defaults):
        hints = {n: NotRequired[k.hint] if n in defaults else k.hint for n, k in fields.items()}
        return TypedDict(name, hints), dict
