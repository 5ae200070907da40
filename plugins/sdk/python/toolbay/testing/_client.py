"""A client that calls a plugin's functions as the host would, round by round."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from .. import _host, _json, _registry, _rounds
from .._content import Contents, Message
from .._definitions import Changes, Prompt, Resource, Tool
from .._errors import Error, InvalidArguments, NotFound
from .._plugin import Plugin
from .._results import ToolResult
from .._rounds import Question
from ._mending import mended
from ._stand_in import StandIn
from ._validation import first_problem

T = TypeVar("T")

# These limits are the host's.
_MOST_ROUNDS = 100
_MOST_SUGGESTIONS = 100


class Unanswered(AssertionError):
    """The plugin asked something for which the test gave no answer that it takes."""


class _Refused(Error):
    """The host would end the call here."""


class Client:
    """Gives a plugin a new, empty host, which also serves its functions when called directly.

    Attributes:
        host: The stand-in, to set up and to look at.
        answers: The result that the client gives to the question with each key, or message.
        asked: The questions of each round so far.
    """

    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin._registry
        self.answers: dict[str, Any] = {}
        self.asked: list[list[Question]] = []
        options = {o.name: o.default for o in self._plugin.options if o.default is not None}
        self.host = StandIn(options=options, given=self.answers)
        _host.current = self.host
        _rounds.done.clear()

    @property
    def tools(self) -> dict[str, Tool]:
        """The definitions of the tools, by name."""
        return {name: entry.definition for name, entry in self._plugin.tools.items()}

    @property
    def resources(self) -> dict[str, Resource]:
        """The definitions of the resources and templates, by URI."""
        return {uri: entry.definition for uri, entry in self._plugin.resources.items()}

    @property
    def prompts(self) -> dict[str, Prompt]:
        """The definitions of the prompts, by name."""
        return {name: entry.definition for name, entry in self._plugin.prompts.items()}

    def accept(self, key: str, /, **fields: Any) -> None:
        """Has the user accept a form. For `ask.confirm`, give `confirm=True`."""
        self.answers[key] = {"action": "accept", "content": fields}

    def decline(self, key: str) -> None:
        """Has the user decline a form or a page."""
        self.answers[key] = {"action": "decline"}

    def call(self, tool: str, /, **arguments: Any) -> ToolResult:
        """Calls a tool. The structured content comes back in JSON's own types."""
        entry = self._plugin.tools.get(tool)
        definition = entry.definition if entry else Tool(tool)
        try:
            sent = _checked_arguments(entry, _sent(arguments))
            result = self._run(lambda: self._plugin.call(tool, _sent(sent)), definition)
            return _checked_result(definition, result)
        except (_Refused, InvalidArguments, _json.NotFinite) as refusal:
            return ToolResult([str(refusal)], is_error=True)

    def read(self, uri: str, /, **variables: str | list[str]) -> list[Contents]:
        """Reads a resource by its URI, or by its template and variables."""
        key, found = uri, variables
        if not variables:
            key, found = self._plugin.find(uri) or (uri, {})
        if key not in self._plugin.resources and self._plugin.other_resource is _registry.unserved:
            raise NotFound(f"no resource or template matches {uri}")
        return self._run(lambda: self._plugin.read(uri, key, found))

    def enumerate(self, template: str) -> list[Resource]:
        """Lists the resources of a template."""
        return _outside_any_loop(lambda: self._plugin.enumerate(template))

    def prompt(self, name: str, /, **arguments: str) -> list[Message]:
        """Fills in a prompt."""
        if name in self.prompts:
            declared = [argument.name for argument in self.prompts[name].arguments]
            for unknown in arguments.keys() - declared:
                raise InvalidArguments(f"Invalid arguments: {name} has no argument {unknown}")
        return self._run(lambda: self._plugin.get(name, arguments))

    def complete(self, target: str, argument: str, typed: str, /, **others: str) -> list[str]:
        """Completes an argument of the prompt or template `target`."""
        entry = self._plugin.prompts.get(target) or self._plugin.resources.get(target)
        values = _outside_any_loop(lambda: _registry.complete(entry, argument, typed, others))
        return values[:_MOST_SUGGESTIONS]

    def changes(self) -> Changes:
        """How the plugin's definitions have changed."""
        return _outside_any_loop(self._plugin.changes)

    def _run(self, function: Callable[[], T], tool: Tool | None = None) -> T:
        host = self.host
        host.given = {}
        host.is_task = tool is not None and tool.task != "never"
        try:
            for _ in range(_MOST_ROUNDS):
                _rounds.done.clear()
                try:
                    return _outside_any_loop(function)
                except _rounds.AsTask as pause:
                    if tool is None:
                        raise _Refused(str(pause)) from None
                    host.is_task = True
                except _rounds.Waiting as waiting:
                    self._answer(waiting.questions)
                host.carried = _rounds.state()
            raise _Refused(f"it has asked {_MOST_ROUNDS} times")
        finally:
            host.given, host.carried, host.is_task = self.answers, None, True
            _rounds.done.clear()

    def _answer(self, questions: list[Question]) -> None:
        for question in questions:
            if not self.host.can_ask(question.kind):
                raise _Refused(f"the client cannot be asked for {question.kind}")
        self.asked.append(questions)
        for question in questions:
            answer = self.answers.get(question.key, self.answers.get(_message(question), ...))
            if answer is ... or question.key in self.host.given:
                raise Unanswered(f"no fitting answer to {question}") from None
            self.host.given[question.key] = answer


def _message(question: Question) -> str:
    """What a form or a page says, or the last thing that the model is told."""
    if question.kind == "sampling":
        content = question.params["messages"][-1]["content"]
        return str(content.get("text") if isinstance(content, dict) else content)
    return str(question.params.get("message"))


def _checked_arguments(entry: _registry.ToolEntry | None, arguments: Any) -> Any:
    schema = entry.definition.input_schema if entry else {}
    if first_problem(arguments, schema):
        arguments = mended(arguments, [schema], schema)
    problem = first_problem(arguments, schema)
    if entry is None or problem is None:
        return arguments
    try:
        # Where the function's own types refuse them too, they have the better words.
        entry.signature.load(arguments)
    except InvalidArguments:
        raise
    except Exception:
        # A validator may trip over what the host would never have let through.
        pass
    raise _Refused(f"Invalid arguments: {problem}")


def _checked_result(tool: Tool, result: str | ToolResult) -> ToolResult:
    if isinstance(result, str):
        result = ToolResult([result])
    structured = _sent(result.structured)
    if tool.output_schema is not None and not result.is_error:
        problem = "it has no structured content"
        if structured is None or (problem := first_problem(structured, tool.output_schema) or ""):
            raise _Refused(f"The result breaks the tool's output schema: {problem}")
    content = result.content or (() if structured is None else [_json.dumps(structured)])
    return ToolResult(content, structured=structured, is_error=result.is_error, meta=result.meta)


def _outside_any_loop(function: Callable[[], T]) -> T:
    """An `async` handler starts a loop of its own, which it cannot do within an `async` test's."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(function).result()
    return function()


def _sent(value: Any) -> Any:
    return _json.loads(_json.dumps(value))
