/** The modules that jco makes of the world's imports, and those that the build supplies. */

declare module "toolbay:plugin/context@1.0.0" {
  const context: import("../host.ts").Host["context"];
  export = context;
}

declare module "toolbay:plugin/notify@1.0.0" {
  const notify: import("../host.ts").Host["notify"];
  export = notify;
}

declare module "toolbay:plugin/store@1.0.0" {
  const store: import("../host.ts").Host["store"];
  export = store;
}

declare module "wasi:cli/environment@0.2.0" {
  export function getEnvironment(): [string, string][];
}

declare module "wasi:filesystem/preopens@0.2.0" {
  export interface DirectoryEntryStream extends Disposable {
    readDirectoryEntry(): { type: string; name: string } | undefined;
  }

  export interface Descriptor extends Disposable {
    openAt(
      pathFlags: { symlinkFollow: boolean },
      path: string,
      openFlags: { create?: boolean; directory?: boolean; truncate?: boolean },
      flags: { read?: boolean; write?: boolean },
    ): Descriptor;
    read(length: bigint, offset: bigint): [Uint8Array, boolean];
    write(buffer: Uint8Array, offset: bigint): bigint;
    readDirectory(): DirectoryEntryStream;
    createDirectoryAt(path: string): void;
    removeDirectoryAt(path: string): void;
    unlinkFileAt(path: string): void;
  }

  export function getDirectories(): [Descriptor, string][];
}

/** The project's entry file. */
declare module "toolbay-entry" {
  const plugin: import("../plugin.ts").Plugin;
  export default plugin;
}

/** The `version` of the project's package.json. */
declare const TOOLBAY_VERSION: string;

/** A `LineTable`, as JSON. */
declare const TOOLBAY_LINES: string;
