/** What a plugin says about itself beside its handlers. */

import { DefinitionError, type Shape, fields, flag, listOf, mapOf, misshapen, oneOf, optional, shape, text } from "./checks.ts";
import { payload } from "./content.ts";
import { extra, isObject, milliseconds } from "./json.ts";
import { needs } from "./needs.ts";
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
  /** Puts a secret's real value into this environment variable, for what cannot be sent as a header. */
  | { reveal: string }
  /** Lets the plugin call the tools of others: `PLUGIN`, `PLUGIN.TOOL`, or `*` for all. */
  | { calls: string }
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

/** Where a request names several kinds, the first of these counts. */
const KINDS: Record<string, Shape> = {
  read: text,
  write: text,
  net: text,
  env: text,
  allow: oneOf("sampling", "roots", "url-elicitation", "apps", "dynamic"),
  secret: fields({ origin: text, header: text, prefix: optional(text) }),
  reveal: text,
  calls: text,
};

const request: Shape = (value, path) => {
  const kind = isObject(value) ? Object.entries(KINDS).find(([name]) => name in value) : undefined;
  if (kind) return fields({ [kind[0]]: kind[1], reason: text })(value, path);
  if (isObject(value) && "tcp" in value) throw new DefinitionError(`${path}.tcp: a plugin in TypeScript has no sockets; use net for HTTP`);
  throw misshapen(path, `an object with a reason and one of ${Object.keys(KINDS).join(", ")}`, value);
};

const file = shape("a string or a Uint8Array", (value) => typeof value === "string" || value instanceof Uint8Array);

const skill: Shape = (value, path) => {
  mapOf(file)(value, path);
  file((value as Skill)["SKILL.md"], `${path}["SKILL.md"]`);
};

const OPTIONS = fields({
  instructions: optional(text),
  options: optional(mapOf(fields({ description: text, default: optional(text), required: optional(flag) }))),
  access: optional(listOf(request)),
  skills: optional(listOf(skill)),
  cacheListsMs: optional(shape("a number", (value) => !Number.isNaN(Number(value)))),
});

export function checkOptions(options: unknown): void {
  OPTIONS(options, "the plugin: options");
}

/** `undefined` for a kind that is newer than the WIT, and so goes into the manifest's `extra`. */
function access(request: Access): wit.Access | undefined {
  if ("read" in request) return { tag: "read", val: request.read };
  if ("write" in request) return { tag: "write", val: request.write };
  if ("net" in request) return { tag: "net", val: request.net };
  if ("env" in request) return { tag: "env", val: request.env };
  if ("allow" in request) return { tag: "allow", val: request.allow };
  if ("secret" in request) return { tag: "secret", val: { ...request.secret, prefix: request.secret.prefix ?? "" } };
  return undefined;
}

export function manifest(version: string, plugin: PluginOptions, offer: wit.Offer): wit.Manifest {
  // The author may have added to these since the plugin was made.
  const { instructions, options, access: requested, skills, cacheListsMs } = plugin;
  checkOptions({ instructions, options, access: requested, skills, cacheListsMs });
  const requests: wit.Manifest["requests"] = [];
  const later: Access[] = [];
  for (const request of requested ?? []) {
    const known = access(request);
    if (known) requests.push({ access: known, reason: request.reason });
    else if ("reveal" in request) later.push({ reveal: request.reveal, reason: request.reason });
    else if ("calls" in request) later.push({ calls: request.calls, reason: request.reason });
  }
  const files = (skill: Skill): { path: string; payload: wit.Payload }[] => Object.entries(skill).map(([path, data]) => ({ path, payload: payload(data) }));
  return {
    version,
    instructions,
    offer: { ...offer, skills: (skills ?? []).map((skill) => ({ files: files(skill) })) },
    options: Object.entries(options ?? {}).map(([name, option]) => ({
      name,
      description: option.description,
      defaultValue: option.default ?? undefined,
      required: option.required ?? false,
    })),
    requests,
    listCache: cacheListsMs === undefined ? undefined : { ttlMs: milliseconds(cacheListsMs), forEveryone: true },
    extra: extra({ requests: later.length > 0 ? later : undefined, tmp: needs.tmp }),
  };
}
