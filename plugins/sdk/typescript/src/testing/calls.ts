/** Stands in for the tools of other plugins. */

import type { Tool as Definition } from "../calls.ts";
import { Failure } from "../failure.ts";
import type { Host } from "../host.ts";
import type { JsonObject } from "../json.ts";
import { parseExact } from "../values/read.ts";
import { toJson } from "../values/write.ts";

/**
 * Returns text, an object for structured content, or nothing. An exception becomes an error result, but
 * `Failure.protocol` becomes a call with no result, as when the host refuses one.
 */
type Handler = (args: JsonObject) => unknown;

/** A handler, or a definition with one. `result` gives the whole of MCP's `CallToolResult`, in place of `handler`. */
export type OtherTool = Handler | (Partial<Definition> & { handler?: Handler; result?: JsonObject });

export interface InnerCall {
  tool: string;
  args: JsonObject;
}

function textBlocks(text: string): JsonObject[] {
  return [{ type: "text", text }];
}

function resultOf(value: unknown): JsonObject {
  if (value === undefined || value === null) return { content: [] };
  if (typeof value !== "object") return { content: textBlocks(String(value)) };
  const structuredContent = Array.isArray(value) ? { result: value } : value;
  return { content: textBlocks(toJson(structuredContent)), structuredContent };
}

async function answer(tool: OtherTool, args: JsonObject): Promise<JsonObject> {
  const { handler, result } = typeof tool === "function" ? { handler: tool, result: undefined } : tool;
  try {
    return result ?? resultOf(await handler?.(args));
  } catch (error) {
    if (error instanceof Failure && error.kind === "protocol") throw new Failure(error.message);
    return { content: textBlocks(error instanceof Error ? error.message : String(error)), isError: true };
  }
}

function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    void work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

function definitionOf(name: string, tool: OtherTool): Definition {
  const given = typeof tool === "function" ? {} : tool;
  return { inputSchema: { type: "object" }, ...given, name, handler: undefined, result: undefined };
}

/** The host ranks by relevance. Here a tool matches if its name or its description holds one of the words. */
function matches({ name, description = "" }: Definition, words: string): boolean {
  const wanted = words.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const text = `${name} ${description}`.toLowerCase();
  return wanted.length === 0 || wanted.some((word) => text.includes(word));
}

/** @param made Gets each call as it starts. */
export function otherTools(tools: () => Record<string, OtherTool>, made: InnerCall[]): Host["calls"] {
  return {
    async call(name, json, signal) {
      const args = parseExact(json) as JsonObject;
      made.push({ tool: name, args });
      const tool = new Map(Object.entries(tools())).get(name);
      if (!tool) throw new Failure(`there is no tool ${name} among the test's tools`);
      return toJson(await unlessAborted(answer(tool, args), signal));
    },
    find(words, limit) {
      const definitions = Object.entries(tools()).map(([name, tool]) => definitionOf(name, tool));
      const found = definitions.filter((definition) => matches(definition, words));
      found.sort((a, b) => (a.name < b.name ? -1 : 1));
      return found.slice(0, limit).map((definition) => JSON.stringify(definition));
    },
  };
}
