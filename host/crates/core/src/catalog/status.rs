//! What is loaded and what is wrong, for `toolbay list` and `toolbay://plugins`.

use super::{Catalog, Plugin, Section, Stray, guards};
use crate::config::PluginConfig;
use crate::crypto::Digest;
use crate::model::{Caller, PluginKind, Problem};
use crate::policy;
use crate::settings::{Account, Approver};
use crate::text::quoted;
use crate::wording;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};

fn shown(problem: &Problem, for_operator: bool) -> String {
    if for_operator { problem.to_string() } else { problem.summary.clone() }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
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
    /// Absent where there is no file.
    pub kind: Option<PluginKind>,
    pub state: Health,
    /// While it is serving, this is about a newer file.
    pub problem: Option<Problem>,
    /// Whether its file is fit to serve, whatever becomes of its grants.
    pub is_compiled: bool,
}

/// What confines a plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Sandbox {
    Wasm,
    Linux,
    Unconfined,
    /// None of its code runs here, and its requests are held to its grants.
    Grants,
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
    pub kind: Option<PluginKind>,
    /// Absent unless it is serving.
    pub sandbox: Option<Sandbox>,
    pub state: Health,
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
    /// What all of it needs, and what single tools need beside that.
    pub scopes: Vec<String>,
    pub tool_scopes: BTreeMap<String, Vec<String>>,
    /// The tools that wait for a person, by the names that clients see.
    pub needs_approval: Vec<String>,
    pub approver: Approver,
    /// Shown to the operator alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signer: Option<String>,
}

pub const SECTIONS: [(Section, &str); 5] = [
    (Section::Tools, "tools"),
    (Section::Resources, "resources"),
    (Section::Templates, "templates"),
    (Section::Prompts, "prompts"),
    (Section::Skills, "skills"),
];

impl Catalog {
    /// The overview for a client, without what is not listed to its caller.
    pub fn overview_for(&self, caller: &Caller) -> Overview {
        let mut overview = self.overview(false);
        if !caller.is_listed_by_scopes {
            return overview;
        }
        overview.plugins.retain(|plugin| self.shows_plugin_to(caller, &plugin.name));
        for plugin in &mut overview.plugins {
            let is_listed = |name: &String| self.lists_to(caller, Section::Tools, name);
            plugin.offers.entry("tools").or_default().retain(is_listed);
            plugin.needs_approval.retain(is_listed);
            plugin.tool_scopes.retain(|_, scopes| caller.sees(&*scopes));
            // A note may name any of its tools.
            plugin.notes.clear();
        }
        overview
    }

    pub fn overview(&self, for_operator: bool) -> Overview {
        let mut listed = Listed::new();
        for (section, _) in SECTIONS {
            for (key, entry) in self.section(section) {
                listed.insert((&entry.plugin.config.name, section, entry.index), key);
            }
        }
        let plugins = self.statuses.iter().map(|status| {
            let mut overview = PluginOverview {
                name: status.name.clone(),
                kind: status.kind,
                sandbox: None,
                state: status.state,
                problem: status.problem.as_ref().map(|problem| shown(problem, for_operator)),
                version: None,
                digest: None,
                pinned: false,
                offers: SECTIONS.iter().map(|(_, label)| (*label, Vec::new())).collect(),
                granted: None,
                ungranted: Vec::new(),
                notes: Vec::new(),
                scopes: Vec::new(),
                tool_scopes: BTreeMap::new(),
                needs_approval: Vec::new(),
                approver: Approver::default(),
                signer: None,
            };
            if let Some(plugin) = self.plugins.get(status.name.as_str()) {
                overview.fill_in(plugin, &listed, for_operator);
            }
            overview
        });
        Overview {
            plugins: plugins.collect(),
            settings_problem: self.settings_problem.as_ref().map(|problem| shown(problem, for_operator)),
        }
    }
}

/// The name or URI under which a definition is listed, by its plugin, section and index.
type Listed<'a> = HashMap<(&'a str, Section, usize), &'a str>;

impl PluginOverview {
    fn fill_in(&mut self, plugin: &Plugin, listed: &Listed, for_operator: bool) {
        let config = &plugin.config;
        self.version = config.manifest.version.clone();
        self.sandbox = Some(match config.manifest.kind {
            PluginKind::Component => Sandbox::Wasm,
            PluginKind::Process if config.settings.unconfined => Sandbox::Unconfined,
            PluginKind::Process => Sandbox::Linux,
            PluginKind::Remote | PluginKind::OpenApi => Sandbox::Grants,
        });
        self.digest = Some(config.digest);
        self.pinned = config.settings.digest.is_some();
        self.granted = for_operator.then(|| granted(&config.settings));
        self.ungranted = config.ungranted().map(|access| access.to_string()).collect();
        self.notes = notes(plugin);
        self.scopes.clone_from(&config.settings.scopes);
        self.tool_scopes.clone_from(&config.settings.tool_scopes);
        self.approver = config.settings.approver;
        self.signer = config.settings.signer.as_ref().filter(|_| for_operator).map(ToString::to_string);
        for (section, label) in SECTIONS {
            let mut keys = Vec::new();
            let mut renamed = Vec::new();
            for (index, definition) in plugin.definitions(section).enumerate() {
                let own = quoted(definition.key());
                let Some(key) = listed.get(&(&config.name, section, index)) else {
                    self.notes
                        .push(format!("{own} is not served, as another plugin offers it too; `keeps` can settle that"));
                    continue;
                };
                if key.len() > definition.key().len() + config.settings.prefix.len() {
                    renamed.push((definition.key(), key));
                }
                if section == Section::Tools && policy::needs_approval(config, definition) {
                    self.needs_approval.push(key.to_string());
                }
                let is_for_app = section == Section::Tools && definition.get("_meta")["ui"].is_object();
                if is_for_app && *key != definition.key() {
                    self.notes
                        .push(format!("an app that calls {own} will not find it, as it is listed as {}", quoted(key)));
                }
                keys.push(key.to_string());
            }
            if let Some((own, key)) = renamed.iter().min() {
                let why = why_renamed(renamed.len() - 1);
                self.notes.push(format!("{} is listed as {}, {why}", quoted(own), quoted(key)));
            }
            keys.sort();
            self.offers.insert(label, keys);
        }
    }
}

/// Ends a sentence that says how one name has changed, where so many others have changed alike.
pub fn why_renamed(others: usize) -> String {
    let likewise = if others == 0 { String::new() } else { format!("; the same goes for {others} more") };
    format!("as another plugin or Toolbay itself has that name{likewise}; `prefix` or `keeps` can settle that")
}

/// Each completes "it may ...". They name host paths, so they are for the operator alone.
pub fn granted(settings: &crate::settings::PluginSettings) -> Vec<String> {
    use crate::model::Access::{Read, Write};
    let grants = settings.grants().into_iter().map(|grant| match &grant {
        Read(mount) => format!("{grant}: {}", settings.read[mount].display()),
        Write(mount) => format!("{grant}: {}", settings.write[mount].display()),
        _ => grant.to_string(),
    });
    let logins = settings.secret.iter().filter_map(|secret| {
        let whose = match secret.oauth.as_ref()?.account {
            Account::Shared => "the token of whoever ran `toolbay login`",
            Account::PerCaller => "each caller's own token",
            Account::Service => "a service's token",
        };
        Some(format!("have {whose} as the secret for {}", secret.subject()))
    });
    let ranges = settings.private_net.iter().map(|range| format!("reach the private range {range}"));
    let unconfined = settings.unconfined.then(|| "run unconfined, with every file and host that you can reach".into());
    grants.chain(logins).chain(ranges).chain(unconfined).collect()
}

pub fn notes(plugin: &Plugin) -> Vec<String> {
    let config = &plugin.config;
    let unconfigured = plugin.unconfigured.iter().map(|option| wording::unconfigured(config, option));
    let skipped = config.manifest.skipped.iter().map(|(name, reason)| format!("{} is skipped: {reason}", quoted(name)));
    let unset = config
        .settings
        .secret
        .iter()
        .filter(|secret| secret.has_source())
        .filter_map(|secret| secret.read().err())
        .map(|why| why.to_string());
    let strays = guards::strays(config).into_iter().map(|Stray { setting, key }| {
        format!("`{setting}` names {}, which is not among the names that its author gave", quoted(&key))
    });
    unconfigured.chain(skipped).chain(unset).chain(strays).chain(note_on_kind(config)).collect()
}

fn note_on_kind(config: &PluginConfig) -> Option<String> {
    let settings = &config.settings;
    match config.manifest.kind {
        PluginKind::Process if settings.unconfined => Some("it runs unconfined, so no grant or limit holds it".into()),
        PluginKind::Component if settings.unconfined => {
            Some("`unconfined` is for processes, and gives a component nothing".into())
        }
        kind if kind.is_elsewhere() && (settings.unconfined || !settings.tcp.is_empty()) => {
            Some("`tcp` and `unconfined` are for code that runs here, and give it nothing".into())
        }
        kind if kind != PluginKind::Component && !settings.calls.is_empty() => {
            Some("`calls` is for components, and gives it nothing".into())
        }
        _ => None,
    }
}
