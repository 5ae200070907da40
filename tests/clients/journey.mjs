// Usage: journey.mjs TOOLBAY DOCS_WASM DOCUMENTS_DIR
// In each era, one connection over stdio sees the docs plugin arrive, work, change and go.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { copyFileSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { checkInOrder, connect, ERAS, newClient, nextNotice, stdio, textOf } from "./harness.mjs";

const [toolbay, docsWasm, documents] = process.argv.slice(2);
assert.ok(documents, "usage: journey.mjs TOOLBAY DOCS_WASM DOCUMENTS_DIR");

const QUERY = "security promise attacker";
const TEMPLATE = "docs:///{+path}";
const LISTS = ["tools", "prompts", "resources"];
// Of one length, so that the component stays valid with one in place of the other.
const OLD_WORDS = "Searches the documents";
const NEW_WORDS = "Rummages the documents";
const security = readFileSync(join(documents, "security.md"), "utf8");

function reworded() {
  const bytes = readFileSync(docsWasm, "latin1");
  assert.ok(bytes.includes(OLD_WORDS));
  return Buffer.from(bytes.replaceAll(OLD_WORDS, NEW_WORDS), "latin1");
}

for (const era of ERAS) {
  const folder = mkdtempSync(join(tmpdir(), "journey-"));
  const plugin = join(folder, "docs.wasm");
  const grant = `[plugin.docs]\nread = { "/docs" = ${JSON.stringify(resolve(documents))} }\n`;
  writeFileSync(join(folder, "toolbay.toml"), grant);

  const client = newClient(era);
  const search = () => client.callTool({ name: "search", arguments: { query: QUERY } });
  const offered = async () => ({
    tools: (await client.listTools()).tools.map(({ name }) => name),
    prompts: (await client.listPrompts()).prompts.map(({ name }) => name),
    templates: (await client.listResourceTemplates()).resourceTemplates.map(({ uriTemplate }) => uriTemplate),
  });
  const announced = (lists, change) => {
    const notices = lists.map((list) => nextNotice(client, `notifications/${list}/list_changed`));
    change();
    return Promise.all(notices);
  };

  await checkInOrder(era.name, {
    async "connects on an empty folder"() {
      await connect(client, stdio(toolbay, folder), era);
      for (const list of LISTS) assert.equal(client.getServerCapabilities()[list].listChanged, true, list);
      if (era.name === "modern") {
        const filter = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };
        assert.deepEqual((await client.listen(filter)).honoredFilter, filter);
      }
      assert.deepEqual(await offered(), { tools: [], prompts: [], templates: [] });
    },

    async "is notified of the plugin"() {
      await announced(LISTS, () => copyFileSync(docsWasm, plugin));
      assert.deepEqual(await offered(), { tools: ["fetch", "search"], prompts: ["ask_docs"], templates: [TEMPLATE] });
    },

    async "searches and fetches"() {
      const found = await search();
      assert.deepEqual(JSON.parse(textOf(found)), found.structuredContent);
      const [{ id, title, url }] = found.structuredContent.results;
      assert.deepEqual({ id, title }, { id: "security.md", title: "Security" });
      const page = await client.callTool({ name: "fetch", arguments: { id } });
      assert.equal(page.structuredContent.text, security);
      assert.equal((await client.readResource({ uri: url })).contents[0].text, security);
    },

    async "completes the template's variable"() {
      const ref = { type: "ref/resource", uri: TEMPLATE };
      const { completion } = await client.complete({ ref, argument: { name: "path", value: "secu" } });
      assert.deepEqual(completion.values, ["security.md"]);
    },

    async "gets the prompt"() {
      const { messages } = await client.getPrompt({ name: "ask_docs", arguments: { question: QUERY } });
      assert.equal(messages[0].role, "user");
      assert.match(messages[0].content.text, /A first search found:\n- security\.md \(Security\)/);
    },

    async "sees the plugin replaced"() {
      const description = async () => (await client.listTools()).tools.find(({ name }) => name === "search").description;
      const before = await description();
      assert.ok(before.startsWith(OLD_WORDS), before);
      writeFileSync(`${plugin}.part`, reworded());
      await announced(["tools"], () => renameSync(`${plugin}.part`, plugin));
      assert.equal(await description(), before.replace(OLD_WORDS, NEW_WORDS));
      assert.equal((await search()).structuredContent.results[0].id, "security.md");
    },

    async "sees the plugin removed"() {
      await announced(LISTS, () => rmSync(plugin));
      assert.deepEqual(await offered(), { tools: [], prompts: [], templates: [] });
      await assert.rejects(search, { code: -32602 });
    },
  });
  await client.close();
  rmSync(folder, { recursive: true });
}
