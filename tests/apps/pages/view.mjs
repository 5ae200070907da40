// The app's view, which the plugin serves and the host page shows in a frame.

/* global document */

import { App } from "@modelcontextprotocol/ext-apps";

const app = new App({ name: "counter", version: "1.0.0" });
const element = (id) => document.getElementById(id);

function showResult({ isError, content, structuredContent }) {
  if (isError) {
    element("error").textContent = content[0].text;
  } else {
    element("count").textContent = structuredContent.count;
  }
}

app.addEventListener("toolinput", (input) => {
  element("name").textContent = input.arguments.name;
});
app.addEventListener("toolresult", showResult);

document.querySelector("button").addEventListener("click", async () => {
  try {
    showResult(await app.callServerTool({ name: "add_one", arguments: { name: element("name").textContent } }));
  } catch (error) {
    element("error").textContent = error.message;
  }
});

await app.connect();
