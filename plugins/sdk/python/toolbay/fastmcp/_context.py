"""The `ctx` of a handler."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

import pydantic_core

from .. import _json, ask, context, notify, store
from .._host import Level
from . import _elicitation, _input_required
from ._elicitation import AcceptedElicitation, CancelledElicitation, DeclinedElicitation
from ._errors import refusal
from ._replay import Replay
from ._results import ResourceResult

if TYPE_CHECKING:
    from ._server import FastMCP

_STATE_PREFIX = "toolbay/fastmcp/"
_STATE_SECONDS = 24 * 60 * 60

current: ContextVar["Context"] = ContextVar("context")


@dataclass
class SamplingResult:
    """What the client's model wrote."""

    text: str


class Context:
    """The running call. A parameter of this type is given one, and is not listed."""

    def __init__(self, fastmcp: "FastMCP") -> None:
        self._fastmcp = fastmcp
        self._replay = Replay()
        self._unstored: dict[str, Any] = {}

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            raise AttributeError(refusal(name, "Context."))

    @property
    def fastmcp(self) -> "FastMCP":
        return self._fastmcp

    @property
    def client_id(self) -> str | None:
        """What the client calls itself in the request's `_meta`. Nothing has verified it."""
        return context.meta().get("client_id")

    @property
    def input_responses(self) -> Any:
        """The answers to the `InputRequiredResult` that the handler last returned."""
        return _input_required.responses()

    @property
    def request_state(self) -> str | None:
        """The state of the `InputRequiredResult` that the handler last returned."""
        return _input_required.state()

    async def report_progress(
        self, progress: float, total: float | None = None, message: str | None = None
    ) -> None:
        if self._replay.is_new_progress(progress):
            notify.progress(progress, total, message)

    async def log(
        self,
        message: str,
        level: Level | None = None,
        logger_name: str | None = None,
        extra: Mapping[str, Any] | None = None,
    ) -> None:
        """Sends a message to the client's log. The host names the plugin as its logger."""
        data = pydantic_core.to_jsonable_python({"msg": message, "extra": extra}, fallback=str)
        if self._replay.is_new_log([level, data]):
            notify.log(level or "info", data)

    async def debug(self, message: str, logger_name: str | None = None, extra: Any = None) -> None:
        await self.log(message, "debug", logger_name, extra)

    async def info(self, message: str, logger_name: str | None = None, extra: Any = None) -> None:
        await self.log(message, "info", logger_name, extra)

    async def warning(
        self, message: str, logger_name: str | None = None, extra: Any = None
    ) -> None:
        await self.log(message, "warning", logger_name, extra)

    async def error(self, message: str, logger_name: str | None = None, extra: Any = None) -> None:
        await self.log(message, "error", logger_name, extra)

    async def elicit(
        self,
        message: str,
        response_type: Any,
        *,
        response_title: str | None = None,
        response_description: str | None = None,
    ) -> AcceptedElicitation[Any] | DeclinedElicitation | CancelledElicitation:
        """Asks the user. The handler then **runs again from its top**, and gets the answer here."""
        schema, load = _elicitation.form(response_type, response_title, response_description)
        key = self._replay.key([message, schema], message)
        answer = ask._form(key, message, lambda: schema, load)
        if answer.action == "accept":
            return AcceptedElicitation(answer.value)
        return DeclinedElicitation() if answer.action == "decline" else CancelledElicitation()

    async def sample(
        self,
        messages: str | Sequence[str],
        *,
        system_prompt: str | None = None,
        temperature: float | None = None,
        max_tokens: int = 512,
    ) -> SamplingResult:
        """Asks the client's model for text. Needs the grant `sampling`."""
        texts = [messages] if isinstance(messages, str) else messages
        params = _json.present(
            messages=[{"role": "user", "content": {"type": "text", "text": t}} for t in texts],
            systemPrompt=system_prompt,
            temperature=temperature,
            maxTokens=max_tokens,
        )
        key = self._replay.key(params, " ".join(texts))
        return SamplingResult(ask._text_of(ask.sample_with(key, params)))

    async def list_roots(self) -> list[ask.Root]:
        """Asks for the client's workspace folders. Needs the grant `roots`."""
        return ask.roots("roots")

    async def read_resource(self, uri: object) -> ResourceResult:
        """Reads one of this server's own resources."""
        return await self._fastmcp.read_resource(str(uri))

    async def set_state(self, key: str, value: Any, *, serializable: bool = True) -> None:
        """Keeps a value for the caller for a day or, if it is not serializable, for this round."""
        if not serializable:
            self._unstored[key] = value
            return
        self._unstored.pop(key, None)
        store.caller.set(_STATE_PREFIX + key, value, ttl=_STATE_SECONDS)

    async def get_state(self, key: str) -> Any:
        if key in self._unstored:
            return self._unstored[key]
        return store.caller.get(_STATE_PREFIX + key)

    async def delete_state(self, key: str) -> None:
        self._unstored.pop(key, None)
        store.caller.delete(_STATE_PREFIX + key)


def get_context() -> Context:
    """The context of the running call, for a function that was not given it."""
    try:
        return current.get()
    except LookupError:
        raise RuntimeError("There is a context only inside a tool, resource or prompt.") from None


CURRENT: Any = object()


def CurrentContext() -> Any:
    """As a parameter's default, asks for the `Context`."""
    return CURRENT
