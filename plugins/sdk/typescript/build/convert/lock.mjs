/** The packages that are locked. No other folder is read as a package, whatever its name makes it look like. */

import { readFileSync } from "node:fs";
import { join, relative } from "node:path";

/** @typedef {{ bin: Record<string, string> }} Entry */

/** A name of this form is safe in a path and in a command that is suggested. */
const NAME = String.raw`(@\w[\w.-]*/)?\w[\w.-]*`;
const FOLDER = new RegExp(`^(node_modules/${NAME}/)+$`);

/** @param {string} name */
function isName(name) {
  return new RegExp(`^${NAME}$`).test(name);
}

export class Lock {
  #root;
  /** @type {Record<string, Entry>} By their folders. */
  #entries;
  /** The innermost come first. */
  #folders;

  /** @param {string} root The folder that has `node_modules`. */
  constructor(root) {
    this.#root = root;
    this.#entries = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8")).packages;
    this.#folders = Object.keys(this.#entries).filter((folder) => FOLDER.test(`${folder}/`));
    this.#folders.sort((a, b) => b.length - a.length);
  }

  /**
   * The lock has each package's programs in one form, whichever its package.json uses.
   *
   * @param {string} name
   * @param {string} bin
   */
  program(name, bin) {
    const folder = `node_modules/${name}`;
    return join(this.#root, folder, this.#entries[folder]?.bin[bin] ?? "");
  }

  /**
   * The folder of the package that has a file.
   *
   * @param {string} file Absolute, or one of esbuild's labels, which start with a relative path and may end with any text.
   */
  folderOf(file) {
    const path = file.startsWith("node_modules/") ? file : relative(this.#root, file).replaceAll("\\", "/");
    const folder = this.#folders.find((one) => path.startsWith(`${one}/`));
    return folder && join(this.#root, folder);
  }
}

/**
 * The names that a package's package.json has under these keys.
 *
 * @param {string} folder
 * @param {string[]} keys
 */
export function dependenciesOf(folder, keys) {
  const described = JSON.parse(readFileSync(join(folder, "package.json"), "utf8").replace(/^\uFEFF/, ""));
  return keys.flatMap((key) => Object.keys(described[key] ?? {})).filter(isName);
}
