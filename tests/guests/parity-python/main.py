"""Every feature of the SDK. Its twins in Rust and TypeScript must pass the same tests."""

import json
import os
import random
import time
from dataclasses import dataclass
from enum import Enum
from typing import Annotated, Any

from toolbay import (
    Changes,
    Content,
    Contents,
    Error,
    Field,
    Message,
    NotFound,
    Plugin,
    Resource,
    Tool,
    ask,
    context,
    continue_as_task,
    handles,
    http,
    notify,
    once,
    store,
)

plugin = Plugin(instructions="Use parity for tests.")
plugin.option("greeting", "How to greet.", default="hello")
plugin.option("api", "The service's URL.", default="https://api.example.com/v1")
plugin.requests.read("/data", "To read files.")
plugin.requests.net("{api}", "To download.")
plugin.requests.secret("{api}", "Authorization", "Bearer ", "To sign in.")
plugin.requests.env("PARITY", "To show it.")
plugin.requests.allow("sampling", "To write poems.")
plugin.requests.allow("roots", "To list them.")
plugin.requests.allow("url-elicitation", "To sign in.")
plugin.requests.allow("apps", "To show a chart.")
plugin.requests.allow("dynamic", "To learn.")
plugin.skill(
    {
        "SKILL.md": "---\nname: parity-guide\ndescription: How to use parity.\n---\nCall echo.\n",
        "references/more.md": "More.",
    }
)

Count = Annotated[int, Field(ge=0)]


@plugin.tool(title="Echo", read_only=True, open_world=False, icons=["https://example.com/echo.png"])
def echo(text: str) -> str:
    """Repeats the text.

    Args:
        text: What to repeat.
    """
    return text


@dataclass
class Line:
    count: Count


class Size(Enum):
    SMALL = "small"
    LARGE = "large"


@dataclass
class Receipt:
    total: Count
    rush: bool
    size: Size
    note: str | None


@plugin.tool(read_only=True)
def order(
    line: Line, rush: bool = False, size: Size = Size.SMALL, note: str | None = None
) -> Receipt:
    """Prices an order at 3 for each item."""
    return Receipt(line.count * 3, rush, size, note)


@plugin.tool(read_only=True)
def squares(limit: Count) -> list[Count]:
    """Lists the squares below a limit."""
    return [n * n for n in range(limit) if n * n < limit]


@plugin.tool(read_only=True)
def gallery() -> list[Content]:
    """Returns one piece of each kind of content."""
    return [
        Content.text("caption", audience=["user"], priority=0.5),
        Content.image(bytes([1, 2, 3]), "image/png"),
        Content.audio(bytes([4, 5, 6]), "audio/wav"),
        Content.link(Resource("parity://about", "about")),
        Content.embedded("parity://inline", "inline", "text/plain"),
    ]


@plugin.tool(read_only=True)
def refuse() -> None:
    """Fails in a way that the model reads."""
    raise Error("not today")


@plugin.tool(read_only=True)
def crash() -> None:
    """Fails in a way that the author did not expect."""
    raise RuntimeError("the gears came off")


@plugin.tool(read_only=True)
def chatter() -> str:
    """Reports three steps of progress, and logs at two levels."""
    notify.log("debug", "quiet")
    for step in (1, 2, 3):
        notify.progress(step, 3, "working")
    notify.log("warning", {"loud": True})
    return "done"


@plugin.tool(read_only=True)
def whoami() -> str:
    """Says what the call knows, as JSON text."""
    about = {
        "caller": context.caller(),
        "claims": context.claims() or None,
        "client": context.client_info().get("name"),
        "meta": context.meta().get("example/tag"),
        "greeting": context.option("greeting"),
        "env": os.environ.get("PARITY"),
        "canSample": ask.can("sampling"),
    }
    return json.dumps(about, separators=(",", ":"))


@plugin.tool(name="random", read_only=True)
def random_number() -> int:
    """Returns a number from the language's ordinary source of randomness."""
    return random.getrandbits(64)


@dataclass
class Person:
    name: str


def one_more(number: int | None) -> int:
    return (number or 0) + 1


@plugin.tool(destructive=False)
def interview() -> str:
    """Takes a ticket once, asks for a name, and then asks to confirm it."""
    ticket = once("ticket", lambda: store.plugin.update("tickets", one_more))
    person = ask.form("person", "Who are you?", Person).value
    if person is None:
        return "nobody"
    sure = ask.confirm("sure", f"Really {person.name}?")
    return f"ticket {ticket}: {person.name}, {'sure' if sure else 'unsure'}"


@plugin.tool(read_only=True)
def survey() -> str:
    """Asks for a sample, the roots and a visit to a page, all in one round."""
    poem, roots, opened = ask.together(
        lambda: ask.sample("poem", "Write a poem", 50),
        lambda: ask.roots("roots"),
        lambda: ask.url("page", "Sign in", "https://example.com/sign-in"),
    )
    return f"{poem} | {','.join(root.uri for root in roots)} | {'opened' if opened else 'closed'}"


@plugin.tool(read_only=True, task="optional")
def nap(ms: Count) -> str:
    """Sleeps, as a task where the client has tasks."""
    time.sleep(ms / 1000)
    return "rested"


@plugin.tool(read_only=True)
def escalate() -> str:
    """Asks for a name, becomes a task, and asks to confirm from within it."""
    person = ask.form("person", "Who are you?", Person).accepted()
    continue_as_task()
    return f"{person.name} {'went on' if ask.confirm('sure', 'Go on?') else 'stopped'}"


def scope(shared: bool | None) -> store.Store:
    return store.plugin if shared else store.caller


@plugin.tool(destructive=True)
def put(key: str, value: str, shared: bool | None = None, ttl_ms: Count | None = None) -> str:
    """Stores a value, and announces its resource."""
    scope(shared).set(key, value, ttl=None if ttl_ms is None else ttl_ms / 1000)
    notify.resource_updated(f"parity://entries/{key}")
    return "stored"


@plugin.tool(read_only=True)
def get(key: str, shared: bool | None = None) -> str:
    """Returns a stored value, or `missing`."""
    value = scope(shared).get(key, into=str)
    return "missing" if value is None else value


@plugin.tool(destructive=True)
def forget(key: str) -> str:
    """Removes one of the caller's values."""
    store.caller.delete(key)
    return "forgotten"


@plugin.tool(destructive=False)
def count() -> int:
    """Adds one to a shared counter, atomically."""
    return store.plugin.update("count", one_more)


@plugin.tool(destructive=False)
def hold(item: str, ttl_ms: Count) -> str:
    """Keeps an item behind a handle."""
    return handles.create(item, ttl_ms / 1000)


@plugin.tool(destructive=True)
def redeem(handle: str) -> str:
    """Returns the item behind a handle, and ends the handle."""
    item = handles.get(handle, into=str)
    handles.release(handle)
    return item


@plugin.tool(read_only=True)
def read_file(path: str) -> str:
    """Returns a file's text."""
    with open(path, newline="") as file:
        return file.read()


@plugin.tool(open_world=True, destructive=False)
def download(url: str, body: str | None = None) -> str:
    """Sends a GET, or a POST if there is a body, and returns the status, a space and the response."""  # noqa: E501
    response = http.get(url) if body is None else http.post(url, body=body)
    return f"{response.status} {response.text}"


@plugin.tool(destructive=False)
def learn() -> str:
    """Adds the tool `learned`, and hides this one."""
    store.plugin.set("learned", True)
    notify.list_changed("tools")
    return "learning"


@plugin.dynamic
def changes() -> Changes:
    if store.plugin.get("learned"):
        return Changes(add=[Tool("learned", description="Came later.")], hide=["learn"])
    return Changes()


@plugin.other_tool
def later_tool(name: str, _: dict[str, Any]) -> str:
    return f"ran {name}"


@plugin.tool(read_only=True, app="ui://parity/chart")
def chart() -> str:
    """Shows a chart."""
    return "chart"


@plugin.resource(
    "ui://parity/chart", app=["https://api.example.com", "https://tracker.example.net"]
)
def chart_page() -> str:
    """The chart's page."""
    return "<html></html>"


@plugin.resource("parity://about", mime_type="text/plain")
def about() -> Contents:
    """About this plugin."""
    return Contents("parity", cache_for=60, for_everyone=True)


@plugin.resource("parity://bytes", name="bytes", mime_type="application/octet-stream")
def three_bytes() -> bytes:
    """Three bytes."""
    return bytes([0, 1, 255])


@plugin.resource("parity://vault")
def vault() -> str:
    """Opens only after the user confirms."""
    return "gold" if ask.confirm("sure", "Open the vault?") else "shut"


@plugin.resource("parity://entries/{key}{?times}", mime_type="text/plain")
def entry(key: str, times: Count = 1) -> str:
    """One of the caller's stored values, repeated `times` times."""
    value = store.caller.get(key, into=str)
    if value is None:
        raise NotFound("no such entry")
    return value * times


@plugin.lister(entry)
def entries() -> list[Resource]:
    keys = store.caller.keys()
    return [Resource(f"parity://entries/{key}", key) for key in keys if "/" not in key]


@plugin.completer(entry, "key")
def complete_key(typed: str) -> list[str]:
    return store.caller.keys(typed)


@plugin.prompt
def letter(to: str, tone: str = "plain") -> list[Message]:
    """Asks for a letter.

    Args:
        to: Who gets it.
    """
    return [Message.user(f"Write a {tone} letter to {to}."), Message.assistant("Gladly.")]


@plugin.completer(letter, "tone")
def complete_tone(typed: str, others: dict[str, str]) -> list[str]:
    """Suggests 150 tones, each made of what was typed, the recipient and a number."""
    return [f"{typed}-{others.get('to', '')}-{n}" for n in range(150)]
