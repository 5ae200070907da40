"""Imports that happen after the build, and calls of other plugins."""

from typing import Any

from toolbay import Error, Plugin, calls

plugin = Plugin()


@plugin.tool(read_only=True)
def late_imports() -> str:
    """Uses the standard library, a dependency and a module of its own."""
    import csv

    import inflection

    from late.shout import shout

    [[count, thing]] = csv.reader(['3,"wooden box"'])
    return shout(f"{count} {inflection.pluralize(thing)}")


@plugin.tool(read_only=True)
def unforeseen_imports() -> str:
    """Uses what no reading of the source would find: a computed module, codecs and data."""
    from importlib import import_module, metadata, resources

    parts = [
        import_module("FRACTIONS".lower()).Fraction(2, 4),
        b"\x80".decode("cp1252"),
        "あ".encode("shift_jis").hex(),
        metadata.version("inflection"),
        resources.files("late").joinpath("data.txt").read_text().strip(),
    ]
    return " ".join(map(str, parts))


@plugin.tool(read_only=True)
def random_values() -> str:
    """Returns a value from each of `random`, `secrets` and `uuid`, between spaces."""
    import random
    import secrets
    import uuid

    return f"{random.random()} {secrets.token_hex()} {uuid.uuid4()}"


@plugin.tool(read_only=True)
def unforeseen_fetch(url: str) -> str:
    """Fetches a URL with libraries that have to be adapted in the call."""
    from importlib import import_module

    asyncio, request = map(import_module, ["asyncio", "urllib.request"])
    with asyncio.run(asyncio.to_thread(request.urlopen, url)) as response:
        return response.read().decode()


@plugin.tool(read_only=True)
def relay(tool: str, arguments: dict[str, Any]) -> str:
    """Calls a tool, and returns its text."""
    result = calls.call(tool, arguments)
    if result.is_error:
        raise Error(f"{tool} failed: {result.text}")
    return result.text


@plugin.tool(read_only=True)
def relay_all(tool: str, each: list[dict[str, Any]]) -> str:
    """Calls a tool once for each of the arguments, side by side, and joins the texts."""
    return " ".join(result.text for result in calls.call_all((tool, one) for one in each))


@plugin.tool(read_only=True)
def find(words: str) -> str:
    """Returns the names of the tools that it may call, between spaces."""
    return " ".join(tool["name"] for tool in calls.find(words, 100))
