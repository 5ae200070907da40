//! The entries of `calls` that do nothing.

use super::{Admin, Warning};
use crate::model::{Feature, Manifest};
use crate::settings::{CallRule, PluginSettings, Settings};
use crate::text::nearest;

/// A plugin in the folder.
struct Callable {
    name: String,
    /// `None` where they are not known before it runs.
    tools: Option<Vec<String>>,
}

impl Callable {
    fn has_tool_for(&self, rule: &CallRule) -> bool {
        match &self.tools {
            Some(tools) if !rule.allows_all_of(&self.name) => tools.iter().any(|tool| rule.allows(&self.name, tool)),
            _ => rule.reaches(&self.name),
        }
    }

    /// Each rule that names it, or one of its tools.
    fn rules(&self) -> impl Iterator<Item = String> {
        let for_tools = self.tools.iter().flatten().map(|tool| format!("{}.{tool}", self.name));
        std::iter::once(self.name.clone()).chain(for_tools)
    }
}

fn tools_of(manifest: &Manifest) -> Vec<String> {
    manifest.offer.tools.iter().map(|tool| tool.definition.key().into()).collect()
}

impl Admin {
    pub(super) fn idle_calls(&self, settings: &PluginSettings, all: &Settings) -> Vec<Warning> {
        let rules: Vec<_> = settings.calls.iter().filter(|rule| !rule.is_for_all()).collect();
        if rules.is_empty() {
            return Vec::new();
        }
        let plugins: Vec<_> = self.paths.plugin_names().into_iter().map(|name| self.callable(name, all)).collect();
        let mut warnings = Vec::new();
        for rule in rules {
            // With a dot in a plugin's name, one rule can be for two plugins.
            let called: Vec<_> = plugins.iter().filter(|plugin| plugin.has_tool_for(rule)).collect();
            let is_wholly_allowed = |plugin: &&Callable| {
                settings.calls.iter().any(|other| other != rule && other.allows_all_of(&plugin.name))
            };
            if called.is_empty() {
                let known: Vec<_> = plugins.iter().flat_map(Callable::rules).collect();
                let nearest = nearest(&rule.to_string(), known.iter().map(String::as_str)).map(String::from);
                warnings.push(Warning::CallsNothing { rule: rule.clone(), nearest });
            } else if called.iter().all(is_wholly_allowed) {
                warnings.push(Warning::CallsWithinWider(rule.clone()));
            }
        }
        warnings
    }

    fn callable(&self, name: String, all: &Settings) -> Callable {
        let is_dynamic = all.of(&name).allows(Feature::Dynamic);
        let record = self.intake.accepted.record(&name).filter(|record| !is_dynamic && !record.manifest.unlisted);
        Callable { tools: record.map(|record| tools_of(&record.manifest)), name }
    }
}
