/** A script's `console`, which prints for the model and not into the operator's log. */

import { cutOff } from "./text.ts";
import { shown } from "./values.ts";

export const LONGEST_OUTPUT = 10_000;

const PRINTING = ["log", "info", "debug", "warn", "error", "trace", "table", "dir", "group", "groupCollapsed"];
const IGNORED = ["groupEnd", "clear", "count", "countReset", "time", "timeLog", "timeEnd"];

export class CapturedConsole {
  /** What the script knows as `console`. */
  readonly methods: Record<string, (...values: unknown[]) => void> = {};
  #kept = "";
  #wholeLength = 0;

  constructor() {
    for (const name of PRINTING) this.methods[name] = (...values) => this.#print(values);
    for (const name of IGNORED) this.methods[name] = () => undefined;
    this.methods.assert = (condition, ...values) => {
      if (!condition) this.#print(["Assertion failed:", ...values]);
    };
  }

  /** Empty if the script has printed nothing. */
  get output(): string {
    return cutOff(this.#kept, LONGEST_OUTPUT, this.#wholeLength);
  }

  #print(values: unknown[]): void {
    const separator = this.#wholeLength > 0 ? "\n" : "";
    const line = separator + values.map(shown).join(" ");
    this.#wholeLength += line.length;
    if (this.#kept.length <= LONGEST_OUTPUT) this.#kept += line.slice(0, LONGEST_OUTPUT + 1);
  }
}
