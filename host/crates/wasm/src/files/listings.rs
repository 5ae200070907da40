//! Open listings of folders. WASI reads a whole folder into the host's memory when a listing is
//! opened, and its own type for that cannot be measured. So the entries are moved into one that can,
//! and are charged to the plugin.

use super::Returned;
use crate::state::State;
use std::collections::VecDeque;
use toolbay_core::limits::MemoryCharge;
use toolbay_core::model::Fault;
use wasmtime::component::{LinkerInstance, Resource, ResourceType};
use wasmtime_wasi::filesystem::WasiFilesystemView;
use wasmtime_wasi::p2::ReaddirIterator;
use wasmtime_wasi::p2::bindings::filesystem::types::{Descriptor, DirectoryEntry, ErrorCode, Host, HostDescriptor};

/// What an entry takes beside its name: its place in the list, and the allocator's rounding.
const ENTRY_WEIGHT: usize = 64;

type Entries = VecDeque<Result<DirectoryEntry, ErrorCode>>;

/// It stands in the resource table where the guest's handle says that a `ReaddirIterator` does.
struct Listing {
    entries: Entries,
    _memory: MemoryCharge,
}

pub fn wrap_listings(types: &mut LinkerInstance<State>) -> wasmtime::Result<()> {
    types.resource("directory-entry-stream", ResourceType::host::<ReaddirIterator>(), |mut store, handle| {
        store.data_mut().table.delete(Resource::<Listing>::new_own(handle))?;
        Ok(())
    })?;
    types.func_wrap_async("[method]descriptor.read-directory", |mut store, (folder,): (Resource<Descriptor>,)| {
        Box::new(async move { Ok((open(store.data_mut(), folder).await?,)) })
    })?;
    types.func_wrap(
        "[method]directory-entry-stream.read-directory-entry",
        |mut store, (listing,): (Resource<ReaddirIterator>,)| {
            let listing = store.data_mut().table.get_mut(&Resource::<Listing>::new_borrow(listing.rep()))?;
            Ok((listing.entries.pop_front().transpose(),))
        },
    )
}

async fn open(state: &mut State, folder: Resource<Descriptor>) -> Returned<Resource<ReaddirIterator>> {
    let mut entries = match read(state, folder).await? {
        Ok(entries) => entries,
        Err(code) => return Ok(Err(code)),
    };
    entries.shrink_to_fit();
    let weights = entries.iter().map(|entry| ENTRY_WEIGHT + entry.as_ref().map_or(0, |entry| entry.name.len()));
    let memory = state.config().charge_memory(weights.sum()).map_err(Fault::Exceeded)?;
    let listing = state.table.push(Listing { entries, _memory: memory })?;
    Ok(Ok(Resource::new_own(listing.rep())))
}

async fn read(state: &mut State, folder: Resource<Descriptor>) -> Returned<Entries> {
    #[cfg(target_os = "linux")]
    if let Some(local) = state.local_folder(&folder).map(|folder| folder.dir.clone()) {
        let entries = if state.is_on_own_threads() {
            read_with_kinds(&local)
        } else {
            tokio::task::spawn_blocking(move || read_with_kinds(&local)).await?
        };
        if let Some(entries) = entries {
            return Ok(Ok(entries));
        }
    }
    let mut files = state.filesystem();
    let unmeasured = match files.read_directory(folder).await {
        Ok(listing) => files.table.delete(listing)?,
        Err(error) => return Ok(Err(files.convert_error_code(error)?)),
    };
    let mut entries = Entries::new();
    for entry in unmeasured {
        entries.push_back(match entry {
            Ok(entry) => Ok(entry),
            Err(error) => Err(files.convert_error_code(error)?),
        });
    }
    Ok(Ok(entries))
}

/// WASI's own function asks the system for each entry's kind, which most file systems give with the names.
#[cfg(target_os = "linux")]
fn read_with_kinds(folder: &std::fs::File) -> Option<Entries> {
    use rustix::fs::{Dir, FileType, Mode, OFlags, openat};
    let opened = openat(folder, ".", OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).ok()?;
    let mut entries = Entries::new();
    for entry in Dir::new(opened).ok()? {
        let entry = entry.ok().filter(|entry| entry.file_type() != FileType::Unknown)?;
        let type_ = super::cached::kind_of(entry.file_type());
        match entry.file_name().to_str() {
            Ok("." | "..") => {}
            Ok(name) => entries.push_back(Ok(DirectoryEntry { type_, name: name.into() })),
            Err(_) => entries.push_back(Err(ErrorCode::IllegalByteSequence)),
        }
    }
    Some(entries)
}
