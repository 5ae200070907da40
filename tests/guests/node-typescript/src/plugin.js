import { randomBytes, randomInt, randomUUID } from "node:crypto";
import fs from "node:fs";
import http from "node:http";
import { tmpdir } from "node:os";
import { Failure, Plugin } from "@toolbay/sdk";
import { runCases } from "./table.js";

const plugin = new Plugin({});
export default plugin;

function tool(name, description, handler) {
  plugin.tool(name, { description, input: { type: "object", additionalProperties: true }, destructive: false }, handler);
}

tool("cases", "Runs the cases of an area.", runCases);

tool("random", "Draws random values.", () => [randomBytes(16).toString("hex"), randomUUID(), randomInt(2 ** 47)].join(" "));

tool("fs", "Calls a synchronous function of fs.", ({ name, args }) => JSON.stringify(fs[name](...args) ?? null));

tool("temporary", "Writes a temporary file, and lists those that there are.", () => {
  fs.writeFileSync(`${tmpdir()}/${randomUUID()}`, "");
  return fs.readdirSync(tmpdir()).length;
});

tool("process", "Writes to the log, and gives the environment.", () => {
  process.stdout.write("one ");
  process.stdout.write(Buffer.from("line\n"));
  fs.writeSync(2, "unfinished");
  return JSON.stringify({ ...process.env });
});

tool("exit", "Exits in a timer.", () => new Promise(() => setImmediate(() => process.exit(3))));

tool("get", "Gives the status of a URL, or fails with the error's code.", ({ url }) =>
  new Promise((resolve, reject) => http.get(url, (response) => resolve(response.statusCode)).on("error", (error) => reject(new Failure(error.code)))),
);

let calls = 0;

tool("careless", "Leaves behind all that a careless handler can.", async ({ origin, closed, folder }) => {
  setTimeout(() => undefined, 600_000);
  await fetch(`${origin}/endless`);
  await new Promise((resolve) => http.get(`${origin}/endless`, resolve));
  fetch(`${origin}/silent`).catch(() => undefined);
  await fetch(`${origin}/cut`).then((response) => response.text()).catch(() => undefined);
  await fetch(closed, { method: "POST", body: "refused" }).catch(() => undefined);
  await fs.promises.appendFile(`${folder}/log`, ".");
  await fs.promises.readFile(folder).catch(() => fs.promises.readdir(folder));
  const text = await (await fetch(`${origin}/packed/gzip`, { signal: AbortSignal.timeout(600_000) })).text();
  return `call ${++calls} read ${text.length}`;
});
