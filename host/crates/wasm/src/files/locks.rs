//! SQLite's locks. WASI has no locks on files, so SQLite locks the database `X` by making the folder
//! `X.lock`. That fails in a folder that is only read, outlasts a call that is stopped, and keeps no
//! native program out. So where an instance has `X` open, the host takes the system's lock in place of
//! making that folder. Such a lock ends with the instance, however that ends.

use super::{Opened, Returned};
use crate::state::State;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::sync::Arc;
use toolbay_core::model::Denial;
use toolbay_core::text::shortened;
use wasmtime::component::Resource;
use wasmtime_wasi::FsPerms;
use wasmtime_wasi::filesystem::WasiFilesystemView;
use wasmtime_wasi::p2::bindings::filesystem::types::{Descriptor, ErrorCode, HostDescriptor, PathFlags};

const SUFFIX: &str = ".lock";

/// A path from a folder. It is kept as a hash, since the guest chooses the path's length.
#[derive(Clone, Copy, PartialEq)]
pub struct Place(u64);

impl Place {
    pub fn of(folder: &Arc<File>, path: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        (Arc::as_ptr(folder), path).hash(&mut hasher);
        Self(hasher.finish())
    }
}

#[derive(Default)]
pub struct Locks {
    /// Each file is kept open, since another connection to the database may be the one that has the lock.
    held: Vec<(Place, Arc<File>)>,
}

#[derive(Clone, Copy)]
enum Lock {
    Shared,
    Exclusive,
    Released,
}

/// The folder does not say which connection locks, or what for. So one that can write is assumed.
fn wanted(opened: &[Opened], place: Place) -> Option<(Arc<File>, Lock)> {
    let open = opened.iter().filter(|opened| opened.place == place && opened.file.strong_count() > 0);
    let chosen = open.max_by_key(|opened| opened.writes)?;
    Some((chosen.file.upgrade()?, if chosen.writes { Lock::Exclusive } else { Lock::Shared }))
}

fn database_of(state: &State, folder: &Resource<Descriptor>, path: &str) -> wasmtime::Result<Option<Place>> {
    let folder = state.file_of(folder)?;
    Ok(path.strip_suffix(SUFFIX).map(|database| Place::of(folder, database)))
}

/// What making the folder `path` comes to, or `None` if that is no lock of a database.
pub async fn take(
    state: &mut State,
    folder: &Resource<Descriptor>,
    path: &str,
) -> wasmtime::Result<Option<Result<(), ErrorCode>>> {
    let Some((place, files)) = database_of(state, folder, path)?.zip(state.files.as_ref()) else { return Ok(None) };
    if files.locks.held.iter().any(|(held, _)| *held == place) {
        return Ok(Some(Err(ErrorCode::Exist)));
    }
    let Some((file, lock)) = wanted(&files.opened, place) else { return Ok(None) };
    // A lock keeps its file open after the guest has closed it.
    if files.locks.held.len() >= state.config().settings.handles {
        return Ok(Some(Err(ErrorCode::NoLock)));
    }
    let probed = file.clone();
    let Some(journal) = tokio::task::spawn_blocking(move || journal_of(&probed, lock)).await? else { return Ok(None) };
    let outcome = take_lock(state, folder, path, place, file, lock).await?;
    let database = shortened(&path[..path.len() - SUFFIX.len()], 200).into_owned();
    // SQLite has tried to open the file for writing, and is content to read it. In a folder that it can
    // write, a plugin could make up a database with the name of any file that it was denied.
    if matches!(state.table.get(folder)?, Descriptor::Dir(folder) if folder.perms == FsPerms::ReadOnly) {
        state.retract(&Denial::Write(database.clone()));
    }
    if outcome.is_ok() && journal == Journal::WriteAhead {
        state.deny(Denial::WalDatabase(database));
    }
    Ok(Some(outcome))
}

/// SQLite opens a write-ahead log only if it can use one.
pub fn note_log_opened(state: &State, path: &str) {
    if let Some(database) = path.strip_suffix("-wal") {
        state.retract(&Denial::WalDatabase(database.into()));
    }
}

async fn take_lock(
    state: &mut State,
    folder: &Resource<Descriptor>,
    path: &str,
    place: Place,
    file: Arc<File>,
    lock: Lock,
) -> Returned<()> {
    // A program in another WASI host may really be holding the database by such a folder.
    let found = state.filesystem().stat_at(Resource::new_borrow(folder.rep()), PathFlags::empty(), path.into()).await;
    if found.is_ok() {
        state.deny(Denial::LockFolder(shortened(path, 200).into_owned()));
        return Ok(Err(ErrorCode::Exist));
    }
    let locked = file.clone();
    match tokio::task::spawn_blocking(move || set_lock(&locked, lock)).await? {
        Ok(()) => {
            if let Some(files) = &mut state.files {
                files.locks.held.push((place, file));
            }
            Ok(Ok(()))
        }
        // SQLite takes this to mean that the database is busy, and tries again.
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(Err(ErrorCode::Exist)),
        Err(error) => Ok(Err(ErrorCode::from(error))),
    }
}

/// Returns whether removing the folder `path` was the release of a lock.
pub async fn release(state: &mut State, folder: &Resource<Descriptor>, path: &str) -> wasmtime::Result<bool> {
    let Some((place, files)) = database_of(state, folder, path)?.zip(state.files.as_mut()) else { return Ok(false) };
    let Some(position) = files.locks.held.iter().position(|(held, _)| *held == place) else { return Ok(false) };
    let (_, file) = files.locks.held.swap_remove(position);
    tokio::task::spawn_blocking(move || set_lock(&file, Lock::Released)).await??;
    Ok(true)
}

#[derive(PartialEq)]
enum Journal {
    #[cfg_attr(not(unix), expect(dead_code))]
    Rollback,
    WriteAhead,
}

/// `None` if the file is no database. A new one is empty, or has zeros at its start, until its first
/// transaction ends. Only a file that is open for writing is taken for such a one.
#[cfg(unix)]
fn journal_of(file: &File, lock: Lock) -> Option<Journal> {
    const HEADER: &[u8] = b"SQLite format 3\0";
    const WRITE_VERSION_AT: usize = 18;
    let mut start = [0; WRITE_VERSION_AT + 1];
    std::os::unix::fs::FileExt::read_at(file, &mut start, 0).ok()?;
    let is_new = start.iter().all(|byte| *byte == 0) && matches!(lock, Lock::Exclusive);
    let journal = if start[WRITE_VERSION_AT] == 2 { Journal::WriteAhead } else { Journal::Rollback };
    (is_new || start.starts_with(HEADER)).then_some(journal)
}

/// On Windows a lock would keep the guest's other connections from reading, so the folder stays the lock.
#[cfg(not(unix))]
fn journal_of(_: &File, _: Lock) -> Option<Journal> {
    None
}

/// Locks the bytes that native SQLite locks. This kind of lock belongs to the open file and not to the
/// process, so two instances in one host exclude each other too.
#[cfg(target_os = "linux")]
fn set_lock(file: &File, lock: Lock) -> io::Result<()> {
    const ALL_BYTES: libc::off_t = 512;
    const WRITERS_BYTES: libc::off_t = 2;
    match lock {
        Lock::Exclusive => lock_bytes(file, libc::F_WRLCK, ALL_BYTES),
        Lock::Released => lock_bytes(file, libc::F_UNLCK, ALL_BYTES),
        // Taking them all shows that nobody is writing. But while the writers' bytes are held, a native
        // reader takes a dead writer's journal for a live one's, and reads what was never committed.
        Lock::Shared => {
            lock_bytes(file, libc::F_RDLCK, ALL_BYTES).and_then(|()| lock_bytes(file, libc::F_UNLCK, WRITERS_BYTES))
        }
    }
}

#[cfg(target_os = "linux")]
fn lock_bytes(file: &File, kind: libc::c_int, count: libc::off_t) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    let range =
        libc::flock { l_type: kind as _, l_whence: libc::SEEK_SET as _, l_start: 1 << 30, l_len: count, l_pid: 0 };
    // SAFETY: the descriptor is open, and this command only reads the structure.
    match unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_SETLK, &range) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// On macOS and the BSDs, a lock of the whole file and SQLite's locks of bytes exclude each other.
#[cfg(not(target_os = "linux"))]
fn set_lock(file: &File, lock: Lock) -> io::Result<()> {
    match lock {
        Lock::Shared => Ok(file.try_lock_shared()?),
        Lock::Exclusive => Ok(file.try_lock()?),
        Lock::Released => file.unlock(),
    }
}
