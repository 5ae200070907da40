/** What the build says of the server that is being converted. */

export interface Launch {
  /** The file of its program, as it sees that. */
  entry: string;
  args: string[];
  env: Record<string, string>;
  /** The variables that get a stand-in. */
  secrets: string[];
  /** Those that it asks for. */
  folders: string[];
  allow: string[];
  /** Whether it only passes on the UUIDs that it makes as it starts, so that renames.ts can give each instance its own. */
  renames_uuids: boolean;
  /** The files of its package, in the order of their contents in `natives.givenFiles`. */
  files: [path: string, size: number][];
  /** What each of Node's own modules has. */
  members: Record<string, { functions: string[]; constants: Record<string, unknown> }>;
  /** Whether it has Zod 4, which compiles its parsers. */
  hasZod: boolean;
  /** Toolbay's. */
  version: string;
}

/** It is filled before the server first runs. */
export const launch = {} as Launch;

/** These are where the process sandbox has them too. */
export const HOME = "/toolbay/home";
export const PACKAGE = "/toolbay/package";
