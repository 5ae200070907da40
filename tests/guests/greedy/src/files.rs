//! Tools that hold files and listings open. They call WASI itself, so that each takes one handle.

use crate::report_and_hold;
use toolbay_sdk::*;
use wasip2::filesystem::preopens::get_directories;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, OpenFlags, PathFlags};

fn granted_folder() -> Result<Descriptor> {
    let (folder, _) = get_directories().pop().ok_or_else(|| Error::new("no folder is granted"))?;
    Ok(folder)
}

/// Opens one file of the granted folder so many times, reports that, and holds them all.
#[tool]
pub fn open_files(name: &str, count: usize, hold_ms: Option<u64>) -> Result<usize> {
    let folder = granted_folder()?;
    let mut files = Vec::new();
    for _ in 0..count {
        files.push(folder.open_at(PathFlags::empty(), name, OpenFlags::empty(), DescriptorFlags::READ)?);
    }
    report_and_hold(hold_ms);
    Ok(files.len())
}

/// Starts to read so many listings of the granted folder, reports that, and holds them all.
#[tool]
pub fn open_listings(count: usize, hold_ms: Option<u64>) -> Result<usize> {
    let folder = granted_folder()?;
    let mut listings = Vec::new();
    for _ in 0..count {
        let listing = folder.read_directory()?;
        listing.read_directory_entry()?;
        listings.push(listing);
    }
    report_and_hold(hold_ms);
    Ok(listings.len())
}

/// Gives so many bytes at once to each of so many streams of one file. With `waits`, each write ends before the next.
#[tool]
pub fn write_streams(count: usize, bytes: usize, waits: bool) -> Result<usize> {
    let file = granted_folder()?.open_at(PathFlags::empty(), "written", OpenFlags::CREATE, DescriptorFlags::WRITE)?;
    let block = vec![1; bytes];
    let mut streams = Vec::new();
    for _ in 0..count {
        let stream = file.write_via_stream(0)?;
        stream.write(&block)?;
        if waits {
            stream.blocking_flush()?;
        }
        streams.push(stream);
    }
    Ok(streams.len())
}

/// Returns a file's text.
#[tool]
pub fn read_file(path: &str) -> Result<String> {
    Ok(std::fs::read_to_string(path)?)
}

/// Counts the folders that it has been granted.
#[tool]
pub fn count_folders() -> usize {
    get_directories().len()
}
