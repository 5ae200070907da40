/**
 * Adjusts the engine's globals, before any of the author's code runs.
 *
 * The top level of a module runs during the build, where reaching the host aborts with no
 * traceback. What is harmless there gets a stand-in, and the rest throws.
 */

import "./aborts.ts";
import "./gaps.ts";
import { hasHost, outsideCall } from "../host.ts";
import { catchingStrays } from "../stray.ts";
import { followingRedirects, keepingRedirectOption } from "./fetch.ts";
import { exchange } from "./http.ts";
import { toResponse } from "./response.ts";

type Method = (...args: never[]) => unknown;

function duringBuild<Name extends string>(owner: Record<Name, Method>, name: Name, standIn?: Method): void {
  const real = owner[name].bind(owner);
  owner[name] = (...args) => {
    if (hasHost()) return real(...args);
    if (standIn) return standIn(...args);
    throw outsideCall(name);
  };
}

globalThis.fetch = followingRedirects(async (request) => toResponse(request, await exchange(request)));
globalThis.Request = keepingRedirectOption(Request);

for (const name of ["setTimeout", "setInterval", "queueMicrotask"] as const) {
  const schedule = globalThis[name] as (callback: () => void, ...rest: unknown[]) => unknown;
  Object.assign(globalThis, { [name]: (callback: () => void, ...rest: unknown[]) => schedule(catchingStrays(callback), ...rest) });
}

// Libraries draw ids for their own use as they load. A fixed sequence also keeps builds alike.
let draws = 0;
duringBuild(Math, "random", () => (++draws * Math.SQRT2) % 1);
duringBuild(performance, "now", () => 0);
duringBuild(crypto, "getRandomValues");
duringBuild(crypto, "randomUUID");
duringBuild(globalThis, "fetch");
duringBuild(globalThis, "setTimeout");
duringBuild(globalThis, "setInterval");

// Zod would otherwise generate and compile a parser in every fresh instance, to use it once.
Object.assign(globalThis, { __zod_globalConfig: { jitless: true } });
