/** Starts a package's program in the engine. */

import { Instance, OUT_OF_MEMORY, Thrown } from "../engine/instance.mjs";
import { BuildError } from "../progress.mjs";
import { packFiles, seenAs } from "./files.mjs";
import { Lock } from "./lock.mjs";
import { nodesMembers } from "./members.mjs";
import { PROCESS_SANDBOX, refuseNeeds, socketUsers } from "./needs.mjs";
import { bundleProgram } from "./program.mjs";
import { remarksOn } from "./remarks.mjs";
import { bundleRuntime } from "./runtime.mjs";

/**
 * @typedef {import("../../src/server/launch.ts").Launch} Launch
 * @typedef {Pick<Launch, "args" | "env" | "secrets" | "folders" | "allow" | "renames_uuids">
 *   & { root: string, package: string, bin: string, unused: string[], memory: number, client_version: string, out: string }} Job
 * host/crates/upstream/src/conversion.rs describes each member.
 */

/** @param {string} lastWords */
function notStarted(lastWords) {
  const said = `It said:\n${lastWords.replace(/^/gm, "  ")}`;
  if (lastWords.includes("cannot work in a component")) return `as it starts it uses a part of Node.js that the engine lacks. ${said}`;
  const cure = `If it lacks an argument or a variable, give that after -- or with --env. ${PROCESS_SANDBOX}`;
  return `it did not start in the engine, where it has no network and no real secret. ${cure} ${said}`;
}

/**
 * @param {unknown} error
 * @param {Job} job
 */
function explained(error, job) {
  if (!(error instanceof Thrown)) return error;
  const needsMemory = error.message.includes(OUT_OF_MEMORY);
  const why = needsMemory ? `it needs more than ${job.memory >> 20} MiB to start (the setting \`memory\`)` : `it did not start:\n${error.message}`;
  return new BuildError(why);
}

/**
 * @param {Buffer} engine
 * @param {Job} job
 */
export async function startServer(engine, job) {
  const lock = new Lock(job.root);
  const entry = lock.program(job.package, job.bin);
  const program = await bundleProgram(job.root, lock, entry);
  refuseNeeds(program, job);
  const runtime = await bundleRuntime(program);
  const files = packFiles(program, job);
  const { args, env, secrets, folders, allow, renames_uuids } = job;
  /** @type {Launch} */
  const launch = {
    ...{ args, env, secrets, folders, allow, renames_uuids },
    entry: seenAs(job.root, entry),
    files: files.sizes,
    members: nodesMembers(),
    hasZod: program.code.includes("jitless"),
    version: job.client_version,
  };
  try {
    const instance = new Instance(engine, job.memory);
    instance.giveBytes("givenFiles", files.bytes);
    instance.runModule(runtime, "runtime.js");
    instance.giveValue("givenProgram", program.code, "server.js");
    /** @type {import("../../src/server/snapshots.ts").Started} */
    const started = instance.ask("start", launch);
    if ("lastWords" in started) throw new BuildError(notStarted(started.lastWords));
    const remarks = remarksOn(started, socketUsers(program, job));
    return { instance, started: { listing: started.listing, secrets: started.standIns, remarks } };
  } catch (error) {
    throw explained(error, job);
  }
}
