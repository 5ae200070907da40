//! Making a component of a package from npm.
//!
//! The TypeScript SDK's script bundles the package and starts it in the engine, where it has no file, variable
//! or network of this machine. It tells what the server lists, is given the manifest that follows from that,
//! and writes a snapshot of the engine as a component.

mod comparison;
mod script;

use crate::admin::descriptor_for;
use crate::definitions::{self, Listing};
use crate::files::{Bundle, Descriptor};
use crate::kind::Upstream;
use crate::process::HOME;
use crate::profiles::Profile;
use crate::{packages, requests};
use anyhow::{Context, Result, ensure};
pub use script::NODE_STACK_FLAG;
use script::Script;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toolbay_core::kind::{Conversion, Converted, read_plugin_file};
use toolbay_core::model::{Access, Feature, Manifest};
use toolbay_core::paths::DraftFolder;
use toolbay_core::settings::{PluginSettings, is_variable_name};
use toolbay_core::text::{quoted, shortened, visible};

const SHOWN_SKIPPED: usize = 20;

/// What the script is to start.
#[derive(Serialize)]
struct Job {
    /// The folder that has `node_modules`.
    root: PathBuf,
    package: String,
    /// The program's name in the package's `bin`.
    bin: String,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    /// The variables that get a stand-in.
    secrets: Vec<String>,
    /// The folders that it asks for, which are empty as it starts.
    folders: Vec<String>,
    allow: Vec<Feature>,
    unused: Vec<String>,
    renames_uuids: bool,
    memory: usize,
    client_version: &'static str,
    out: PathBuf,
}

/// What came of starting it.
#[derive(Deserialize)]
struct Started {
    listing: Listing,
    /// The stand-ins that it had, by their variables. They include any that it would not start without.
    secrets: BTreeMap<String, String>,
    remarks: Vec<String>,
}

impl Job {
    fn new(
        descriptor: &Descriptor,
        package: &packages::Installed,
        unused: &[String],
        settings: &PluginSettings,
        out: PathBuf,
    ) -> Self {
        let profile = Profile::of(&descriptor.program());
        let mut job = Self {
            root: package.files.clone(),
            package: descriptor.program().unversioned().text().into(),
            bin: package.launch.program.file_name().unwrap_or_default().to_string_lossy().into(),
            args: descriptor.args.clone(),
            env: profile.variables(HOME).chain(descriptor.env.clone()).collect(),
            secrets: Vec::new(),
            folders: Vec::new(),
            allow: Vec::new(),
            unused: [unused, &profile.unused].concat(),
            renames_uuids: profile.renames_uuids,
            memory: settings.memory.bytes(),
            client_version: env!("CARGO_PKG_VERSION"),
            out,
        };
        for request in requests::of(descriptor) {
            match request.access {
                Access::Secret { stand_in: Some(variable), .. } | Access::Reveal(variable) => {
                    job.secrets.push(variable)
                }
                Access::Read(folder) | Access::Write(folder) => job.folders.push(folder),
                Access::Allow(feature) => job.allow.push(feature),
                _ => {}
            }
        }
        job
    }
}

fn remarks_on_skipped(manifest: &Manifest) -> Vec<String> {
    let shown = manifest.skipped.iter().take(SHOWN_SKIPPED);
    let mut remarks: Vec<_> =
        shown.map(|(key, why)| format!("{} is left out: {}", quoted(key), visible(&shortened(why, 200)))).collect();
    if manifest.skipped.len() > SHOWN_SKIPPED {
        remarks.push(format!("So are {} more.", manifest.skipped.len() - SHOWN_SKIPPED));
    }
    remarks
}

impl Upstream {
    pub(crate) async fn convert_package(
        &self,
        name: &str,
        conversion: &Conversion,
        present: Option<&str>,
        settings: &PluginSettings,
    ) -> Result<Converted> {
        let host = &self.parts.limits.settings;
        let present = present.map(|text| Descriptor::parse(text.as_bytes(), Path::new(name)));
        let present = present
            .transpose()
            .context("the component in the folder has no valid record of its arguments; remove it first")?;
        let mut bundle = Bundle::new(descriptor_for(&conversion.server, present)?);
        ensure!(bundle.descriptor.npm.is_some(), "only a package from npm can become a component");
        self.lock_and_install(name, &mut bundle).await?;
        let package = packages::open(&self.storage(name), &bundle).context("its package was removed meanwhile")?;

        let work = DraftFolder::within(&self.parts.paths.state).context("the state folder cannot be written to")?;
        let out = work.path().join("component.wasm");
        let job = Job::new(&bundle.descriptor, &package, &conversion.unused, settings, out);
        let mut script =
            Script::start(&package.launch.runtime, &conversion.converter, &job.root, host.compile_timeout)?;
        let Started { listing, secrets, mut remarks } = script.ask(&job).await?;

        let found = secrets.keys().filter(|variable| !job.secrets.contains(variable) && is_variable_name(variable));
        bundle.descriptor.secret_env.extend(found.cloned());
        let server = self.server(name, bundle.clone());
        remarks.insert(0, comparison::with_node(&server, &job, secrets, &listing, settings).await?);

        let manifest = tokio::task::block_in_place(|| definitions::manifest(&bundle, Some(&listing)));
        remarks.extend(remarks_on_skipped(&manifest));
        script.ask::<()>(&manifest).await?;
        Ok(Converted {
            program: bundle.descriptor.program(),
            wasm: read_plugin_file(&job.out, host.component_size)?,
            needs: Profile::of(&bundle.descriptor.program()).needs,
            remarks,
        })
    }
}
