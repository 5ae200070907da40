/**
 * The exports of a converted server. An adapter plays its standard input and output, and its client.
 *
 * | Module | Job |
 * |---|---|
 * | `node`, `require`, `locale`, `undici` | What it finds of Node.js, beyond the layer |
 * | `folders` | Its package, its home and its `/tmp` |
 * | `server`, `greeting` | One running copy of it, and the handshake |
 * | `snapshots`, `traces`, `renames` | Starting it in the build, and whether an instance can go on from there |
 * | `calls`, `questions`, `results` | One of the host's calls as a request to it |
 * | `manifest` | What the host is told that it offers |
 */

import "../component/globals.ts";
import "../component/brotli.ts";
import "../node/globals.ts";
import "./node.ts";
import "./locale.ts";
import { answerBuild } from "../engine/natives.ts";
import { outputs } from "../engine/output.ts";
import { serve } from "../engine/serve.ts";
import type { Manifest } from "../wit.ts";
import { served } from "./calls.ts";
import { type HostsManifest, toManifest } from "./manifest.ts";
import { startInBuild } from "./snapshots.ts";

let manifest: Manifest;

answerBuild("start", startInBuild);
answerBuild("manifest", (given: HostsManifest) => void (manifest = toManifest(given)));
serve({ ...served, manifest: { describe: () => manifest } }, (error) => outputs[2](`${(error as Error)?.stack ?? error}\n`));
