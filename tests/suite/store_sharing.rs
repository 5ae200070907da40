//! Writes that are held up, by their number or by a stopped replica, hold up nobody else.

use crate::support::*;

crate::on_both_stores!(
    reads_and_polls_are_answered_while_another_plugins_writes_wait,
    large_writes_are_refused_once_those_that_wait_hold_too_much,
);

fn stash(client: &mut Client, key: usize, bytes: usize) -> u64 {
    client.send("tools/call", json!({ "name": "stash", "arguments": { "key": key.to_string(), "bytes": bytes } }))
}

fn text_of_reply(client: &mut Client, id: u64) -> String {
    text_of(&client.reply(id)["result"])
}

fn reads_and_polls_are_answered_while_another_plugins_writes_wait(store: &Store) {
    let bay = store.bay(&["parity", "rogue"], "");
    let mut client = bay.client_of(MODERN, with_tasks(), &[]);
    client.text("put", json!({ "key": "a", "value": "kept" }));
    client.text("stash", json!({ "key": "first", "bytes": 1 }));
    let task = client.call("nap", json!({ "ms": 0 }));
    client.task(&task, "completed");

    let lock = store.hold_up_writes(&bay, "rogue");
    let writes: Vec<_> = (0..20).map(|key| stash(&mut client, key, 1)).collect();
    assert_eq!(client.text("snoop", json!({})), "first");
    assert_eq!(client.text("get", json!({ "key": "a" })), "kept");
    client.task(&task, "completed");
    // SQLite has one lock for all writes.
    if let Store::Postgres(_) = store {
        assert_eq!(client.text("count", json!({})), "1");
        let task = client.call("nap", json!({ "ms": 0 }));
        client.task(&task, "completed");
    }
    drop(lock);
    // Had anything above waited for a write, it would have been for that write to fail.
    for id in writes {
        assert_eq!(text_of_reply(&mut client, id), "stashed");
    }
}

fn large_writes_are_refused_once_those_that_wait_hold_too_much(store: &Store) {
    let bay = store.bay(&["rogue"], "");
    let mut client = bay.client();
    client.text("stash", json!({ "key": "first", "bytes": 1 }));
    let lock = store.hold_up_writes(&bay, "rogue");
    let mut writes: Vec<_> = (0..9).map(|_| stash(&mut client, 0, 8_000_000)).collect();
    let refusal = client.wait(|message| message["id"].is_number());
    assert_has(text_of(&refusal["result"]), "the store is busy");
    drop(lock);
    writes.retain(|id| refusal["id"] != *id);
    for id in writes {
        assert_eq!(text_of_reply(&mut client, id), "stashed");
    }
}

fn on_postgres(settings: &str, test: impl FnOnce(&Store, &Postgres, &Bay)) {
    let store = Store::Postgres(Postgres::start());
    let Store::Postgres(database) = &store else { unreachable!() };
    test(&store, database, &store.bay(&["parity"], settings));
}

const BLOCKED: &str = "wait_event_type = 'Lock'";

#[test]
fn a_replica_that_is_stopped_within_a_write_loses_its_lock() {
    on_postgres("", |store, database, bay| {
        let [mut stopped, mut other] = [bay.client(), bay.client()];
        assert_eq!(other.text("count", json!({})), "1");
        let lock = store.hold_up_writes(bay, "parity");
        let unfinished = stopped.send("tools/call", json!({ "name": "count" }));
        until("its write to begin", || database.connections(BLOCKED) == 1);
        stopped.process.signal("STOP");
        drop(lock);
        until("it to get the lock", || database.connections(BLOCKED) == 0);
        assert_eq!(other.text("count", json!({})), "2");
        stopped.process.signal("CONT");
        assert_has(text_of_reply(&mut stopped, unfinished), "the store is unavailable");
        assert_eq!(stopped.text("count", json!({})), "3");
    });
}

#[test]
fn a_write_that_gives_up_on_a_lock_leaves_no_blocked_connection() {
    on_postgres("", |store, database, bay| {
        let mut client = bay.client();
        client.text("put", json!({ "key": "a", "value": "kept" }));
        let _lock = store.hold_up_writes(bay, "parity");
        assert_has(client.failure("count", json!({})), "the store is unavailable");
        assert_eq!(database.connections(BLOCKED), 0);
        assert_eq!(client.text("get", json!({ "key": "a" })), "kept");
    });
}

#[test]
fn a_replica_opens_no_more_than_store_connections() {
    on_postgres("store_connections = 5", |_, database, bay| {
        let mut client = bay.client_of(MODERN, with_tasks(), &[]);
        let calls = [json!({ "name": "count" }), json!({ "name": "nap", "arguments": { "ms": 0 } })];
        let sent: Vec<_> = calls.iter().cycle().take(40).map(|call| client.send("tools/call", call.clone())).collect();
        for id in sent {
            let reply = client.reply(id);
            assert!(reply["result"].is_object() && reply["result"]["isError"] != true, "{reply}");
        }
        assert!((2..=5).contains(&database.connections("TRUE")));
        bay.settings("[server]\nstore_connections = 4");
        assert_has(bay.run(&["list"]).failed(), "`store_connections` must be from 5");
    });
}

#[test]
fn entries_and_leases_go_by_the_databases_clock() {
    on_postgres("", |_, database, bay| {
        // The hosts find this function before PostgreSQL's own, so to them its clock is a year ahead.
        database.sql(
            "CREATE FUNCTION public.clock_timestamp() RETURNS timestamptz
             AS $$ SELECT pg_catalog.clock_timestamp() + interval '365 days' $$ LANGUAGE sql;
             ALTER ROLE toolbay SET search_path = public, pg_catalog",
        );
        let mut client = bay.client_of(MODERN, with_tasks(), &[]);
        client.text("put", json!({ "key": "a", "value": "kept", "ttl_ms": 600_000 }));
        let task = client.call("nap", json!({ "ms": 600_000 }));
        let now = "extract(epoch FROM clock_timestamp()) * 1000";
        let live = format!(
            "SELECT count(*) FROM toolbay_entries WHERE size > 0 AND owner NOT LIKE 'history:%' AND expires > {now}"
        );
        assert_eq!(database.sql(&live), "2");
        let lease = "(convert_from(value, 'UTF8')::json ->> 'lease_ends')::bigint";
        assert_eq!(
            database.sql(&format!("SELECT {lease} > {now} FROM toolbay_entries WHERE owner LIKE 'tasks:%'")),
            "t"
        );
        assert_eq!(client.result("tasks/get", json!({ "taskId": task["taskId"] }))["status"], "working");
        assert_eq!(client.text("get", json!({ "key": "a" })), "kept");
    });
}
