import { Failure } from "../failure.ts";
import type { Host } from "../host.ts";

/** Files in memory, where every folder is granted. A folder is an entry without bytes. */
export function memoryFiles(initial: Record<string, string | Uint8Array>): Host["files"] {
  const entries = new Map<string, Uint8Array | undefined>();
  const missing = (path: string): Failure => Failure.notFound(`${path}: no such file or folder`);

  function add(path: string, bytes?: Uint8Array): void {
    entries.set(path, bytes);
    if (path.includes("/")) add(path.slice(0, path.lastIndexOf("/")));
  }

  for (const [path, data] of Object.entries(initial)) add(path, typeof data === "string" ? new TextEncoder().encode(data) : data);

  const files: Host["files"] = {
    read(path) {
      const bytes = entries.get(path);
      if (!bytes) throw missing(path);
      return bytes;
    },
    list(path) {
      const prefix = path.replace(/\/?$/, "/");
      if (!entries.has(prefix.slice(0, -1))) throw missing(path);
      const within = [...entries].filter(([name]) => name.startsWith(prefix) && !name.includes("/", prefix.length));
      return within.map(([name, bytes]) => ({ name: name.slice(prefix.length), isFolder: !bytes }));
    },
    remove(path) {
      if (files.list(path).length > 0) throw new Failure(`${path}: the folder is not empty`);
      entries.delete(path);
    },
    write: add,
    makeFolder: add,
  };
  return files;
}
