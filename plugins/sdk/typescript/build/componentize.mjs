import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { BuildError } from "./progress.mjs";
import { COMPILER, SDK } from "./project.mjs";

/**
 * Keeps what the plugin's top level printed or threw, with the author's files and lines.
 *
 * @param {string} output
 * @param {import("./bundle.mjs").Bundle["table"]} table
 */
function readable(output, { files, lines }) {
  const mapped = output.replace(/[^\s@]*bundle\.js:(\d+):\d+/g, (place, line) => {
    const origin = lines[Number(line) - 1];
    return origin ? `${files[origin[0]]}:${origin[1]}` : place;
  });
  return mapped.replace(/^(\(jco \w+\) Error: Failed to initialize.*| {4}at .*)\n/gm, "");
}

/**
 * The engine cannot parse \p{...} in a regular expression. The rewrite keeps every line in place.
 *
 * @param {string} code
 * @returns {Promise<string>}
 */
async function forEngine(code) {
  const compat = pathToFileURL(join(COMPILER, "node_modules/@bytecodealliance/jco/dist/engine-compat.js"));
  const { rewriteUnicodePropertyEscapes } = await import(compat.href);
  return rewriteUnicodePropertyEscapes(code) ?? code;
}

/**
 * Runs the bundle's top level in the engine, and writes a snapshot of it as a component.
 *
 * @param {import("./bundle.mjs").Bundle} bundle
 * @param {string} out
 */
export async function componentize({ code, table }, out) {
  const folder = mkdtempSync(join(tmpdir(), "toolbay-"));
  try {
    writeFileSync(join(folder, "bundle.js"), await forEngine(code));
    cpSync(join(SDK, "wit"), join(folder, "wit"), { recursive: true });
    cpSync(join(SDK, "../../../wit"), join(folder, "wit/deps/toolbay"), { recursive: true });
    const jco = join(COMPILER, "node_modules/@bytecodealliance/jco/dist/jco.js");
    const args = ["componentize", "bundle.js", "--wit", "wit", "--disable", "fetch-event", "--out", resolve(out)];
    const node = ["--import", new URL("glue.mjs", import.meta.url).href, jco];
    const { status, stdout, stderr } = spawnSync(process.execPath, [...node, ...args], { cwd: folder, encoding: "utf8" });
    process.stderr.write(readable(stdout.replace(/^.*Successfully written.*\n/m, "") + stderr, table));
    if (status !== 0) throw new BuildError("jco could not make the component");
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
