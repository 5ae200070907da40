/** The globals of every component, which are there before any of the author's code runs. */

import "../web/index.ts";
import { followingRedirects } from "./fetch.ts";
import { exchange } from "./http.ts";
import { responseOfBlob, toResponse } from "./response.ts";

globalThis.fetch = followingRedirects(async (request) => responseOfBlob(request) ?? toResponse(request, await exchange(request)));

// QuickJS keeps only 10 frames, of which the SDK's own take most.
Error.stackTraceLimit = 30;
