//! The changes that can be made to a plugin's table, in whichever of TOML's forms it is written.

use crate::settings::{Secret, Sent};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value};

/// Why each key has the type that a change takes it for.
const IS_VALID: &str = "the file was read as settings";

pub enum Change {
    Set {
        key: &'static str,
        value: String,
    },
    SetNumber {
        key: &'static str,
        value: i64,
    },
    SetFlag {
        key: &'static str,
        value: bool,
    },
    Unset {
        key: &'static str,
    },
    /// Sets one entry of a table such as `read`.
    SetEntry {
        key: &'static str,
        entry: String,
        value: String,
    },
    UnsetEntry {
        key: &'static str,
        entry: String,
    },
    /// Adds to a list such as `net`, unless the value is there.
    Add {
        key: &'static str,
        value: String,
    },
    /// Keeps each item of a list, of strings or of secrets, at whose position `kept` is true.
    Retain {
        key: &'static str,
        kept: Vec<bool>,
    },
    AddSecret {
        fields: Vec<(&'static str, String)>,
        oauth: Option<Value>,
    },
    RemoveTable,
}

impl Change {
    pub fn set(key: &'static str, value: impl Into<String>) -> Self {
        Self::Set { key, value: value.into() }
    }

    pub fn set_entry(key: &'static str, entry: &str, value: impl Into<String>) -> Self {
        Self::SetEntry { key, entry: entry.into(), value: value.into() }
    }

    pub fn unset_entry(key: &'static str, entry: &str) -> Self {
        Self::UnsetEntry { key, entry: entry.into() }
    }

    /// For one that is sent.
    pub fn add_secret(secret: &Secret) -> anyhow::Result<Self> {
        let mut fields = secret.sent().map(Sent::fields).unwrap_or_default();
        fields.extend(secret.from_env.clone().map(|variable| ("from_env", variable)));
        fields.extend(secret.from_file.as_ref().map(|file| ("from_file", file.display().to_string())));
        let oauth = secret.oauth.as_ref().map(toml::Value::try_from).transpose()?;
        Ok(Self::AddSecret { fields, oauth: oauth.map(|oauth| oauth.to_string().parse()).transpose()? })
    }

    pub(super) fn apply(&self, document: &mut DocumentMut, plugin: &str) {
        let item = item_of(document, plugin);
        let is_inline = !item.is_table();
        let table = item.as_table_like_mut().expect(IS_VALID);
        match self {
            Self::Set { key, value } => set(table, key, value),
            Self::SetNumber { key, value } => set(table, key, *value),
            Self::SetFlag { key, value } => set(table, key, *value),
            Self::Unset { key } => remove(table, key),
            Self::SetEntry { key, entry, value } => {
                let entries = table.entry(key).or_insert(InlineTable::new().into());
                set(entries.as_table_like_mut().expect(IS_VALID), entry, value);
            }
            Self::UnsetEntry { key, entry } => {
                if let Some(entries) = table.get_mut(key).and_then(Item::as_table_like_mut) {
                    remove(entries, entry);
                }
            }
            Self::Add { key, value } => {
                let list = table.entry(key).or_insert(Array::new().into()).as_array_mut().expect(IS_VALID);
                if !list.iter().any(|known| known.as_str() == Some(value)) {
                    list.push(value);
                }
            }
            Self::Retain { key, kept } => {
                let mut kept = kept.iter();
                match table.get_mut(key) {
                    Some(Item::ArrayOfTables(tables)) => tables.retain(|_| kept.next() == Some(&true)),
                    Some(Item::Value(Value::Array(values))) => values.retain(|_| kept.next() == Some(&true)),
                    _ => {}
                }
            }
            Self::AddSecret { fields, oauth } => {
                let mut secret: InlineTable = fields.iter().map(|(key, value)| (*key, value)).collect();
                secret.extend(oauth.clone().map(|oauth| ("oauth", oauth)));
                let empty = if is_inline { Array::new().into() } else { toml_edit::array() };
                match table.entry("secret").or_insert(empty) {
                    Item::ArrayOfTables(tables) => tables.push(secret.into_table()),
                    list => list.as_array_mut().expect(IS_VALID).push(secret),
                }
            }
            Self::RemoveTable => remove(document["plugin"].as_table_like_mut().expect(IS_VALID), plugin),
        }
    }
}

/// A plugin's table, which is added if there is none.
fn item_of<'a>(document: &'a mut DocumentMut, plugin: &str) -> &'a mut Item {
    let plugins = document.entry("plugin").or_insert_with(|| {
        let mut table = Table::new();
        table.set_implicit(true);
        table.into()
    });
    let empty = if plugins.is_table() { Item::Table(Table::new()) } else { InlineTable::new().into() };
    plugins[plugin].or_insert(empty)
}

/// Keeps the comment that follows the old value.
fn set(table: &mut dyn TableLike, key: &str, value: impl Into<Value>) {
    if let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) {
        let decor = old.decor().clone();
        *old = value.into();
        *old.decor_mut() = decor;
    } else {
        table.insert(key, toml_edit::value(value));
    }
}

fn remove(table: &mut dyn TableLike, key: &str) {
    table.remove(key);
}
