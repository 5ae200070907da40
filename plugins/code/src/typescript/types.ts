/** Types as text, which know when they need brackets. */

export interface Type {
  text: string;
  /** The outermost operator, if there is one. */
  operator?: "|" | "&";
}

export const UNKNOWN: Type = { text: "unknown" };
export const NEVER: Type = { text: "never" };

function distinct(types: Type[]): Type[] {
  return [...new Map(types.map((type) => [type.text, type])).values()];
}

export function bracketed({ text, operator }: Type): string {
  return operator ? `(${text})` : text;
}

export function union(types: Type[]): Type {
  if (types.some(({ text }) => text === UNKNOWN.text)) return UNKNOWN;
  const members = distinct(types).filter(({ text }) => text !== NEVER.text);
  if (members.length <= 1) return members[0] ?? NEVER;
  return { text: members.map(({ text }) => text).join(" | "), operator: "|" };
}

export function intersection(types: Type[]): Type {
  const members = distinct(types).filter(({ text }) => text !== UNKNOWN.text);
  if (members.length <= 1) return members[0] ?? UNKNOWN;
  return { text: members.map(bracketed).join(" & "), operator: "&" };
}
