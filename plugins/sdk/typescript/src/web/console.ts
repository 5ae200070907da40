import { now } from "../engine/clock.ts";
import { outputs } from "../engine/output.ts";

const DEEPEST = 4;

function show(value: unknown, outer: unknown[]): string {
  if (typeof value === "string") return outer.length > 0 ? JSON.stringify(value) : value;
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return `[Function ${value.name}]`;
  if (typeof value !== "object" || value === null || value instanceof Error || value instanceof RegExp || value instanceof URL) return String(value);
  if (value instanceof Date) return String(value.toJSON());
  if (outer.includes(value)) return "[Circular]";
  if (outer.length > DEEPEST) return "[...]";
  const within = (inner: unknown): string => show(inner, [...outer, value]);
  if (value instanceof Map || value instanceof Set) return `${value.constructor.name} ${within([...value])}`;
  if (Array.isArray(value)) return `[${value.map(within).join(", ")}]`;
  return `{ ${Object.entries(value).map(([key, inner]) => `${key}: ${within(inner)}`).join(", ")} }`;
}

/** A converted server has Node's `util.format` here. */
export const formatting = { format: (...values: unknown[]): string => values.map((value) => show(value, [])).join(" ") };

const counts = new Map<string, number>();
const started = new Map<string, number>();
let indent = "";

function writingTo(descriptor: 1 | 2): (...values: unknown[]) => void {
  return (...values) => {
    const text = formatting.format(...values);
    outputs[descriptor](`${indent ? text.replace(/^/gm, indent) : text}\n`);
  };
}

const log = writingTo(1);
const error = writingTo(2);

function group(...values: unknown[]): void {
  if (values.length > 0) log(...values);
  indent += "  ";
}

function timeLog(label = "default", ...values: unknown[]): void {
  const start = started.get(label);
  if (start !== undefined) log(`${label}: ${(now() - start).toFixed(3)}ms`, ...values);
}

export const console = {
  ...{ log, info: log, debug: log, dirxml: log, table: log, error, warn: error, group, groupCollapsed: group, timeLog },
  [Symbol.toStringTag]: "console",
  dir: (value: unknown): void => log(value),
  trace: (...values: unknown[]): void => error("Trace:", ...values),
  assert(condition: unknown, ...values: unknown[]): void {
    if (!condition) error("Assertion failed:", ...values);
  },
  /** The log is no screen. */
  clear(): void {},
  count(label = "default"): void {
    counts.set(label, (counts.get(label) ?? 0) + 1);
    log(`${label}: ${counts.get(label)}`);
  },
  countReset: (label = "default"): void => void counts.delete(label),
  groupEnd: (): void => void (indent = indent.slice(2)),
  time: (label = "default"): void => void started.set(label, now()),
  timeEnd(label = "default"): void {
    timeLog(label);
    started.delete(label);
  },
};
