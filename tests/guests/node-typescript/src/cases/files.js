import { once } from "node:events";
import fs from "node:fs";
import fsp from "node:fs/promises";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { text as textOf } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { outcome } from "../seeded.js";

/** A new folder, as a function from a name in it to a path. */
function scratch(folder) {
  const root = fs.mkdtempSync(join(folder, "case-"));
  return (name = "") => join(root, name);
}

function contents(path) {
  const stats = fs.lstatSync(path);
  if (stats.isSymbolicLink()) return `link to ${basename(fs.readlinkSync(path))}`;
  if (stats.isFile()) return fs.readFileSync(path, "utf8");
  return fs.readdirSync(path).map((name) => [name, contents(join(path, name))]);
}

/** Any operations on a few paths, in any of the three forms, so that most ways to fail come up. */
export async function anyOperations({ folder, pick, below }) {
  const at = scratch(folder);
  const path = () => at(pick(["a", "b", "c", "a", "b", "a/x", "a/y", "b/x", "a/x/deep"]));
  const kind = (stats) => [stats.isDirectory(), stats.isSymbolicLink(), stats.isFile() && stats.size];
  const within = (found) => found?.replace(at(), "");
  const operations = [
    () => ["writeFile", [path(), "text", { flag: pick(["w", "w", "wx", "a", "r+"]) }]],
    () => ["appendFile", [path(), Buffer.from("more")]],
    () => ["readFile", [path(), "utf8"], String],
    () => ["mkdir", [path()]],
    () => ["mkdir", [path(), { recursive: true }], within],
    () => ["readdir", [path()], String],
    () => ["stat", [path()], kind],
    () => ["lstat", [path()], kind],
    () => ["access", [path()]],
    () => ["rename", [path(), path()]],
    () => ["unlink", [path()]],
    () => ["rmdir", [path()]],
    () => ["rm", [at(pick(["a", "b", "c"])), { recursive: true, force: below(2) === 0 }]],
    () => ["truncate", [path(), below(4)]],
    () => ["symlink", [pick(["a", "b", "missing"]), at("c")]],
    () => ["readlink", [path()], String],
    () => ["realpath", [path()], within],
  ];
  const answers = [];
  for (let step = 0; step < 400; step++) {
    const [name, args, show = () => "done"] = pick(operations)();
    const run = pick([async () => fs[`${name}Sync`](...args), () => promisify(fs[name])(...args), () => fsp[name](...args)]);
    const answer = await outcome(() => run().then(show));
    answers.push(`${name} ${args.filter((arg) => typeof arg === "string").map(within)}: ${JSON.stringify(answer)}`);
  }
  return [answers, contents(at())];
}

export function errors({ folder }) {
  const at = scratch(folder);
  const attempts = [() => fs.readFileSync(at("none")), () => fs.renameSync(at("none"), at("other")), () => fs.mkdirSync(at()), () => fs.closeSync(999)];
  const described = attempts.map((attempt) => {
    try {
      return attempt();
    } catch (error) {
      return JSON.stringify([error.message, error.errno, error.syscall, error.path, error.dest]).replaceAll(at(), "");
    }
  });
  const refused = [() => fs.statSync(""), () => fs.statSync(5.5), () => fs.statSync("a\0"), () => fs.openSync(at("a"), "q"), () => fs.rmSync(at())];
  return [described, refused.map(outcome), fs.existsSync(at("none")), fs.statSync(at("none"), { throwIfNoEntry: false })];
}

export async function descriptors({ folder }) {
  const at = scratch(folder);
  const fd = fs.openSync(at("file"), "w+");
  const buffer = Buffer.alloc(6, ".");
  const counts = [fs.writeSync(fd, "héllo"), fs.writeSync(fd, Buffer.from("HE"), 0, 1, 0), fs.writevSync(fd, [Buffer.from(" w"), Buffer.from("orld")])];
  counts.push(fs.readSync(fd, buffer, 1, 3, 7), fs.readSync(fd, buffer, 0, 6, -1), (await promisify(fs.read)(fd, buffer, 5, 1, 0)).bytesRead);
  fs.ftruncateSync(fd, 9);
  fs.fsyncSync(fd);
  counts.push(fs.fstatSync(fd).size);
  fs.closeSync(fd);
  const reading = fs.openSync(pathToFileURL(at("file")));
  const failures = [outcome(() => fs.writeSync(reading, "no")), outcome(() => fs.readSync(999, buffer))];
  fs.closeSync(reading);
  return [counts, `${buffer}`, failures, contents(at())];
}

export async function handles({ folder }) {
  const at = scratch(folder);
  await fsp.writeFile(at("file"), Readable.from(["one\n", Buffer.from("two\n")]));
  const handle = await fsp.open(at("file"), "r+");
  await handle.readFile();
  for (const part of ["th", Buffer.from("r")]) await handle.write(part);
  await handle.appendFile("ee");
  const { bytesRead, buffer } = await handle.read(Buffer.alloc(3), 0, 3, 4);
  const { size } = await handle.stat();
  const lines = [];
  for await (const line of handle.readLines({ start: 0 })) lines.push(line);
  await handle.close();
  return [bytesRead, `${buffer}`, size, lines, await outcome(() => handle.stat())];
}

export async function streams({ folder, bytes }) {
  const at = scratch(folder);
  const data = Buffer.concat(Array(300).fill(bytes(5000)));
  fs.writeFileSync(at("from"), data);
  const events = [];
  const writer = fs.createWriteStream(at("to"));
  for (const name of ["open", "ready", "finish", "close"]) writer.on(name, () => events.push(name));
  await pipeline(fs.createReadStream(at("from")), writer);
  fs.appendFileSync(at("appended"), data);
  await once(fs.createWriteStream(at("text")).end("0123456789"), "close");
  await once(fs.createWriteStream(at("text"), { flags: "r+", start: 3 }).end("x"), "close");
  const part = await textOf(fs.createReadStream(at("text"), { start: 2, end: 5, highWaterMark: 3 }));
  const same = ["to", "appended"].map((name) => fs.readFileSync(at(name)).equals(data));
  const missing = [textOf, (input) => createInterface({ input })[Symbol.asyncIterator]().next()];
  return [events, writer.bytesWritten, same, part, await Promise.all(missing.map((read) => outcome(() => read(fs.createReadStream(at("none"))))))];
}

export function statuses({ folder }) {
  const at = scratch(folder);
  fs.writeFileSync(at("file"), "abc");
  fs.linkSync(at("file"), at("hard"));
  fs.copyFileSync(at("file"), at("copy"));
  fs.copyFileSync(at("file"), at("hard"));
  fs.utimesSync(at("file"), 1_000_000, new Date(1_700_000_000_500));
  const [file, hard, copy] = ["file", "hard", "copy"].map((name) => fs.statSync(at(name)));
  const { mtimeNs, size } = fs.statSync(at("file"), { bigint: true });
  const exclusive = outcome(() => fs.copyFileSync(at("file"), at("copy"), fs.constants.COPYFILE_EXCL));
  const type = (file.mode & fs.constants.S_IFMT) === fs.constants.S_IFREG;
  return [file.mtime, file.atimeMs, file.nlink, file.ino === hard.ino, file.ino === copy.ino, file instanceof fs.Stats, type, mtimeNs, size, exclusive];
}

export async function trees({ folder }) {
  const at = scratch(folder);
  fs.mkdirSync(at("tree/inner"), { recursive: true });
  for (const name of ["tree/a.txt", "tree/skip.log", "tree/inner/b.txt"]) fs.writeFileSync(at(name), name);
  fs.symlinkSync(at("tree/a.txt"), at("tree/link"));
  fs.cpSync(at("tree"), at("whole"), { recursive: true });
  await fsp.cp(at("tree"), at("some"), { recursive: true, dereference: true, filter: async (path) => !path.endsWith(".log") });
  const entries = fs.readdirSync(at("tree"), { recursive: true, withFileTypes: true });
  const opened = [];
  for await (const entry of await fsp.opendir(at("tree"))) opened.push(entry.name);
  return [
    entries.map((entry) => [join(entry.parentPath, entry.name).replace(at(), ""), entry.isDirectory(), entry.isSymbolicLink()]).sort(),
    [opened.sort(), fs.readdirSync(at("tree"), { recursive: true }).sort(), fs.readFileSync(at("whole/link"), "utf8")],
    await outcome(() => fsp.cp(at("tree"), at("tree/inner/again"), { recursive: true })),
    await outcome(() => fsp.cp(at("tree"), at("flat"))),
    contents(at()),
  ];
}
