/** Standard output and standard error, which go to the server's log. */

import { EventEmitter } from "node:events";

export class Output extends EventEmitter {
  readonly fd: 1 | 2;
  readonly isTTY = false;
  readonly writable = true;
  readonly #decoder = new TextDecoder();
  #unfinished = "";

  constructor(fd: 1 | 2) {
    super();
    this.fd = fd;
  }

  #log(text: string): void {
    console[this.fd === 1 ? "log" : "error"](text);
  }

  /** The console writes whole lines. The start of one waits until the code that wrote it has returned. */
  write(chunk: string | Uint8Array, ...rest: unknown[]): boolean {
    const text = this.#unfinished + (typeof chunk === "string" ? chunk : this.#decoder.decode(chunk, { stream: true }));
    const end = text.lastIndexOf("\n");
    if (end >= 0) this.#log(text.slice(0, end));
    this.#unfinished = text.slice(end + 1);
    const callback = rest.at(-1);
    queueMicrotask(() => {
      if (this.#unfinished) this.#log(this.#unfinished);
      this.#unfinished = "";
      if (typeof callback === "function") callback();
    });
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
