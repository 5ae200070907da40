//! One connection to the SQLite file: opening it, making the tables, and checking what it holds.

use crate::store::error::Problem;
use crate::store::identity::Sql;
use crate::store::{Error, Result, VERSION, check_version};
use rusqlite::{Connection, OpenFlags, TransactionBehavior::Immediate, params_from_iter};
use std::path::{Path, PathBuf};
use std::time::Duration;

const TABLES: &str = "
    CREATE TABLE entries (
        server TEXT NOT NULL, owner TEXT NOT NULL, scope TEXT NOT NULL, key BLOB NOT NULL,
        size INTEGER NOT NULL, expires INTEGER NOT NULL, value BLOB NOT NULL,
        PRIMARY KEY (server, owner, scope, key));
    CREATE INDEX entries_by_expiry ON entries (server, owner, expires);
    CREATE TABLE usage (server TEXT NOT NULL, owner TEXT NOT NULL, size INTEGER NOT NULL, PRIMARY KEY (server, owner));";

/// How long a write waits for another host's.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// SQLite's write-ahead log, which holds the latest writes.
pub fn log_of(file: &Path) -> PathBuf {
    file.with_extension("sqlite-wal")
}

/// The first connection of a host, which makes the file and its tables if there are none.
pub fn open_first(file: &Path) -> Result<Connection> {
    crate::paths::create_private(file.parent().unwrap_or(file)).map_err(Error::Unavailable)?;
    // Switching to WAL fails rather than waits while another host does the same.
    let turn = std::fs::File::create(file.with_extension("lock"))?;
    turn.lock()?;
    if !file.try_exists()? {
        // Another host may still share this index among its connections to a file that was deleted.
        _ = std::fs::remove_file(file.with_extension("sqlite-shm"));
    }
    let mut db = open(file, OpenFlags::default())?;
    db.execute_batch("PRAGMA journal_mode = WAL")?;
    // Tables that exist are found without the write lock, which a stopped host may hold.
    if version(&db)? == 0 {
        let setup = db.transaction_with_behavior(Immediate)?;
        setup.execute_batch(TABLES)?;
        setup.pragma_update(None, "user_version", VERSION)?;
        setup.commit()?;
    }
    check_tables(&db)?;
    Ok(db)
}

pub fn open_another(file: &Path) -> Result<Connection> {
    open(file, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)
}

fn open(file: &Path, flags: OpenFlags) -> Result<Connection> {
    // SQLite would take an empty file for a new one, and delete the log.
    let length = |file: &Path| file.metadata().map(|found| found.len()).ok();
    if length(file) == Some(0) && length(&log_of(file)) > Some(0) {
        return Err(Problem::Damaged.error("it is empty, though it has been written to"));
    }
    let db = Connection::open_with_flags(file, flags)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    // The system caches the file too, so 256 KiB will do where SQLite would keep 2 MB for each connection.
    db.execute_batch("PRAGMA synchronous = FULL; PRAGMA cache_size = -256")?;
    Ok(db)
}

fn version(db: &Connection) -> Result<i32> {
    Ok(db.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

pub fn check_tables(db: &Connection) -> Result<()> {
    check_version(version(db)?)?;
    db.prepare_cached("SELECT 1 FROM entries, usage LIMIT 0")?.exists([])?;
    Ok(())
}

#[derive(Clone, Copy)]
pub enum Depth {
    Pages,
    PagesAndIndexes,
}

/// Reads the whole file.
pub fn check_contents(db: &Connection, depth: Depth) -> Result<()> {
    let sql = match depth {
        Depth::Pages => "PRAGMA quick_check(1)",
        Depth::PagesAndIndexes => "PRAGMA integrity_check(1)",
    };
    let finding: String = db.query_row(sql, [], |row| row.get(0))?;
    if finding != "ok" {
        return Err(Problem::Damaged.error(finding.replace('\n', " ")));
    }
    Ok(())
}

/// Moves all of the log into the file, unless a reader takes long to finish.
pub fn empty_log(db: &Connection) -> Result<()> {
    db.busy_timeout(Duration::from_millis(200))?;
    let emptied = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
    db.busy_timeout(BUSY_TIMEOUT)?;
    Ok(emptied?)
}

impl Sql for Connection {
    const ENTRIES: &str = "entries";
    const USAGE: &str = "usage";
    const BEGIN_ALONE: &str = "BEGIN IMMEDIATE";

    fn batch(&self, sql: &str) -> Result<()> {
        Ok(self.execute_batch(sql)?)
    }

    fn rows(&self, sql: &str, parameters: &[&str]) -> Result<Vec<Vec<String>>> {
        // To SQLite, `$2` is a name and `?2` is the second parameter.
        let mut statement = self.prepare(&sql.replace('$', "?"))?;
        let columns = statement.column_count();
        let rows =
            statement.query_map(params_from_iter(parameters), |row| (0..columns).map(|at| row.get(at)).collect())?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}
