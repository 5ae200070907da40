"""What has no twin in the other languages: Python's own types, `async`, and Pydantic."""

import asyncio
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal, NotRequired, TypedDict

from pydantic import BaseModel, BeforeValidator, Field, HttpUrl, StringConstraints
from toolbay import Plugin, Resource, ask, once, store


class Patch(TypedDict):
    due: NotRequired[date | None]


@dataclass
class Row:
    note: str | None = None


class Card(BaseModel):
    kind: Literal["card"]
    digits: str = Field(pattern=r"^\d{4}$")


class Cash(BaseModel):
    kind: Literal["cash"]


class Order(BaseModel):
    currency: Annotated[str, Field(pattern="^[A-Z]{3}$"), BeforeValidator(str.upper)]
    label: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2)] = ""
    price: Decimal = Field(gt=0, alias="unitPrice")
    payment: Card | Cash = Field(discriminator="kind")
    page: HttpUrl | None = None
    parts: "list[Order]" = []


class Guest(BaseModel):
    name: str = Field(min_length=1)
    age: int | None = None


def patch(value: Patch) -> Patch:
    """Returns a record whose key may be missing, or null."""
    return value


def rows(value: dict[str, Row]) -> dict[str, Row]:
    """Returns records that are the values of a map."""
    return value


def naive() -> list[datetime]:
    """Returns a time that has no offset."""
    return [datetime(2030, 1, 31, 12)]


def order(value: Order) -> Order:
    """Returns a model."""
    return value


async def take_ticket() -> int:
    await asyncio.sleep(0.01)
    return store.plugin.update("tickets", lambda number: (number or 0) + 1)


async def party() -> str:
    """Takes one ticket while it asks for two guests."""

    async def guest(key: str, delay: float) -> str:
        await asyncio.sleep(delay)
        return ask.form(key, "Who is coming?", Guest).accepted().name

    async with asyncio.TaskGroup() as group:
        ticket = group.create_task(once("ticket", take_ticket))
        guests = [group.create_task(guest(f"guest{n}", n / 100)) for n in range(2)]
    return f"{ticket.result()}: {', '.join(task.result() for task in guests)}"


async def starred(path: str) -> str:
    """Its own path, from a template that is written as FastMCP's are."""
    return path


async def starred_paths() -> list[Resource]:
    return [Resource("values://starred/a/b", "b")]


async def complete_path(typed: str) -> list[str]:
    return [f"{typed}/b"]


def add_to(plugin: Plugin) -> None:
    for function in (patch, rows, naive, order, party):
        plugin.tool(function, read_only=True)
    plugin.resource("values://starred/{path*}")(starred)
    plugin.lister(starred)(starred_paths)
    plugin.completer(starred, "path")(complete_path)
