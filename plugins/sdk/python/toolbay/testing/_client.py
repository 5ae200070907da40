"""A client that calls a plugin's functions as the host would, round by round."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

from .. import _host, _json, _registry, _rounds
from .._content import Contents, Message
from .._definitions import Changes, Prompt, Resource, Tool
from .._plugin import Plugin
from .._results import ToolResult
from .._rounds import Question
from ._stand_in import StandIn

T = TypeVar("T")


class Unanswered(AssertionError):
    """The plugin asked something for which the test gave no answer that it takes."""


class Client:
    """Gives a plugin a new, empty host, which also serves its functions when called directly.

    Attributes:
        host: The stand-in, to set up and to look at.
        answers: The result that the client gives to the question with each key.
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
        result = self._run(lambda: self._plugin.call(tool, _sent(arguments)))
        if isinstance(result, str):
            return ToolResult([result])
        return dataclasses.replace(result, structured=_sent(result.structured))

    def read(self, uri: str, /, **variables: str | list[str]) -> list[Contents]:
        """Reads a resource by its URI, or by its template and variables."""
        return self._run(lambda: self._plugin.read(uri, uri, variables))

    def enumerate(self, template: str) -> list[Resource]:
        """Lists the resources of a template."""
        return self._plugin.enumerate(template)

    def prompt(self, name: str, /, **arguments: str) -> list[Message]:
        """Fills in a prompt."""
        return self._run(lambda: self._plugin.get(name, arguments))

    def complete(self, target: str, argument: str, typed: str, /, **others: str) -> list[str]:
        """Completes an argument of the prompt or template `target`."""
        entry = self._plugin.prompts.get(target) or self._plugin.resources.get(target)
        return _registry.complete(entry, argument, typed, others)

    def changes(self) -> Changes:
        """How the plugin's definitions have changed."""
        return self._plugin.dynamic()

    def _run(self, function: Callable[[], T]) -> T:
        host = self.host
        host.given, host.is_task = {}, False
        try:
            while True:
                _rounds.done.clear()
                try:
                    return function()
                except _rounds.AsTask:
                    host.is_task = True
                except _rounds.Waiting as waiting:
                    self._answer(waiting.questions)
                host.carried = _rounds.state()
        finally:
            host.given, host.carried, host.is_task = self.answers, None, True
            _rounds.done.clear()

    def _answer(self, questions: list[Question]) -> None:
        self.asked.append(questions)
        for question in questions:
            if question.key not in self.answers or question.key in self.host.given:
                raise Unanswered(f"no fitting answer to {question}") from None
            self.host.given[question.key] = self.answers[question.key]


def _sent(value: Any) -> Any:
    return _json.loads(_json.dumps(value))
