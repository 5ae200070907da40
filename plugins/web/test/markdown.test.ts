import assert from "node:assert/strict";
import { test } from "node:test";
import { toMarkdown } from "../src/markdown.ts";
import { paginate } from "../src/pages.ts";

const CASES: Record<string, [html: string, markdown: string]> = {
  "headings and paragraphs": ["<h2>A\n title <a href='#t'>¶</a></h2><p>One &amp;\n two<br>three<p>Four", "## A title\n\nOne & two\nthree\n\nFour"],
  "emphasis leaves space outside": ["a<b> bold </b>and <em>soft</em><i> </i>end", "a **bold** and *soft* end"],
  "links are absolute": ["<a href='../b(1)'>B</a> <a href='javascript:go()'>go</a> <a href='#top'>top</a>", "[B](https://example.com/b%281%29) go top"],
  "a base element moves links": ["<head><base href='/v2/'></head><a href='x'>X</a>", "[X](https://example.com/v2/x)"],
  "images need a description": ["<img src='a.png' alt='A'><img src='pixel.gif'>", "![A](https://example.com/docs/a.png)"],
  "nested lists": ["<ol start=9><li>a<ul><li>b</li><li>c</li></ul></li><li>d</li></ol>", "9. a\n   - b\n   - c\n10. d"],
  "code keeps its layout": ["<pre><code class='language-py'>if a:\n    b  &lt; 1\n\n\n```</code></pre>", "````py\nif a:\n    b  < 1\n\n\n```\n````"],
  "code in a list": ["<ul><li>run<pre>a\n b</pre></li></ul>", "- run\n\n  ```\n  a\n   b\n  ```"],
  "inline code": ["<code>a*b</code> <code>`</code>", "`a*b` `` ` ``"],
  quotes: ["<blockquote><p>a</p><p>b</p></blockquote>", "> a\n>\n> b"],
  tables: ["<table><tr><th colspan=2>H<tr><td>a|b<td><p>c<p>d</table>", "| H | |\n| --- | --- |\n| a\\|b | c d |"],
  "a table that lays out the page": ["<table><tr><td><h1>A</h1></td></tr><tr><td>b</td></tr></table>", "# A\n\nb"],
  "clutter is dropped": ["<header>Site</header><nav>Menu</nav><script>x()</script><p hidden>No</p><p>Yes</p><footer>©</footer>", "Yes"],
  "the main element wins": ["<div>Ads</div><main><header><h1>Story</h1></header>Text</main>", "# Story\n\nText"],
  "several articles all stay": ["<article>a</article><article>b</article>", "a\n\nb"],
  "the title stands in for a heading": ["<head><title>Home</title></head><p>Hi", "# Home\n\nHi"],
};

for (const [name, [html, markdown]] of Object.entries(CASES)) {
  test(name, () => assert.equal(toMarkdown(html, "https://example.com/docs/page"), markdown));
}

test("pages end at the best break and lose nothing", () => {
  assert.deepEqual(paginate("one two\n\nab cd efgh ijkl mn", 12), ["one two\n\n", "ab cd efgh ", "ijkl mn"]);
  assert.deepEqual(paginate("abc😀d", 4), ["abc", "😀d"]);
  assert.deepEqual(paginate("", 4), [""]);
});
