//! `toolbay dev`.

use super::project::sources::SourceWatch;
use super::project::{Project, work_folder};
use super::{Place, serve};
use anyhow::Result;
use std::path::{Path, PathBuf};
use toolbay_core::paths::{self, Paths, SETTINGS_FILE};

/// Build and serve one project alone, with its own toolbay.toml, and rebuild it on save
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolbay dev hello\n  toolbay dev hello --http 8080")]
pub struct Args {
    /// The project's folder
    #[arg(default_value = ".")]
    path: PathBuf,

    #[command(flatten)]
    serving: serve::Args,
}

impl Args {
    pub fn project(&self) -> &Path {
        &self.path
    }
}

/// A project is served from a folder of its own, whatever `--dir` says.
pub fn redirect(paths: &mut Paths, project: &Path) -> Result<()> {
    let root = paths::absolute(project)?;
    paths.plugins = work_folder(&root).join("dev");
    paths.settings = root.join(SETTINGS_FILE);
    Ok(())
}

/// Builds a project into the folder that [`redirect`] has chosen.
pub async fn build_once(paths: &Paths, project: &Path) -> Result<()> {
    let project = Project::open(project, paths)?;
    let file = paths.plugin_file(&project.name);
    remove_other_builds(&paths.plugins, &file)?;
    build_into(&project, &file).await
}

pub async fn run(place: Place, args: Args) -> Result<()> {
    let project = Project::open(&args.path, &place.paths)?;
    let file = place.paths.plugin_file(&project.name);
    let sources = SourceWatch::new(&project.root)?;
    remove_other_builds(&place.paths.plugins, &file)?;
    // A client gives up on its handshake long before a first build ends.
    let first_build = async move {
        build_or_log(&project, &file).await;
        tokio::spawn(rebuild_on_save(project, file, sources));
    };
    serve::run(place, args.serving, first_build).await
}

/// A build from when the project had another name would be served beside the project's own.
fn remove_other_builds(folder: &Path, own: &Path) -> Result<()> {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let file = entry.path();
        if file != own && file.extension().is_some_and(|extension| extension == "wasm") {
            std::fs::remove_file(file)?;
        }
    }
    Ok(())
}

async fn build_into(project: &Project, file: &Path) -> Result<()> {
    let component = std::fs::read(project.build().await?)?;
    let is_same = std::fs::read(file).is_ok_and(|old| old == component);
    if is_same { Ok(()) } else { paths::write_shared(file, &component) }
}

async fn build_or_log(project: &Project, file: &Path) {
    if let Err(error) = build_into(project, file).await {
        let next = if file.exists() { "the last good build goes on serving" } else { "it is tried again on save" };
        tracing::error!("{error:#}; {next}");
    }
}

async fn rebuild_on_save(project: Project, file: PathBuf, mut sources: SourceWatch) {
    loop {
        sources.saved().await;
        tracing::info!("rebuilding {}", project.name);
        build_or_log(&project, &file).await;
    }
}
