//! Open listings of folders. WASI reads a whole folder into the host's memory when a listing is
//! opened, and its own type for that cannot be measured. So the entries are moved into one that can,
//! and are charged to the plugin.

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

/// It stands in the resource table where the guest's handle says that a `ReaddirIterator` does.
struct Listing {
    entries: VecDeque<Result<DirectoryEntry, ErrorCode>>,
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

async fn open(
    state: &mut State,
    folder: Resource<Descriptor>,
) -> wasmtime::Result<Result<Resource<ReaddirIterator>, ErrorCode>> {
    let mut files = state.filesystem();
    let unmeasured = match files.read_directory(folder).await {
        Ok(listing) => files.table.delete(listing)?,
        Err(error) => return Ok(Err(files.convert_error_code(error)?)),
    };
    let mut entries = VecDeque::new();
    let mut weight = 0;
    for entry in unmeasured {
        weight += ENTRY_WEIGHT + entry.as_ref().map_or(0, |entry| entry.name.len());
        entries.push_back(match entry {
            Ok(entry) => Ok(entry),
            Err(error) => Err(files.convert_error_code(error)?),
        });
    }
    entries.shrink_to_fit();
    let memory = state.config().charge_memory(weight).map_err(Fault::Exceeded)?;
    let listing = state.table.push(Listing { entries, _memory: memory })?;
    Ok(Ok(Resource::new_own(listing.rep())))
}
