/** The handshake and the lists, as the host has them with a server's process. */

import { type JsonObject, isObject } from "../json.ts";
import { launch } from "./launch.ts";
import { Ended, type Message, type Server } from "./server.ts";

export const OWN_META = "io.modelcontextprotocol/";
export const CODES = { legacyNotFound: -32002, methodNotFound: -32601, invalidParams: -32602, internal: -32603 };

const LEGACY_VERSION = "2025-11-25";
const MODERN_VERSION = "2026-07-28";
const MOST_PAGES = 1000;
const MOST_SUBSCRIPTIONS = 100;

type Definitions = Record<string, JsonObject>;

export interface Listing {
  version?: string;
  instructions?: string;
  tools: Definitions;
  prompts: Definitions;
  resources: Definitions;
  templates: Definitions;
}

function capabilities(): JsonObject {
  const allows = (feature: string): boolean => launch.allow.includes(feature);
  return {
    elicitation: { form: {}, ...(allows("url-elicitation") && { url: {} }) },
    ...(allows("roots") && { roots: {} }),
    ...(allows("sampling") && { sampling: { tools: {} } }),
    ...(allows("apps") && { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } }),
  };
}

/** What each request to a modern server says of its client. */
export function modernMeta(): JsonObject {
  return {
    [`${OWN_META}protocolVersion`]: MODERN_VERSION,
    [`${OWN_META}clientCapabilities`]: capabilities(),
    [`${OWN_META}clientInfo`]: { name: "toolbay", version: launch.version },
    [`${OWN_META}logLevel`]: "debug",
  };
}

export function refuse(server: Server, { id, method }: Message, message: string): void {
  server.send(method === "ping" ? { id, result: {} } : { id, error: { code: CODES.methodNotFound, message } });
}

/** A request outside any call, where nobody can answer a question. */
export function ask(server: Server, method: string, params: JsonObject = {}): Message {
  const id = server.request(method, JSON.stringify(server.isModern ? { ...params, _meta: modernMeta() } : params));
  for (;;) {
    const reply = server.wait(id);
    if (reply) return reply;
    for (const question of server.questions.splice(0)) refuse(server, question, "No client is there to answer");
  }
}

function has(greeting: JsonObject, capability: string): boolean {
  return isObject(greeting.capabilities) && isObject(greeting.capabilities[capability]);
}

/** Only a server that refuses `initialize` is spoken to in the modern way. */
export function greet(server: Server): JsonObject {
  const hello = { protocolVersion: LEGACY_VERSION, capabilities: capabilities(), clientInfo: { name: "toolbay", version: launch.version } };
  const { result, error } = ask(server, "initialize", hello);
  if (result) {
    server.send({ method: "notifications/initialized", params: {} });
    // The host sends each client only the levels that it has asked for.
    if (has(result, "logging")) ask(server, "logging/setLevel", { level: "debug" });
    return result;
  }
  server.isModern = true;
  const discovered = ask(server, "server/discover").result;
  if (!discovered) throw new Ended(`${error?.message} (its answer to initialize)`);
  return discovered;
}

function pages(server: Server, method: string, member: string, key: string, isPromised = false): Definitions {
  const listed: Definitions = Object.create(null);
  let cursor: unknown;
  for (let page = 0; page < MOST_PAGES; page++) {
    const { result, error } = ask(server, method, cursor ? { cursor } : {});
    // Many servers declare prompts or resources that they do not have.
    if (error && isPromised) throw new Ended(`${error.message} (its answer to ${method})`);
    for (const item of Array.isArray(result?.[member]) ? result[member] : []) listed[typeof item?.[key] === "string" ? item[key] : ""] ??= item;
    if (!result?.nextCursor || result.nextCursor === cursor) break;
    cursor = result.nextCursor;
  }
  return listed;
}

function textOf(value: unknown, most: number): string | undefined {
  return typeof value === "string" ? value.slice(0, most) : undefined;
}

export function list(server: Server, greeting: JsonObject): Listing {
  const info = (greeting.serverInfo ?? (greeting._meta as JsonObject | undefined)?.[`${OWN_META}serverInfo`]) as JsonObject | undefined;
  const hasResources = has(greeting, "resources");
  return {
    version: textOf(info?.version, 100),
    instructions: textOf(greeting.instructions, 100_000),
    // Some servers have tools and declare nothing.
    tools: pages(server, "tools/list", "tools", "name", has(greeting, "tools")),
    prompts: has(greeting, "prompts") ? pages(server, "prompts/list", "prompts", "name") : {},
    resources: hasResources ? pages(server, "resources/list", "resources", "uri") : {},
    templates: hasResources ? pages(server, "resources/templates/list", "resourceTemplates", "uriTemplate") : {},
  };
}

/**
 * The official SDK compiles its checks of a call as the first one comes, which every fresh instance would repeat. A server
 * that refuses a malformed call is taken to refuse one of a tool that it lacks, and that runs all those checks.
 */
export function rehearseCall(server: Server): void {
  if (ask(server, "tools/call", { name: 0 }).error) ask(server, "tools/call", { name: "toolbay-no-such-tool", arguments: {}, _meta: { progressToken: 0 } });
}

/** A server tells only its subscribers of a change, and a component is not told who has subscribed. */
export function subscribe(server: Server, greeting: JsonObject, uris: string[]): void {
  const canSubscribe = has(greeting, "resources") && (greeting.capabilities as Definitions).resources?.subscribe === true;
  if (!canSubscribe || server.isModern) return;
  for (const uri of uris.slice(0, MOST_SUBSCRIPTIONS)) ask(server, "resources/subscribe", { uri });
}
