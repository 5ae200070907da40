//! Finds the part of a page that a reader came for.

use ego_tree::NodeRef;

pub type Node<'a> = NodeRef<'a, scraper::Node>;

/// Empty for what is no element.
pub fn name_of(node: Node<'_>) -> &str {
    node.value().as_element().map_or("", |element| element.name())
}

pub fn attribute<'a>(node: Node<'a>, name: &str) -> Option<&'a str> {
    node.value().as_element()?.attrs().find(|(known, _)| *known == name).map(|(_, value)| value)
}

pub fn elements_named<'a>(within: Node<'a>, name: &str) -> impl Iterator<Item = Node<'a>> {
    within.descendants().filter(move |node| name_of(*node) == name)
}

fn is_main(node: Node) -> bool {
    name_of(node) == "main" || attribute(node, "role") == Some("main")
}

pub fn is_hidden(node: Node) -> bool {
    let hides = |style: &str| style.replace(char::is_whitespace, "").to_ascii_lowercase().contains("display:none");
    node.value().as_element().into_iter().flat_map(|element| element.attrs()).any(|(name, value)| match name {
        "hidden" => value != "until-found",
        "aria-hidden" => value == "true",
        "style" => hides(value),
        _ => false,
    })
}

/// Whether an element is hidden, or belongs to the site rather than to this page.
pub fn is_clutter(node: Node) -> bool {
    let is_furniture = match name_of(node) {
        // A script often keeps the whole page hidden until it has loaded.
        "html" | "body" => return false,
        "head" | "title" | "script" | "style" | "noscript" | "template" | "svg" | "canvas" | "iframe" | "object" => {
            true
        }
        "nav" | "dialog" | "button" | "input" | "select" | "textarea" => true,
        "header" | "footer" | "aside" => !node.ancestors().any(|outer| is_main(outer) || name_of(outer) == "article"),
        _ => false,
    };
    let role = attribute(node, "role").unwrap_or_default();
    let has_furniture_role =
        matches!(role, "navigation" | "banner" | "contentinfo" | "search" | "complementary" | "dialog");
    is_furniture || has_furniture_role || is_hidden(node)
}

/// The page's main element, or else its only article, or else all of it.
pub fn main_content(page: Node) -> Node {
    if let Some(main) = page.descendants().find(|node| is_main(*node) && !is_clutter(*node)) {
        return main;
    }
    let mut articles = elements_named(page, "article");
    articles.next().filter(|_| articles.next().is_none()).unwrap_or(page)
}
