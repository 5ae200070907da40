/** `createRequire` is not here: the build puts its own `require` in the place of the one that it makes. */

import { builtinModules, isBuiltin } from "jco-std/module/builtins.js";

export { builtinModules, isBuiltin };
