/** The TypeScript that `find_tools` writes. */

import assert from "node:assert/strict";
import { test } from "node:test";
import type { calls } from "@toolbay/sdk";
import { LONGEST_DECLARATIONS, declarationsOf } from "../../../plugins/code/src/signatures.ts";
import { Converter } from "../../../plugins/code/src/typescript/convert.ts";

const DETAIL = { depth: 12, comments: 500, choices: 3 };

function converted(schema: unknown): string {
  const { type, declarations } = new Converter(schema, "it", new Set(), DETAIL).convert();
  return [type, ...declarations].join("\n");
}

function manyProperties(count: number, property: object): calls.Tool["inputSchema"] {
  return { type: "object", properties: Object.fromEntries(Array.from({ length: count }, (_, n) => [`p${n}`, { ...property }])) };
}

const CASES: [schema: unknown, type: string][] = [
  [true, "unknown"],
  [false, "never"],
  [{ type: ["integer", "null"] }, "number | null"],
  [{ type: "string", nullable: true }, "string | null"],
  [{ enum: ["a", 1, null] }, '"a" | 1 | null'],
  [{ type: "integer", enum: [1, 2, 3, 4] }, "number"],
  [{ const: { a: [false] } }, '{"a":[false]}'],
  [{ type: "array", items: { anyOf: [{ type: "string" }, { type: "number" }] } }, "(string | number)[]"],
  [{ prefixItems: [{ type: "string" }, { type: "number" }], minItems: 1, items: false }, "[string, number?]"],
  [{ type: "array", items: [{ type: "string" }], minItems: 1 }, "[string, ...unknown[]]"],
  [{ type: "object" }, "{ [key: string]: unknown }"],
  [{ additionalProperties: { type: "boolean" } }, "{ [key: string]: boolean }"],
  [{ properties: { "a-b": { type: "string" } }, required: ["c"], additionalProperties: true }, '{ "a-b"?: string; c: unknown; [key: string]: unknown }'],
  [{ properties: { a: true }, anyOf: [{ required: ["a"] }, { required: ["b"] }] }, "{ a?: unknown }"],
  [{ allOf: [{ properties: { a: true } }, { oneOf: [{ properties: { b: true } }, { type: "null" }] }] }, "{ a?: unknown } & ({ b?: unknown } | null)"],
  [{ oneOf: [{ const: "r", description: "Red." }, { const: "g" }] }, '/** Red. */ "r" | "g"'],
  [{ $ref: "#/$defs/a~1b", $defs: { "a/b": { items: { $ref: "#/$defs/a~1b" } } } }, "ItAB\ntype ItAB = ItAB[];"],
  [{ properties: { next: { $ref: "#" } } }, "{ next?: ItRoot }\ntype ItRoot = { next?: ItRoot };"],
  [{ anyOf: [{ $ref: "#" }, { type: "string" }] }, "unknown"],
  [{ $ref: "https://example.com/schema" }, "unknown"],
  [{ $ref: "#/constructor" }, "unknown"],
];

test("each kind of schema has its type", () => {
  for (const [schema, type] of CASES) assert.equal(converted(schema), type);
});

test("a tool is a method of tools, with its descriptions as comments", () => {
  const search: calls.Tool = {
    name: "web.search",
    description: "Searches.\n\nIt ends with */ no comment.",
    inputSchema: { type: "object", properties: { limit: { type: "integer", description: "How many.", default: 5 } }, required: ["limit"] },
    outputSchema: { type: "object", properties: { hits: { type: "array", items: { $ref: "#/$defs/hit" } } }, $defs: { hit: { type: "string" } } },
  };
  const expected = `declare const tools: {
  /**
   * Searches.
   * It ends with *\\/ no comment.
   */
  "web.search"(args: {
    /** How many. @integer @default 5 */
    limit: number;
  }): Promise<{ hits?: WebSearchResultHit[] }>;
  "new"(): Promise<string | object>;
};

type WebSearchResultHit = string;`;
  assert.equal(declarationsOf([search, { name: "new", inputSchema: { type: "object", properties: {} } }], 10), expected);
});

test("a large schema loses its comments before its properties", () => {
  const wordy = declarationsOf([{ name: "it", inputSchema: manyProperties(300, { type: "string", description: "word ".repeat(100) }) }], 1);
  assert.match(wordy, /too large to show in full[^]*p299\?: string/);
  assert.match(declarationsOf([{ name: "it", inputSchema: manyProperties(5000, {}) }], 1), /it\(args\?: object\): Promise<unknown>/);
});

test("many large tools are cut off between two of them", () => {
  const tools = Array.from({ length: 50 }, (_, n) => ({ name: `t${n}`, inputSchema: manyProperties(200, {}) }));
  const text = declarationsOf(tools, 50);
  assert.ok(text.length < LONGEST_DECLARATIONS + 200);
  assert.match(text, /\n\};\n\n\/\/ There is no room/);
});

test("neither deep nesting nor references that double at each step take long", () => {
  let nested: object = { type: "string" };
  for (let n = 0; n < 10_000; n++) nested = { anyOf: [nested, { type: "null" }] };
  assert.equal(converted(nested), "unknown");
  const step = (n: number): object => ({ properties: { a: { $ref: `#/$defs/${n + 1}` }, b: { $ref: `#/$defs/${n + 1}` } } });
  const $defs = Array.from({ length: 100 }, (_, n) => step(n));
  assert.ok(converted({ $ref: "#/$defs/0", $defs }).length < 1000);
});
