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

export const env = new Proxy(variables, {
  get: (_, name) => Reflect.get(filled(), name),
  set: (_, name, value) => Reflect.set(filled(), name, String(value)),
  has: (_, name) => name in filled(),
  deleteProperty: (_, name) => Reflect.deleteProperty(filled(), name),
  ownKeys: () => Reflect.ownKeys(filled()),
  getOwnPropertyDescriptor: (_, name) => Reflect.getOwnPropertyDescriptor(filled(), name),
});
