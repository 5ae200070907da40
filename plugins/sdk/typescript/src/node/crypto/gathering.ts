/** The engine has SHA-1 and SHA-2 as compiled code, which is hundreds of times faster, but takes only a whole input. */

import type { CHash } from "@noble/hashes/utils.js";
import { natives } from "../../engine/natives.ts";
import { joined } from "../../web/bytes.ts";

export interface State {
  update(bytes: Uint8Array): unknown;
  digest(): Uint8Array;
  clone(): State;
}

/** A longer input goes to the library after all, so that a stream of any length fits in memory. */
const MOST_GATHERED = 32 << 20;

const digest = crypto.subtle.digest.bind(crypto.subtle);

export class Gathering implements State {
  readonly #name: string;
  readonly #library: CHash;
  #parts: Uint8Array[] = [];
  #size = 0;
  #streaming: State | undefined;

  /** @param name The algorithm's in `crypto.subtle`. */
  constructor(name: string, library: CHash) {
    this.#name = name;
    this.#library = library;
  }

  update(bytes: Uint8Array): void {
    this.#size += bytes.length;
    this.#parts.push(new Uint8Array(bytes));
    if (this.#size <= MOST_GATHERED) return;
    const streaming: State = (this.#streaming ??= this.#library.create());
    for (const part of this.#parts.splice(0)) streaming.update(part);
  }

  /** The engine's promise has settled by the time that it is returned. */
  digest(): Uint8Array {
    return this.#streaming?.digest() ?? new Uint8Array(natives.resultOf(digest(this.#name, joined(this.#parts))));
  }

  clone(): State {
    const clone = new Gathering(this.#name, this.#library);
    clone.#parts = [...this.#parts];
    clone.#size = this.#size;
    clone.#streaming = this.#streaming?.clone();
    return clone;
  }
}
