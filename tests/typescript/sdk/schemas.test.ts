import assert from "node:assert/strict";
import { test } from "node:test";
import { type JsonSchema, Plugin, type Schema } from "@toolbay/sdk";
import { TestHost } from "@toolbay/sdk/testing";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import * as v from "valibot";
import * as z from "zod";
import { assertAccepted } from "./accepted.ts";

/** A tool that returns its arguments. */
function mirror(input: Schema, output?: Schema): { host: TestHost; input: JsonSchema; output: JsonSchema } {
  const plugin = new Plugin();
  plugin.tool("mirror", { input, output }, (args) => args);
  const host = new TestHost(plugin);
  const [{ inputSchema, outputSchema = "{}" }] = host.manifest.offer.tools;
  return { host, input: JSON.parse(inputSchema), output: JSON.parse(outputSchema) };
}

const WORDS = {
  zod: z.object({
    word: z.string().refine((word) => word !== "bad", "no bad words").transform((word) => word.toUpperCase()),
    times: z.int().default(2),
  }),
  valibot: toStandardJsonSchema(
    v.object({
      word: v.pipe(v.string(), v.check((word) => word !== "bad", "no bad words"), v.toUpperCase()),
      times: v.optional(v.pipe(v.number(), v.integer()), 2),
    }),
  ),
  arktype: type({
    word: type("string").narrow((word, context) => word !== "bad" || context.reject({ message: "no bad words" })).pipe((word) => word.toUpperCase()),
    times: "number.integer = 2",
  }),
};

for (const [library, schema] of Object.entries(WORDS)) {
  test(`${library}: defaults, refinements and transforms`, async () => {
    const { host, input } = mirror(schema);
    assert.deepEqual(input, { type: "object", properties: { word: { type: "string" }, times: { type: "integer", default: 2 } }, required: ["word"] });
    assert.deepEqual((await host.call("mirror", { word: "ho" })).structured, { word: "HO", times: 2 });
    const refused = await host.call("mirror", { word: "bad" });
    assert.deepEqual([refused.isError, refused.text], [true, "Invalid arguments: word: no bad words"]);
  });
}

const Point = z.object({ x: z.number() }).meta({ id: "Point" });

const AWKWARD = {
  zod: z.object({
    tag: z.literal("a"),
    mixed: z.literal([1, "a", null]),
    maybe: z.enum(["a", "b"]).nullable(),
    either: z.union([z.string(), z.number()]).nullish(),
    anything: z.unknown(),
    pair: z.tuple([z.string(), z.int32()]),
    counts: z.record(z.string(), z.float64().nullable()),
    list: z.array(z.any()),
    from: Point,
    to: Point.nullable(),
    both: z.intersection(Point, z.object({ y: z.number() })),
    shape: z.discriminatedUnion("kind", [z.object({ kind: z.literal("dot") }), z.object({ kind: z.literal("line"), to: Point })]),
  }),
  valibot: toStandardJsonSchema(
    v.object({
      tag: v.literal(1),
      maybe: v.nullable(v.picklist(["a", "b"])),
      anything: v.unknown(),
      pair: v.strictTuple([v.string(), v.number()]),
      counts: v.record(v.string(), v.number()),
      both: v.intersect([v.object({ x: v.number() }), v.object({ y: v.number() })]),
    }),
  ),
  arktype: type({ tag: "true", maybe: "'a' | 'b' | null", anything: "unknown", pair: ["string", "number"], list: "unknown[]", bag: "object" }),
};

for (const [library, schema] of Object.entries(AWKWARD)) {
  test(`${library}: nothing that clients reject is listed`, () => {
    const { input, output } = mirror(schema, schema);
    assert.doesNotMatch(JSON.stringify([input, output]), /\$ref/);
    assertAccepted(input, "input");
    assertAccepted(output, "output");
  });
}

test("a choice of objects at the root is listed as one object, and still enforced", async () => {
  const { host, input } = mirror(
    z.discriminatedUnion("do", [z.object({ do: z.literal("get"), id: z.string() }), z.object({ do: z.literal("list") })]),
  );
  assert.deepEqual(input, {
    type: "object",
    properties: { do: { type: "string", enum: ["get", "list"] }, id: { type: "string" } },
    required: ["do"],
  });
  assert.match((await host.call("mirror", { do: "get" })).text, /^Invalid arguments: id: /);
});

test("a nullable property is optional for the client and null for the handler", async () => {
  const Rows = z.object({ rows: z.array(z.object({ note: z.string().nullable().describe("Why.") })) });
  const { host, input } = mirror(Rows);
  assert.deepEqual(input.properties?.rows.items, { type: "object", properties: { note: { type: "string", description: "Why." } } });
  assert.deepEqual((await host.call("mirror", { rows: [{}] })).structured, { rows: [{ note: null }] });
  assert.deepEqual((await mirror(Rows, Rows).host.call("mirror", { rows: [{}] })).structured, { rows: [{}] });
});

test("only a schema that contains itself keeps a reference, also under result", async () => {
  const Tree = z.object({
    get children() {
      return z.array(Tree);
    },
  });
  const node = { type: "object", properties: { children: { type: "array", items: { type: "object", properties: {}, $ref: "#/$defs/node1" } } }, required: ["children"] };
  assert.deepEqual(mirror(Tree).input, { ...node, $defs: { node1: node } });
  const { output } = mirror(Tree, z.array(Tree));
  assert.deepEqual(Object.keys(output.properties ?? {}), ["result"]);
  assert.deepEqual(Object.keys(output.$defs ?? {}), ["node1"]);
});

test("properties and defaults that are named like keywords are left alone", () => {
  const { input } = mirror(z.object({ const: z.string(), $ref: z.object({ oneOf: z.int() }).default({ oneOf: 1 }) }));
  assert.deepEqual(Object.keys(input.properties ?? {}), ["const", "$ref"]);
  assert.deepEqual(input.properties?.$ref.default, { oneOf: 1 });
});

test("a pattern that needs backtracking is enforced but not listed", async () => {
  const { host, input } = mirror(z.object({ name: z.string().regex(/^(?!x)/), id: z.string().regex(/^\d+$/).optional() }));
  assert.deepEqual(input.properties, { name: { type: "string" }, id: { type: "string", pattern: "^\\d+$" } });
  assert.ok((await host.call("mirror", { name: "x" })).isError);
});

test("the author's own JSON Schema is listed unchanged", () => {
  const own = { type: "object", properties: { a: { const: 1 } } } as const;
  assert.deepEqual(mirror(own).input, own);
});

test("a schema that cannot serve says why", () => {
  assert.throws(() => mirror(z.string()), /must describe an object/);
  assert.throws(() => mirror(v.object({}) as never), /wrap it in toStandardJsonSchema/);
  assert.throws(() => mirror({ name: z.string() } as never), /must be one schema, such as z.object/);
});
