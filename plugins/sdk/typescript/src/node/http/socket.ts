/** What a request shows in place of its connection, which the host holds. Clients watch it for timing and idleness. */

import { EventEmitter } from "node:events";
import { clearTimeout, setTimeout } from "../timers.ts";

export class Socket extends EventEmitter {
  connecting = true;
  destroyed = false;
  readable = true;
  writable = true;
  timeout = 0;
  readonly encrypted: true | undefined;
  readonly #abort: (error?: Error) => void;
  #idle: ReturnType<typeof setTimeout> | undefined;

  constructor(isSecure: boolean, abort: (error?: Error) => void) {
    super();
    this.encrypted = isSecure || undefined;
    this.#abort = abort;
  }

  /** The host does not say when it has connected, so this is called as the request is handed to it. */
  connected(): void {
    this.connecting = false;
    this.emit("connect");
    if (this.encrypted) this.emit("secureConnect");
    this.emit("ready");
  }

  /** Starts the wait for `timeout` anew. */
  active(): void {
    this.#idle?.refresh();
  }

  setTimeout(milliseconds: number, callback?: () => void): this {
    clearTimeout(this.#idle);
    this.timeout = milliseconds;
    this.#idle = milliseconds > 0 && !this.destroyed ? setTimeout(() => this.emit("timeout"), milliseconds) : undefined;
    if (callback) this[milliseconds > 0 ? "once" : "off"]("timeout", callback);
    return this;
  }

  destroy(error?: Error): this {
    if (!this.destroyed) this.#abort(error);
    return this;
  }

  /** Marks the end of the exchange. As with a connection that is kept alive, there is no event. */
  release(): void {
    this.setTimeout(0);
    Object.assign(this, { destroyed: true, readable: false, writable: false });
  }
}

// These tune a connection or the event loop, which are the host's to manage.
for (const name of ["setNoDelay", "setKeepAlive", "ref", "unref", "cork", "uncork", "pause", "resume"]) {
  Object.assign(Socket.prototype, {
    [name](this: Socket): Socket {
      return this;
    },
  });
}
