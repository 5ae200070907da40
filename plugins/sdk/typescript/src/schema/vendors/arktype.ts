/** Describes what ArkType cannot write as JSON Schema, through its `fallback` option. */

import type { JsonObject } from "../../json.ts";
import { instanceOf, native, onlyUndefined, unfit } from "../marks.ts";
import type { JsonSchema, Side } from "../standard.ts";

interface Undescribed {
  code: string;
  base?: JsonSchema;
  domain?: string;
  unit?: unknown;
  proto?: Parameters<typeof instanceOf>[0];
}

function ofType(type: string | undefined): JsonSchema {
  if (type === "bigint") return native("bigint");
  if (type === "undefined") return onlyUndefined();
  return type === "symbol" ? unfit("a symbol") : {};
}

function ofUnit(unit: unknown): JsonSchema {
  if (unit instanceof Date) return native("date");
  return typeof unit === "number" ? unfit(String(unit)) : ofType(typeof unit);
}

/** Whatever else is left out, such as a predicate, ArkType's validator still enforces. */
function describe({ code, base, domain, unit, proto }: Undescribed, side: Side): JsonSchema | undefined {
  if (code === "date") return { ...base, ...native("date") };
  if (code === "domain") return { ...base, ...ofType(domain) };
  if (code === "unit") return { ...base, ...ofUnit(unit) };
  if (code === "proto" && proto) return { ...base, ...instanceOf(proto, side) };
  return base;
}

export function arktypeOptions(side: Side): JsonObject {
  return { fallback: (undescribed: Undescribed) => describe(undescribed, side) };
}
