"""The component's exports. The bindings trap on any exception but their own `Err`."""

import importlib
import sys

from componentize_py_types import Err
from wit_world.exports import completion, dynamic, prompts, resources, tools
from wit_world.imports import definitions
from wit_world.imports import toolbay_plugin_types as types

from .. import _registry
from .._errors import ProtocolError, expected
from .._json import loads
from .._plugin import Plugin
from .._results import ToolResult
from .._rounds import Pause, done
from . import manifest, results
from .checked import text


def _load_adapters() -> None:
    """A call cannot import the SDK's modules, and may meet a model or a coroutine unannounced."""
    for library, adapter in (("pydantic", "toolbay._pydantic"), ("asyncio", "toolbay._async")):
        if library in sys.modules:
            importlib.import_module(adapter)


class Exports:
    """Every exported interface in one object, as no two of their functions share a name."""

    __slots__ = ("_manifest", "_plugin", "_registry")

    def __init__(self, plugin: Plugin, version: str) -> None:
        _load_adapters()
        self._plugin = plugin
        self._registry = plugin._registry
        self._manifest = manifest.describe(plugin, version)

    def describe(self) -> definitions.PluginManifest:
        return self._manifest

    def call(self, name: str, arguments: str) -> tools.ToolResult:
        done.clear()
        try:
            return results.tool_result(self._registry.call(name, loads(arguments)))
        except (Pause, ProtocolError) as error:
            raise Err(results.interruption(error)) from None
        except BaseException as error:
            message = results.message(expected(error))
            return results.tool_result(ToolResult([message], is_error=True))

    def read(self, uri: str, template: str | None, variables: str) -> resources.ReadResult:
        done.clear()
        try:
            return results.read_result(self._registry.read(uri, template, loads(variables)))
        except BaseException as error:
            raise Err(results.interruption(error)) from None

    def enumerate(self, template: str) -> list[types.ResourceDefinition]:
        done.clear()
        try:
            return [results.resource(listed) for listed in self._registry.enumerate(template)]
        except BaseException as error:
            raise Err(results.failure(error)) from None

    def get(self, name: str, arguments: str) -> prompts.PromptResult:
        done.clear()
        try:
            return results.prompt_result(self._registry.get(name, loads(arguments)))
        except BaseException as error:
            raise Err(results.interruption(error)) from None

    def complete(
        self, target: completion.Target, argument: str, typed: str, others: str
    ) -> completion.Suggestions:
        done.clear()
        is_prompt = isinstance(target, completion.Target_Prompt)
        entries = self._registry.prompts if is_prompt else self._registry.resources
        try:
            values = _registry.complete(entries.get(target.value), argument, typed, loads(others))
            return completion.Suggestions([text(value) for value in values], None)
        except BaseException as error:
            raise Err(results.failure(error)) from None

    def current(self) -> dynamic.Changes:
        done.clear()
        try:
            return manifest.changes(self._registry.changes(), self._plugin)
        except BaseException as error:
            raise Err(results.failure(error)) from None
