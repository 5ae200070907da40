"""Usage: features.py TOOLBAY DIR URL

Uses the parity plugin with the official Python client, over stdio and HTTP, in each era.
DIR holds parity.wasm, allowed sampling, roots and URL elicitation. URL serves DIR.
"""

import asyncio
import os
import re
import sys
import traceback
import uuid
import warnings

import mcp_types as types
from mcp import Client, MCPDeprecationWarning, MCPError, StdioServerParameters

# A pinned version would be adopted without asking the server; "auto" sends `server/discover`.
ERAS = {"legacy": ("legacy", "2025-11-25"), "modern": ("auto", "2026-07-28")}
DEADLINE_S = 120


class Session:
    """A client that answers every question, and keeps the ones put to its user."""

    def __init__(self, server, era):
        mode, self.version = ERAS[era]
        self.modern = era == "modern"
        self.questions = []
        self.updates = asyncio.Queue()
        self.client = Client(
            server,
            mode=mode,
            read_timeout_seconds=DEADLINE_S,
            elicitation_callback=self.elicit,
            sampling_callback=self.sample,
            list_roots_callback=self.roots,
            message_handler=self.notice,
        )

    async def elicit(self, _context, params):
        self.questions.append(params)
        if params.mode == "url":
            return types.ElicitResult(action="accept")
        fields = params.requested_schema["properties"].items()
        answers = {name: True if field["type"] == "boolean" else "Ada" for name, field in fields}
        return types.ElicitResult(action="accept", content=answers)

    async def sample(self, _context, params):
        poem = types.TextContent(text=f"{params.messages[0].content.text} in {params.max_tokens}")
        return types.CreateMessageResult(role="assistant", model="check", content=poem)

    async def roots(self, _context):
        return types.ListRootsResult(roots=[types.Root(uri="file:///project")])

    async def notice(self, message):
        if isinstance(message, types.ResourceUpdatedNotification):
            self.updates.put_nowait(message.params)

    async def text(self, tool, arguments=None, **options):
        """The text of a successful call."""
        result = await self.client.call_tool(tool, arguments, **options)
        assert not result.is_error, result
        [block] = result.content
        return block.text


def same(actual, expected):
    assert actual == expected, f"{actual!r} is not {expected!r}"


def matches(text, pattern):
    assert re.search(pattern, text, re.DOTALL), f"{text!r} does not match {pattern!r}"


async def negotiation(session):
    same(session.client.protocol_version, session.version)
    matches(session.client.instructions, "Use parity for tests")


async def lists(session):
    client = session.client
    [tool] = [tool for tool in (await client.list_tools()).tools if tool.name == "echo"]
    same((tool.title, tool.annotations.read_only_hint), ("Echo", True))
    same(tool.input_schema["required"], ["text"])
    same([prompt.name for prompt in (await client.list_prompts()).prompts], ["letter"])
    assert "parity://about" in [each.uri for each in (await client.list_resources()).resources]
    templates = (await client.list_resource_templates()).resource_templates
    assert "parity://entries/{key}{?times}" in [each.uri_template for each in templates]


async def echo(session):
    same(await session.text("echo", {"text": "héllo\n世界"}), "héllo\n世界")


async def structured_output(session):
    receipt = await session.client.call_tool("order", {"line": {"count": 2}, "note": "soon"})
    same(receipt.structured_content, {"total": 6, "rush": False, "size": "small", "note": "soon"})
    squares = await session.client.call_tool("squares", {"limit": 5})
    same(squares.structured_content, {"result": [0, 1, 4]})


async def each_kind_of_content(session):
    kinds = [block.type for block in (await session.client.call_tool("gallery")).content]
    same(kinds, ["text", "image", "audio", "resource_link", "resource"])


async def errors(session):
    result = await session.client.call_tool("refuse")
    same((result.is_error, result.content[0].text), (True, "not today"))
    try:
        await session.client.call_tool("absent")
    except MCPError as error:
        same(error.code, -32602)
    else:
        raise AssertionError("an unknown tool gave a result")


async def progress(session):
    steps = asyncio.Queue()

    async def report(progress, total, message):
        steps.put_nowait((progress, total, message))

    same(await session.text("chatter", progress_callback=report), "done")
    for step in (1, 2, 3):
        same(await steps.get(), (step, 3, "working"))


async def two_rounds_of_elicitation(session):
    session.questions.clear()
    matches(await session.text("interview"), r"^ticket \d+: Ada, sure$")
    first, second = session.questions
    matches(first.message, r"parity.*Who are you\?")
    matches(second.message, r"parity.*Really Ada\?")


async def sampling_roots_and_url_elicitation(session):
    session.questions.clear()
    matches(await session.text("survey"), r"Write a poem in 50 \| file:///project \| opened$")
    same([question.url for question in session.questions], ["https://example.com/sign-in"])


async def resources(session):
    same((await session.client.read_resource("parity://about")).contents[0].text, "parity")
    same((await session.client.read_resource("parity://bytes")).contents[0].blob, "AAH/")


async def prompt(session):
    letter = await session.client.get_prompt("letter", {"to": "Ada", "tone": "warm"})
    turns = [(message.role, message.content.text) for message in letter.messages]
    same(turns, [("user", "Write a warm letter to Ada."), ("assistant", "Gladly.")])


async def completion(session):
    letter, typed = types.PromptReference(name="letter"), {"name": "tone", "value": "w"}
    found = (await session.client.complete(letter, typed, {"to": "Ada"})).completion
    same(found.values, [f"w-Ada-{n}" for n in range(100)])
    same((found.total, found.has_more), (150, True))


async def subscription(session):
    client, key = session.client, uuid.uuid4().hex
    uri, entry = f"parity://entries/{key}", {"key": key, "value": "new"}
    if session.modern:
        async with client.listen(resource_subscriptions=[uri]) as stream:
            same(await session.text("put", entry), "stored")
            same((await anext(stream)).uri, uri)
    else:
        await client.subscribe_resource(uri)
        same(await session.text("put", entry), "stored")
        same((await session.updates.get()).uri, uri)
        await client.unsubscribe_resource(uri)
    same((await client.read_resource(uri)).contents[0].text, "new")


async def optional_task_as_a_plain_call(session):
    """This client has no Tasks extension."""
    same(await session.text("nap", {"ms": 10}), "rested")


CASES = [
    negotiation,
    lists,
    echo,
    structured_output,
    each_kind_of_content,
    errors,
    progress,
    two_rounds_of_elicitation,
    sampling_roots_and_url_elicitation,
    resources,
    prompt,
    completion,
    subscription,
    optional_task_as_a_plain_call,
]


async def check(label, case, session):
    """Runs one case, prints its line, and says whether it passed."""
    label = f"{label}: {case.__name__.replace('_', ' ')}"
    try:
        async with asyncio.timeout(DEADLINE_S):
            await case(session)
    except Exception:
        print(f"FAILED {label}: {traceback.format_exc()}", flush=True)
        return False
    print(f"ok {label}", flush=True)
    return True


async def main(toolbay, folder, url):
    # The SDK passes on only a few variables unless it is given the environment.
    arguments = ["serve", "--dir", folder]
    stdio = StdioServerParameters(command=toolbay, args=arguments, env=dict(os.environ))
    passed = True
    for transport, server in {"stdio": stdio, "http": url}.items():
        for era in ERAS:
            session = Session(server, era)
            async with session.client:
                for case in CASES:
                    passed &= await check(f"{transport} {era}", case, session)
    return 0 if passed else 1


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    # The legacy era's methods are used on purpose.
    warnings.simplefilter("ignore", MCPDeprecationWarning)
    sys.exit(asyncio.run(main(*sys.argv[1:])))
