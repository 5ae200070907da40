/** A wrong definition is named where it is made. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { Plugin } from "@toolbay/sdk";
import { TestHost } from "@toolbay/sdk/testing";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import * as v from "valibot";
import * as z from "zod";
import { needTmp } from "../../../plugins/sdk/typescript/src/needs.ts";

const nothing = (): string => "";
const pluginWith = (options: unknown) => () => new Plugin(options as never);
const tool = (options: unknown, handler: unknown = nothing) => () => new Plugin().tool("t", options as never, handler as never);
const resource = (uri: string, input: unknown) => () => new Plugin().resource(uri, { name: "r", input } as never, nothing);

// This comes first, since a warning is for the build, when there is no host yet.
test("what a plugin works in spite of is a warning", (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  tool({ inputSchema: z.object({}), readOnly: "yes" })();
  const [first, second] = warn.mock.calls.map((call) => call.arguments[0]);
  assert.equal(first, 'warning: the tool t: options.readOnly must be true or false, not the string "yes"');
  assert.match(second, /^warning: the tool t: options\.inputSchema is ignored; the fields there are .* input, /);
});

const MISTAKES: [() => unknown, string][] = [
  [
    pluginWith({ access: [{ secret: "{api}", header: "X-Key", prefix: "", reason: "To sign in." }] }),
    'access[0].secret must be an object with the fields origin, header, prefix, not the string "{api}"',
  ],
  [pluginWith({ access: [{ secret: { origin: "{api}" }, reason: "" }] }), "access[0].secret.header is missing"],
  [pluginWith({ access: [{ net: ["https://a.example"], reason: "" }] }), "access[0].net must be a string, not a list"],
  [pluginWith({ access: [{ allow: "everything", reason: "" }] }), 'access[0].allow must be one of "sampling"'],
  [pluginWith({ access: [{ tcp: "db:5432", reason: "" }] }), "access[0].tcp: a plugin in TypeScript has no sockets"],
  [pluginWith({ access: ["net"] }), "access[0] must be an object with a reason and one of read"],
  [pluginWith({ access: { net: "https://a.example" } }), "access must be a list"],
  [pluginWith({ options: { port: { description: "", default: 80 } } }), "options.port.default must be a string, not 80"],
  [pluginWith({ skills: [{ "skill.md": "" }] }), 'skills[0]["SKILL.md"] is missing'],
  [tool(nothing, undefined), "the tool t: options must be an object with the fields"],
  [tool({}, null), "the tool t: the handler must be a function"],
  [tool({ description: ["a"] }), "the tool t: options.description must be a string"],
  [tool({ task: true }), 'options.task must be one of "never", "optional", "always", not true'],
  [tool({ icons: "data:," }), "options.icons must be a list"],
  [tool({ input: z.object }), "options.input must be a schema, such as z.object({ ... }), not a function"],
  [tool({ input: z.string() }), "the tool t: options.input: an input schema must describe an object"],
  [tool({ input: z.object({ a: z.object({ b: z.instanceof(RegExp) }) }) }), "a.b must be an instance of RegExp, which JSON cannot carry"],
  [tool({ input: toStandardJsonSchema(v.object({ a: v.file() })) }), "a must be a File"],
  [tool({ output: type({ a: "number.NaN" }) }), "options.output: a must be NaN"],
  [() => new Plugin().resource("x://a", {} as never, nothing), "the resource x://a: options.name is missing"],
  [() => new Plugin().prompt("p", { complete: { a: ["x"] } } as never, nothing), "the prompt p: options.complete.a must be a function"],
  [resource("files://all/{path*}", z.object({ path: z.string() })), "path* gives a list, which input.path does not take; write {+path}"],
  [resource("x://a{?tag*}", type({ "tag?": "string" })), "leave out the *"],
  [resource("x://{id}", z.object({ key: z.string() })), "input requires key, for which the URI has no variable {key}"],
  [resource("x://{file-name}", z.object({})), '"file-name" is not a variable'],
  [resource("x://{a", z.object({})), "a brace has no partner"],
];

for (const [define, expected] of MISTAKES) {
  test(expected, () => {
    assert.throws(define, (error: Error) => error.name === "DefinitionError" && error.message.includes(expected));
  });
}

test("a type that JSON cannot carry is left out where it is not needed", async () => {
  const plugin = new Plugin();
  plugin.tool("t", { input: z.object({ a: z.union([z.string(), z.instanceof(RegExp)]), b: z.symbol().optional() }) }, nothing);
  assert.deepEqual(JSON.parse(new TestHost(plugin).manifest.offer.tools[0].inputSchema).properties, { a: { type: "string" } });
});

test("the manifest's extra holds what the WIT has no place for, and is otherwise left out", () => {
  const extraOf = (plugin: Plugin): unknown => JSON.parse(new TestHost(plugin).manifest.extra ?? "null");
  const request = { reveal: "DATABASE_URL", reason: "To connect." };
  assert.equal(extraOf(new Plugin({ access: [{ env: "HOME", reason: "To look." }] })), null);
  assert.deepEqual(extraOf(new Plugin({ access: [request] })), { requests: [request] });
  needTmp();
  assert.deepEqual(extraOf(new Plugin()), { tmp: true });
});
