/**
 * Finds which members of Node's modules a bundle reaches. It reads a bundle in which those modules are
 * still imports, and follows each through variables and destructuring. A module that is handed to a
 * function or stored in an object is not followed further.
 */

import { isBuiltin } from "node:module";
import { placeOf } from "../esbuild.mjs";
import { MARK } from "./globals.mjs";
import { Tree, contains, isFunction, nameOfKey } from "./syntax.mjs";

/** What the survey puts before the name of each module that it leaves out. */
export const LEFT_OUT = "left-out:";

/**
 * `import` is the import itself, and `try` is one whose failure is caught. `test` only asks whether a
 * member is there, `type` only compares with it, and `read` is anything else but a call.
 *
 * @typedef {"import" | "try" | "test" | "type" | "read" | "call"} Kind
 * @typedef {{ file: string, place: () => string, module: string, member?: string, kind: Kind }} Use
 * @typedef {import("./syntax.mjs").Node} Node
 */

/** The helpers with which esbuild, TypeScript, Babel and Rollup wrap a module that they import. */
const INTEROP = /__toESM|__import(Default|Star)|interop|getDefaultExport/i;

/** Packages test for a member with helpers such as `isFunction`. */
const PREDICATE = /^is[A-Z]/;

/** @param {Node} callee */
function nameOfCallee(callee) {
  return (callee.type === "MemberExpression" ? nameOfKey(callee.property, callee.computed) : nameOfKey(callee, false)) ?? "";
}

/**
 * @param {Node} node
 * @param {Node} parent
 * @returns {Kind}
 */
function kindOf(node, parent) {
  if ("test" in parent && parent.test === node) return "test";
  switch (parent.type) {
    case "UnaryExpression":
      return "test";
    case "LogicalExpression":
      return parent.left === node ? "test" : "read";
    case "BinaryExpression":
      if (parent.operator === "instanceof") return "type";
      return /^[!=]==?$/.test(parent.operator) ? "test" : "read";
    case "AssignmentExpression":
      return parent.left === node ? "test" : "read";
    case "MemberExpression":
      return parent.optional ? "test" : "read";
    case "CallExpression":
    case "NewExpression":
      if (parent.callee !== node) return PREDICATE.test(nameOfCallee(parent.callee)) ? "test" : "read";
      return "optional" in parent && parent.optional ? "test" : "call";
    default:
      return "read";
  }
}

/**
 * @param {Node} node
 * @param {Node} parent
 * @returns {Node | undefined} The variable or pattern that the node's value goes into.
 */
function targetOf(node, parent) {
  if (parent.type === "VariableDeclarator" && parent.init === node) return parent.id;
  return parent.type === "AssignmentExpression" && parent.right === node ? parent.left : undefined;
}

/** @param {Node | undefined} source */
function moduleNamed(source) {
  const specifier = source?.type === "Literal" ? String(source.value) : "";
  return specifier.startsWith(LEFT_OUT) ? specifier.slice(LEFT_OUT.length) : undefined;
}

class Finder {
  /** @type {Use[]} */
  uses = [];
  /** @type {Set<string>} What has been followed, since variables may be assigned to each other. */
  #followed = new Set();
  #output;
  #tree;

  /** @param {import("../esbuild.mjs").Output} output */
  constructor(output) {
    this.#output = output;
    this.#tree = new Tree(output.code);
    for (const node of this.#tree.importsAndCalls) this.#start(node);
    for (const node of this.#tree.readsOfName(`${MARK}process`)) this.#follow(node, "process");
  }

  /**
   * @param {Node} node
   * @param {Kind} kind
   * @param {string} module
   * @param {string} [member]
   */
  #note(node, kind, module, member) {
    const { line, column } = node.loc?.start ?? { line: 1, column: 0 };
    const file = this.#output.inputs[line - 1] ?? "";
    const place = () => {
      const source = placeOf(this.#output, line - 1, column);
      return source?.file === file ? `${file}:${source.line}` : file;
    };
    this.uses.push({ file, place, module, member, kind });
  }

  /** @param {Node} node */
  #start(node) {
    const source = "source" in node ? node.source : node.type === "CallExpression" && node.arguments[0];
    const module = moduleNamed(source || undefined);
    if (!module) return;
    const guard = this.#tree.nearest(node, (outer) => isFunction(outer) || (outer.type === "TryStatement" && contains(outer.block, node)));
    this.#note(node, guard.type === "TryStatement" ? "try" : "import", module);
    if (node.type !== "ImportDeclaration") return this.#follow(node, module);
    for (const specifier of node.specifiers) {
      const name = specifier.type === "ImportSpecifier" ? nameOfKey(specifier.imported, false) : "default";
      this.#bind(specifier.local, ...this.#step(specifier, module, name));
    }
  }

  /**
   * What a property of a module is: the module again, a module within it such as `fs.promises`, or a member.
   *
   * @param {Node} node
   * @param {string} module
   * @param {string | undefined} name
   * @returns {[module: string, member?: string]}
   */
  #step(node, module, name) {
    if (name === undefined) this.#note(node, "read", module);
    if (name === undefined || name === "default") return [module];
    if (!isBuiltin(`${module}/${name}`)) return [module, name];
    this.#note(node, "type", module, name);
    return [`${module}/${name}`];
  }

  /**
   * @param {Node} target
   * @param {string} module
   * @param {string} [member]
   */
  #bind(target, module, member) {
    if (target.type === "Identifier") {
      for (const read of this.#tree.readsOf(target)) this.#follow(read, module, member);
    } else if (target.type === "ObjectPattern" && member === undefined) {
      for (const part of target.properties) {
        if (part.type === "RestElement") this.#bind(part.argument, module);
        // A default value is what the code does without the member.
        else if (part.value.type !== "AssignmentPattern") this.#bind(part.value, ...this.#step(part, module, nameOfKey(part.key, part.computed)));
      }
    } else {
      this.#note(target, "read", module, member);
    }
  }

  /**
   * @param {Node} node An expression whose value is the module, or that member of it.
   * @param {string} module
   * @param {string} [member]
   */
  #follow(node, module, member) {
    const key = `${node.start} ${node.end} ${node.type} ${module} ${member}`;
    if (this.#followed.has(key)) return;
    this.#followed.add(key);

    const parent = this.#tree.parent(node);
    const target = targetOf(node, parent);
    const isWrapped = parent.type === "CallExpression" && parent.callee !== node && INTEROP.test(nameOfCallee(parent.callee));
    if (target) {
      this.#bind(target, module, member);
    } else if (isWrapped || ["AwaitExpression", "ChainExpression", "SequenceExpression"].includes(parent.type)) {
      this.#follow(parent, module, member);
    } else if (parent.type === "MemberExpression" && parent.object === node && member === undefined) {
      const name = nameOfKey(parent.property, parent.computed);
      if (name === undefined || node.type === "ImportExpression") this.#note(node, "read", module);
      else this.#follow(parent, ...this.#step(parent, module, name));
    } else if (parent.type !== "ExpressionStatement") {
      this.#note(node, kindOf(node, parent), module, member);
    }
  }
}

/** @param {import("../esbuild.mjs").Output} survey */
export function findUses(survey) {
  return new Finder(survey).uses;
}
