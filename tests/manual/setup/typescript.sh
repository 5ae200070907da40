# The project that the page's TypeScript blocks add up to, which its test runs against.
toolbay new drafts --lang typescript || return
awk '/^```/ { inside = $0 == "```ts"; next } inside' "$REPOSITORY/docs/typescript.md" >drafts/src/plugin.ts
