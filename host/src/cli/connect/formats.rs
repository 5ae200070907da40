//! Putting an entry into a client's file, where all else stays as it was written.

use super::Entry;
use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

pub fn json(text: &str, key: &str, kind: Option<&str>, entry: &mut Entry) -> Result<String> {
    fn set(object: &CstObject, key: &str, value: Value) {
        let string = |value: &Value| CstInputValue::String(value.as_str().unwrap_or_default().into());
        let written = value
            .as_array()
            .map_or_else(|| string(&value), |items| CstInputValue::Array(items.iter().map(string).collect()));
        match object.get(key) {
            Some(old) if old.value().and_then(|old| old.to_serde_value()) == Some(value) => {}
            Some(old) => old.set_value(written),
            None => drop(object.append(key, written)),
        }
    }
    // Comments and trailing commas are what clients allow. The rest would be a mistake in the file.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(text, &options)?;
    let child = |parent: &CstObject, key: &str| {
        parent.object_value_or_create(key).with_context(|| format!("{key:?} is not an object"))
    };
    let ours = child(&child(&root.object_value_or_create().context("it is not an object")?, key)?, &entry.name)?;
    kind.into_iter().for_each(|kind| set(&ours, "type", kind.into()));
    set(&ours, "command", entry.command.as_str().into());
    let old = ours.get("args").and_then(|args| args.value()?.to_serde_value()).unwrap_or_default();
    let old: Vec<_> = old.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    set(&ours, "args", entry.args_after(&old).into());
    if let Some(home) = &entry.home {
        set(&child(&ours, "env")?, "TOOLBAY_HOME", home.as_str().into());
    }
    Ok(root.to_string())
}

pub fn toml(text: &str, entry: &mut Entry) -> Result<String> {
    fn child<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike> {
        let mut empty = Table::new();
        empty.set_implicit(true);
        if !parent.contains_key(key) {
            parent.insert(key, Item::Table(empty));
        }
        parent.get_mut(key).and_then(Item::as_table_like_mut).with_context(|| format!("{key:?} is not a table"))
    }
    let mut document: DocumentMut = text.parse()?;
    let ours = child(child(document.as_table_mut(), "mcp_servers")?, &entry.name)?;
    let set_text = |table: &mut dyn TableLike, key: &str, text: &str| {
        if table.get(key).and_then(Item::as_str) != Some(text) {
            table.insert(key, toml_edit::value(text));
        }
    };
    set_text(ours, "command", &entry.command);
    let old = ours.get("args").and_then(Item::as_array);
    let old: Vec<_> = old.into_iter().flatten().filter_map(toml_edit::Value::as_str).collect();
    let args = entry.args_after(&old);
    if args != old {
        ours.insert("args", toml_edit::value(toml_edit::Array::from_iter(args)));
    }
    if let Some(home) = &entry.home {
        set_text(child(ours, "env")?, "TOOLBAY_HOME", home);
    }
    Ok(document.to_string())
}
