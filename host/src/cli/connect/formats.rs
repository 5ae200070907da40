//! Putting an entry into a client's file, where all else stays as it was written.

use super::{Entry, Syntax};
use anyhow::{Context, Result, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

/// The keys that make an entry a remote server's. `httpUrl` is Gemini CLI's.
const URL_KEYS: [&str; 2] = ["url", "httpUrl"];

/// The entry of that name is not one to write over. Beside a command, Codex rejects a URL and Gemini CLI
/// prefers it, and to drop either would lose what the user wrote.
#[derive(Debug)]
pub enum OtherEntry {
    Remote,
    Local,
    /// It is for another origin, and has credentials that must not follow to this one.
    SignedInElsewhere,
}

impl std::fmt::Display for OtherEntry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("remove that entry, or give Toolbay's another name with --name")
    }
}

impl std::error::Error for OtherEntry {}

pub fn parse_json(text: &str) -> Result<CstRootNode> {
    // Windows PowerShell writes a byte order mark. It is not written back, as Claude Desktop rejects it.
    let text = text.trim_start_matches('\u{feff}');
    // Comments and trailing commas are what clients allow. The rest would be a mistake in the file.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    Ok(CstRootNode::parse(text, &options)?)
}

/// The object that these keys lead to, which is added if there is none.
pub fn object_at(root: &CstRootNode, keys: &[String]) -> Result<CstObject> {
    let whole = root.object_value_or_create().context("it is not an object")?;
    keys.iter().try_fold(whole, |within, key| object_in(&within, key))
}

/// `section` leads to the entries, and `kind` is the `type` that the client wants in each.
pub fn json(text: &str, section: &[String], kind: Option<&str>, entry: &mut Entry) -> Result<String> {
    let root = parse_json(text)?;
    let ours = object_in(&object_at(&root, section)?, &entry.name)?;
    let has_url = URL_KEYS.iter().any(|key| ours.get(key).is_some());
    let has_other_type = member(&ours, "type").is_some_and(|kind| kind != "stdio");
    ensure!(!has_url && !has_other_type, OtherEntry::Remote);

    if let Some(kind) = kind {
        set_member(&ours, "type", kind.into());
    }
    set_member(&ours, "command", entry.command.as_str().into());
    let old_args = member(&ours, "args").unwrap_or_default();
    let old_args: Vec<_> = old_args.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    entry.keep_flags_of(&old_args);
    set_member(&ours, "args", entry.args().into());
    if let Some(home) = &entry.home {
        set_member(&object_in(&ours, "env")?, "TOOLBAY_HOME", home.as_str().into());
    }
    Ok(root.to_string())
}

/// The object under `key`, which is added if there is none.
pub fn object_in(parent: &CstObject, key: &str) -> Result<CstObject> {
    // A client reads the last of two members of one name, and the first is the one that would be edited.
    let names = parent.properties().into_iter().filter_map(|property| property.name()?.decoded_value().ok());
    ensure!(names.filter(|name| name == key).count() < 2, "{key:?} is in it twice");
    parent.object_value_or_create(key).with_context(|| format!("{key:?} is not an object"))
}

pub fn member(object: &CstObject, key: &str) -> Option<Value> {
    object.get(key)?.value()?.to_serde_value()
}

/// Sets a string or a list of strings. One that is already right keeps its layout.
pub fn set_member(object: &CstObject, key: &str, value: Value) {
    if member(object, key).as_ref() == Some(&value) {
        return;
    }
    let string = |value: &Value| CstInputValue::String(value.as_str().unwrap_or_default().into());
    let written = match &value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(string).collect()),
        text => string(text),
    };
    if let Some(old) = object.get(key) {
        old.set_value(written);
    } else {
        object.append(key, written);
    }
}

pub fn toml(text: &str, entry: &mut Entry) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let ours = table_in(table_in(document.as_table_mut(), Syntax::Toml.servers())?, &entry.name)?;
    ensure!(!URL_KEYS.iter().any(|key| ours.contains_key(key)), OtherEntry::Remote);

    set_text(ours, "command", &entry.command);
    let old_args = ours.get("args").and_then(Item::as_array);
    let old_args: Vec<_> = old_args.into_iter().flatten().filter_map(toml_edit::Value::as_str).collect();
    entry.keep_flags_of(&old_args);
    if entry.args() != old_args {
        ours.insert("args", toml_edit::value(toml_edit::Array::from_iter(entry.args())));
    }
    if let Some(home) = &entry.home {
        set_text(table_in(ours, "env")?, "TOOLBAY_HOME", home);
    }
    Ok(toolbay_core::text::with_line_ends_of(text, document.to_string()))
}

/// The table under `key`, which is added if there is none.
pub fn table_in<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut empty = Table::new();
        empty.set_implicit(true);
        parent.insert(key, Item::Table(empty));
    }
    parent.get_mut(key).and_then(Item::as_table_like_mut).with_context(|| format!("{key:?} is not a table"))
}

pub fn set_text(table: &mut dyn TableLike, key: &str, text: &str) {
    if table.get(key).and_then(Item::as_str) != Some(text) {
        table.insert(key, toml_edit::value(text));
    }
}
