/** The functions of the glue, build/engine/glue.wat, and the way in which the build talks to the code in the engine. */

/** zlib's own functions. A stream is an address, and `deflate_new` makes one for either direction. */
type Zlib = Record<
  `${"de" | "in"}flate_${"init" | "init_raw" | "init_gzip" | "process" | "end"}` | "deflate_new" | "inflate_last_consumed",
  (...integers: number[]) => number
>;

interface Natives extends Zlib {
  /** The engine's whole memory, but for its first bytes. */
  memory: ArrayBuffer;
  /** It gives 0 if there is no room. */
  malloc(size: number): number;
  free(address: number): void;
  /** Makes a string of the UTF-8 whose address and length stand at `at`, and frees that. */
  takeText(at: number): string;
  /** Writes the address and length of a string's UTF-8 to `at`, and returns the address, for `freeText`. */
  lendText(at: number, text: string): number;
  freeText(address: number): void;
  /** Calls one of the world's imports, whose parameters are in memory. */
  callImport(index: number): void;
  /** Runs the jobs of promises, until there are none. */
  runJobs(): void;
  isProxy(value: unknown): boolean;
  /** The value of a promise that has settled. */
  resultOf<T>(promise: Promise<T>): T;
  onExport(serve: (index: number) => void): void;
  /** It is called as a promise with no handler is rejected, and again if that gets one later. */
  onRejection(track: (promise: object, reason: unknown, isHandled: number) => void): void;

  /** The build calls this, and reads `printed`. */
  answer(question: string): string;
  printed: string;
  /** What the build has given, by name. */
  [given: `given${string}`]: unknown;
}

export const natives: Natives = Reflect.get(globalThis, "__toolbay");
Reflect.deleteProperty(globalThis, "__toolbay");

/** Whether the code runs in the build, which has no host, and not in an instance of its snapshot. */
export let isBuilding = true;

const answers = new Map<string, (argument: never) => unknown>();

/** The argument and the result go through JSON. */
export function answerBuild(name: string, answer: (argument: never) => unknown): void {
  answers.set(name, answer);
}

natives.printed = "";
natives.answer = (question) => {
  const [name, argument] = JSON.parse(question) as [string, never];
  const answer = answers.get(name)?.(argument);
  return JSON.stringify(answer ?? null, (_, value) => (typeof value === "bigint" ? String(value) : value));
};

answerBuild("finish", () => {
  isBuilding = false;
  natives.printed = "";
});
