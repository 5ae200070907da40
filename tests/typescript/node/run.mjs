// Bundles the project in the working folder, and prints which files the bundle has and what the manifest adds.
// It writes the component to its argument.

import process from "node:process";
import { bundle } from "../../../plugins/sdk/typescript/build/bundle.mjs";
import { componentize } from "../../../plugins/sdk/typescript/build/componentize.mjs";
import { Instance } from "../../../plugins/sdk/typescript/build/engine/instance.mjs";
import { linkedEngine } from "../../../plugins/sdk/typescript/build/engine/linked.mjs";
import { installToolchain } from "../../../plugins/sdk/typescript/build/install.mjs";
import { readProject } from "../../../plugins/sdk/typescript/build/project.mjs";

await installToolchain();
const engine = await linkedEngine();
const bundled = await bundle(readProject());
const instance = new Instance(engine);
instance.runModule(bundled.code, "bundle.js");
await componentize(engine, bundled, process.argv[2]);
process.stdout.write(JSON.stringify({ files: bundled.table.files, extra: instance.ask("manifest").extra }));
