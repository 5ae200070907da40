//! `toolbay.toml`.

mod applied;
mod approve;
mod auth;
mod calls;
pub mod edit;
mod errors;
mod freshness;
mod grants;
mod net;
mod oauth;
mod origin;
mod plugin;
mod proxy;
mod revealed;
mod secret;
mod server;
mod signer;
mod values;

pub use applied::Applied;
pub use approve::{Approve, Approver};
pub use auth::{AuthSettings, StaticToken};
pub use calls::CallRule;
pub use errors::read_toml;
pub use freshness::Freshness;

pub use net::{Endpoint, NetRule, may_climb, path_matches};
pub use oauth::{Account, OAuth};
pub use origin::Origin;
pub use plugin::{Instances, PluginSettings};
pub use proxy::NoProxy;
pub use revealed::Revealed;
pub use secret::{Delivery, Place, Secret, Sent, is_variable_name};
pub use server::{HistorySettings, ServerSettings, ToolSearch};
pub use signer::Signer;
pub use values::{Rate, SecretSource, Size, Time};

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    version: Option<u32>,
    pub server: ServerSettings,
    pub auth: AuthSettings,
    pub plugin: BTreeMap<String, PluginSettings>,
}

impl Settings {
    /// Reads the file, if there is one.
    pub fn load(file: &Path) -> Result<Self> {
        Self::parse(&crate::paths::read_optional(file)?.unwrap_or_default(), file)
    }

    /// Just `[server]`, for what starts before the host. The host reports a broken file.
    pub fn load_server(file: &Path) -> ServerSettings {
        Self::load(file).unwrap_or_default().server
    }

    pub fn parse(text: &str, file: &Path) -> Result<Self> {
        let mut settings = errors::deserialize(text, file)?;
        let version = settings.version.unwrap_or(VERSION);
        ensure!(
            version == VERSION,
            "{} has version {version}, and this Toolbay reads version {VERSION}",
            file.display()
        );
        let base = file.parent().unwrap_or(file);
        settings.finish(base).map_err(|error| anyhow!("{}: {error}", file.display()))?;
        Ok(settings)
    }

    /// Makes paths absolute, and checks what concerns more than one key.
    fn finish(&mut self, base: &Path) -> Result<()> {
        self.server.finish(base)?;
        self.auth.finish(base)?;
        for (name, plugin) in &mut self.plugin {
            crate::paths::check_plugin_name(name).map_err(anyhow::Error::msg)?;
            plugin.finish(base).map_err(|error| anyhow!("[plugin.{name}]: {error}"))?;
            self.auth.check_unprefixed(plugin.scopes.iter().chain(plugin.tool_scopes.values().flatten()))?;
        }
        Ok(())
    }

    /// These settings with no grant and no static token, and with all that they guard.
    pub fn without_access(&self) -> Self {
        let mut settings = self.clone();
        settings.auth.token.clear();
        for plugin in settings.plugin.values_mut() {
            *plugin = plugin.without_grants();
        }
        settings
    }

    pub fn of(&self, plugin: &str) -> PluginSettings {
        self.plugin.get(plugin).cloned().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_of_the_wrong_kind_is_told_what_is_expected() {
        for (line, advice) in [
            ("timeout = 30", r#"line 2: 30 is not a time such as "500ms""#),
            ("memory = 1.5", "1.5 is not a size"),
            ("rate = '0/s'", r#""0/s" is not a rate"#),
            ("concurrency = 0", "expected a whole number above 0"),
            ("handles = -1", "expected a whole number"),
            ("shutdown_timeout = '1s'", "may belong under [server]"),
        ] {
            let error = Settings::parse(&format!("[plugin.a]\n{line}"), Path::new("t.toml")).unwrap_err().to_string();
            assert!(error.contains(advice), "{error}");
        }
    }

    #[test]
    fn damaged_files_are_read_or_refused_with_the_file_named() {
        let sample = "[server]\nname = 'x'\n[plugin.a]\nread = { '/n' = 'n' }\nnet = ['https://*.a.org:8']\ntimeout = '3s'\nmemory = '1MiB'\nrate = '5/min'\n";
        let file = Path::new("/srv/toolbay.toml");
        assert_eq!(Settings::parse(sample, file).unwrap().plugin["a"].read["/n"], Path::new("/srv/n"));
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let mut text: Vec<char> = sample.chars().collect();
            for _ in 0..rng.usize(1..4) {
                let at = rng.usize(..text.len());
                text[at] = rng.choice(['\'', '[', '\n', '=', '0', '*', '/', 'é', '\u{1b}']).unwrap();
            }
            if let Err(error) = Settings::parse(&text.into_iter().collect::<String>(), file) {
                let message = error.to_string();
                assert!(message.starts_with("/srv/toolbay.toml") && !message.contains('\u{1b}'), "{message}");
            }
        }
    }
}
