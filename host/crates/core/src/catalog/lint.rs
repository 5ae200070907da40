//! What Toolbay serves but some client rejects, or a user would wish otherwise.

use super::schema::{follow, walk};
use crate::model::{Access, Definition, Manifest, option_in};
use crate::settings::{CallRule, Endpoint, NetRule};
use crate::text::quoted;
use serde_json::Value;
use std::collections::BTreeSet;

/// Claude Code cuts descriptions and instructions after so many characters.
pub const TEXT_LENGTH: usize = 2048;
/// Clients put a prefix before a tool's name, and allow 60 to 64 characters in all.
pub const NAME_LENGTH: usize = 40;
/// The search for a cycle follows only so many references.
const MOST_REFERENCES: usize = 100;

/// One sentence for each warning, as `toolbay check` prints it.
pub fn warnings(manifest: &Manifest) -> Vec<String> {
    let is_too_long = |text: &str| text.chars().count() > TEXT_LENGTH;
    let mut warnings = Vec::new();
    if manifest.instructions.as_deref().is_some_and(is_too_long) {
        warnings.push(format!("the instructions are over {TEXT_LENGTH} characters, where one client cuts them"));
    }
    for (noun, definition) in manifest.offer.definitions() {
        let mut found = BTreeSet::new();
        let description = definition.text("description");
        if description.is_empty() {
            found.insert("has no description".into());
        } else if is_too_long(description) {
            found.insert(format!("has a description of over {TEXT_LENGTH} characters, where one client cuts it"));
        }
        if noun == "tool" {
            found.extend(tool_warnings(definition));
        }
        warnings.extend(found.into_iter().map(|warning| format!("the {noun} {} {warning}", quoted(definition.key()))));
    }
    warnings
}

/// One sentence for each request that no operator could grant as it is written.
pub fn ungrantable_requests(manifest: &Manifest) -> Vec<String> {
    let flaw = |access: &Access| match access {
        Access::Net(asked) | Access::Tcp(asked) | Access::Secret { origin: asked, .. }
            if let Some(name) = option_in(asked) =>
        {
            let is_declared = manifest.options.iter().any(|option| option.name == name);
            (!is_declared).then(|| format!("it has no option {}", quoted(name)))
        }
        Access::Net(asked) | Access::Secret { origin: asked, .. } => NetRule::try_from(asked.clone()).err(),
        Access::Tcp(asked) => Endpoint::try_from(asked.clone()).err(),
        Access::Calls(asked) => CallRule::try_from(asked.clone()).err(),
        Access::Read(mount) | Access::Write(mount) if !mount.starts_with('/') => {
            Some("the path must start with `/`".into())
        }
        _ => None,
    };
    let requests = manifest.requests.iter().map(|request| &request.access);
    requests
        .filter_map(|access| Some(format!("it asks to {access}, which cannot be granted: {}", flaw(access)?)))
        .collect()
}

fn tool_warnings(tool: &Definition) -> Vec<String> {
    let mut found = Vec::new();
    let name = tool.key();
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if name.len() > NAME_LENGTH || !is_plain {
        found
            .push(format!("has a name that some clients reject: use up to {NAME_LENGTH} letters, digits, `_` and `-`"));
    }
    if ["readOnlyHint", "destructiveHint"].iter().all(|hint| tool.get("annotations")[hint].is_null()) {
        found.push("has no annotation that says whether it is read-only or destructive".into());
    }
    for (member, side) in [("inputSchema", "input"), ("outputSchema", "output")] {
        let Some(schema) = tool.0.get(member) else { continue };
        for form in rejected_forms(schema) {
            found.push(format!("has {form} in its {side} schema, which some clients reject"));
        }
    }
    found
}

/// The forms in a schema that are valid JSON Schema, and that some client rejects all the same.
fn rejected_forms(root: &Value) -> Vec<String> {
    let has_any = |schema: &Value, keywords: &[&str]| keywords.iter().any(|keyword| schema.get(keyword).is_some());
    let mut found = Vec::new();
    let mut note_if = |applies: bool, form: &str| {
        if applies {
            found.push(form.to_owned());
        }
    };
    let dialect = root["$schema"].as_str().unwrap_or_default();
    note_if(root["type"] != "object", "no object at the root");
    note_if(has_any(root, &["anyOf", "oneOf", "allOf"]), "anyOf, oneOf or allOf at the root");
    note_if(dialect.contains("draft-0"), "a $schema of draft-07 or older");
    walk(root, &mut |schema, _| {
        let can_be_inlined = schema.get("$ref").is_some_and(|reference| !is_recursive(root, reference));
        note_if(can_be_inlined, "a $ref that could be inlined");
        note_if(schema.get("const").is_some(), "const");
        note_if(schema["type"].is_array(), "a list of types");
        note_if(schema["type"] == "object" && schema.get("properties").is_none(), "an object without properties");
        note_if(schema["type"] == "array" && schema.get("items").is_none(), "an array without items");
        note_if(schema["type"] != "string" && schema["format"].is_string(), "a format on what is not a string");
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let has_type = has_any(property, &["type", "$ref", "anyOf", "oneOf"]);
            note_if(property.is_boolean(), &format!("a boolean as the schema of {}", quoted(name)));
            note_if(property.is_object() && !has_type, &format!("no type for {}", quoted(name)));
        }
    });
    found
}

/// Whether following a reference leads back to it.
fn is_recursive(root: &Value, start: &Value) -> bool {
    let mut reached = vec![start];
    for position in 0..MOST_REFERENCES {
        let Some(target) = reached.get(position).and_then(|reference| follow(root, reference)) else { break };
        let mut inner = Vec::new();
        walk(target, &mut |schema, _| inner.extend(schema.get("$ref")));
        if inner.contains(&start) {
            return true;
        }
        inner.retain(|reference| !reached.contains(reference));
        reached.extend(inner);
    }
    false
}

/// Interfaces that the component imports and its manifest gives no reason for. An interpreter
/// imports them whether or not the plugin uses them, so these are remarks and not faults.
pub fn unexplained_imports(manifest: &Manifest) -> Vec<&'static str> {
    let imports = |prefix: &str| manifest.imports.iter().any(|import| import.starts_with(prefix));
    let requests = || manifest.requests.iter().map(|request| &request.access);
    let asks_for_origin = requests().any(|access| matches!(access, Access::Net(_)));
    let asks_for_folder = requests().any(|access| matches!(access, Access::Read(_) | Access::Write(_)));
    let mut remarks = Vec::new();
    if imports("wasi:http/outgoing-handler") && !asks_for_origin {
        remarks.push("it imports wasi:http but asks for no origin, which is usual only in Go, JavaScript and Python");
    }
    if imports("wasi:filesystem/") && !asks_for_folder && !manifest.tmp {
        remarks.push(
            "it imports wasi:filesystem but asks for no folder, which is usual only in Go, JavaScript and Python",
        );
    }
    if imports("wasi:sockets/") && !requests().any(|access| matches!(access, Access::Tcp(_))) {
        remarks.push("it imports wasi:sockets but asks for no host and port, which is usual only in Python");
    }
    remarks
}

/// What the list of tools costs a model, at about four bytes of JSON for each token.
pub fn approximate_tokens(manifest: &Manifest) -> usize {
    let bytes =
        manifest.offer.tools.iter().map(|tool| serde_json::to_string(&tool.definition).map_or(0, |json| json.len()));
    bytes.sum::<usize>().div_ceil(4)
}
