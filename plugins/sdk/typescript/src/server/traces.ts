/** What a server took from its surroundings as it started in the build. Where an instance's differ, the snapshot is of no use to it. */

import { existsSync } from "node:fs";
import { outgoing } from "../component/http.ts";
import { source as mountSource } from "../component/mounts.ts";
import { coded } from "../node/common.ts";
import { source as variableSource } from "../node/wasi/environment.ts";
import { mountEmptyFolders } from "./folders.ts";
import { HOME, PACKAGE, launch } from "./launch.ts";

export type Variables = Record<string, string>;

export class Traces {
  /** As they were before it ran. */
  readonly variables: Variables;
  readonly read = new Set<string>();
  readonly uuids: string[] = [];
  usedNetwork = false;
  /** Why no instance can go on from this start, if none can. */
  flaw: "randomness" | "files" | undefined;
  #hasListedVariables = false;
  /** Where it found nothing, and where something may be later. */
  readonly #missing = new Set<string>();

  constructor(variables: Variables) {
    this.variables = { ...variables };
  }

  /** Notes what `start` takes. Nothing outside the instance is reached meanwhile. */
  record<T>(start: () => T): T {
    const { getRandomValues, randomUUID } = crypto;
    const { generateKey } = crypto.subtle;
    const { prepare } = outgoing;
    const areFoldersUsed = mountEmptyFolders();
    let isRecording = true;
    // The server may keep one of these functions, and call it later.
    const noting = (owner: object, draw: (...args: never[]) => unknown, note: (drawn: never) => void) => (...args: never[]) => {
      const drawn = draw.apply(owner, args);
      if (isRecording) note(drawn as never);
      return drawn;
    };
    const noteRandomness = (): void => void (this.flaw = "randomness");
    const noteUuid = launch.renames_uuids ? (uuid: string) => this.uuids.push(uuid) : noteRandomness;
    Object.assign(crypto, {
      getRandomValues: noting(crypto, getRandomValues, noteRandomness),
      randomUUID: noting(crypto, randomUUID, noteUuid),
    });
    Object.assign(crypto.subtle, { generateKey: noting(crypto.subtle, generateKey, noteRandomness) });
    variableSource.onRead = (name) => this.read.add(String(name));
    variableSource.onList = () => (this.#hasListedVariables = true);
    mountSource.onLocate = (path) => this.#notePath(path);
    outgoing.prepare = ({ url }) => {
      this.usedNetwork = true;
      throw new TypeError(`${url} failed: there is no network while a server is converted`, { cause: coded(new Error("no network"), "ENOTFOUND") });
    };
    try {
      return start();
    } finally {
      isRecording = false;
      if (areFoldersUsed()) this.flaw ??= "files";
      Object.assign(crypto, { getRandomValues, randomUUID });
      Object.assign(crypto.subtle, { generateKey });
      variableSource.onRead = variableSource.onList = mountSource.onLocate = undefined;
      outgoing.prepare = prepare;
    }
  }

  #notePath(path: string): void {
    const isWithin = (inner: string, outer: string): boolean => `${inner}/`.startsWith(outer.replace(/\/?$/, "/"));
    const wasThere = [HOME, PACKAGE, ...launch.folders].some((folder) => isWithin(folder, path));
    if (!wasThere && !isWithin(path, PACKAGE) && !isWithin(path, "/tmp")) this.#missing.add(path);
  }

  /** Whether it would have started alike had this variable had this value. One stand-in is as good as another. */
  wouldIgnore(name: string, value: string | undefined): boolean {
    const then = this.variables[name];
    const hasLooked = this.read.has(name) || (this.#hasListedVariables && then === undefined);
    return then === value || !hasLooked || (isStandIn(then) && isStandIn(value));
  }

  areFilesAsThen(): boolean {
    for (const path of this.#missing) if (existsSync(path)) return false;
    return true;
  }
}

/** They have the form of the host's. */
export function newStandIn(): string {
  return `standin${crypto.randomUUID().replaceAll("-", "")}`;
}

export function isStandIn(value: string | undefined): value is string {
  return value?.length === 39 && value.startsWith("standin");
}
