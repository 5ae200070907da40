/**
 * American English in UTC, which is what a server has under Node.js in the process sandbox. The engine has no `Intl`, and
 * ignores a locale. This has the usual cases, and throws for the rest, where an answer would be wrong.
 */

import { ListFormat } from "../node/lists.ts";

type Locales = string | string[] | undefined;

function check(what: string, locales: Locales, options: object, known: string[]): void {
  const [locale = "en"] = [locales ?? []].flat();
  const unknown = Object.entries(options).find(([name, value]) => value !== undefined && !known.includes(name))?.[0];
  if (!/^en(-US)?$/i.test(locale)) throw new RangeError(`A component has no ${what} for the locale ${locale}`);
  if (unknown) throw new RangeError(`A component has no ${what} with the option ${unknown}`);
}

/** Unicode's order of ASCII's other characters, which come before digits and letters. */
const PUNCTUATION = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

function compareUnits(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** What is compared, in turn: the plain letters, their accents, and their case. */
function sortKeys(text: string, isNumeric: boolean | undefined): string[] {
  const padded = isNumeric ? text.replace(/\d+/g, (digits) => digits.padStart(32, "0")) : text;
  const accented = padded.normalize("NFD");
  const plain = accented.replace(/[\u0300-\u036f]/g, "");
  const letters = plain.toLowerCase().replace(/[^a-z0-9\u0080-\uffff]/g, (character) => String.fromCharCode(PUNCTUATION.indexOf(character) + 1));
  return [letters, accented.toLowerCase(), plain.replace(/[^]/g, (character) => (character === character.toLowerCase() ? "0" : "1"))];
}

const LEVELS = { base: [0], accent: [0, 1], case: [0, 2], variant: [0, 1, 2] };

function Collator(locales?: Locales, options: Intl.CollatorOptions = {}): Pick<Intl.Collator, "compare"> {
  check("collation", locales, options, ["numeric", "sensitivity", "usage"]);
  return {
    compare(a, b) {
      const [first, second] = [a, b].map((text) => sortKeys(String(text), options.numeric)) as [string[], string[]];
      const orders = LEVELS[options.sensitivity ?? "variant"].map((level) => compareUnits(first[level] as string, second[level] as string));
      return orders.find((order) => order !== 0) ?? 0;
    },
  };
}

/** It goes by the number's shortest digits, so 1.005 becomes 1.01, where `toFixed` gives 1.00. */
function rounded(value: number | bigint, places: number): string {
  if (typeof value === "bigint" || Math.abs(value) >= 1e21) return String(BigInt(value));
  const [digits, exponent] = Math.abs(value).toExponential().split("e");
  const scaled = String(BigInt(Math.round(Number(`${digits}e${Number(exponent) + places}`)))).padStart(places + 1, "0");
  return `${value < 0 ? "-" : ""}${scaled.slice(0, scaled.length - places)}.${scaled.slice(scaled.length - places)}`;
}

function NumberFormat(locales?: Locales, options: Intl.NumberFormatOptions = {}): { format(value: number | bigint): string } {
  check("format of numbers", locales, options, ["minimumFractionDigits", "maximumFractionDigits"]);
  const { minimumFractionDigits: least = 0, maximumFractionDigits: most = Math.max(least, 3) } = options;
  return {
    format(value) {
      if (typeof value !== "bigint" && !Number.isFinite(value)) return String(value).replace("Infinity", "∞");
      const [whole = "", digits = ""] = rounded(value, most).split(".");
      const fraction = digits.replace(/0+$/, "").padEnd(least, "0");
      return whole.replace(/\B(?=(\d{3})+$)/g, ",") + (fraction && `.${fraction}`);
    },
  };
}

function dayOf(date: Date): string {
  return `${date.getUTCMonth() + 1}/${date.getUTCDate()}/${date.getUTCFullYear()}`;
}

function timeOf(date: Date): string {
  const hours = date.getUTCHours();
  return `${hours % 12 || 12}${date.toISOString().slice(-11, -5)} ${hours < 12 ? "AM" : "PM"}`;
}

function formatting(format: (date: Date) => string): (this: Date, locales?: Locales, options?: Intl.DateTimeFormatOptions) => string {
  return function (locales, options = {}) {
    check("format of dates", locales, options, options.timeZone === "UTC" ? ["timeZone"] : []);
    return Number.isNaN(this.getTime()) ? "Invalid Date" : format(this);
  };
}

function DateTimeFormat(locales?: Locales, options?: Intl.DateTimeFormatOptions): object {
  return {
    format: (date: Date | number = Date.now()) => new Date(date).toLocaleDateString(locales, options),
    resolvedOptions: () => ({ locale: "en-US", timeZone: "UTC", calendar: "gregory", numberingSystem: "latn" }),
  };
}

/** A flag, or a character with its marks and what is joined to it. */
const GRAPHEME = /\r\n|\p{Regional_Indicator}{2}|[^](?:[\p{M}\p{Emoji_Modifier}]|\u200d\p{Extended_Pictographic}?)*/gu;

function Segmenter(_?: Locales, { granularity = "grapheme" } = {}): object {
  return {
    segment(input: string) {
      if (granularity !== "grapheme") throw new RangeError(`A component cannot split a text by ${granularity}`);
      return [...input.matchAll(GRAPHEME)].map(({ 0: segment, index }) => ({ segment, index, input }));
    },
  };
}

function replace(owner: object, methods: object): void {
  for (const [name, value] of Object.entries(methods)) Object.defineProperty(owner, name, { value, writable: true, configurable: true });
}

function formatNumber(this: number | bigint, locales?: Locales, options?: Intl.NumberFormatOptions): string {
  return NumberFormat(locales, options).format(this.valueOf());
}

replace(globalThis, { Intl: { Collator, DateTimeFormat, ListFormat, NumberFormat, Segmenter } });
replace(Number.prototype, { toLocaleString: formatNumber });
replace(BigInt.prototype, { toLocaleString: formatNumber });
replace(Date.prototype, {
  toLocaleString: formatting((date) => `${dayOf(date)}, ${timeOf(date)}`),
  toLocaleDateString: formatting(dayOf),
  toLocaleTimeString: formatting(timeOf),
});
replace(String.prototype, {
  localeCompare(this: string, other: string, locales?: Locales, options?: Intl.CollatorOptions): number {
    return Collator(locales, options).compare(this, other);
  },
});
