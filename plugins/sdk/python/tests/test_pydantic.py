import dataclasses
import enum
import math
import re
import unittest
from datetime import date, datetime, timedelta
from decimal import Decimal
from ipaddress import IPv4Address
from random import Random
from typing import Annotated, Any, Literal, NamedTuple

import pydantic
import toolbay
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic import StringConstraints as Text
from toolbay import Plugin, ask, store
from toolbay.testing import Client

from .kinds import LEAVES, Kind, Kinds, one_of
from .rules import Echo
from .test_tools import received, returned, serving


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(9, ge=0)


class Dog(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    kind: Literal["dog"]
    born: date | None = Field(None, alias="bornOn")


class Tree(BaseModel):
    branches: "list[Branch]" = []


class Branch(BaseModel):
    tree: Tree | None = None


class Point(NamedTuple):
    x: int
    y: str = ""


class Size(enum.Enum):
    SMALL = "small"

    @classmethod
    def _missing_(cls, value):
        return cls.SMALL if value == "S" else None


def read_as(hint, json_types, *texts):
    """A kind whose values are what Pydantic makes of this JSON."""
    adapter = pydantic.TypeAdapter(hint)
    values = [(adapter.validate_json(pydantic.TypeAdapter(Any).dump_json(t)), t) for t in texts]
    return Kind(hint, lambda random: random.choice(values), set(json_types.split()))


PET = Annotated[Cat | Dog, Field(discriminator="kind")]

SPECIAL = [
    read_as(PET, "object", {"kind": "cat"}, {"kind": "dog", "bornOn": "2030-01-31"}),
    read_as(Tree, "object", {"branches": [{"tree": {}}, {"tree": None}]}),
    read_as(pydantic.HttpUrl, "string", "https://é.example/a b"),
    read_as(pydantic.NaiveDatetime, "string number", "2030-01-31T12:00:00"),
    read_as(pydantic.PositiveInt, "number", 1, 2**63),
    read_as(pydantic.JsonValue, "null string number boolean array object", {"a": [None]}, None),
    read_as(pydantic.RootModel[list[int]], "array", [1]),
    read_as(pydantic.condecimal(gt=0, decimal_places=2), "string number", "1e2", 0.5),
    read_as(pydantic.conset(int, max_length=1), "array", [1, 1]),
    read_as(Annotated[timedelta, Field(gt=timedelta(0))], "string number", "P1DT2S"),
    read_as(pydantic.Base64Bytes, "string", "+/8A"),
    read_as(Annotated[date, Field(gt=date.min)], "string number", "2030-01-31"),
    read_as(Annotated[IPv4Address, Field()], "string number", "192.0.2.1"),
    read_as(Annotated[Point, Field()], "array object", [1], [1, "a"]),
    read_as(Annotated[Size, Field()], "string", "small", "S"),
    read_as(Annotated[float, Field(multiple_of=0.1)], "number", 0.3),
    read_as(Annotated[str, Field(pattern=r"^\d+$")], "string", "٣"),
    read_as(Annotated[str, Field(pattern=re.compile("^[a-z]+$", re.I))], "string", "EUR"),
    read_as(
        Annotated[str, Text(strip_whitespace=True, pattern="^a$", max_length=1)], "string", " a "
    ),
    read_as(Annotated[str, Field(max_length=1), BeforeValidator(str.strip)], "string", " a "),
    read_as(Annotated[str, AfterValidator(str.strip), Field(max_length=1)], "string", " a "),
    read_as(Annotated[Literal["a"], BeforeValidator(str.lower)], "string", "A"),
    read_as(dict[Annotated[str, Field(pattern=r"^\w$")], int], "object", {"é": 1}),
]


def model(name, fields, defaults):
    members = {n: (kind.hint, defaults.get(n, ...)) for n, kind in fields.items()}
    cls = pydantic.create_model(name, **members)
    return cls, cls


def pydantic_dataclass(name, fields, defaults):
    plain = Kinds(None, []).dataclass(name, fields, defaults)[0]
    cls = pydantic.dataclasses.dataclass(plain)
    return cls, cls


class PropertyTest(unittest.TestCase):
    def check(self, kind, random):
        echo = Echo(Annotated[list[kind.hint], Field()])
        echo.check_schemas(self)
        pairs = [kind.make(random) for _ in range(4)]
        values = [value for value, _ in pairs]
        arrived, structured = echo.send(self, [written for _, written in pairs])
        self.assertEqual(arrived, values)
        self.assertEqual(echo.send(self, structured["result"])[0], values)

        alone = Echo(Annotated[kind.hint, Field()])
        alone.check_schemas(self)
        self.assertEqual(alone.send(self, pairs[0][1])[0], values[0])

    def test_special_types_are_accepted_and_cross_unchanged(self):
        for kind in SPECIAL:
            with self.subTest(kind.hint):
                self.check(kind, Random(0))

    def test_so_do_types_that_are_made_of_them(self):
        leaves = [*LEAVES, *SPECIAL[:9], one_of(bytes, "string", ["é".encode()], bytes.decode)]
        for seed in range(60):
            random = Random(seed)
            kind = Kinds(random, leaves, [model, model, pydantic_dataclass]).any(1 + seed % 3)
            with self.subTest(seed=seed, hint=kind.hint):
                self.check(kind, random)


class ParameterTest(unittest.TestCase):
    def test_fields_give_defaults_aliases_and_constraints(self):
        def send(
            data: bytes,
            start: Annotated[int, Field(alias="from", ge=1)],
            pet: Cat | None,
            tags: list[str] = Field(default_factory=list, description="Labels."),  # noqa: B008
            limit: Annotated[int | None, Field(le=50)] = 10,
        ) -> str:
            """Sends.

            Args:
                limit: How many.
            """
            return f"{data} {start} {pet} {tags} {limit}"

        client = serving(send)
        schema = client.tools["tool"].input_schema
        self.assertEqual(schema["required"], ["data", "from"])
        self.assertEqual(schema["properties"]["from"], {"type": "integer", "minimum": 1})
        self.assertEqual(schema["properties"]["pet"]["type"], "object")
        self.assertEqual(schema["properties"]["tags"]["description"], "Labels.")
        self.assertEqual(schema["properties"]["limit"]["description"], "How many.")
        text = client.call("tool", data="AAE=", limit=None, pet=None, **{"from": 2}).text
        self.assertEqual(text, r"b'\x00\x01' 2 None [] None")

    def test_a_model_can_tell_null_from_absence(self):
        for sent, given in [({"bornOn": None}, {"kind", "born"}), ({}, {"kind"})]:
            self.assertEqual(received(Dog, value={"kind": "dog"} | sent).model_fields_set, given)

    def test_a_validator_says_which_field_is_wrong(self):
        class Order(BaseModel):
            count: int

            @pydantic.field_validator("count")
            @classmethod
            def is_even(cls, count):
                if count % 2:
                    raise ValueError("they come in pairs")
                return count

        problem = "Invalid arguments: value.0.count: Value error, they come in pairs"
        self.assertEqual(received(list[Order], value=[{"count": 1}]), problem)

    def test_a_validator_is_not_blamed_for_what_the_schema_refuses(self):
        stripped = Annotated[str, BeforeValidator(str.strip)]
        self.assertIn("value must be of type string", received(stripped, value=1))

    def test_a_pattern_is_left_to_the_host_only_where_it_reads_the_same(self):
        def listed(pattern):
            echo = Echo(Annotated[str, Field(pattern=pattern)])
            return echo.tool.input_schema["properties"]["value"]

        for pattern in (r"^[A-Z]{3}$", r"^(?:a|b)+\.[^/]{1,20}$"):
            self.assertEqual(listed(pattern)["pattern"], pattern)
        for pattern in (r"^\w+$", r"(?i)a", r"[[:alpha:]]", r"[a-z&&b]", r"^.{1,5000}$"):
            self.assertEqual(listed(pattern).keys(), {"type", "description"})
            self.assertIn(pattern, listed(pattern)["description"])
        self.assertIn("should match", received(Annotated[str, Field(pattern=r"\d")], value="a"))

    def test_the_sdks_own_field_holds_in_a_model(self):
        class Stay(BaseModel):
            nights: Annotated[int, toolbay.Field(ge=1, description="How long.")]

        nights = Echo(Stay).tool.input_schema["properties"]["value"]["properties"]["nights"]
        self.assertEqual(nights, {"type": "integer", "minimum": 1, "description": "How long."})
        self.assertRaises(pydantic.ValidationError, Stay, nights=0)


class ResultTest(unittest.TestCase):
    def test_what_a_model_writes_fits_its_schema(self):
        class Event(BaseModel):
            model_config = ConfigDict(extra="forbid")

            at: datetime
            code: Annotated[str, Text(pattern="^[a-z]$", to_upper=True)]
            key: pydantic.SecretStr
            size: int = Field(0, ge=1, serialization_alias="bytes")

            @pydantic.field_serializer("at")
            def as_year(self, at):
                return at.year

            @pydantic.computed_field
            def loud(self) -> bool:
                return True

        echo = Echo(Event)
        echo.check_schemas(self)
        structured = echo.send(self, {"at": "2030-01-31T12:00:00", "code": "a", "key": "k"})[1]
        expected = {"at": 2030, "code": "A", "key": "**********", "bytes": 0, "loud": True}
        self.assertEqual(structured, expected)

    def test_a_subclass_shows_only_the_fields_of_the_declared_model(self):
        class Chipped(Cat):
            chip: str

        structured = returned(Chipped(kind="cat", chip="secret"), Cat).structured
        self.assertEqual(structured, {"kind": "cat", "lives": 9})

    def test_nan_is_an_error_and_never_null(self):
        for hint in (float, Any, dict[str, Any]):
            holder = pydantic.create_model("Holder", value=(hint, ...))
            value = holder(value={"a": math.nan} if hint == dict[str, Any] else math.inf)
            for declared in (holder, Any):
                self.assertIn("NaN or an infinity", returned(value, declared).text)

    def test_a_model_is_data_everywhere(self):
        dog = Dog(kind="dog", bornOn=date(2030, 1, 31))
        written = {"kind": "dog", "bornOn": "2030-01-31"}
        self.assertEqual(returned({"pet": dog}).structured, {"pet": written})
        store.plugin.set("pets", [dog])
        self.assertEqual(store.plugin.get("pets", into=list[Dog]), [dog])

    def test_a_dataclass_may_hold_a_model(self):
        @dataclasses.dataclass
        class Home:
            pet: Cat

        arrived = Echo(Home).send(self, {"pet": {"kind": "cat"}})[0]
        self.assertEqual(arrived, Home(Cat(kind="cat")))


class FormTest(unittest.TestCase):
    def test_a_model_is_a_flat_form(self):
        class Booking(BaseModel):
            size: Size
            price: Decimal
            note: str | None = Field(None, title="A note")

        plugin = Plugin()
        plugin.tool(lambda: ask.form("booking", "?", Booking).accepted(), name="book")
        client = Client(plugin)
        client.accept("booking", size="small", price="1.50")
        booked = {"size": "small", "price": "1.50", "note": None}
        self.assertEqual(client.call("book").structured, booked)
        properties = {
            "size": {"type": "string", "enum": ["small"]},
            "price": {"type": "string", "title": "Price"},
            "note": {"type": "string", "title": "A note"},
        }
        schema = {"type": "object", "properties": properties, "required": ["size", "price"]}
        self.assertEqual(client.asked[0][0].params["requestedSchema"], schema)
