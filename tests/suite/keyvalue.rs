//! `wasi:keyvalue`, which is the plugin's store under another name.

use crate::support::*;

crate::on_both_stores!(both_drafts_reach_the_plugins_store, no_increment_is_lost_between_two_hosts);

fn arguments(bucket: &str, operation: &str, keys: &[&str], value: &str) -> Value {
    json!({ "bucket": bucket, "operation": operation, "keys": keys, "value": value })
}

fn both_drafts_reach_the_plugins_store(store: &Store) {
    let bay = store.bay(&["foreign"], "");
    let mut client = bay.client();
    for draft in ["first_draft", "second_draft"] {
        let mut run =
            |operation, keys: &[&str], value| client.text(draft, arguments("default", operation, keys, value));
        run("set", &["é"], "[1]");
        assert_eq!([run("get", &["é"], ""), run("exists", &["é"], "")], ["\"[1]\"", "true"]);
        assert_eq!(run("get-many", &["none", "é"], ""), r#"[null,["é","[1]"]]"#);
        assert_eq!([run("increment", &["n"], "5"), run("increment", &["n"], "2")], ["5", "7"]);
        run("delete", &["é"], "");
        assert_eq!([run("get", &["é"], ""), run("exists", &["é"], "")], ["null", "false"]);
        assert_eq!(client.text("stored", json!({ "key": "n", "of_caller": false })), "7");
        client.text(draft, arguments("", "delete-many", &["n", "none"], ""));
        assert_eq!(client.text(draft, arguments("default", "list", &[], "")), "[]");
        assert_has(client.failure(draft, arguments("other", "get", &["n"], "")), "NoSuchStore");
    }

    // This is one more than a page holds.
    let keys: Vec<_> = (0..1001).map(|number| format!("{number:04}")).collect();
    let keys: Vec<_> = keys.iter().map(String::as_str).collect();
    client.text("first_draft", arguments("caller", "set-many", &keys, "1"));
    for draft in ["first_draft", "second_draft"] {
        assert_eq!(client.text(draft, arguments("caller", "list", &[], "")), json!(keys).to_string());
    }
    let stored = [true, false].map(|of_caller| client.text("stored", json!({ "key": "0007", "of_caller": of_caller })));
    assert_eq!(stored, ["1", "null"]);
    assert_eq!(client.text("swap_twice", json!({ "key": "s" })), r#"[null,"1","3"]"#);
}

fn no_increment_is_lost_between_two_hosts(store: &Store) {
    let bay = store.bay(&["foreign"], "");
    let mut clients = [bay.client(), bay.client()];
    let increment = arguments("default", "increment", &["n"], "-1");
    let sent = clients.each_mut().map(|client| [(); 10].map(|()| client.send_call("second_draft", increment.clone())));
    let mut counts = Vec::new();
    for (client, ids) in clients.iter_mut().zip(sent) {
        counts.extend(ids.map(|id| text_of(&client.reply(id)["result"]).parse::<i64>().unwrap()));
    }
    counts.sort();
    assert_eq!(counts, Vec::from_iter(-20..0));
}

#[test]
fn its_limits_are_those_of_the_store() {
    let bay = Bay::with(&["foreign"], "[plugin.foreign]\nstore_size = '1 MiB'");
    let mut client = bay.client();
    let large = "x".repeat(600_000);
    client.text("second_draft", arguments("default", "set", &["a"], &large));
    let mut failure = |operation, keys: &[&str], value: &str| {
        client.failure("second_draft", arguments("default", operation, keys, value))
    };
    assert_has(failure("set", &["b"], &large), "may not store more than");
    assert_has(failure("get-many", &["a"; 100], ""), "a batch may read 8 MiB");
    assert_has(failure("increment", &["a"], "1"), "does not hold a whole number");
    assert_has(failure("set", &[&"k".repeat(2000)], ""), "a key may have 1024 bytes");
    let most = i64::MAX.to_string();
    assert_eq!(client.text("second_draft", arguments("default", "increment", &["n"], &most)), most);
    assert_has(client.failure("second_draft", arguments("default", "increment", &["n"], "1")), "would overflow");
}

#[test]
fn the_hosts_copy_of_a_batch_is_charged_to_the_plugin() {
    let bay = Bay::with(&["foreign"], "[plugin.foreign]\ntotal_memory = '6 MiB'");
    let mut client = bay.client();
    assert_ne!(client.call("delete_repeatedly", json!({ "times": 10 }))["isError"], true);
    assert_has(client.failure("delete_repeatedly", json!({ "times": 30_000 })), "total_memory");
}
