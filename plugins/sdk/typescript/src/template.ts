/** The parts of a URI template, as RFC 6570 has them. */

import { DefinitionError } from "./checks.ts";
import type { Input } from "./schema/input.ts";

export interface Variable {
  name: string;
  /** Whether the variable is a list, as in `{/path*}`. */
  explode: boolean;
  maxLength: number;
}

export interface Expression {
  /** One of `+#./;?&`, or empty. */
  operator: string;
  variables: Variable[];
}

function parseVariable(template: string, text: string): Variable {
  const [, name, explode, length] = /^([\w%][\w.%]*)(?:(\*)|:\+?0*([1-9]\d{0,3}))?$/.exec(text) ?? [];
  if (!name) throw new DefinitionError(`the template ${template}: "${text}" is not a variable`);
  return { name, explode: Boolean(explode), maxLength: Number(length ?? Infinity) };
}

/** The template's literal text and expressions, in order. */
export function parseTemplate(template: string): (string | Expression)[] {
  return template.split(/\{([^}]*)\}/).map((part, at) => {
    if (at % 2 === 0) {
      if (/[{}]/.test(part)) throw new DefinitionError(`the template ${template}: a brace has no partner`);
      return part;
    }
    const operator = /^[+#./;?&]/.exec(part)?.[0] ?? "";
    return { operator, variables: part.slice(operator.length).split(",").map((text) => parseVariable(template, text)) };
  });
}

/** Throws if no URI that the resource answers to could give what its schema asks for. */
export function checkVariables(uri: string, input: Input): void {
  if (!input.isValidated) return;
  const noun = uri.includes("{") ? "template" : "resource";
  const names = new Set<string>();
  for (const part of noun === "template" ? parseTemplate(uri) : []) {
    if (typeof part === "string") continue;
    for (const { name, explode } of part.variables) {
      names.add(name);
      if (!explode || !input.rulesOut(name, "array")) continue;
      const cure = /[;?&]/.test(part.operator) ? "leave out the *" : `write {+${name}} for one value that may have slashes`;
      throw new DefinitionError(`the template ${uri}: ${name}* gives a list, which input.${name} does not take; ${cure}, or make it an array`);
    }
  }
  const missing = input.listed.required?.find((name) => !names.has(name));
  if (missing !== undefined) {
    throw new DefinitionError(`the ${noun} ${uri}: input requires ${missing}, for which the URI has no variable {${missing}}`);
  }
}
