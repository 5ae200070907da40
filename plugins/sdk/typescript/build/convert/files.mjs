/** The files that a converted server can still read. They are in its memory, and cost a call nothing until they are read. */

import { readFileSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { BuildError } from "../progress.mjs";

/** Where the process sandbox has a package too. */
const PACKAGE = "/toolbay/package";

/** No program reads these. */
const FOR_TOOLS = /\.(map|d\.[cm]?ts|tsbuildinfo)$/;
/** What a dependency runs is in the bundle, so only its data is kept. */
const NOT_DATA = /\.([cm]?[jt]sx?|md|markdown|flow|html)$|^(licen[cs]e|readme|changelog|history|authors|notice)/i;
const NOT_SHIPPED = /^(\.|__)|^(tests?|examples?|docs?|benchmarks?|coverage)$/;

/**
 * @param {string} root
 * @param {string} path
 */
export function seenAs(root, path) {
  return `${PACKAGE}/${relative(root, path).replaceAll("\\", "/")}`;
}

/**
 * The files of a package, without those of the packages within it. No link is followed.
 *
 * @param {string} folder
 * @param {(name: string) => boolean} [isEntered] Which of its folders count.
 * @returns {{ name: string, path: string }[]}
 */
export function filesIn(folder, isEntered = () => true) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name !== "node_modules" && isEntered(entry.name) ? filesIn(path, isEntered) : [];
    return entry.isFile() ? [{ name: entry.name, path }] : [];
  });
}

/**
 * @param {import("./program.mjs").Program} program
 * @param {import("./start.mjs").Job} job
 * @returns {{ sizes: [path: string, size: number][], bytes: Buffer }} The contents follow each other in `bytes`.
 */
export function packFiles({ packages }, { root, package: name, memory }) {
  const own = join(root, "node_modules", name);
  const dependencies = [...packages.keys()].filter((folder) => folder !== own);
  const data = dependencies.flatMap((folder) => filesIn(folder, (inner) => !NOT_SHIPPED.test(inner))).filter((file) => !NOT_DATA.test(file.name));
  const paths = [...filesIn(own), ...data].filter((file) => !FOR_TOOLS.test(file.name)).map(({ path }) => path);
  paths.push(join(root, "package-lock.json"));

  let total = 0;
  const contents = paths.map((path) => {
    const bytes = readFileSync(path);
    total += bytes.length;
    if (total > memory / 2) throw new BuildError(`its files take more than half of its ${memory >> 20} MiB (the setting \`memory\`)`);
    return bytes;
  });
  return { sizes: paths.map((path, index) => [relative(root, path).replaceAll("\\", "/"), contents[index]?.length ?? 0]), bytes: Buffer.concat(contents) };
}
