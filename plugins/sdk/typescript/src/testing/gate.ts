/** What the host checks before a call reaches a plugin, and what it does to the result. */

import { Content } from "../content.ts";
import { Failure } from "../failure.ts";
import type { JsonObject } from "../json.ts";
import { misfit } from "../schema/fits.ts";
import { mend } from "../schema/mend.ts";
import { type JsonSchema, describeIssues } from "../schema/standard.ts";
import type { Tool } from "../tool.ts";
import { parseExact } from "../values/read.ts";
import { toJson } from "../values/write.ts";
import type * as wit from "../wit.ts";

export function errorResult(message: string): wit.ToolResult {
  return { content: [Content.text(message)], isError: true };
}

/** A test may give a Date, bytes or a bigint, which go as a client would write them. */
export function argumentsAsJson(args: JsonObject): string {
  try {
    return toJson(args);
  } catch {
    // A client in JavaScript sends NaN as null.
    return JSON.stringify(args);
  }
}

/** The arguments that the plugin gets, or the result with which the host refuses them. */
export async function admitArguments(tool: Tool, json: string): Promise<string | wit.ToolResult> {
  const schema = tool.input.listed;
  const given = parseExact(json);
  if (!misfit(schema, schema, given)) return json;
  const mended = mend(schema, [schema], given);
  const problem = misfit(schema, schema, mended);
  if (!problem) return toJson(mended);
  // The host's words differ either way, and the library's are the ones that the author knows.
  const { issues = [problem] } = await tool.input.check(mended);
  return errorResult(`Invalid arguments: ${describeIssues(issues)}`);
}

/** Holds a result to the tool's output schema, and repeats structured content as text. */
export function finishResult(tool: Tool, result: wit.ToolResult): wit.ToolResult {
  const { content, structured, isError } = result;
  const listed = tool.definition.outputSchema;
  if (listed !== undefined && !isError) {
    const schema = JSON.parse(listed) as JsonSchema;
    const problem = misfit(schema, schema, parseExact(structured ?? "null"));
    if (problem) return errorResult(`The result breaks the tool's output schema: ${describeIssues([problem])}`);
  }
  return content.length === 0 && structured !== undefined ? { ...result, content: [Content.text(structured)] } : result;
}

export function admitPromptArguments(prompt: wit.PromptDefinition, args: JsonObject): string {
  const given = Object.entries(args).filter(([, value]) => value !== null && value !== undefined);
  for (const [name, value] of given) {
    if (!prompt.arguments.some((known) => known.name === name)) throw Failure.invalid(`Invalid arguments: it has no argument "${name}"`);
    if (typeof value !== "string") throw Failure.invalid(`Invalid arguments: ${name}: must be a string`);
  }
  const missing = prompt.arguments.find(({ name, required }) => required && !given.some(([key]) => key === name));
  if (missing) throw Failure.invalid(`Invalid arguments: ${missing.name}: is required`);
  return JSON.stringify(Object.fromEntries(given));
}
