/** Makes random types from the leaves, each with a function that draws a value. */

import { leaves } from "./leaves.js";

const LIBRARIES = ["zod", "valibot", "arktype"];

/** A small generator whose draws depend only on its seed. */
export function random(seed) {
  let state = seed;
  const below = (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * count);
  };
  return { below, pick: (choices) => choices[below(choices.length)] };
}

export class Kinds {
  #libraries;
  #library;
  #rng;
  #leaves;

  constructor(libraries, library, rng) {
    this.#libraries = libraries;
    this.#library = library;
    this.#rng = rng;
    this.#leaves = leaves(libraries)
      .filter((leaf) => leaf[library])
      .map((leaf) => ({ ...leaf, schema: leaf[library], draw: () => rng.pick(leaf.values) }));
  }

  get leaves() {
    return this.#leaves;
  }

  /** Runs the one of three functions that is for this library. */
  #spelled(...makers) {
    return makers[LIBRARIES.indexOf(this.#library)](this.#libraries);
  }

  #several(draw) {
    return Array.from({ length: this.#rng.below(3) }, draw);
  }

  any(depth) {
    if (depth === 0) return this.#rng.pick(this.#leaves);
    const shapes = ["nullable", "list", "tuple", "record", "object", "object", "tagged", "tree"];
    // ArkType's sets and maps say nothing of their members.
    if (this.#library !== "arktype") shapes.push("set", "map", "gaps");
    return this[this.#rng.pick(shapes)](() => this.any(this.#rng.below(depth)));
  }

  nullable(inner) {
    const { name, schema, draw, isUntyped } = inner();
    if (isUntyped) return this.nullable(inner);
    return {
      name: `${name} | null`,
      schema: this.#spelled(() => schema.nullable(), ({ v }) => v.nullable(schema), () => schema.or("null")),
      draw: () => (this.#rng.below(2) ? null : draw()),
      isNullable: true,
    };
  }

  list(inner) {
    const { name, schema, draw } = inner();
    const list = this.#spelled(({ z }) => z.array(schema), ({ v }) => v.array(schema), () => schema.array());
    return { name: `(${name})[]`, schema: list, draw: () => this.#several(draw) };
  }

  /** A list with `undefined` in it, which only a result can have. */
  gaps() {
    const schema = this.#spelled(({ z }) => z.array(z.string().optional()), ({ v }) => v.array(v.optional(v.string())));
    return { name: "(string | undefined)[]", schema, draw: () => this.#several(() => this.#rng.pick(["a", undefined])) };
  }

  tuple(inner) {
    const items = [inner(), inner()];
    const schemas = items.map(({ schema }) => schema);
    const schema = this.#spelled(({ z }) => z.tuple(schemas), ({ v }) => v.strictTuple(schemas), ({ type }) => type(schemas));
    return { name: `[${items.map(({ name }) => name).join(", ")}]`, schema, draw: () => items.map(({ draw }) => draw()) };
  }

  record(inner) {
    const { name, schema, draw } = inner();
    const record = this.#spelled(({ z }) => z.record(z.string(), schema), ({ v }) => v.record(v.string(), schema), ({ type }) => type({ "[string]": schema }));
    return { name: `Record<${name}>`, schema: record, draw: () => Object.fromEntries(this.#several((_, at) => [`k${at}`, draw()])) };
  }

  set(inner) {
    const { name, schema, draw } = inner();
    const set = this.#spelled(({ z }) => z.set(schema), ({ v }) => v.set(schema));
    return { name: `Set<${name}>`, schema: set, draw: () => new Set(this.#several(draw)) };
  }

  map(inner) {
    const { name, schema, draw } = inner();
    const map = this.#spelled(({ z }) => z.map(z.number(), schema), ({ v }) => v.map(v.number(), schema));
    return { name: `Map<${name}>`, schema: map, draw: () => new Map(this.#several((_, at) => [at, draw()])) };
  }

  /** A result leaves out the null of a field whose key starts with "maybe", and no other. */
  objectOf(fields, isStrict = false) {
    const keyed = fields.map((field, at) => ({ key: field.key ?? `${field.isNullable && !field.isOptional ? "maybe" : "field"}${at}`, ...field }));
    const shape = (spell) => Object.fromEntries(keyed.map((field) => (field.isOptional ? spell(field) : [field.key, field.schema])));
    const schema = this.#spelled(
      ({ z }) => (isStrict ? z.strictObject : z.object)(shape(({ key, schema }) => [key, schema.optional()])),
      ({ v }) => (isStrict ? v.strictObject : v.object)(shape(({ key, schema }) => [key, v.optional(schema)])),
      ({ type }) => type({ ...shape(({ key, schema }) => [`${key}?`, schema]), "+": isStrict ? "reject" : "ignore" }),
    );
    const present = () => keyed.filter(({ isOptional }) => !isOptional || this.#rng.below(3));
    return {
      name: `{ ${keyed.map(({ key, name, isOptional }) => `${key}${isOptional ? "?" : ""}: ${name}`).join(", ")} }`,
      schema,
      draw: () => Object.fromEntries(present().map(({ key, draw }) => [key, draw()])),
    };
  }

  #fields(inner) {
    return Array.from({ length: 1 + this.#rng.below(2) }, () => ({
      ...(this.#rng.below(2) ? this.nullable(inner) : inner()),
      isOptional: this.#rng.below(3) === 0,
    }));
  }

  object(inner) {
    return this.objectOf(this.#fields(inner), this.#rng.below(2) === 0);
  }

  /** A union of objects, whose cases use the same keys for different types. */
  tagged(inner) {
    const cases = ["a", "b"].map((tag) => {
      const schema = this.#spelled(({ z }) => z.literal(tag), ({ v }) => v.literal(tag), ({ type }) => type.unit(tag));
      return this.objectOf([...this.#fields(inner), { key: "tag", name: tag, schema, draw: () => tag }], true);
    });
    const schemas = cases.map(({ schema }) => schema);
    const schema = this.#spelled(({ z }) => z.discriminatedUnion("tag", schemas), ({ v }) => v.variant("tag", schemas), () => schemas[0].or(schemas[1]));
    return { name: cases.map(({ name }) => name).join(" | "), schema, draw: () => this.#rng.pick(cases).draw() };
  }

  /** A type that contains itself. */
  tree() {
    const { name, schema: leaf, draw } = this.nullable(() => this.any(0));
    const schema = this.#spelled(
      ({ z }) => z.object({ maybe: leaf, children: z.array(z.lazy(() => schema)) }),
      ({ v }) => v.object({ maybe: leaf, children: v.array(v.lazy(() => schema)) }),
      ({ type }) => type({ maybe: leaf, children: "this[]" }),
    );
    const node = (depth) => ({ maybe: draw(), children: depth === 0 ? [] : this.#several(() => node(depth - 1)) });
    return { name: `Tree<${name}>`, schema, draw: () => node(2) };
  }
}
