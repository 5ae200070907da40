// Bundles the project in the working folder, calls its tool without Node's own globals, and prints what came of it.

import process from "node:process";
import { SourceTextModule, SyntheticModule } from "node:vm";
import { bundle } from "../../../plugins/sdk/typescript/build/bundle.mjs";
import { installBundler } from "../../../plugins/sdk/typescript/build/install.mjs";
import { readProject } from "../../../plugins/sdk/typescript/build/project.mjs";

await installBundler();
const { code, table } = await bundle(readProject());

// Node.js makes these at their first use, for which it needs its own globals.
void [Request, Response, Headers, FormData];
for (const name of ["process", "Buffer", "global", "setImmediate", "clearImmediate"]) Reflect.deleteProperty(globalThis, name);

// Stacks are given the engine's form.
Error.prepareStackTrace = (_, frames) => frames.map((frame) => `${frame.getFunctionName()}@${frame.getFileName()}:${frame.getLineNumber()}:1`).join("\n");

const imported = [...new Set([...code.matchAll(/^import \{([^}]*)\}/gm)].flatMap(([, names]) => names.match(/[\w$]+/g)))];
const module = new SourceTextModule(code, { identifier: "bundle.js" });
await module.link(
  () =>
    new SyntheticModule(imported, function () {
      // That is an empty environment, and no granted folder.
      for (const name of imported) this.setExport(name, () => []);
    }),
);
await module.evaluate();

const { tools, manifest } = module.namespace;
const { content, isError } = (await tools.call("run", "{}")).val;
const text = content[0].block.val;
process.stdout.write(JSON.stringify({ files: table.files, answer: isError ? text : JSON.parse(text), extra: manifest.describe().extra }));
