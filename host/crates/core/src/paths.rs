//! Where Toolbay keeps things, and how it writes there.

mod drafts;
mod fingerprint;
mod format;
mod private;
mod tree;

pub use drafts::{DraftFolder, draft_of, sweep_drafts};
pub use fingerprint::Fingerprint;
pub use format::Format;
pub use private::{create_private, is_own_file};
pub use tree::remove_tree;

use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub const SETTINGS_FILE: &str = "toolbay.toml";

/// The folders of one server. All are absolute.
#[derive(Clone, Debug)]
pub struct Paths {
    pub plugins: PathBuf,
    pub settings: PathBuf,
    pub cache: PathBuf,
    pub state: PathBuf,
    pub store_files: StoreFiles,
}

/// The files with which the host connects to its database.
#[derive(Clone, Debug, Default)]
pub struct StoreFiles {
    pub secrets: Vec<PathBuf>,
    pub certificates: Vec<PathBuf>,
}

impl Paths {
    pub fn new(plugins: Option<&Path>, home: Option<&Path>) -> Result<Self> {
        let from_env = std::env::var_os("TOOLBAY_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let (data, cache) = match home.or(from_env.as_deref()).map(absolute).transpose()? {
            Some(home) => (home.clone(), home.join("cache")),
            None => {
                let usual = dirs::data_local_dir().zip(dirs::cache_dir());
                let (data, cache) = usual.context("this user has no home folder; set TOOLBAY_HOME")?;
                (data.join("toolbay"), cache.join("toolbay").join("cache"))
            }
        };
        let plugins = plugins.map_or_else(|| Ok(data.join("plugins")), absolute)?;
        Ok(Self {
            settings: plugins.join(SETTINGS_FILE),
            plugins,
            cache,
            state: data.join("state"),
            store_files: StoreFiles::default(),
        })
    }

    /// Where the compilers of projects are installed, once for all of them.
    pub fn toolchains(&self) -> PathBuf {
        self.cache.join("toolchains")
    }

    /// Under `toolbay dev`, the settings are the project's, which `toolbay grant` does not write.
    pub fn is_project(&self) -> bool {
        self.settings.parent() != Some(&self.plugins)
    }

    /// The file that a plugin has, or else the one that it would have as a component.
    pub fn plugin_file(&self, name: &str) -> PathBuf {
        let mut files = Format::ALL.into_iter().map(|format| self.plugin_file_as(name, format));
        files
            .find(|file| file.symlink_metadata().is_ok())
            .unwrap_or_else(|| self.plugin_file_as(name, Format::Component))
    }

    /// The plugins that have a file in the folder, whether or not it loads.
    pub fn plugin_names(&self) -> BTreeSet<String> {
        let files = self.plugins.read_dir().into_iter().flatten().flatten();
        files.filter_map(|file| Format::split(file.file_name().to_str()?).map(|(name, _)| name.to_owned())).collect()
    }

    pub fn plugin_file_as(&self, name: &str, format: Format) -> PathBuf {
        self.plugins.join(format!("{name}{}", format.suffix()))
    }
}

/// Expands `~`, and takes what is still relative from `base`.
pub fn resolve(base: &Path, path: &Path) -> PathBuf {
    let home = dirs::home_dir().zip(path.strip_prefix("~").ok());
    home.map_or_else(|| base.join(path), |(home, rest)| home.join(rest)).components().collect()
}

pub fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(resolve(Path::new(""), path).join("."))
        .map(|path| path.components().collect())
        .with_context(|| format!("cannot find {}", path.display()))
}

/// An absolute path with no link and no `..` in it, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    let resolved = |existing: &Path| Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?));
    path.ancestors().find_map(resolved).map_or_else(|| path.into(), |real| real.components().collect())
}

/// A plugin's name becomes a file's name, a settings key and part of tools' names.
pub fn check_plugin_name(name: &str) -> Result<(), String> {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
    if plain && name.len() <= 64 && name.starts_with(|first: char| first.is_ascii_alphanumeric()) {
        return Ok(());
    }
    let name = crate::text::quoted(name);
    Err(format!(
        "{name} cannot be a plugin's name: use up to 64 letters, digits, `_`, `-` and `.`, starting with a letter or digit"
    ))
}

/// Replaces a file in one step, readable by this user alone.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = draft_of(path)?;
    draft.write_all(bytes)?;
    draft.as_file().sync_data()?;
    draft.persist(path).map(drop).map_err(|error| error.error)
}

/// Replaces one of the user's own files in one step, keeping its permissions.
pub fn write_shared(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        let mut draft = draft_of(path)?;
        draft.write_all(bytes)?;
        match path.metadata() {
            Ok(old) => draft.as_file().set_permissions(old.permissions())?,
            #[cfg(unix)]
            Err(_) => draft.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?,
            #[cfg(not(unix))]
            Err(_) => {}
        }
        draft.as_file().sync_data()?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// A file's text, or `None` if there is no such file.
pub fn read_optional(path: &Path) -> Result<Option<String>> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => text.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}
