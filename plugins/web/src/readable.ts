/** Finds the part of a page that a reader came for. */

import { type Element, type ParentNode, isTag } from "domhandler";
import { DomUtils } from "htmlparser2";

const NEVER_TEXT = new Set(
  "head title script style noscript template svg canvas iframe object nav dialog button input select textarea".split(" "),
);
const FURNITURE_ROLES = new Set(["navigation", "banner", "contentinfo", "search", "complementary", "dialog"]);
const FURNITURE = new Set(["header", "footer", "aside"]);

function isMain({ name, attribs }: Element): boolean {
  return name === "main" || attribs.role === "main";
}

function inContent({ parent }: Element): boolean {
  return parent !== null && isTag(parent) && (isMain(parent) || parent.name === "article" || inContent(parent));
}

/** Whether an element is hidden, or belongs to the site rather than to this page. */
export function isClutter(element: Element): boolean {
  const { name, attribs } = element;
  return (
    NEVER_TEXT.has(name) ||
    FURNITURE_ROLES.has(attribs.role ?? "") ||
    (FURNITURE.has(name) && !inContent(element)) ||
    ("hidden" in attribs && attribs.hidden !== "until-found") ||
    attribs["aria-hidden"] === "true" ||
    /display\s*:\s*none/i.test(attribs.style ?? "")
  );
}

/** The page's main element, or else its only article, or else all of it. */
export function mainContent(page: ParentNode): ParentNode {
  const main = DomUtils.findOne((element) => isMain(element) && !isClutter(element), page.children);
  if (main) return main;
  const [article, another] = DomUtils.getElementsByTagName("article", page, true, 2);
  return article && !another ? article : page;
}
