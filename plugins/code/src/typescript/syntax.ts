/** Pieces of TypeScript that hold a tool's own text, and mean the same whatever that text is. */

import { shortened } from "../text.ts";

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const LINE_BREAK = /\r\n?|[\n\u0085\u2028\u2029]/;
const CONTROL_CHARACTERS = /\p{Cc}/gu;

export const INDENT = "  ";

export function indented(text: string): string {
  return INDENT + text.replaceAll("\n", `\n${INDENT}`);
}

/** The type that only this JSON value has. */
export function literal(value: unknown): string {
  return JSON.stringify(value).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
}

/** Without quotes, a method called `new` would declare a constructor. */
export function memberName(name: string): string {
  return IDENTIFIER.test(name) && name !== "new" ? name : literal(name);
}

/** `save_note` gives `SaveNote`. The capital keeps it from being a keyword. */
export function typeName(text: string): string {
  const words = text.match(/[A-Za-z0-9]+/g) ?? [];
  const name = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
  return /^[A-Z]/.test(name) ? name : `T${name}`;
}

function linesOf(text: string): string[] {
  const lines = text.split(LINE_BREAK).map((line) => line.replace(CONTROL_CHARACTERS, " ").trimEnd());
  return lines.filter((line) => line !== "").map((line) => line.replaceAll("*/", "*\\/"));
}

/**
 * A comment and a line break, or nothing if there is nothing to say.
 *
 * @param tags Such as `@default 10`. They follow the text, and do not count towards `longest`.
 */
export function comment(text: string, longest: number, tags: string[] = []): string {
  const lines = linesOf([shortened(text.trim(), longest), ...tags].join(" ").trim());
  if (lines.length === 0) return "";
  if (lines.length === 1) return `/** ${lines[0]} */\n`;
  return `/**\n${lines.map((line) => ` * ${line}\n`).join("")} */\n`;
}
