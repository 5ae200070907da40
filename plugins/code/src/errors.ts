/** Says why a script has failed, and on which of its lines. */

import { shortened } from "./text.ts";
import { ToolError } from "./tools.ts";
import { shown } from "./values.ts";

const LONGEST_MESSAGE = 4000;
const LONGEST_QUOTE = 200;

/**
 * QuickJS names evaluated code `<input>`. Frames of `<eval>` belong to text that the script itself evaluates.
 * The second form is that of Node.js, which runs the unit tests.
 */
const FRAME_IN_SCRIPT = /^ +at (?!<eval> )(?:.* \(<input>|.*\(eval at .*, <anonymous>):(\d+):\d+\)$/m;

/** Where QuickJS stopped parsing. It also writes this for `JSON.parse`, and then it is no line of the script. */
const PLACE_OF_SYNTAX_ERROR = /^ +at <input>:(\d+)/m;

function lineIn(error: unknown, pattern: RegExp): number | undefined {
  const stack = error instanceof Error ? error.stack : undefined;
  const line = pattern.exec(String(stack))?.[1];
  return line === undefined ? undefined : Number(line);
}

function messageOf(error: unknown): string {
  if (error instanceof ToolError) return error.message;
  return error instanceof Error ? shown(error) : `The script threw ${shown(error)}`;
}

function explain(script: string, message: string, line: number | undefined): string {
  const said = shortened(message, LONGEST_MESSAGE);
  if (line === undefined) return said;
  // A bracket that is never closed shows only after the script's end.
  const lines = script.trimEnd().split(/\r\n?|\n/);
  const number = Math.min(line, lines.length);
  const quote = shortened(lines[number - 1]?.trim() ?? "", LONGEST_QUOTE);
  return `Error on line ${number}: ${said}\n  ${number} | ${quote}`;
}

export function explainSyntaxError(script: string, error: unknown): string {
  const explained = explain(script, messageOf(error), lineIn(error, PLACE_OF_SYNTAX_ERROR));
  return `${explained}\nNothing was run. A script is plain JavaScript, with no types, import or export.`;
}

export function explainException(script: string, error: unknown): string {
  return explain(script, messageOf(error), lineIn(error, FRAME_IN_SCRIPT));
}
