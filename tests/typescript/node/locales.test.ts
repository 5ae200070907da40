import assert from "node:assert/strict";
import { test } from "node:test";
import { build, dependency } from "./project.ts";

const CALLS = `export default (day = new Date(0), name = "a", rest = []) => [
  day.toLocaleString("en-US", { timeZone: "America/New_York" }),
  day?.toLocaleDateString(undefined, { month: "long" }),
  day
    .toLocaleTimeString(...rest),
  name.localeCompare("b", undefined, { numeric: true }),
  name["toLocaleUpperCase"]("tr"),
  name.toLocaleLowerCase(name + "z"),
  (1234.5).toLocaleString("de-DE"),
].length;`;

const PLACES = [
  "run.js:2 toLocaleString",
  "run.js:3 toLocaleDateString",
  "run.js:5 toLocaleTimeString",
  "run.js:6 localeCompare",
  "run.js:7 toLocaleUpperCase",
  "run.js:8 toLocaleLowerCase",
  "run.js:9 toLocaleString",
];

function named(kind: string, said: string): string[] {
  return [...said.matchAll(new RegExp(`\\[${kind}\\] (\\S+) uses (\\w+) with a locale or options`, "g"))].map(([, place, method]) => `${place} ${method}`);
}

test("the project's own calls that pass a locale or options are refused by line", () => {
  const { said, files } = build({ "run.js": CALLS }, { platform: "node" });
  assert.equal(files, undefined);
  assert.deepEqual(named("ERROR", said), PLACES);
});

test("a project that Toolbay 1.0 could build is only warned, whether or not it is lent a global", () => {
  for (const more of ["", 'Buffer.from("a");']) {
    const { said, answer } = build({ "run.js": CALLS + more });
    assert.equal(answer, PLACES.length, said);
    assert.deepEqual(named("WARNING", said), PLACES);
  }
});

test("calls without a locale, a package's calls, and a file that tests for Intl are left alone", () => {
  const files = {
    "run.js": `import library from "library";
      import careful from "./careful.js";
      export default () => ["a".localeCompare("b"), (1).toLocaleString(), (2).toLocaleString(undefined), (3).toLocaleString([]),
        'a.toLocaleString("de")'.length, library(), careful()];`,
    "careful.js": 'export default () => (typeof Intl === "undefined" ? "5" : (5).toLocaleString("de"));',
    ...dependency("library", 'module.exports = () => (4).toLocaleString("de");'),
  };
  for (const toolbay of [{ platform: "node" }, undefined]) {
    const { said, answer } = build(files, toolbay);
    assert.deepEqual(answer, [-1, "1", "2", "3", 22, "4", "5"], said);
    assert.doesNotMatch(said, /with a locale/);
  }
});
