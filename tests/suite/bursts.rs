//! Many messages in one write on stdio, where a second thread helps with the calls.

use crate::support::*;

fn call(id: u64, tool: &str, arguments: Value) -> String {
    message(id, "tools/call", json!({ "name": tool, "arguments": arguments }), MODERN, &json!({})).to_string()
}

fn echo(id: u64) -> String {
    call(id, "echo", json!({ "text": id.to_string() }))
}

#[test]
fn each_call_is_answered_once_though_the_input_ends_right_behind_it() {
    let bay = Bay::with(&["echo"], "[server]\nqueue = 10000");
    let mut client = bay.client();
    client.text("echo", json!({ "text": "loaded" }));
    client.write((10_000..15_000).map(echo).collect::<Vec<_>>().join("\n"));
    let mut answered: Vec<_> = client.finish().into_iter().filter(|reply| reply["id"].is_u64()).collect();
    answered.sort_by_key(|reply| reply["id"].as_u64());
    let texts: Vec<_> = answered.iter().map(|reply| text_of(&reply["result"])).collect();
    assert!(texts.into_iter().eq((10_000..15_000).map(|id| id.to_string())));
}

#[test]
fn a_cancellation_right_behind_its_call_is_never_lost() {
    let bay = Bay::with(&["parity"], "[server]\nshutdown_timeout = '10ms'");
    let mut client = bay.client();
    client.text("echo", json!({ "text": "loaded" }));
    for nap in (10_000..14_000).step_by(20) {
        let mut lines: Vec<_> = (nap + 1..nap + 20).map(echo).collect();
        lines.insert(15 + nap as usize / 20 % 5, call(nap, "nap", json!({ "ms": 3_000_000 })));
        lines.push(
            json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": nap } })
                .to_string(),
        );
        client.write(lines.join("\n"));
        for id in nap + 1..nap + 20 {
            client.reply(id);
        }
    }
    // A nap that still ran would be answered with an error as the host stops.
    let unasked: Vec<_> = client.finish().into_iter().filter(|reply| reply["id"].is_u64()).collect();
    assert_eq!(unasked, Vec::<Value>::new());
}
