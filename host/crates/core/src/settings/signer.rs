//! `signer`: whose Sigstore signature a plugin's file must have.

use super::values::resolve_all;
use anyhow::{Result, ensure};
use serde::Deserialize;
use std::fmt;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signer {
    /// These two are what the signing certificate must say, to the letter.
    pub identity: Option<String>,
    pub issuer: Option<String>,
    /// A public key in PEM, in place of those two.
    pub key: Option<PathBuf>,
    /// That of another Sigstore than the public one, whose root is built in.
    pub trusted_root: Option<PathBuf>,
}

impl Signer {
    pub(super) fn finish(&mut self, base: &Path) -> Result<()> {
        let is_whole =
            matches!((&self.identity, &self.issuer, &self.key), (Some(_), Some(_), None) | (None, None, Some(_)));
        ensure!(is_whole, "`signer` needs either both `identity` and `issuer`, or a `key`");
        resolve_all(base, self.key.iter_mut().chain(&mut self.trusted_root));
        Ok(())
    }

    /// Whoever could change one of these could sign.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.key.iter().chain(&self.trusted_root)
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.identity, &self.issuer, &self.key) {
            (Some(identity), Some(issuer), _) => write!(f, "{identity} at {issuer}"),
            (.., key) => write!(f, "the key {}", key.as_deref().unwrap_or(Path::new("")).display()),
        }
    }
}
