//! An instance's private `/tmp`. It needs no grant, so it is bounded: what it holds counts as the
//! plugin's memory, as a container's tmpfs does.
//!
//! Each write is charged for as much as it could add. Nothing is given back as files are removed.
//! Instead, when the charge reaches its limit, the folder is measured again.

use super::tmp_folders::TmpFolder;
use crate::backend::Guest;
use parking_lot::Mutex;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use toolbay_core::config::PluginConfig;
use toolbay_core::limits::{Charge, MemoryCharge};
use toolbay_core::model::Fault;
use wasmtime_wasi::filesystem::{Descriptor, Dir, WasiFilesystemCtxView};
use wasmtime_wasi::p2::bindings::filesystem::preopens::Host;
use wasmtime_wasi::{FsPerms, ResourceTable, WasiCtxBuilder};

pub const MOUNT: &str = "/tmp";
/// What a file, folder or link counts for beside its bytes. This also bounds the time that measuring takes.
const ENTRY_WEIGHT: u64 = 16 << 10;
/// The least that a write can take on a disk.
const BLOCK: u64 = 4096;
/// Opening a folder takes longer the deeper it is. A tree that goes beyond this is not measured.
const MOST_LEVELS: usize = 64;

pub struct Tmp {
    config: Arc<PluginConfig>,
    root: Dir,
    /// The files and folders that were opened within it.
    opened: Mutex<Vec<Weak<File>>>,
    /// What is charged for writes that may not have reached their files yet.
    in_flight: AtomicU64,
    /// It ends with the instance, as an idle one is evicted for a call that needs the memory at once.
    memory: Mutex<MemoryCharge>,
    /// Taken only when this is dropped.
    contents: Option<Contents>,
}

/// The folder comes first, so that the charge ends after it has gone. That bounds how many wait to be removed.
struct Contents {
    folder: TmpFolder,
    _descriptor: Charge,
}

/// The room for one write. While it is held, measuring does not take that room back.
pub struct Room {
    tmp: Arc<Tmp>,
    bytes: u64,
}

impl Drop for Room {
    fn drop(&mut self) {
        self.tmp.in_flight.fetch_sub(self.bytes, Relaxed);
    }
}

impl Tmp {
    pub async fn create(guest: Arc<Guest>) -> Result<Arc<Self>, Fault> {
        let descriptor = guest.config.account.take_descriptors(1)?;
        let create = move || {
            let folders = guest.sandbox.tmp_folders.as_ref();
            let folder = folders.ok_or_else(|| anyhow::anyhow!("a manifest has no files"))?.add()?;
            let contents = Contents { folder, _descriptor: descriptor };
            anyhow::Ok(Arc::new(Self {
                config: guest.config.clone(),
                root: open_as_mount(contents.folder.path())?,
                opened: Mutex::default(),
                in_flight: AtomicU64::new(0),
                memory: MemoryCharge::empty(&guest.config.account).into(),
                contents: Some(contents),
            }))
        };
        let created = tokio::task::spawn_blocking(create).await.unwrap_or_else(|lost| Err(lost.into()));
        created.map_err(|error| {
            // The cause names a path of the host's, which is for the operator alone.
            tracing::error!("a plugin's {MOUNT} cannot be made: {error:#}");
            Fault::Unavailable(format!("its {MOUNT} cannot be made, and the server's log says why"))
        })
    }

    pub fn root(&self) -> Descriptor {
        Descriptor::Dir(self.root.clone())
    }

    pub fn holds(&self, file: &Arc<File>) -> bool {
        Arc::ptr_eq(file, &self.root.dir) || self.opened.lock().iter().any(|own| own.as_ptr() == Arc::as_ptr(file))
    }

    pub fn note_opened(&self, file: Weak<File>) {
        let mut opened = self.opened.lock();
        opened.retain(|file| file.strong_count() > 0);
        opened.push(file);
    }

    pub fn make_room_for_entry(&self) -> bool {
        self.make_room(ENTRY_WEIGHT)
    }

    /// Makes room to write `count` bytes that end at `end`. Bytes within the file's length count too:
    /// the host holds them until they are written, and the file may have been cut short by then.
    pub fn make_room_to_write(self: &Arc<Self>, file: &File, count: u64, end: u64) -> Option<Room> {
        let length = file.metadata().map_or(0, |metadata| metadata.len());
        let bytes = count.max(end.saturating_sub(length)).max(BLOCK);
        self.make_room(bytes).then(|| {
            self.in_flight.fetch_add(bytes, Relaxed);
            Room { tmp: self.clone(), bytes }
        })
    }

    fn make_room(&self, bytes: u64) -> bool {
        let Some(contents) = &self.contents else { return false };
        let mut memory = self.memory.lock();
        if self.charge(&mut memory, bytes) {
            return true;
        }
        // A folder that cannot be measured keeps its charge.
        let Ok(used) = self.measure(contents.folder.path()) else { return false };
        let freed = memory.bytes().saturating_sub(usize::try_from(used).unwrap_or(usize::MAX));
        memory.shrink(freed);
        self.charge(&mut memory, bytes)
    }

    fn charge(&self, memory: &mut MemoryCharge, bytes: u64) -> bool {
        let settings = &self.config.settings;
        let bytes = usize::try_from(bytes).unwrap_or(usize::MAX);
        memory.bytes().saturating_add(bytes) <= settings.memory.bytes()
            && memory.grow(bytes, settings.total_memory).is_ok()
    }

    fn measure(&self, root: &Path) -> io::Result<u64> {
        let mut used = self.in_flight.load(Relaxed);
        let mut folders = vec![(root.to_owned(), 0)];
        while let Some((folder, level)) = folders.pop() {
            if level > MOST_LEVELS {
                return Err(io::Error::other("it is too deep"));
            }
            // On some file systems a folder keeps the size that it had when it was fullest.
            used += folder.metadata()?.len();
            for entry in folder.read_dir()? {
                let entry = entry?;
                let metadata = entry.metadata()?;
                used += ENTRY_WEIGHT;
                if metadata.is_dir() {
                    folders.push((entry.path(), level + 1));
                } else {
                    used += metadata.len();
                }
            }
        }
        for file in self.opened.lock().iter().filter_map(Weak::upgrade) {
            let metadata = file.metadata()?;
            if is_unlinked(&metadata) {
                used += ENTRY_WEIGHT + metadata.len();
            }
        }
        Ok(used)
    }
}

/// A file that was removed takes its room for as long as it is open.
fn is_unlinked(metadata: &std::fs::Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(metadata) == 0;
    #[cfg(not(unix))]
    metadata.is_file()
}

/// Only a context's builder opens a folder in the way that WASI needs on every system.
fn open_as_mount(folder: &Path) -> anyhow::Result<Dir> {
    let mut wasi = WasiCtxBuilder::new().preopened_dir(folder, MOUNT, FsPerms::ReadWrite)?.build();
    let mut table = ResourceTable::new();
    let mut mounts = WasiFilesystemCtxView { ctx: wasi.filesystem(), table: &mut table }.get_directories()?;
    match mounts.pop().map(|(descriptor, _)| table.delete(descriptor)).transpose()? {
        Some(Descriptor::Dir(root)) => Ok(root),
        _ => anyhow::bail!("WASI did not mount {}", folder.display()),
    }
}

impl Drop for Tmp {
    /// Removing many files takes too long for a thread that serves others.
    fn drop(&mut self) {
        let contents = self.contents.take();
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn_blocking(move || drop(contents));
        }
    }
}
