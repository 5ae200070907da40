//! WASI's functions that only read. Each answers from the system's caches if it can, and is otherwise WASI's own.

use super::{Returned, cached};
use crate::state::State;
use std::fs::File;
use std::sync::Arc;
use wasmtime::component::{LinkerInstance, Resource};
use wasmtime_wasi::OpenMode;
use wasmtime_wasi::filesystem::{self, Dir, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, ErrorCode, HostDescriptor, OpenFlags, PathFlags,
};

type Handle = Resource<Descriptor>;

pub fn wrap_reads(types: &mut LinkerInstance<State>) -> wasmtime::Result<()> {
    types.func_wrap_async("[method]descriptor.stat", |mut store, (file,): (Handle,)| {
        Box::new(async move { Ok((stat(store.data_mut(), file).await?,)) })
    })?;
    types.func_wrap_async(
        "[method]descriptor.stat-at",
        |mut store, (folder, follow, path): (Handle, PathFlags, String)| {
            Box::new(async move { Ok((stat_at(store.data_mut(), folder, follow, path).await?,)) })
        },
    )?;
    types.func_wrap_async("[method]descriptor.read", |mut store, (file, length, offset): (Handle, u64, u64)| {
        Box::new(async move { Ok((read(store.data_mut(), file, length, offset).await?,)) })
    })
}

impl State {
    /// Whether the file is on a disk of this machine, and so cannot keep an operation waiting for good.
    pub(super) fn is_local(&self, file: &Arc<File>) -> bool {
        self.files.as_ref().is_some_and(|files| {
            files.mounts.iter().any(|mount| mount.is_local && Arc::ptr_eq(&mount.folder.dir, file))
                || files.opened.iter().any(|opened| opened.is_local && opened.file.as_ptr() == Arc::as_ptr(file))
        })
    }

    pub(super) fn local_folder(&self, folder: &Handle) -> Option<&Dir> {
        match self.table.get(folder) {
            Ok(Descriptor::Dir(folder)) if self.is_local(&folder.dir) => Some(folder),
            _ => None,
        }
    }
}

pub fn open_at_once(
    state: &State,
    folder: &Handle,
    (follow, path): (PathFlags, &str),
    (how, flags): (OpenFlags, DescriptorFlags),
) -> Option<Descriptor> {
    let only_reads = (how & !OpenFlags::DIRECTORY) == OpenFlags::empty()
        && (flags & !DescriptorFlags::READ) == DescriptorFlags::empty();
    let folder = state.local_folder(folder).filter(|_| only_reads)?;
    let follows = follow.contains(PathFlags::SYMLINK_FOLLOW);
    let kind = stat_at_once(state, folder, path, follows)?.ok()?.type_;
    let file = cached::open(&folder.dir, path, follows, kind)?;
    match kind {
        DescriptorType::Directory => Some(Descriptor::Dir(Dir::new(file, folder.perms, OpenMode::READ, false))),
        _ if how.contains(OpenFlags::DIRECTORY) => None,
        _ => Some(Descriptor::File(filesystem::File::new(file, folder.perms, OpenMode::READ, false))),
    }
}

/// On a plugin's own threads, an entry of the folder itself takes one system call in place of three.
fn stat_at_once(state: &State, folder: &Dir, path: &str, follows: bool) -> Option<Result<DescriptorStat, ErrorCode>> {
    if state.is_on_own_threads()
        && let Some(status) = cached::stat_of_entry(&folder.dir, path)
        && !(follows && status.type_ == DescriptorType::SymbolicLink)
    {
        return Some(Ok(status));
    }
    cached::stat_at(&folder.dir, path, follows)
}

async fn stat(state: &mut State, handle: Handle) -> Returned<DescriptorStat> {
    let file = state.file_of(&handle)?;
    if let Some(status) = state.is_local(file).then(|| cached::stat(file)).flatten() {
        return Ok(Ok(status));
    }
    let status = state.filesystem().stat(handle).await;
    state.returned(status)
}

async fn stat_at(state: &mut State, folder: Handle, follow: PathFlags, path: String) -> Returned<DescriptorStat> {
    if let Some(local) = state.local_folder(&folder)
        && let Some(status) = stat_at_once(state, local, &path, follow.contains(PathFlags::SYMLINK_FOLLOW))
    {
        return Ok(status);
    }
    let status = state.filesystem().stat_at(folder, follow, path).await;
    state.returned(status)
}

async fn read(state: &mut State, handle: Handle, length: u64, offset: u64) -> Returned<(Vec<u8>, bool)> {
    if let Descriptor::File(filesystem::File { file, .. }) = state.table.get(&handle)?
        && state.is_local(file)
        && let Some(bytes) = cached::read(file, length, offset)
    {
        let is_at_end = bytes.is_empty();
        return Ok(Ok((bytes, is_at_end)));
    }
    let read = state.filesystem().read(handle, length, offset).await;
    state.returned(read)
}
