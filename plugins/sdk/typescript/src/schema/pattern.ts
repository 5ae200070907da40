/**
 * Which of an author's regular expressions can be listed. The host and clients match whole code
 * points with no flags, and must take all that the author's own check takes. What is not listed,
 * the library's validator still enforces.
 */

/** Whether a regular expression with these flags matches what it would not match without them. */
export function changesMeaning(flags: string): boolean {
  return /[imsv]/.test(flags);
}

const TOKEN = /\[(?:\\.|[^\]\\])*\]|\\.|\(\??:?|\{[\d,]+\}\??|[*+?]\??|[^]/g;

/**
 * Word boundaries, backreferences and Unicode properties, which differ or cost too much in the host,
 * and surrogates, which it cannot match.
 */
const FOREIGN_ESCAPE = /^\\(?:[bBkpPc\d]|u(?:\{|d[89a-f])|uD[89A-F])/;
const SURROGATE = /[\ud800-\udfff]/;

/** An empty class, and what other engines read as an operation on classes. */
const FOREIGN_CLASS = /^\[\^?\]|.\[|&&|--|~~/;

/** Without the `u` flag, these match half of an emoji. */
const WIDE = /^(?:\.|\\[DSW]|\[\^.*|\[.*\\[DSW].*)$/s;

/** The host compiles a counted repeat into as many copies, and refuses a pattern that grows too large. */
const MOST_POSITIONS = 1000;

function hasForeignEscape(pattern: string): boolean {
  return [...pattern.matchAll(/\\./gs)].some(({ index }) => FOREIGN_ESCAPE.test(pattern.slice(index)));
}

function isQuantifier(token: string | undefined): boolean {
  return token !== undefined && "*+?{".includes(token.charAt(0));
}

/** Whether the token at `at` takes a whole run of characters, so that it cannot end within an emoji. */
function takesWholeRun(tokens: string[], at: number): boolean {
  const [repeat = "", next, afterNext] = tokens.slice(at + 1, at + 4);
  if (!/^[*+]/.test(repeat)) return false;
  if (next === undefined || next === "$") return true;
  return !WIDE.test(next) && !"()|^".includes(next.charAt(0)) && (!isQuantifier(afterNext) || afterNext === "+");
}

/** How many characters and classes the pattern has, once its counts are written out. */
function positions(tokens: string[]): number {
  const outer: number[] = [];
  let total = 0;
  let last = 0;
  for (const token of tokens) {
    if (token.startsWith("(")) {
      outer.push(total);
      total = 0;
    } else if (token === ")") {
      last = total;
      total += outer.pop() ?? 0;
    } else if (token.startsWith("{")) {
      total += last * (Math.max(1, ...(token.match(/\d+/g) ?? []).map(Number)) - 1);
    } else if (!isQuantifier(token)) {
      last = 1;
      total += 1;
    }
  }
  return total;
}

export function isPortable(pattern: string): boolean {
  try {
    // Clients in JavaScript compile it with this flag, which refuses loose escapes such as \_.
    new RegExp(pattern, "u");
  } catch {
    return false;
  }
  if (SURROGATE.test(pattern) || hasForeignEscape(pattern)) return false;
  const tokens: string[] = pattern.match(TOKEN) ?? [];
  const isForeign = (token: string, at: number): boolean =>
    // Lookaround, names and flags all start with "(?".
    token === "(?" || (token.startsWith("[") && FOREIGN_CLASS.test(token)) || (WIDE.test(token) && !takesWholeRun(tokens, at));
  return !tokens.some(isForeign) && positions(tokens) <= MOST_POSITIONS;
}

/** Matches as the host does. */
export function matches(pattern: string, text: string): boolean {
  try {
    return new RegExp(pattern, "u").test(text);
  } catch {
    // The host also takes the loose escapes that this flag refuses.
    return new RegExp(pattern).test(text);
  }
}
