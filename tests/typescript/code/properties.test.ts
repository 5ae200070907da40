/** TypeScript's own compiler reads the signatures of random schemas. `SEED` gives other schemas. */

import assert from "node:assert/strict";
import { test } from "node:test";
import type { calls } from "@toolbay/sdk";
import ts from "typescript";
import { declarationsOf } from "../../../plugins/code/src/signatures.ts";
import { Generator, MARK } from "./random-schemas.ts";

const SEED = Number(process.env.SEED ?? 1);
const CASES = 300;
const OPTIONS: ts.CompilerOptions = { strict: true, noEmit: true, types: [], lib: ["lib.es5.d.ts"], skipLibCheck: true };

/** Compiles each source as a module of its own. */
function assertCompiles(sources: string[]): void {
  const files = new Map(sources.map((source, n) => [`/case${n}.ts`, `${source}\nexport {};`]));
  const host = ts.createCompilerHost(OPTIONS);
  const { readFile } = host;
  host.readFile = (name) => files.get(name) ?? readFile(name);
  const program = ts.createProgram([...files.keys()], OPTIONS, host);
  for (const [name, source] of files) {
    const file = program.getSourceFile(name);
    const [problem] = [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)];
    if (problem) assert.fail(`${ts.flattenDiagnosticMessageText(problem.messageText, "\n")}\n${source}`);
  }
}

function withoutComments(source: string): string {
  return ts.createPrinter({ removeComments: true }).printFile(ts.createSourceFile("case.ts", source, ts.ScriptTarget.Latest));
}

test("a signature accepts what its schema does, and its descriptions stay comments", () => {
  const generator = new Generator(SEED);
  const sources = Array.from({ length: CASES }, () => {
    const { schema, value } = generator.input();
    const tool = { name: generator.name(), description: generator.text(), inputSchema: schema, outputSchema: schema } as calls.Tool;
    const declarations = declarationsOf([tool], 1);
    assert.ok(!withoutComments(declarations).includes(MARK), declarations);
    const args = JSON.stringify(value) === "{}" ? "" : JSON.stringify(value);
    return `${declarations}\ntools[${JSON.stringify(tool.name)}](${args});`;
  });
  assertCompiles(sources);
});

test("a schema that makes no sense still gives valid TypeScript", () => {
  const generator = new Generator(SEED);
  const sources = Array.from({ length: CASES }, () => {
    const tool = { name: generator.name(), inputSchema: { type: "object" }, outputSchema: generator.nonsense() } as calls.Tool;
    return declarationsOf([tool], 1);
  });
  assertCompiles(sources);
});
