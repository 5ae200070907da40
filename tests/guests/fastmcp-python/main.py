"""A bookshop. Without `toolbay.` in its imports, this same file runs under FastMCP."""

import asyncio
import os
from datetime import date
from typing import Annotated, Literal

import httpx
from mcp_types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult, TextContent
from pydantic import BaseModel, Field, field_validator
from toolbay.fastmcp import Context, FastMCP
from toolbay.fastmcp.exceptions import ToolError
from toolbay.fastmcp.prompts import Message
from toolbay.fastmcp.tools import ToolResult
from toolbay.fastmcp.utilities.types import File, Image

mcp = FastMCP("Bookshop", instructions="Look a book up before you order it.")


class Book(BaseModel):
    """A book in the catalog."""

    isbn: str
    title: str
    price: float
    published: date | None = None


class Line(BaseModel):
    isbn: str = Field(description="With or without hyphens.")
    copies: int = Field(default=1, ge=1, le=10)

    @field_validator("isbn")
    @classmethod
    def without_hyphens(cls, isbn: str) -> str:
        return isbn.replace("-", "")


class Delivery(BaseModel):
    name: str = Field(description="Who gets the parcel.")
    speed: Literal["standard", "express"] = "standard"


async def fetch_book(client: httpx.AsyncClient, isbn: str) -> Book:
    response = await client.get(f"{os.environ['CATALOG_URL']}/books/{isbn}")
    if response.status_code == 404:
        raise ToolError(f"There is no book {isbn}.")
    return Book.model_validate(response.raise_for_status().json())


@mcp.tool(annotations={"readOnlyHint": True}, tags={"catalog"})
async def look_up(isbn: str, ctx: Context) -> Book:
    """Finds a book in the catalog.

    Args:
        isbn: The book's number.

    Returns:
        The book.
    """
    await ctx.debug(f"Looking for {isbn}", extra={"isbn": isbn})
    async with httpx.AsyncClient() as client:
        return await fetch_book(client, isbn)


@mcp.tool(title="Order books", annotations={"destructiveHint": False})
async def order(lines: list[Line], ctx: Context) -> dict:
    """Prices some books, and asks where they should go."""
    await ctx.info("Pricing the order")
    await ctx.report_progress(0, 2)
    async with httpx.AsyncClient() as client:
        books = await asyncio.gather(*(fetch_book(client, line.isbn) for line in lines))
    total = sum(book.price * line.copies for book, line in zip(books, lines, strict=True))
    await ctx.report_progress(1, 2, "Priced")

    delivery = await ctx.elicit(f"That makes {total:.2f}. Where to?", Delivery)
    if delivery.action != "accept":
        await ctx.warning(f"The customer chose to {delivery.action}")
        return {"total": total, "to": None}
    wrapping = await ctx.elicit("How shall we wrap it?", ["plain", "gift"])
    await ctx.report_progress(2, 2, "Ordered")
    await ctx.info("Ordered")
    return {"total": total, "to": delivery.data, "wrapping": wrapping.data}


@mcp.tool(annotations={"destructiveHint": True})
def cancel_order(number: int, ctx: Context) -> str | InputRequiredResult:
    """Cancels an order, after asking why."""
    if ctx.input_responses is None:
        schema = {"type": "object", "properties": {"why": {"type": "string"}}}
        form = ElicitRequestFormParams(message="Why?", requested_schema=schema)
        questions = {"reason": ElicitRequest(params=form)}
        return InputRequiredResult(input_requests=questions, request_state=f"order {number}")
    return f"Cancelled {ctx.request_state}: {ctx.input_responses['reason'].content['why']}"


@mcp.tool("discount", annotations={"readOnlyHint": True})
def discounted(
    price: float,
    percent: Annotated[int | None, Field(ge=0, le=100, description="Null for none.")] = 10,
    parts: int = Field(1, description="How many people share the price."),
) -> list[float]:
    """Takes a discount off a price, and splits what is left."""
    return [price * (100 - (percent or 0)) / 100 / parts] * parts


@mcp.tool(annotations={"readOnlyHint": True})
def leaflet() -> list:
    """Returns the shop's leaflet."""
    logo = Image(data=b"\x89PNG", format="png")
    prices = File(data=b"isbn,price\n", format="csv", name="prices")
    return ["Welcome", logo, prices, TextContent(type="text", text="Goodbye")]


@mcp.tool(annotations={"readOnlyHint": True})
async def opening_hours(ctx: Context) -> ToolResult:
    """Says when the shop is open."""
    hours = (await ctx.read_resource("shop://hours")).contents[0].content
    return ToolResult(content=hours, structured_content={"open": True}, meta={"source": "sign"})


@mcp.resource("shop://hours", mime_type="application/json", annotations={"priority": 0.5})
def hours() -> dict:
    """When the shop is open."""
    return {"weekdays": "9 to 18", "sunday": None}


@mcp.resource("shop://shelves/{path*}{?depth}")
async def shelf(path: str, depth: int = 1) -> str:
    """The way to a shelf."""
    return " > ".join(path.split("/")[:depth])


@mcp.prompt
def recommend(topic: str, count: int = 3) -> list[Message]:
    """Asks for books on a topic.

    Args:
        topic: What they should be about.
    """
    return [Message(f"Name {count + 1} books on {topic}."), Message("Gladly.", role="assistant")]


if __name__ == "__main__":
    mcp.run()
