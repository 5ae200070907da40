//! One set of behaviours, for the same plugin written with each SDK.

use crate::support::*;

macro_rules! in_every_language {
    ($($test:ident),*) => {
        mod rust { $(#[test] fn $test() { super::$test(&super::guest("parity-rust")) })* }
        mod typescript { $(#[test] fn $test() { super::$test(&super::guest("parity-typescript")) })* }
        mod python { $(#[test] fn $test() { super::$test(&super::guest("parity-python")) })* }
        mod go { $(#[test] fn $test() { super::$test(&super::guest("parity-go")) })* }
    };
}

in_every_language!(tools, resources_and_prompts, asking, state, access, extensions);

fn bay(wasm: &[u8], settings: &str) -> Bay {
    let bay = Bay::with(&[], &format!("[plugin.parity]\n{settings}"));
    bay.put("parity", wasm);
    bay
}

pub fn tools(wasm: &[u8]) {
    let bay = bay(wasm, "");
    assert_has(bay.run(&["check", "plugins/parity.wasm"]).ok(), "0 findings; the list of 23 tools");
    let mut client = bay.client();
    let echo = client.tool("echo");
    assert_eq!(
        (&echo["title"], &echo["description"], &echo["icons"][0]["src"]),
        (&json!("Echo"), &json!("Repeats the text."), &json!("https://example.com/echo.png"))
    );
    assert_eq!(echo["annotations"], json!({ "readOnlyHint": true, "openWorldHint": false }));
    assert_eq!(
        echo["inputSchema"]["properties"],
        json!({ "text": { "type": "string", "description": "What to repeat." } })
    );
    for text in ["héllo\n\"😀\"", "", &"€".repeat(100_000)] {
        assert_eq!(client.text("echo", json!({ "text": text })), text);
    }

    let order = client.tool("order");
    assert_eq!(
        (&order["inputSchema"]["required"], &order["outputSchema"]["properties"]["total"]["type"]),
        (&json!(["line"]), &json!("integer"))
    );
    let receipt = client.call("order", json!({ "line": { "count": 2 }, "size": "large" }));
    assert_eq!(receipt["structuredContent"], json!({ "total": 6, "rush": false, "size": "large" }));
    assert_eq!(text_of(&receipt).parse::<Value>().unwrap(), receipt["structuredContent"]);
    assert_eq!(client.call("squares", json!({ "limit": 10 }))["structuredContent"], json!({ "result": [0, 1, 4, 9] }));
    let gallery = json!([
        { "type": "text", "text": "caption", "annotations": { "audience": ["user"], "priority": 0.5 } },
        { "type": "image", "data": "AQID", "mimeType": "image/png" },
        { "type": "audio", "data": "BAUG", "mimeType": "audio/wav" },
        { "type": "resource_link", "uri": "parity://about", "name": "about" },
        { "type": "resource", "resource": { "uri": "parity://inline", "mimeType": "text/plain", "text": "inline" } },
    ]);
    assert_eq!(client.call("gallery", json!({}))["content"], gallery);

    assert_eq!(client.failure("refuse", json!({})).lines().next(), Some("not today"));
    assert_has(client.failure("crash", json!({})), "the gears came off");
    until("the place of the crash in the log", || {
        client.process.log().lines().any(|line| {
            line.contains("parity: ") && [".rs:", ".py", ".js:", ".ts:", ".go:"].iter().any(|file| line.contains(file))
        })
    });
    assert_ne!(client.text("random", json!({})), client.text("random", json!({})));

    client.result(
        "tools/call",
        json!({ "name": "chatter", "_meta": { "progressToken": "t", "io.modelcontextprotocol/logLevel": "info" } }),
    );
    assert_eq!(
        client.notices("progress"),
        [1, 2, 3].map(|step| json!({ "progressToken": "t", "progress": step, "total": 3, "message": "working" }))
    );
    assert_eq!(
        client.notices("message"),
        [json!({ "level": "warning", "logger": "parity", "data": { "loud": true } })]
    );
}

pub fn resources_and_prompts(wasm: &[u8]) {
    let bay = bay(wasm, "");
    let mut client = bay.client();
    let about = client.result("resources/read", json!({ "uri": "parity://about" }));
    assert_eq!(about["contents"], json!([{ "uri": "parity://about", "mimeType": "text/plain", "text": "parity" }]));
    assert_eq!((&about["ttlMs"], &about["cacheScope"]), (&json!(60_000), &json!("public")));
    let bytes = client.result("resources/read", json!({ "uri": "parity://bytes" }));
    assert_eq!(
        (&bytes["contents"][0]["blob"], &bytes["ttlMs"], &bytes["cacheScope"]),
        (&json!("AAH/"), &json!(0), &json!("private"))
    );

    client.listen(&["parity://entries/ab"]);
    ["other", "a b", "ab"].iter().for_each(|key| drop(client.text("put", json!({ "key": key, "value": "v" }))));
    assert_eq!(client.notice("resources/updated")["uri"], "parity://entries/ab");
    assert_eq!([client.read("parity://entries/a%20b"), client.read("parity://entries/ab?times=3")], ["v", "vvv"]);
    assert_eq!(
        client.error("resources/read", json!({ "uri": "parity://entries/none" }))["data"]["uri"],
        "parity://entries/none"
    );
    assert_eq!(client.error("resources/read", json!({ "uri": "parity://entries/ab?times=x" }))["code"], -32602);
    assert!(
        each(&client.result("resources/list", json!({}))["resources"], "uri")
            .contains(&"parity://entries/other".into())
    );

    let arguments = json!([{ "name": "to", "description": "Who gets it.", "required": true }, { "name": "tone", "required": false }]);
    assert_eq!(client.result("prompts/list", json!({}))["prompts"][0]["arguments"], arguments);
    let letter = client.result("prompts/get", json!({ "name": "letter", "arguments": { "to": "Ada" } }));
    assert_eq!(
        (each(&letter["messages"], "role"), &letter["messages"][0]["content"]["text"]),
        (vec!["user".into(), "assistant".into()], &json!("Write a plain letter to Ada."))
    );
    for bad in [json!({}), json!({ "to": 1 }), json!({ "to": "Ada", "tome": "x" })] {
        assert_eq!(client.error("prompts/get", json!({ "name": "letter", "arguments": bad }))["code"], -32602);
    }

    let mut complete = |reference: Value, name: &str| {
        let params = json!({ "ref": reference, "argument": { "name": name, "value": "a" }, "context": { "arguments": { "to": "Ada" } } });
        client.result("completion/complete", params)["completion"].take()
    };
    let (prompt, template) = (
        json!({ "type": "ref/prompt", "name": "letter" }),
        json!({ "type": "ref/resource", "uri": "parity://entries/{key}{?times}" }),
    );
    let tones = complete(prompt.clone(), "tone");
    assert_eq!(
        (&tones["values"][99], &tones["values"][100], &tones["total"], &tones["hasMore"]),
        (&json!("a-Ada-99"), &Value::Null, &json!(150), &json!(true))
    );
    assert_eq!(complete(template, "key"), json!({ "values": ["a b", "ab"], "total": 2, "hasMore": false }));
    assert_eq!(complete(prompt, "to")["values"], json!([]));
}

pub fn asking(wasm: &[u8]) {
    let bay = bay(wasm, "allow = ['sampling', 'roots', 'url-elicitation']");
    let answer = |question: &Value| {
        assert_eq!(question["_meta"]["toolbay/plugin"], "parity");
        match question["message"].as_str() {
            Some("[parity] Who are you?") => accept(json!({ "name": "Ada" })),
            Some("[parity] Sign in") => json!({ "action": "accept" }),
            Some(_) => accept(json!({ "confirm": true })),
            None if question["maxTokens"] == 50 => {
                json!({ "role": "assistant", "model": "m", "content": { "type": "text", "text": "Roses" } })
            }
            None => json!({ "roots": [{ "uri": "file:///a" }, { "uri": "file:///b" }] }),
        }
    };
    for (era, ticket) in ERAS.into_iter().zip(1..) {
        let mut client = bay.client_of(era, every_capability(), &[]);
        let mut call = |tool: &str| text_of(&client.converse("tools/call", json!({ "name": tool }), answer)["result"]);
        // Three runs of the function take one ticket.
        assert_eq!(call("interview"), format!("ticket {ticket}: Ada, sure"));
        assert_eq!(call("survey"), "Roses | file:///a,file:///b | opened");
        assert_eq!(call("escalate"), "Ada went on");
        assert_eq!(
            client.converse("resources/read", json!({ "uri": "parity://vault" }), answer)["result"]["contents"][0]["text"],
            "gold"
        );
    }
    let mut client = bay.client_of(MODERN, every_capability(), &[]);
    assert_eq!(client.call("survey", json!({}))["inputRequests"].as_object().unwrap().len(), 3);
    assert_eq!(
        text_of(
            &client.converse("tools/call", json!({ "name": "interview" }), |_| json!({ "action": "decline" }))["result"]
        ),
        "nobody"
    );
    assert_eq!(client.text("nap", json!({ "ms": 1 })), "rested");

    client.capabilities = with_tasks();
    let nap = client.call("nap", json!({ "ms": 1 }));
    assert_eq!(text_of(&client.task(&nap, "completed")["result"]), "rested");
    let created = client.converse("tools/call", json!({ "name": "escalate" }), answer)["result"].take();
    let question = client.task(&created, "input_required")["inputRequests"]["1.sure"].take();
    client.result(
        "tasks/update",
        json!({ "taskId": created["taskId"], "inputResponses": { "1.sure": answer(&question["params"]) } }),
    );
    assert_eq!(text_of(&client.task(&created, "completed")["result"]), "Ada went on");
}

pub fn state(wasm: &[u8]) {
    // A reused instance must carry nothing of one call's context into the next.
    let bay = bay(wasm, "instances = 'reused'");
    let mut client = bay.client_of(MODERN, every_capability(), &[]);
    client.text("put", json!({ "key": "a", "value": "é" }));
    client.text("put", json!({ "key": "brief", "value": "1", "shared": true, "ttl_ms": 50 }));
    assert_eq!(
        [client.text("get", json!({ "key": "a" })), client.text("get", json!({ "key": "a", "shared": true }))],
        ["é", "missing"]
    );
    until("the entry to expire", || client.text("get", json!({ "key": "brief", "shared": true })) == "missing");
    client.text("forget", json!({ "key": "a" }));
    assert_eq!(client.text("get", json!({ "key": "a" })), "missing");
    let counts: Vec<_> = (0..6).map(|_| client.send("tools/call", json!({ "name": "count" }))).collect();
    assert_eq!(
        counts.into_iter().map(|id| text_of(&client.reply(id)["result"]).parse::<u32>().unwrap()).sum::<u32>(),
        21
    );

    let handles = [600_000, 600_000, 1]
        .map(|ttl| json!({ "handle": client.text("hold", json!({ "item": "cart", "ttl_ms": ttl })) }));
    assert!(handles[0] != handles[1] && handles[0]["handle"].as_str().unwrap().len() >= 32);
    assert_eq!(client.text("redeem", handles[0].clone()), "cart");
    assert_has(client.failure("redeem", handles[0].clone()), "unknown or has expired");
    for ticket in 1..=2 {
        let said = client.converse("tools/call", json!({ "name": "interview" }), |_| {
            accept(json!({ "name": "Ada", "confirm": false }))
        });
        assert_eq!(text_of(&said["result"]), format!("ticket {ticket}: Ada, unsure"));
    }
    assert_has(client.failure("redeem", handles[2].clone()), "unknown or has expired");
}

pub fn access(wasm: &[u8]) {
    let api = Mock::new(|request| respond(201, "", [b"got ", &request.body[..]].concat()));
    let bay = bay(wasm, "").env("API_TOKEN", "sesame");
    bay.write("data/a.txt", "contents");
    let (file, download) =
        (json!({ "path": "/data/a.txt" }), json!({ "url": format!("{}/x?y=1", api.origin), "body": "é" }));
    let mut client = bay.client();
    assert_has(client.failure("read_file", file.clone()), "toolbay grant parity");
    assert_has(client.failure("download", download.clone()), &format!("parity may not reach {}", api.origin));

    let (option, secret) = (format!("api={}/v1", api.origin), format!("{}=API_TOKEN", api.origin));
    let flags = [
        "--folder",
        "/data=data",
        "--option",
        &option,
        "--secret-env",
        &secret,
        "--env",
        "PARITY=set",
        "--decline",
        "dynamic",
    ];
    assert_has(bay.run(&[&["grant", "parity", "--yes"], &flags[..]].concat()).ok(), "Declined: change its definitions");
    let mut client = bay.client_of(MODERN, every_capability(), &[]);
    assert_eq!(client.text("read_file", file), "contents");
    assert_eq!(client.text("download", download), "201 got é");
    assert_eq!(client.text("download", json!({ "url": api.origin })), "201 got ");
    assert!(api.seen()[0].head.starts_with("POST /x?y=1 ") && api.seen()[1].head.starts_with("GET / "));
    assert_has(&api.seen()[0].head, "authorization: Bearer sesame");
    let about = text_of(&client.result("tools/call", json!({ "name": "whoami", "_meta": { "example/tag": 7 } })));
    let expected = json!({ "caller": "local", "claims": null, "client": "suite", "meta": 7, "greeting": "hello", "env": "set", "canSample": true });
    assert_eq!(about.parse::<Value>().unwrap(), expected);
}

pub fn extensions(wasm: &[u8]) {
    let bay = bay(wasm, "allow = ['apps', 'dynamic']\nnet = ['https://*.example.com']");
    let mut client = bay.client();
    client.listen(&[]);
    assert_eq!(client.tool("chart")["_meta"]["ui"]["resourceUri"], "ui://parity/chart");
    let page = client.result("resources/read", json!({ "uri": "ui://parity/chart" }))["contents"][0].take();
    assert_eq!(
        (&page["mimeType"], &page["_meta"]["ui"]["csp"]["connectDomains"]),
        (&json!("text/html;profile=mcp-app"), &json!(["https://api.example.com"]))
    );

    let skill = client.result("skills/list", json!({}))["skills"][0].take();
    assert_eq!(skill["frontmatter"], json!({ "name": "parity-guide", "description": "How to use parity." }));
    assert_eq!(
        each(&skill["resources"], "uri"),
        ["skill://parity-guide/SKILL.md", "skill://parity-guide/references/more.md"]
    );
    assert_eq!(
        skill["resources"][1]["digest"],
        digest(client.read("skill://parity-guide/references/more.md").as_bytes())
    );

    client.text("learn", json!({}));
    client.notice("tools/list_changed");
    assert_eq!((client.tool("learn"), client.text("learned", json!({}))), (Value::Null, "ran learned".into()));
    assert_eq!(bay.client().tool("learned")["description"], "Came later.");
}
