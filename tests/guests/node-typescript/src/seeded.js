/** Inputs that are the same for a seed on every engine. */
export function seeded(seed) {
  let state = seed;
  function below(end) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * end);
  }
  const pick = (items) => items[below(items.length)];
  const many = (count, make) => Array.from({ length: count }, make);
  return {
    below,
    pick,
    many,
    bytes: (length) => Uint8Array.from(many(length, () => below(256))),
    text: (parts, most) => many(below(most + 1), () => pick(parts)).join(""),
    /** Cuts bytes into pieces of any length, some of them empty. */
    pieces(bytes, longest) {
      const pieces = [];
      for (let at = 0; at < bytes.length; at += pieces.at(-1).length) pieces.push(bytes.subarray(at, at + below(longest + 1)));
      return pieces;
    },
  };
}

/** What an operation gives, or the code of its failure. */
export function outcome(operation) {
  const failure = (error) => ({ failed: error.code ?? error.name });
  try {
    const value = operation();
    return value instanceof Promise ? value.catch(failure) : value;
  } catch (error) {
    return failure(error);
  }
}
