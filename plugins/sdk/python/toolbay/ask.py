"""Asking the client: the user, their model, or their workspace.

Each function returns the answer if the client has given it. If not, the call pauses; the host
asks, and **runs your function again from its top**. Wrap what must not happen twice in `once`.

The `key` names the question, and must be the same on every run.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar, cast, overload

from . import _hints, _host, _json, _loaders, _schema
from ._errors import Error
from ._host import InputKind
from ._rounds import Question, Waiting

T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")


@dataclass
class Answer(Generic[T]):
    """What the user did with a form. `value` is `None` unless they accepted it."""

    action: Literal["accept", "decline", "cancel"]
    value: T | None = None

    def accepted(self) -> T:
        """The user's input. If there is none, raises an `Error` that tells the model so."""
        if self.action != "accept":
            raise Error("The user declined." if self.action == "decline" else "The user cancelled.")
        return cast(T, self.value)


@dataclass
class Root:
    """A folder of the client's workspace. Knowing of it grants no access to it."""

    uri: str
    name: str | None = None


_load_action = _loaders.of(Literal["accept", "decline", "cancel"])
_load_roots = _loaders.of(list[Root])
_load_object = _loaders.of(dict[str, Any])


def can(kind: InputKind) -> bool:
    """Whether the client can answer, and the operator allows, this kind of question.

    Asking regardless ends the call with an error that says what is missing.
    """
    return _host.current.can_ask(kind)


def _request(
    key: str, kind: InputKind, params: Callable[[], dict[str, Any]], read: Callable[[Any], T]
) -> T:
    """An answer that does not have the expected shape counts as none, and is asked for again."""
    answer = _host.current.answer(key)
    if answer is not None:
        try:
            return read(_load_object(_json.loads(answer)))
        except (_loaders.Mismatch, KeyError):
            pass
    raise Waiting([Question(key, kind, params())])


@overload
def form(key: str, message: str, fields: type[T]) -> Answer[T]: ...
@overload
def form(key: str, message: str, fields: Mapping[str, Any]) -> Answer[dict[str, Any]]: ...
def form(key: str, message: str, fields: Any) -> Answer[Any]:
    """Asks the user to fill in a dataclass, a `TypedDict`, a Pydantic model or a JSON Schema.

    Clients show fields that are strings, numbers, booleans and enums.
    """
    if isinstance(fields, Mapping):
        return _form(key, message, lambda: fields, _load_object)
    if not _hints.is_record(fields):
        raise TypeError(f"a form is a dataclass, a TypedDict, a model or a schema, not {fields!r}")
    return _form(key, message, lambda: _schema.of_form(fields), lambda v: _loaders.of(fields)(v))


def _form(
    key: str, message: str, schema: Callable[[], Mapping[str, Any]], load: Callable[[Any], T]
) -> Answer[T]:
    def read(answer: dict[str, Any]) -> Answer[T]:
        action = _load_action(answer["action"])
        return Answer(action, load(answer.get("content") or {}) if action == "accept" else None)

    return _request(key, "form", lambda: {"message": message, "requestedSchema": schema()}, read)


def confirm(key: str, message: str) -> bool:
    """Asks the user for a yes or a no."""
    properties = {"confirm": {"type": "boolean", "title": "Confirm"}}
    schema = {"type": "object", "properties": properties, "required": ["confirm"]}
    return (form(key, message, schema).value or {}).get("confirm") is True


def url(key: str, message: str, url: str) -> bool:
    """Asks the user to open a page, and says whether they agreed to. Needs `url-elicitation`."""
    params = {"message": message, "url": url}
    return _request(key, "url", lambda: params, lambda answer: bool(answer["action"] == "accept"))


def sample(key: str, prompt: str, max_tokens: int) -> str:
    """Asks the client's model for text. Needs `sampling`."""
    message = {"role": "user", "content": {"type": "text", "text": prompt}}
    return _text_of(sample_with(key, {"messages": [message], "maxTokens": max_tokens}))


def _text_of(sampled: dict[str, Any]) -> str:
    content = sampled["content"]
    blocks = content if isinstance(content, list) else [content]
    texts = (block.get("text") for block in blocks if isinstance(block, dict))
    return "".join(text for text in texts if isinstance(text, str))


def sample_with(key: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """Like `sample`, with all the parameters and the whole result of `sampling/createMessage`."""

    def read(answer: dict[str, Any]) -> dict[str, Any]:
        if "content" not in answer:
            raise KeyError("content")
        return answer

    return _request(key, "sampling", lambda: dict(params), read)


def roots(key: str) -> list[Root]:
    """Asks for the client's workspace folders. Needs `roots`."""
    return _request(key, "roots", dict, lambda answer: list(_load_roots(answer["roots"])))


@overload
def together(a: Callable[[], T], b: Callable[[], U], /) -> tuple[T, U]: ...
@overload
def together(a: Callable[[], T], b: Callable[[], U], c: Callable[[], V], /) -> tuple[T, U, V]: ...
@overload
def together(*askers: Callable[[], Any]) -> tuple[Any, ...]: ...
def together(*askers: Callable[[], Any]) -> tuple[Any, ...]:
    """Asks several things in one round: `together(lambda: roots("r"), lambda: confirm(...))`."""
    answers, questions = [], []
    for asker in askers:
        try:
            answers.append(asker())
        except Waiting as waiting:
            questions += waiting.questions
    if questions:
        raise Waiting(questions)
    return tuple(answers)
