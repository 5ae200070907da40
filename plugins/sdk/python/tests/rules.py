"""The three rules for values, as one check. The `jsonschema` package is the judge of schemas."""

import json

from jsonschema import Draft202012Validator
from toolbay import Plugin
from toolbay.testing import Client


def walk(schema):
    """A schema and every schema within it."""
    yield schema
    named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    listed = [inner for word in ("anyOf", "oneOf", "prefixItems") for inner in schema.get(word, ())]
    single = [schema.get(word) for word in ("items", "additionalProperties", "propertyNames")]
    for inner in (*named, *listed, *single):
        if isinstance(inner, dict):
            yield from walk(inner)


def complaints(root):
    """What `toolbay check` warns of, and any keyword that a strict validator does not know."""
    known = Draft202012Validator.VALIDATORS.keys() | {"$defs", "contentEncoding", "examples"}
    known |= {"default", "description", "title", "deprecated", "writeOnly", "readOnly"}
    if root.get("type") != "object" or root.keys() & {"anyOf", "oneOf", "allOf"}:
        yield "no plain object at the root"
    for schema in walk(root):
        yield from (f"the keyword {word}" for word in schema.keys() - known)
        if "const" in schema or isinstance(schema.get("type"), list):
            yield f"const or a list of types in {schema}"
        needed = {"object": "properties", "array": "items"}.get(schema.get("type"))
        if needed and needed not in schema:
            yield f"no {needed} in {schema}"
        if "format" in schema and schema.get("type") != "string":
            yield f"a format in {schema}"
        if "$ref" in schema and not leads_back(root, schema["$ref"]):
            yield f"{schema['$ref']} could be inlined"
        for name, member in schema.get("properties", {}).items():
            if not member.keys() & {"type", "$ref", "anyOf"}:
                yield f"no type for {name}"


def leads_back(root, start):
    reached = [start]
    for reference in reached:
        inner = {s.get("$ref") for s in walk(root["$defs"][reference.rpartition("/")[2]])}
        if start in inner:
            return True
        reached += inner - {None, *reached}
    return False


class Echo:
    """A tool that takes a value of this type and returns it."""

    def __init__(self, hint, plugin=None):
        self.received = []

        def echo(value):
            self.received.append(value)
            return value

        echo.__annotations__ = {"value": hint, "return": hint}
        plugin = plugin or Plugin()
        plugin.tool(echo)
        self.client = Client(plugin)
        self.tool = self.client.tools["echo"]

    def check_schemas(self, test):
        for schema in filter(None, [self.tool.input_schema, self.tool.output_schema]):
            test.assertEqual(list(complaints(json.loads(json.dumps(schema)))), [])

    def send(self, test, sent):
        """What the function was given, and the structured content, which must fit its schema."""
        result = self.client.call("echo", value=sent)
        test.assertFalse(result.is_error, f"{sent!r}: {result.text}")
        if self.tool.output_schema:
            formats = Draft202012Validator.FORMAT_CHECKER
            judge = Draft202012Validator(self.tool.output_schema, format_checker=formats)
            judge.validate(result.structured)
        return self.received.pop(), result.structured
