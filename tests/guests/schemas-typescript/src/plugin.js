/** The same tool with each of three schema libraries: a refinement, a transform and a default. */

import { Plugin } from "@toolbay/sdk";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import * as v from "valibot";
import * as z from "zod";

const inputs = {
  with_zod: z.object({
    word: z
      .string()
      .refine((word) => word !== "bad", "no bad words")
      .transform((word) => word.toUpperCase()),
    times: z.int().default(2),
  }),
  with_valibot: toStandardJsonSchema(
    v.object({
      word: v.pipe(
        v.string(),
        v.check((word) => word !== "bad", "no bad words"),
        v.toUpperCase(),
      ),
      times: v.optional(v.pipe(v.number(), v.integer()), 2),
    }),
  ),
  with_arktype: type({
    word: type("string")
      .narrow((word, context) => word !== "bad" || context.reject({ message: "no bad words" }))
      .pipe((word) => word.toUpperCase()),
    times: "number.integer = 2",
  }),
};

const plugin = new Plugin();

for (const [name, input] of Object.entries(inputs)) {
  plugin.tool(name, { description: "Repeats a word in upper case.", input, readOnly: true }, ({ word, times }) => word.repeat(times));
}

export default plugin;
