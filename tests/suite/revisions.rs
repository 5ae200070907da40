//! Each revision gets what it can read. The client checks every message against its schema too.

use crate::support::*;

const REVISIONS: [&str; 5] = ["2024-11-05", "2025-03-26", "2025-06-18", LEGACY, MODERN];

#[test]
fn every_kind_of_message_suits_every_revision() {
    let bay = Bay::with(&["parity"], "");
    for revision in REVISIONS {
        let mut client = bay.client_of(revision, json!({}), &[]);
        let (has_audio, has_links, has_icons) =
            (revision >= "2025-03-26", revision >= "2025-06-18", revision >= LEGACY);
        let echo = client.tool("echo");
        assert_eq!(
            ["annotations", "title", "icons"].map(|member| echo.get(member).is_some()),
            [has_audio, has_links, has_icons]
        );
        let gallery = client.call("gallery", json!({}));
        let kinds = [
            "text",
            "image",
            if has_audio { "audio" } else { "text" },
            if has_links { "resource_link" } else { "text" },
            "resource",
        ];
        assert_eq!(each(&gallery["content"], "type"), kinds, "{revision}");
        assert_has(&gallery["content"][3], "parity://about");
        let squares = client.call("squares", json!({ "limit": 5 }));
        assert_eq!(
            (squares.get("structuredContent").is_some(), text_of(&squares).as_str()),
            (has_links, "{\"result\":[0,1,4]}")
        );

        client.listen(&["parity://entries/a"]);
        client.text("put", json!({ "key": "a", "value": "1" }));
        client.notice("resources/updated");
        let chatter = client.begin("chatter", json!({}));
        client.reply(chatter);
        for list in ["resources/list", "resources/templates/list", "prompts/list"] {
            assert_eq!(client.result(list, json!({})).get("cacheScope").is_some(), revision == MODERN);
        }
        assert_eq!(client.read("parity://entries/a"), "1");
        client.result("prompts/get", json!({ "name": "letter", "arguments": { "to": "Ada" } }));
        client.result(
            "completion/complete",
            json!({ "ref": { "type": "ref/prompt", "name": "letter" }, "argument": { "name": "tone", "value": "" } }),
        );
        let missing = client.error("resources/read", json!({ "uri": "parity://entries/b" }));
        assert_eq!(
            (&missing["code"], &missing["data"]["uri"]),
            (&json!(if revision == MODERN { -32602 } else { -32002 }), &json!("parity://entries/b"))
        );
    }
}

#[test]
fn legacy_revisions_get_objects_where_the_modern_one_takes_any_json() {
    let bay = Bay::with(&["rogue"], "");
    let mut modern = bay.client();
    assert_eq!(modern.tool("bare_list")["inputSchema"]["properties"]["anything"], true);
    assert_eq!(modern.call("bare_list", json!({}))["structuredContent"], json!([1, 2]));

    let mut legacy = bay.client_of(LEGACY, json!({}), &[]);
    let (tool, result) = (legacy.tool("bare_list"), legacy.call("bare_list", json!({})));
    assert_eq!(
        (&tool["inputSchema"]["properties"]["anything"], &result["structuredContent"]),
        (&json!({}), &json!({ "result": [1, 2] }))
    );
    assert!(jsonschema::is_valid(&tool["outputSchema"], &result["structuredContent"]));
    assert!(!jsonschema::is_valid(&tool["outputSchema"], &json!({ "result": ["one"] })));
    assert_eq!(bay.client_of("2025-03-26", json!({}), &[]).text("bare_list", json!({})), "two numbers\n[1,2]");
}

#[test]
fn only_one_revision_has_batches() {
    let bay = Bay::with(&["echo"], "");
    let call = |id: u64| {
        message(
            id,
            "tools/call",
            json!({ "name": "echo", "arguments": { "text": id.to_string() } }),
            LEGACY,
            &json!({}),
        )
    };
    let batch = json!([call(1), { "jsonrpc": "2.0", "method": "notifications/other" }, call(2)]);
    let mut client = bay.client_of("2025-03-26", json!({}), &[]);
    client.input.as_mut().map(|input| std::io::Write::write_all(input, format!("{batch}\n").as_bytes()));
    let replies = client.wait(Value::is_array);
    assert_eq!(
        replies.as_array().unwrap().iter().map(|reply| text_of(&reply["result"])).collect::<Vec<_>>(),
        ["1", "2"]
    );

    let mut client = bay.client_of(LEGACY, json!({}), &[]);
    client.write(&batch);
    assert_eq!(client.wait(|_| true)["error"]["code"], -32600);

    let server = bay.http(&[]);
    let mut headerless = server.client().with("mcp-protocol-version", "");
    headerless.revision = "2025-03-26";
    assert_eq!(reply_in(headerless.raw(&batch).send().unwrap()), replies);
    assert_eq!(status(headerless.raw(&json!([batch[1]]))), 202);
    assert_eq!(refusal(server.client().raw(&batch)), (400, -32600));
}

#[test]
fn an_unknown_legacy_version_gets_the_newest_and_no_legacy_client_gets_tasks() {
    let bay = Bay::with(&["parity"], "");
    let mut client = Client::start(&bay, &mut bay.command(&["serve"]), LEGACY, json!({}));
    let greeting = client.result("initialize", handshake("2031-01-01", &with_tasks()));
    assert_eq!(greeting["protocolVersion"], LEGACY);
    assert_lacks(&greeting, "tasks");
    assert_eq!(client.text("nap", json!({ "ms": 0 })), "rested");
    assert_eq!(client.error("tasks/get", json!({ "taskId": "x" }))["code"], -32601);
}

#[test]
fn logs_follow_the_session_in_one_era_and_the_request_in_the_other() {
    let bay = Bay::with(&["parity"], "");
    let levels = |client: &mut Client, meta: Value| {
        client.result("tools/call", json!({ "name": "chatter", "_meta": meta }));
        each(&client.notices("message").into(), "level")
    };
    let mut modern = bay.client();
    assert_eq!(levels(&mut modern, json!({})), [""; 0]);
    assert_eq!(levels(&mut modern, json!({ "io.modelcontextprotocol/logLevel": "debug" })), ["debug", "warning"]);
    assert_eq!(
        modern.error("tools/list", json!({ "_meta": { "io.modelcontextprotocol/logLevel": "loud" } }))["code"],
        -32602
    );
    assert_eq!(modern.notices("progress").len(), 0);

    let mut legacy = bay.client_of(LEGACY, json!({}), &[]);
    assert_eq!(levels(&mut legacy, json!({})), ["warning"]);
    legacy.result("logging/setLevel", json!({ "level": "error" }));
    assert_eq!(levels(&mut legacy, json!({})), [""; 0]);
}
