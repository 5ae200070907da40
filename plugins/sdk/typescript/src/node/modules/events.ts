import { completeEvents } from "jco-std/events.js";
import { callableEmitter } from "jco-std/stream/emitter.js";
import { EventEmitter as Emitter } from "unenv/events.mjs";

export { addAbortListener, captureRejectionSymbol, errorMonitor, getEventListeners, once } from "unenv/events.mjs";
export { on } from "../iterate.ts";

/** Older code inherits from it with `EventEmitter.call(this)`, which a class does not allow. */
export const EventEmitter = callableEmitter(Emitter as never);
export const { getMaxListeners, listenerCount, setMaxListeners } = completeEvents(Emitter as never);
export const { defaultMaxListeners } = Emitter;
export default EventEmitter;

// It also copies the methods to objects of its own, which takes that they can be listed.
for (const name of Object.getOwnPropertyNames(Emitter.prototype)) {
  Object.defineProperty(Emitter.prototype, name, name === "constructor" ? { value: EventEmitter } : { enumerable: true });
}
