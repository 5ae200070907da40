/** Tracebacks that name the author's files, not the bundle's lines. */

/** For each line of the bundle, an index into `files` and a line in that file. */
export interface LineTable {
  files: string[];
  lines: ([file: number, line: number] | null)[];
}

/** Frames of jco's bindings, which are in no bundle, are left out. */
function frames(stack: string, { files, lines }: LineTable): string[] {
  return [...stack.matchAll(/^(.*)@.*bundle\.js:(\d+):\d+$/gm)].flatMap(([, name, line]) => {
    const origin = lines[Number(line) - 1];
    return origin ? `    at ${name || "<anonymous>"} (${files[origin[0]]}:${origin[1]})` : [];
  });
}

export function traceback(error: unknown): string {
  if (!(error instanceof Error)) return `Uncaught ${String(error)}`;
  const cause = error.cause instanceof Error ? [`Caused by ${String(error.cause)}`] : [];
  return [String(error), ...frames(error.stack ?? "", JSON.parse(TOOLBAY_LINES)), ...cause].join("\n");
}
