/** Writes tools as the TypeScript declaration of a script's `tools`. */

import type { calls } from "@toolbay/sdk";
import { Converter, type Detail } from "./typescript/convert.ts";
import { listOf } from "./typescript/schema.ts";
import { comment, indented, memberName } from "./typescript/syntax.ts";

export const LONGEST_DECLARATIONS = 30_000;
const LONGEST_SIGNATURE = 12_000;
const LONGEST_DESCRIPTION = 2000;

/** A tool gets the first of these with which its signature is short enough. */
const DETAILS: Detail[] = [
  { depth: 12, comments: 500, choices: 200 },
  { depth: 4, comments: 100, choices: 30 },
  { depth: 2, comments: 0, choices: 10 },
  { depth: 1, comments: 0, choices: 0 },
];

/** What a script gets from a tool that has no output schema. */
const UNDECLARED_OUTPUT = "string | object";
const SHORTENED = "The schemas are too large to show in full.";

interface Signature {
  method: string;
  /** The declarations of the types that the method names. */
  declarations: string[];
  /** The names of all the types that are declared so far, for this tool and those before it. */
  takenNames: Set<string>;
}

function lengthOf({ method, declarations }: Signature): number {
  return [method, ...declarations].join("\n\n").length;
}

function needsArguments({ inputSchema }: calls.Tool): boolean {
  const { required, $ref, anyOf, oneOf, allOf } = inputSchema;
  return listOf(required).length > 0 || Boolean($ref ?? anyOf ?? oneOf ?? allOf);
}

function methodOf(tool: calls.Tool, input: string, output: string, notes: string[]): string {
  const said = comment(tool.description ?? tool.title ?? "", LONGEST_DESCRIPTION, notes);
  const parameter = input === "{}" ? "" : `args${needsArguments(tool) ? "" : "?"}: ${input}`;
  return indented(`${said}${memberName(tool.name)}(${parameter}): Promise<${output}>;`);
}

function signatureIn(detail: Detail, tool: calls.Tool, earlierNames: Set<string>): Signature {
  const takenNames = new Set(earlierNames);
  const input = new Converter(tool.inputSchema, tool.name, takenNames, detail).convert();
  const output = tool.outputSchema
    ? new Converter(tool.outputSchema, `${tool.name} result`, takenNames, detail).convert()
    : { type: UNDECLARED_OUTPUT, declarations: [] };
  const method = methodOf(tool, input.type, output.type, detail === DETAILS[0] ? [] : [SHORTENED]);
  return { method, declarations: [...input.declarations, ...output.declarations], takenNames };
}

function signatureOf(tool: calls.Tool, takenNames: Set<string>): Signature {
  for (const detail of DETAILS) {
    const signature = signatureIn(detail, tool, takenNames);
    if (lengthOf(signature) <= LONGEST_SIGNATURE) return signature;
  }
  return { method: methodOf(tool, "object", "unknown", [SHORTENED]), declarations: [], takenNames };
}

/** Declares the first tools: `limit` of them, or as many as there is room for. A last comment says if any were left out. */
export function declarationsOf(tools: calls.Tool[], limit: number): string {
  const signatures: Signature[] = [];
  let takenNames = new Set(["Promise"]);
  let length = 0;
  for (const tool of tools.slice(0, limit)) {
    const signature = signatureOf(tool, takenNames);
    length += lengthOf(signature);
    if (length > LONGEST_DECLARATIONS) break;
    signatures.push(signature);
    takenNames = signature.takenNames;
  }

  const methods = signatures.map(({ method }) => method).join("\n");
  const parts = [`declare const tools: {\n${methods}\n};`, ...signatures.flatMap(({ declarations }) => declarations)];
  if (signatures.length < Math.min(tools.length, limit)) parts.push("// There is no room for the other tools. Find them with more exact words.");
  else if (signatures.length < tools.length) parts.push("// There are more tools. Find them with other words or a higher limit.");
  return parts.join("\n\n");
}
