import { join } from "node:path";
import { text } from "node:stream/consumers";
import fastGlob from "fast-glob";
import fse from "fs-extra";
import { glob, globSync } from "glob";
import jwt from "jsonwebtoken";
import * as tar from "tar";
import YAML from "yaml";
import { outcome } from "../seeded.js";

async function sampleTree(folder) {
  const root = await fse.mkdtemp(join(folder, "tree-"));
  await fse.outputJson(join(root, "src/a.json"), { a: 1 });
  await fse.outputFile(join(root, "src/deep/b.txt"), "b");
  await fse.ensureFile(join(root, "src/.hidden.txt"));
  return root;
}

export async function withFsExtra({ folder }) {
  const root = await sampleTree(folder);
  await fse.copy(join(root, "src"), join(root, "copy"), { preserveTimestamps: true });
  await fse.move(join(root, "copy/deep"), join(root, "moved/here"));
  const ontoItself = await outcome(() => fse.copy(join(root, "src"), join(root, "src")));
  await fse.emptyDir(join(root, "src"));
  const read = [await fse.readJson(join(root, "copy/a.json")), await text(fse.createReadStream(join(root, "moved/here/b.txt")))];
  return [read, ontoItself, (await fse.readdir(root, { recursive: true })).sort()];
}

export async function withGlobs({ folder }) {
  const cwd = await sampleTree(folder);
  const found = [
    await glob("**/*.{txt,json}", { cwd }),
    globSync("**", { cwd, dot: true, nodir: true }),
    await fastGlob("**/*.txt", { cwd, dot: true }),
    fastGlob.sync(`${cwd}/src/*`, { onlyFiles: false }),
  ];
  return found.map((paths) => paths.map((path) => path.replace(cwd, "")).sort());
}

export async function withTar({ folder }) {
  const cwd = await sampleTree(folder);
  const file = join(cwd, "all.tgz");
  await tar.create({ gzip: true, cwd, file }, ["src"]);
  await fse.mkdir(join(cwd, "out"));
  await tar.extract({ file, cwd: join(cwd, "out") });
  return [(await fse.readdir(join(cwd, "out"), { recursive: true })).sort(), await fse.readFile(join(cwd, "out/src/deep/b.txt"), "utf8")];
}

export function withJsonWebTokens({ keys }) {
  const claims = { sub: "ada", iat: 1 };
  const signed = (key, algorithm) => jwt.sign(claims, key, { algorithm });
  const [shared, rsa] = [signed("secret", "HS256"), signed(keys.rsa, "RS256")];
  const verified = [jwt.verify(shared, "secret"), jwt.verify(rsa, keys.rsa), jwt.verify(signed(keys.ec, "ES256"), keys.ec)];
  return [shared, rsa, verified, outcome(() => jwt.verify(shared, "wrong"))];
}

export function withYaml() {
  const parsed = YAML.parse("a: [1, two]\nb: !!binary aGk=\n");
  return [parsed, YAML.stringify(parsed)];
}
