/** The globals of a web worker that QuickJS and its extensions lack. */

import * as streams from "web-streams-polyfill";
import { AbortController, AbortSignal } from "./aborts.ts";
import { Blob, File } from "./blob.ts";
import { CompressionStream, DecompressionStream } from "./compression.ts";
import { console } from "./console.ts";
import { TextDecoder, TextDecoderStream, TextEncoderStream } from "./encoding.ts";
import { CustomEvent, Event, EventTarget } from "./events.ts";
import { FormData } from "./form-data.ts";
import { objectUrls } from "./object-urls.ts";
import { Performance } from "./performance.ts";
import { random } from "./random.ts";
import { Request } from "./request.ts";
import { Response } from "./response.ts";
import { clearTimeout, queueMicrotask, setInterval, setTimeout } from "./timers.ts";

/** A plugin has no address, but packages look for this class to tell a worker. */
class WorkerLocation {}

const classes = { AbortController, AbortSignal, Blob, File, FormData, Request, Response, Event, CustomEvent, EventTarget, Performance };
const codecs = { CompressionStream, DecompressionStream, TextDecoder, TextDecoderStream, TextEncoderStream };

// The bundler may rename a class, and packages recognize these by their names and tags.
for (const [name, value] of Object.entries({ ...classes, ...codecs, WorkerLocation })) {
  Object.defineProperty(value, "name", { value: name });
  Object.defineProperty(value.prototype, Symbol.toStringTag, { value: name, configurable: true });
}

const events = new EventTarget();

const globals = {
  ...streams,
  ...classes,
  ...codecs,
  WorkerLocation,
  console,
  performance: new Performance(),
  self: globalThis,
  ...{ setTimeout, setInterval, clearTimeout, clearInterval: clearTimeout, queueMicrotask },
  addEventListener: events.addEventListener.bind(events),
  removeEventListener: events.removeEventListener.bind(events),
  dispatchEvent: events.dispatchEvent.bind(events),
};

for (const [name, value] of Object.entries(globals)) Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });

Object.assign(URL, objectUrls);
Math.random = random;
