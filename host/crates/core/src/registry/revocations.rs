//! Ending the work of a plugin that has lost a grant or got a new signer, on whichever of its versions that work began.

use crate::config::PluginConfig;
use crate::settings::{PluginSettings, Settings};
use std::sync::{Arc, Weak};

/// Every configuration that is serving or that some call still holds, each with its settings as written.
#[derive(Default)]
pub struct Revocations(Vec<(Weak<PluginConfig>, PluginSettings)>);

impl Revocations {
    pub fn track(&mut self, config: &Arc<PluginConfig>, written: &PluginSettings) {
        self.0.push((Arc::downgrade(config), written.clone()));
    }

    pub fn revoke_what_is_lost(&mut self, settings: &Settings) {
        self.revoke_where(|name, written| {
            let now = settings.of(name);
            !now.grants_all_of(written) || now.has_another_signer_than(written)
        });
    }

    pub fn revoke_where(&mut self, is_lost: impl Fn(&str, &PluginSettings) -> bool) {
        self.0.retain(|(config, written)| {
            let Some(config) = config.upgrade() else { return false };
            if is_lost(&config.name, written) {
                config.revoked.cancel();
            }
            !config.revoked.is_cancelled()
        });
    }
}
