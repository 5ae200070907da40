/** Where to end a page, best first: after a paragraph, a line or a word. */
const BREAKS = ["\n\n", "\n", " "];

function cut(window: string): number {
  for (const separator of BREAKS) {
    const at = window.lastIndexOf(separator);
    if (at >= window.length / 2) return at + separator.length;
  }
  const splitsCharacter = /[\ud800-\udbff]$/.test(window);
  return window.length - Number(splitsCharacter);
}

/** Cuts text into one or more pages of at most `length` characters, which together are the text. */
export function paginate(text: string, length: number): string[] {
  const pages: string[] = [];
  let start = 0;
  while (text.length - start > length) {
    const end = start + cut(text.slice(start, start + length));
    pages.push(text.slice(start, end));
    start = end;
  }
  return [...pages, text.slice(start)];
}
