/**
 * Exchanges that a call has left unfinished, such as a response whose body nobody reads. In a reused
 * instance their handles would pile up, so a later call's first exchange ends them.
 */

export const calls = { begun: 0 };

/** How to end each open exchange, and the call that began it. */
const open = new Map<() => void, number>();

/** @returns What to call once the exchange has ended by itself. */
export function endWithCall(end: () => void): () => void {
  for (const [endEarlier, call] of open) {
    if (call === calls.begun) break;
    open.delete(endEarlier);
    endEarlier();
  }
  open.set(end, calls.begun);
  return () => open.delete(end);
}
