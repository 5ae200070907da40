import { host } from "./host.ts";
import type * as wit from "./wit.ts";

/**
 * A failure that the author expects. From a tool, the model reads its message. Any other exception
 * ends the same way, but also leaves a traceback in the author's log.
 */
export class Failure extends Error {
  override name = "Failure";
  kind: wit.Failure["kind"] | "protocol" = "internal";

  /** There is no such resource. */
  static notFound(message: string): Failure {
    return Object.assign(new Failure(message), { kind: "not-found" });
  }

  /** The arguments are wrong. */
  static invalid(message: string): Failure {
    return Object.assign(new Failure(message), { kind: "invalid-params" });
  }

  /** A protocol error even from a tool: the client sees it and the model usually does not. */
  static protocol(message: string): Failure {
    return Object.assign(new Failure(message), { kind: "protocol" });
  }
}

/** What the host is told of an exception. Reports one that is no `Failure` to the author. */
export function toFailure(error: unknown): wit.Failure {
  if (error instanceof Failure) {
    return { kind: error.kind === "protocol" ? "internal" : error.kind, message: error.message };
  }
  host().report(error);
  return { kind: "internal", message: error instanceof Error && error.message ? error.message : String(error) };
}
