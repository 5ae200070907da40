//! Finding and opening the database. The host holds the system's lock for SQLite, and lets go of it however a call ends.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rusqlite::{Connection, OpenFlags};
use std::fs::{self, File};
use std::io::Read;
use std::time::{Duration, SystemTime};
use toolbay_sdk::{Error, Result, context};

pub const FOLDER: &str = "/data";
pub const OPTION: &str = "database";

const MAGIC: &[u8] = b"SQLite format 3\0";
/// The byte of a database's header that is 2 in WAL mode.
const READ_VERSION: usize = 19;
/// A log's header changes whenever the log starts afresh.
const HEADER_SIZE: u64 = 32;
const BUSY_WAIT: Duration = Duration::from_secs(5);
const COPY: &str = "/tmp/copy";
const READ_ATTEMPTS: usize = 5;

pub struct Database {
    name: String,
    path: String,
}

/// Empty if there is no such file.
fn header_of(path: &str) -> Vec<u8> {
    let mut header = Vec::new();
    if fs::metadata(path).is_ok_and(|found| found.is_file()) {
        _ = File::open(path).and_then(|file| file.take(HEADER_SIZE).read_to_end(&mut header));
    }
    header
}

fn connect(path: &str, query: &str, flags: OpenFlags) -> Result<Connection> {
    let uri = format!("file:{}{query}", utf8_percent_encode(path, NON_ALPHANUMERIC));
    let connection = Connection::open_with_flags(uri, flags | OpenFlags::SQLITE_OPEN_URI)?;
    connection.busy_timeout(BUSY_WAIT)?;
    // Without shared memory, SQLite uses a write-ahead log only if it has the database to itself.
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY")?;
    Ok(connection)
}

impl Database {
    /// The file that the option names, or else the folder's only database.
    pub fn find() -> Result<Self> {
        let listing =
            fs::read_dir(FOLDER).map_err(|why| Error::new(format!("The folder {FOLDER} cannot be read: {why}")))?;
        let mut chosen = context::option(OPTION).map(Self::named);
        if let Some(chosen) = chosen.take_if(|chosen| fs::exists(&chosen.path).unwrap_or(true)) {
            return Ok(chosen);
        }
        let mut names: Vec<_> = listing.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.retain(|name| header_of(&format!("{FOLDER}/{name}")).starts_with(MAGIC));
        names.sort();
        // Beside other databases, a name that no file has is more often mistyped than new.
        if let Some(absent) = chosen {
            if names.is_empty() {
                return Ok(absent);
            }
            return Err(Error::new(format!(
                "The option `{OPTION}` names {}, but the granted folder holds {}. To start a new database, the operator can make an empty file.",
                absent.name,
                names.join(", ")
            )));
        }
        let choose = format!("the operator can name a file in it with the option `{OPTION}`");
        match names.len() {
            0 => Err(Error::new(format!("The granted folder holds no SQLite database; {choose}."))),
            1 => Ok(Self::named(names.remove(0))),
            _ => {
                Err(Error::new(format!("The granted folder holds several databases ({}); {choose}.", names.join(", "))))
            }
        }
    }

    fn named(name: String) -> Self {
        Self { path: format!("{FOLDER}/{name}"), name }
    }

    pub fn read<T>(&self, work: impl Fn(&mut Connection) -> Result<T>) -> Result<T> {
        fs::metadata(&self.path)
            .map_err(|why| Error::new(format!("The database {} cannot be read: {why}", self.name)))?;
        if header_of(&self.path).get(READ_VERSION) == Some(&2) {
            return self.read_in_wal_mode(work);
        }
        // A writer that was stopped has left its journal, which only a connection that can write rolls back.
        let has_journal = !header_of(&format!("{}-journal", self.path)).is_empty();
        let flags = if has_journal { OpenFlags::SQLITE_OPEN_READ_WRITE } else { OpenFlags::SQLITE_OPEN_READ_ONLY };
        work(&mut connect(&self.path, "", flags)?)
    }

    /// Programs share a database in WAL mode through shared memory, which a component lacks. So this takes no
    /// lock, reads the file as it is or a copy with its log, and starts again if the file has changed meanwhile.
    fn read_in_wal_mode<T>(&self, work: impl Fn(&mut Connection) -> Result<T>) -> Result<T> {
        let log = format!("{}-wal", self.path);
        let stamp = || -> Result<(u64, SystemTime, Vec<u8>)> {
            let found = fs::metadata(&self.path)?;
            Ok((found.len(), found.modified()?, header_of(&log)))
        };
        for _ in 0..READ_ATTEMPTS {
            let before = stamp()?;
            let (.., log_header) = &before;
            if log_header.is_empty() {
                let result = work(&mut connect(&self.path, "?immutable=1", OpenFlags::SQLITE_OPEN_READ_ONLY)?);
                if stamp()? == before {
                    return result;
                }
            } else {
                // The log only grows while its header stays, and SQLite ignores a transaction that is cut off.
                let copied = fs::copy(&self.path, COPY).and_then(|_| fs::copy(&log, format!("{COPY}-wal")));
                if stamp()? == before {
                    copied
                        .map_err(|why| Error::new(format!("{} is in use, and cannot be copied: {why}", self.name)))?;
                    return work(&mut connect(COPY, "", OpenFlags::SQLITE_OPEN_READ_WRITE)?);
                }
            }
        }
        Err(Error::new(format!("Another program keeps changing {}; try again.", self.name)))
    }

    /// The file is made if it is not there.
    pub fn write<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let mut connection =
            connect(&self.path, "", OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
        // Nothing reaches the file before the commit, so a call that runs out of time leaves it as it was.
        connection.execute_batch("PRAGMA cache_spill = OFF; PRAGMA foreign_keys = ON; BEGIN IMMEDIATE")?;
        let result = work(&mut connection)?;
        connection.execute_batch("COMMIT")?;
        Ok(result)
    }
}
