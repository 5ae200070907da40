//! Changing one plugin's table in `toolbay.toml`, while keeping the file's comments and layout.
//!
//! An edit may take as long as a person needs to answer questions, so it is made on a copy, with no
//! lock. To save it takes the [`Lock`], under which its changes are made again on the file as it
//! then is. Edits of different plugins therefore all succeed, and of two edits of one plugin the
//! later fails.

mod change;
mod lock;

pub use change::Change;
pub use lock::Lock;

use super::{PluginSettings, Settings};
use crate::paths;
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use toml_edit::DocumentMut;

/// A running host takes an empty file for one that is half written, so a file holds at least this.
const NO_SETTINGS: &str = "version = 1\n";

pub struct Editor {
    file: PathBuf,
    plugin: String,
    /// The file's text and the plugin's table, before the changes.
    saved_text: String,
    saved_table: Option<PluginSettings>,
    changes: Vec<Change>,
    /// The file with the changes made.
    document: DocumentMut,
}

impl Editor {
    /// Refuses a file that is not valid, rather than write over what the operator meant.
    pub fn open(file: &Path, plugin: &str) -> Result<Self> {
        let text = paths::read_optional(file)?.unwrap_or_else(|| NO_SETTINGS.into());
        Ok(Self {
            file: file.into(),
            plugin: plugin.into(),
            saved_table: Settings::parse(&text, file)?.plugin.remove(plugin),
            changes: Vec::new(),
            document: text.parse()?,
            saved_text: text,
        })
    }

    pub fn has_table(&self) -> bool {
        self.saved_table.is_some()
    }

    /// Whether the plugin's table has this key, be it with the default value.
    pub fn has_key(&self, key: &str) -> bool {
        self.document.get("plugin").and_then(|plugins| plugins.get(&self.plugin)?.get(key)).is_some()
    }

    pub fn apply(&mut self, change: Change) {
        change.apply(&mut self.document, &self.plugin);
        self.changes.push(change);
    }

    /// The file's text as it was read, and with the changes made.
    pub fn texts(&self) -> (&str, String) {
        (&self.saved_text, self.document.to_string())
    }

    /// The whole file's settings, with the changes made.
    pub fn settings(&self) -> Result<Settings> {
        Settings::parse(&self.document.to_string(), &self.file)
    }

    /// The plugin's settings, with the changes made.
    pub fn plugin_settings(&self) -> Result<PluginSettings> {
        Ok(self.settings()?.of(&self.plugin))
    }

    /// Takes in what others have saved since the file was read. It fails if they changed this
    /// plugin's table, since the changes were decided on what that held before.
    pub fn catch_up(&mut self, _: &Lock) -> Result<()> {
        let mut current = Self::open(&self.file, &self.plugin)?;
        ensure!(
            current.saved_table == self.saved_table,
            "[plugin.{}] in {} changed meanwhile, so it is left as it now is; run the command again",
            self.plugin,
            self.file.display()
        );
        for change in std::mem::take(&mut self.changes) {
            current.apply(change);
        }
        *self = current;
        Ok(())
    }

    pub fn save(&mut self, lock: &Lock) -> Result<()> {
        // A person's text editor takes no lock.
        self.catch_up(lock)?;
        let mut text = crate::text::with_line_ends_of(&self.saved_text, self.document.to_string());
        if text.trim().is_empty() {
            text = NO_SETTINGS.into();
        }
        let table = Settings::parse(&text, &self.file)?.plugin.remove(&self.plugin);
        paths::write_shared(&real_file(&self.file), text.as_bytes())?;
        self.saved_text = text;
        self.saved_table = table;
        self.changes.clear();
        Ok(())
    }
}

/// Where the file is a link, it stays one, and what it leads to is edited.
fn real_file(file: &Path) -> PathBuf {
    file.canonicalize().unwrap_or_else(|_| file.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn edits_that_overlap_are_all_kept_unless_they_are_of_one_plugin() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("toolbay.toml");
        std::fs::write(&file, "# Ours.\r\n[plugin.a]\r\nallow = ['roots', 'apps']\r\n").unwrap();
        let [mut first, mut other, mut second] = ["a", "b", "a"].map(|name| Editor::open(&file, name).unwrap());
        first.apply(Change::Retain { key: "allow", kept: vec![true, false] });
        other.apply(Change::set("prefix", "b_"));
        second.apply(Change::set("prefix", "a_"));

        let lock = Lock::take(&file).await.unwrap();
        other.save(&lock).unwrap();
        first.save(&lock).unwrap();
        assert!(second.save(&lock).unwrap_err().to_string().contains("[plugin.a]"));
        assert_eq!(
            std::fs::read_to_string(&file).unwrap(),
            "# Ours.\r\n[plugin.a]\r\nallow = ['roots']\r\n\r\n[plugin.b]\r\nprefix = \"b_\"\r\n"
        );
    }
}
