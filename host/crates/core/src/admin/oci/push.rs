//! Pushing a component, in the CNCF's Wasm OCI Artifact layout.

use super::registry::{Purpose, Registry};
use super::{BUNDLE_ANNOTATION, pinned};
use crate::crypto::Digest;
use crate::settings::ServerSettings;
use anyhow::Result;
use bytes::Bytes;
use oci_client::Reference;
use oci_client::manifest::OCI_IMAGE_MEDIA_TYPE;
use serde::Serialize;
use serde_json::{Value, json};
use std::time::{Duration, SystemTime};

/// A registry says nothing until it has a whole layer.
const LONGEST_UPLOAD: Duration = Duration::from_mins(15);

/// The names of a component's interfaces and functions.
#[derive(Serialize)]
pub struct World {
    pub exports: Vec<String>,
    pub imports: Vec<String>,
}

pub struct Component<'a> {
    pub name: &'a str,
    pub version: Option<&'a str>,
    pub world: World,
    pub bundle: Option<String>,
    pub wasm: Vec<u8>,
}

/// Returns the reference with its manifest's digest.
pub async fn push(reference: &Reference, component: Component<'_>, settings: &ServerSettings) -> Result<String> {
    let mut registry = Registry::open(reference, Purpose::Push, settings, LONGEST_UPLOAD).await?;
    let mut layer = push_blob(&mut registry, "application/wasm", component.wasm.into()).await?;
    layer["annotations"] = json!({ "org.opencontainers.image.title": format!("{}.wasm", component.name) });
    let config = json!({
        "created": humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [layer["digest"]],
        "component": component.world,
    });
    let config = push_blob(&mut registry, "application/vnd.wasm.config.v0+json", config.to_string().into()).await?;

    let mut manifest =
        json!({ "schemaVersion": 2, "mediaType": OCI_IMAGE_MEDIA_TYPE, "config": config, "layers": [layer] });
    if let Some(version) = component.version {
        manifest["annotations"]["org.opencontainers.image.version"] = version.into();
    }
    if let Some(bundle) = component.bundle {
        manifest["annotations"][BUNDLE_ANNOTATION] = bundle.into();
    }
    let manifest = Bytes::from(manifest.to_string());
    let digest = Digest::of(&manifest);
    registry.put_manifest(reference.tag().unwrap_or("latest"), manifest).await?;
    Ok(pinned(reference, &digest.to_string()))
}

/// Returns its descriptor.
async fn push_blob(registry: &mut Registry, media_type: &str, bytes: Bytes) -> Result<Value> {
    let digest = Digest::of(&bytes);
    let descriptor = json!({ "mediaType": media_type, "digest": digest, "size": bytes.len() });
    registry.put_blob(digest, bytes).await?;
    Ok(descriptor)
}
