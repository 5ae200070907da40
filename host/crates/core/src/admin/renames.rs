//! The names that change when a plugin joins the others.

use super::Admin;
use crate::catalog::{Catalog, Contents, Plugin, Section};
use crate::config::PluginConfig;
use crate::settings::Settings;
use std::sync::Arc;

/// A tool or prompt, of any plugin, that loses its own name in a dispute with the plugin that joins.
#[derive(Debug, PartialEq)]
pub struct Rename {
    pub section: Section,
    pub plugin: Arc<str>,
    pub wanted: String,
    pub listed: String,
}

impl Admin {
    /// For a command that does not load the folder. It knows the other plugins as they were last accepted.
    pub(super) fn renames_by(&self, candidate: Plugin, all: &Settings) -> Vec<Rename> {
        let accepted = |name: String| {
            let settings = Some(all.of(&name)).filter(|settings| settings.enabled)?;
            let record = self.intake.accepted.record(&name)?;
            let config = PluginConfig::detached(&name, record.digest, record.manifest, settings);
            Some(Arc::new(Plugin::without_backend(config.into())))
        };
        among(candidate, self.paths.plugin_names().into_iter().filter_map(accepted))
    }
}

/// The candidate takes the place of any plugin that has its name.
pub(super) fn among(candidate: Plugin, plugins: impl Iterator<Item = Arc<Plugin>>) -> Vec<Rename> {
    if !candidate.config.settings.enabled {
        return Vec::new();
    }
    let candidate = Arc::new(candidate);
    let others = plugins.filter(|other| other.config.name != candidate.config.name);
    let serving = others.chain([candidate.clone()]).collect();
    let catalog = Catalog::new(Contents { serving, ..Contents::default() });
    let with_prefix = |plugin: &Plugin, own_name: &str| format!("{}{own_name}", plugin.config.settings.prefix);
    let mut renames = Vec::new();
    for section in [Section::Tools, Section::Prompts] {
        let claimed: Vec<_> =
            candidate.definitions(section).map(|definition| with_prefix(&candidate, definition.key())).collect();
        for (listed, entry) in catalog.section(section) {
            let wanted = with_prefix(&entry.plugin, entry.plugin.definition(section, entry.index).key());
            if *listed != wanted && claimed.contains(&wanted) {
                let plugin = entry.plugin.config.name.clone();
                renames.push(Rename { section, plugin, wanted, listed: listed.clone() });
            }
        }
    }
    renames
}
