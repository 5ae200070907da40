/**
 * What the build puts in place of `Intl.ListFormat`, with which packages word their errors in English.
 * There is still no `Intl`, so a package that looks for it is not misled.
 */

export class ListFormat {
  readonly #word: string;

  constructor(locale = "en", { type = "conjunction" } = {}) {
    if (!/^en\b/.test(locale) || type === "unit") throw new RangeError(`A plugin has no Intl, and so no ${type} list in ${locale}`);
    this.#word = type === "disjunction" ? "or" : "and";
  }

  format(items: Iterable<string>): string {
    const all = [...items];
    return all.length < 3 ? all.join(` ${this.#word} `) : `${all.slice(0, -1).join(", ")}, ${this.#word} ${all.at(-1)}`;
  }
}

export { ListFormat as "Intl.ListFormat" };
