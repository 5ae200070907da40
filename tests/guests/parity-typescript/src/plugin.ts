/** Every feature of the SDK. Its twins in Rust and Python must pass the same tests. */

import { Content, Contents, Failure, Message, Plugin } from "@toolbay/sdk";
import { ask, context, continueAsTask, files, handles, notify, once, store } from "@toolbay/sdk";
import * as z from "zod";

const plugin = new Plugin({
  instructions: "Use parity for tests.",
  options: {
    greeting: { description: "How to greet.", default: "hello" },
    api: { description: "The service's URL.", default: "https://api.example.com/v1" },
  },
  access: [
    { read: "/data", reason: "To read files." },
    { net: "{api}", reason: "To download." },
    { secret: { origin: "{api}", header: "Authorization", prefix: "Bearer " }, reason: "To sign in." },
    { env: "PARITY", reason: "To show it." },
    { allow: "sampling", reason: "To write poems." },
    { allow: "roots", reason: "To list them." },
    { allow: "url-elicitation", reason: "To sign in." },
    { allow: "apps", reason: "To show a chart." },
    { allow: "dynamic", reason: "To learn." },
  ],
  skills: [
    {
      "SKILL.md": "---\nname: parity-guide\ndescription: How to use parity.\n---\nCall echo.\n",
      "references/more.md": "More.",
    },
  ],
});

const Count = z.int().min(0);
const Size = z.enum(["small", "large"]);
const Person = z.object({ name: z.string() });

const scope = (shared?: boolean): store.Store => (shared ? store.plugin : store.caller);
const increment = (key: string): number => store.plugin.update<number>(key, (n = 0) => n + 1);

plugin.tool(
  "echo",
  {
    description: "Repeats the text.",
    title: "Echo",
    icons: ["https://example.com/echo.png"],
    input: z.object({ text: z.string().describe("What to repeat.") }),
    readOnly: true,
    openWorld: false,
  },
  ({ text }) => text,
);

plugin.tool(
  "order",
  {
    description: "Prices an order at 3 for each item.",
    input: z.object({
      line: z.object({ count: Count }),
      rush: z.boolean().default(false),
      size: Size.default("small"),
      note: z.string().optional(),
    }),
    output: z.object({ total: Count, rush: z.boolean(), size: Size, note: z.string().optional() }),
    readOnly: true,
  },
  ({ line, ...rest }) => ({ total: line.count * 3, ...rest }),
);

plugin.tool(
  "squares",
  { description: "Lists the squares below a limit.", input: z.object({ limit: Count }), output: z.array(Count), readOnly: true },
  ({ limit }) => Array.from({ length: Math.ceil(Math.sqrt(limit)) }, (_, n) => n * n),
);

plugin.tool("gallery", { description: "Returns one piece of each kind of content.", readOnly: true }, () => [
  Content.text("caption", { audience: ["user"], priority: 0.5 }),
  Content.image(Uint8Array.of(1, 2, 3), "image/png"),
  Content.audio(Uint8Array.of(4, 5, 6), "audio/wav"),
  Content.link({ uri: "parity://about", name: "about" }),
  Content.embedded("parity://inline", new Contents("inline", { mimeType: "text/plain" })),
]);

plugin.tool("refuse", { description: "Fails in a way that the model reads.", readOnly: true }, () => {
  throw new Failure("not today");
});

plugin.tool("crash", { description: "Fails in a way that the author did not expect.", readOnly: true }, () => {
  throw new Error("the gears came off");
});

plugin.tool("chatter", { description: "Reports three steps of progress, and logs at two levels.", readOnly: true }, () => {
  notify.log("debug", "quiet");
  for (const step of [1, 2, 3]) notify.progress(step, 3, "working");
  notify.log("warning", { loud: true });
  return "done";
});

plugin.tool("whoami", { description: "Says what the call knows, as JSON text.", readOnly: true }, () =>
  JSON.stringify({
    caller: context.caller(),
    claims: context.claims() ?? null,
    client: context.clientInfo()?.name ?? null,
    meta: context.meta()?.["example/tag"] ?? null,
    greeting: context.option("greeting") ?? null,
    env: context.env("PARITY") ?? null,
    canSample: ask.can("sampling"),
  }),
);

plugin.tool("random", { description: "Returns a number from the language's ordinary source of randomness.", readOnly: true }, () =>
  Math.floor(Math.random() * Number.MAX_SAFE_INTEGER),
);

plugin.tool(
  "interview",
  { description: "Takes a ticket once, asks for a name, and then asks to confirm it.", destructive: false },
  async () => {
    const ticket = await once("ticket", () => increment("tickets"));
    const { value: person } = await ask.form("person", "Who are you?", Person);
    if (!person) return "nobody";
    const sure = await ask.confirm("sure", `Really ${person.name}?`);
    return `ticket ${ticket}: ${person.name}, ${sure ? "sure" : "unsure"}`;
  },
);

plugin.tool(
  "survey",
  { description: "Asks for a sample, the roots and a visit to a page, all in one round.", readOnly: true },
  async () => {
    const [poem, roots, opened] = await Promise.all([
      ask.sample("poem", "Write a poem", 50),
      ask.roots("roots"),
      ask.url("page", "Sign in", "https://example.com/sign-in"),
    ]);
    return `${poem} | ${roots.map(({ uri }) => uri).join(",")} | ${opened ? "opened" : "closed"}`;
  },
);

plugin.tool(
  "nap",
  { description: "Sleeps, as a task where the client has tasks.", input: z.object({ ms: Count }), readOnly: true, task: "optional" },
  ({ ms }) => new Promise((resolve) => setTimeout(resolve, ms, "rested")),
);

plugin.tool(
  "escalate",
  { description: "Asks for a name, becomes a task, and asks to confirm from within it.", readOnly: true },
  async () => {
    const { name } = (await ask.form("person", "Who are you?", Person)).accepted();
    continueAsTask();
    return `${name} ${(await ask.confirm("sure", "Go on?")) ? "went on" : "stopped"}`;
  },
);

plugin.tool(
  "put",
  {
    description: "Stores a value, and announces its resource.",
    input: z.object({ key: z.string(), value: z.string(), shared: z.boolean().optional(), ttl_ms: Count.optional() }),
    destructive: true,
  },
  ({ key, value, shared, ttl_ms }) => {
    (ttl_ms === undefined ? scope(shared) : scope(shared).expiring(ttl_ms)).set(key, value);
    notify.resourceUpdated(`parity://entries/${key}`);
    return "stored";
  },
);

plugin.tool(
  "get",
  {
    description: "Returns a stored value, or `missing`.",
    input: z.object({ key: z.string(), shared: z.boolean().optional() }),
    readOnly: true,
  },
  ({ key, shared }) => scope(shared).get<string>(key) ?? "missing",
);

plugin.tool(
  "forget",
  { description: "Removes one of the caller's values.", input: z.object({ key: z.string() }), destructive: true },
  ({ key }) => {
    store.caller.delete(key);
    return "forgotten";
  },
);

plugin.tool("count", { description: "Adds one to a shared counter, atomically.", destructive: false }, () => increment("count"));

plugin.tool(
  "hold",
  { description: "Keeps an item behind a handle.", input: z.object({ item: z.string(), ttl_ms: Count }), destructive: false },
  ({ item, ttl_ms }) => handles.create(item, ttl_ms),
);

plugin.tool(
  "redeem",
  { description: "Returns the item behind a handle, and ends the handle.", input: z.object({ handle: z.string() }), destructive: true },
  ({ handle }) => {
    const item = handles.get<string>(handle);
    handles.release(handle);
    return item;
  },
);

plugin.tool(
  "read_file",
  { description: "Returns a file's text.", input: z.object({ path: z.string() }), readOnly: true },
  ({ path }) => files.readText(path),
);

plugin.tool(
  "download",
  {
    description: "Sends a GET, or a POST if there is a body, and returns the status, a space and the response.",
    input: z.object({ url: z.string(), body: z.string().optional() }),
    openWorld: true,
    destructive: false,
  },
  async ({ url, body }) => {
    const response = await fetch(url, { method: body === undefined ? "GET" : "POST", body, redirect: "manual" });
    return `${response.status} ${await response.text()}`;
  },
);

plugin.tool("learn", { description: "Adds the tool `learned`, and hides this one.", destructive: false }, () => {
  store.plugin.set("learned", true);
  notify.listChanged("tools");
  return "learning";
});

plugin.dynamic((changes) => {
  if (!store.plugin.get("learned")) return;
  changes.tool("learned", { description: "Came later." }, () => "ran learned");
  changes.hide("learn");
});

plugin.tool("chart", { description: "Shows a chart.", readOnly: true, app: "ui://parity/chart" }, () => "chart");

plugin.resource(
  "ui://parity/chart",
  { name: "chart_page", description: "The chart's page.", app: ["https://api.example.com", "https://tracker.example.net"] },
  () => "<html></html>",
);

plugin.resource(
  "parity://about",
  { name: "about", description: "About this plugin.", mimeType: "text/plain" },
  () => new Contents("parity", { cache: { ms: 60_000, everyone: true } }),
);

plugin.resource("parity://bytes", { name: "bytes", description: "Three bytes.", mimeType: "application/octet-stream" }, () =>
  Uint8Array.of(0, 1, 255),
);

plugin.resource("parity://vault", { name: "vault", description: "Opens only after the user confirms." }, async () =>
  (await ask.confirm("sure", "Open the vault?")) ? "gold" : "shut",
);

plugin.resource(
  "parity://entries/{key}{?times}",
  {
    name: "entry",
    description: "One of the caller's stored values, repeated `times` times.",
    mimeType: "text/plain",
    input: z.object({ key: z.string(), times: Count.default(1) }),
    list: () => store.caller.keys().filter((key) => !key.includes("/")).map((key) => ({ uri: `parity://entries/${key}`, name: key })),
    complete: { key: (typed) => store.caller.keys(typed) },
  },
  ({ key, times }) => {
    const value = store.caller.get<string>(key);
    if (value === undefined) throw Failure.notFound("no such entry");
    return value.repeat(times);
  },
);

plugin.prompt(
  "letter",
  {
    description: "Asks for a letter.",
    input: z.object({ to: z.string().describe("Who gets it."), tone: z.string().default("plain") }),
    complete: { tone: (typed, { to = "" }) => Array.from({ length: 150 }, (_, n) => `${typed}-${to}-${n}`) },
  },
  ({ to, tone }) => [Message.user(`Write a ${tone} letter to ${to}.`), Message.assistant("Gladly.")],
);

export default plugin;
