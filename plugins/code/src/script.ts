/** Runs a script, and makes a tool's result of what it returns, prints or throws. */

import { ToolResult } from "@toolbay/sdk";
import { CapturedConsole } from "./console.ts";
import { explainException, explainSyntaxError } from "./errors.ts";
import { cutOff, shortened } from "./text.ts";
import { ScriptTools } from "./tools.ts";
import { asText, shown } from "./values.ts";

export const LONGEST_RESULT = 50_000;
const LONGEST_LIST_OF_TOOLS = 200;
const LONGEST_REASON = 500;

type Script = () => Promise<unknown>;
type Schedule = (callback: (...args: unknown[]) => void, ...rest: never[]) => unknown;

/** `text` is missing if the script has returned nothing. */
interface Outcome {
  text?: string;
  isError: boolean;
}

/**
 * The script starts on the first line of what is evaluated, so the engine's line numbers are the script's own.
 * It has a function to itself, so it may declare a name that it is also given.
 */
function compile(script: string, given: Record<string, unknown>): Script {
  // Under another name, `eval` sees only the globals and none of this module's variables.
  const evaluate = eval;
  const bind = evaluate(`(function (${Object.keys(given).join(", ")}) { return async function () { ${script}\n}; })`);
  return bind(...Object.values(given));
}

/** What a timer's callback throws reaches no promise of the script's, so it is passed on from here. */
function reportingTo(fail: (error: unknown) => void, schedule: Schedule): Schedule {
  return (callback, ...rest) => {
    function guarded(...args: unknown[]): void {
      try {
        callback(...args);
      } catch (error) {
        fail(error);
      }
    }
    return schedule(typeof callback === "function" ? guarded : callback, ...rest);
  };
}

function outcomeOf(value: unknown): Outcome {
  if (value === undefined) return { isError: false };
  try {
    return { text: cutOff(asText(value), LONGEST_RESULT), isError: false };
  } catch (error) {
    return { text: `The script ran to its end, but what it returned cannot be written as JSON. ${shortened(shown(error), LONGEST_REASON)}`, isError: true };
  }
}

async function run(script: string, tools: ScriptTools, console: CapturedConsole): Promise<Outcome> {
  const ending = Promise.withResolvers<unknown>();
  let compiled: Script;
  try {
    compiled = compile(script, {
      tools: tools.functions,
      console: console.methods,
      setTimeout: reportingTo(ending.reject, setTimeout),
      setInterval: reportingTo(ending.reject, setInterval),
      queueMicrotask: reportingTo(ending.reject, queueMicrotask),
    });
  } catch (error) {
    return { text: explainSyntaxError(script, error), isError: true };
  }
  try {
    compiled().then(ending.resolve, ending.reject);
    return outcomeOf(await ending.promise);
  } catch (error) {
    return { text: explainException(script, error), isError: true };
  }
}

function noteOnCancelled(tools: string[]): string {
  const names = shortened([...new Set(tools)].join(", "), LONGEST_LIST_OF_TOOLS);
  if (tools.length === 1) return `The script ended before its call of ${names} did. That call was cancelled, and may or may not have taken effect.`;
  return `The script ended before ${tools.length} of its calls did (${names}). They were cancelled, and may or may not have taken effect.`;
}

export async function runScript(script: string): Promise<ToolResult> {
  const tools = new ScriptTools();
  const console = new CapturedConsole();
  const { text, isError } = await run(script, tools, console);
  const cancelled = tools.end();

  const content: string[] = [];
  if (text !== undefined) content.push(text);
  if (console.output !== "") content.push(`Console:\n${console.output}`);
  if (content.length === 0) content.push("The script returned nothing and printed nothing.");
  if (cancelled.length > 0) content.push(noteOnCancelled(cancelled));
  return new ToolResult({ content, isError });
}
