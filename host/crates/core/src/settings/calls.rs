//! `calls`: the tools of other plugins that a plugin may call.

use serde::Deserialize;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum CallRule {
    Every,
    Plugin(String),
    /// The tool has its author's name, which no other plugin can take over.
    Tool {
        plugin: String,
        tool: String,
    },
}

impl CallRule {
    pub fn allows(&self, plugin: &str, tool: &str) -> bool {
        match self {
            Self::Tool { tool: named, .. } => self.reaches(plugin) && named == tool,
            _ => self.reaches(plugin),
        }
    }

    /// Whether it allows any tool of this plugin.
    pub fn reaches(&self, plugin: &str) -> bool {
        match self {
            Self::Every => true,
            Self::Plugin(named) | Self::Tool { plugin: named, .. } => named == plugin,
        }
    }

    /// Whether it allows all that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Every, _) => true,
            (Self::Plugin(_), Self::Plugin(plugin)) => self.reaches(plugin),
            (_, Self::Tool { plugin, tool }) => self.allows(plugin, tool),
            _ => false,
        }
    }

    /// An operator who has granted a part of what was asked for has answered that request.
    pub fn answers(&self, asked: &Self) -> bool {
        self.covers(asked) || asked.covers(self)
    }
}

impl TryFrom<String> for CallRule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_plugin = |name: &str| crate::paths::check_plugin_name(name).is_ok();
        match text.split_once('.') {
            None if text == "*" => Ok(Self::Every),
            None if is_plugin(&text) => Ok(Self::Plugin(text)),
            Some((plugin, tool)) if is_plugin(plugin) && !tool.is_empty() && !tool.contains('*') => {
                Ok(Self::Tool { plugin: plugin.into(), tool: tool.into() })
            }
            _ => Err(format!(r#"{text:?} is not "*", a plugin such as "files", or a tool such as "files.grep""#)),
        }
    }
}

impl fmt::Display for CallRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Every => f.write_str("*"),
            Self::Plugin(plugin) => f.write_str(plugin),
            Self::Tool { plugin, tool } => write!(f, "{plugin}.{tool}"),
        }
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
        assert!(rule("a").allows("a", "x") && !rule("a").allows("ab", "x"));
        assert!(rule("a.x.y").allows("a", "x.y") && !rule("a.x").allows("a", "x.y"));
        assert!(!rule("a.x").allows("b", "x"));
        for text in ["", "a.", ".x", "*.x", "a.*", "a*", "a b", "**"] {
            assert!(CallRule::try_from(text.to_owned()).is_err(), "{text}");
        }
    }

    #[test]
    fn a_rule_that_covers_another_allows_all_that_the_other_does() {
        let rules = ["*", "a", "b", "a.x", "a.y", "b.x"].map(rule);
        let tools = [("a", "x"), ("a", "y"), ("a", "z"), ("b", "x"), ("b", "z"), ("c", "x")];
        for wide in &rules {
            assert_eq!(rule(&wide.to_string()), *wide);
            for narrow in &rules {
                let mut allowed = tools.iter().filter(|(plugin, tool)| narrow.allows(plugin, tool));
                assert_eq!(wide.covers(narrow), allowed.all(|(plugin, tool)| wide.allows(plugin, tool)));
            }
        }
    }
}
