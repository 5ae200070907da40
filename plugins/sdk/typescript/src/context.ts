/** The call that is running. */

import { host } from "./host.ts";
import { type JsonObject, parseOptional } from "./json.ts";

/** The value that the operator gave this option, or else its default. */
export function option(name: string): string | undefined {
  return host().context.getOption(name);
}

/** An environment variable that the operator granted. */
export function env(name: string): string | undefined {
  return host().env(name);
}

/** Who is calling: a stable, verified identifier. `local` where nobody signs in. */
export function caller(): string {
  return host().context.caller();
}

/** The verified claims of the caller's token. */
export function claims(): JsonObject | undefined {
  return parseOptional(host().context.claims());
}

/** The client's unverified description of itself. */
export function clientInfo(): JsonObject | undefined {
  return parseOptional(host().context.clientInfo());
}

/** The capabilities that the client declared. */
export function clientCapabilities(): JsonObject {
  return JSON.parse(host().context.clientCapabilities()) as JsonObject;
}

/** The request's `_meta`. */
export function meta(): JsonObject | undefined {
  return parseOptional(host().context.meta());
}
