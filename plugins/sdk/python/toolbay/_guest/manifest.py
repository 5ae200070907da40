"""Definitions as the WIT's records."""

from collections.abc import Iterable

from wit_world.exports import dynamic
from wit_world.imports import definitions as wit
from wit_world.imports import toolbay_plugin_types as types

from .._access import Request
from .._definitions import Changes, Prompt, Resource, Tool
from .._describe import manifest_extra
from .._host import milliseconds
from .._plugin import Plugin
from . import results
from .checked import extra, json, optional_text, text


def describe(plugin: Plugin, version: str) -> wit.PluginManifest:
    registry = plugin._registry
    offer = _offer(
        [
            *(entry.definition for entry in registry.tools.values()),
            *(entry.definition for entry in registry.resources.values()),
            *(entry.definition for entry in registry.prompts.values()),
        ],
        listable={uri for uri, entry in registry.resources.items() if entry.lister},
    )
    for skill in registry.skills:
        files = [wit.SkillFile(text(path), results.payload(body)) for path, body in skill.items()]
        offer.skills.append(wit.SkillDefinition(files, None))
    options = [
        wit.OptionDefinition(
            text(o.name), text(o.description), optional_text(o.default), bool(o.required)
        )
        for o in registry.options
    ]
    requests = [
        wit.AccessRequest(_access(request), text(request.reason))
        for request in plugin.requests.made
        if not request.is_extra
    ]
    time = plugin.cache_lists_for
    cache = None if time is None else types.CacheHint(milliseconds(time), True)
    instructions = optional_text(plugin.instructions)
    more = extra(manifest_extra(plugin))
    return wit.PluginManifest(version, instructions, offer, options, requests, cache, more)


def changes(changed: Changes, plugin: Plugin) -> dynamic.Changes:
    listable = {uri for uri, entry in plugin._registry.resources.items() if entry.lister}
    return dynamic.Changes(_offer(changed.add, listable), [text(name) for name in changed.hide])


def _offer(definitions: Iterable[Tool | Resource | Prompt], listable: set[str]) -> wit.Offer:
    offer = wit.Offer([], [], [], [], [])
    for definition in definitions:
        if isinstance(definition, Tool):
            offer.tools.append(_tool(definition))
        elif isinstance(definition, Prompt):
            offer.prompts.append(_prompt(definition))
        elif definition.is_template:
            offer.templates.append(_template(definition, definition.uri in listable))
        else:
            offer.resources.append(results.resource(definition))
    return offer


def _tool(tool: Tool) -> wit.ToolDefinition:
    return wit.ToolDefinition(
        text(tool.name),
        optional_text(tool.title),
        optional_text(tool.description),
        json(tool.input_schema),
        None if tool.output_schema is None else json(tool.output_schema),
        wit.TaskSupport[tool.task.upper()],
        extra(tool.extra()),
    )


def _template(template: Resource, listable: bool) -> wit.TemplateDefinition:
    r = results.resource(template)
    return wit.TemplateDefinition(
        r.uri, r.name, r.title, r.description, r.mime_type, listable, r.extra
    )


def _prompt(prompt: Prompt) -> wit.PromptDefinition:
    arguments = [
        wit.PromptArgument(text(a.name), optional_text(a.description), bool(a.required), None)
        for a in prompt.arguments
    ]
    return wit.PromptDefinition(
        text(prompt.name),
        optional_text(prompt.title),
        optional_text(prompt.description),
        arguments,
        extra(prompt.extra()),
    )


def _access(request: Request) -> wit.Access:
    subject = text(request.subject)
    match request.kind:
        case "read":
            return wit.Access_Read(subject)
        case "write":
            return wit.Access_Write(subject)
        case "net":
            return wit.Access_Net(subject)
        case "env":
            return wit.Access_Env(subject)
        case "allow":
            return wit.Access_Allow(subject)
        case "secret":
            secret = wit.SecretRequest(subject, text(request.header), text(request.prefix))
            return wit.Access_Secret(secret)
        case _:
            raise ValueError(f"the WIT has no case for a {request.kind} request")
