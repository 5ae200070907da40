//! WASI has no modes. A program that replaces a file in one step, by renaming a draft over it, would so make
//! a private file public and a script no longer executable. So the host gives the draft that file's mode.

use super::locks::Place;
use crate::state::State;
use cap_primitives::fs::{FollowSymlinks, Permissions, PermissionsExt, set_permissions, stat};
use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::filesystem::types::Descriptor;

const MOST_DRAFTS: usize = 256;
/// Without set-user-ID and the like.
const KEPT_BITS: u32 = 0o777;

/// The files that an instance has made most lately. Any other keeps its own mode when it is moved.
#[derive(Default)]
pub struct Drafts(VecDeque<Place>);

impl Drafts {
    pub fn note(&mut self, place: Place) {
        self.0.push_front(place);
        self.0.truncate(MOST_DRAFTS);
    }
}

/// A file that a draft is about to replace.
pub struct Replaced {
    folder: Arc<File>,
    path: PathBuf,
    mode: u32,
}

impl Replaced {
    pub async fn find(
        state: &mut State,
        (draft_folder, draft): (&Resource<Descriptor>, &str),
        (folder, path): (&Resource<Descriptor>, &str),
    ) -> wasmtime::Result<Option<Self>> {
        let place = Place::of(state.file_of(draft_folder)?, draft);
        if !state.files.as_ref().is_some_and(|files| files.drafts.0.contains(&place)) {
            return Ok(None);
        }
        let (folder, path) = (state.file_of(folder)?.clone(), PathBuf::from(path));
        let look = move || {
            let found = stat(&folder, &path, FollowSymlinks::No).ok().filter(|found| found.is_file())?;
            Some(Self { folder, path, mode: found.permissions().mode() & KEPT_BITS })
        };
        Ok(tokio::task::spawn_blocking(look).await?)
    }

    /// For after the rename, which has shown that the instance may write to the folder.
    pub async fn restore_mode(self) -> io::Result<()> {
        let set = move || set_permissions(&self.folder, &self.path, Permissions::from_mode(self.mode));
        tokio::task::spawn_blocking(set).await?
    }
}
