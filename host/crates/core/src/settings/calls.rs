//! `calls`: the tools of other plugins that a plugin may call.

use crate::paths::check_plugin_name;
use serde::Deserialize;
use std::fmt;

/// `*`, `PLUGIN` or `PLUGIN.TOOL`. The tool has its author's name, which no other plugin can take over.
/// Both names may hold dots, so a rule is compared whole and never split.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct CallRule(String);

impl CallRule {
    pub fn is_for_all(&self) -> bool {
        self.0 == "*"
    }

    pub fn allows(&self, plugin: &str, tool: &str) -> bool {
        self.allows_all_of(plugin) || self.tool_of(plugin) == Some(tool)
    }

    pub fn allows_all_of(&self, plugin: &str) -> bool {
        self.is_for_all() || self.0 == plugin
    }

    /// Whether it allows any tool of this plugin.
    pub fn reaches(&self, plugin: &str) -> bool {
        self.allows_all_of(plugin) || self.tool_of(plugin).is_some()
    }

    /// Whether `part` is this rule, or a narrower one.
    pub fn includes(&self, part: &Self) -> bool {
        self.is_for_all() || self == part || part.tool_of(&self.0).is_some()
    }

    /// An operator who has granted a part of what was asked for has answered that request.
    pub fn answers(&self, asked: &Self) -> bool {
        self.includes(asked) || asked.includes(self)
    }

    /// The one tool that it names, if it is read as a rule for this plugin.
    pub fn tool_of(&self, plugin: &str) -> Option<&str> {
        self.0.strip_prefix(plugin)?.strip_prefix('.')
    }
}

impl TryFrom<String> for CallRule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let plugin = text.split('.').next().unwrap_or_default();
        let is_named = check_plugin_name(plugin).is_ok() && !text.ends_with('.') && !text.contains('*');
        if is_named || text == "*" {
            return Ok(Self(text));
        }
        Err(format!(r#"{text:?} is not "*", a plugin such as "files", or a tool such as "files.grep""#))
    }
}

impl fmt::Display for CallRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::CallRule;

    fn rule(text: &str) -> CallRule {
        text.to_owned().try_into().unwrap()
    }

    #[test]
    fn a_rule_names_whole_plugins_and_whole_tools() {
        assert!(rule("a").allows("a", "x") && !rule("a").allows("ab", "x") && !rule("a").allows("a.b", "x"));
        assert!(rule("a.x.y").allows("a", "x.y") && !rule("a.x").allows("a", "x.y"));
        assert!(rule("a.v2").allows("a.v2", "x") && rule("a.v2.x").allows("a.v2", "x"));
        assert!(!rule("a.x").allows("b", "x"));
        for text in ["", "a.", ".x", "*.x", "a.*", "a*", "a b", "**"] {
            assert!(CallRule::try_from(text.to_owned()).is_err(), "{text}");
        }
    }

    #[test]
    fn a_rule_that_includes_another_allows_all_that_the_other_does() {
        let rules = ["*", "a", "b", "a.x", "a.y", "b.x"].map(rule);
        let tools = [("a", "x"), ("a", "y"), ("a", "z"), ("b", "x"), ("b", "z"), ("c", "x")];
        for wide in &rules {
            for narrow in &rules {
                let mut allowed = tools.iter().filter(|(plugin, tool)| narrow.allows(plugin, tool));
                assert_eq!(wide.includes(narrow), allowed.all(|(plugin, tool)| wide.allows(plugin, tool)));
            }
        }
    }
}
