//! What a plugin in C reaches of the host.

use crate::support::*;

#[test]
fn it_gets_what_it_asks_for() {
    let bay = Bay::with(&["values-c"], "").env("THE_SECRET", "sesame");
    bay.write("data/a.txt", "contents");
    assert_has(bay.run(&["check", "plugins/values-c.wasm"]).ok(), "0 findings");
    let flags = ["--folder", "/data=data", "--env", "PLAIN=plain", "--secret-env", "SECRET=THE_SECRET"];
    assert_has(bay.run(&[&["grant", "values-c", "--yes"], &flags[..]].concat()).ok(), "To say \"it\".");
    let mut client = bay.client();
    let id = client.begin("surroundings", json!({}));
    assert_eq!(text_of(&client.reply(id)["result"]), "metric\nplain sesame\ncontents\na temporary file");
}

#[test]
fn it_keeps_entries_and_a_reused_instance_does_not_grow() {
    let bay = Bay::with(&["values-c"], "[plugin.values-c]\ninstances = 'reused'\nmemory = '4 MiB'");
    let mut client = bay.client();
    let exchanges = [json!({ "key": "a", "value": "é" }), json!({ "key": "a" }), json!({ "key": "a" })];
    assert_eq!(exchanges.map(|arguments| client.text("exchange", arguments)), ["missing", "é", "missing"]);
    assert_has(client.failure("exchange", json!({ "key": "k".repeat(2000) })), "a key may have 1024 bytes");
    // An instance that leaked would be replaced before its limit, and would then count from the start.
    let large = json!({ "value": "x".repeat(20_000) });
    for _ in 0..300 {
        client.call("text", large.clone());
    }
    assert_eq!(client.text("calls", json!({})), "300");
}
