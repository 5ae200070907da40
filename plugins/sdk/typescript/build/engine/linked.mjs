/** The linked engine, which is made once and kept in the toolchain. */

import { createHash, randomUUID } from "node:crypto";
import { existsSync, readFileSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { step } from "../progress.mjs";
import { SDK, TOOLCHAIN } from "../project.mjs";
import { witSources } from "./wit.mjs";

/** It is named for all that it is made of, as several versions of the SDK may share a toolchain. */
function engineFile() {
  const folder = join(SDK, "build/engine");
  const sources = [...readdirSync(folder).sort().map((name) => readFileSync(join(folder, name), "utf8")), ...witSources().flat()];
  return join(TOOLCHAIN, `engine-${createHash("sha256").update(sources.join()).digest("hex").slice(0, 16)}.wasm`);
}

export async function linkedEngine() {
  const file = engineFile();
  if (!existsSync(file)) {
    await step("Linking the engine, once", async () => {
      // Binaryen takes a second to load.
      const { link } = await import("./link.mjs");
      const draft = `${file}.${randomUUID()}.draft`;
      writeFileSync(draft, await link());
      renameSync(draft, file);
    });
  }
  return readFileSync(file);
}
