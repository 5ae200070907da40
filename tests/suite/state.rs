//! The key-value store.

use crate::support::*;

crate::on_both_stores!(
    state_is_private_to_its_plugin_its_caller_and_its_server,
    updates_are_atomic_across_hosts_and_survive_a_kill,
    a_plugin_has_a_quota_that_expiry_and_deletion_free,
);

fn state_is_private_to_its_plugin_its_caller_and_its_server(store: &Store) {
    let bay = store.bay(&["parity", "rogue"], TWO_TOKENS).two_tokens();
    let server = bay.http(&[]);
    let (mut ada, mut bob) = server.two_callers();
    let key = "it's\0\"; DROP TABLE entries; --é%_";
    ada.text("put", json!({ "key": key, "value": "own" }));
    ada.text("put", json!({ "key": key, "value": "common", "shared": true }));
    let both =
        |client: &mut Remote| [false, true].map(|shared| client.text("get", json!({ "key": key, "shared": shared })));
    assert_eq!(
        (both(&mut ada), both(&mut bob)),
        (["own", "common"].map(String::from), ["missing", "common"].map(String::from))
    );
    assert_eq!(ada.text("snoop", json!({})), "");

    let handle = json!({ "handle": ada.text("hold", json!({ "item": "basket", "ttl_ms": 600_000 })) });
    assert_has(bob.failure("redeem", handle.clone()), "unknown or has expired");
    assert_eq!(ada.text("redeem", handle), "basket");

    let settings = bay.read("plugins/toolbay.toml");
    bay.settings(&settings.replace("[server]", "[server]\nid = 'another'"));
    assert_eq!(bay.client().text("get", json!({ "key": key, "shared": true })), "missing");
}

fn updates_are_atomic_across_hosts_and_survive_a_kill(store: &Store) {
    let bay = store.bay(&["parity"], "");
    let mut hosts = [bay.client(), bay.client(), bay.client()];
    let sent = hosts
        .each_mut()
        .map(|host| (0..10).map(|_| host.send("tools/call", json!({ "name": "count" }))).collect::<Vec<_>>());
    let mut counts = Vec::new();
    for (host, ids) in hosts.iter_mut().zip(sent) {
        counts.extend(ids.into_iter().map(|id| text_of(&host.reply(id)["result"]).parse::<u32>().unwrap()));
        host.process.kill();
    }
    counts.sort();
    assert_eq!(counts, (1..=30).collect::<Vec<_>>());
    assert_eq!(bay.client().text("count", json!({})), "31");
}

fn a_plugin_has_a_quota_that_expiry_and_deletion_free(store: &Store) {
    let bay = store.bay(&["rogue"], "[plugin.rogue]\nstore_size = '100KiB'");
    let mut client = bay.client();
    client.text("stash", json!({ "key": "a/1", "bytes": 60_000 }));
    client.text("stash", json!({ "key": "a/1", "bytes": 70_000 }));
    assert_has(
        client.failure("stash", json!({ "key": "b", "bytes": 60_000 })),
        "rogue may not store more than 100 KiB (`store_size`",
    );
    client.text("stash", json!({ "key": "a/1", "bytes": 70_000, "ttl_ms": 50 }));
    until("the entry to expire", || client.text("snoop", json!({})).is_empty());
    client.text("stash", json!({ "key": "b", "bytes": 60_000 }));
    ["a/2", "a/10", "a0", "a/é"]
        .iter()
        .for_each(|key| drop(client.text("stash", json!({ "key": key, "bytes": 1, "ttl_ms": u64::MAX }))));
    assert_eq!(client.text("snoop", json!({ "prefix": "a/" })), "a/10,a/2,a/é");
    assert_has(client.failure("stash", json!({ "key": "k".repeat(1025), "bytes": 1 })), "a key may have 1024 bytes");
}
