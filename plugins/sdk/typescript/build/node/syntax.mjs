/** A bundle's syntax tree, with each node's parent and each variable's references. */

import { fromToolchain } from "../esbuild.mjs";

/** @typedef {import("acorn").AnyNode} Node */

/** @param {Node} node */
export function isFunction(node) {
  return ["FunctionDeclaration", "FunctionExpression", "ArrowFunctionExpression"].includes(node.type);
}

/**
 * @param {Node} key
 * @param {boolean} computed
 * @returns {string | undefined} The name of a property, where the text gives it.
 */
export function nameOfKey(key, computed) {
  if (key.type === "Identifier" && !computed) return key.name;
  return key.type === "Literal" && typeof key.value === "string" ? key.value : undefined;
}

/**
 * @param {Node} outer
 * @param {Node} inner
 */
export function contains(outer, inner) {
  return outer.start <= inner.start && inner.end <= outer.end;
}

export class Tree {
  /** @type {Node[]} Every `import` and every call. */
  importsAndCalls = [];
  /** @type {Map<Node, Node | undefined>} */
  #parents = new Map();
  /** @type {Map<string, Node[]>} */
  #reads = new Map();
  /** @type {Map<string, Node[]>} The places where a name is declared or assigned. */
  #writes = new Map();

  /** @param {string} code */
  constructor(code) {
    /** @type {typeof import("acorn")} */
    const acorn = fromToolchain("acorn");
    /** @type {typeof import("acorn-walk")} */
    const walk = fromToolchain("acorn-walk");
    this.program = acorn.parse(code, { ecmaVersion: "latest", sourceType: "module", locations: true });
    walk.fullAncestor(this.program, (node, _, ancestors, type) => {
      this.#parents.set(node, ancestors.at(-2));
      if (["ImportDeclaration", "ImportExpression", "CallExpression"].includes(node.type)) this.importsAndCalls.push(node);
      if (node.type !== "Identifier") return;
      const names = type === "Identifier" ? this.#reads : this.#writes;
      if (!names.has(node.name)) names.set(node.name, []);
      names.get(node.name)?.push(node);
    });
  }

  /** @param {Node} node */
  parent(node) {
    return this.#parents.get(node) ?? this.program;
  }

  /**
   * @param {Node} node
   * @param {(ancestor: Node) => boolean} test
   * @returns {Node} The program, if nothing else passes.
   */
  nearest(node, test) {
    let ancestor = this.parent(node);
    while (ancestor !== this.program && !test(ancestor)) ancestor = this.parent(ancestor);
    return ancestor;
  }

  /**
   * @param {Node} name
   * @returns {Node | undefined} Nothing where the name is assigned rather than declared.
   */
  #scopeOf(name) {
    const holder = this.nearest(name, ({ type }) => !/Pattern$|^RestElement$|^VariableDeclarator$/.test(type));
    if (isFunction(holder)) return holder;
    if (holder.type !== "VariableDeclaration") return undefined;
    return holder.kind === "var" ? this.nearest(holder, isFunction) : this.parent(holder);
  }

  /**
   * esbuild renames a variable that would hide another, so within its scope a name means one thing.
   *
   * @param {import("acorn").Identifier} variable Where it is declared or assigned.
   */
  readsOf(variable) {
    const scopes = (this.#writes.get(variable.name) ?? []).map((write) => this.#scopeOf(write));
    const scope = scopes.find((candidate) => candidate && contains(candidate, variable)) ?? this.program;
    return this.readsOfName(variable.name).filter((read) => contains(scope, read));
  }

  /** @param {string} name */
  readsOfName(name) {
    return this.#reads.get(name) ?? [];
  }
}
