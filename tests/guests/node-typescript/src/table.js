import * as basics from "./cases/basics.js";
import * as clients from "./cases/clients.js";
import * as crypto from "./cases/crypto.js";
import * as fetching from "./cases/fetch.js";
import * as files from "./cases/files.js";
import * as http from "./cases/http.js";
import * as packages from "./cases/packages.js";
import * as web from "./cases/web.js";
import * as zlib from "./cases/zlib.js";
import { seeded } from "./seeded.js";

const AREAS = { basics, clients, crypto, fetch: fetching, files, http, packages, web, zlib };

/** Runs each case of an area, or the one that is named. A case is a function of the seeded inputs and of `given`. */
export async function runCases({ area, only, seed = 1, ...given }) {
  const answers = {};
  for (const [name, run] of Object.entries(AREAS[area])) {
    if (only && name !== only) continue;
    try {
      answers[name] = { gave: await run({ ...given, ...seeded(seed) }) };
    } catch (error) {
      answers[name] = { threw: `${error}\n${error.stack}` };
    }
  }
  return JSON.stringify(answers, (_, value) => (typeof value === "bigint" ? `${value}n` : typeof value === "string" ? value.toWellFormed() : value));
}
