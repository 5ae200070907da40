//! Grants for apps and dynamic definitions, tool search, and what an endpoint narrows.

use crate::support::*;

#[test]
fn without_their_grants_apps_are_not_served_and_definitions_stay_fixed() {
    let bay = Bay::with(&["parity"], "[plugin.parity]\nnet = ['https://api.example.com']");
    let mut client = bay.client();
    client.listen(&[]);
    assert_lacks(client.tool("chart"), "ui://");
    assert_lacks(client.result("resources/list", json!({})), "ui://");
    assert_eq!(client.error("resources/read", json!({ "uri": "ui://parity/chart" }))["code"], -32602);
    client.text("learn", json!({}));
    client.notice("tools/list_changed");
    assert!(client.tool("learn").is_object() && client.tool("learned").is_null());
}

#[test]
fn a_tool_that_comes_later_works_at_once_through_the_fixed_pair() {
    let bay = Bay::empty();
    let mut client = bay.client_of(LEGACY, every_capability(), &["--tool-search=only"]);
    assert_eq!(client.tools(), ["call_tool", "search_tools"]);
    let hints = client.tool("call_tool")["annotations"].take();
    assert!(hints["destructiveHint"] == true && hints["openWorldHint"] == true);
    bay.settings("[plugin.parity]\nhide = ['crash']");
    bay.put("parity", &guest("parity-rust"));
    let mut search = |query: &str| {
        each(
            &client.call("search_tools", json!({ "query": query, "limit": "3" }))["structuredContent"]["tools"],
            "name",
        )
    };
    until("the plugin", || !search("").is_empty());
    assert_eq!([&search("price of an order")[0], &search("reading files")[0]], ["order", "read_file"]);
    assert_eq!(search("crash"), [""; 0]);

    let through = |tool: &str, arguments: Value| json!({ "name": tool, "arguments": arguments });
    assert_eq!(client.text("call_tool", through("echo", json!({ "text": "late" }))), "late");
    assert_has(client.failure("call_tool", through("echo", json!({}))), "\"text\" is a required property");
    ["crash", "call_tool"]
        .iter()
        .for_each(|tool| assert_has(client.failure("call_tool", through(tool, json!({}))), "Unknown tool"));
    assert_eq!(client.tools().len(), 2);
    for era in ERAS {
        let mut client = bay.client_of(era, every_capability(), &["--tool-search"]);
        assert_eq!(client.tools().len(), 24);
        let said = client.converse(
            "tools/call",
            through("call_tool", through("interview", json!({}))),
            |_| json!({ "action": "cancel" }),
        );
        assert_eq!(text_of(&said["result"]), "nobody");
    }
    assert_eq!(bay.client().error("tools/call", json!({ "name": "call_tool" }))["code"], -32602);
}

fn is_narrowed(client: &mut impl Mcp) {
    assert_eq!(client.tools(), ["call_tool", "echo", "search_tools", "squares"]);
    assert_eq!(client.error("tools/call", json!({ "name": "gallery" }))["code"], -32602);
    assert_has(client.failure("call_tool", json!({ "name": "gallery" })), "Unknown tool");
    assert_eq!(client.call("search_tools", json!({ "query": "gallery" }))["structuredContent"]["tools"], json!([]));

    let (long, cut) = (
        json!({ "text": "é".repeat(25) }),
        "é".repeat(20) + "\n[Cut: 5 more characters are over this endpoint's max_chars of 20.]",
    );
    assert_eq!(client.text("echo", long.clone()), cut);
    assert_eq!(client.text("call_tool", json!({ "name": "echo", "arguments": long })), cut);
    assert_eq!(client.call("squares", json!({ "limit": 5 }))["structuredContent"], json!({ "result": [0, 1, 4] }));
    let over = client.call("squares", json!({ "limit": 500 }));
    assert_eq!((&over["isError"], over.get("structuredContent")), (&json!(true), None));
    assert!(client.failure("echo", json!({})).ends_with("is a required property"));
}

#[test]
fn flags_and_queries_narrow_an_endpoint_alike() {
    let bay = Bay::with(&["parity"], "");
    is_narrowed(&mut bay.client_of(
        MODERN,
        json!({}),
        &["--tool-search", "--tools", "echo,squares", "--max-chars", "20"],
    ));
    let server = bay.http(&["--tool-search", "--tools", "echo,squares,order", "--max-chars", "20"]);
    // A query cannot widen what the flags allow.
    let mut narrowed = Remote::new(&format!("{}?tools=echo%2Csquares,gallery&max_chars=999", server.url));
    is_narrowed(&mut narrowed);
    is_narrowed(&mut narrowed.legacy(LEGACY));
    assert_eq!(server.client().tools().len(), 5);
    assert_has(
        Remote::new(&format!("{}?max_chars=2", server.url)).text("echo", json!({ "text": "abc" })),
        "ab\n[Cut: 1 more",
    );
    assert_eq!(Remote::new(&format!("{}?max_chars=many", server.url)).refusal("tools/list", json!({})), (400, -32600));
}
