//! File operations that Linux can do from its caches alone. They need no thread of their own, which costs
//! several times as much as the operation.
//!
//! Each function returns `None` where it would have to wait, or meets anything unusual. WASI's own function
//! then does the work on a thread, and words any error. None is for a folder that is not [local](local_identity).

use rustix::fs::{
    AtFlags, CWD, FileType, Mode, OFlags, ResolveFlags, Statx, StatxFlags, StatxTimestamp, openat2, statx,
};
use rustix::io::{Errno, ReadWriteFlags, preadv2};
use std::fs::File;
use std::io::IoSliceMut;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorStat, DescriptorType, ErrorCode};

/// ext4, XFS, Btrfs, F2FS, tmpfs and overlayfs, by their numbers in `statfs`. Any other may wait for a server.
const LOCAL_SYSTEMS: [u32; 6] = [0xef53, 0x5846_5342, 0x9123_683e, 0xf2f5_2010, 0x0102_1994, 0x794c_7630];
/// As much as WASI's own function reads at once.
const LARGEST_READ: u64 = 64 << 10;

/// Tells a folder from every other.
#[derive(Clone, Copy, PartialEq)]
pub struct Identity {
    device: (u32, u32),
    inode: u64,
}

fn status_of(file: impl AsFd) -> Option<Statx> {
    statx(file, "", AtFlags::EMPTY_PATH | AtFlags::STATX_DONT_SYNC, StatxFlags::BASIC_STATS).ok()
}

fn identity_of(file: impl AsFd) -> Option<Identity> {
    status_of(file)
        .map(|status| Identity { device: (status.stx_dev_major, status.stx_dev_minor), inode: status.stx_ino })
}

/// `None` unless the folder is on a disk of this machine, and the kernel can look paths up in its cache
/// alone. This function itself may wait.
pub fn local_identity(folder: &File) -> Option<Identity> {
    let system = rustix::fs::fstatfs(folder).ok()?.f_type as u32;
    let is_local = LOCAL_SYSTEMS.contains(&system) && look_up(folder, ".", true, OFlags::PATH).is_ok();
    identity_of(folder).filter(|_| is_local)
}

pub fn is_on_same_device(file: &File, other: &File) -> bool {
    identity_of(file).zip(identity_of(other)).is_some_and(|(one, other)| one.device == other.device)
}

/// Opens a granted folder, if its path still leads to the one that was found to be local.
pub fn open_again(path: &Path, known: Identity) -> Option<File> {
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let folder = openat2(CWD, path, flags, Mode::empty(), ResolveFlags::CACHED).ok()?;
    (identity_of(&folder) == Some(known)).then(|| folder.into())
}

/// The kernel keeps the path within the folder, as it does for WASI's own functions, and on its file system.
fn look_up(folder: &File, path: &str, follows: bool, flags: OFlags) -> Result<OwnedFd, Errno> {
    let bounds = ResolveFlags::BENEATH | ResolveFlags::NO_MAGICLINKS | ResolveFlags::NO_XDEV | ResolveFlags::CACHED;
    let last_link = if follows { OFlags::empty() } else { OFlags::NOFOLLOW };
    openat2(folder, path, flags | last_link | OFlags::CLOEXEC, Mode::empty(), bounds)
}

pub fn stat(file: &File) -> Option<DescriptorStat> {
    status_of(file).map(for_guest)
}

pub fn stat_at(folder: &File, path: &str, follows: bool) -> Option<Result<DescriptorStat, ErrorCode>> {
    match look_up(folder, path, follows, OFlags::PATH) {
        Ok(found) => status_of(found).map(for_guest).map(Ok),
        Err(Errno::NOENT) => Some(Err(ErrorCode::NoEntry)),
        Err(_) => None,
    }
}

/// Of one of the folder's own entries, in one system call. It may wait for the disk, so it is for a
/// plugin's own threads.
pub fn stat_of_entry(folder: &File, name: &str) -> Option<DescriptorStat> {
    if name.contains('/') || name == ".." {
        return None;
    }
    let flags = AtFlags::SYMLINK_NOFOLLOW | AtFlags::NO_AUTOMOUNT | AtFlags::STATX_DONT_SYNC;
    statx(folder, name, flags, StatxFlags::BASIC_STATS).ok().map(for_guest)
}

/// Opens a regular file or a folder for reading. Opening a pipe or a device does something, so the
/// caller has first found the path to be of this `kind`.
pub fn open(folder: &File, path: &str, follows: bool, kind: DescriptorType) -> Option<File> {
    if !matches!(kind, DescriptorType::RegularFile | DescriptorType::Directory) {
        return None;
    }
    // It may have been replaced meanwhile.
    let file = look_up(folder, path, follows, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY).ok()?.into();
    (stat(&file)?.type_ == kind).then_some(file)
}

pub fn read(file: &File, length: u64, offset: u64) -> Option<Vec<u8>> {
    // The kernel takes the largest offset to mean the file's own position.
    i64::try_from(offset).ok()?;
    let mut bytes = vec![0; length.min(LARGEST_READ) as usize];
    let count = preadv2(file, &mut [IoSliceMut::new(&mut bytes)], offset, ReadWriteFlags::NOWAIT).ok()?;
    // Some programs take a short read for the end of the file, and here it may be only the end of the cache.
    if count < bytes.len() && offset + (count as u64) < stat(file)?.size {
        return None;
    }
    bytes.truncate(count);
    Some(bytes)
}

/// WASI's own functions have no type for a pipe or a socket either.
pub fn kind_of(kind: FileType) -> DescriptorType {
    match kind {
        FileType::RegularFile => DescriptorType::RegularFile,
        FileType::Directory => DescriptorType::Directory,
        FileType::Symlink => DescriptorType::SymbolicLink,
        FileType::BlockDevice => DescriptorType::BlockDevice,
        FileType::CharacterDevice => DescriptorType::CharacterDevice,
        _ => DescriptorType::Unknown,
    }
}

fn for_guest(status: Statx) -> DescriptorStat {
    let time =
        |time: StatxTimestamp| Some(Datetime { seconds: time.tv_sec.try_into().ok()?, nanoseconds: time.tv_nsec });
    DescriptorStat {
        type_: kind_of(FileType::from_raw_mode(status.stx_mode.into())),
        link_count: status.stx_nlink.into(),
        size: status.stx_size,
        data_access_timestamp: time(status.stx_atime),
        data_modification_timestamp: time(status.stx_mtime),
        status_change_timestamp: time(status.stx_ctime),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_of_an_entry_leads_out_of_its_folder() {
        let folder = File::open(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap();
        assert_eq!(stat_of_entry(&folder, "files").unwrap().type_, DescriptorType::Directory);
        for name in ["..", "../", "files/../..", "../Cargo.toml", "/", ""] {
            assert!(stat_of_entry(&folder, name).is_none(), "{name}");
        }
    }
}
