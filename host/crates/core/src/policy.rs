//! Who may see and call what: scopes, hiding, approval, and what one endpoint shows.

pub mod apps;
pub mod operations;
pub mod uris;

use crate::config::PluginConfig;
use crate::model::{Caller, Definition, Operation, Refusal};
use crate::settings::{Approve, PluginSettings, ToolSearch};
use std::collections::BTreeSet;

/// What one endpoint shows of the catalog.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub tools: Option<BTreeSet<String>>,
    pub max_chars: Option<usize>,
    pub search: ToolSearch,
}

impl View {
    pub fn shows(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|tools| tools.contains(tool))
    }
}

/// Whether the plugin's settings let this caller do this. The pipeline asks before a call is queued,
/// and again, with the settings of that moment, before each of its rounds.
pub fn authorize(plugin: &PluginConfig, operation: &Operation, caller: &Caller) -> Result<(), Refusal> {
    if caller.is_revoked() {
        return Err(Refusal::SignedOut);
    }
    let settings = &plugin.settings;
    let is_hidden_uri = matches!(operation, Operation::Read { uri, .. } if hides_uri(settings, uri));
    let is_left_out = |tool: &crate::model::ToolDefinition| {
        tool.definition.key() == operation.subject() && !operations::selects(settings, tool)
    };
    let is_left_out = settings.operations.is_some() && plugin.manifest.offer.tools.iter().any(is_left_out);
    if is_hidden_uri || is_left_out || hides(settings, operation.subject()) {
        return Err(Refusal::Hidden);
    }
    if caller.is_signed_in() {
        let needed = scopes(plugin, operation);
        if !caller.has_scopes(&needed) {
            return Err(Refusal::Scopes(needed));
        }
    }
    Ok(())
}

/// `key` is the author's name, URI or template.
pub fn hides(settings: &PluginSettings, key: &str) -> bool {
    settings.hide.iter().any(|hidden| hidden == key)
}

pub fn hides_uri(settings: &PluginSettings, uri: &str) -> bool {
    settings.hide.iter().any(|hidden| uris::covers(hidden, uri))
}

/// All the scopes that an operation needs.
pub fn scopes(plugin: &PluginConfig, operation: &Operation) -> Vec<String> {
    match operation {
        Operation::Call { name, .. } => scopes_of_tool(plugin, name).cloned().collect(),
        _ => plugin.settings.scopes.clone(),
    }
}

/// `tool` is the author's name.
pub fn scopes_of_tool<'a>(plugin: &'a PluginConfig, tool: &'a str) -> impl Iterator<Item = &'a String> {
    let own = plugin.settings.tool_scopes.iter().filter(move |(key, _)| names_tool(plugin, key, tool));
    plugin.settings.scopes.iter().chain(own.flat_map(|(_, scopes)| scopes))
}

pub fn needs_approval(plugin: &PluginConfig, tool: &Definition) -> bool {
    match &plugin.settings.approve {
        Approve::Tools(names) => names.iter().any(|key| names_tool(plugin, key, tool.key())),
        Approve::Writes => !is_read_only(tool),
        Approve::All => true,
    }
}

/// By its author's word.
pub fn is_read_only(tool: &Definition) -> bool {
    tool.get("annotations")["readOnlyHint"] == true
}

/// Whether a key of `tool_scopes` or `approve` means this tool. The names under which the tool may be listed count
/// too, as a slip here would leave it open.
pub fn names_tool(plugin: &PluginConfig, key: &str, tool: &str) -> bool {
    names_tool_of(&plugin.name, &plugin.settings, key, tool)
}

pub fn names_tool_of(plugin: &str, settings: &PluginSettings, key: &str, tool: &str) -> bool {
    let unqualified = key.strip_prefix(plugin).and_then(|rest| rest.strip_prefix('_'));
    let is_listed_name = |name: &str| name.strip_prefix(&settings.prefix) == Some(tool);
    key == tool || is_listed_name(key) || unqualified.is_some_and(is_listed_name)
}

/// Whether `new` may keep some caller from something that `old` allowed.
pub fn narrows(old: &PluginSettings, new: &PluginSettings) -> bool {
    let hides_more = new.hide.iter().any(|key| !hides(old, key)) || old.operations != new.operations;
    let approves_otherwise = old.approve != new.approve || old.approver != new.approver;
    hides_more || approves_otherwise || scopes_differ(old, new) || !new.grants_all_of(old)
}

pub fn scopes_differ(old: &PluginSettings, new: &PluginSettings) -> bool {
    old.scopes != new.scopes || old.tool_scopes != new.tool_scopes
}
