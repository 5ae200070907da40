"""The forms of `Context.elicit`, and their answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import pydantic

from .. import _hints, _json, _pydantic, _schema
from .._shapes import Schema

T = TypeVar("T")


@dataclass
class AcceptedElicitation(Generic[T]):
    data: T
    action: Literal["accept"] = "accept"


@dataclass
class DeclinedElicitation:
    action: Literal["decline"] = "decline"


@dataclass
class CancelledElicitation:
    action: Literal["cancel"] = "cancel"


def form(
    response_type: Any, title: str | None, description: str | None
) -> tuple[Schema, Callable[[Any], Any]]:
    """The schema of the form, and the function that reads what the user filled in."""
    if response_type is None:
        raise TypeError("`elicit` needs a `response_type`. To ask for a yes or a no, give `bool`.")
    if _hints.is_record(response_type):
        schema = _schema.checked_form(response_type.__name__, _pydantic.form_schema(response_type))
        return schema, _pydantic.loader(response_type)

    # Anything else is the one field of its form.
    hint, field = _choices(response_type)
    wrapper = pydantic.create_model("Form", value=(hint, ...))
    schema = _schema.checked_form("response_type", _pydantic.form_schema(wrapper))
    field = field or schema["properties"]["value"]
    schema["properties"]["value"] = field | _json.present(title=title, description=description)
    load = _pydantic.loader(wrapper)
    return schema, lambda content: load(content).value


def _choices(shorthand: Any) -> tuple[Any, Schema | None]:
    """The type that a list or a dict of choices stands for, and their schema if they have titles.

    Choices inside a further list mean that the user may pick several.
    """
    if not isinstance(shorthand, (list, dict)):
        return shorthand, None
    is_several = isinstance(shorthand, list) and any(isinstance(c, (list, dict)) for c in shorthand)
    choices = shorthand[0] if is_several else shorthand
    if not choices:
        raise ValueError("`elicit` needs at least one choice")
    hint: Any = Literal[tuple(choices)]
    field: Schema | None = None
    if isinstance(choices, dict):
        titled = [{"const": c, "title": about.get("title", c)} for c, about in choices.items()]
        field = {"type": "string", "oneOf": titled}
        if is_several:
            field = {"type": "array", "items": {"anyOf": titled}}
    return list[hint] if is_several else hint, field
