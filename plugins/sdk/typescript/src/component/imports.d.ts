/** The modules that the build makes of the world's imports, and those that it supplies. */

declare module "toolbay:bindings" {
  /** For each of the world's exports, a function that takes its parameters from memory and leaves its result there. */
  export function exportsOf(served: Record<string, object>, settle: (result: unknown) => unknown): (() => void)[];
}

declare module "wasi:io/poll@0.2.10" {
  export type Pollable = Disposable;

  export function poll(pollables: Pollable[]): number[];
}

declare module "wasi:io/streams@0.2.10" {
  export interface OutputStream extends Disposable {
    blockingWriteAndFlush(bytes: Uint8Array): void;
  }
}

declare module "wasi:cli/stdout@0.2.0" {
  export function getStdout(): import("wasi:io/streams@0.2.10").OutputStream;
}

declare module "wasi:cli/stderr@0.2.0" {
  export function getStderr(): import("wasi:io/streams@0.2.10").OutputStream;
}

declare module "wasi:clocks/monotonic-clock@0.2.10" {
  export function now(): bigint;
  export function subscribeDuration(nanoseconds: bigint): import("wasi:io/poll@0.2.10").Pollable;
}

declare module "toolbay:calls/calls@1.0.0" {
  export interface Pending extends Disposable {
    subscribe(): import("wasi:io/poll@0.2.10").Pollable;
    finish(): string;
  }

  export function start(tool: string, args: string): Pending;
  export function find(words: string, limit: number): string[];
}

declare module "toolbay:plugin/context@1.0.0" {
  const context: import("../host.ts").Host["context"];
  export = context;
}

declare module "toolbay:plugin/notify@1.0.0" {
  const notify: import("../host.ts").Host["notify"];
  export = notify;
}

declare module "toolbay:plugin/store@1.0.0" {
  const store: import("../host.ts").Host["store"] & {
    /** With no value it deletes the entry. */
    swap(scope: "caller", key: string, expected: Uint8Array | undefined, value: Uint8Array | undefined): boolean;
  };
  export = store;
}

declare module "wasi:cli/environment@0.2.0" {
  export function getEnvironment(): [string, string][];
}

declare module "wasi:filesystem/preopens@0.2.0" {
  export interface DirectoryEntryStream extends Disposable {
    readDirectoryEntry(): { type: string; name: string } | undefined;
  }

  export interface Datetime {
    seconds: bigint;
    nanoseconds: number;
  }

  export interface Timestamp {
    tag: "timestamp";
    val: Datetime;
  }

  export interface Stat {
    type: string;
    linkCount: bigint;
    size: bigint;
    dataAccessTimestamp?: Datetime;
    dataModificationTimestamp?: Datetime;
    statusChangeTimestamp?: Datetime;
  }

  interface PathFlags {
    symlinkFollow: boolean;
  }

  export interface Descriptor extends Disposable {
    openAt(
      pathFlags: PathFlags,
      path: string,
      openFlags: { create?: boolean; directory?: boolean; exclusive?: boolean; truncate?: boolean },
      flags: { read?: boolean; write?: boolean },
    ): Descriptor;
    read(length: bigint, offset: bigint): [Uint8Array, boolean];
    write(buffer: Uint8Array, offset: bigint): bigint;
    readDirectory(): DirectoryEntryStream;
    createDirectoryAt(path: string): void;
    removeDirectoryAt(path: string): void;
    unlinkFileAt(path: string): void;
    appendViaStream(): Disposable & { checkWrite(): bigint; write(bytes: Uint8Array): void; blockingFlush(): void };
    getFlags(): { mutateDirectory: boolean };
    stat(): Stat;
    statAt(pathFlags: PathFlags, path: string): Stat;
    metadataHash(): { lower: bigint };
    metadataHashAt(pathFlags: PathFlags, path: string): { lower: bigint };
    setSize(size: bigint): void;
    setTimes(accessed: Timestamp, modified: Timestamp): void;
    setTimesAt(pathFlags: PathFlags, path: string, accessed: Timestamp, modified: Timestamp): void;
    sync(): void;
    renameAt(path: string, toFolder: Descriptor, toPath: string): void;
    linkAt(pathFlags: PathFlags, path: string, toFolder: Descriptor, toPath: string): void;
    symlinkAt(target: string, path: string): void;
    readlinkAt(path: string): string;
  }

  export function getDirectories(): [Descriptor, string][];
}

declare module "wasi:filesystem/types@0.2.0" {
  export const Descriptor: { prototype: import("wasi:filesystem/preopens@0.2.0").Descriptor };

  export function filesystemErrorCode(error: Disposable): string | undefined;
}

declare module "wasi:http/types@0.2.10" {
  type Outcome = { tag: "ok"; val: IncomingResponse } | { tag: "err"; val: { tag: string } };

  export class Fields {
    append(name: string, value: Uint8Array): void;
    entries(): [string, Uint8Array][];
    [Symbol.dispose](): void;
  }

  export class OutgoingRequest {
    constructor(headers: Fields);
    setMethod(method: { tag: "other"; val: string }): void;
    setScheme(scheme: { tag: "HTTP" | "HTTPS" }): void;
    setAuthority(authority: string): void;
    setPathWithQuery(path: string): void;
    body(): OutgoingBody;
    [Symbol.dispose](): void;
  }

  export class OutgoingBody {
    static finish(body: OutgoingBody, trailers: undefined): void;
    write(): import("wasi:io/streams@0.2.10").OutputStream;
    [Symbol.dispose](): void;
  }

  export interface FutureIncomingResponse extends Disposable {
    subscribe(): Disposable;
    get(): { val: Outcome } | undefined;
  }

  export interface IncomingResponse extends Disposable {
    status(): number;
    headers(): Fields;
    consume(): Disposable & { stream(): Disposable & { read(length: bigint): Uint8Array; subscribe(): Disposable } };
  }
}

declare module "wasi:http/outgoing-handler@0.2.10" {
  import type { FutureIncomingResponse, OutgoingRequest } from "wasi:http/types@0.2.10";

  export function handle(request: OutgoingRequest, options: undefined): FutureIncomingResponse;
}

/** What must run before the project's code, such as the setting of Node's globals. */
declare module "toolbay-prelude" {
  /** For a converted server, what loads each of the layer's modules. */
  export const layer: Record<string, () => Record<string, unknown>>;
}

/** The project's entry file. */
declare module "toolbay-entry" {
  const plugin: import("../plugin.ts").Plugin;
  export default plugin;
}

/** The `version` of the project's package.json. */
declare const TOOLBAY_VERSION: string;

/** A packed `LineTable`, as JSON. */
declare const TOOLBAY_LINES: string;
