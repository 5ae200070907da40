/**
 * Calls of other plugins' tools, which need the `calls` grant.
 *
 * A component imports `toolbay:calls` only if a line of this file that reaches the host is in its bundle. See build/bundle.mjs.
 */

import { host } from "./host.ts";
import { type JsonObject, isObject } from "./json.ts";
import type { JsonSchema } from "./schema/standard.ts";
import { parseExact } from "./values/read.ts";
import { Unwritable, toJson } from "./values/write.ts";

/** One block of a result as MCP writes it, such as `{ type: "image", data, mimeType }`. */
export interface Block {
  [member: string]: unknown;
  type: string;
  text?: string;
}

/** What a tool has answered. */
export interface Result {
  /** The text blocks, one to a line. */
  text: string;
  content: Block[];
  /** The structured content. An integer that a `number` would change is a `bigint`. */
  structured: JsonObject | undefined;
  /** Whether the tool failed. `text` then says why. */
  isError: boolean;
  /** The members of `_meta`. */
  meta: JsonObject | undefined;
}

/** A tool's definition as clients see it. */
export interface Tool {
  [member: string]: unknown;
  name: string;
  title?: string;
  description?: string;
  inputSchema: JsonSchema;
  outputSchema?: JsonSchema;
  annotations?: JsonObject;
}

export interface CallOptions {
  /** Cancels the call, whose promise is then rejected with the signal's reason. */
  signal?: AbortSignal;
}

interface CallToolResult {
  content?: Block[];
  structuredContent?: JsonObject;
  isError?: boolean;
  _meta?: JsonObject;
}

const LARGEST_LIMIT = 2 ** 32 - 1;

function argumentsAsJson(args: JsonObject): string {
  if (!isObject(args)) throw new TypeError("The arguments must be an object");
  try {
    return toJson(args);
  } catch (error) {
    if (!(error instanceof Unwritable)) throw error;
    const subject = error.place ? `The argument ${error.place} is` : "The arguments are";
    throw new TypeError(`${subject} ${error.what}`, { cause: error });
  }
}

function resultOf(json: string): Result {
  const { content = [], structuredContent, isError = false, _meta } = parseExact(json) as CallToolResult;
  const texts = content.filter((block) => block.type === "text").map((block) => block.text);
  return { text: texts.join("\n"), content, structured: structuredContent, isError, meta: _meta };
}

/**
 * Calls the tool that clients know by this name. Calls within one `Promise.all` run side by side.
 *
 * A tool that fails gives a result with `isError`. A call that has no result at all, such as one that
 * the host refuses, throws a `Failure` that says why.
 */
export async function call(tool: string, args: JsonObject = {}, { signal }: CallOptions = {}): Promise<Result> {
  if (typeof tool !== "string") throw new TypeError("A tool's name must be a string");
  if (signal?.aborted) throw signal.reason;
  return resultOf(await host().calls.call(tool, argumentsAsJson(args), signal));
}

/** The tools that this plugin may call for this caller, with the best matches first. With no words they are in the order of their names. */
export function find(words = "", limit = 20): Tool[] {
  if (!(limit >= 0)) throw new RangeError(`The limit must be 0 or more, not ${limit}`);
  const found = host().calls.find(words, Math.min(Math.floor(limit), LARGEST_LIMIT));
  return found.map((json) => JSON.parse(json) as Tool);
}
