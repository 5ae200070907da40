/** What the definitions of tools, resources and prompts have in common. */

import { type Shape, callable, fields, listOf, mapOf, misshapen, object, optional, shape, text } from "./checks.ts";
import { type JsonObject, extra, isObject, unlessEmpty } from "./json.ts";
import type * as wit from "./wit.ts";

/** An `https:` or `data:` URI, alone or with MCP's further members. */
export type Icon = string | { src: string; mimeType?: string; sizes?: string[]; theme?: "light" | "dark" };

export interface Described {
  /** A name for people. */
  title?: string;
  /** What it does or holds, for the model. */
  description?: string;
  icons?: Icon[];
  /** The members of `_meta`. */
  meta?: JsonObject;
}

/** A resource to list or link to. */
export interface Resource extends Described {
  uri: string;
  name: string;
  mimeType?: string;
}

/** Suggests values for an argument, from what the user has typed and the arguments already chosen. */
export type Completer = (typed: string, others: Record<string, string | undefined>) => string[] | Promise<string[]>;

const icon = shape("a URI, or an object with one as src", (value) => typeof (isObject(value) ? value.src : value) === "string");

export const DESCRIBED = { title: optional(text), description: optional(text), icons: optional(listOf(icon)), meta: optional(object) };

export const completers = optional(mapOf(optional(callable)));

/** ArkType's schemas are functions. */
export const schema = optional((value, path) => {
  if (isObject(value) && !("~standard" in value) && Object.values(value).some((member) => Object(member)["~standard"])) {
    throw misshapen(path, "one schema, such as z.object({ ... }) around these fields", value);
  }
  if (!isObject(value) && !Object(value)["~standard"]) throw misshapen(path, "a schema, such as z.object({ ... })", value);
});

/** Checks the three arguments that define a tool, a resource or a prompt, and gives its name for messages. */
export function checkDefinition(noun: string, key: unknown, options: unknown, handler: unknown, shapes: Record<string, Shape>): string {
  text(key, `the first argument of ${noun}()`);
  const subject = `the ${noun} ${String(key)}`;
  fields(shapes)(options, `${subject}: options`);
  callable(handler, `${subject}: the handler`);
  return subject;
}

export function common(name: string, { title, description, icons, meta }: Described, annotations = {}): wit.Common {
  const members = {
    annotations: unlessEmpty(annotations),
    icons: icons?.map((icon) => (typeof icon === "string" ? { src: icon } : icon)),
    _meta: meta,
  };
  return { name, title, description, extra: extra(members) };
}

export function resourceDefinition(resource: Resource): wit.ResourceDefinition {
  return { ...common(resource.name, resource), uri: resource.uri, mimeType: resource.mimeType };
}
