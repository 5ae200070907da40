//! Holding a plugin's file to its `signer`, at every start and not only when the file is new.

use super::Intake;
use crate::crypto::Digest;
use crate::kind::read_plugin_file;
use crate::model::Problem;
use crate::paths::Format;
use crate::settings::PluginSettings;
use crate::signature::{self, LARGEST_BUNDLE};
use std::path::Path;

impl Intake {
    /// Fails if the settings name a signer who has not signed the file with this digest. The bundle beside
    /// `file` may be that of a later version, so one that has passed is kept.
    pub fn check_signer(
        &self,
        name: &str,
        file: &Path,
        digest: Digest,
        settings: &PluginSettings,
    ) -> Result<(), Problem> {
        let Some(signer) = &settings.signer else { return Ok(()) };
        if !Format::of(file).is_whole() {
            return Err(Problem::new("it has a `signer`, and only a component or an OpenAPI document can be signed"));
        }
        let kept = self.accepted.bundle(name, digest);
        if kept.is_some_and(|kept| signature::check(signer, digest, &kept).is_ok()) {
            return Ok(());
        }
        let bundle_file = signature::bundle_of(file);
        let bundle_name = bundle_file.file_name().unwrap_or_default().display();
        if !bundle_file.exists() {
            return Err(Problem::new(format!("it has a `signer`, and there is no {bundle_name} beside its file")));
        }
        if bundle_file.metadata().is_ok_and(|found| found.len() > LARGEST_BUNDLE.bytes() as u64) {
            return Err(Problem::new(format!("{bundle_name} is larger than {LARGEST_BUNDLE}, and so is no bundle")));
        }
        let bundle = read_plugin_file(&bundle_file, LARGEST_BUNDLE)
            .map_err(|why| Problem::detailed(format!("{bundle_name} cannot be used"), why))?;
        signature::check(signer, digest, &bundle)?;
        _ = self.accepted.bundles().keep_copy(name, digest, &bundle);
        Ok(())
    }
}
