/** What a plugin says about itself beside its handlers. */

import { payload } from "./content.ts";
import { milliseconds } from "./json.ts";
import type * as wit from "./wit.ts";

/** A value that the operator sets, read with `context.option`. */
export interface Option {
  description: string;
  default?: string;
  /** Whether the host refuses every call while the option has no value. */
  required?: boolean;
}

/**
 * A request for access. It grants nothing: the operator reads its reason in `toolbay grant` and
 * decides. An origin may be `{name}`, for the origin of the URL option `name`.
 */
export type Access = { reason: string } & (
  | { read: string }
  | { write: string }
  | { net: string }
  | { env: string }
  | { secret: { origin: string; header: string; prefix?: string } }
  | { allow: "sampling" | "roots" | "url-elicitation" | "apps" | "dynamic" }
);

/** A skill's files by their paths. The front matter of `SKILL.md` gives `name` and `description`. */
export interface Skill {
  "SKILL.md": string;
  [path: string]: string | Uint8Array;
}

export interface PluginOptions {
  /** How to use the plugin, for the model. */
  instructions?: string;
  options?: Record<string, Option>;
  access?: Access[];
  skills?: Skill[];
  /** Lets clients keep the definitions for so many milliseconds, which may hide a reload from them. */
  cacheListsMs?: number;
}

function access(request: Access): wit.Access {
  if ("read" in request) return { tag: "read", val: request.read };
  if ("write" in request) return { tag: "write", val: request.write };
  if ("net" in request) return { tag: "net", val: request.net };
  if ("env" in request) return { tag: "env", val: request.env };
  if ("allow" in request) return { tag: "allow", val: request.allow };
  if ("secret" in request) return { tag: "secret", val: { ...request.secret, prefix: request.secret.prefix ?? "" } };
  throw new TypeError(`${JSON.stringify(request)} needs one of read, write, net, env, secret and allow`);
}

function text(value: unknown, what: string): string {
  if (typeof value !== "string") throw new TypeError(`${what} must be a string`);
  return value;
}

export function manifest(version: string, plugin: PluginOptions, offer: wit.Offer): wit.Manifest {
  const skills = (plugin.skills ?? []).map((skill) => ({
    files: Object.entries(skill).map(([path, data]) => ({ path, payload: payload(data) })),
  }));
  return {
    version,
    instructions: plugin.instructions,
    offer: { ...offer, skills },
    options: Object.entries(plugin.options ?? {}).map(([name, option]) => ({
      name,
      description: text(option.description, `the description of the option ${name}`),
      defaultValue: option.default === undefined ? undefined : text(option.default, `the default of the option ${name}`),
      required: option.required ?? false,
    })),
    requests: (plugin.access ?? []).map((request) => ({
      access: access(request),
      reason: text(request.reason, `the reason of ${JSON.stringify(request)}`),
    })),
    listCache: plugin.cacheListsMs === undefined ? undefined : { ttlMs: milliseconds(plugin.cacheListsMs), forEveryone: true },
  };
}
