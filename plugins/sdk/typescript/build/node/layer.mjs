/**
 * Bundles a project with the Node layer. A first run of esbuild, the survey, leaves Node's modules out,
 * to learn what is used of them. The second puts in the layer's, unless something is refused.
 */

import { join, relative } from "node:path";
import { runEsbuild } from "../esbuild.mjs";
import { SDK } from "../project.mjs";
import { ABSENT_GLOBALS, GLOBALS, marking, mentions, reliedOn } from "./globals.mjs";
import { EMPTY_GENERATOR, OWN_REQUIRE, rewriting } from "./idioms.mjs";
import { ignoredLocales } from "./locales.mjs";
import { BUILTIN, builtinName, sdkImports } from "./modules.mjs";
import { packageOf } from "./owners.mjs";
import { linesForGaps, prelude } from "./prelude.mjs";
import { ADDON, judge, refuseGlobals, unusedBy } from "./refusals.mjs";
import { LEFT_OUT, findUses } from "./uses.mjs";

/** @typedef {import("./settings.mjs").Settings} Settings */

/** An addon's file, or one of the packages that find and load it. */
const ADDONS = /\.node$|^(bindings|node-gyp-build(-optional-packages)?|(@mapbox\/)?node-pre-gyp)$/;

/** A context follows promises only through `then`, which the engine's own `await` does not call. */
export const LOWERED_AWAIT = { "async-await": false, "async-generator": false, "for-await": false };

/** A bundle has no files, so every module is said to be in one. */
const PATHS = {
  __dirname: '"/plugin"',
  __filename: '"/plugin/bundle.js"',
  "import.meta.dirname": '"/plugin"',
  "import.meta.filename": '"/plugin/bundle.js"',
  "import.meta.url": '"file:///plugin/bundle.js"',
};

/**
 * Takes over the imports of Node's modules, of addons, and of packages that are listed as unused.
 *
 * @param {Settings} settings
 * @param {(module: string, importer: string) => import("esbuild").OnResolveResult} resolve
 * @returns {import("esbuild").Plugin}
 */
function projectImports(settings, resolve) {
  return {
    name: "project-imports",
    setup(build) {
      build.onResolve({ filter: /^[^./]|\.node$/ }, async ({ path, importer, kind, resolveDir, pluginData }) => {
        if (pluginData) return undefined;
        let module = builtinName(path);
        if (unusedBy(settings, packageOf(importer)).includes(path)) module ??= path;
        if (ADDONS.test(path)) {
          // A name such as "./util.node" may also be short for a script.
          const found = await build.resolve(path, { kind, resolveDir, pluginData: "is it a script" });
          if (!path.endsWith(".node") || !/\.[cm]?[jt]s$/.test(found.path)) module = ADDON;
        }
        return module === undefined ? undefined : resolve(module, relative(".", importer).replaceAll("\\", "/"));
      });

      build.onLoad({ filter: /./, namespace: "absent" }, ({ path }) => ({
        contents: `module.exports = {}; throw Object.assign(new Error("A plugin has no ${path}"), { code: "MODULE_NOT_FOUND" });`,
      }));
    },
  };
}

/**
 * @param {import("../esbuild.mjs").Output} survey
 * @param {import("./uses.mjs").Use[]} uses
 */
function needsTmp(survey, uses) {
  return uses.some(({ module }) => /^fs\b/.test(module)) && mentions(survey, /\btmpdir\d*\b|["'`]\/tmp\b/);
}

/**
 * @param {import("../project.mjs").Project} project
 * @param {Settings} settings
 * @returns {Promise<import("../esbuild.mjs").Output>}
 */
export async function bundleWithLayer(project, settings) {
  const platform = settings.platform ?? "node";
  const leavingOut = projectImports(settings, (module) => ({ path: LEFT_OUT + module, external: true }));
  const define = { ...PATHS, ...marking([...Object.keys(GLOBALS), ...ABSENT_GLOBALS]) };
  const survey = await runEsbuild(project, platform, { define, plugins: [prelude([]), sdkImports(), leavingOut, rewriting([OWN_REQUIRE])] });
  if (survey.errors.length > 0) return survey;

  const usesNode = survey.code.includes(`"${LEFT_OUT}`) || reliedOn(survey).size > 0;
  const uses = usesNode ? findUses(survey) : [];
  const { errors, failing, standIns } = await judge(uses, settings);
  errors.push(...refuseGlobals(survey), ...ignoredLocales(survey));
  if (errors.length > 0) return { ...survey, errors };

  const lines = linesForGaps(survey);
  if (usesNode) lines.push('import "./node/globals.ts";');
  if (needsTmp(survey, uses)) lines.push('import { needTmp } from "./needs.ts";', "needTmp();");
  const hasContexts = uses.some(({ module }) => module === "async_hooks") && mentions(survey, /AsyncLocalStorage/);
  if (hasContexts) lines.push('import "./node/contexts.ts";');
  const puttingIn = projectImports(settings, (path, importer) => ({ path, namespace: failing.has(`${importer} ${path}`) ? "absent" : BUILTIN }));
  return runEsbuild(project, platform, {
    define: PATHS,
    // esbuild numbers classes that share a name, and Node's packages name their errors after their classes.
    ...(usesNode && { inject: [join(SDK, "src/node/lists.ts")], keepNames: true }),
    ...(hasContexts && { supported: LOWERED_AWAIT }),
    plugins: [prelude(lines), sdkImports(standIns), puttingIn, rewriting(hasContexts ? [OWN_REQUIRE, EMPTY_GENERATOR] : [OWN_REQUIRE])],
  });
}
