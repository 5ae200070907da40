// Builds the project in the working folder: node build.mjs OUT.wasm

import { bundle } from "./build/bundle.mjs";
import { componentize } from "./build/componentize.mjs";
import { installDependencies, installToolchain } from "./build/install.mjs";
import { BuildError, step } from "./build/progress.mjs";
import { readProject } from "./build/project.mjs";

try {
  const [out] = process.argv.slice(2);
  if (!out) throw new BuildError("usage: node build.mjs OUT.wasm");
  if (process.versions.node.localeCompare("20.19", "en", { numeric: true }) < 0) {
    throw new BuildError(`Node.js 20.19 or newer is needed, not ${process.version}; install it from https://nodejs.org, or with "nvm install --lts"`);
  }
  const project = readProject();
  await installToolchain();
  await installDependencies();
  const bundled = await step(`Bundling ${project.main}`, () => bundle(project));
  await step(`Making the component of ${project.name}`, () => componentize(bundled, out));
} catch (error) {
  if (!(error instanceof BuildError)) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
