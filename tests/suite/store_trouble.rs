//! A store that is damaged or goes missing is named, takes no write that would vanish, and is not ready.

use crate::support::*;
use std::fs;

const FILE: &str = "home/state/store.sqlite";
/// These tests change files and tables under a host, and must know which of its writes meets that first.
const NO_HISTORY: &str = "[server.history]\nenabled = false";

fn strict(bay: &Bay) -> Server {
    Server::start(bay, &mut bay.command(&["serve", "--http", "0", "--strict"]))
}

#[track_caller]
fn assert_not_ready(server: &Server, why: &str) {
    let response = server.get("/readyz").send().unwrap();
    assert_eq!(response.status(), 503);
    let text = response.text().unwrap();
    assert_has(&text, why);
    assert_lacks(text, "/");
}

fn count(server: &Server) -> String {
    server.client().text("count", json!({}))
}

fn refused_count(server: &Server) {
    let failure = server.client().failure("count", json!({}));
    assert_has(&failure, "the store is unavailable");
    assert_lacks(failure, "store.sqlite");
}

#[test]
fn a_file_that_is_no_database_is_named_and_left_alone_until_it_is_moved_away() {
    let bay = Bay::with(&["parity"], NO_HISTORY);
    let rubbish = "not a database. ".repeat(1000);
    bay.write(FILE, &rubbish);
    assert_has(bay.run(&["call", "count"]).failed(), &format!("{} is damaged", bay.path(FILE).display()));
    let server = strict(&bay);
    refused_count(&server);
    assert_not_ready(&server, "the store is damaged");
    assert_eq!(bay.read(FILE), rubbish);
    fs::rename(bay.path(FILE), bay.path("damaged")).unwrap();
    assert_eq!(count(&server.ready()), "1");
}

#[test]
fn damage_that_no_call_has_met_is_found_and_a_restored_file_serves_again() {
    let bay = Bay::with(&["parity", "rogue"], NO_HISTORY);
    bay.run(&["call", "count"]).ok();
    bay.run(&["call", "stash", r#"{"key": "large", "bytes": 200000}"#]).ok();
    Store::Sqlite.sql(&bay, "PRAGMA wal_checkpoint(TRUNCATE)");
    let backup = fs::read(bay.path(FILE)).unwrap();
    let mut damaged = backup.clone();
    damaged[25 * 4096..26 * 4096].fill(0);
    fs::write(bay.path(FILE), damaged).unwrap();
    let server = strict(&bay);
    refused_count(&server);
    assert_not_ready(&server, "the store is damaged");
    server.process.logged("store.sqlite is damaged");
    bay.write(FILE, backup);
    assert_eq!(count(&server.ready()), "2");
}

#[test]
fn a_file_that_is_overwritten_under_a_host_takes_no_write_that_a_restart_would_lose() {
    for rubbish in [vec![], vec![b'x'; 40_000]] {
        let bay = Bay::with(&["parity"], NO_HISTORY);
        bay.run(&["call", "put", r#"{"key": "early", "value": "1"}"#]).ok();
        Store::Sqlite.sql(&bay, "PRAGMA wal_checkpoint(TRUNCATE)");
        let server = strict(&bay).ready();
        count(&server);
        fs::write(bay.path(FILE), rubbish).unwrap();
        assert_has(server.client().failure("put", json!({ "key": "late", "value": "1" })), "unavailable");
        assert_not_ready(&server, "the store is damaged");
    }
}

#[test]
fn state_that_is_taken_from_under_a_host_is_refused_until_there_is_a_store_again() {
    let bay = Bay::with(&["parity"], NO_HISTORY);
    let server = strict(&bay).ready();
    assert!(!bay.path(FILE).exists());
    assert_eq!(count(&server), "1");
    fs::create_dir(bay.path("away")).unwrap();
    let files = ["store.sqlite-shm", "store.sqlite-wal", "store.sqlite"];
    let move_all = |from: &str, to: &str| {
        server.process.signal("STOP");
        for file in files {
            fs::rename(bay.path(from).join(file), bay.path(to).join(file)).unwrap();
        }
        server.process.signal("CONT");
    };
    move_all("home/state", "away");
    refused_count(&server);
    assert_not_ready(&server, "the store has gone missing");
    server.process.logged("store.sqlite has been deleted or moved");
    move_all("away", "home/state");
    assert_eq!(count(&server), "2");

    // Nothing needs to be called for readiness to follow.
    let server = server.ready();
    fs::remove_dir_all(bay.path("home/state")).unwrap();
    until("the loss to be noticed", || status(server.get("/readyz")) == 503);
    assert_eq!(bay.run(&["call", "count"]).ok().trim(), "1");
    assert_eq!(count(&server), "2");
    drop(server.ready());
    assert_eq!(bay.run(&["call", "count"]).ok().trim(), "3");
}

#[test]
fn a_log_that_is_deleted_under_a_host_loses_no_write() {
    let bay = Bay::with(&["parity"], NO_HISTORY);
    let server = strict(&bay).ready();
    count(&server);
    fs::remove_file(bay.path("home/state/store.sqlite-wal")).unwrap();
    assert_eq!(count(&server), "2");
    drop(server);
    assert_eq!(bay.run(&["call", "count"]).ok().trim(), "3");
}

#[test]
fn postgres_without_its_tables_is_refused_until_they_are_restored_or_a_replica_starts() {
    let store = Store::Postgres(Postgres::start());
    let bay = store.bay(&["parity"], NO_HISTORY);
    let server = strict(&bay).ready();
    assert_eq!(count(&server), "1");
    store.sql(&bay, "ALTER SCHEMA public RENAME TO backup; CREATE SCHEMA public");
    refused_count(&server);
    assert_not_ready(&server, "the store has gone missing");
    assert_has(server.process.logged("a table is missing"), "toolbay_");
    store.sql(&bay, "DROP SCHEMA public; ALTER SCHEMA backup RENAME TO public");
    assert_eq!(count(&server), "2");

    let server = server.ready();
    store.sql(&bay, "DROP TABLE toolbay_version, toolbay_entries, toolbay_usage");
    until("the loss to be noticed", || status(server.get("/readyz")) == 503);
    // The new replica spells the folder in another way, and so gives the new state another id.
    assert_eq!(bay.run(&["--dir", "home/../plugins", "call", "count"]).ok().trim(), "1");
    assert_eq!(count(&server.ready()), "2");
}

#[test]
fn a_replica_stays_ready_while_postgres_is_away() {
    let database = Postgres::start();
    let bay = database.serves(Bay::with(&["parity"], &format!("[server]\n{}", database.trust())));
    let server = strict(&bay).ready();
    database.stop();
    refused_count(&server);
    assert_eq!(status(server.get("/readyz")), 200);
}
