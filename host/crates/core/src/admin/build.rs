//! Putting a project's new build into the folder, and moving the pin where that needs no review.

use super::review::{preview, stray_guards};
use super::{Admin, Rename, editor_for};
use crate::crypto::Digest;
use crate::model::{Access, Manifest, OptionDefinition};
use crate::paths::{Format, write_shared};
use crate::settings::Origin;
use crate::settings::edit::{Change, Lock};
use anyhow::{Context, Result};
use std::path::Path;

pub struct Build {
    pub digest: Digest,
    pub pin: PinAfterBuild,
    pub has_ungranted_requests: bool,
    /// A build that is held back renames nothing yet.
    pub renames: Vec<Rename>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PinAfterBuild {
    /// There is no pin, or it is of this very build.
    Unaffected,
    Moved,
    HoldsItBack,
}

impl Admin {
    /// `earlier_builds` are the project's own. A pin moves only from one of them, never from a namesake with grants.
    pub async fn add_build(&self, name: &str, component: &Path, earlier_builds: &[Digest]) -> Result<Build> {
        let mut editor = editor_for(&self.paths, name)?;
        self.check_no_rival(name, Format::Component)?;
        let settings = editor.plugin_settings()?;
        let inspected = self.intake.inspect(name, component, &settings).await;
        let built = inspected.with_context(|| format!("{name} was built, but does not load"))?;
        let can_move_from = |pin: Digest| {
            let pinned = self.intake.accepted.record(name).filter(|record| record.digest == pin);
            earlier_builds.contains(&pin)
                && pinned.is_some_and(|pinned| asks_for_nothing_new(&pinned.manifest, built.manifest()))
                && stray_guards(name, &built, &settings).is_empty()
        };
        let pin = match settings.digest.filter(|pin| *pin != built.digest()) {
            None => PinAfterBuild::Unaffected,
            Some(pin) if can_move_from(pin) => PinAfterBuild::Moved,
            Some(_) => PinAfterBuild::HoldsItBack,
        };

        let file = self.paths.plugin_file(name);
        let wasm = std::fs::read(component).with_context(|| format!("cannot read {}", component.display()))?;
        let lock = Lock::take(&self.paths.settings).await?;
        editor.catch_up(&lock)?;
        write_shared(&file, &wasm)?;
        if pin == PinAfterBuild::Moved {
            self.intake.accepted.note_grants(name, &settings);
            editor.apply(Change::set("digest", built.digest()));
            editor.save(&lock)?;
            drop(lock);
            self.intake.accept_file(name, &file, &editor.plugin_settings()?).await?;
        }
        let has_ungranted_requests = settings.ungranted(built.manifest()).next().is_some();
        let renames = match pin {
            PinAfterBuild::HoldsItBack => Vec::new(),
            _ => self.renames_by(preview(name, &built, &settings), &editor.settings()?),
        };
        Ok(Build { digest: built.digest(), pin, has_ungranted_requests, renames })
    }
}

fn asks_for_nothing_new(old: &Manifest, new: &Manifest) -> bool {
    let was_asked = |access: &Access| old.requests.iter().any(|request| request.access == *access);
    // A default can be the URL that a request refers to.
    let needs_review =
        |option: &OptionDefinition| option.required || option.default.as_deref().and_then(Origin::of).is_some();
    let is_unchanged = |option: &OptionDefinition| {
        let earlier = old.options.iter().find(|earlier| earlier.name == option.name);
        earlier.is_some_and(|earlier| earlier.default == option.default && earlier.required == option.required)
    };
    new.requests.iter().all(|request| was_asked(&request.access))
        && new.options.iter().all(|option| !needs_review(option) || is_unchanged(option))
}
