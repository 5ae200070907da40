//! The embedded store, which several hosts may have open at once. In WAL mode, reads go on beside a write.

mod connection;
mod database;

use super::entry::{ENTRIES_PER_PAGE, Existing, KEYS_PER_PAGE};
use super::turns::{Gates, Turns};
use super::{Identity, Result, Space, Write, now_ms};
use crate::limits::at_plugin_priority;
use database::Database;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior::Immediate, params};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use tokio::sync::Mutex;

/// A larger write keeps a processor busy for milliseconds.
const LIGHT_WRITE: usize = 256 << 10;

pub struct Sqlite {
    database: Database,
    /// SQLite has one writer at a time. With one write at each gate, a task's waits here for one plugin's at most.
    writer: Mutex<()>,
}

pub fn turns() -> Turns {
    Turns::new(Gates::new(4, 1), Gates::new(4, 1))
}

impl Sqlite {
    pub fn new(identity: Identity, state: &Path) -> Self {
        Self { database: Database::new(identity, state), writer: Mutex::default() }
    }

    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Database) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.clone();
        tokio::task::spawn_blocking(move || work(&store.database)).await?
    }

    async fn reading<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Connection, &str) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|database| database.read(work)).await
    }

    async fn writing<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Connection, &str) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _writer = self.writer.lock().await;
        self.blocking(|database| database.write(work)).await
    }

    pub async fn get(self: &Arc<Self>, Space { owner, scope }: Space, key: Vec<u8>) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT value FROM entries WHERE (server, owner, scope, key) = (?, ?, ?, ?) AND expires > ?";
        self.reading(move |db, server| {
            let values = params![server, owner, scope, key, now_ms()];
            Ok(db.prepare_cached(sql)?.query_row(values, |row| row.get(0)).optional()?)
        })
        .await
    }

    pub async fn write(self: &Arc<Self>, space: Space, write: Write) -> Result<bool> {
        self.writing(move |db, server| {
            if write.bytes_held() > LIGHT_WRITE {
                return at_plugin_priority(|| write_entry(db, server, &space, &write));
            }
            write_entry(db, server, &space, &write)
        })
        .await
    }

    pub async fn keys(self: &Arc<Self>, Space { owner, scope }: Space, range: Range<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
        let sql = "SELECT key FROM entries WHERE (server, owner, scope) = (?, ?, ?)
                   AND key >= ? AND key < ? AND expires > ? ORDER BY key LIMIT ?";
        self.reading(move |db, server| {
            let values = params![server, owner, scope, range.start, range.end, now_ms(), KEYS_PER_PAGE];
            Ok(db.prepare_cached(sql)?.query_map(values, |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
        })
        .await
    }

    pub async fn last_entries(self: &Arc<Self>, space: Space, end: Vec<u8>) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        let sql = "SELECT key, value FROM entries WHERE (server, owner, scope) = (?, ?, ?)
                   AND key < ? AND expires > ? ORDER BY key DESC LIMIT ?";
        self.reading(move |db, server| {
            let values = params![server, space.owner, space.scope, end, now_ms(), ENTRIES_PER_PAGE];
            let mut query = db.prepare_cached(sql)?;
            let entries = query.query_map(values, |row| Ok((row.get(0)?, row.get(1)?)))?;
            Ok(entries.collect::<rusqlite::Result<_>>()?)
        })
        .await
    }

    pub async fn trim(self: &Arc<Self>, Space { owner, scope }: Space, bytes: i64) -> Result<()> {
        let sql = "DELETE FROM entries WHERE rowid IN (
                     SELECT id FROM (SELECT rowid AS id, sum(size) OVER (ORDER BY key DESC) AS with_later
                                     FROM entries WHERE (server, owner, scope) = (?, ?, ?))
                     WHERE with_later > ?)
                   RETURNING size";
        self.writing(move |db, server| {
            let db = db.transaction_with_behavior(Immediate)?;
            let freed = db
                .prepare_cached(sql)?
                .query_map(params![server, owner, scope, bytes], |row| row.get::<_, i64>(0))?
                .sum::<rusqlite::Result<i64>>()?;
            db.execute(
                "UPDATE usage SET size = size - ? WHERE (server, owner) = (?, ?)",
                params![freed, server, owner],
            )?;
            Ok(db.commit()?)
        })
        .await
    }

    pub async fn has_entries(self: &Arc<Self>, owner: String) -> Result<bool> {
        let sql = "SELECT 1 FROM entries WHERE (server, owner) = (?, ?) AND expires > ?";
        self.reading(move |db, server| Ok(db.prepare(sql)?.exists(params![server, owner, now_ms()])?)).await
    }

    pub async fn erase(self: &Arc<Self>, owner: String) -> Result<()> {
        self.writing(move |db, server| {
            let db = db.transaction_with_behavior(Immediate)?;
            db.execute("DELETE FROM entries WHERE (server, owner) = (?, ?)", params![server, owner])?;
            db.execute("DELETE FROM usage WHERE (server, owner) = (?, ?)", params![server, owner])?;
            Ok(db.commit()?)
        })
        .await
    }

    pub async fn owners_with_expired(self: &Arc<Self>) -> Result<Vec<String>> {
        self.blocking(|database| {
            if database.is_yet_to_be_made() {
                return Ok(Vec::new());
            }
            database.read(|db, server| {
                let mut query = db.prepare("SELECT DISTINCT owner FROM entries WHERE server = ? AND expires <= ?")?;
                Ok(query.query_map(params![server, now_ms()], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
            })
        })
        .await
    }

    pub async fn probe(self: &Arc<Self>) -> Result<()> {
        self.blocking(Database::probe).await
    }
}

fn write_entry(db: &mut Connection, server: &str, space: &Space, write: &Write) -> Result<bool> {
    let Space { owner, scope } = space;
    let key = write.key.as_bytes();
    let db = db.transaction_with_behavior(Immediate)?;
    let now = now_ms();
    let freed = db
        .prepare_cached("DELETE FROM entries WHERE (server, owner) = (?, ?) AND expires <= ? RETURNING size")?
        .query_map(params![server, owner, now], |row| row.get::<_, i64>(0))?
        .sum::<rusqlite::Result<i64>>()?;
    let used: Option<i64> = db
        .prepare_cached("SELECT size FROM usage WHERE (server, owner) = (?, ?)")?
        .query_row(params![server, owner], |row| row.get(0))
        .optional()?;
    let existing = db
        .prepare_cached(
            "SELECT size, CASE WHEN ?5 IS NULL THEN FALSE ELSE value = ?5 END FROM entries
             WHERE (server, owner, scope, key) = (?1, ?2, ?3, ?4)",
        )?
        .query_row(params![server, owner, scope, key, write.expected_value()], |row| {
            Ok(Existing { size: row.get(0)?, has_expected_value: row.get(1)? })
        })
        .optional()?;
    let Some(used) = write.decide(space, existing, used.unwrap_or(0) - freed)? else {
        return Ok(false);
    };
    if let Some(value) = &write.value {
        let values = params![server, owner, scope, key, write.size(space), write.expires(now), value];
        db.prepare_cached("REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute(values)?;
    } else {
        let sql = "DELETE FROM entries WHERE (server, owner, scope, key) = (?, ?, ?, ?)";
        db.prepare_cached(sql)?.execute(params![server, owner, scope, key])?;
    }
    db.prepare_cached("REPLACE INTO usage VALUES (?, ?, ?)")?.execute(params![server, owner, used])?;
    db.commit()?;
    Ok(true)
}
