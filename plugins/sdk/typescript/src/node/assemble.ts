/** Makes the object that `require` and `import` give, out of what a file in `modules` exports. */

/** It is no arrow function, so that a class can extend it. */
function standIn(name: string): () => never {
  return function () {
    throw Object.assign(new Error(`${name} cannot work in a plugin, and the build was told that it is unused`), { code: "ERR_NOT_SUPPORTED" });
  };
}

/**
 * @param exported Its default export, if any, is the module itself, such as the class `EventEmitter`.
 * @param lacking The members that packages name without using them.
 */
export function assemble(name: string, exported: Record<string, unknown>, lacking: string[]): unknown {
  const module = (exported.default ?? {}) as Record<string, unknown>;
  const members = [...Object.entries(exported), ...lacking.map((member) => [member, standIn(`${name}.${member}`)] as const)];
  for (const [member, value] of members) {
    if (member === "default" || (Object.hasOwn(module, member) && module[member] === value)) continue;
    Object.defineProperty(module, member, { value, enumerable: true, writable: true, configurable: true });
  }
  return module;
}
