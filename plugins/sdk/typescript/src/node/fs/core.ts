/** The library's synchronous calls, from which it makes the other forms, and what it leaves out of them. */

import { join, resolve } from "node:path";
import { FsCore } from "jco-std/fs/core.js";
import type { FsCopyOptions, FsHost } from "jco-std/fs/types.js";
import { backend } from "./backend.ts";
import { attempt } from "./errors.ts";
import { copyEntry } from "./trees.ts";

type Path = Parameters<FsCore["rmSync"]>[0];

type Position = number | bigint | null;

interface ReadOptions {
  offset?: number;
  length?: number;
  position?: Position;
}

export interface CopyOptions extends Partial<FsCopyOptions> {
  filter?: (from: string, to: string) => boolean | Promise<boolean>;
}

function textOf(path: Path): string {
  return path instanceof URL ? decodeURIComponent(path.pathname) : String(path);
}

/** Copies one entry, and gives the pairs of paths within it. */
function copyOne(from: string, to: string, options: CopyOptions): [string, string][] {
  const names = attempt("cp", [from], () => copyEntry(resolve(from), resolve(to), options));
  return names.map((name) => [join(from, name), join(to, name)]);
}

export async function copy(from: Path, to: Path, options: CopyOptions = {}): Promise<void> {
  if (options.filter && !(await options.filter(textOf(from), textOf(to)))) return;
  for (const pair of copyOne(textOf(from), textOf(to), options)) await copy(...pair, options);
}

class Core extends FsCore {
  override cpSync(from: Path, to: Path, options: CopyOptions = {}): void {
    if (options.filter && !options.filter(textOf(from), textOf(to))) return;
    for (const pair of copyOne(textOf(from), textOf(to), options)) this.cpSync(...pair, options);
  }

  override rmdirSync(path: Path, options?: { recursive?: boolean }): void {
    if (options?.recursive) this.rmSync(path, options);
    else super.rmdirSync(path);
  }

  override opendirSync(path: Path, options?: object): ReturnType<FsCore["opendirSync"]> {
    return super.opendirSync(textOf(path), options);
  }

  /** The library would write a text at the start of the file where no position is given. */
  override writeSync(fd: number, data: string | ArrayBufferView, offset?: unknown, ...rest: unknown[]): number {
    return Reflect.apply(super.writeSync, this, [fd, data, offset ?? null, ...rest]);
  }

  /** Node takes null for an offset, and -1 for the current position. */
  override readSync(fd: number, buffer: ArrayBufferView, offset?: number | ReadOptions | null, length?: number, position?: Position): number {
    const options = typeof offset === "object" && offset !== null ? offset : { offset: offset ?? 0, length, position };
    return super.readSync(fd, buffer, { ...options, position: Number(options.position) === -1 ? null : options.position });
  }
}

export const core = new Core(backend as unknown as FsHost);
