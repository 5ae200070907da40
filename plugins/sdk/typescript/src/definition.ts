/** What the definitions of tools, resources and prompts have in common. */

import { type JsonObject, extra, unlessEmpty } from "./json.ts";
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
