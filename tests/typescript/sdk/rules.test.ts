/**
 * The three rules, over generated schemas and values: values cross unchanged; what the author's type
 * accepts, the host accepts; and what is listed can be called, with a result that fits its schema.
 */

import assert from "node:assert/strict";
import { test } from "node:test";
import { Plugin } from "@toolbay/sdk";
import { TestHost } from "@toolbay/sdk/testing";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import * as v from "valibot";
import * as z from "zod";
import { parseExact } from "../../../plugins/sdk/typescript/src/values/read.ts";
import { addTrials } from "../../guests/schemas-typescript/src/trials.js";
import { assertAccepted } from "./accepted.ts";

for (const seed of [1, 2]) {
  test(`the SDK and each library agree on generated types, with the seed ${seed}`, async () => {
    const plugin = new Plugin();
    const trials = addTrials(plugin, { z, v, type, toStandardJsonSchema }, { seed, count: 100 });
    const host = new TestHost(plugin);
    for (const { name, inputSchema, outputSchema } of host.manifest.offer.tools) {
      assertAccepted(JSON.parse(outputSchema ?? inputSchema), name);
    }
    const failures = new Map<string, string>();
    for (const trial of trials) {
      const { text, structured, isError } = await host.call(trial.tool, parseExact(trial.arguments) as never);
      try {
        assert.equal(isError, Boolean(trial.isRefused));
        if (trial.text) assert.equal(text, trial.text);
        if (trial.structured) assert.deepEqual(structured, parseExact(trial.structured));
      } catch {
        failures.set(trial.tool, `${JSON.stringify(trial)} gave ${text}`);
      }
    }
    assert.equal([...failures.values()].join("\n"), "");
    assert.ok(trials.filter(({ text }) => text).length > 1000);
  });
}
