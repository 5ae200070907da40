//! PostgreSQL and SQLite from a Rust plugin, and the locks that the host takes for SQLite.

use crate::support::*;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

const GUEST: &str = "databases-rust";

#[test]
fn postgresql_is_reached_once_the_operator_has_granted_what_the_plugin_asks_for() {
    let database = Postgres::start();
    database.sql("CREATE ROLE ada LOGIN PASSWORD 'sesame'");
    database.admit("host all ada 127.0.0.1/32 scram-sha-256");
    let server = format!("localhost:{}", database.port);
    let bay = Bay::with(&[GUEST], "").env("THE_URL", &format!("postgres://ada:sesame@{server}/postgres"));
    let query = json!({ "sql": "SELECT current_user::text UNION ALL SELECT repeat('é', 200000)" });
    assert_has(bay.client().failure("query", query.clone()), "asked to see the real value of a secret");

    let option = format!("server={server}");
    let said = bay.run(&["grant", GUEST, "--yes", "--option", &option, "--secret-env", "DATABASE_URL=THE_URL"]).ok();
    assert_has(said, &format!("connect to {server}"));
    let rows = bay.client().call("query", query.clone())["structuredContent"]["result"].take();
    assert_eq!(rows, json!(["ada", "é".repeat(200_000)]));

    bay.settings(&bay.read("plugins/toolbay.toml").replace("tcp =", "# tcp ="));
    assert_has(bay.client().failure("query", query), &format!("may not connect to 127.0.0.1:{}", database.port));
}

fn python(bay: &Bay, statements: &str) -> std::process::Command {
    let mut command = bay.program("python3");
    let start = "import sqlite3, time\ndb = sqlite3.connect('data/notes.db', isolation_level=None, timeout=0)";
    command.args(["-uc", &format!("{start}\n{statements}")]);
    command
}

fn read_natively(bay: &Bay) -> Finished {
    Finished::of(&mut python(bay, "print(*db.execute('SELECT group_concat(text) FROM notes').fetchone())"), "")
}

/// The plugin has `/data/notes.db`, with one row, under a `read` or a `write` grant.
fn with_notes(grant: &str) -> Bay {
    let bay = Bay::with(&[GUEST], "");
    std::fs::create_dir(bay.path("data")).unwrap();
    Finished::of(&mut python(&bay, "db.execute(\"CREATE TABLE notes AS SELECT 'first' AS text\")"), "").ok();
    bay.settings(&format!("[plugin.{GUEST}]\n{grant} = {{ '/data' = '{}' }}", bay.path("data").display()));
    bay
}

fn run(statements: &[&str]) -> Value {
    json!({ "path": "/data/notes.db", "statements": statements })
}

const SELECT: &str = "SELECT text FROM notes";

/// Overwrites pages in the file itself, and then hangs with the transaction open.
fn half_written() -> Value {
    let many = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 500) \
        INSERT INTO notes SELECT hex(zeroblob(2000)) FROM n";
    let mut arguments = run(&["PRAGMA cache_size = 1", "BEGIN", "UPDATE notes SET text = 'lost'", many]);
    arguments["then_hang"] = true.into();
    arguments
}

#[test]
fn sqlite_is_read_in_a_folder_that_cannot_be_written() {
    let bay = with_notes("read");
    let mut client = bay.client();
    assert_eq!(client.text("sqlite", run(&[SELECT])), "first");
    assert_has(client.failure("sqlite", run(&["DELETE FROM notes"])), "may not write to a database in a `read` folder");
}

#[test]
fn a_call_that_is_stopped_leaves_sqlite_unlocked_and_whole() {
    let bay = with_notes("write");
    let mut client = bay.client();
    let mut patient = run(&[SELECT]);
    patient["patience_ms"] = 60_000.into();

    let hanging = client.begin("sqlite", half_written());
    assert_has(client.failure("sqlite", run(&[SELECT])), "database is locked");
    assert_has(bay.client().failure("sqlite", run(&[SELECT])), "database is locked");
    assert_has(read_natively(&bay).failed(), "database is locked");
    client.cancel(hanging);
    assert_eq!(client.text("sqlite", patient.clone()), "first");

    client.begin("sqlite", half_written());
    client.process.kill();
    assert!(bay.path("data/notes.db-journal").exists());
    assert_eq!(bay.client().text("sqlite", patient), "first");
    assert_eq!(read_natively(&bay).ok(), "first\n");
    assert_eq!(bay.path("data").read_dir().unwrap().count(), 1);
}

#[test]
fn a_reading_plugin_does_not_look_like_a_live_writer() {
    let bay = with_notes("read");
    let mut client = bay.client();
    let mut reading = run(&["BEGIN", SELECT]);
    reading["then_hang"] = true.into();
    client.begin("sqlite", reading);
    assert_eq!(read_natively(&bay).ok(), "first\n");
    // SQLite takes a journal for a live one while the byte that this reserves is locked.
    let said = Finished::of(
        &mut python(
            &bay,
            "db.execute('BEGIN IMMEDIATE')\ndb.execute('DELETE FROM notes')\nprint('reserved')\ndb.commit()",
        ),
        "",
    )
    .failed();
    assert!(said.starts_with("reserved\n") && said.contains("database is locked"), "{said}");
}

#[test]
fn sqlite_waits_for_a_native_program_and_for_another_hosts_lock_folder() {
    for grant in ["read", "write"] {
        let bay = with_notes(grant);
        let mut writer = python(&bay, "db.execute('BEGIN EXCLUSIVE')\nprint('locked')\ntime.sleep(3600)");
        let mut writer = bay.spawn(writer.stdout(Stdio::piped()));
        BufReader::new(writer.child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let mut client = bay.client();
        assert_has(client.failure("sqlite", run(&[SELECT])), "database is locked");
        writer.kill();
        assert_eq!(client.text("sqlite", run(&[SELECT])), "first");

        std::fs::create_dir(bay.path("data/notes.db.lock")).unwrap();
        assert_has(client.failure("sqlite", run(&[SELECT])), "because the folder \"notes.db.lock\" is there");
    }
}

#[test]
fn concurrent_calls_make_a_new_database_and_lose_no_row() {
    let bay = with_notes("write");
    let mut client = bay.client();
    let statements = ["CREATE TABLE IF NOT EXISTS visits (n)", "INSERT INTO visits VALUES (1)"];
    let visit = json!({ "path": "/data/new.db", "statements": statements, "patience_ms": 60_000 });
    for id in [(); 8].map(|()| client.send_call("sqlite", visit.clone())) {
        assert_ne!(client.reply(id)["result"]["isError"], true);
    }
    let count = json!({ "path": "/data/new.db", "statements": ["SELECT '' || count(*) FROM visits"] });
    assert_eq!(client.text("sqlite", count), "8");
}

#[test]
fn a_database_in_wal_mode_is_opened_as_the_manual_says() {
    let bay = with_notes("write");
    Finished::of(&mut python(&bay, "db.execute('PRAGMA journal_mode = WAL')"), "").ok();
    let mut client = bay.client();
    assert_has(client.failure("sqlite", run(&[SELECT])), "locking_mode");
    let exclusive = "PRAGMA locking_mode = EXCLUSIVE";
    assert_eq!(client.text("sqlite", run(&[exclusive, "INSERT INTO notes VALUES ('second')", SELECT])), "first,second");
    assert_eq!(read_natively(&bay).ok(), "first,second\n");
}
