//! Granted folders. WASI confines the guest to them. This module mounts them, notes what is denied,
//! and charges the plugin for the files that it holds open.

#[cfg_attr(not(target_os = "linux"), path = "files/uncached.rs")]
mod cached;
mod listings;
mod locks;
#[cfg(unix)]
mod modes;
mod mounts;
mod reads;
mod streams;
mod tmp;
mod tmp_folders;
mod writes;

pub use mounts::{KnownFolders, mount};
pub use tmp_folders::TmpFolders;

use crate::state::State;
use locks::{Locks, Place};
use mounts::Mount;
use std::fs::File;
use std::sync::{Arc, Weak};
use tmp::Tmp;
use toolbay_core::config::PluginConfig;
use toolbay_core::limits::Charge;
use toolbay_core::model::{Denial, Fault, Limit};
use toolbay_core::text::shortened;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::filesystem::WasiFilesystemView;
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    Descriptor, DescriptorFlags, ErrorCode, Host, HostDescriptor, OpenFlags, PathFlags,
};

/// What a WASI function returns to the guest, unless it traps.
type Returned<T> = wasmtime::Result<Result<T, ErrorCode>>;

/// A call that opens more is going through a folder. On its plugin's own threads that holds up no transport,
/// and takes fewer system calls.
const LIGHT_OPENS: usize = 16;

/// The descriptors that one instance holds.
pub struct OpenFiles {
    mounts: Vec<Mount>,
    opened: Vec<Opened>,
    charge: Charge,
    locks: Locks,
    #[cfg(unix)]
    drafts: modes::Drafts,
    tmp: Option<Arc<Tmp>>,
}

struct Opened {
    /// A file stays open for as long as any stream of it does, so it is watched rather than counted.
    file: Weak<File>,
    place: Place,
    writes: bool,
    is_local: bool,
}

impl OpenFiles {
    fn new(config: &PluginConfig) -> Result<Box<Self>, Fault> {
        let mounts = config.settings.read.len() + config.settings.write.len();
        let charge = config.account.take_descriptors(mounts)?;
        Ok(Box::new(Self {
            mounts: Vec::new(),
            opened: Vec::new(),
            charge,
            locks: Locks::default(),
            #[cfg(unix)]
            drafts: modes::Drafts::default(),
            tmp: None,
        }))
    }

    fn charge_one_more(&mut self) -> Result<(), Fault> {
        self.opened.retain(|opened| opened.file.strong_count() > 0);
        self.charge.resize(self.mounts.len() + self.opened.len() + 1).map_err(|_| Limit::Descriptors.into())
    }
}

impl State {
    /// The system's file behind a descriptor.
    fn file_of(&self, descriptor: &Resource<Descriptor>) -> wasmtime::Result<&Arc<File>> {
        Ok(match self.table.get(descriptor)? {
            Descriptor::File(file) => &file.file,
            Descriptor::Dir(folder) => &folder.dir,
        })
    }

    /// The instance's `/tmp`, if the descriptor was opened within it.
    fn tmp_around(&self, descriptor: &Resource<Descriptor>) -> wasmtime::Result<Option<Arc<Tmp>>> {
        let Some(tmp) = self.files.as_ref().and_then(|files| files.tmp.as_ref()) else { return Ok(None) };
        Ok(tmp.holds(self.file_of(descriptor)?).then(|| tmp.clone()))
    }

    /// Whether one more file, folder or link may be made from this folder.
    fn has_room_for_entry(&self, folder: &Resource<Descriptor>) -> wasmtime::Result<bool> {
        let has_room = self.tmp_around(folder)?.is_none_or(|tmp| tmp.make_room_for_entry());
        if !has_room {
            self.deny(Denial::TmpSize);
        }
        Ok(has_room)
    }

    fn returned<T>(&mut self, result: FsResult<T>) -> Returned<T> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(error) => self.filesystem().convert_error_code(error).map(Err),
        }
    }
}

type OpenAt = (Resource<Descriptor>, PathFlags, String, OpenFlags, DescriptorFlags);

/// Each function here does what WASI's own does, between a charge and the note of a denial.
pub fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    linker.instance("wasi:filesystem/preopens@0.2.12")?.func_wrap_async("get-directories", |mut store, (): ()| {
        Box::new(async move { Ok((mounts::list(store.data_mut()).await?,)) })
    })?;
    let mut types = linker.instance("wasi:filesystem/types@0.2.12")?;
    types.func_wrap_async("[method]descriptor.open-at", |mut store, parameters: OpenAt| {
        Box::new(async move { Ok((open(store.data_mut(), parameters).await?,)) })
    })?;
    listings::wrap_listings(&mut types)?;
    reads::wrap_reads(&mut types)?;
    writes::wrap_writes(&mut types)
}

async fn open(state: &mut State, (folder, follow, path, how, flags): OpenAt) -> Returned<Resource<Descriptor>> {
    state.opens += 1;
    if state.opens > LIGHT_OPENS && !state.is_on_own_threads() {
        state.become_heavy();
        // The call moves when it pauses.
        tokio::task::yield_now().await;
    }
    if let Some(files) = &mut state.files {
        files.charge_one_more()?;
    }
    if how.contains(OpenFlags::CREATE) && !state.has_room_for_entry(&folder)? {
        return Ok(Err(ErrorCode::InsufficientSpace));
    }
    let tmp = state.tmp_around(&folder)?;
    let place = Place::of(state.file_of(&folder)?, &path);
    let shown = shortened(&path, 200).into_owned();
    let (opened, is_local) = match reads::open_at_once(state, &folder, (follow, &path), (how, flags)) {
        Some(opened) => (Ok(state.table.push(opened)?), true),
        None => {
            let local_folder = state.local_folder(&folder).map(|folder| folder.dir.clone());
            let opened = state.filesystem().open_at(folder, follow, path, how, flags).await;
            let opened = state.returned(opened)?;
            let file = opened.as_ref().ok().map(|opened| state.file_of(opened)).transpose()?;
            let is_local =
                file.zip(local_folder).is_some_and(|(file, folder)| cached::is_on_same_device(file, &folder));
            (opened, is_local)
        }
    };
    match &opened {
        Ok(descriptor) => {
            locks::note_log_opened(state, &shown);
            let file = Arc::downgrade(state.file_of(descriptor)?);
            if let Some(tmp) = tmp {
                tmp.note_opened(file.clone());
            }
            if let Some(files) = &mut state.files {
                files.opened.push(Opened { file, place, writes: flags.contains(DescriptorFlags::WRITE), is_local });
                #[cfg(unix)]
                if how.contains(OpenFlags::CREATE) {
                    files.drafts.note(place);
                }
            }
        }
        Err(ErrorCode::NotPermitted | ErrorCode::ReadOnly) => {
            let writes =
                flags.contains(DescriptorFlags::WRITE) || how.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE);
            state.deny(if writes { Denial::Write(shown) } else { Denial::Read(shown) });
        }
        Err(_) => {}
    }
    Ok(opened)
}
