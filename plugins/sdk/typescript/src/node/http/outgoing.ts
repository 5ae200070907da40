/** The headers and the body of a request, while its caller is still writing them. */

import { Writable } from "node:stream";
import { validateHeaderName, validateHeaderValue } from "jco-std/http/headers.js";
import { coded } from "../common.ts";

export type HeaderValue = string | number | string[];

export class OutgoingMessage extends Writable {
  headersSent = false;
  /** The body is sent whole, with its length, once it has ended. */
  protected readonly chunks: Buffer[] = [];
  /** By their names in lower case. */
  readonly #headers = new Map<string, [name: string, value: HeaderValue]>();

  get finished(): boolean {
    return this.writableEnded;
  }

  #checkUnsent(): void {
    if (this.headersSent) throw coded(new Error("Cannot change headers after they are sent"), "ERR_HTTP_HEADERS_SENT");
  }

  setHeader(name: string, value: HeaderValue): this {
    this.#checkUnsent();
    validateHeaderName(name);
    if (value === undefined) throw coded(new TypeError(`Invalid value "undefined" for header "${name}"`), "ERR_HTTP_INVALID_HEADER_VALUE");
    validateHeaderValue(name, String(value));
    this.#headers.set(name.toLowerCase(), [name, value]);
    return this;
  }

  appendHeader(name: string, value: HeaderValue): this {
    const before = this.getHeader(name);
    return this.setHeader(name, before === undefined ? value : [before, value].flat().map(String));
  }

  removeHeader(name: string): void {
    this.#checkUnsent();
    this.#headers.delete(name.toLowerCase());
  }

  getHeader(name: string): HeaderValue | undefined {
    return this.#headers.get(name.toLowerCase())?.[1];
  }

  hasHeader(name: string): boolean {
    return this.#headers.has(name.toLowerCase());
  }

  getHeaderNames(): string[] {
    return [...this.#headers.keys()];
  }

  getRawHeaderNames(): string[] {
    return [...this.#headers.values()].map(([name]) => name);
  }

  getHeaders(): Record<string, HeaderValue> {
    return Object.assign(Object.create(null), Object.fromEntries([...this.#headers].map(([key, [, value]]) => [key, value])));
  }

  /** One for each value of a list, but for cookies. */
  protected headerLines(): [string, string][] {
    return [...this.#headers].flatMap(([name, [, value]]) => {
      const values = [value].flat().map(String);
      return (name === "cookie" ? [values.join("; ")] : values).map((line): [string, string] => [name, line]);
    });
  }

  flushHeaders(): void {
    this.headersSent = true;
  }

  override _write(chunk: Buffer, _: string, done: () => void): void {
    this.headersSent = true;
    this.chunks.push(chunk);
    done();
  }
}
