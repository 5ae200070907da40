/**
 * The simplest types, in each library that has them, with values to try. A value need not pass its
 * type: the library's own verdict on it is what the tests expect of the SDK and the host.
 */

const TEXTS = ["", "a", "EUR", "eur", " eur ", "😀", "é😀", "a\nb", "5", "null", "[1]", "a_b", "a b", "a@b.example", "https://é.example/a b"];
const NUMBERS = [0, 1, -1, 5, 0.1 + 0.2, 0.3, 1.5, 1e21, 5e-324, Number.MAX_SAFE_INTEGER];
const SCALARS = [...TEXTS, ...NUMBERS, true, false];
const ANYTHING = [...SCALARS, null, [], [null, 1], {}, { k: null }, { k: { k: ["a"] } }];
const MOMENTS = ["2030-01-31T12:00", "2030-01-31T12:00:00Z", "2030-01-31T12:00:00+02:00", "2030-02-30"];

/** Each of these is read differently, or not at all, by some other engine. */
const PATTERNS = [
  ...[/^[a-z]{3}$/, /^[a-z]{3}$/i, /^b$/m, /^a.b$/s, /^..$/, /^.+.+$/, /^\S{2,}$/, /^[^a]{2}$/, /^[^@]+@[^@]+$/, /^\w+$/, /\ba/],
  ...[/^\p{L}{1,200}$/u, /^(?!x)/, /^[\w-.]+$/, /^[[a]+$/, /^[a&&b]+$/, /^[^]+$/, /^[a-z]{0,20000}$/, /😀+/, /^(?<n>a)$/, /^\s?eur\s?$/],
];

export function leaves({ z, v, type }) {
  const leaf = (name, values, zod, valibot, arktype) => ({ name, values, zod, valibot, arktype });
  // Such a type may itself take or give null, so it is not made nullable.
  const untyped = (...parts) => ({ ...leaf(...parts), isUntyped: true });
  const length = (text) => text.length;
  const ofPattern = (pattern) => leaf(String(pattern), TEXTS, z.string().regex(pattern), v.pipe(v.string(), v.regex(pattern)), type(pattern));
  return [
    leaf("string", TEXTS, z.string(), v.string(), type("string")),
    leaf("number", NUMBERS, z.number(), v.number(), type("number")),
    leaf("integer", NUMBERS, z.int(), v.pipe(v.number(), v.integer()), type("number.integer")),
    leaf("boolean", [true, false], z.boolean(), v.boolean(), type("boolean")),
    leaf("choice", ["a", 5, true], z.literal(["a", 5, true]), v.union([v.literal("a"), v.literal(5)]), type("'a' | 5 | true")),
    untyped("unknown", ANYTHING, z.unknown(), v.unknown(), type("unknown")),
    leaf("two or more", TEXTS, z.string().min(2), v.pipe(v.string(), v.minLength(2)), type("string >= 2")),
    leaf("tenths", NUMBERS, z.number().multipleOf(0.1).max(Infinity), v.pipe(v.number(), v.multipleOf(0.1))),
    leaf("url", TEXTS, z.url(), v.pipe(v.string(), v.url()), type("string.url")),
    leaf("email", TEXTS, z.email(), v.pipe(v.string(), v.email()), type("string.email")),
    leaf("moment as text", MOMENTS, z.iso.datetime({ local: true }), v.pipe(v.string(), v.isoDateTime()), type("string.date.iso")),
    ...PATTERNS.map(ofPattern),

    leaf(
      "checked after changes",
      TEXTS,
      z.string().trim().toUpperCase().regex(/^[A-Z]{3}$/).max(3),
      v.pipe(v.string(), v.trim(), v.toUpperCase(), v.regex(/^[A-Z]{3}$/), v.maxLength(3)),
      type("string.trim").pipe((text) => text.toUpperCase()).to(/^[A-Z]{3}$/),
    ),
    untyped(
      "changed after checks",
      TEXTS,
      z.string().regex(/^[ a-z]+$/).min(5).trim().toUpperCase(),
      v.pipe(v.string(), v.regex(/^[ a-z]+$/), v.minLength(5), v.trim(), v.toUpperCase()),
      type(/^[ a-z]+$/).pipe((text) => text.trim().toUpperCase()),
    ),
    leaf("length", TEXTS, z.string().transform(length).pipe(z.int()), v.pipe(v.string(), v.transform(length), v.integer()), type("string").pipe(length).to("number")),
    leaf("clamped", NUMBERS, undefined, v.pipe(v.number(), v.toMaxValue(1), v.maxValue(1))),
    untyped("checked outside", TEXTS, undefined, v.pipe(v.undefinedable(v.pipe(v.string(), v.transform(length))), v.integer())),
    leaf("coerced number", [...NUMBERS, "5", " 5 ", "0x10", "", true], z.coerce.number().min(0)),
    leaf("coerced text", SCALARS, z.coerce.string().min(1)),
    leaf("coerced date", [0, "2030-01-31", "2030-01-31T12:00:00Z"], z.coerce.date()),
    // A fallback is not tried with "5" or null, which the SDK mends as the host would.
    untyped("fallback", [1, 5, 1.5, "a", [], {}], z.int().min(2).catch(0), v.fallback(v.pipe(v.number(), v.minValue(2)), 0)),
    untyped("split first", ["a,b", "5", ["a"]], z.preprocess((given) => (typeof given === "string" ? given.split(",") : given), z.array(z.string()))),
    untyped("parsed first", ['{"k":1}'], z.preprocess((given) => (typeof given === "string" ? JSON.parse(given) : given), z.object({ k: z.int() }))),

    leaf("Date", [new Date(0), new Date("0001-02-03T04:05:06.789Z"), new Date("9999-12-31T23:59:59Z")], z.date(), v.date(), type("Date")),
    leaf("bigint", [0n, 5n, 2n ** 53n + 1n, 2n ** 60n, -(2n ** 63n), 2n ** 64n - 1n], z.bigint(), v.bigint(), type("bigint")),
    leaf("bytes", [Uint8Array.of(), Uint8Array.of(0, 255, 254), Uint8Array.of(1)], z.instanceof(Uint8Array), v.instance(Uint8Array), type("TypedArray.Uint8")),
    leaf("URL", [new URL("https://example.com/a?b=c")], z.instanceof(URL), v.instance(URL), type.instanceOf(URL)),
  ];
}
