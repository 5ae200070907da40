//! Granting just what one denial lacked. It accepts no new file, so it needs no review of one.

use super::words::{self, Difference};
use super::{Admin, Warning, editor_for, recording, warnings};
use crate::crypto::Digest;
use crate::history::Action;
use crate::model::{Access, Manifest};
use crate::settings::edit::{Change, Editor, Lock};
use crate::settings::{CallRule, Endpoint, NetRule, PluginSettings};
use anyhow::{Context, Result, bail, ensure};

/// What would be written. Dropping it changes nothing.
pub struct Remedy {
    pub name: String,
    /// The plugin's settings as they would be.
    pub settings: PluginSettings,
    /// Those that the plugin does not have already.
    pub warnings: Vec<Warning>,
    before: PluginSettings,
    /// The digest of the folder's file when this was proposed.
    found: Option<Digest>,
    editor: Editor,
}

impl Remedy {
    pub fn edit(&self) -> Vec<Difference> {
        words::edit_of(&self.editor)
    }
}

/// A plugin chooses what it tries, so neither a name with a `*` in it nor the path `/`, which in a rule
/// stands for every path, may become a grant of many.
fn narrow_change(access: &Access) -> Result<Change> {
    let (key, value) = match access {
        Access::Net(text) => {
            let rule = NetRule::try_from(text.clone()).map_err(anyhow::Error::msg)?;
            let is_narrow = !text.contains('*') && rule.origin.is_exact() && (rule.is_whole() || rule.has_path());
            ensure!(is_narrow, "{rule} would allow more than was denied; review the plugin to grant that");
            ("net", rule.to_string())
        }
        Access::Tcp(text) => ("tcp", Endpoint::try_from(text.clone()).map_err(anyhow::Error::msg)?.to_string()),
        Access::Calls(text) => {
            let rule = CallRule::try_from(text.clone()).map_err(anyhow::Error::msg)?;
            ensure!(text.contains('.'), "{rule} would allow more than was denied; review the plugin to grant that");
            ("calls", rule.to_string())
        }
        Access::Allow(feature) => ("allow", feature.to_string()),
        _ => bail!("this needs a value; review the plugin to give it one"),
    };
    Ok(Change::Add { key, value })
}

impl Admin {
    /// `digest` is that of the version that was denied.
    pub fn propose_remedy(&self, name: &str, digest: Digest, access: &Access) -> Result<Remedy> {
        let mut editor = editor_for(&self.paths, name)?;
        let before = editor.plugin_settings()?;
        let found = self.digest_in_folder(name);
        let accepted = self.intake.accepted.record(name).filter(|record| record.digest == digest);
        let accepted = accepted.filter(|_| before.digest.is_none_or(|pin| pin == digest));
        let accepted = accepted.with_context(|| {
            format!("{name} has been replaced or removed since that call; if it is denied again, allow that call")
        })?;
        ensure!(!self.is_granted(access, &accepted.manifest, &before), "{name} may {access} already; call it again");
        let known_warnings = warnings::of(name, &accepted.manifest, &editor.settings()?);
        editor.apply(narrow_change(access)?);
        // Grants without a pin are the operator's own choice, which stands.
        if !before.has_grants() {
            editor.apply(Change::set("digest", digest));
        }
        let all = editor.settings()?;
        let mut warnings = warnings::of(name, &accepted.manifest, &all);
        warnings.retain(|warning| !known_warnings.contains(warning));
        Ok(Remedy { name: name.into(), settings: all.of(name), warnings, before, found, editor })
    }

    /// A part of a request answers it, but only the very tool that was denied cures that denial.
    fn is_granted(&self, denied: &Access, manifest: &Manifest, settings: &PluginSettings) -> bool {
        let Access::Calls(text) = denied else { return settings.satisfies(manifest, denied) };
        let Ok(rule) = CallRule::try_from(text.clone()) else { return false };
        // With a dot in a plugin's name, the denial can be read in two ways.
        let plugins = self.paths.plugin_names();
        let tools: Vec<_> = plugins.iter().filter_map(|plugin| Some((plugin, rule.tool_of(plugin)?))).collect();
        !tools.is_empty() && tools.iter().all(|(plugin, tool)| settings.may_call(plugin, tool))
    }

    pub async fn grant_remedy(&self, mut remedy: Remedy) -> Result<()> {
        let lock = Lock::take(&self.paths.settings).await?;
        let name = &remedy.name;
        ensure!(
            self.digest_in_folder(name) == remedy.found,
            "the file of {name} changed meanwhile, so nothing was written"
        );
        remedy.editor.save(&lock)?;
        drop(lock);
        self.record(Action::Grant, name, recording::differences(&remedy.before, &remedy.settings)).await;
        Ok(())
    }
}
