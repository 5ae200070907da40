//! What real clients send over stdio, and what none should.

use crate::support::*;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

#[test]
fn slips_in_arguments_are_mended_only_where_the_schema_leaves_no_doubt() {
    let bay = Bay::with(&["parity"], "");
    let mut client = bay.client();
    for params in [json!({ "name": "chatter" }), json!({ "name": "chatter", "arguments": null })] {
        assert_eq!(text_of(&client.result("tools/call", params)), "done");
    }
    let receipt = client.call("order", json!({ "line": "{\"count\":1}", "rush": "true", "note": null }));
    assert_eq!(receipt["structuredContent"], json!({ "total": 3, "rush": true, "size": "small" }));
    let receipt = client.call("order", json!({ "line": { "count": "5" }, "note": "5" }));
    assert_eq!(
        (&receipt["structuredContent"]["total"], &receipt["structuredContent"]["note"]),
        (&json!(15), &json!("5"))
    );
    assert_has(client.failure("squares", json!({ "limit": "\"5\"" })), "`limit`");
    assert_has(client.failure("echo", json!({ "text": null })), "`text`: null is not of type \"string\"");
}

#[test]
fn a_validation_error_names_each_field_and_what_was_expected() {
    let bay = Bay::with(&["parity"], "");
    let mut client = bay.client();
    let said = client.failure("order", json!({ "line": { "count": -1 }, "size": "huge" }));
    assert_has(&said, "`line.count`: -1 is less than the minimum of 0");
    assert_has(&said, "`size`: \"huge\" is not one of \"small\" or \"large\"");
    assert_has(client.failure("order", json!({})), "\"line\" is a required property");
    assert!(client.failure("squares", json!({ "limit": "x".repeat(100_000) })).len() < 300);
    assert_eq!(client.error("tools/call", json!({ "name": "absent" }))["code"], -32602);
}

#[test]
fn output_is_checked_against_its_schema_unless_it_is_an_error() {
    let bay = Bay::with(&["rogue"], "");
    let mut client = bay.client();
    assert_eq!(client.text("promise", json!({ "value": { "count": 1 } })), "{\"count\":1}");
    assert_has(
        client.failure("promise", json!({ "value": { "count": "1" } })),
        "breaks the tool's output schema: `count`",
    );
    assert_has(client.failure("promise", json!({})), "no structured content");
    assert_eq!(client.failure("promise", json!({ "fail": true })), "failed as told");
    assert_has(client.failure("overrate", json!({})), "/annotations/priority");
}

#[test]
fn ids_are_echoed_as_they_came_and_only_bad_lines_are_refused() {
    let bay = Bay::empty();
    let ping = |id: &str| format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"method\":\"ping\"}}");
    let unknown = r#"{"jsonrpc":"2.0","method":"notifications/unheard_of"}"#;
    let input = format!(
        "\u{feff}{}\r\n\n  \r\n{{\n{unknown}\n{}\n{}\n7\n{}",
        ping("\"1\""),
        ping("null"),
        ping("12345678901234567890123"),
        ping("1")
    );
    let output = Finished::of(&mut bay.command(&["serve"]), &input).ok();
    let replies: Vec<_> = output.lines().collect();
    assert_eq!(replies.len(), 6, "{output}");
    assert_eq!(replies[0], r#"{"jsonrpc":"2.0","id":"1","result":{}}"#);
    for (reply, part) in replies[1..].iter().zip([
        "-32700",
        "-32600",
        "\"id\":12345678901234567890123,",
        "-32600",
        "\"id\":1,\"result\":{}",
    ]) {
        assert_has(reply, part);
    }
}

#[test]
fn one_pipe_serves_both_eras_in_any_order() {
    let bay = Bay::with(&["echo"], "");
    let mut client = bay.client();
    client.revision = LEGACY;
    assert_has(&client.error("tools/list", json!({}))["message"], "unless `initialize` came first");
    assert_eq!(client.open()["protocolVersion"], LEGACY);
    assert_eq!(client.call("echo", json!({ "text": "a" })), json!({ "content": [{ "type": "text", "text": "a" }] }));
    assert_eq!(client.error("server/discover", json!({}))["code"], -32601);
    client.revision = MODERN;
    assert_eq!(
        client.call("echo", json!({ "text": "a" }))["_meta"]["io.modelcontextprotocol/serverInfo"]["name"],
        "toolbay"
    );
    assert_eq!(client.error("ping", json!({}))["code"], -32601);
    client.write(message(1, "tools/list", json!({}), MODERN, &json!({})).to_string().replace(MODERN, "2099-01-01"));
    let error = client.reply(1)["error"].take();
    assert_eq!((&error["code"], &error["data"]["supported"][0]), (&json!(-32022), &json!(MODERN)));
}

#[test]
fn piped_requests_are_answered_before_the_exit_even_on_a_cold_cache() {
    let bay = Bay::cold();
    bay.put("echo", &guest("echo"));
    let mut client = Client::start(&bay, &mut bay.command(&["serve"]), LEGACY, json!({}));
    client.send("initialize", handshake(LEGACY, &json!({})));
    client.send("tools/call", json!({ "name": "echo", "arguments": { "text": "piped" } }));
    let replies = client.finish();
    assert_eq!((replies.len(), text_of(&replies[1]["result"]).as_str()), (2, "piped"));
}

#[test]
fn the_end_of_input_ends_streams_and_bounds_running_calls() {
    let bay = Bay::with(&["rogue"], "[server]\nshutdown_timeout = '200ms'");
    let mut client = bay.client();
    let listen = client.send("subscriptions/listen", json!({ "notifications": {} }));
    let spin = client.begin("spin", json!({}));
    let rest = client.finish();
    let find = |id: u64| rest.iter().find(|message| message["id"] == id).unwrap();
    assert_eq!(find(listen)["result"]["_meta"]["io.modelcontextprotocol/subscriptionId"], listen);
    assert!(
        rest.iter()
            .any(|message| message["method"] == "notifications/cancelled" && message["params"]["requestId"] == listen)
    );
    assert_has(&find(spin)["error"]["message"], "stopped before");
}

#[test]
fn a_client_that_reads_late_and_never_reads_the_log_is_served() {
    let bay = Bay::with(&["rogue"], "");
    let mut child =
        bay.command(&["serve"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    for id in 0..400 {
        let params = match id % 10 {
            0 => json!({ "name": "shout", "arguments": { "line": "noise", "times": 500 } }),
            _ => json!({ "name": "bloat", "arguments": { "bytes": 3000, "padding": "x".repeat(3000) } }),
        };
        writeln!(input, "{}", message(id, "tools/call", params, MODERN, &json!({}))).unwrap();
    }
    let replies = BufReader::new(child.stdout.as_mut().unwrap()).lines().take(400).map(Result::unwrap);
    assert_eq!(replies.filter(|reply| reply.contains("shouted") || reply.contains("xxx")).count(), 400);
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_cancelled_call_stops_and_nothing_follows_it() {
    for era in ERAS {
        let bay = Bay::with(&["rogue"], "[plugin.rogue]\nconcurrency = 1\ntimeout = '1h'");
        let mut client = bay.client_of(era, json!({}), &[]);
        for (tool, arguments) in [("spin", json!({})), ("sleep", json!({ "ms": 3_600_000 }))] {
            let id = client.begin(tool, arguments);
            client.cancel(id);
            // The one slot is free again only if the work has stopped.
            assert_eq!(client.text("calls", json!({})), "1");
        }
        assert_eq!(client.finish(), Vec::<Value>::new());
    }
}

#[test]
fn a_tilde_is_expanded_and_the_working_folder_does_not_matter() {
    let bay = Bay::with(&["echo"], "");
    let mut command = bay.command(&["call", "echo", "{\"text\":\"home\"}", "--dir", "~/plugins"]);
    assert_eq!(Finished::of(command.current_dir("/").env("HOME", bay.path("")), "").ok(), "home\n");
}

#[test]
fn an_empty_server_declares_everything_and_has_a_resource() {
    for era in ERAS {
        let bay = Bay::empty();
        std::fs::remove_dir(bay.path("plugins")).unwrap();
        let mut client = Client::start(&bay, &mut bay.command(&["serve"]), era, json!({}));
        let declared = client.open()["capabilities"].take();
        assert!(
            ["tools", "prompts", "resources"].iter().all(|list| declared[list]["listChanged"] == true),
            "{declared}"
        );
        assert!(
            declared["logging"].is_object()
                && declared["completions"].is_object()
                && declared["resources"]["subscribe"] == true
        );
        assert_eq!(each(&client.result("resources/list", json!({}))["resources"], "uri"), ["toolbay://plugins"]);
        assert_has(client.read("toolbay://plugins"), "\"plugins\": []");
        assert!(!bay.path("plugins").exists());
    }
}

#[test]
fn messages_over_a_limit_are_refused_by_name_under_their_id() {
    let bay = Bay::with(&["echo"], "");
    let mut client = bay.client();
    let mut refusal = |arguments: String| {
        client.write(format!(
            r#"{{"method":"tools/call","params":{{"name":"echo","arguments":{arguments}}},"jsonrpc":"2.0","id":1}}"#
        ));
        client.reply(1)["error"]["message"].to_string()
    };
    assert_has(refusal(format!("{{\"text\":\"{}\"}}", "x".repeat(16 << 20))), "16 MiB (`message_size`");
    assert_has(refusal("[".repeat(127) + &"]".repeat(127)), "128 levels deep (`message_depth`");
    assert_has(refusal("[".repeat(1 << 20) + &"]".repeat(1 << 20)), "message_depth");
    assert_has(refusal(json!(vec![0; 100_001]).to_string()), "100000 elements (`argument_elements`");
    let listen = message(7, "subscriptions/listen", json!({ "notifications": {} }), MODERN, &json!({}));
    client.write(listen.to_string().replace("\"id\":7", "\"id\":1e999"));
    assert_has(client.wait(|_| true), "`id` must be");
    client.revision = LEGACY;
    assert_has(
        &client.error("initialize", handshake(LEGACY, &json!({ "many": vec![0; 300] })))["message"],
        "200 elements",
    );
    client.revision = MODERN;
    assert_eq!(client.text("echo", json!({ "text": "within", "many": vec![0; 99_998] })), "within");
}

#[test]
fn lists_come_whole_by_default_and_in_pages_when_set() {
    let bay = Bay::with(&["parity"], "");
    let whole = bay.client().result("tools/list", json!({}));
    assert_eq!((whole.get("nextCursor"), &whole["ttlMs"]), (None, &json!(0)));
    assert!(each(&whole["tools"], "name").is_sorted());
    bay.settings("[server]\npage_size = 5");
    let (mut client, mut names, mut params) = (bay.client(), Vec::new(), json!({}));
    loop {
        let page = client.result("tools/list", params.clone());
        assert!(page["tools"].as_array().unwrap().len() <= 5);
        names.extend(each(&page["tools"], "name"));
        let Some(cursor) = page.get("nextCursor") else { break };
        params["cursor"] = cursor.clone();
    }
    assert_eq!(names, each(&whole["tools"], "name"));
    assert_eq!(client.error("prompts/list", params)["code"], -32602);
    assert_eq!(client.error("tools/list", json!({ "cursor": "nonsense" }))["code"], -32602);
}

#[test]
fn the_operators_name_and_instructions_come_before_each_plugins() {
    let bay = Bay::with(&["parity"], "[server]\nname = 'acme'\ninstructions = 'Be brief.'");
    let mut client = bay.client_of(LEGACY, json!({}), &[]);
    client.tools();
    let greeting = client.open();
    assert_eq!(
        (&greeting["serverInfo"]["name"], &greeting["instructions"]),
        (&json!("acme"), &json!("Be brief.\n\n## parity\n\nUse parity for tests."))
    );
}
