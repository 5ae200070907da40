/** Text of a bounded length. */

/** The start of the text. It never ends with half of a surrogate pair. */
export function startOf(text: string, length: number): string {
  const start = text.slice(0, length);
  const endsWithinPair = text.length > length && /[\uD800-\uDBFF]/.test(start.slice(-1));
  return endsWithinPair ? start.slice(0, -1) : start;
}

/** The text, or else its start and an ellipsis. */
export function shortened(text: string, length: number): string {
  return text.length > length ? `${startOf(text, length)}…` : text;
}

/** The text, or else its start and a line that says how much is missing. */
export function cutOff(text: string, length: number, wholeLength = text.length): string {
  if (wholeLength <= length) return text;
  return `${startOf(text, length)}\n[Cut off after ${length} of ${wholeLength} characters.]`;
}
