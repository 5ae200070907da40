//! The history, and `toolbay log`.

use crate::support::*;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

crate::on_both_stores!(
    the_calls_of_every_host_are_followed_with_what_they_reached_and_were_denied,
    a_callers_oldest_calls_make_way_and_neither_a_change_nor_anothers_call_does,
);

fn the_calls_of_every_host_are_followed_with_what_they_reached_and_were_denied(store: &Store) {
    let (api, other) = (Mock::saying("a private answer"), Mock::saying(""));
    let bay = store.bay(&["parity"], &format!("{TWO_TOKENS}\n[plugin.parity]\nnet = ['{}']", api.origin)).two_tokens();
    let (first, second) = (bay.http(&[]), bay.http(&[]));
    first.two_callers().0.text("download", json!({ "url": format!("{}/private-path", api.origin) }));
    until("the first call to be stored", || !bay.history(&[]).is_empty());

    let mut follower = bay.spawn(bay.command(&["log", "--follow", "--json"]).stdout(Stdio::piped()));
    let lines = BufReader::new(follower.child.stdout.take().unwrap()).lines();
    let mut followed = lines.map(|line| line.unwrap().parse::<Value>().unwrap());
    let reached = followed.next().unwrap();
    second.two_callers().1.failure("download", json!({ "url": other.origin }));
    let denied = followed.next().unwrap();
    first.two_callers().0.failure("echo", json!({ "text": ["a private argument"] }));
    let refused = followed.next().unwrap();

    let told = |record: &Value| json!([record["caller"], record["tool"], record["outcome"], record["origins"]]);
    assert_eq!(told(&reached), json!(["token:ada", "download", "ok", [api.origin]]));
    assert_eq!(told(&denied), json!(["token:bob", "download", "error", []]));
    assert_eq!(told(&refused), json!(["token:ada", "echo", "refused", []]));
    assert_eq!(denied["denials"][0]["remedy"], json!({ "net": other.origin }));
    assert_ne!(reached["id"], denied["id"]);
    assert!(reached["duration_ms"].as_f64().unwrap() > 0.0 && reached["parent"].is_null());

    assert_eq!(bay.history(&["--denied"]), [denied.clone(), refused.clone()]);
    assert_eq!(bay.history(&["--caller", "token:bob"]), [denied]);
    assert_eq!(bay.history(&["--last", "1"]), [refused]);
    assert_eq!(bay.history(&["--plugin", "another"]), Vec::<Value>::new());
    let text = bay.run(&["log"]).ok();
    assert_has(&text, &format!("denied: parity may not reach {}", other.origin));
    assert_lacks(json!(bay.history(&[])), "private");
}

fn a_callers_oldest_calls_make_way_and_neither_a_change_nor_anothers_call_does(store: &Store) {
    let bay = store
        .bay(&["parity"], &format!("[server.history]\nsize = '1MiB'\narguments = true\n{TWO_TOKENS}"))
        .two_tokens();
    bay.run(&["grant", "parity", "--yes"]).ok();
    let server = bay.http(&[]);
    let (mut ada, mut bob) = server.two_callers();
    ada.text("echo", json!({ "text": "the first" }));
    for round in 0..4 {
        for number in 0..100 {
            bob.failure("echo", json!({ "text": [format!("{round}.{number} {}", "x".repeat(3900))] }));
        }
        until("the round to be stored", || {
            json!(bay.history(&["--last", "1"])).to_string().contains(&format!("{round}.99 x"))
        });
    }
    let calls = each(&bay.records("call").into(), "arguments");
    assert_has(&calls[0], "the first");
    assert!((30..80).contains(&calls.len()), "{}", calls.len());
    assert_eq!(each(&bay.records("change").into(), "action"), ["grant"]);
    let stored = store.sql(&bay, "SELECT sum(size) FROM toolbay_entries WHERE owner LIKE 'history:%'");
    assert_eq!(stored, store.sql(&bay, "SELECT sum(size) FROM toolbay_usage WHERE owner LIKE 'history:%'"));
    assert!(stored.parse::<u32>().unwrap() <= 1 << 20);
}

#[test]
fn arguments_and_results_are_kept_when_asked_for_and_nothing_when_it_is_off_or_old() {
    let bay = Bay::with(&["parity"], "[server.history]\nenabled = false");
    bay.run(&["call", "count"]).ok();
    let off = bay.run(&["log"]);
    assert_eq!(off.out, "");
    assert_has(off.err, "the history is off");

    bay.settings("[server.history]\narguments = true\nresults = true");
    bay.run(&["call", "echo", r#"{"text":"a\u001b[2J\nb"}"#]).ok();
    let [call] = &bay.history(&[])[..] else { panic!() };
    assert_eq!((&call["arguments"], &call["result"]), (&json!(r#"{"text":"a\u001b[2J\nb"}"#), &json!("a\u{1b}[2J\nb")));
    assert_has(bay.run(&["log"]).ok(), r"result: a\u{1b}[2J\nb");

    bay.settings("[server.history]\nkeep = '1ms'");
    assert_eq!(bay.history(&[]), Vec::<Value>::new());
}

#[test]
fn a_flood_of_successes_is_counted_exactly_and_hides_no_other_call() {
    const FLOOD: usize = 20_000;
    let bay = Bay::with(&["echo", "rogue"], "");
    let mut client = bay.client();
    for _ in 0..FLOOD / 200 {
        let sent: Vec<_> = (0..200).map(|_| client.send_call("echo", json!({ "text": "a" }))).collect();
        client.failure("echo", json!({}));
        for id in sent {
            assert_eq!(text_of(&client.reply(id)["result"]), "a");
        }
    }
    client.text("calls", json!({}));
    client.finish();

    let calls = bay.records("call");
    let listed = |tool: &str, outcome: &str| {
        calls.iter().filter(|call| call["tool"] == tool && call["outcome"] == outcome).count()
    };
    let counted: u64 = bay.records("unlisted").iter().map(|record| record["count"].as_u64().unwrap()).sum();
    assert_eq!(listed("echo", "ok") + counted as usize, FLOOD);
    assert!(listed("echo", "ok") >= 1000 && counted > 0);
    assert_eq!((listed("echo", "refused"), listed("calls", "ok")), (FLOOD / 200, 1));
    assert_has(bay.run(&["log"]).ok(), "too many to list, all successes");
}

#[test]
fn each_change_and_failed_sign_in_is_recorded_without_a_secret() {
    let bay = Bay::with(&[], TWO_TOKENS).two_tokens().env("USER", "ada");
    bay.write("parity.wasm", guest("parity-rust"));
    bay.run(&["install", "./parity.wasm"]).ok();
    bay.run(&["grant", "parity", "--yes", "--env", "PARITY=hush"]).ok();
    bay.run(&["grant", "parity", "--revoke"]).ok();
    bay.run(&["remove", "parity"]).ok();
    let changes = Value::from(bay.records("change"));
    assert_eq!(each(&changes, "action"), ["install", "grant", "revoke", "remove"]);
    assert_eq!(changes[0]["by"], "ada (command)");
    assert_has(&changes[0]["details"], &digest(&guest("parity-rust")));
    assert_has(&changes[1]["details"], "It may reach https://api.example.com");
    assert_has(&changes[2]["details"], "It may no longer see the variable PARITY");

    let server = bay.http(&[]);
    for _ in 0..50 {
        assert_eq!(server.status_for("hush-wrong-token"), 401);
    }
    server.whole_log();
    let failed: u64 = bay.records("sign_in").iter().map(|record| record["count"].as_u64().unwrap()).sum();
    assert_eq!(failed, 50);
    assert_lacks(json!(bay.history(&[])), "hush");
}

#[test]
fn a_plugins_recent_log_is_bounded_and_goes_with_it() {
    let bay = Bay::with(&["rogue"], "");
    for round in 0..12 {
        bay.run(&[
            "call",
            "shout",
            &json!({ "line": format!("{round} {}", "x".repeat(900)), "times": 50 }).to_string(),
        ])
        .ok();
    }
    let printed = |record: &Value| record["text"].as_str().map(String::from);
    let lines = || bay.history(&["--plugin", "rogue"]).iter().filter_map(printed).collect::<Vec<_>>();
    assert!((100..290).contains(&lines().len()), "{}", lines().len());
    assert!(lines().last().unwrap().starts_with("11 x"));
    assert_eq!(bay.records("output"), Vec::<Value>::new());
    bay.run(&["remove", "rogue"]).ok();
    assert_eq!(lines(), Vec::<String>::new());
}

#[test]
fn a_revealed_secret_that_a_component_prints_is_neither_logged_nor_kept() {
    let settings = "[plugin.rogue]\nsecret = [{ reveal = 'DATABASE_URL', from_env = 'URL' }]";
    let bay = Bay::with(&["rogue"], settings).env("URL", "db://me:hush@db");
    let mut client = bay.client();
    client.call("shout", json!({ "line": "cannot reach db://me:hush@db", "times": 1 }));
    client.finish();
    let log = client.process.log();
    assert_has(&log, "cannot reach [secret]");
    assert_lacks(&log, "hush");
    assert_eq!(
        bay.history(&["--plugin", "rogue"]).iter().find_map(|record| record["text"].as_str()),
        Some("cannot reach [secret]")
    );
}

#[test]
fn a_call_that_a_stopping_host_cuts_short_is_recorded() {
    let bay = Bay::with(&["rogue"], "[server]\nshutdown_timeout = '10ms'");
    let mut client = bay.client();
    client.begin("sleep", json!({ "ms": FOR_GOOD }));
    client.process.signal("TERM");
    assert_eq!(client.process.exit_code(), Some(0));
    assert_eq!(each(&bay.records("call").into(), "outcome"), ["cancelled"]);
}

#[test]
fn calls_go_on_while_the_store_is_away_and_their_records_follow_once() {
    let database = Postgres::start();
    let bay = database.serves(Bay::with(&["echo"], &format!("[server]\n{}", database.trust())));
    let mut client = bay.client();
    database.stop();
    for text in ["a", "b", "c"] {
        assert_eq!(client.text("echo", json!({ "text": text })), text);
    }
    client.process.logged("the history is not being kept");
    client.text("echo", json!({ "text": "d" }));
    database.resume();
    until("the records to be stored", || bay.history(&[]).len() >= 4);
    client.finish();
    assert_eq!(bay.history(&[]).len(), 4);
}

#[cfg(target_os = "linux")]
#[test]
fn a_servers_origins_and_output_are_recorded_for_the_call_that_caused_them() {
    let api = Mock::saying("hello");
    let bay = Bay::with_puppet(&format!("net = ['{}']", api.origin));
    let mut client = bay.client();
    client.python(&format!("__import__('urllib.request').request.urlopen('{}').status", api.origin));
    client.python("print('a line of its own', file=sys.stderr, flush=True)");
    client.process.logged("a line of its own");
    client.finish();
    let origins: Vec<_> = bay.records("call").iter().map(|call| call["origins"].clone()).collect();
    assert_eq!(origins, [json!([api.origin]), json!([])]);
    assert_has(bay.run(&["log", "--plugin", "puppet"]).ok(), "puppet | a line of its own");
}

#[test]
fn a_remote_servers_origin_is_recorded() {
    let server = Mock::new(|request| as_modern_server(request, "hello"));
    let bay = Bay::empty();
    bay.put_remote(&format!("{}/mcp", server.origin), "");
    let mut client = bay.client();
    let tool = eventually("its tool", || client.tools().pop());
    client.text(&tool, json!({}));
    client.finish();
    assert_eq!(bay.records("call")[0]["origins"], json!([server.origin]));
}

#[test]
fn neither_a_crashs_last_words_nor_a_sources_query_are_in_a_general_record() {
    let site = Mock::new(|_| respond(200, "", guest("rogue")));
    let bay = Bay::empty();
    bay.run(&["install", &format!("{}/rogue.wasm?key=hush", site.origin)]).ok();
    assert_has(bay.run(&["call", "shout", r#"{"line":"","times":0,"panic":"hush"}"#]).failed(), "hush");
    let history = json!(bay.history(&[]));
    assert_has(&history, "rogue crashed");
    assert_lacks(&history, "hush");
}

#[test]
fn a_damaged_store_stops_no_call_and_is_named_by_the_call_and_by_the_log() {
    let bay = Bay::with(&["echo"], "");
    bay.write("home/state/store.sqlite", "not a database. ".repeat(1000));
    let called = bay.run(&["call", "echo", r#"{"text":"a"}"#]);
    assert_has(&called.err, "the history is not being kept");
    assert_eq!(called.ok(), "a\n");
    assert_has(bay.run(&["log"]).failed(), "store.sqlite is damaged");
}
