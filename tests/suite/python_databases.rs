//! SQLite, temporary files and PostgreSQL from a Python plugin.

use crate::support::*;

const GUEST: &str = "libraries-python";

/// Runs Python statements natively, with `db` open on the bay's `data/notes.db`, and returns what they print.
fn natively(bay: &Bay, statements: &str) -> String {
    let script = format!("import sqlite3\ndb = sqlite3.connect('data/notes.db', isolation_level=None)\n{statements}");
    Finished::of(bay.program("python3").args(["-c", &script]), "").ok()
}

/// A bay whose plugin has `/data/notes.db`, with one row, under a `read` or a `write` grant.
fn with_database(grant: &str, settings: &str) -> Bay {
    let bay = Bay::with(&[GUEST], "");
    std::fs::create_dir(bay.path("data")).unwrap();
    natively(&bay, "db.executescript(\"create table notes (text); insert into notes values ('first')\")");
    bay.settings(&format!("[plugin.{GUEST}]\n{grant} = {{ '/data' = '{}' }}\n{settings}", bay.path("data").display()));
    bay
}

fn sql(script: &[&str]) -> Value {
    json!({ "database": "/data/notes.db", "script": script })
}

fn files(bay: &Bay) -> Vec<String> {
    std::fs::read_dir(bay.path("data")).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_database_in_a_read_folder_gives_its_rows_and_takes_no_change() {
    let bay = with_database("read", "");
    let mut client = bay.client();
    assert_eq!(client.text("sqlite", sql(&["select * from notes"])), "[('first',)]");
    assert_has(client.failure("sqlite", sql(&["delete from notes"])), "readonly database");
    assert_eq!(files(&bay), ["notes.db"]);
}

#[test]
fn a_database_in_no_granted_folder_is_refused_with_the_grant() {
    let bay = with_database("write", "");
    let mut client = bay.client();
    let mut refusal = |path: &str| client.failure("sqlite", json!({ "database": path, "script": ["select 1"] }));
    assert_has(refusal("/shop/shop.db"), "/shop/shop.db is in no granted folder. The operator can grant one");
    assert_has(refusal("/data/old/shop.db"), "the folder /data/old does not exist");
}

#[test]
fn what_a_plugin_commits_is_there_for_native_sqlite() {
    let bay = with_database("write", "");
    bay.client().text("sqlite", sql(&["insert into notes values ('second')"]));
    assert_eq!(natively(&bay, "print(db.execute('select * from notes').fetchall())"), "[('first',), ('second',)]\n");
    assert_eq!(files(&bay), ["notes.db"]);
}

#[test]
fn a_call_that_is_ended_within_a_transaction_is_rolled_back_by_the_next() {
    let bay = with_database("write", "");
    let size = || std::fs::metadata(bay.path("data/notes.db")).unwrap().len();
    let (mut client, before) = (bay.client(), size());
    // With so small a cache, the changes reach the file long before they would be committed.
    let rows = "with recursive n(i) as (select 1 union all select i + 1 from n limit 200) select zeroblob(4000) from n";
    let forever = "with recursive n(i) as (select 1 union all select i from n) select count(*) from n";
    let script = ["pragma cache_size = 1", "delete from notes", &format!("insert into notes {rows}"), forever];
    let call = client.send_call("sqlite", sql(&script));
    until("the changes to reach the file", || size() > before);
    client.cancel(call);

    assert_eq!(client.text("sqlite", sql(&["pragma busy_timeout = 20000", "select * from notes"])), "[('first',)]");
    assert_eq!((size(), files(&bay)), (before, vec!["notes.db".to_owned()]));
}

#[test]
fn a_call_that_times_out_leaves_no_lock() {
    let bay = with_database("write", "timeout = '2s'");
    let mut client = bay.client();
    let forever = "with recursive n(i) as (select 1 union all select i from n) select count(*) from n";
    assert_has(client.failure("sqlite", sql(&["delete from notes", forever])), "timeout");
    assert_eq!(client.text("sqlite", sql(&["select * from notes"])), "[('first',)]");
}

#[test]
fn a_wal_file_is_refused_with_a_cure_that_works() {
    let bay = with_database("read", "");
    natively(&bay, "db.execute('pragma journal_mode = wal')");
    let mut client = bay.client();
    let refusal = client.failure("sqlite", sql(&["select * from notes"]));
    assert_has(&refusal, "/data/notes.db is in WAL mode");
    natively(&bay, &format!("db.execute('{}')", refusal.split('\'').nth(1).unwrap()));
    assert_eq!(client.text("sqlite", sql(&["select * from notes"])), "[('first',)]");
}

#[test]
fn sqlites_random_values_differ_between_instances() {
    let bay = Bay::with(&[GUEST], "");
    let mut client = bay.client();
    for query in ["select random()", "select hex(randomblob(16))"] {
        let arguments = json!({ "database": ":memory:", "script": [query] });
        assert_ne!(client.text("sqlite", arguments.clone()), client.text("sqlite", arguments));
    }
}

#[test]
fn temporary_files_last_as_long_as_their_instance() {
    let bay = Bay::with(&[GUEST], "");
    let mut client = bay.client();
    let statements = "result = SCRATCH.exists(), SCRATCH.write_text('kept'), SCRATCH.read_text(), str(SCRATCH)";
    for _ in 0..2 {
        assert_eq!(client.text("evaluate", json!({ "statements": statements })), "(False, 4, 'kept', '/tmp/scratch')");
    }
}

#[test]
fn postgresql_is_reached_with_a_password_and_only_with_the_grant() {
    let database = Postgres::start();
    let port = database.port;
    database.sql("CREATE ROLE ada LOGIN PASSWORD 'sesame'");
    database.admit("host all ada 127.0.0.1/32 scram-sha-256");

    let bay = Bay::with(&[GUEST], "");
    let client = |password: &str, grant: &str| {
        let url = format!("postgres://ada:{password}@localhost:{port}/postgres");
        bay.settings(&format!("[plugin.{GUEST}]\nenv.DATABASE_URL = '{url}'\n{grant}"));
        bay.client()
    };
    let grant = format!("tcp = ['localhost:{port}']");
    let query = json!({ "query": "select current_user::text, length(repeat('é', 100000)), null" });
    let mut granted = client("sesame", &grant);
    assert_eq!(granted.text("postgres", query.clone()), "[['ada', 100000, None]]");
    assert_has(granted.failure("postgres", json!({ "query": "select 1", "tls": true })), "ssl_context=False");
    assert_has(client("wrong", &grant).failure("postgres", query.clone()), "password authentication failed");
    assert_has(client("sesame", "").failure("postgres", query), "may not");
}
