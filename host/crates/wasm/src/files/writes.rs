//! WASI's functions that can take room on a disk. Within `/tmp` each is charged first. Elsewhere they
//! are WASI's own, but for streams, the mode of a replaced file, and the folders that are SQLite's locks.

use super::{Returned, locks, streams};
use crate::state::State;
use toolbay_core::model::Denial;
use wasmtime::component::{LinkerInstance, Resource};
use wasmtime_wasi::filesystem::WasiFilesystemView;
use wasmtime_wasi::p2::bindings::filesystem::types::{Descriptor, ErrorCode, HostDescriptor, PathFlags};

type Handle = Resource<Descriptor>;

pub fn wrap_writes(types: &mut LinkerInstance<State>) -> wasmtime::Result<()> {
    types.func_wrap("[method]descriptor.write-via-stream", |mut store, (file, offset): (Handle, u64)| {
        Ok((streams::open(store.data_mut(), file, Some(offset))?,))
    })?;
    types.func_wrap("[method]descriptor.append-via-stream", |mut store, (file,): (Handle,)| {
        Ok((streams::open(store.data_mut(), file, None)?,))
    })?;
    types.func_wrap_async("[method]descriptor.write", |mut store, (file, bytes, offset): (Handle, Vec<u8>, u64)| {
        Box::new(async move { Ok((write(store.data_mut(), file, bytes, offset).await?,)) })
    })?;
    types.func_wrap_async("[method]descriptor.set-size", |mut store, (file, size): (Handle, u64)| {
        Box::new(async move { Ok((set_size(store.data_mut(), file, size).await?,)) })
    })?;
    types.func_wrap_async(
        "[method]descriptor.create-directory-at",
        |mut store, (folder, path): (Handle, String)| {
            Box::new(async move { Ok((make_folder(store.data_mut(), folder, path).await?,)) })
        },
    )?;
    types.func_wrap_async(
        "[method]descriptor.remove-directory-at",
        |mut store, (folder, path): (Handle, String)| {
            Box::new(async move { Ok((remove_folder(store.data_mut(), folder, path).await?,)) })
        },
    )?;
    types.func_wrap_async(
        "[method]descriptor.symlink-at",
        |mut store, (folder, to, path): (Handle, String, String)| {
            Box::new(async move { Ok((make_symlink(store.data_mut(), folder, to, path).await?,)) })
        },
    )?;
    types.func_wrap_async("[method]descriptor.rename-at", |mut store, parameters: RenameAt| {
        Box::new(async move { Ok((rename(store.data_mut(), parameters).await?,)) })
    })?;
    types.func_wrap_async("[method]descriptor.link-at", |mut store, parameters: LinkAt| {
        Box::new(async move { Ok((make_link(store.data_mut(), parameters).await?,)) })
    })
}

/// For a write that the guest waits for, during which nothing measures the folder.
fn has_room_to_write(state: &State, file: &Handle, count: u64, end: u64) -> wasmtime::Result<bool> {
    let Some(tmp) = state.tmp_around(file)? else { return Ok(true) };
    let has_room = tmp.make_room_to_write(state.file_of(file)?, count, end).is_some();
    if !has_room {
        state.deny(Denial::TmpSize);
    }
    Ok(has_room)
}

async fn write(state: &mut State, file: Handle, bytes: Vec<u8>, offset: u64) -> Returned<u64> {
    let count = bytes.len() as u64;
    if !has_room_to_write(state, &file, count, offset.saturating_add(count))? {
        return Ok(Err(ErrorCode::InsufficientSpace));
    }
    let written = state.filesystem().write(file, bytes, offset).await;
    state.returned(written)
}

async fn set_size(state: &mut State, file: Handle, size: u64) -> Returned<()> {
    if !has_room_to_write(state, &file, 0, size)? {
        return Ok(Err(ErrorCode::InsufficientSpace));
    }
    let resized = state.filesystem().set_size(file, size).await;
    state.returned(resized)
}

async fn make_folder(state: &mut State, folder: Handle, path: String) -> Returned<()> {
    if let Some(outcome) = locks::take(state, &folder, &path).await? {
        return Ok(outcome);
    }
    if !state.has_room_for_entry(&folder)? {
        return Ok(Err(ErrorCode::InsufficientSpace));
    }
    let made = state.filesystem().create_directory_at(folder, path).await;
    state.returned(made)
}

async fn remove_folder(state: &mut State, folder: Handle, path: String) -> Returned<()> {
    if locks::release(state, &folder, &path).await? {
        return Ok(Ok(()));
    }
    let removed = state.filesystem().remove_directory_at(folder, path).await;
    state.returned(removed)
}

async fn make_symlink(state: &mut State, folder: Handle, to: String, path: String) -> Returned<()> {
    if !state.has_room_for_entry(&folder)? {
        return Ok(Err(ErrorCode::InsufficientSpace));
    }
    let made = state.filesystem().symlink_at(folder, to, path).await;
    state.returned(made)
}

/// `/tmp` is a file system of its own, wherever it is on disk. What was moved into it would not be charged.
fn crosses_tmp(state: &State, from: &Handle, to: &Handle) -> wasmtime::Result<bool> {
    Ok(state.tmp_around(from)?.is_some() != state.tmp_around(to)?.is_some())
}

type RenameAt = (Handle, String, Handle, String);

async fn rename(state: &mut State, (old_folder, old_path, folder, path): RenameAt) -> Returned<()> {
    if crosses_tmp(state, &old_folder, &folder)? {
        return Ok(Err(ErrorCode::CrossDevice));
    }
    #[cfg(unix)]
    let replaced = super::modes::Replaced::find(state, (&old_folder, &old_path), (&folder, &path)).await?;
    let renamed = state.filesystem().rename_at(old_folder, old_path, folder, path).await;
    #[cfg(unix)]
    if let Some(replaced) = replaced.filter(|_| renamed.is_ok()) {
        // The file is in its place, also on a file system that has no modes.
        _ = replaced.restore_mode().await;
    }
    state.returned(renamed)
}

type LinkAt = (Handle, PathFlags, String, Handle, String);

async fn make_link(state: &mut State, (old_folder, follow, old_path, folder, path): LinkAt) -> Returned<()> {
    if crosses_tmp(state, &old_folder, &folder)? {
        return Ok(Err(ErrorCode::CrossDevice));
    }
    if !state.has_room_for_entry(&folder)? {
        return Ok(Err(ErrorCode::InsufficientSpace));
    }
    let made = state.filesystem().link_at(old_folder, follow, old_path, folder, path).await;
    state.returned(made)
}
