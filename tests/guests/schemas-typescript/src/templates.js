/** Templates, with the variables that each URI gives, or null where it does not match. Both hosts are held to this. */
export const TEMPLATES = {
  "a://{id}{?a,b}": { "a://1": { id: "1" }, "a://1?b=2&a=1&a=3": { id: "1", a: "1", b: "2" }, "a://1?a": { id: "1", a: "" }, "a://1/2": null },
  "b://d/{n}": { "b://d/a%20b%2F%2520": { n: "a b/%20" }, "b://d/5%": { n: "5%" }, "b://d/": null, "b://d/%FF": null },
  "c://café/{n}": { "c://caf%c3%A9/1": { n: "1" }, "c://café/😀": { n: "😀" } },
  "d://{+path}{?v}": { "d://a/b.md?v=1": { path: "a/b.md", v: "1" } },
  "e://all{/path*}{#part}": { "e://all/a/b%2Fc#x/y": { path: ["a", "b/c"], part: "x/y" }, "e://all": {} },
  "f://{list*}": { "f://a,b": { list: ["a", "b"] }, "f://a/b": null },
  "g://{name}{.type}{;a,b*}": { "g://x.md;b=1;a=2;b=3": { name: "x", type: "md", a: "2", b: ["1", "3"] } },
  "h://{id:2}/{id}": { "h://ab/abc": { id: "abc" }, "h://abc/abc": null },
  "i://{a,b}{?c}{&d}": { "i://1,2?d=4": { a: "1", b: "2", d: "4" } },
  "j://find?k=1{&more*}": { "j://find?k=1&more=a&more=b": { more: ["a", "b"] }, "j://find": null },
};
