/** The environment variables, as an object that is filled when a call first looks at it. */

import { getEnvironment } from "wasi:cli/environment@0.2.0";
import { hasHost } from "../../host.ts";

const variables: Record<string, string> = { NODE_ENV: "production" };
let isFilled = false;

/** What the top level has set is a default, which the operator's value replaces. */
function filled(): Record<string, string> {
  if (!isFilled && hasHost()) {
    isFilled = true;
    Object.assign(variables, Object.fromEntries(getEnvironment()));
  }
  return variables;
}

/** A converted server has variables of its own, and its adapter notes what it reads as it starts. */
export const source: { variables(): Record<string, string>; onRead?(name: string | symbol): void; onList?(): void } = { variables: filled };

function reading(name: string | symbol): Record<string, string> {
  source.onRead?.(name);
  return source.variables();
}

export const env = new Proxy<Record<string, string | undefined>>(
  {},
  {
    get: (_, name) => Reflect.get(reading(name), name),
    has: (_, name) => name in reading(name),
    set: (_, name, value) => Reflect.set(source.variables(), name, String(value)),
    deleteProperty: (_, name) => Reflect.deleteProperty(source.variables(), name),
    getOwnPropertyDescriptor: (_, name) => Reflect.getOwnPropertyDescriptor(source.variables(), name),
    defineProperty: (_, name, { value }) => Reflect.set(source.variables(), name, String(value)),
    ownKeys() {
      source.onList?.();
      return Reflect.ownKeys(source.variables());
    },
  },
);
