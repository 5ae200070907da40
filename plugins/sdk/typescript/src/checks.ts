/**
 * Checks the shape of what an author defines. The build strips types without checking them, and
 * otherwise a slip would show only when the host reads the finished component, under no field's name.
 */

import { hasHost } from "./host.ts";
import { isObject } from "./json.ts";

/** A wrong definition. The quick check knows it by its name, and stops the build. */
export class DefinitionError extends TypeError {
  override name = "DefinitionError";
}

/** Throws if the value of the field at `path` has the wrong shape. */
export type Shape = (value: unknown, path: string) => void;

function shown(value: unknown): string {
  if (typeof value === "string") return `the string ${JSON.stringify(value.slice(0, 60))}`;
  if (Array.isArray(value)) return "a list";
  if (typeof value === "function") return "a function";
  return isObject(value) ? "an object" : String(value);
}

export function misshapen(path: string, expected: string, value: unknown): DefinitionError {
  return new DefinitionError(value === undefined ? `${path} is missing; it must be ${expected}` : `${path} must be ${expected}, not ${shown(value)}`);
}

const warned = new Set<string>();

/** For a slip that a plugin works in spite of. Only the build's output gets it, and only once. */
export function warn(message: string): void {
  if (hasHost() || warned.has(message)) return;
  warned.add(message);
  console.warn(`warning: ${message}`);
}

export function shape(expected: string, test: (value: unknown) => boolean): Shape {
  return (value, path) => {
    if (!test(value)) throw misshapen(path, expected, value);
  };
}

export const text = shape("a string", (value) => typeof value === "string");
export const object = shape("an object", isObject);
export const callable = shape("a function", (value) => typeof value === "function");
export const anything: Shape = () => undefined;

export const flag: Shape = (value, path) => {
  if (typeof value !== "boolean") warn(misshapen(path, "true or false", value).message);
};

export function oneOf(...allowed: string[]): Shape {
  return shape(`one of ${allowed.map((each) => `"${each}"`).join(", ")}`, (value) => allowed.includes(value as string));
}

export function optional(inner: Shape): Shape {
  return (value, path) => (value === undefined || value === null ? undefined : inner(value, path));
}

export function listOf(item: Shape): Shape {
  return (value, path) => {
    if (!Array.isArray(value)) throw misshapen(path, "a list", value);
    value.forEach((each, at) => item(each, `${path}[${at}]`));
  };
}

export function mapOf(member: Shape): Shape {
  return (value, path) => {
    if (!isObject(value)) throw misshapen(path, "an object", value);
    for (const [name, each] of Object.entries(value)) member(each, `${path}.${name}`);
  };
}

export function fields(shapes: Record<string, Shape>): Shape {
  const names = Object.keys(shapes).join(", ");
  return (value, path) => {
    if (!isObject(value)) throw misshapen(path, `an object with the fields ${names}`, value);
    for (const [name, field] of Object.entries(shapes)) field(value[name], `${path}.${name}`);
    for (const name of Object.keys(value)) {
      if (!Object.hasOwn(shapes, name)) warn(`${path}.${name} is ignored; the fields there are ${names}`);
    }
  };
}

/** Runs `make`, and blames the field at `path` for what it throws. */
export function blaming<T>(path: string, make: () => T): T {
  try {
    return make();
  } catch (error) {
    if (error instanceof SchemaError) throw new DefinitionError(`${path}: ${error.message}`);
    throw error;
  }
}

/** A schema that the SDK cannot serve, as opposed to an exception from the author's code or a library. */
export class SchemaError extends TypeError {}
