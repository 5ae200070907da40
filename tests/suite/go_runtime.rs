//! Go's runtime and standard library within a component, and the SDK's own canonical ABI.

use crate::support::*;

fn bay(settings: &str) -> Bay {
    Bay::with(&["values-go"], &format!("[plugin.values-go]\n{settings}"))
}

fn value(value: impl Into<Value>) -> Value {
    json!({ "value": value.into() })
}

#[test]
fn files_time_goroutines_and_randomness_work() {
    let bay = bay("write = { '/data' = '../data' }\nenv = { COLOUR = 'réd' }");
    bay.write("data/old", "");
    let mut client = bay.client();
    let listed = ["/data", "/data/a", "/data/a/b", "/data/a/b/final", "/data/old"];
    assert_eq!(client.call("files", value("/data"))["structuredContent"]["result"], json!(listed));
    assert_eq!(bay.read("data/a/b/final"), "kept");
    assert_eq!(client.text("env", value("COLOUR")), "réd");
    assert_ne!(client.text("token", json!({})), client.text("token", json!({})));
    let tokyo = client.call("tokyo", value("2030-01-31T20:00:00Z"));
    assert_eq!(tokyo["structuredContent"], value("2030-02-01T05:00:00+09:00"));
    let mut woken = client.call("relay", value([30, 10, 20]))["structuredContent"]["result"].take();
    woken.as_array_mut().unwrap().sort_by_key(Value::as_u64);
    assert_eq!(woken, json!([10, 20, 30]));
}

#[test]
fn temporary_files_and_revealed_secrets_are_asked_for() {
    let bay = bay("").env("KEY", "sesame");
    assert_eq!(bay.client().text("scratch", value("brief")), "brief");
    assert_has(bay.run(&["grant", "values-go", "--yes", "--secret-env", "SIGNING_KEY=KEY"]).ok(), "SIGNING_KEY");
    assert_eq!(bay.client().text("env", value("SIGNING_KEY")), "sesame");
}

#[test]
fn faults_end_the_call_and_say_where() {
    let bay = bay("instances = 'reused'");
    let mut client = bay.client();
    assert_has(client.failure("fault", value("nil")), "nil pointer dereference");
    client.process.logged("values-go/ordinary.go:");
    assert_has(client.failure("fault", value("goroutine")), "crashed");
    client.process.logged("a goroutine gave up");
    assert_has(client.failure("fault", value("deadlock")), "crashed");
    client.process.logged("all goroutines are asleep");
    let refused = client.error("tools/call", json!({ "name": "fault", "arguments": value("protocol") }));
    assert_has(&refused["message"], "not for the model");
}

#[test]
fn invalid_utf8_never_reaches_the_host() {
    let bay = bay("");
    let mut client = bay.client();
    assert_has(client.failure("cut", json!({ "text": "a€", "bytes": 2 })), "not valid UTF-8");
    assert_eq!(client.failure("cut", json!({ "text": "a€", "bytes": 2, "asError": true })), "a\u{FFFD}");
}

#[test]
fn names_match_exactly_and_numbers_in_an_interface_stay_exact() {
    let bay = bay("");
    let mut client = bay.client();
    // encoding/json would let the second key, which the host has not checked, replace the first.
    assert_eq!(client.call("text", json!({ "value": "a", "VALUE": "b" }))["structuredContent"], value("a"));
    let awkward = value(json!([9_007_199_254_740_993_u64, u64::MAX, i64::MIN, 0.1, 1e300, null, { "a": null }]));
    assert_eq!(client.call("anything", awkward.clone())["structuredContent"], awkward);
    assert_eq!(client.call("anything", value(Value::Null))["structuredContent"], value(Value::Null));
}

#[test]
fn the_host_allocates_safely_while_garbage_is_collected() {
    let bay = bay("");
    let collections: u32 = bay.client().text("churn", value(60)).parse().unwrap();
    assert!(collections >= 20, "only {collections} collections ran");
}

#[test]
fn memory_stays_flat_over_many_and_large_calls() {
    let bay = bay("instances = 'reused'");
    let mut client = bay.client();
    let small = value("é".repeat(1_000));
    let large = value("\"😀\n".repeat(150_000));
    let mut memory_after = |rounds: usize| {
        for _ in 0..rounds {
            assert!(client.call("text", large.clone())["structuredContent"] == large);
            for _ in 0..250 {
                assert_eq!(client.call("text", small.clone())["structuredContent"], small);
            }
        }
        client.text("memory", json!({})).parse::<u64>().unwrap()
    };
    let warm = memory_after(4);
    // These calls pass 40 MB in and out. Go never shrinks its memory, so less would mean a new instance.
    let later = memory_after(12);
    assert!((warm..warm + (8 << 20)).contains(&later), "from {warm} to {later} bytes");
}
