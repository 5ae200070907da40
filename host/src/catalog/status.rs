//! What is loaded and what is wrong, for `toolbay list` and `toolbay://plugins`.

use super::{Catalog, Plugin, Section};
use crate::crypto::Digest;
use crate::text::quoted;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// Holds no host path and no secret, since clients read it.
    pub summary: String,
    /// For the operator alone.
    pub detail: Option<String>,
}

impl Problem {
    pub fn new(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), detail: None }
    }

    pub fn detailed(summary: impl Into<String>, detail: impl std::fmt::Display) -> Self {
        Self { summary: summary.into(), detail: Some(format!("{detail:#}")) }
    }

    fn text(&self, for_operator: bool) -> String {
        if for_operator { self.to_string() } else { self.summary.clone() }
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let whole = self.detail.iter().fold(self.summary.clone(), |summary, detail| format!("{summary}: {detail}"));
        f.write_str(&crate::text::visible(&whole))
    }
}

impl std::error::Error for Problem {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Serving,
    Loading,
    Failed,
    Disabled,
    /// The settings name it, and there is no such file.
    Absent,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    pub name: String,
    pub state: State,
    /// While it is serving, this is about a newer file.
    pub problem: Option<Problem>,
    /// Whether its file is fit to serve, whatever becomes of its grants.
    pub is_compiled: bool,
}

#[derive(Serialize)]
pub struct Overview {
    pub plugins: Vec<PluginOverview>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings_problem: Option<String>,
}

#[derive(Serialize)]
pub struct PluginOverview {
    pub name: String,
    pub state: State,
    pub problem: Option<String>,
    pub version: Option<String>,
    pub digest: Option<Digest>,
    pub pinned: bool,
    /// The names and URIs that clients see, under `tools`, `prompts` and so on.
    #[serde(flatten)]
    pub offers: BTreeMap<&'static str, Vec<String>>,
    /// Shown to the operator alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub granted: Option<Vec<String>>,
    pub ungranted: Vec<String>,
    pub notes: Vec<String>,
}

pub const SECTIONS: [(Section, &str); 5] = [
    (Section::Tools, "tools"),
    (Section::Resources, "resources"),
    (Section::Templates, "templates"),
    (Section::Prompts, "prompts"),
    (Section::Skills, "skills"),
];

impl Catalog {
    pub fn overview(&self, for_operator: bool) -> Overview {
        let listed = SECTIONS.iter().flat_map(|(section, _)| {
            self.section(*section).iter().map(|(key, entry)| ((&*entry.plugin.guest.name, *section, entry.index), key))
        });
        let listed: HashMap<_, _> = listed.collect();
        let plugins = self.statuses.iter().map(|status| {
            let plugin = self.plugins.get(status.name.as_str());
            let mut notes: Vec<String> = plugin.map(|plugin| notes(plugin)).unwrap_or_default();
            let offers = SECTIONS.map(|(section, label)| {
                let definitions = plugin.into_iter().flat_map(|plugin| plugin.definitions(section)).enumerate();
                let keys = definitions.filter_map(|(index, definition)| {
                    let (own, key) = (definition.key(), listed.get(&(status.name.as_str(), section, index)));
                    match key {
                        None => notes.push(format!(
                            "{} is not served, as another plugin offers it too; `keeps` can settle that",
                            quoted(own)
                        )),
                        Some(key) if key.len() > own.len() + plugin?.guest.settings.prefix.len() => {
                            notes.push(format!(
                                "{} is listed as {}, as its name is disputed or reserved",
                                quoted(own),
                                quoted(key)
                            ));
                        }
                        Some(_) => {}
                    }
                    key.map(|key| key.to_string())
                });
                let mut keys: Vec<_> = keys.collect();
                keys.sort();
                (label, keys)
            });
            PluginOverview {
                name: status.name.clone(),
                state: status.state,
                problem: status.problem.as_ref().map(|problem| problem.text(for_operator)),
                version: plugin.and_then(|plugin| plugin.guest.manifest.version.clone()),
                digest: plugin.map(|plugin| plugin.artifact.digest),
                pinned: plugin.is_some_and(|plugin| plugin.guest.settings.digest.is_some()),
                offers: offers.into(),
                granted: plugin.filter(|_| for_operator).map(|plugin| granted(&plugin.guest.settings)),
                ungranted: plugin
                    .into_iter()
                    .flat_map(|plugin| plugin.ungranted())
                    .map(|access| access.to_string())
                    .collect(),
                notes,
            }
        });
        Overview {
            plugins: plugins.collect(),
            settings_problem: self.settings_problem.as_ref().map(|problem| problem.text(for_operator)),
        }
    }
}

/// Each completes "it may ...". They name host paths, so they are for the operator alone.
pub fn granted(settings: &crate::settings::PluginSettings) -> Vec<String> {
    use crate::model::Access::{Read, Write};
    let grants = settings.grants().into_iter().map(|grant| match &grant {
        Read(mount) => format!("{grant}: {}", settings.read[mount].display()),
        Write(mount) => format!("{grant}: {}", settings.write[mount].display()),
        _ => grant.to_string(),
    });
    grants.chain(settings.private_net.iter().map(|range| format!("reach the private range {range}"))).collect()
}

pub fn notes(plugin: &Plugin) -> Vec<String> {
    let (settings, manifest) = (&plugin.guest.settings, &plugin.guest.manifest);
    let skipped = manifest.skipped.iter().map(|(name, reason)| format!("{} is skipped: {reason}", quoted(name)));
    let unset = settings.secret.iter().filter_map(|secret| secret.read().err()).map(|why| why.to_string());
    // A slip here would leave a tool callable, or callable without its scope.
    let named = settings.hide.iter().map(|key| ("hide", key));
    let named = named.chain(settings.tool_scopes.keys().map(|key| ("tool_scopes", key)));
    let strays = named.chain(settings.describe.keys().map(|key| ("describe", key))).filter(|(_, key)| {
        !key.contains(':') && !manifest.offer.definitions().any(|(_, definition)| definition.key() == *key)
    });
    let strays = strays.map(|(setting, key)| {
        format!("`{setting}` names {}, which is not among the names that its author gave", quoted(key))
    });
    plugin.unconfigured.clone().into_iter().chain(skipped).chain(unset).chain(strays).collect()
}
