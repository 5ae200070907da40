//! Giving a plugin access, and taking it away.

use super::files::write_lock;
use super::review::{Listing, stray_guards};
use super::secrets::{self, TypedSecret};
use super::settle::Settling;
use super::words::{self, Difference};
use super::{Admin, Choices, Operator, Refusal, Result, Review, Warning, editor_for, recording, warnings};
use crate::history::Action;
use crate::model::{Access, AccessRequest, Feature, Manifest};
use crate::paths::Paths;
use crate::registry::mounts;
use crate::settings::edit::{Change, Lock};
use crate::settings::{PluginSettings, Settings};
use anyhow::{Context, ensure};

const GRANT_KEYS: [&str; 10] =
    ["read", "write", "net", "tcp", "private_net", "env", "secret", "allow", "calls", "unconfined"];

/// What a grant would write, for the operator to agree to as a whole. Dropping it changes nothing.
pub struct Proposal {
    pub review: Review,
    /// The plugin's settings as they would be.
    pub settings: PluginSettings,
    pub declined: Vec<Access>,
    pub warnings: Vec<Warning>,
    secrets: Vec<TypedSecret>,
}

impl Proposal {
    pub fn edit(&self) -> Vec<Difference> {
        words::edit_of(&self.review.editor)
    }

    pub fn hide(&mut self, tools: Vec<String>) {
        for value in tools {
            self.review.editor.apply(Change::Add { key: "hide", value });
        }
    }

    pub fn set_timeout(&mut self, seconds: u64) {
        self.review.editor.apply(Change::set("timeout", format!("{seconds}s")));
    }

    /// Whether it is a server that may list other words with these grants than it did for the review.
    pub fn may_list_more(&self) -> bool {
        let before = &self.review.settings;
        let are_grants_same = before.grants_all_of(&self.settings) && self.settings.grants_all_of(before);
        let was_started_as_granted = |listing: &Listing| listing.had_its_grants && are_grants_same;
        self.review.listing.as_ref().is_some_and(|listing| !was_started_as_granted(listing))
    }
}

impl Review {
    /// The manifest, with all else that the operator is to settle among its requests.
    fn all_requests(&self, choices: &Choices) -> Manifest {
        let mut manifest = Manifest::clone(&self.manifest);
        let chosen =
            choices.additions.iter().map(|access| AccessRequest { access: access.clone(), reason: String::new() });
        // An operator who gives a variable a stand-in is not also asked to reveal it.
        let has_stand_in = |name: &String| {
            choices
                .additions
                .iter()
                .any(|access| matches!(access, Access::Secret { stand_in: Some(own), .. } if own == name))
        };
        let is_open = |request: &AccessRequest| !matches!(&request.access, Access::Reveal(name) if has_stand_in(name));
        manifest.requests.retain(is_open);
        let denied = self.denied.iter().filter(|denied| is_open(denied));
        for request in denied.cloned().chain(chosen) {
            if manifest.requests.iter().all(|asked| asked.access != request.access) {
                manifest.requests.push(request);
            }
        }
        manifest
    }
}

impl Admin {
    /// Settles each option and request, by the `choices` or else by asking the `operator`.
    pub fn propose(&self, mut review: Review, choices: &Choices, operator: &mut dyn Operator) -> Result<Proposal> {
        if let Some(pin) = review.awaited_pin
            && !choices.no_pin
        {
            return Err(Refusal::PinNotInstalled { pin }.into());
        }
        // Nobody should answer questions in vain, but what is stray may depend on the answer about `dynamic`.
        let manifest = review.all_requests(choices);
        let denied: Vec<_> = review.denied.iter().map(|request| request.access.clone()).collect();
        if !manifest.requests.iter().any(|request| request.access == Access::Allow(Feature::Dynamic)) {
            check_guards(&review, &review.settings)?;
        }
        let secrets_folder = self.intake.accepted.secrets_folder(&review.name);
        let editor = &mut review.editor;
        let secrets =
            Settling { editor, manifest: &manifest, denied: &denied, choices, operator, secrets_folder }.run()?;
        editor.apply(if choices.no_pin {
            Change::Unset { key: "digest" }
        } else {
            Change::set("digest", review.digest)
        });

        let all = editor.settings()?;
        let settings = all.of(&review.name);
        check_guards(&review, &settings)?;
        self.check_folders(&review, &all)?;
        let mut warnings = warnings::of(&review.name, &review.manifest, &all);
        warnings.extend(self.idle_calls(&settings, &all));
        Ok(Proposal { declined: settings.ungranted(&manifest).collect(), warnings, review, settings, secrets })
    }

    /// Proposes only to pin what was reviewed, with the grants that it has.
    pub fn propose_pin(&self, mut review: Review) -> Result<Proposal> {
        check_guards(&review, &review.settings)?;
        if review.settings.digest.is_some() {
            review.editor.apply(Change::set("digest", review.digest));
        }
        let settings = review.editor.plugin_settings()?;
        Ok(Proposal { review, settings, declined: Vec::new(), warnings: Vec::new(), secrets: Vec::new() })
    }

    /// Writes what was proposed, and makes the reviewed file the accepted version.
    pub async fn grant(&self, mut proposal: Proposal) -> Result<()> {
        let lock = Lock::take(&self.paths.settings).await?;
        self.write(&mut proposal, &lock)?;
        drop(lock);
        let name = &proposal.review.name;
        let mut details = recording::differences(&proposal.review.settings, &proposal.settings);
        details.extend((!proposal.secrets.is_empty()).then(|| "A secret was typed for it".into()));
        self.record(Action::Grant, name, details).await;
        let accepted = self.intake.accept_file(name, &self.paths.plugin_file(name), &proposal.settings).await;
        accepted.map_err(anyhow::Error::from)?;
        self.prune(name);
        Ok(())
    }

    fn write(&self, proposal: &mut Proposal, lock: &Lock) -> anyhow::Result<()> {
        let review = &mut proposal.review;
        review.editor.catch_up(lock)?;
        ensure!(
            self.digest_in_folder(&review.name) == Some(review.found),
            "the file of {} changed meanwhile, so nothing was written; review it again",
            review.name
        );
        // Another plugin may have been granted a folder since the proposal was checked.
        self.check_folders(review, &review.editor.settings()?)?;
        for secret in &proposal.secrets {
            secret.write()?;
        }
        if let Some(listing) = review.listing.as_ref().filter(|_| review.found != review.digest) {
            // Until the pin follows, the old one holds this back, and the accepted version serves.
            write_lock(&self.paths.plugin_file(&review.name), &listing.lock)?;
        }
        if review.settings.digest != proposal.settings.digest {
            self.intake.accepted.note_grants(&review.name, &review.settings);
        }
        review.editor.save(lock)?;
        secrets::delete_unused(&self.paths, &review.name, &review.settings, &proposal.settings);
        Ok(())
    }

    /// Refuses folders that may not be granted, and those that would stop a plugin that serves.
    fn check_folders(&self, review: &Review, all: &Settings) -> anyhow::Result<()> {
        let checker = mounts::Checker::new(&self.paths, all, &[]);
        checker.resolve(&all.of(&review.name))?;
        for (other, settings) in &all.plugin {
            if review.serving.plugins.contains_key(other.as_str()) {
                checker.resolve(settings).with_context(|| format!("this would stop {other}"))?;
            }
        }
        Ok(())
    }

    /// Takes every grant away, and keeps the pin. It needs no `Admin`, so that trouble with the store
    /// or the cache cannot stand in its way, and it reads under the lock, so that no other edit can.
    /// Returns the settings that it had, for `follow_revoke`.
    pub async fn revoke(paths: &Paths, name: &str) -> Result<PluginSettings> {
        let file = paths.plugin_file(name);
        if !editor_for(paths, name)?.has_table() && !file.exists() {
            return Err(Refusal::NoFile(file).into());
        }
        let lock = Lock::take(&paths.settings).await?;
        let mut editor = editor_for(paths, name)?;
        let before = editor.plugin_settings()?;
        // A file that has been lost or emptied must stay so, for a host to notice that.
        if editor.has_table() {
            for key in GRANT_KEYS {
                editor.apply(Change::Unset { key });
            }
            editor.save(&lock)?;
        }
        secrets::delete_all(paths, name, &before);
        Ok(before)
    }

    /// What a revoke needs the store for: its record, and deleting the tokens of a login.
    pub async fn follow_revoke(&self, name: &str, before: &PluginSettings) -> anyhow::Result<()> {
        self.record(Action::Revoke, name, recording::differences(before, &before.without_grants())).await;
        if before.secret.iter().any(|secret| secret.oauth.is_some()) {
            let kept = || format!("its tokens are no longer used, but remain until `toolbay logout {name}`");
            self.logout(name).await.with_context(kept)?;
        }
        Ok(())
    }
}

/// A guard that names nothing leaves open what it was meant for, as after a typo or a rename.
fn check_guards(review: &Review, settings: &PluginSettings) -> Result<(), Refusal> {
    let strays = stray_guards(&review.name, &review.artifact, settings);
    if strays.is_empty() { Ok(()) } else { Err(Refusal::StrayGuards(strays)) }
}
