//! An immutable snapshot of what is offered. It depends on the folder's contents alone, never on
//! the order in which they loaded.

pub mod apps;
pub mod check;
pub mod compare;
pub mod lint;
mod names;
mod plugin;
pub mod schema;
pub mod search;
pub mod status;
pub mod template;
mod uris;

pub use plugin::{Plugin, Tool};
pub use uris::{Target, Unserved};

use crate::model::{CacheHint, Definition, ListKind};
use crate::settings::{PluginSettings, ServerSettings};
use parking_lot::Mutex;
use status::{Problem, Status};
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
    uris: uris::Uris,
    rendered: Mutex<HashMap<(Section, &'static str), Rendered>>,
    search: OnceLock<search::Index>,
}

impl Catalog {
    /// `absent` are the settings of plugins that are not serving now. What they keep goes to nobody else.
    pub fn new(
        plugins: Vec<Arc<Plugin>>,
        absent: &[&PluginSettings],
        statuses: Vec<Status>,
        settings_problem: Option<Problem>,
    ) -> Self {
        let kept = absent.iter().flat_map(|settings| settings.keeps.iter().map(move |kept| (&settings.prefix, kept)));
        let uris = uris::Uris::new(&plugins, kept.clone().map(|(_, kept)| kept.as_str()));
        let mut reserved: Vec<_> = kept.map(|(prefix, name)| format!("{prefix}{name}")).collect();
        let prompts = names::assign(&plugins, Section::Prompts, &reserved);
        reserved.extend([SEARCH_TOOLS, CALL_TOOL].map(String::from));
        let resources = uris.resources();
        let skills = plugins.iter().flat_map(|plugin| {
            let served = |uri: &String| resources.get(uri).is_some_and(|entry| Arc::ptr_eq(&entry.plugin, plugin));
            let whole = plugin.skills.iter().enumerate().filter(move |(_, skill)| skill.files.iter().all(served));
            whole.map(|(index, skill)| (skill.entry.key().into(), Entry { plugin: plugin.clone(), index }))
        });
        Self {
            tools: names::assign(&plugins, Section::Tools, &reserved),
            prompts,
            templates: uris.templates(),
            skills: skills.collect(),
            plugins: plugins.iter().map(|plugin| (plugin.guest.name.clone(), plugin.clone())).collect(),
            resources,
            uris,
            statuses,
            settings_problem,
            ..Self::default()
        }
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

    /// Who serves this URI.
    pub fn resolve(&self, uri: &str) -> Result<Target, uris::Unserved> {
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
        let hints = self.section(section).values().map(|entry| entry.plugin.guest.manifest.list_cache);
        hints
            .reduce(|a, b| CacheHint { ttl_ms: a.ttl_ms.min(b.ttl_ms), for_everyone: a.for_everyone && b.for_everyone })
            .unwrap_or_default()
    }

    /// The operator's instructions, and then each plugin's under its name.
    pub fn instructions(&self, server: &ServerSettings) -> Option<String> {
        let of_plugins = self.plugins.iter().filter_map(|(name, plugin)| {
            Some(format!("## {name}\n\n{}", plugin.guest.manifest.instructions.as_ref()?))
        });
        server.instructions.clone().into_iter().chain(of_plugins).reduce(|all, next| all + "\n\n" + &next)
    }

    pub fn differs_from(&self, old: &Self, kind: ListKind) -> bool {
        let differs = |section| {
            let (new, old) = (self.section(section), old.section(section));
            let same = |((new_key, new), (old_key, old)): ((_, &Entry), (_, &Entry))| {
                let definition = |entry: &'_ Entry| entry.plugin.definition(section, entry.index).clone();
                // A template that lists its own resources may list others with new code or grants.
                let relisted = || {
                    section == Section::Templates
                        && new.plugin.templates[new.index].listable
                        && !Arc::ptr_eq(&new.plugin.guest, &old.plugin.guest)
                };
                let untouched = Arc::ptr_eq(&new.plugin, &old.plugin) && new.index == old.index;
                new_key == old_key && (untouched || definition(new) == definition(old) && !relisted())
            };
            new.len() != old.len() || !new.iter().zip(old).all(same)
        };
        match kind {
            ListKind::Tools => differs(Section::Tools),
            ListKind::Prompts => differs(Section::Prompts),
            ListKind::Resources => differs(Section::Resources) || differs(Section::Templates),
        }
    }
}
