//! The operations on entries.

use super::Postgres;
use super::connector::Connection;
use crate::store::entry::{ENTRIES_PER_PAGE, Existing, KEYS_PER_PAGE};
use crate::store::{Result, Space, Write};
use std::ops::Range;
use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

/// Locks the owner's row, which puts the owner's writes in order across replicas.
const LOCK_USAGE: &str = "INSERT INTO toolbay_usage VALUES ($1, $2, 0)
    ON CONFLICT (server, owner) DO UPDATE SET size = toolbay_usage.size RETURNING size";
const RECLAIM: &str = "
    WITH gone AS (DELETE FROM toolbay_entries WHERE (server, owner) = ($1, $2) AND expires <= $3 RETURNING size)
    SELECT coalesce(sum(size), 0)::BIGINT FROM gone";
const COMPARE: &str = "SELECT size, coalesce(value = $5, FALSE) FROM toolbay_entries
    WHERE (server, owner, scope, key) = ($1, $2, $3, $4)";
const PUT: &str = "INSERT INTO toolbay_entries VALUES ($1, $2, $3, $4, $5, $6, $7)
    ON CONFLICT (server, owner, scope, key) DO UPDATE SET (size, expires, value) = ($5, $6, $7)";
const DELETE: &str = "DELETE FROM toolbay_entries WHERE (server, owner, scope, key) = ($1, $2, $3, $4)";
const TRIM: &str = "
    WITH sums AS (SELECT key, sum(size) OVER (ORDER BY key DESC) AS with_later
                  FROM toolbay_entries WHERE (server, owner, scope) = ($1, $2, $3)),
         gone AS (DELETE FROM toolbay_entries WHERE (server, owner, scope) = ($1, $2, $3)
                  AND key IN (SELECT key FROM sums WHERE with_later > $4::BIGINT) RETURNING size)
    SELECT coalesce(sum(size), 0)::BIGINT FROM gone";
const SET_USAGE: &str = "UPDATE toolbay_usage SET size = $3 WHERE (server, owner) = ($1, $2)";

async fn query(db: &Connection, sql: &str, parameters: &[&(dyn ToSql + Sync)]) -> Result<Vec<Row>> {
    Ok(db.query(&db.prepare_cached(sql).await?, parameters).await?)
}

async fn query_size(db: &Connection, sql: &str, parameters: &[&(dyn ToSql + Sync)]) -> Result<i64> {
    Ok(db.query_one(&db.prepare_cached(sql).await?, parameters).await?.try_get(0)?)
}

impl Postgres {
    pub async fn get(&self, Space { owner, scope }: Space, key: Vec<u8>) -> Result<Option<Vec<u8>>> {
        let sql =
            "SELECT value FROM toolbay_entries WHERE (server, owner, scope, key) = ($1, $2, $3, $4) AND expires > $5";
        self.with(|db, server| async move {
            let rows = query(&db, sql, &[&&*server, &owner, &scope, &key, &self.clock.now_ms()]).await?;
            Ok(rows.first().map(|row| row.try_get(0)).transpose()?)
        })
        .await
    }

    pub async fn write(&self, space: Space, write: Write) -> Result<bool> {
        self.with(|db, server| async move {
            let server = &*server;
            let Space { owner, scope } = &space;
            let key = write.key.as_bytes();
            db.batch_execute("BEGIN").await?;
            let used = query_size(&db, LOCK_USAGE, &[&server, owner]).await?;
            let now = self.clock.now_ms();
            let freed = query_size(&db, RECLAIM, &[&server, owner, &now]).await?;
            let existing =
                match query(&db, COMPARE, &[&server, owner, scope, &key, &write.expected_value()]).await?.pop() {
                    Some(row) => Some(Existing { size: row.try_get(0)?, has_expected_value: row.try_get(1)? }),
                    None => None,
                };
            let decision = write.decide(&space, existing, used - freed);
            let Ok(Some(used)) = decision else {
                db.batch_execute("ROLLBACK").await?;
                return decision.map(|_| false);
            };
            if let Some(value) = &write.value {
                query(&db, PUT, &[&server, owner, scope, &key, &write.size(&space), &write.expires(now), value])
                    .await?;
            } else {
                query(&db, DELETE, &[&server, owner, scope, &key]).await?;
            }
            query(&db, SET_USAGE, &[&server, owner, &used]).await?;
            db.batch_execute("COMMIT").await?;
            Ok(true)
        })
        .await
    }

    pub async fn keys(&self, Space { owner, scope }: Space, range: Range<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
        let sql = "SELECT key FROM toolbay_entries WHERE (server, owner, scope) = ($1, $2, $3)
                   AND key >= $4 AND key < $5 AND expires > $6 ORDER BY key LIMIT $7";
        self.with(|db, server| async move {
            let now = self.clock.now_ms();
            let rows =
                query(&db, sql, &[&&*server, &owner, &scope, &range.start, &range.end, &now, &KEYS_PER_PAGE]).await?;
            rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
        })
        .await
    }

    pub async fn last_entries(&self, Space { owner, scope }: Space, end: Vec<u8>) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        let sql = "SELECT key, value FROM toolbay_entries WHERE (server, owner, scope) = ($1, $2, $3)
                   AND key < $4 AND expires > $5 ORDER BY key DESC LIMIT $6";
        self.with(|db, server| async move {
            let now = self.clock.now_ms();
            let rows = query(&db, sql, &[&&*server, &owner, &scope, &end, &now, &ENTRIES_PER_PAGE]).await?;
            rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect()
        })
        .await
    }

    pub async fn trim(&self, Space { owner, scope }: Space, bytes: i64) -> Result<()> {
        self.with(|db, server| async move {
            let server = &*server;
            db.batch_execute("BEGIN").await?;
            let used = query_size(&db, LOCK_USAGE, &[&server, &owner]).await?;
            let freed = query_size(&db, TRIM, &[&server, &owner, &scope, &bytes]).await?;
            query(&db, SET_USAGE, &[&server, &owner, &(used - freed)]).await?;
            Ok(db.batch_execute("COMMIT").await?)
        })
        .await
    }

    pub async fn has_entries(&self, owner: String) -> Result<bool> {
        let sql = "SELECT 1 FROM toolbay_entries WHERE (server, owner) = ($1, $2) AND expires > $3 LIMIT 1";
        self.with(|db, server| async move {
            Ok(!query(&db, sql, &[&&*server, &owner, &self.clock.now_ms()]).await?.is_empty())
        })
        .await
    }

    pub async fn erase(&self, owner: String) -> Result<()> {
        self.with(|db, server| async move {
            db.batch_execute("BEGIN").await?;
            for sql in [
                LOCK_USAGE,
                "DELETE FROM toolbay_entries WHERE (server, owner) = ($1, $2)",
                "DELETE FROM toolbay_usage WHERE (server, owner) = ($1, $2)",
            ] {
                query(&db, sql, &[&&*server, &owner]).await?;
            }
            Ok(db.batch_execute("COMMIT").await?)
        })
        .await
    }

    pub async fn owners_with_expired(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT owner FROM toolbay_entries WHERE server = $1 AND expires <= $2";
        self.with(|db, server| async move {
            let rows = query(&db, sql, &[&&*server, &self.clock.now_ms()]).await?;
            rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
        })
        .await
    }
}
