import { Blob, File } from "./blob.ts";

export type Entry = [name: string, value: string | File];

function entryOf(name: string, value: unknown, filename: string | undefined): Entry {
  if (!(value instanceof Blob)) return [String(name), String(value)];
  if (value instanceof File && filename === undefined) return [String(name), value];
  const lastModified = value instanceof File ? value.lastModified : undefined;
  return [String(name), new File([value], filename ?? "blob", { type: value.type, lastModified })];
}

export class FormData {
  #entries: Entry[] = [];

  append(name: string, value: unknown, filename?: string): void {
    this.#entries.push(entryOf(name, value, filename));
  }

  set(name: string, value: unknown, filename?: string): void {
    const first = this.#entries.findIndex(([key]) => key === String(name));
    this.delete(name);
    this.#entries.splice(first < 0 ? this.#entries.length : first, 0, entryOf(name, value, filename));
  }

  delete(name: string): void {
    this.#entries = this.#entries.filter(([key]) => key !== String(name));
  }

  get(name: string): Entry[1] | null {
    return this.getAll(name)[0] ?? null;
  }

  getAll(name: string): Entry[1][] {
    return this.#entries.filter(([key]) => key === String(name)).map(([, value]) => value);
  }

  has(name: string): boolean {
    return this.getAll(name).length > 0;
  }

  forEach(visit: (value: Entry[1], name: string, form: FormData) => void, self?: unknown): void {
    for (const [name, value] of this.#entries) visit.call(self, value, name, this);
  }

  entries(): IterableIterator<Entry> {
    return this.#entries.map((entry): Entry => [...entry]).values();
  }

  keys(): IterableIterator<string> {
    return this.#entries.map(([name]) => name).values();
  }

  values(): IterableIterator<Entry[1]> {
    return this.#entries.map(([, value]) => value).values();
  }

  [Symbol.iterator](): IterableIterator<Entry> {
    return this.entries();
  }
}
