/**
 * Bundles a project that imports no Node module, as Toolbay 1.0 did.
 *
 * Packages look for `process` or `Buffer` to learn where they run, and must get the answer that they
 * always got. So a global of Node's is lent only to the code that would otherwise fail without it.
 */

import { runEsbuild } from "../esbuild.mjs";
import { GLOBALS, MARK, MARKED, marking, ownerOfLine, reliedOn } from "./globals.mjs";
import { ignoredLocales } from "./locales.mjs";
import { sdkImports } from "./modules.mjs";
import { linesForGaps, prelude } from "./prelude.mjs";

/**
 * A global that the project has installed itself comes first.
 *
 * @param {import("./globals.mjs").Global} name
 */
function lend(name) {
  return [
    `import ${name === "process" ? name : `{ ${name} }`} from "node:${GLOBALS[name]}";`,
    `Object.defineProperty(globalThis, "${MARK}${name}", { get: () => globalThis.${name} ?? ${name} });`,
  ];
}

/**
 * Takes the marks back from all other code. Every line stays in place.
 *
 * @param {import("../esbuild.mjs").Output} output
 * @param {ReturnType<typeof reliedOn>} relied
 */
function withholding(output, relied) {
  const lines = output.code.split("\n").map((text, line) => {
    if (!text.includes(MARK) || text.includes(`"${MARK}`)) return text;
    const owner = ownerOfLine(output, line) ?? "";
    return text.replace(MARKED, (marked, test = "", name) => (relied.get(name)?.has(owner) ? marked : `${test}globalThis.${name}`));
  });
  return { ...output, code: lines.join("\n") };
}

/**
 * @param {import("../project.mjs").Project} project
 * @param {import("../esbuild.mjs").Output} survey
 */
async function lending(project, survey) {
  const relied = reliedOn(survey);
  const names = [...relied.keys()];
  const lines = [...linesForGaps(survey), ...names.flatMap(lend)];
  if (lines.length === 0 && !survey.code.includes(MARK)) return survey;
  const output = await runEsbuild(project, "browser", { define: marking(names), plugins: [prelude(lines), sdkImports()] });
  return withholding(output, relied);
}

/** @param {import("../project.mjs").Project} project */
export async function bundleForWeb(project) {
  const survey = await runEsbuild(project, "browser", { define: marking(Object.keys(GLOBALS)), plugins: [prelude([]), sdkImports()] });
  if (survey.errors.length > 0) return survey;
  const output = await lending(project, survey);
  // Toolbay 1.0 built such a project, so it is not refused.
  output.warnings.push(...ignoredLocales(survey));
  return output;
}
