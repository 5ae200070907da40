//! The secrets that a plugin has been given as they are, and so may print.

use super::PluginSettings;

pub struct Revealed {
    /// Output is taken a line at a time, so a secret of several lines is too.
    lines: Vec<String>,
}

impl Revealed {
    pub fn to(plugin: &PluginSettings) -> Self {
        let secrets = plugin.secret.iter().filter(|secret| secret.sent().is_none());
        let values: Vec<_> = secrets.filter_map(|secret| secret.read().ok()).collect();
        let lines = values.iter().flat_map(|value| value.lines()).filter(|line| !line.trim().is_empty());
        Self { lines: lines.map(String::from).collect() }
    }

    pub fn hide_in(&self, text: &str) -> String {
        self.lines.iter().fold(text.into(), |text: String, secret| text.replace(secret, "[secret]"))
    }
}
