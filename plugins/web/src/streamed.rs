//! Pages that React has streamed. It sends a placeholder first, and the real content later in a hidden
//! element, with a script that moves it into place. No script runs here, so this module does the moving.

use crate::readable::{attribute, name_of};
use ego_tree::{NodeId, Tree};
use scraper::Node;
use std::collections::HashMap;

/// The id of a late part is `S:` and a number, after any prefix that the site has chosen.
fn late_part(id: &str) -> Option<(&str, &str)> {
    let (prefix, number) = id.rsplit_once("S:")?;
    (!number.is_empty() && number.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some((prefix, number))
}

pub fn assemble(tree: &mut Tree<Node>) {
    let mut templates = HashMap::new();
    let mut parts = Vec::new();
    for node in tree.root().descendants() {
        let Some(id) = attribute(node, "id") else { continue };
        // A part of a table or a picture comes within a hidden one.
        let is_hidden = || [Some(node), node.parent()].into_iter().flatten().any(crate::readable::is_hidden);
        if name_of(node) == "template" {
            templates.insert(id.to_owned(), node.id());
        } else if let Some((prefix, number)) = late_part(id).filter(|_| is_hidden()) {
            parts.push((node.id(), format!("{prefix}B:{number}"), format!("{prefix}P:{number}")));
        }
    }
    for (part, boundary, place) in parts {
        let is_outside = |template: &NodeId| {
            tree.get(*template).is_some_and(|template| template.ancestors().all(|outer| outer.id() != part))
        };
        let boundary = templates.remove(&boundary).filter(is_outside);
        let place = templates.remove(&place).filter(is_outside);
        if let Some(boundary) = boundary {
            remove_fallback(tree, boundary);
        }
        move_content(tree, part, boundary.or(place));
    }
}

/// What was shown meanwhile stands between the template and the comment `/$`. Other boundaries may be within it.
fn remove_fallback(tree: &mut Tree<Node>, template: NodeId) {
    let mut fallback = Vec::new();
    let mut depth = 0;
    for node in tree.get(template).into_iter().flat_map(|template| template.next_siblings()) {
        match node.value().as_comment().map(|comment| &**comment) {
            Some("/$") if depth == 0 => return detach(tree, &fallback),
            Some("/$") => depth -= 1,
            Some("$" | "$?" | "$!" | "$~") => depth += 1,
            _ => {}
        }
        fallback.push(node.id());
    }
}

fn detach(tree: &mut Tree<Node>, nodes: &[NodeId]) {
    for node in nodes {
        if let Some(mut node) = tree.get_mut(*node) {
            node.detach();
        }
    }
}

/// A part whose place is not found is shown where it stands.
fn move_content(tree: &mut Tree<Node>, part: NodeId, template: Option<NodeId>) {
    let content: Vec<_> = tree.get(part).into_iter().flat_map(|part| part.children()).map(|node| node.id()).collect();
    let is_attached = |node: &NodeId| tree.get(*node).is_some_and(|node| node.parent().is_some());
    let Some(place) = template.or(Some(part)).filter(is_attached) else { return };
    for node in content {
        if let Some(mut place) = tree.get_mut(place) {
            place.insert_id_before(node);
        }
    }
}
