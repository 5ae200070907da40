//! Granted folders, through WASI's own functions.
//!
//! `std::fs` makes three or four calls of the host where one will do, and cannot tell which folders are granted.

mod error;

pub use error::{Error, Result};
pub use wasip2::filesystem::types::{DescriptorType as Kind, ErrorCode};

use std::time::Duration;
use wasip2::clocks::wall_clock::Datetime;
use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, DescriptorStat, OpenFlags, PathFlags};

/// The host reads no more than this at once.
pub const CHUNK: usize = 64 << 10;

/// Paths are taken from the folder, and the host lets none lead out of it.
pub struct Folder(Descriptor);

pub struct File(Descriptor);

pub struct Entry {
    pub name: String,
    pub kind: Kind,
}

/// Times are counted from 1970.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Status {
    pub kind: Kind,
    pub size: u64,
    pub accessed: Duration,
    pub modified: Duration,
    /// When its contents, name or permissions last changed. No program can set this back.
    pub changed: Duration,
}

impl From<DescriptorStat> for Status {
    fn from(stat: DescriptorStat) -> Self {
        let since_1970 =
            |time: Option<Datetime>| time.map_or(Duration::ZERO, |time| Duration::new(time.seconds, time.nanoseconds));
        Self {
            kind: stat.type_,
            size: stat.size,
            accessed: since_1970(stat.data_access_timestamp),
            modified: since_1970(stat.data_modification_timestamp),
            changed: since_1970(stat.status_change_timestamp),
        }
    }
}

impl Status {
    /// What differs once the file has been written.
    pub fn stamp(&self) -> (u64, Duration, Duration) {
        (self.size, self.modified, self.changed)
    }
}

/// Each granted folder, with the path at which the plugin sees it.
pub fn granted() -> Vec<(Folder, String)> {
    preopens::get_directories().into_iter().map(|(folder, mount)| (Folder(folder), mount)).collect()
}

/// The empty path is the folder itself.
fn or_dot(path: &str) -> &str {
    if path.is_empty() { "." } else { path }
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() || folder.ends_with('/') {
        [folder, name].concat()
    } else {
        [folder, "/", name].concat()
    }
}

impl Folder {
    pub fn folder(&self, path: &str) -> Result<Self> {
        Ok(Self(self.0.open_at(
            PathFlags::SYMLINK_FOLLOW,
            or_dot(path),
            OpenFlags::DIRECTORY,
            DescriptorFlags::READ,
        )?))
    }

    /// In the order of their names. A name that is not Unicode is left out, as WASI cannot give it.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let listing = self.0.read_directory()?;
        let mut entries = Vec::new();
        loop {
            match listing.read_directory_entry() {
                Ok(Some(entry)) => entries.push(Entry { name: entry.name, kind: entry.type_ }),
                Ok(None) => break,
                Err(ErrorCode::IllegalByteSequence | ErrorCode::NoEntry) => {}
                Err(code) => return Err(code.into()),
            }
        }
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    /// Of what a link leads to.
    pub fn status(&self, path: &str) -> Result<Status> {
        Ok(self.0.stat_at(PathFlags::SYMLINK_FOLLOW, or_dot(path))?.into())
    }

    /// Of a link itself.
    pub fn own_status(&self, path: &str) -> Result<Status> {
        Ok(self.0.stat_at(PathFlags::empty(), or_dot(path))?.into())
    }

    /// Opening a named pipe waits for a writer, so look at what the path is first.
    pub fn open(&self, path: &str) -> Result<File> {
        Ok(File(self.0.open_at(PathFlags::SYMLINK_FOLLOW, or_dot(path), OpenFlags::empty(), DescriptorFlags::READ)?))
    }

    /// Whether the folder is granted for writing.
    pub fn is_writable(&self) -> bool {
        self.0.get_flags().is_ok_and(|flags| flags.contains(DescriptorFlags::MUTATE_DIRECTORY))
    }

    /// Fails unless the file may be written.
    pub fn check_writable(&self, path: &str) -> Result<()> {
        self.0.open_at(PathFlags::empty(), or_dot(path), OpenFlags::empty(), DescriptorFlags::WRITE)?;
        Ok(())
    }

    /// Makes a new file, and returns once its bytes are on the disk.
    pub fn create(&self, path: &str, bytes: &[u8]) -> Result<()> {
        let how = OpenFlags::CREATE | OpenFlags::EXCLUSIVE;
        let file = self.0.open_at(PathFlags::empty(), path, how, DescriptorFlags::WRITE)?;
        let mut written = 0;
        while written < bytes.len() {
            let end = bytes.len().min(written + 16 * CHUNK);
            written += file.write(&bytes[written..end], written as u64)? as usize;
        }
        Ok(file.sync_data()?)
    }

    pub fn make_folder(&self, path: &str) -> Result<()> {
        Ok(self.0.create_directory_at(path)?)
    }

    pub fn rename(&self, path: &str, new_folder: &Self, new_path: &str) -> Result<()> {
        Ok(self.0.rename_at(or_dot(path), &new_folder.0, or_dot(new_path))?)
    }

    pub fn remove_file(&self, path: &str) -> Result<()> {
        Ok(self.0.unlink_file_at(path)?)
    }

    pub fn link_target(&self, path: &str) -> Result<String> {
        Ok(self.0.readlink_at(path)?)
    }
}

impl File {
    pub fn status(&self) -> Result<Status> {
        Ok(self.0.stat()?.into())
    }

    /// `length` bytes from `offset` on, or as many as there are.
    pub fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = self.0.read(length as u64, offset)?.0;
        while bytes.len() < length {
            let (more, _) = self.0.read((length - bytes.len()) as u64, offset + bytes.len() as u64)?;
            if more.is_empty() {
                break;
            }
            bytes.reserve_exact(length - bytes.len());
            bytes.extend(more);
        }
        Ok(bytes)
    }
}
