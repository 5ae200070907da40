// The one place where text is made safe to show. Its rule is that of `visible` in toolbay-core's text.rs.

const HIDDEN = /[\p{Other}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
/** @type {Record<string, string>} */
const SHORT_ESCAPES = { "\t": "\\t", "\r": "\\r", "\n": "\\n" };

/**
 * Spells out every character that would reorder the text around it, or that a reader would not see.
 * @param {string} text
 * @param {string} [kept] The characters that stay as they are, for a place that shows lines.
 */
export function visible(text, kept = "") {
  return text.replace(HIDDEN, (found) => {
    if (kept.includes(found)) return found;
    return SHORT_ESCAPES[found] ?? `\\u{${found.codePointAt(0)?.toString(16)}}`;
  });
}
