//! The plugins that ship with this program. A release has them built, and any other copy builds each once.

use super::project::{Project, bundle};
use anyhow::{Context, Result, bail, ensure};
use futures_util::future::BoxFuture;
use std::fs::File;
use std::path::Path;
use toolbay_core::admin::{Shipped, Source};
use toolbay_core::paths::{Paths, check_plugin_name, create_private, write_private};
use toolbay_core::text::quoted;

/// Each one's name, and its component if this program was built with that.
const PLUGINS: &[(&str, Option<&[u8]>)] = include!(concat!(env!("OUT_DIR"), "/shipped.rs"));
/// Names a folder with each `NAME.wasm`, for a system's package that keeps them beside the program.
const FOLDER_VARIABLE: &str = "TOOLBAY_SHIPPED";

fn names() -> String {
    PLUGINS.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
}

/// As [`Source::parse`], but the bare name of a plugin that ships means that plugin. A folder may well have such
/// a name, as `docs` does, so only a file comes first.
pub fn parse_source(text: &str, base: &Path) -> Result<Source> {
    if PLUGINS.iter().any(|(name, _)| *name == text) && !base.join(text).is_file() {
        return Ok(Source::Shipped(text.into()));
    }
    match Source::parse(text, base) {
        Err(error) if check_plugin_name(text).is_ok() => bail!("{error:#}\nThese ship with Toolbay: {}", names()),
        parsed => parsed,
    }
}

pub struct ShippedPlugins(pub Paths);

impl Shipped for ShippedPlugins {
    fn component<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Vec<u8>>> {
        Box::pin(async move {
            let known = PLUGINS.iter().find(|(known, _)| *known == name);
            let (_, embedded) =
                known.with_context(|| format!("{} does not ship with Toolbay; these do: {}", quoted(name), names()))?;
            if let Some(folder) = std::env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty()) {
                let file = Path::new(&folder).join(format!("{name}.wasm"));
                return std::fs::read(&file)
                    .with_context(|| format!("cannot read {} ({FOLDER_VARIABLE})", file.display()));
            }
            match embedded {
                Some(component) => Ok(component.to_vec()),
                None => self.built(name).await,
            }
        })
    }
}

impl ShippedPlugins {
    /// All are built in one folder, so that they share their dependencies with each other and with later versions.
    async fn built(&self, name: &str) -> Result<Vec<u8>> {
        let folder = self.0.toolchains().join("shipped");
        create_private(&folder)?;
        let built = folder.join(format!("{name}-{}.wasm", bundle::id_of_all()));
        let _lock = lock(&folder).await?;
        if let Ok(component) = std::fs::read(&built) {
            return Ok(component);
        }
        eprintln!("Building {name} from the sources in this program. That is done once, and can take a few minutes.");
        bundle::write_all(&folder)?;
        let file = Project::open(&folder.join("plugins").join(name), &self.0)?.build().await?;
        let component = std::fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
        ensure!(!component.is_empty(), "{} is empty", file.display());
        remove_builds_of(name, &folder)?;
        write_private(&built, &component).with_context(|| format!("cannot write {}", built.display()))?;
        Ok(component)
    }
}

/// Another version of Toolbay would write other sources into the folder.
async fn lock(folder: &Path) -> Result<File> {
    let path = folder.join("lock");
    let file = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
    if file.try_lock().is_ok() {
        return Ok(file);
    }
    eprintln!("Waiting for another command, which is building a plugin.");
    let locked = tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?;
    locked.with_context(|| format!("cannot lock {}", path.display()))
}

fn remove_builds_of(name: &str, folder: &Path) -> Result<()> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(&format!("{name}-")) {
            std::fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
