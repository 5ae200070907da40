/** Tools with each of three schema libraries: one with a refinement, a transform and a default, and many generated ones. */

import { Plugin } from "@toolbay/sdk";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import * as v from "valibot";
import * as z from "zod";
import { TEMPLATES } from "./templates.js";
import { addTrials } from "./trials.js";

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

const trials = addTrials(plugin, { z, v, type, toStandardJsonSchema }, { seed: 4, count: 20 });
plugin.tool("trials", { description: "Lists calls of the generated tools, with what each must give.", readOnly: true }, () => trials);

for (const template of Object.keys(TEMPLATES)) {
  plugin.resource(template, { name: template, description: "Its variables." }, (variables) => JSON.stringify(variables));
}
plugin.tool("uris", { description: "Lists URIs, with the variables that each must give.", readOnly: true }, () =>
  Object.assign({}, ...Object.values(TEMPLATES)),
);

export default plugin;
