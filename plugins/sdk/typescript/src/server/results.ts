/** From a server's results to the WIT's, as leniently as the host takes those of a process. */

import { Buffer } from "node:buffer";
import { type JsonObject, isObject } from "../json.ts";
import { wellFormed } from "../values/write.ts";
import type * as wit from "../wit.ts";
import { OWN_META } from "./greeting.ts";

export class Invalid extends Error {}

function optional(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

function required(object: JsonObject, member: string): string {
  const value = object[member];
  if (typeof value !== "string") throw new Invalid(`a part of it has no \`${member}\``);
  return value;
}

function bytes(object: JsonObject, member: string): Uint8Array {
  const text = required(object, member);
  if (/[^\w+/=\s-]/.test(text)) throw new Invalid(`a \`${member}\` in it is not Base64`);
  return Buffer.from(text, "base64");
}

function each<T>(within: JsonObject, member: string, convert: (item: JsonObject) => T): T[] {
  const items = within[member] ?? [];
  if (!Array.isArray(items)) throw new Invalid(`its \`${member}\` is not a list`);
  return items.map((item) => convert(isObject(item) ? item : {}));
}

function json(value: unknown): string {
  return wellFormed(JSON.stringify(value));
}

function annotationsOf(given: unknown): JsonObject | undefined {
  if (!isObject(given)) return undefined;
  const { audience, priority, lastModified } = given;
  const isAudience = Array.isArray(audience) && audience.every((role) => role === "user" || role === "assistant");
  const isTime = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/.test(String(lastModified));
  const isPriority = typeof priority === "number" && priority >= 0 && priority <= 1;
  return { ...(isAudience && { audience }), ...(isPriority && { priority }), ...(isTime && { lastModified }) };
}

/** The members that the host passes on, as far as they are valid. It refuses a result with one that is not. */
function extra({ _meta: meta, annotations, size, icons }: JsonObject): string | undefined {
  if (meta === undefined && annotations === undefined && size === undefined && icons === undefined) return undefined;
  const kept = Object.entries(isObject(meta) ? meta : {}).filter(([key]) => !key.startsWith(OWN_META));
  return json({
    _meta: kept.length > 0 ? Object.fromEntries(kept) : undefined,
    annotations: annotationsOf(annotations),
    size: Number.isSafeInteger(size) && Number(size) >= 0 ? size : undefined,
    icons: Array.isArray(icons) && icons.every((icon) => typeof icon?.src === "string") ? icons : undefined,
  });
}

function contents(item: JsonObject): wit.ResourceContents {
  const payload: wit.Payload = typeof item.text === "string" ? { tag: "text", val: item.text } : { tag: "blob", val: bytes(item, "blob") };
  return { uri: required(item, "uri"), mimeType: optional(item.mimeType), payload, extra: extra(item) };
}

function link(item: JsonObject): wit.ResourceDefinition {
  const uri = required(item, "uri");
  const texts = { title: optional(item.title), description: optional(item.description), mimeType: optional(item.mimeType) };
  return { uri, name: optional(item.name) ?? uri, ...texts, extra: extra(item) };
}

function content(item: JsonObject): wit.Content {
  const { type } = item;
  if (type === "text") return { block: { tag: type, val: required(item, "text") }, extra: extra(item) };
  if (type === "image" || type === "audio") return { block: { tag: type, val: { data: bytes(item, "data"), mimeType: required(item, "mimeType") } }, extra: extra(item) };
  if (type === "resource") return { block: { tag: "embedded", val: contents(isObject(item.resource) ? item.resource : {}) }, extra: extra(item) };
  if (type === "resource_link") return { block: { tag: "link", val: link(item) } };
  // The model can still read it.
  return { block: { tag: "text", val: json(item) } };
}

export function toolResult(result: JsonObject): wit.ToolResult {
  const { structuredContent } = result;
  const structured = structuredContent === undefined || structuredContent === null ? undefined : json(structuredContent);
  return { content: each(result, "content", content), structured, isError: result.isError === true, extra: extra(result) };
}

export function readResult(result: JsonObject): wit.ReadResult {
  const { ttlMs } = result;
  // The server does not know who else may ask the host, so nothing is for everyone.
  const cache = Number.isSafeInteger(ttlMs) && Number(ttlMs) > 0 ? { ttlMs: BigInt(Number(ttlMs)), forEveryone: false } : undefined;
  return { contents: each(result, "contents", contents), cache, extra: extra(result) };
}

export function promptResult(result: JsonObject): { description?: string; messages: wit.Message[]; extra?: string } {
  const message = (item: JsonObject): wit.Message => ({
    role: item.role === "assistant" ? "assistant" : "user",
    content: content(isObject(item.content) ? item.content : {}),
  });
  return { description: optional(result.description), messages: each(result, "messages", message), extra: extra(result) };
}

export function suggestions({ completion }: JsonObject): { values: string[]; total: number } {
  const { values, total, hasMore } = isObject(completion) ? completion : ({} as JsonObject);
  const texts = Array.isArray(values) ? values.filter((value) => typeof value === "string") : [];
  const isCount = Number.isInteger(total) && Number(total) >= 0 && Number(total) < 2 ** 32;
  return { values: texts, total: isCount ? Number(total) : texts.length + Number(hasMore === true) };
}
