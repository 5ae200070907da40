// Works on the project in the working folder:
//
//   node build.mjs --restore            installs what its tests and an editor need
//   node build.mjs --describe OUT.json  checks its syntax and definitions, without compiling
//   node build.mjs OUT.wasm             builds it

import { bundle } from "./build/bundle.mjs";
import { componentize, describe } from "./build/componentize.mjs";
import { installDependencies } from "./build/dependencies.mjs";
import { linkedEngine } from "./build/engine/linked.mjs";
import { checkNode, installToolchain, removeProjectsToolchain } from "./build/install.mjs";
import { BuildError, step } from "./build/progress.mjs";
import { readProject } from "./build/project.mjs";

/** @param {string[]} args */
async function run([first, second]) {
  const isRestore = first === "--restore";
  const isCheck = first === "--describe";
  const out = isCheck ? second : first;
  if (!isRestore && (!out || out.startsWith("--"))) throw new BuildError("usage: node build.mjs --restore | --describe OUT.json | OUT.wasm");
  checkNode();
  const project = readProject();
  removeProjectsToolchain();
  await installDependencies();
  if (isRestore || !out) return;
  await installToolchain();
  const engine = await linkedEngine();
  if (isCheck) return describe(engine, await bundle(project, { warnings: false }), out);
  const bundled = await step(`Bundling ${project.main}`, () => bundle(project));
  await step(`Making the component of ${project.name}`, () => componentize(engine, bundled, out));
}

try {
  await run(process.argv.slice(2));
} catch (error) {
  if (!(error instanceof BuildError)) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
