//! The ports on which an operator's console listens, which no plugin may reach.
//!
//! A console is a process of its own, so it tells the hosts through the state: it keeps `consoles/PORT`
//! locked for as long as it runs. A file that is not locked was left by one that was killed.

use crate::paths::create_private;
use anyhow::{Context, Result};
use parking_lot::RwLock;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// A port belongs to the machine, so the hosts that one program embeds all avoid each other's consoles.
static FOLDERS: RwLock<BTreeSet<PathBuf>> = RwLock::new(BTreeSet::new());

fn folder_in(state: &Path) -> PathBuf {
    state.join("consoles")
}

/// Keeps this process's plugins from the consoles that use this state.
pub fn avoid_those_of(state: &Path) {
    FOLDERS.write().insert(folder_in(state));
}

/// Marks a port as a console's, until the file is dropped.
pub fn claim(state: &Path, port: u16) -> Result<File> {
    let folder = folder_in(state);
    create_private(&folder)?;
    let path = folder.join(port.to_string());
    let claim = File::create(&path).and_then(|file| file.lock().map(|()| file));
    claim.with_context(|| format!("cannot keep plugins from the console, as {} cannot be locked", path.display()))
}

/// A mark that cannot be checked counts as a console's.
pub fn is_on(port: u16) -> bool {
    FOLDERS.read().iter().any(|folder| match File::open(folder.join(port.to_string())) {
        Ok(mark) => mark.try_lock_shared().is_err(),
        Err(error) => !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
    })
}
