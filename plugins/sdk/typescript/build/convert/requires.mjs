/**
 * An ES module may make itself a `require`, under any name, and a UMD module hands its own to a function. esbuild follows
 * neither. What they may ask for is bundled all the same, and offered to src/server/require.ts. A wrong guess only
 * makes the bundle larger.
 */

import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { packageOf } from "../node/owners.mjs";
import { seenAs } from "./files.mjs";
import { dependenciesOf } from "./lock.mjs";

const OFFERS = "offers";

/** A call with one argument, which is a text. */
const CALL = /([\w$]+|\))\(\s*["']([\w@./-]+)["']\s*\)/g;

/**
 * @param {string} file
 * @param {string | undefined} folder That of its package.
 */
function guesses(file, folder) {
  const dependencies = folder ? dependenciesOf(folder, ["dependencies", "optionalDependencies", "peerDependencies"]) : [];
  const calls = [...readFileSync(file, "utf8").matchAll(CALL)];
  const wanted = calls.filter(([, callee = "", name = ""]) =>
    name.startsWith(".") ? /require|\)/i.test(callee) : dependencies.includes(packageOf(`node_modules/${name}`) ?? ""),
  );
  return new Set(wanted.map(([, , name]) => name));
}

/**
 * @param {string} text That of a module.
 * @param {string} file As the server sees it.
 * @returns {{ before?: string, after?: string, define?: Record<string, string> }} What the module needs for that.
 */
export function offersFor(text, file) {
  if (text.includes("createRequire") && text.includes("import.meta.url")) return { after: `\nimport "${OFFERS}:";` };
  if (!text.includes("factory(require, exports)")) return {};
  return { before: `require("${OFFERS}:"); var __ownRequire = __outside.createRequire(${JSON.stringify(file)});\n`, define: { require: "__ownRequire" } };
}

/**
 * @param {string} root
 * @param {import("./lock.mjs").Lock} lock
 * @returns {import("esbuild").Plugin}
 */
export function offers(root, lock) {
  return {
    name: OFFERS,
    setup(build) {
      build.onResolve({ filter: /^offers:$/ }, ({ importer }) => ({ path: seenAs(root, importer), namespace: OFFERS, pluginData: importer }));
      build.onLoad({ filter: /./, namespace: OFFERS }, ({ path, pluginData: file }) => {
        const names = [...guesses(file, lock.folderOf(file))];
        const lines = names.map((name) => `__outside.offer(${JSON.stringify(path)}, "${name}", () => require("${name}"));`);
        return { contents: lines.join("\n"), resolveDir: dirname(file) };
      });
    },
  };
}
