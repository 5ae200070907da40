//! Pulling a component from an OCI registry, and pushing one.

mod login;
mod push;
mod registry;

pub use push::{Component, World, push};

use super::source::{Fetched, OnDownload, STALL, download};
use crate::crypto::Digest;
use crate::settings::ServerSettings;
use anyhow::{Context, Result, bail, ensure};
use aws_lc_rs::digest::{SHA256, SHA384, SHA512};
use oci_client::Reference;
use oci_client::manifest::{ImageIndexEntry, OciImageManifest, OciManifest};
use registry::{Purpose, Registry};

/// How a component's binary starts; a core module differs in its last two bytes.
const PREAMBLE: &[u8] = b"\0asm\x0d\0\x01\0";
const MOST_LAYERS: usize = 16;
/// Holds the component's Sigstore bundle, since the Wasm layout allows no second layer.
const BUNDLE_ANNOTATION: &str = "toolbay.sigstore.bundle";

/// The source to record is the reference with its manifest's digest, since a tag can move.
pub async fn pull(reference: &Reference, settings: &ServerSettings, on_download: &OnDownload<'_>) -> Result<Fetched> {
    let mut registry = Registry::open(reference, Purpose::Pull, settings, STALL).await?;
    let (mut manifest, manifest_digest) = image_manifest(&mut registry, reference).await?;
    manifest.layers.retain(|layer| !layer.media_type.contains("json") && !layer.media_type.starts_with("text/"));
    manifest.layers.sort_by_key(|layer| !layer.media_type.contains("wasm"));
    for layer in manifest.layers.iter().take(MOST_LAYERS) {
        let blob = registry.blob(layer).await?;
        let bytes = download(layer.size.try_into().ok(), blob.bytes_stream(), settings, on_download).await?;
        ensure!(has_digest(&bytes, &layer.digest), "a layer does not have the digest that its manifest gives");
        if bytes.starts_with(PREAMBLE) {
            let mut fetched = Fetched::component(bytes, pinned(reference, &manifest_digest));
            let bundle = manifest.annotations.as_ref().and_then(|annotations| annotations.get(BUNDLE_ANNOTATION));
            fetched.files.bundle = bundle.map(|bundle| bundle.clone().into());
            return Ok(fetched);
        }
    }
    bail!("none of its layers is a WebAssembly component")
}

fn pinned(reference: &Reference, manifest_digest: &str) -> String {
    let tag = reference.tag().map(|tag| format!(":{tag}")).unwrap_or_default();
    format!("oci://{}/{}{tag}@{manifest_digest}", reference.registry(), reference.repository())
}

/// Returns the manifest that the reference names, by way of an index if there is one, and its digest.
async fn image_manifest(registry: &mut Registry, reference: &Reference) -> Result<(OciImageManifest, String)> {
    let index = match manifest(registry, reference.digest(), reference.tag()).await? {
        (OciManifest::Image(image), digest) => return Ok((image, digest)),
        (OciManifest::ImageIndex(index), _) => index.manifests,
    };
    let is_wasm = |entry: &&ImageIndexEntry| {
        entry.platform.as_ref().is_some_and(|platform| platform.architecture.to_string() == "wasm")
    };
    let entry = index.iter().find(is_wasm).or(index.first()).context("its index is empty")?;
    match manifest(registry, Some(&entry.digest), None).await? {
        (OciManifest::Image(image), digest) => Ok((image, digest)),
        (OciManifest::ImageIndex(_), _) => bail!("its index leads to another index"),
    }
}

async fn manifest(registry: &mut Registry, digest: Option<&str>, tag: Option<&str>) -> Result<(OciManifest, String)> {
    let bytes = registry.manifest(digest.or(tag).unwrap_or("latest")).await?;
    ensure!(
        digest.is_none_or(|digest| has_digest(&bytes, digest)),
        "the manifest does not have the digest that was asked for"
    );
    let manifest = serde_json::from_slice(&bytes).ok().context("the registry did not send an OCI manifest")?;
    Ok((manifest, digest.map_or_else(|| Digest::of(&bytes).to_string(), String::from)))
}

fn has_digest(bytes: &[u8], digest: &str) -> bool {
    let (algorithm, digits) = match digest.split_once(':') {
        Some(("sha256", digits)) => (&SHA256, digits),
        Some(("sha384", digits)) => (&SHA384, digits),
        Some(("sha512", digits)) => (&SHA512, digits),
        _ => return false,
    };
    hex::encode(aws_lc_rs::digest::digest(algorithm, bytes)) == digits
}
