//! Checking a plugin's Sigstore bundle against its `signer`. Nothing is fetched for that: a bundle
//! carries its own proof of being in the log.

use crate::crypto::Digest;
use crate::model::Problem;
use crate::settings::Signer;
use crate::text::{decoded, shortened, visible};
use anyhow::{Context, Result, anyhow};
use sigstore_verify::trust_root::{SigstoreInstance, TrustedRoot};
use sigstore_verify::types::{Bundle, DerPublicKey, Sha256Hash};
use sigstore_verify::{Policy, PublicKeyVerificationPolicy, VerificationPolicy};
use std::path::{Path, PathBuf};

/// What follows a file's name in that of its bundle.
pub const SUFFIX: &str = ".sigstore.json";
pub const LARGEST_BUNDLE: crate::settings::Size = crate::settings::Size::mib(1);

/// Where the bundle of this file is.
pub fn bundle_of(file: &Path) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(SUFFIX);
    name.into()
}

/// Fails unless the bundle shows that the signer has signed the file with this digest.
pub fn check(signer: &Signer, digest: Digest, bundle: &[u8]) -> Result<(), Problem> {
    let unusable =
        |error: anyhow::Error| Problem::detailed("its `signer` cannot be used", format!("{error:#}")).passing();
    let root = trusted_root(signer).map_err(unusable)?;
    let policy = policy(signer).map_err(unusable)?;
    // The library's errors have their causes in their own text, so no chain of them is kept.
    let verify = || {
        let bundle =
            Bundle::from_json(&decoded(bundle)?).map_err(|error| anyhow!("its bundle cannot be read: {error}"))?;
        let verdict = sigstore_verify::verify(Sha256Hash::from_hex(&digest.hex())?, &bundle, &*policy, &root);
        verdict.map(drop).map_err(|error| anyhow!("{error}"))
    };
    verify().map_err(|error| {
        Problem::detailed("it is not signed by its `signer`", visible(&shortened(&format!("{error:#}"), 500)))
    })
}

fn read(file: &Path) -> Result<String> {
    Ok(decoded(&std::fs::read(file)?)?.into())
}

fn trusted_root(signer: &Signer) -> Result<TrustedRoot> {
    let Some(file) = &signer.trusted_root else { return Ok(TrustedRoot::from_embedded(SigstoreInstance::PublicGood)?) };
    let root = read(file).and_then(|text| Ok(TrustedRoot::from_json(&text)?));
    root.with_context(|| format!("cannot read the trusted root {}", file.display()))
}

fn policy(signer: &Signer) -> Result<Box<dyn Policy>> {
    let Some(file) = &signer.key else {
        let (identity, issuer) = signer.identity.as_ref().zip(signer.issuer.as_ref()).context("it names nobody")?;
        return Ok(Box::new(VerificationPolicy::new(identity, issuer)));
    };
    let key = read(file).and_then(|text| Ok(DerPublicKey::from_pem(&text)?));
    let key = key.with_context(|| format!("cannot read the key {}", file.display()))?;
    Ok(Box::new(PublicKeyVerificationPolicy::new(key)))
}
