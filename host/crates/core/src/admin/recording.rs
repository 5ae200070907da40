//! Telling the history of each change, once it is made.

use super::Admin;
use crate::catalog::status::granted;
use crate::history::{Action, Happening};
use crate::settings::PluginSettings;
use crate::text::shortened;

const MOST_DETAILS: usize = 50;

impl Admin {
    pub async fn record(&self, action: Action, plugin: &str, details: Vec<String>) {
        let details = details.iter().take(MOST_DETAILS).map(|detail| shortened(detail, 500).into()).collect();
        self.history
            .add_change(Happening::Change { action, plugin: plugin.into(), by: self.by.clone(), details })
            .await;
    }
}

/// A sentence for each grant that was given or taken, and for a pin that has moved.
pub fn differences(before: &PluginSettings, after: &PluginSettings) -> Vec<String> {
    let (old, new) = (granted(before), granted(after));
    let given = new.iter().filter(|grant| !old.contains(grant)).map(|grant| format!("It may {grant}"));
    let taken = old.iter().filter(|grant| !new.contains(grant)).map(|grant| format!("It may no longer {grant}"));
    let pin = (before.digest != after.digest)
        .then(|| after.digest.map_or("It is no longer pinned".into(), |pin| format!("It is pinned to {pin}")));
    pin.into_iter().chain(given).chain(taken).collect()
}
