/** Node's own `util.inspect`. As it loads it takes copies of the language's built-ins, and each must be there. */

const hasAtomics = "Atomics" in globalThis;
if (!hasAtomics) Object.assign(globalThis, { Atomics: {} });
// An import would be loaded before the line above has run.
// eslint-disable-next-line @typescript-eslint/no-require-imports
const library: typeof import("node-inspect-extracted") = require("node-inspect-extracted");
if (!hasAtomics) Reflect.deleteProperty(globalThis, "Atomics");

export const { format, formatWithOptions, inspect, stripVTControlCharacters } = library;
