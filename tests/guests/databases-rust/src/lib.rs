//! A plugin with a PostgreSQL driver, and with SQLite as a dependency in C.

use postgres::config::Host;
use postgres::{Config, NoTls};
use std::net::ToSocketAddrs;
use toolbay_sdk::*;

/// Runs a query on PostgreSQL, and returns the first column of its rows.
#[tool(read_only)]
fn query(sql: &str) -> Result<Json<Vec<String>>> {
    let mut config: Config = std::env::var("DATABASE_URL")?.parse()?;
    // Tokio would look the name up on another thread, and a component has only one.
    if let [Host::Tcp(host)] = config.get_hosts() {
        let address = (host.as_str(), 0).to_socket_addrs()?.next().ok_or(Error::new("no address"))?;
        config.hostaddr(address.ip());
    }
    let rows = config.connect(NoTls).and_then(|mut client| client.query(sql, &[]));
    Ok(Json(rows.map_err(|error| Error::new(format!("{error:?}")))?.iter().map(|row| row.get(0)).collect()))
}

/// Runs statements on a SQLite file, and returns the first column of the last one's rows. With
/// `then_hang`, it reports progress after them and never returns.
#[tool(destructive)]
fn sqlite(path: &str, statements: Vec<String>, patience_ms: Option<u64>, then_hang: Option<bool>) -> Result<String> {
    let database = rusqlite::Connection::open(path)?;
    database.busy_timeout(std::time::Duration::from_millis(patience_ms.unwrap_or(0)))?;
    let mut texts: Vec<String> = Vec::new();
    for statement in statements {
        texts = database.prepare(&statement)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    }
    if then_hang == Some(true) {
        notify::progress(1.0, None, None);
        std::thread::sleep(std::time::Duration::from_secs(3600));
    }
    Ok(texts.join(","))
}

fn manifest(manifest: Manifest) -> Manifest {
    manifest
        .option("server", "The host and port of PostgreSQL.", None)
        .tcp("{server}", "To run queries.")
        .reveal("DATABASE_URL", "To sign in there.")
}

export!(query, sqlite; manifest = manifest);
