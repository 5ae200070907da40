//! Which plugin files there are, and enough about each to tell that it has changed.

use crate::paths::{self, Fingerprint, Format, Paths};
use crate::signature;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

#[derive(Clone, Debug, PartialEq)]
pub struct File {
    pub path: PathBuf,
    pub is_link: bool,
    /// Absent for a link that leads nowhere.
    pub fingerprint: Option<Fingerprint>,
    /// That of a server's lock, if it has one.
    pub lock: Option<Fingerprint>,
    /// That of the Sigstore bundle beside it, if there is one.
    pub bundle: Option<Fingerprint>,
    /// Another file for the same name, for which neither is taken in.
    pub rival: Option<PathBuf>,
}

impl File {
    /// Those of the plugin's files that are symbolic links.
    pub fn links(&self) -> impl Iterator<Item = PathBuf> {
        let lock = Format::lock_of(&self.path).filter(|lock| self.lock.is_some() && lock.is_symlink());
        self.is_link.then(|| self.path.clone()).into_iter().chain(lock)
    }
}

/// The plugin folder, and one for the components that an embedding program adds.
pub struct Folders {
    plugins: PathBuf,
    state: PathBuf,
    added: OnceLock<paths::DraftFolder>,
}

impl Folders {
    pub fn new(paths: &Paths) -> Self {
        Self { plugins: paths.plugins.clone(), state: paths.state.clone(), added: OnceLock::new() }
    }

    /// Made at its first use, and removed with the host.
    pub fn added(&self) -> anyhow::Result<&Path> {
        if let Some(folder) = self.added.get() {
            return Ok(folder.path());
        }
        paths::create_private(&self.state)?;
        let folder = paths::DraftFolder::within(&self.state)?;
        Ok(self.added.get_or_init(|| folder).path())
    }

    /// By the plugin's name. An added file wins over the folder's.
    pub(super) fn scan(&self) -> io::Result<BTreeMap<String, File>> {
        let mut files = scan(&self.plugins)?;
        if let Some(added) = self.added.get() {
            files.extend(scan(added.path())?);
        }
        Ok(files)
    }
}

/// A missing folder is an empty one.
fn scan(folder: &Path) -> io::Result<BTreeMap<String, File>> {
    let mut files = BTreeMap::<String, File>::new();
    let entries = match folder.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(files),
        entries => entries?,
    };
    let mut bundles = Vec::new();
    for entry in entries {
        let entry = entry?;
        let file_name = entry.file_name().to_string_lossy().into_owned();
        if let Some((name, _)) = file_name.strip_suffix(signature::SUFFIX).and_then(Format::split) {
            bundles.push(name.to_owned());
        }
        let Some((name, _)) = Format::split(&file_name) else { continue };
        let path = entry.path();
        let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
        let metadata = if is_link { path.metadata() } else { entry.metadata() };

        let mut file = File {
            fingerprint: metadata.ok().as_ref().map(Fingerprint::of),
            lock: Format::lock_of(&path).and_then(|lock| Fingerprint::of_file(&lock)),
            bundle: None,
            rival: None,
            is_link,
            path,
        };
        // Whichever the system lists first, the outcome is the same.
        if let Some(mut other) = files.remove(name) {
            if other.path < file.path {
                std::mem::swap(&mut file, &mut other);
            }
            file.rival = Some(other.path);
        }
        files.insert(name.into(), file);
    }
    for name in bundles {
        if let Some(file) = files.get_mut(&name) {
            file.bundle = Fingerprint::of_file(&signature::bundle_of(&file.path));
        }
    }
    Ok(files)
}
