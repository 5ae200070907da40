/** All that a plugin reaches outside itself: the real host in a component, a stand-in in tests. */

import type { InputKind, Level, ListKind, Scope } from "./wit.ts";

export interface FolderEntry {
  name: string;
  isFolder: boolean;
}

export interface Host {
  context: {
    clientInfo(): string | undefined;
    clientCapabilities(): string;
    canAsk(kind: InputKind): boolean;
    caller(): string;
    claims(): string | undefined;
    getOption(name: string): string | undefined;
    answer(key: string): string | undefined;
    state(): string | undefined;
    meta(): string | undefined;
    inTask(): boolean;
  };
  notify: {
    progress(done: number, total?: number, message?: string): void;
    log(level: Level, data: string): void;
    listChanged(kind: ListKind): void;
    resourceUpdated(uri: string): void;
  };
  store: {
    get(scope: Scope, key: string): Uint8Array | undefined;
    set(scope: Scope, key: string, value: Uint8Array, ttlMs?: bigint): void;
    delete(scope: Scope, key: string): void;
    swap(scope: Scope, key: string, expected: Uint8Array | undefined, value: Uint8Array, ttlMs?: bigint): boolean;
    keys(scope: Scope, prefix: string, after?: string): string[];
  };
  files: {
    read(path: string): Uint8Array;
    write(path: string, bytes: Uint8Array): void;
    list(path: string): FolderEntry[];
    makeFolder(path: string): void;
    remove(path: string): void;
  };
  calls: {
    /** Takes and gives JSON. It is rejected with a `Failure` if the call has no result. */
    call(tool: string, args: string, signal: AbortSignal | undefined): Promise<string>;
    find(words: string, limit: number): string[];
  };
  env(name: string): string | undefined;
  /** Writes an exception that the author did not expect to their log. */
  report(error: unknown): void;
}

let current: Host | undefined;

export function setHost(host: Host): void {
  current = host;
}

/** False while a module's top level runs, which happens once, during the build. */
export function hasHost(): boolean {
  return current !== undefined;
}

export function outsideCall(what: string): Error {
  return new Error(`${what} is available only inside a handler: the top level of a module runs during the build`);
}

export function host(): Host {
  if (!current) throw outsideCall("The host");
  return current;
}
