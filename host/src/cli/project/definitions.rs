//! The quick check. An SDK loads the plugin without WebAssembly and writes its definitions as JSON,
//! so that what the host would refuse shows before anything is compiled.

use super::Project;
use crate::cli::terminal;
use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use toolbay_core::catalog::{check, lint};
use toolbay_core::model::{
    AccessRequest, Definition, Manifest, Offer, OptionDefinition, TaskSupport, TemplateDefinition, ToolDefinition,
    WrittenRequest,
};
use toolbay_core::paths::read_optional;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Described {
    tools: Vec<Definition>,
    resources: Vec<Definition>,
    templates: Vec<Definition>,
    prompts: Vec<Definition>,
    options: Vec<OptionDefinition>,
    requests: Vec<WrittenRequest>,
}

impl From<Described> for Manifest {
    fn from(described: Described) -> Self {
        let tool = |definition| ToolDefinition { definition, task: TaskSupport::Never, route: None };
        let template = |definition| TemplateDefinition { definition, listable: false };
        Self {
            offer: Offer {
                tools: described.tools.into_iter().map(tool).collect(),
                resources: described.resources,
                templates: described.templates.into_iter().map(template).collect(),
                prompts: described.prompts,
                skills: Vec::new(),
            },
            options: described.options,
            requests: described.requests.into_iter().map(AccessRequest::from).collect(),
            ..Self::default()
        }
    }
}

/// Where the SDK is to write the definitions. Those of an earlier build are gone.
pub fn fresh_file(project: &Project) -> Result<PathBuf> {
    let file = project.work().join("definitions.json");
    if file.exists() {
        std::fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
    }
    Ok(file)
}

/// An SDK writes no file for a plugin that loads only in its real engine.
pub fn check(project: &Project, file: &Path) -> Result<()> {
    let Some(text) = read_optional(file)? else { return Ok(()) };
    let wrong = |why: String| anyhow!("{} has a wrong definition: {why}", project.name);
    let described: Described = serde_json::from_str(&text).map_err(|error| wrong(error.to_string()))?;
    let manifest = Manifest::from(described);
    check::offer(&manifest.offer).map_err(wrong)?;
    for warning in lint::ungrantable_requests(&manifest) {
        terminal::remark(&format!("warning: {warning}"));
    }
    Ok(())
}
