//! Bringing a plugin's file into the folder from its source.

use super::files::write_lock;
use super::review::{preview, stray_guards};
use super::source::Fetched;
use super::{Admin, OnDownload, Refusal, Rename, Result, Source, StateChoice, editor_for};
use crate::crypto::Digest;
use crate::history::Action;
use crate::kind::{Artifact, InstanceNeeds, Rebuilt, read_plugin_file};
use crate::model::{BASE_URL, Problem};
use crate::paths::Format;
use crate::settings::edit::{Change, Editor, Lock};
use crate::settings::{PluginSettings, Settings};
use crate::signature::{self, LARGEST_BUNDLE};
use anyhow::{Context, bail, ensure};

use std::collections::BTreeSet;
use std::sync::Arc;

pub struct Install {
    pub name: String,
    pub source: Source,
    /// Refuses any component that does not have this digest.
    pub digest: Option<Digest>,
    /// What becomes of the state under this name, where that was said beforehand.
    pub state: Option<StateChoice>,
}

pub struct Installed {
    pub digest: Digest,
    pub standing: Standing,
    /// Why a server did not start, which its grants may cure.
    pub failure: Option<Problem>,
    /// Those needs of a converted server that this has written to the settings.
    pub needs_met: InstanceNeeds,
    /// What a conversion has to say.
    pub remarks: Vec<String>,
    /// A version that is held back renames nothing yet.
    pub renames: Vec<Rename>,
}

/// What a file that was just installed may do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Serving,
    /// It serves with no grants, and asks for some.
    Ungranted,
    /// It waits for a review, as the name's grants were given to other code.
    HeldForGrants,
    /// It waits for a review, as it is an update that lacks a name in `hide`, `tool_scopes` or `approve`.
    HeldForGuards,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reproduced {
    AlreadyThere,
    Installed(Digest),
    /// A descriptor that was changed by hand is locked now, and waits for a review.
    HeldBack,
}

/// A pin that holds back every file, since no component is empty.
pub(super) fn pin_of_nothing() -> Digest {
    Digest::of(b"")
}

/// Returns the needs that it has met. A key that the operator has written stays.
fn meet(needs: InstanceNeeds, editor: &mut Editor) -> InstanceNeeds {
    let reused = needs.reused && !editor.has_key("instances");
    let serial = needs.serial && !editor.has_key("concurrency");
    if reused {
        editor.apply(Change::set("instances", "reused"));
    }
    if serial {
        editor.apply(Change::SetNumber { key: "concurrency", value: 1 });
    }
    InstanceNeeds { reused, serial }
}

impl Admin {
    /// Installs a plugin and grants it nothing. `ask` is called if it would get another plugin's state.
    pub async fn install(
        &self,
        install: &Install,
        on_download: &OnDownload<'_>,
        ask: impl FnOnce() -> anyhow::Result<Option<StateChoice>>,
    ) -> Result<Installed> {
        let editor = editor_for(&self.paths, &install.name)?;
        self.check_no_rival(&install.name, install.source.format())?;
        let installed = self.fetch_and_write(install, editor, on_download, ask).await;
        self.prune(&install.name);
        installed
    }

    async fn fetch_and_write(
        &self,
        install: &Install,
        mut editor: Editor,
        on_download: &OnDownload<'_>,
        ask: impl FnOnce() -> anyhow::Result<Option<StateChoice>>,
    ) -> Result<Installed> {
        let name = install.name.as_str();

        let before = editor.plugin_settings()?;
        let (fetched, artifact) = self.fetch(name, &install.source, install.digest, &before, on_download).await?;
        let file = self.file_for(name, fetched.files.format);
        let digest = artifact.digest();
        let present = self.digest_in_folder(name);

        let is_update = present == Some(digest) || present.is_some() && self.came_from(&before, &install.source);
        let state = match install.state {
            Some(choice) => choice,
            None if is_update || !self.has_state(name).await? => StateChoice::Keep,
            None => ask()?.ok_or(Refusal::UndecidedState)?,
        };

        let old_pin = before.digest.or(present).unwrap_or_else(pin_of_nothing);
        let standing = if old_pin != digest && before.has_grants() {
            Standing::HeldForGrants
        } else if old_pin != digest && present.is_some() && !stray_guards(name, &artifact, &before).is_empty() {
            Standing::HeldForGuards
        } else if before.has_grants() || artifact.manifest().requests.is_empty() && fetched.failure.is_none() {
            Standing::Serving
        } else {
            Standing::Ungranted
        };
        let is_held = matches!(standing, Standing::HeldForGrants | Standing::HeldForGuards);
        let pin = if is_held { old_pin } else { digest };
        if present == Some(pin) {
            // With a copy kept, the old plugin serves on whichever of the next steps is the last.
            _ = self.intake.accept_file(name, &file, &before).await;
        }

        // A URL's query may hold a key, and the history outlasts the plugin.
        let summary = format!("{digest}, from {}", fetched.source.split('?').next().unwrap_or_default());
        editor.apply(if install.source.can_be_recorded() {
            Change::set("source", fetched.source)
        } else {
            Change::Unset { key: "source" }
        });
        if let Some(url) =
            install.source.server_of(artifact.manifest()).filter(|_| !before.options.contains_key(BASE_URL))
        {
            editor.apply(Change::set_entry("options", BASE_URL, url.as_str().trim_end_matches('/')));
        }
        // An update leaves those settings as the operator has them.
        let needs = if before.source.is_none() { fetched.needs } else { InstanceNeeds::default() };
        let needs_met = meet(needs, &mut editor);
        // A pin covers a server's definitions, so one that has listed none gets its first from `grant`.
        if is_held || before.digest.is_some() || !artifact.manifest().unlisted {
            editor.apply(Change::set("digest", pin));
        }
        let lock = Lock::take(&self.paths.settings).await?;
        editor.catch_up(&lock)?;
        if state == StateChoice::Delete {
            self.delete_state(name).await?;
        }
        if is_held || before.has_grants() {
            // The pin goes first, so that no other file is ever served under these settings.
            editor.save(&lock)?;
            fetched.files.write(&file)?;
        } else {
            // The file goes first, so that the old version serves until the new one can.
            fetched.files.write(&file)?;
            editor.save(&lock)?;
        }
        drop(lock);
        let held = is_held.then(|| "It is held back until it is reviewed".into());
        let deleted = (state == StateChoice::Delete).then(|| "The state under its name is deleted".into());
        self.record(Action::Install, name, [summary].into_iter().chain(deleted).chain(held).collect()).await;
        let mut renames = Vec::new();
        if !is_held {
            let settings = editor.plugin_settings()?;
            self.intake.accept_file(name, &file, &settings).await.map_err(anyhow::Error::from)?;
            renames = self.renames_by(preview(name, &artifact, &settings), &editor.settings()?);
        }
        Ok(Installed { digest, standing, failure: fetched.failure, needs_met, remarks: fetched.remarks, renames })
    }

    /// Makes a plugin's file the one that the settings pin, from the `source` that they record.
    pub async fn reproduce(&self, name: &str, on_download: &OnDownload<'_>) -> anyhow::Result<Reproduced> {
        let mut editor = editor_for(&self.paths, name)?;
        let settings = editor.plugin_settings()?;
        let file = self.paths.plugin_file(name);
        if !Format::of(&file).is_whole() {
            let rebuilt = self.rebuild(name, editor).await;
            self.prune(name);
            return rebuilt;
        }
        let pin = settings.digest.context("it is not pinned")?;
        if self.digest_in_folder(name) == Some(pin) && self.intake.check_signer(name, &file, pin, &settings).is_ok() {
            return Ok(Reproduced::AlreadyThere);
        }
        let source = settings.source.as_ref().context("it is pinned but has no `source`")?;
        let source = Source::recorded(source, &self.paths)?;
        if let Source::Converted(conversion) = &source {
            let program = &conversion.server.program;
            bail!(
                "the folder lacks the {name}.wasm that is pinned, and no two conversions give the same file; restore it, or run `toolbay install {program} --sandbox wasm --name {name}` with its arguments"
            );
        }
        ensure!(
            source.format().is_whole(),
            "the folder lacks {name}.mcp.toml and {name}.mcp.lock, which say exactly what is pinned; restore them, or run `toolbay install {source} --name {name}`"
        );
        let (fetched, _) = self.fetch(name, &source, Some(pin), &settings, on_download).await?;
        // A plugin that was removed during the download must not come back without its settings.
        let lock = Lock::take(&self.paths.settings).await?;
        editor.catch_up(&lock)?;
        fetched.files.write(&self.file_for(name, fetched.files.format))?;
        Ok(Reproduced::Installed(pin))
    }

    /// Fetches the package of a server whose descriptor is in the folder, and locks it if it has no lock.
    async fn rebuild(&self, name: &str, mut editor: Editor) -> anyhow::Result<Reproduced> {
        let file = self.paths.plugin_file_as(name, Format::Server);
        let before = Digest::of(&self.intake.read(&file)?);
        let had_lock = Format::lock_of(&file).is_some_and(|lock| lock.exists());
        let rebuilt = self.servers.rebuild(name, &file).await?;
        if let Rebuilt::Locked(text) = &rebuilt {
            let lock = Lock::take(&self.paths.settings).await?;
            editor.catch_up(&lock)?;
            ensure!(self.digest_in_folder(name) == Some(before), "its files changed meanwhile; run the command again");
            write_lock(&file, text)?;
        }
        let digest = Digest::of(&self.intake.read(&file)?);
        let is_as_pinned = editor.plugin_settings()?.digest.is_none_or(|pin| pin == digest);
        if !is_as_pinned && had_lock && matches!(rebuilt, Rebuilt::Locked(_)) {
            return Ok(Reproduced::HeldBack);
        }
        ensure!(
            is_as_pinned,
            "its files are not those that are pinned, so it is held back; review it with `toolbay grant {name}`"
        );
        Ok(if matches!(rebuilt, Rebuilt::AlreadyThere) {
            Reproduced::AlreadyThere
        } else {
            Reproduced::Installed(digest)
        })
    }

    /// The plugins that `reproduce` is for: those that are pinned, and every server.
    pub fn reproducible(&self) -> anyhow::Result<BTreeSet<String>> {
        let pinned =
            Settings::load(&self.paths.settings)?.plugin.into_iter().filter(|(_, plugin)| plugin.digest.is_some());
        let files = self.paths.plugins.read_dir().into_iter().flatten().flatten();
        let servers = files.filter_map(|file| {
            Format::split(file.file_name().to_str()?)
                .filter(|(_, format)| !format.is_whole())
                .map(|(name, _)| name.to_owned())
        });
        Ok(pinned.map(|(name, _)| name).chain(servers).collect())
    }

    /// Fetches a plugin, and sees that it loads.
    async fn fetch(
        &self,
        name: &str,
        source: &Source,
        expected: Option<Digest>,
        settings: &PluginSettings,
        on_download: &OnDownload<'_>,
    ) -> anyhow::Result<(Fetched, Arc<dyn Artifact>)> {
        let is_signable = source.server().is_none();
        ensure!(
            is_signable || settings.signer.is_none(),
            "{name} has a `signer`, and a server's package has no bundle"
        );
        let fetched = self.fetch_files(name, source, settings, on_download).await;
        let mut fetched = fetched.with_context(|| match source {
            Source::Converted(conversion) => format!("cannot convert {}", conversion.server.program),
            Source::Server(_) => format!("cannot install {source}"),
            Source::Shipped(name) => format!("cannot install {name}"),
            _ => format!("cannot fetch {source}"),
        })?;
        let check = |digest: Digest| match expected {
            Some(expected) if digest != expected && matches!(source, Source::Shipped(_)) => bail!(
                "{source} has the digest {digest} in this copy of Toolbay, not {expected}; `toolbay install {source} --name {name}` takes it"
            ),
            Some(expected) if digest != expected => bail!("{source} has the digest {digest}, not {expected}"),
            _ => Ok(()),
        };
        // A component that is not the one that was asked for is not even compiled.
        if source.format().is_whole() {
            check(Digest::of(&fetched.files.bytes))?;
        }
        // Where the source has no bundle, the operator may have put one into the folder.
        if fetched.files.bundle.is_none() && settings.signer.is_some() {
            let in_folder = signature::bundle_of(&self.file_for(name, fetched.files.format));
            fetched.files.bundle = read_plugin_file(&in_folder, LARGEST_BUNDLE).ok();
        }
        let inspected = self.inspect_draft(name, &fetched.files, settings).await;
        let artifact = inspected.with_context(|| format!("{source} does not load"))?;
        check(artifact.digest())?;
        Ok((fetched, artifact))
    }

    /// Whether the settings record some version of this source.
    pub(super) fn came_from(&self, settings: &PluginSettings, source: &Source) -> bool {
        let recorded = settings.source.as_ref().and_then(|text| Source::recorded(text, &self.paths).ok());
        recorded.is_some_and(|recorded| recorded.without_version() == source.without_version())
    }
}
