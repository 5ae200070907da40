//! Opening the granted folders, anew for each instance, so that a folder that is replaced is followed.

use super::cached::{self, Identity};
use super::{OpenFiles, tmp};
use crate::state::State;
use parking_lot::Mutex;
use std::fs::File;
use std::path::PathBuf;
use tmp::Tmp;
use toolbay_core::model::Fault;
use toolbay_core::settings::PluginSettings;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{Descriptor, Dir};
use wasmtime_wasi::{FsPerms, OpenMode};

pub struct Mount {
    pub folder: Dir,
    pub is_local: bool,
}

/// For each of a plugin's folders, what it was when it was last found to be local.
#[derive(Default)]
pub struct KnownFolders(Mutex<Vec<Option<Identity>>>);

/// The path that the plugin sees, the folder, and what it may do there.
fn granted(settings: &PluginSettings) -> impl Iterator<Item = (&String, &PathBuf, FsPerms)> {
    let read = settings.read.iter().map(|(mount, folder)| (mount, folder, FsPerms::ReadOnly));
    read.chain(settings.write.iter().map(|(mount, folder)| (mount, folder, FsPerms::ReadWrite)))
}

impl Mount {
    fn new(folder: File, permissions: FsPerms, is_local: bool) -> Self {
        let mode = if permissions == FsPerms::ReadOnly { OpenMode::READ } else { OpenMode::READ | OpenMode::WRITE };
        Self { folder: Dir::new(folder, permissions, mode, false), is_local }
    }
}

impl KnownFolders {
    fn open_at_once(&self, settings: &PluginSettings) -> Option<Vec<Mount>> {
        let known = self.0.lock().clone();
        let open = |(at, (_, folder, permissions)): (usize, (_, &PathBuf, _))| {
            Some(Mount::new(cached::open_again(folder, (*known.get(at)?)?)?, permissions, true))
        };
        granted(settings).enumerate().map(open).collect()
    }

    fn open_and_wait(&self, settings: &PluginSettings) -> Result<Vec<Mount>, Fault> {
        let mut mounts = Vec::new();
        let mut known = Vec::new();
        for (mount, folder, permissions) in granted(settings) {
            let opened = cap_primitives::fs::open_ambient_dir(folder, cap_primitives::ambient_authority());
            let unopened = |error| format!("the folder that it sees as {mount} cannot be opened: {error}");
            let opened = opened.map_err(|error| Fault::Unavailable(unopened(error)))?;
            let identity = cached::local_identity(&opened);
            mounts.push(Mount::new(opened, permissions, identity.is_some()));
            known.push(identity);
        }
        *self.0.lock() = known;
        Ok(mounts)
    }
}

/// Opening a folder on a dead mount never returns, so that too is left to the plugin's threads.
pub async fn mount(state: &mut State) -> Result<(), Fault> {
    let guest = state.guest().clone();
    let mut files = OpenFiles::new(&guest.config)?;
    files.mounts = match guest.folders.open_at_once(&guest.config.settings) {
        Some(mounts) => mounts,
        None => {
            let opened = tokio::task::spawn_blocking(move || guest.folders.open_and_wait(&guest.config.settings)).await;
            opened.map_err(|error| Fault::Unavailable(error.to_string()))??
        }
    };
    state.files = Some(files);
    Ok(())
}

/// `/tmp` is made here, so that a call that opens no file does not pay for it.
pub async fn list(state: &mut State) -> wasmtime::Result<Vec<(Resource<Descriptor>, String)>> {
    let guest = state.guest().clone();
    let mut listed = Vec::new();
    let mounts = state.files.iter().flat_map(|files| &files.mounts);
    for (mount, (name, ..)) in mounts.zip(granted(&guest.config.settings)) {
        listed.push((state.table.push(Descriptor::Dir(mount.folder.clone()))?, name.clone()));
    }
    let is_granted = listed.iter().any(|(_, mount)| mount.trim_end_matches('/') == tmp::MOUNT);
    if is_granted || !guest.config.manifest.tmp {
        return Ok(listed);
    }
    let files = match &mut state.files {
        Some(files) => files,
        none => none.insert(OpenFiles::new(&guest.config)?),
    };
    let tmp = match &mut files.tmp {
        Some(tmp) => tmp,
        none => none.insert(Tmp::create(guest).await?),
    };
    listed.push((state.table.push(tmp.root())?, tmp::MOUNT.into()));
    Ok(listed)
}
