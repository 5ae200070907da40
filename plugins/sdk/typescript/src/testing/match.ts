/** Matches a URI against a template, by the host's rules. */

import { type Expression, type Variable, parseTemplate } from "../template.ts";

export type Variables = Record<string, string | string[]>;

/** What one group of the regular expression captures: a value, or `name=value` pairs in any order. */
interface Group {
  variables: Variable[];
  separator: string;
  isPairs: boolean;
}

/** A character that URIs cannot hold matches as it is, and percent-encoded in either case. */
function literalPattern(literal: string): string {
  const escaped = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  const patterns = Array.from(literal, (character) => {
    if (/[!-~]/.test(character)) return escaped(character);
    const encoded = encodeURIComponent(character).replace(/[A-F]/g, (digit) => `[${digit}${digit.toLowerCase()}]`);
    return `(?:${escaped(character)}|${encoded})`;
  });
  return patterns.join("");
}

/** Adds the expression's groups, and gives their pattern. */
function expressionPattern({ operator, variables }: Expression, groups: Group[]): string {
  if (operator === "?" || operator === "&" || operator === ";") {
    groups.push({ variables, separator: operator === ";" ? ";" : "&", isPairs: true });
    return operator === ";" ? "(?:;([^/?#]*?))?" : `(?:[${operator}]([^#]*?))?`;
  }
  const separator = operator === "." || operator === "/" ? operator : ",";
  const patterns = variables.map((variable, at) => {
    groups.push({ variables: [variable], separator, isPairs: false });
    const segment = operator === "/" && variable.explode ? "[^?#]" : "[^/?#]";
    // Values are as short as they can be, which leaves what follows them to the rest.
    const value = `(${operator === "+" || operator === "#" ? "." : segment}+?)`;
    const lead = at > 0 ? separator : operator.replace("+", "");
    return lead ? `(?:[${lead}]${value})?` : value;
  });
  return patterns.join("");
}

function compile(template: string): { pattern: RegExp; groups: Group[] } {
  const groups: Group[] = [];
  let pattern = "";
  let isAfterQuery = false;
  for (const part of parseTemplate(template)) {
    if (typeof part === "string") {
      pattern += literalPattern(part);
      isAfterQuery &&= part === "";
      continue;
    }
    if (part.operator === "&" && isAfterQuery) groups.at(-1)?.variables.push(...part.variables);
    else pattern += expressionPattern(part, groups);
    isAfterQuery = part.operator === "?" || part.operator === "&";
  }
  return { pattern: new RegExp(`^${pattern}$`, "su"), groups };
}

/** The undecoded values that a group's text has for one variable. */
function textsOf({ separator, isPairs }: Group, { name, explode }: Variable, text: string): string[] {
  if (!isPairs) return explode ? text.split(separator) : [text];
  const pairs = text.split(separator).filter((pair) => pair === name || pair.startsWith(`${name}=`));
  return pairs.map((pair) => pair.slice(name.length + 1)).slice(0, explode ? undefined : 1);
}

/** A `%` that starts no escape stands for itself. Escapes that are not UTF-8 throw. */
function decode(text: string): string {
  return text.replace(/(?:%[0-9a-f]{2})+/gi, (escapes) => decodeURIComponent(escapes));
}

/** The variables' values: matched first, and then decoded exactly once. */
export function match(template: string, uri: string): Variables | undefined {
  const { pattern, groups } = compile(template);
  const captured = pattern.exec(uri);
  if (!captured) return undefined;
  const found = new Map<string, string | string[]>();
  for (const [at, group] of groups.entries()) {
    const text = captured[at + 1];
    for (const variable of text === undefined ? [] : group.variables) {
      let values: string[];
      try {
        values = textsOf(group, variable, text ?? "").map(decode);
      } catch {
        return undefined;
      }
      const [first] = values;
      if (first === undefined) continue;
      if ([...first].length > variable.maxLength) return undefined;
      // A name may occur twice, as in `{id:2}/{id}`. The one that is not cut short has the value.
      if (variable.maxLength === Infinity || !found.has(variable.name)) found.set(variable.name, variable.explode ? values : first);
    }
  }
  return Object.fromEntries(found);
}
