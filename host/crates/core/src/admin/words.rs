//! All that a plugin says, as lines that can be read and compared.

use crate::crypto::Digest;
use crate::model::{Manifest, Payload, Skill, TaskSupport};
use crate::settings::edit::Editor;
use crate::text::visible;
use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};
use std::time::Duration;

/// Each line repeats its path, so a long one is not repeated.
const LONGEST_PATH: usize = 200;
/// After this long the comparison settles for more lines than it needs.
const LONGEST_COMPARISON: Duration = Duration::from_secs(2);

#[derive(Debug, PartialEq, serde::Serialize)]
#[serde(tag = "change", content = "line", rename_all = "lowercase")]
pub enum Difference {
    Removed(String),
    Added(String),
}

pub fn differences(old: &Manifest, new: &Manifest) -> Vec<Difference> {
    let [old, new] = [old, new].map(|manifest| every_word(manifest).join("\n") + "\n");
    changed_lines(&old, &new)
}

/// The lines of the settings that saving would change.
pub(super) fn edit_of(editor: &Editor) -> Vec<Difference> {
    let (old, new) = editor.texts();
    changed_lines(&old.replace("\r\n", "\n"), &new.replace("\r\n", "\n"))
}

fn changed_lines(old: &str, new: &str) -> Vec<Difference> {
    let diff = TextDiff::configure().timeout(LONGEST_COMPARISON).diff_lines(old, new);
    let differences = diff.iter_all_changes().filter_map(|change| {
        let line = change.value().trim_end();
        match change.tag() {
            ChangeTag::Equal => None,
            ChangeTag::Delete => Some(Difference::Removed(line.into())),
            ChangeTag::Insert => Some(Difference::Added(line.into())),
        }
    });
    differences.collect()
}

/// Everything in a manifest, with one line for each thing that may change. Hidden characters are spelled out.
pub fn every_word(manifest: &Manifest) -> Vec<String> {
    let mut lines = vec![
        format!("version: {}", json!(manifest.version)),
        format!("instructions: {}", json!(manifest.instructions)),
    ];
    lines.extend(manifest.runs.iter().flat_map(|runs| runs.lines()).map(|line| format!("runs: {line}")));
    for request in &manifest.requests {
        lines.push(format!("asks to {}: {}", request.access, json!(request.reason)));
    }
    for option in &manifest.options {
        lines.push(format!("option {}", json!(option)));
    }
    for (noun, definition) in manifest.offer.definitions() {
        for (member, value) in &definition.0 {
            add_leaves(&format!("{noun} {}: {}", definition.key(), path_step(member)), value, &mut lines);
        }
    }
    for tool in manifest.offer.tools.iter().filter(|tool| tool.task != TaskSupport::Never) {
        lines.push(format!("tool {}: task: {:?}", tool.definition.key(), tool.task));
    }
    for tool in &manifest.offer.tools {
        lines.extend(tool.route.iter().map(|route| format!("tool {}: sends: {}", tool.definition.key(), json!(route))));
    }
    lines.extend(manifest.api.iter().map(|api| format!("api: {}", json!(api))));
    for skill in &manifest.offer.skills {
        add_skill(skill, &mut lines);
    }
    lines.iter().map(|line| visible(line).into_owned()).collect()
}

/// Adds one line for each innermost object or value, with its path, so that a changed line says what it is about.
fn add_leaves(path: &str, value: &Value, lines: &mut Vec<String>) {
    match value {
        Value::Object(members) if members.values().any(Value::is_object) && path.len() < LONGEST_PATH => {
            for (name, member) in members {
                add_leaves(&format!("{path}.{}", path_step(name)), member, lines);
            }
        }
        _ => lines.push(format!("{path}: {value}")),
    }
}

/// A member's name in a path, quoted if it could pass for more than one.
fn path_step(name: &str) -> String {
    let is_plain = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-$".contains(&byte));
    if is_plain { name.into() } else { json!(name).to_string() }
}

fn add_skill(skill: &Skill, lines: &mut Vec<String>) {
    let name = skill.frontmatter.key();
    for (path, payload) in &skill.files {
        match payload {
            Payload::Text(text) => lines.extend(text.split('\n').map(|line| format!("skill {name}/{path}: {line}"))),
            Payload::Blob(_) => lines.push(format!("skill {name}/{path}: {}", Digest::of(payload.bytes()))),
        }
    }
    for (member, value) in &skill.extra {
        lines.push(format!("skill {name}: {member}: {value}"));
    }
}

/// Whether a manifest holds characters that a model reads and a person would not see.
pub fn has_hidden_text(manifest: &Manifest) -> bool {
    hides_text(&json!(manifest))
}

fn hides_text(value: &Value) -> bool {
    let is_hidden = |text: &str| text.split(['\n', '\t']).any(|part| visible(part) != part);
    match value {
        Value::String(text) => is_hidden(text),
        Value::Array(items) => items.iter().any(hides_text),
        Value::Object(members) => members.iter().any(|(name, member)| is_hidden(name) || hides_text(member)),
        _ => false,
    }
}
