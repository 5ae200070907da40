//! What a server lists in the engine, beside what it lists under Node in the process sandbox.

use super::Job;
use crate::definitions::Listing;
use crate::server::Server;
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use toolbay_core::paths::{self, DraftFolder};
use toolbay_core::settings::PluginSettings;
use toolbay_core::text::{quoted, shortened};

const SHOWN_DIFFERENCES: usize = 10;

/// Returns the remark that says what was compared. The process gets what the engine had, and nothing that is real.
pub async fn with_node(
    server: &Arc<Server>,
    job: &Job,
    stand_ins: BTreeMap<String, String>,
    converted: &Listing,
    settings: &PluginSettings,
) -> Result<String> {
    let mut settings = PluginSettings { env: stand_ins, allow: job.allow.clone(), ..settings.without_grants() };
    if server.upstream.probe_confinement(&server.name, &settings).await.is_err() {
        return Ok("Its lists were not compared with those under Node.js, as no process can be confined here.".into());
    }
    let folders = DraftFolder::within(&std::env::temp_dir()).context("no temporary folder can be made")?;
    for (number, mount) in job.folders.iter().enumerate() {
        let folder = folders.path().join(number.to_string());
        std::fs::create_dir(&folder)?;
        settings.write.insert(mount.clone(), paths::real(&folder));
    }
    let native = match server.list(&settings, Default::default()).await {
        Ok(native) => native,
        Err(failed) => {
            let why = failed.cause.problem.in_lines();
            return Ok(format!("Its lists were not compared with those under Node.js, where {why}"));
        }
    };
    let differences = differences(converted, &native);
    ensure!(
        differences.is_empty(),
        "as a component it lists other words than under Node.js, so it may not work the same; without --sandbox wasm it runs as a confined process. These differ: {}",
        differences[..differences.len().min(SHOWN_DIFFERENCES)].join(", ")
    );
    Ok("It lists the same as under Node.js.".into())
}

fn differences(converted: &Listing, native: &Listing) -> Vec<String> {
    let mut found = Vec::new();
    if converted.instructions != native.instructions {
        found.push("its instructions".into());
    }
    for (noun, ours, theirs) in [
        ("tool", &converted.tools, &native.tools),
        ("prompt", &converted.prompts, &native.prompts),
        ("resource", &converted.resources, &native.resources),
        ("template", &converted.templates, &native.templates),
    ] {
        let keys: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
        let differing = keys.into_iter().filter(|key| ours.get(*key) != theirs.get(*key));
        found.extend(differing.map(|key| format!("the {noun} {}", quoted(&shortened(key, 100)))));
    }
    found
}
