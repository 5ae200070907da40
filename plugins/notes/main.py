"""Lasting notes, private to each caller."""

import re
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote

from toolbay import Field, NotFound, Plugin, Resource, ask, notify, store

plugin = Plugin(
    instructions="Notes last from one conversation to the next. Save what the user wants "
    "remembered, and search the notes before asking the user for something a second time."
)

PREFIX = "note/"
MOST_MATCHES = 20
EXCERPT_RADIUS = 80

# A character takes up to four bytes, and a key of the store up to 1,024.
Title = Annotated[str, "The note's title.", Field(min_length=1, max_length=200)]


@dataclass
class Match:
    title: str
    excerpt: str


@dataclass
class Matches:
    """The best matches first.

    Attributes:
        total: How many notes match, which may be more than are shown.
    """

    matches: list[Match]
    total: int


def uri(title: str) -> str:
    return f"notes://notes/{quote(title, safe='')}"


@plugin.tool(title="Save a note", destructive=True, idempotent=True, open_world=False)
def save_note(title: Title, text: str) -> str:
    """Saves a note, in place of any note with the same title.

    Args:
        text: The whole note, in Markdown.
    """
    is_new = PREFIX + title not in store.caller
    store.caller.set(PREFIX + title, text)
    notify.resource_updated(uri(title))
    if is_new:
        notify.list_changed("resources")
    return f'{"Saved" if is_new else "Replaced"} "{title}".'


@plugin.tool(title="Read a note", read_only=True, open_world=False)
def read_note(title: Title) -> str:
    """Returns the text of a note."""
    text = store.caller.get(PREFIX + title, into=str)
    if text is None:
        raise NotFound(f'There is no note "{title}". list_notes gives the titles.')
    return text


@plugin.tool(title="List notes", read_only=True, open_world=False)
def list_notes() -> list[str]:
    """Lists the title of every note."""
    return [key.removeprefix(PREFIX) for key in store.caller.keys(PREFIX)]


@plugin.tool(title="Search notes", read_only=True, open_world=False)
def search_notes(query: Annotated[str, Field(min_length=1, max_length=500)]) -> Matches:
    """Finds the notes that hold every word of the query, in their title or their text.

    Args:
        query: Words, or parts of words. Case does not matter.
    """
    words = [re.compile(re.escape(word), re.IGNORECASE) for word in query.split()]
    ranked = []
    for title in list_notes():
        text = store.caller.get(PREFIX + title, into=str)
        if text is not None and all(word.search(title) or word.search(text) for word in words):
            in_title = sum(1 for word in words if word.search(title))
            ranked.append((in_title, Match(title, excerpt(text, words))))
    ranked.sort(key=lambda entry: -entry[0])
    return Matches([match for _, match in ranked[:MOST_MATCHES]], len(ranked))


def excerpt(text: str, words: list[re.Pattern[str]]) -> str:
    """The text around the first word that it holds, on one line."""
    middle = min((found.start() for word in words if (found := word.search(text))), default=0)
    start = max(middle - EXCERPT_RADIUS, 0)
    end = start + 2 * EXCERPT_RADIUS
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))


@plugin.tool(title="Delete a note", destructive=True, idempotent=True, open_world=False)
def delete_note(title: Title) -> str:
    """Deletes a note for good, after asking the user to confirm."""
    read_note(title)
    if not ask.confirm("delete", f'Delete the note "{title}"?'):
        return f'Kept "{title}": the user did not confirm.'
    store.caller.delete(PREFIX + title)
    notify.resource_updated(uri(title))
    notify.list_changed("resources")
    return f'Deleted "{title}".'


@plugin.resource("notes://notes/{title}", mime_type="text/markdown")
def note(title: Title) -> str:
    """A saved note."""
    return read_note(title)


@plugin.lister(note)
def every_note() -> list[Resource]:
    return [Resource(uri(title), title, mime_type="text/markdown") for title in list_notes()]


@plugin.completer(note, "title")
def complete_title(typed: str) -> list[str]:
    return [title for title in list_notes() if title.casefold().startswith(typed.casefold())]
