/**
 * Starting the server. The build starts it with a stand-in for each secret, and if it reads one, once more with none.
 * An instance goes on with the copy that fits its grants. Where neither does, it starts one of its own, which is slow.
 */

import { getEnvironment } from "wasi:cli/environment@0.2.0";
import { realHost } from "../component/host.ts";
import { outgoing } from "../component/http.ts";
import { type Alarm, alarms } from "../engine/alarms.ts";
import { now } from "../engine/clock.ts";
import { ringUntil } from "../engine/loop.ts";
import { setHost } from "../host.ts";
import { working } from "../node/cwd.ts";
import { source } from "../node/wasi/environment.ts";
import { noteChange } from "./changes.ts";
import { mountRealFolders, restoreTemporary, takeTemporary, unpackFiles } from "./folders.ts";
import type { Entry } from "./folders/tables.ts";
import { type Listing, ask, greet, list, rehearseCall, subscribe } from "./greeting.ts";
import { HOME, type Launch, launch } from "./launch.ts";
import { inRequest, renames } from "./renames.ts";
import { loadLayer } from "./require.ts";
import { Ended, Server } from "./server.ts";
import { Traces, type Variables, isStandIn, newStandIn } from "./traces.ts";

export type Started =
  | { lastWords: string }
  | { listing: Listing; standIns: Variables; startsAnew: Traces["flaw"]; usedNetwork: boolean; soughtSecrets: string[] };

/** A copy of the server that is set aside, with all that it shares with the others while it runs. */
interface Snapshot {
  server: Server;
  traces: Traces;
  outcome: Listing | Ended;
  variables: Variables;
  folder: string;
  temporary: [string, Entry][];
  alarms: Alarm[];
  globals: [string | symbol, PropertyDescriptor][];
}

const SECRET = /_(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS)$/;
/** How many secrets a server may name, one after another, as it gives up. */
const MOST_TRIES = 4;
/** Timers that are due this soon belong to its start. */
const SETTLING = { milliseconds: 1000, most: 10_000 };

const snapshots: Snapshot[] = [];
let fixed: Variables;
let running: Server | undefined;

/** What the manifest was made of. */
export let listing: Listing;

function begin(server: Server, variables: Variables): void {
  source.variables = () => variables;
  working.folder = HOME;
  server.start();
}

function startAndList(server: Server, variables: Variables): Listing | Ended {
  try {
    begin(server, variables);
    const greeting = greet(server);
    const listed = list(server, greeting);
    subscribe(server, greeting, Object.keys(listed.resources));
    if (launch.hasZod) rehearseCall(server);
    ringUntil(now() + SETTLING.milliseconds, SETTLING.most);
    // This also refuses what those timers have asked.
    ask(server, server.isModern ? "server/discover" : "tools/list");
    return listed;
  } catch (error) {
    if (error instanceof Ended) return error;
    throw error;
  }
}

function takeSnapshot(standIns: Variables): Snapshot {
  const variables = { ...fixed, ...standIns };
  const traces = new Traces(variables);
  const server = new Server();
  const before = new Set(Reflect.ownKeys(globalThis));
  const outcome = traces.record(() => startAndList(server, variables));
  const added = Reflect.ownKeys(globalThis).filter((name) => !before.has(name));
  const globals = added.map((name): Snapshot["globals"][number] => [name, Reflect.getOwnPropertyDescriptor(globalThis, name) ?? {}]);
  for (const name of added) Reflect.deleteProperty(globalThis, name);
  return { server, traces, outcome, variables, folder: working.folder, temporary: takeTemporary(), alarms: alarms.splice(0), globals };
}

/** The secrets that it has looked for and not found. */
function sought({ traces }: Snapshot): string[] {
  return [...traces.read].filter((name) => SECRET.test(name) && /^\w+$/.test(name) && !(name in traces.variables));
}

export function startInBuild(given: Launch): Started {
  Object.assign(launch, given);
  fixed = { HOME, USER: "toolbay", LANG: "C.UTF-8", PATH: "", ...launch.env };
  setHost(realHost);
  unpackFiles();
  loadLayer();

  const standIns = Object.fromEntries(launch.secrets.map((name) => [name, newStandIn()]));
  let latest = takeSnapshot(standIns);
  for (let tries = 1; tries < MOST_TRIES && latest.outcome instanceof Ended; tries++) {
    const { message } = latest.outcome;
    const named = sought(latest).filter((name) => message.includes(name));
    if (named.length === 0) break;
    for (const name of named) standIns[name] = newStandIn();
    latest = takeSnapshot(standIns);
  }
  launch.secrets = Object.keys(standIns);
  snapshots.push(latest);
  if (launch.secrets.some((name) => latest.traces.read.has(name))) snapshots.push(takeSnapshot({}));

  mountRealFolders();
  outgoing.prepare = (request) => {
    if (!["GET", "HEAD"].includes(request.method)) noteChange();
    return inRequest(request);
  };
  const best = snapshots.find(({ outcome }) => !(outcome instanceof Ended)) ?? latest;
  if (best.outcome instanceof Ended) return { lastWords: best.outcome.message };
  listing = best.outcome;
  return { listing, standIns, startsAnew: best.traces.flaw, usedNetwork: best.traces.usedNetwork, soughtSecrets: sought(best) };
}

function resume(snapshot: Snapshot, granted: Variables, names: string[]): Server {
  const { server, traces, variables } = snapshot;
  for (const name of names) {
    const [then, value] = [traces.variables[name], granted[name] ?? fixed[name]];
    if (isStandIn(then) && isStandIn(value)) renames.set(then, value);
    else if (value !== undefined && value !== then) variables[name] = value;
    else if (value !== then) delete variables[name];
  }
  for (const uuid of traces.uuids) renames.set(uuid, crypto.randomUUID());
  for (const [name, descriptor] of snapshot.globals) Reflect.defineProperty(globalThis, name, descriptor);
  source.variables = () => variables;
  working.folder = snapshot.folder;
  restoreTemporary(snapshot.temporary);
  alarms.push(...snapshot.alarms);
  server.resume();
  return server;
}

function startAnew(granted: Variables): Server {
  const server = new Server();
  renames.clear();
  alarms.length = 0;
  begin(server, { ...fixed, ...granted });
  subscribe(server, greet(server), Object.keys(listing.resources));
  return server;
}

/** The copy that serves this instance's calls. One that has ended is replaced, as a process would be. */
export function runningServer(): Server {
  if (running && !running.ending) return running;
  const granted: Variables = Object.fromEntries(getEnvironment());
  const names = [...Object.keys(granted), ...launch.secrets];
  const fits = ({ traces }: Snapshot): boolean =>
    !traces.flaw && names.every((name) => traces.wouldIgnore(name, granted[name] ?? fixed[name])) && traces.areFilesAsThen();
  const snapshot = running ? undefined : snapshots.find(fits);
  if (snapshot?.outcome instanceof Ended && !snapshot.traces.usedNetwork) throw snapshot.outcome;
  return (running = snapshot && !snapshot.server.ending ? resume(snapshot, granted, names) : startAnew(granted));
}
