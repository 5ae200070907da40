//! Settings that name one of a plugin's definitions, and name none. A slip in `hide`, `tool_scopes` or
//! `approve` leaves a tool callable without that guard, and so does an update that renames the tool.

use super::Plugin;
use super::template::UriTemplate;
use crate::config::PluginConfig;
use crate::model::Feature;
use crate::policy;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stray {
    pub setting: &'static str,
    pub key: String,
}

impl Plugin {
    /// The keys of `hide`, `tool_scopes` and `approve` that guard nothing. A dynamic plugin has none, as it may
    /// add any name later, and neither has a server whose names are not yet known.
    pub fn stray_guards(&self) -> Vec<Stray> {
        if self.config.settings.allows(Feature::Dynamic) || self.config.manifest.unlisted {
            return Vec::new();
        }
        strays(&self.config)
            .into_iter()
            .filter(|stray| matches!(stray.setting, "hide" | "tool_scopes" | "approve"))
            .collect()
    }
}

pub(super) fn strays(plugin: &PluginConfig) -> Vec<Stray> {
    let settings = &plugin.settings;
    let offer = &plugin.manifest.offer;
    let is_key = |key: &str| offer.definitions().any(|(_, definition)| definition.key() == key);
    let is_tool = |key: &str| offer.tools.iter().any(|tool| policy::names_tool(plugin, key, tool.definition.key()));
    let is_uri = |uri: &str| {
        let skill = uri.strip_prefix("skill://").and_then(|rest| rest.split('/').next());
        let mut templates = offer.templates.iter().filter_map(|one| UriTemplate::parse(one.definition.key()).ok());
        offer.resources.iter().any(|resource| policy::uris::covers(uri, resource.key()))
            || offer.skills.iter().any(|one| Some(one.frontmatter.key()) == skill)
            || templates.any(|template| template.matches(uri).is_some())
    };
    let hidden = settings.hide.iter().filter(|key| !is_key(key) && !is_uri(key)).map(|key| ("hide", key));
    let scoped = settings.tool_scopes.keys().filter(|key| !is_tool(key)).map(|key| ("tool_scopes", key));
    let approved = settings.approve.named().iter().filter(|key| !is_tool(key)).map(|key| ("approve", key));
    let described = settings.describe.keys().filter(|key| !is_key(key)).map(|key| ("describe", key));
    let selects_any = |pattern: &str| offer.tools.iter().any(|tool| policy::operations::matches(pattern, tool));
    let selecting = settings.operations.iter().flatten().filter(|key| !selects_any(key)).map(|key| ("operations", key));
    hidden
        .chain(scoped)
        .chain(approved)
        .chain(described)
        .chain(selecting)
        .map(|(setting, key)| Stray { setting, key: key.clone() })
        .collect()
}
