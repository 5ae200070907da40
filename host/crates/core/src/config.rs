//! One version of a plugin under one version of its settings.

use crate::crypto::{Digest, sha256, unguessable_id};
use crate::history::History;
use crate::limits::{Account, Limits, MemoryCharge};
use crate::model::{Access, Feature, Limit, Manifest};
use crate::oauth::Logins;
use crate::settings::{Freshness, PluginSettings, ServerSettings};
use std::sync::{Arc, LazyLock};
use tokio_util::sync::CancellationToken;

pub struct PluginConfig {
    pub name: Arc<str>,
    pub digest: Digest,
    pub manifest: Arc<Manifest>,
    /// Its folders have been checked, and are at their real paths.
    pub settings: PluginSettings,
    pub account: Arc<Account>,
    /// Cancelled when the plugin is removed, or loses a grant that these settings have. An update
    /// that takes nothing away leaves it alone, so that running calls finish.
    pub revoked: CancellationToken,
    pub freshness: Arc<Freshness>,
    /// Whether `toolbay dev` serves it, where grants are the author's to write.
    pub is_project: bool,
    /// Absent where no request is sent.
    pub logins: Option<Arc<Logins>>,
    /// Absent where nothing is served.
    pub history: Option<Arc<History>>,
}

impl PluginConfig {
    /// A configuration that belongs to no running host, for reading a manifest or previewing names.
    pub fn detached(name: &str, digest: Digest, manifest: Arc<Manifest>, settings: PluginSettings) -> Self {
        Self {
            name: name.into(),
            digest,
            manifest,
            settings,
            account: Limits::new(Arc::default()).account(name),
            revoked: CancellationToken::new(),
            freshness: Arc::default(),
            is_project: false,
            logins: None,
            history: None,
        }
    }

    pub fn server(&self) -> &ServerSettings {
        &self.account.limits.settings
    }

    /// Adds a line that it has printed or logged to its recent log.
    pub fn keep_output(&self, line: &str) {
        if let Some(history) = &self.history {
            history.add_output(&self.name, line);
        }
    }

    /// What the plugin asks for and has not been granted.
    pub fn ungranted(&self) -> impl Iterator<Item = Access> {
        self.settings.ungranted(&self.manifest)
    }

    /// Whether the catalog follows the definitions that it gives while it runs.
    pub fn is_dynamic(&self) -> bool {
        let is_unpinned_server = self.manifest.kind.is_server() && self.settings.digest.is_none();
        is_unpinned_server || self.settings.allows(Feature::Dynamic)
    }

    /// What the plugin has in place of a secret. It lasts as long as the host, and is worth nothing elsewhere.
    pub fn stand_in(&self, variable: &str) -> String {
        static KEY: LazyLock<String> = LazyLock::new(unguessable_id);
        let value = sha256(format!("{} {} {variable}", *KEY, self.name).as_bytes());
        format!("standin{}", hex::encode(&value[..16]))
    }

    /// The variables that the settings give it. A secret that cannot be read is left out, and `list` says so.
    pub fn variables(&self) -> impl Iterator<Item = (&str, String)> {
        let plain = self.settings.env.iter().map(|(name, value)| (name.as_str(), value.clone()));
        plain.chain(self.settings.secret.iter().filter_map(|secret| {
            let name = secret.variable()?;
            Some((name, if secret.sent().is_some() { self.stand_in(name) } else { secret.read().ok()? }))
        }))
    }

    /// Waits for any edit of the settings to be applied, so that a revoke counts from the moment it is saved.
    pub async fn is_still_granted(&self) -> bool {
        self.freshness.catch_up(&self.name).await;
        !self.revoked.is_cancelled()
    }

    /// Charges the plugin for memory that the host holds on its behalf.
    pub fn charge_memory(&self, bytes: usize) -> Result<MemoryCharge, Limit> {
        let mut charge = MemoryCharge::empty(&self.account);
        charge.grow(bytes, self.settings.total_memory)?;
        Ok(charge)
    }
}
