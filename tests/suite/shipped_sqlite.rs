//! The plugin `sqlite`, beside a native program that has the same database.

use crate::support::*;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

const NUMBERS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";

/// It does not wait for a lock.
fn python(bay: &Bay, statements: &str) -> Command {
    let mut command = bay.program("python3");
    let start = "import os, sqlite3, time\ndb = sqlite3.connect('data/shop.db', isolation_level=None, timeout=0)";
    command.args(["-uc", &format!("{start}\n{statements}")]);
    command
}

fn natively(bay: &Bay, sql: &str) {
    Finished::of(&mut python(bay, &format!("db.executescript({sql:?})")), "").ok();
}

fn shop(grant: &str, more: &str) -> Bay {
    let bay = Bay::with(&["sqlite"], &format!("[plugin.sqlite]\n{grant} = {{ '/data' = '../data' }}\n{more}"));
    bay.write("data/README.txt", "Not a database.");
    natively(&bay, "CREATE TABLE teas (name TEXT, price REAL); INSERT INTO teas VALUES ('sencha', 4.5)");
    bay
}

fn query(sql: &str) -> Value {
    json!({ "query": sql })
}

fn rows(client: &mut Client, sql: &str) -> Value {
    client.call("read_query", query(sql))["structuredContent"]["rows"].take()
}

#[test]
fn it_only_reads_until_it_is_granted_more() {
    let bay = shop("read", "");
    bay.settings("");
    assert_has(bay.client().failure("describe_database", json!({})), "toolbay grant sqlite");
    bay.run(&["grant", "sqlite", "--yes", "--folder", "/data=data"]).ok();
    let mut client = bay.client();
    assert_eq!(client.text("describe_database", json!({})), "CREATE TABLE teas (name TEXT, price REAL);");
    assert_eq!(rows(&mut client, "SELECT floor(price), sqrt(16) FROM teas"), json!([[4.0, 4.0]]));
    let insert = json!({ "query": "INSERT INTO teas VALUES (?, ?)", "parameters": ["'; --", null] });
    assert_has(client.failure("read_query", insert.clone()), "write_query");
    client.failure("write_query", insert.clone());
    assert_eq!(rows(&mut client, "SELECT * FROM teas"), json!([["sencha", 4.5]]));

    bay.run(&["grant", "sqlite", "--yes", "--write", "/data=data"]).ok();
    let mut client = bay.client();
    assert_eq!(client.call("write_query", insert)["structuredContent"]["changes"], 1);
    assert_has(client.failure("write_query", query("DELETE FROM teas; SELECT * FROM absent")), "no such table");
    assert_eq!(rows(&mut client, "SELECT name FROM teas"), json!([["sencha"], ["'; --"]]));
}

#[test]
fn a_result_is_bounded_and_says_so() {
    let bay = shop("read", "");
    let mut found = bay.client().call("read_query", query(&format!("{NUMBERS} SELECT i FROM n")));
    let found = found["structuredContent"].take();
    assert_eq!((found["rows"].as_array().unwrap().len(), &found["truncated"]), (200, &json!(true)));
}

#[test]
fn no_timeout_leaves_the_file_locked_or_changed() {
    let bay = shop("write", "timeout = '1s'");
    let mut client = bay.client();
    let endless = format!("{NUMBERS} SELECT count(*) FROM teas, n");
    for (tool, sql) in [
        ("read_query", endless.clone()),
        ("write_query", format!("DELETE FROM teas WHERE 0; UPDATE teas SET name = 'lost'; {endless}")),
    ] {
        assert_has(client.failure(tool, query(&sql)), "`timeout`");
        natively(&bay, "BEGIN EXCLUSIVE; UPDATE teas SET price = price + 1; COMMIT");
    }
    assert_eq!(rows(&mut client, "SELECT * FROM teas"), json!([["sencha", 6.5]]));
}

#[test]
fn it_reads_what_a_running_program_has_only_in_its_write_ahead_log() {
    let bay = shop("read", "");
    natively(&bay, "PRAGMA journal_mode = WAL");
    let mut client = bay.client();
    assert_eq!(rows(&mut client, "SELECT name FROM teas"), json!([["sencha"]]));

    let running = "db.execute(\"INSERT INTO teas VALUES ('mate', 3)\")\nprint('written')\ntime.sleep(600)";
    let mut program = bay.spawn(python(&bay, running).stdout(Stdio::piped()));
    BufReader::new(program.child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(rows(&mut client, "SELECT name FROM teas"), json!([["sencha"], ["mate"]]));
}

#[test]
fn what_a_crashed_program_half_wrote_is_never_read() {
    let bay = shop("read", "");
    let half = format!(
        "PRAGMA cache_size = 1; BEGIN; UPDATE teas SET name = 'lost'; {NUMBERS} INSERT INTO teas SELECT hex(zeroblob(2000)), 0 FROM n LIMIT 500"
    );
    Finished::of(&mut python(&bay, &format!("db.executescript({half:?})\nos._exit(0)")), "").ok();
    assert!(bay.path("data/shop.db-journal").exists());
    bay.client().failure("read_query", query("SELECT name FROM teas"));

    bay.settings("[plugin.sqlite]\nwrite = { '/data' = '../data' }");
    assert_eq!(rows(&mut bay.client(), "SELECT name FROM teas"), json!([["sencha"]]));
}

#[test]
fn of_several_databases_the_option_chooses_one() {
    let bay = shop("read", "");
    std::fs::copy(bay.path("data/shop.db"), bay.path("data/100% ours?.db")).unwrap();
    natively(&bay, "DELETE FROM teas");
    assert_has(bay.client().failure("describe_database", json!({})), "100% ours?.db, shop.db");
    bay.run(&["grant", "sqlite", "--yes", "--option", "database=100% ours?.db"]).ok();
    assert_eq!(rows(&mut bay.client(), "SELECT name FROM teas"), json!([["sencha"]]));
}

#[test]
fn a_mistyped_option_makes_no_database_beside_the_one_that_was_meant() {
    let bay = shop("write", "options = { database = 'shpo.db' }");
    let creating = query("CREATE TABLE cups (size)");
    let mut client = bay.client();
    assert_has(client.failure("write_query", creating.clone()), "names shpo.db, but the granted folder holds shop.db");
    assert!(!bay.path("data/shpo.db").exists());

    bay.write("data/shpo.db", "");
    client.text("write_query", creating.clone());
    for file in ["data/shop.db", "data/shpo.db"] {
        std::fs::remove_file(bay.path(file)).unwrap();
    }
    client.text("write_query", creating);
    assert_eq!(client.text("describe_database", json!({})), "CREATE TABLE cups (size);");
}
