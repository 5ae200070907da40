//! An immutable snapshot of what is offered. It depends on the folder's contents alone, never on
//! the order in which they loaded.

pub mod check;
pub mod compare;
mod guards;
pub mod lint;
mod live;
mod names;
mod plugin;
pub mod schema;
pub mod search;
pub mod status;
pub mod template;
#[cfg(test)]
pub(crate) mod testing;
mod uris;

pub use guards::Stray;
pub use live::{LiveCatalog, Stage};
pub use plugin::{DynamicChanges, Plugin, Tool};
pub use uris::{Match, Unserved};

use crate::config::PluginConfig;
use crate::model::{CacheHint, Caller, Definition, ListKind, Problem};
use crate::policy;
use crate::settings::{PluginSettings, ServerSettings};
use parking_lot::Mutex;
use status::Status;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

pub const STATUS_URI: &str = "toolbay://plugins";
pub const SEARCH_TOOLS: &str = "search_tools";
pub const CALL_TOOL: &str = "call_tool";

/// One of a plugin's tools, prompts, resources, templates or skills.
#[derive(Clone)]
pub struct Entry {
    pub plugin: Arc<Plugin>,
    pub index: usize,
}

impl Entry {
    pub fn tool(&self) -> &Tool {
        &self.plugin.tools[self.index]
    }

    pub fn is_listed_to(&self, caller: &Caller, section: Section) -> bool {
        let config = &self.plugin.config;
        match section {
            Section::Tools => caller.sees(policy::scopes_of_tool(config, self.tool().definition.key())),
            _ => caller.sees(&config.settings.scopes),
        }
    }

    fn differs_from(&self, old: &Self, section: Section) -> bool {
        if Arc::ptr_eq(&self.plugin, &old.plugin) && self.index == old.index {
            return false;
        }
        // A template that lists its own resources may list others with new code or grants.
        let may_list_others = section == Section::Templates
            && self.plugin.templates[self.index].listable
            && !Arc::ptr_eq(&self.plugin.config, &old.plugin.config);
        let may_be_listed_to_others = policy::scopes_differ(&self.plugin.config.settings, &old.plugin.config.settings);
        may_list_others
            || may_be_listed_to_others
            || self.plugin.definition(section, self.index) != old.plugin.definition(section, old.index)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Section {
    Tools,
    Prompts,
    Resources,
    Templates,
    Skills,
}

/// A list as one revision shows it: each item's key and JSON text, in order.
pub type Rendered = Arc<[(String, Box<str>)]>;

#[derive(Default)]
pub struct Catalog {
    pub plugins: BTreeMap<Arc<str>, Arc<Plugin>>,
    /// These five are keyed by the name or URI that clients use.
    pub tools: BTreeMap<String, Entry>,
    pub prompts: BTreeMap<String, Entry>,
    pub resources: BTreeMap<String, Entry>,
    pub templates: BTreeMap<String, Entry>,
    pub skills: BTreeMap<String, Entry>,
    pub statuses: Vec<Status>,
    pub settings_problem: Option<Problem>,
    down: Vec<Arc<Plugin>>,
    uris: uris::Uris,
    rendered: Mutex<HashMap<(Section, &'static str), Rendered>>,
    search: OnceLock<search::Index>,
}

/// What a catalog is made from.
#[derive(Default)]
pub struct Contents<'a> {
    pub serving: Vec<Arc<Plugin>>,
    /// The last known definitions of plugins that should be serving and are not. They take part in
    /// disputes as if they were, so that no rival answers to their names meanwhile.
    pub down: Vec<Arc<Plugin>>,
    /// The settings of plugins that are not serving. What they keep goes to nobody else.
    pub absent: Vec<&'a PluginSettings>,
    pub statuses: Vec<Status>,
    pub settings_problem: Option<Problem>,
}

impl Catalog {
    pub fn new(Contents { serving, down, absent, statuses, settings_problem }: Contents) -> Self {
        let plugins: BTreeMap<_, _> =
            serving.iter().map(|plugin| (plugin.config.name.clone(), plugin.clone())).collect();
        let mut kept = Vec::new();
        for settings in absent {
            kept.extend(settings.keeps.iter().map(|key| (&settings.prefix, key)));
        }
        for plugin in &serving {
            kept.extend(plugin.kept_for_later().map(|key| (&plugin.config.settings.prefix, key)));
        }
        let uris = uris::Uris::new(&serving, &down, kept.iter().map(|(_, kept)| kept.as_str()));

        let claimants = [serving.as_slice(), down.as_slice()].concat();
        let assign = |section, reserved: &[String]| {
            let mut names = names::assign(&claimants, section, reserved);
            names.retain(|_, entry| plugins.contains_key(&entry.plugin.config.name));
            names
        };
        let mut reserved: Vec<_> = kept.iter().map(|(prefix, name)| format!("{prefix}{name}")).collect();
        let prompts = assign(Section::Prompts, &reserved);
        reserved.extend([SEARCH_TOOLS, CALL_TOOL].map(String::from));
        let tools = assign(Section::Tools, &reserved);

        let resources = uris.resources();
        let mut skills = BTreeMap::new();
        for plugin in &serving {
            let serves = |uri: &String| resources.get(uri).is_some_and(|entry| Arc::ptr_eq(&entry.plugin, plugin));
            for (index, skill) in plugin.skills.iter().enumerate() {
                if skill.files.iter().all(serves) {
                    skills.insert(skill.entry.key().into(), Entry { plugin: plugin.clone(), index });
                }
            }
        }
        let templates = uris.templates();
        Self {
            plugins,
            tools,
            prompts,
            resources,
            templates,
            skills,
            statuses,
            settings_problem,
            down,
            uris,
            ..Self::default()
        }
    }

    /// A plugin's settings of this moment, even if it is between two versions.
    pub fn config_of(&self, name: &str) -> Option<&PluginConfig> {
        let when_down = || self.down.iter().find(|plugin| *plugin.config.name == *name);
        Some(&self.plugins.get(name).or_else(when_down)?.config)
    }

    pub fn section(&self, section: Section) -> &BTreeMap<String, Entry> {
        match section {
            Section::Tools => &self.tools,
            Section::Prompts => &self.prompts,
            Section::Resources => &self.resources,
            Section::Templates => &self.templates,
            Section::Skills => &self.skills,
        }
    }

    /// The scopes of a plugin that has never loaded are not known here, so it is shown only to who sees all.
    pub fn shows_plugin_to(&self, caller: &Caller, name: &str) -> bool {
        !caller.is_listed_by_scopes || self.config_of(name).is_some_and(|config| caller.sees(&config.settings.scopes))
    }

    /// A key that the section lacks is one of the host's own, or of a listing that the caller was allowed.
    pub fn lists_to(&self, caller: &Caller, section: Section, key: &str) -> bool {
        !caller.is_listed_by_scopes
            || self.section(section).get(key).is_none_or(|entry| entry.is_listed_to(caller, section))
    }

    /// Who serves this URI.
    pub fn resolve(&self, uri: &str) -> Result<Match, Unserved> {
        self.uris.resolve(uri)
    }

    /// Renders a list once for each `form` of it.
    pub fn rendered(
        &self,
        section: Section,
        form: &'static str,
        render: impl Fn(&str, &Definition) -> String,
    ) -> Rendered {
        let mut cache = self.rendered.lock();
        let items = self
            .section(section)
            .iter()
            .map(|(key, entry)| (key.clone(), render(key, entry.plugin.definition(section, entry.index)).into()));
        cache.entry((section, form)).or_insert_with(|| items.collect()).clone()
    }

    pub fn search(&self) -> &search::Index {
        self.search.get_or_init(|| search::Index::new(&self.tools))
    }

    /// A list may be kept for as long as every plugin in it allows.
    pub fn cache_hint(&self, section: Section) -> CacheHint {
        let hints = self.section(section).values().map(|entry| entry.plugin.config.manifest.list_cache);
        hints
            .reduce(|a, b| CacheHint { ttl_ms: a.ttl_ms.min(b.ttl_ms), for_everyone: a.for_everyone && b.for_everyone })
            .unwrap_or_default()
    }

    pub fn is_served_by(&self, uri: &str, plugin: &str) -> bool {
        self.resolve(uri).is_ok_and(|found| *found.entry.plugin.config.name == *plugin)
    }

    /// The operator's instructions, and then each plugin's under its name.
    pub fn instructions(&self, server: &ServerSettings, caller: &Caller) -> Option<String> {
        let seen = self.plugins.iter().filter(|(_, plugin)| caller.sees(&plugin.config.settings.scopes));
        let of_plugins = seen.filter_map(|(name, plugin)| {
            Some(format!("## {name}\n\n{}", plugin.config.manifest.instructions.as_ref()?))
        });
        server.instructions.clone().into_iter().chain(of_plugins).reduce(|all, next| all + "\n\n" + &next)
    }

    pub fn differs_from(&self, old: &Self, kind: ListKind) -> bool {
        let differs = |section| {
            let new = self.section(section);
            let old = old.section(section);
            !new.keys().eq(old.keys())
                || new.values().zip(old.values()).any(|(new, old)| new.differs_from(old, section))
        };
        match kind {
            ListKind::Tools => differs(Section::Tools),
            ListKind::Prompts => differs(Section::Prompts),
            ListKind::Resources => differs(Section::Resources) || differs(Section::Templates),
        }
    }
}
