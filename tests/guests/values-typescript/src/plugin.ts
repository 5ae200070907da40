/** Tools that return what they are given. The guests of the other SDKs answer the same table of values. */

import { Plugin, type Schema, context } from "@toolbay/sdk";
import * as z from "zod";

const plugin = new Plugin({ access: [{ reveal: "VALUES_SECRET", reason: "To show it." }] });

const Entry = z.object({
  name: z.string(),
  tags: z.array(z.string()),
  get child() {
    return Entry.optional();
  },
});

const MIRRORED = {
  text: z.string(),
  integer: z.bigint(),
  number: z.number(),
  flag: z.boolean(),
  gaps: z.array(z.int().nullable()),
  counts: z.record(z.string(), z.int().nullable()),
  moment: z.date(),
  blob: z.instanceof(Uint8Array),
  entry: Entry,
};

for (const [name, value] of Object.entries(MIRRORED)) {
  const record: Schema = z.object({ value });
  plugin.tool(name, { description: "Returns its value.", input: record, output: record, readOnly: true }, (args) => args);
}

plugin.tool(
  "data",
  { description: "Returns its value as free-form data.", input: z.object({ value: z.record(z.string(), z.unknown()) }), readOnly: true },
  ({ value }) => value,
);

plugin.tool(
  "limit",
  { description: "Says which limit it was given.", input: z.object({ value: z.int().nullable().default(10) }), readOnly: true },
  ({ value }) => String(value),
);

plugin.tool(
  "ratio",
  { description: "Divides.", input: z.object({ a: z.number(), b: z.number() }), output: z.object({ value: z.number() }), readOnly: true },
  ({ a, b }) => ({ value: a / b }),
);

plugin.resource(
  "values://all/{+path}",
  { name: "path", description: "Its own path.", mimeType: "text/plain", input: z.object({ path: z.string() }) },
  ({ path }) => path,
);

const AWKWARD: Record<string, () => unknown> = {
  collections: () => ({ map: new Map([["a", new Set([1n, 2n ** 63n])]]), bytes: Uint8Array.of(1, 2, 255), at: new Date(0), gone: undefined }),
  cut: () => ({ text: "a😀".slice(0, 2) }),
  nan: () => ({ rows: [{ share: NaN }] }),
};

plugin.tool(
  "awkward",
  { description: "Returns a value that JSON.stringify would lose.", input: z.object({ which: z.string() }), readOnly: true },
  ({ which }) => AWKWARD[which]?.(),
);

plugin.tool("secret", { description: "Says the secret that was revealed to it.", readOnly: true }, () => context.env("VALUES_SECRET"));

export default plugin;
