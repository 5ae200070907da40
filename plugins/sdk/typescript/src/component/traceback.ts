/** Tracebacks that name the author's files, not the bundle's lines. */

/** For each line of the bundle, an index into `files` and a line in that file. */
export interface LineTable {
  files: string[];
  lines: ([file: number, line: number] | null)[];
}

/**
 * The component holds the lines as a list with commas, which takes a sixth of the room of JSON. An item is
 * `FILE:LINE` where the file changes, `-` for no origin, and otherwise how many lines were skipped, if any.
 */
function unpack({ files, steps }: { files: string[]; steps: string }): LineTable {
  let [file, line] = [0, 0];
  const lines = steps.split(",").map((step): [number, number] | null => {
    if (step === "-") return null;
    if (step.includes(":")) [file, line] = step.split(":").map(Number) as [number, number];
    else line += 1 + Number(step);
    return [file, line];
  });
  return { files, lines };
}

/** Frames of the engine's own functions, which are in no bundle, are left out. */
function frames(stack: string, { files, lines }: LineTable): string[] {
  return [...stack.matchAll(/^ +at (?:(.*) \()?bundle\.js:(\d+):\d+\)?$/gm)].flatMap(([, name, line]) => {
    const origin = lines[Number(line) - 1];
    return origin ? `    at ${name || "<anonymous>"} (${files[origin[0]]}:${origin[1]})` : [];
  });
}

export function traceback(error: unknown): string {
  if (!(error instanceof Error)) return `Uncaught ${String(error)}`;
  const cause = error.cause instanceof Error ? [`Caused by ${String(error.cause)}`] : [];
  return [String(error), ...frames(error.stack ?? "", unpack(JSON.parse(TOOLBAY_LINES))), ...cause].join("\n");
}
