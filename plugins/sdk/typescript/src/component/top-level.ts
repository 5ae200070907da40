/** A plugin's top level runs during the build. What would be frozen into the snapshot from there, or never happen, throws. */

import { hasHost, outsideCall } from "../host.ts";

type Method = (...args: never[]) => unknown;

function onlyInCall<Name extends string>(owner: Record<Name, Method>, name: Name): void {
  const real = owner[name].bind(owner);
  owner[name] = (...args) => {
    if (!hasHost()) throw outsideCall(name);
    return real(...args);
  };
}

onlyInCall(crypto, "getRandomValues");
onlyInCall(crypto, "randomUUID");
onlyInCall(crypto.subtle, "generateKey");
onlyInCall(globalThis, "fetch");
onlyInCall(globalThis, "setTimeout");
onlyInCall(globalThis, "setInterval");

// Zod would otherwise generate and compile a parser in every fresh instance, to use it once.
Object.assign(globalThis, { __zod_globalConfig: { jitless: true } });
