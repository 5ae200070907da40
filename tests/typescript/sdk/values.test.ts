/** The awkward values, one kind to a test. `rules.test.ts` tries them in generated combinations. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { type JsonSchema, Plugin, type Schema, ask } from "@toolbay/sdk";
import { type Called, TestHost } from "@toolbay/sdk/testing";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import * as v from "valibot";
import * as z from "zod";

const valibot = (entries: v.ObjectEntries): Schema => toStandardJsonSchema(v.object(entries));

function hostOf(options: { input?: Schema; output?: Schema }, handler: (args: unknown) => unknown): TestHost {
  const plugin = new Plugin();
  plugin.tool("it", options, handler as never);
  return new TestHost(plugin);
}

/** What the handler is given, or the text of the refusal. */
async function given(input: Schema | undefined, args: Record<string, unknown>): Promise<unknown> {
  let seen;
  const { isError, text } = await hostOf({ input }, (parsed) => void (seen = parsed)).call("it", args);
  return isError ? text : seen;
}

const returned = (value: unknown, output?: Schema): Promise<Called> => hostOf({ output }, () => value).call("it");

function listed(input: Schema): Record<string, JsonSchema> {
  return JSON.parse(hostOf({ input }, () => {}).manifest.offer.tools[0].inputSchema).properties;
}

const CLEARABLE = {
  zod: z.object({ due: z.string().nullable().optional(), limit: z.number().nullable().default(10), note: z.string().nullable() }),
  valibot: valibot({ due: v.nullish(v.string()), limit: v.optional(v.nullable(v.number()), 10), note: v.nullable(v.string()) }),
  arktype: type({ "due?": "string | null", limit: "number | null = 10", note: "string | null" }),
};

for (const [library, input] of Object.entries(CLEARABLE)) {
  test(`${library}: null is offered, and arrives, where it differs from leaving out`, async () => {
    assert.deepEqual(listed(input), {
      due: { anyOf: [{ type: "string" }, { type: "null" }] },
      limit: { anyOf: [{ type: "number" }, { type: "null" }], default: 10 },
      note: { type: "string" },
    });
    assert.deepEqual(await given(input, { due: null, limit: null, note: null }), { due: null, limit: null, note: null });
    assert.deepEqual(await given(input, {}), { limit: 10, note: null });
    assert.deepEqual((await returned({ due: null, limit: 1, note: null }, input)).structured, { due: null, limit: 1 });
  });
}

const COUNTS = {
  zod: z.object({ counts: z.record(z.string(), z.record(z.string(), z.number())) }),
  valibot: valibot({ counts: v.record(v.string(), v.record(v.string(), v.number())) }),
  arktype: type({ counts: "Record<string, Record<string, number>>" }),
};

for (const [library, schema] of Object.entries(COUNTS)) {
  test(`${library}: a map keeps the keys that objects inherit, and checks their values`, async () => {
    const value = JSON.parse('{"counts":{"__proto__":{"__proto__":1,"constructor":2},"a":{"prototype":3,"constructorr":4,"constructor":5}}}');
    assert.deepEqual(await given(schema, value), value);
    assert.deepEqual((await returned(value, schema)).structured, value);
    assert.match(String(await given(schema, JSON.parse('{"counts":{"a":{"__proto__":"many"}}}'))), /^Invalid arguments: counts\.a\.__proto__: /);
  });
}

test("an object that strips unknown keys strips those too", async () => {
  const input = z.object({ counts: z.record(z.string(), z.number()) });
  assert.deepEqual(await given(input, JSON.parse('{"counts":{},"__proto__":{"admin":true}}')), { counts: {} });
});

test("an integer that a number would change is refused, unless the schema takes a bigint", async () => {
  const large = 2n ** 53n + 1n;
  for (const input of [z.object({ n: z.number() }), z.object({ n: z.unknown() }), z.object({ n: z.coerce.string() }), undefined]) {
    assert.match(String(await given(input, { n: large })), /^Invalid arguments: n: 9007199254740993 is too large/);
  }
  assert.deepEqual(await given(z.object({ n: z.number(), text: z.string() }), { n: 1e20, text: `${large}` }), { n: 1e20, text: `${large}` });
  const input = z.object({ all: z.array(z.union([z.number(), z.bigint()])), id: z.coerce.bigint(), n: z.bigint().default(1n) });
  assert.deepEqual(await given(input, { all: [1, large], id: `${large}` }), { all: [1, large], id: large, n: 1n });
});

test("a date is read strictly, and a union prefers the text to the Date", async () => {
  const input = z.object({ at: z.date() });
  assert.deepEqual(await given(input, { at: "2030-01-31t12:00:00.123456+02:00" }), { at: new Date("2030-01-31T10:00:00.123Z") });
  for (const at of ["2030-02-30T00:00:00Z", "2030-01-31T12:00:00", "2030-01-31", "2030-01-31T24:00:00Z", "2030-01-31T12:00:00+99:00"]) {
    assert.match(String(await given(input, { at })), /^Invalid arguments: at: must be a date and time with an offset/, at);
  }
  assert.deepEqual(await given(z.object({ at: z.union([z.date(), z.string()]) }), { at: "2030-01-31T12:00:00Z" }), { at: "2030-01-31T12:00:00Z" });
  assert.match((await returned({ at: new Date(8.64e15) }, input)).text, /a date outside the years 0 to 9999/);
});

test("bytes, sets and maps arrive as such", async () => {
  assert.deepEqual(await given(z.object({ data: z.instanceof(Buffer) }), { data: "AAH/" }), { data: Buffer.of(0, 1, 255) });
  assert.equal(await given(z.object({ data: z.instanceof(Uint8Array) }), { data: "A" }), "Invalid arguments: data: must be Base64");
  assert.deepEqual(await given(type({ set: "Set", map: "Map" }), { set: [1], map: { a: 1 } }), { set: new Set([1]), map: new Map([["a", 1]]) });
  assert.match(String(await given(z.object({ map: z.map(z.number(), z.number()) }), { map: { "01": 1 } })), /with numbers as keys/);
  assert.deepEqual(listed(valibot({ set: v.optional(v.set(v.bigint()), new Set([1n])) })), { set: { type: "array", items: { type: "integer" }, default: [1] } });
});

test("coercion, a fallback and preprocessing get the slips mended that the host would mend", async () => {
  const input = z.object({
    flag: z.coerce.boolean(),
    count: z.coerce.number().optional(),
    size: z.number().catch(0),
    list: z.preprocess((list) => (list as string[]).map((item) => item.trim()), z.array(z.string())),
    name: z.preprocess((name) => name ?? "none", z.string()),
  });
  assert.deepEqual(await given(input, { flag: "false", count: null, size: "5", list: '[" a"]' }), { flag: false, size: 5, list: ["a"], name: "none" });
  assert.deepEqual(await given(input, { flag: 1, list: [] }), { flag: true, size: 0, list: [], name: "none" });
});

test("a preprocessed root takes what its function takes", async () => {
  const input = z.preprocess((args: { id?: unknown; key?: unknown }) => ({ ...args, id: args.id ?? args.key }), z.object({ id: z.string(), note: z.string().optional() }));
  assert.deepEqual(await given(input, { key: "a", note: null }), { id: "a" });
});

test("free-form results keep what JSON.stringify would lose", async () => {
  const value = { none: null, map: new Map([[1, new Set([2n ** 63n])]]), bytes: Buffer.of(1, 2), floats: Float32Array.of(0.5), gone: undefined };
  assert.equal((await returned(value)).text, '{"none":null,"map":{"1":[9223372036854775808]},"bytes":"AQI=","floats":[0.5]}');
  assert.deepEqual((await returned(new Date(0))).structured, { result: "1970-01-01T00:00:00.000Z" });
  assert.deepEqual((await returned(new Map([["a", 1]]))).structured, { a: 1 });
  assert.deepEqual((await returned({ cut: "😀".slice(1), path: "\\ud83d" })).structured, { cut: "\uFFFD", path: "\\ud83d" });
});

test("what JSON cannot hold is an error that says where it is", async () => {
  const loop: unknown[] = [];
  loop.push(loop);
  const cases: [unknown, RegExp][] = [
    [{ rows: [{ share: NaN }] }, /^The result's rows\.0\.share is NaN, which JSON cannot hold$/],
    [{ a: { toJSON: () => -Infinity } }, /a is -Infinity/],
    [{ at: new Date(NaN) }, /at is an invalid Date/],
    [{ n: 2n ** 64n }, /n is an integer of over 64 bits/],
    [{ map: new Map([[{}, 1]]) }, /map is a Map with a key that is neither/],
    [{ map: new Map<unknown, number>([[1, 1], ["1", 2]]) }, /two keys that are written as "1"/],
    [loop, /contains itself/],
  ];
  for (const [value, expected] of cases) {
    const { isError, text } = await returned(value);
    assert.ok(isError, text);
    assert.match(text, expected);
  }
  assert.match((await returned({ n: Infinity }, valibot({ n: v.number() }))).text, /n is Infinity/);
});

test("a result fits its schema though a library passes it unchecked", async () => {
  assert.deepEqual((await returned({}, z.object({ n: z.int().min(1).default(0) }))).structured, { n: 0 });
  assert.deepEqual((await returned(undefined, z.string().optional())).structured, {});
  assert.deepEqual((await returned({ a: Symbol() }, z.object({ a: z.symbol() }))).structured, {});
  assert.deepEqual((await returned(undefined, z.void())).structured, {});
  assert.deepEqual((await returned({ a: undefined }, valibot({ a: v.undefinedable(v.string()) }))).structured, {});
  assert.deepEqual((await returned({ a: ["x", undefined] }, type({ a: "(string | undefined)[]" }))).structured, { a: ["x", null] });
  const both = z.union([z.object({ a: z.int() }), z.object({ b: z.int() })]).describe("Either.").and(z.object({ c: z.int() }).describe("And."));
  assert.deepEqual((await returned({ both: { a: 1, c: 2 } }, z.object({ both }))).structured, { both: { a: 1, c: 2 } });
});

test("a result's schema has only the formats that every value keeps", () => {
  const formats = (output: Schema): unknown[] => {
    const { properties } = JSON.parse(hostOf({ output }, () => {}).manifest.offer.tools[0].outputSchema ?? "");
    return Object.values<JsonSchema>(properties).map(({ format }) => format);
  };
  assert.deepEqual(formats(z.object({ a: z.iso.datetime(), b: z.date(), c: z.url(), d: z.email() })), ["date-time", "date-time", undefined, undefined]);
  assert.deepEqual(formats(valibot({ a: v.pipe(v.string(), v.isoDateTime()), b: v.date() })), [undefined, "date-time"]);
});

test("a pattern is listed where the host reads it as the author's engine does", () => {
  for (const pattern of [/^[a-z]{3}$/, /^\d+(\.\d+)?$/g, /^[^@]+@[^@]+$/, /^https:\/\/.*/]) {
    assert.equal(listed(z.object({ a: z.string().regex(pattern) })).a.pattern, pattern.source);
  }
});

test("a form keeps to simple types", async () => {
  const plugin = new Plugin();
  const form = z.object({ age: z.coerce.number(), note: z.string().nullish(), at: z.date() });
  plugin.tool("it", {}, async () => (await ask.form("form", "Fill in.", form)).accepted().at.getTime());
  const host = new TestHost(plugin, { answers: { form: { action: "accept", content: { age: 1, at: "1970-01-01T00:00:01Z" } } } });
  assert.equal((await host.call("it")).text, "1000");
  const properties = { age: { type: "number" }, note: { type: "string" }, at: { type: "string", format: "date-time" } };
  assert.deepEqual(host.asked[0][0].params.requestedSchema, { type: "object", properties, required: ["age", "at"] });
});
