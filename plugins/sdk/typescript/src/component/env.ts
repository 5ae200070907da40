/** What the build puts in place of `process.env`. It is empty until a call runs. */

import { hasHost, host } from "../host.ts";

const env = new Proxy<Record<string, string | undefined>>(
  {},
  { get: (_, name) => (hasHost() && typeof name === "string" ? host().env(name) : undefined) },
);

export { env as "process.env" };
