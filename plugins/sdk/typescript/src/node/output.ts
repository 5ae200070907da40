/** Standard output and standard error, which go to the server's log. */

import { EventEmitter } from "node:events";
import { outputs } from "../engine/output.ts";

export class Output extends EventEmitter {
  readonly fd: 1 | 2;
  readonly isTTY = false;
  readonly writable = true;
  readonly #decoder = new TextDecoder();

  constructor(fd: 1 | 2) {
    super();
    this.fd = fd;
  }

  write(chunk: string | Uint8Array, ...rest: unknown[]): boolean {
    outputs[this.fd](typeof chunk === "string" ? chunk : this.#decoder.decode(chunk, { stream: true }));
    const callback = rest.at(-1);
    if (typeof callback === "function") queueMicrotask(callback as () => void);
    return true;
  }

  /** As in Node, the stream stays open. `pipeline` waits for these events. */
  end(chunk?: unknown, ...rest: unknown[]): this {
    const callback = [chunk, ...rest].at(-1);
    this.write(typeof chunk === "string" || chunk instanceof Uint8Array ? chunk : "", () => {
      this.emit("finish");
      if (typeof callback === "function") callback();
    });
    return this;
  }
}

export const stdout = new Output(1);
export const stderr = new Output(2);
