/** `RegExp.$1` and its kin, which QuickJS lacks. They slow every match, so only a bundle that names one has them. */

const { exec } = RegExp.prototype;
let last: RegExpExecArray | undefined;

// `test`, `replace` and the like call this.
RegExp.prototype.exec = function (text: string): RegExpExecArray | null {
  const match = exec.call(this, text);
  if (match) last = match;
  return match;
};

const PARTS: [names: string[], get: (match: RegExpExecArray) => string | undefined][] = [
  [["input", "$_"], (match) => match.input],
  [["lastMatch", "$&"], (match) => match[0]],
  [["lastParen", "$+"], (match) => match.slice(1).at(-1)],
  [["leftContext", "$`"], (match) => match.input.slice(0, match.index)],
  [["rightContext", "$'"], (match) => match.input.slice(match.index + match[0].length)],
];
for (let group = 1; group <= 9; group++) PARTS.push([[`$${group}`], (match) => match[group]]);

for (const [names, get] of PARTS) {
  for (const name of names) Object.defineProperty(RegExp, name, { get: () => (last && get(last)) ?? "", configurable: true });
}
