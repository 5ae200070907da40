// Works on the project in the working folder:
//
//   node build.mjs --restore            installs what its tests and an editor need
//   node build.mjs --describe OUT.json  checks its syntax and definitions, without compiling
//   node build.mjs OUT.wasm             builds it

import { bundle } from "./build/bundle.mjs";
import { componentize } from "./build/componentize.mjs";
import { installDependencies } from "./build/dependencies.mjs";
import { describe } from "./build/describe.mjs";
import { installBundler, installCompiler, removeProjectsToolchain } from "./build/install.mjs";
import { BuildError, step } from "./build/progress.mjs";
import { readProject } from "./build/project.mjs";

/** These are the `engines` of the compiler's native programs, which npm skips on any other version. */
function checkNode() {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if ((major === 20 && minor >= 19) || (major === 22 && minor >= 12) || major > 22) return;
  throw new BuildError(
    `Node.js 22.12 or newer is needed, or 20.19 or a later 20, not ${process.version}; install it from https://nodejs.org, or with "nvm install --lts"`,
  );
}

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
  await installBundler();
  if (isCheck) return describe(project, out);
  const bundled = await step(`Bundling ${project.main}`, () => bundle(project));
  await installCompiler();
  await step(`Making the component of ${project.name}`, () => componentize(bundled, out));
}

try {
  await run(process.argv.slice(2));
} catch (error) {
  if (!(error instanceof BuildError)) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
