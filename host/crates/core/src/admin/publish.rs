//! Pushing a component of the folder to an OCI registry.

use super::oci::{self, World};
use super::{Admin, Refusal, Result, editor_for};
use crate::crypto::Digest;
use crate::history::Action;
use crate::kind::read_plugin_file;
use crate::paths::Format;
use crate::signature::{self, LARGEST_BUNDLE};
use crate::text::decoded;
use anyhow::{Context, ensure};
use oci_client::Reference;

impl Admin {
    /// Returns the source from which this very component can be installed. `world_of` reads a component's interfaces.
    pub async fn publish(
        &self,
        name: &str,
        target: &str,
        world_of: fn(&[u8]) -> anyhow::Result<World>,
    ) -> Result<String> {
        let settings = editor_for(&self.paths, name)?.plugin_settings()?;
        let file = self.paths.plugin_file(name);
        if !file.exists() {
            return Err(Refusal::NoFile(file).into());
        }
        let pushed = async {
            let reference = reference_in(target)?;
            ensure!(Format::of(&file) == Format::Component, "only a component can be published, and {name} is none");
            let wasm = self.intake.read(&file)?;
            let digest = Digest::of(&wasm);
            ensure!(
                settings.digest.is_none_or(|pin| pin == digest),
                "its file is not the one that is pinned; review it with `toolbay grant {name}`"
            );
            let artifact = self.intake.inspect(name, &file, &settings).await.context("it does not load")?;
            ensure!(artifact.digest() == digest, "its file changed meanwhile; run the command again");
            let bundle_file = signature::bundle_of(&file);
            let bundle = bundle_file.exists().then(|| read_plugin_file(&bundle_file, LARGEST_BUNDLE));
            let bundle = bundle.transpose().with_context(|| bundle_file.display().to_string())?;
            let component = oci::Component {
                name,
                version: artifact.manifest().version.as_deref(),
                world: world_of(&wasm)?,
                bundle: bundle.as_deref().map(decoded).transpose()?.map(String::from),
                wasm,
            };
            oci::push(&reference, component, &self.server).await
        };
        let source = pushed.await.with_context(|| format!("cannot publish {name}"))?;
        self.record(Action::Publish, name, vec![format!("It is at {source}")]).await;
        Ok(source)
    }
}

fn reference_in(target: &str) -> anyhow::Result<Reference> {
    let example = "such as oci://registry.example.com/team/notes:1.2.0";
    let is_none = || format!("{target} is not a reference {example}");
    let reference: Reference = target.strip_prefix("oci://").with_context(is_none)?.parse().with_context(is_none)?;
    ensure!(reference.digest().is_none(), "the digest follows from what is pushed; give a tag, {example}");
    // A reference with no host means Docker Hub, which nobody should push to by a slip.
    ensure!(target["oci://".len()..].starts_with(reference.registry()), "name the registry's host, {example}");
    Ok(reference)
}
