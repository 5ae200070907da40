//! One server's file, under the real FastMCP and as a component. Both must say the same, but for the
//! differences that docs/fastmcp.md lists, each of which is taken out here by name.

use crate::support::*;

const PLUGIN: &str = "fastmcp-python";

fn catalog() -> Mock {
    Mock::new(|request| match request.path.as_str() {
        "/books/1" => respond(200, "", r#"{"isbn":"1","title":"Émile","price":12.5,"published":"1762-05-01"}"#),
        "/books/22" => respond(200, "", r#"{"isbn":"22","title":"Notes","price":3}"#),
        "/books/garbled" => respond(200, "", "<html>"),
        _ => respond(404, "", ""),
    })
}

fn real_fastmcp(bay: &Bay, catalog: &Mock, revision: &'static str) -> Client {
    let source = std::fs::read_to_string(repository().join("tests/guests/fastmcp-python/main.py")).unwrap();
    bay.write("server.py", source.replace("\nfrom toolbay.fastmcp", "\nfrom fastmcp"));
    let mut command = bay.program(built("fastmcp-venv/bin/python"));
    command.arg("server.py").env("CATALOG_URL", &catalog.origin).env("HOME", bay.path("home"));
    command.env("FASTMCP_CHECK_FOR_UPDATES", "off").env("FASTMCP_SHOW_SERVER_BANNER", "false");
    Client::start(bay, &mut command, revision, every_capability())
}

/// The file asks for no access, so the operator writes its grants by hand.
fn component(bay: &Bay, catalog: &Mock, revision: &'static str) -> Client {
    let origin = &catalog.origin;
    bay.settings(&format!("[plugin.{PLUGIN}]\nnet = ['{origin}']\nenv = {{ CATALOG_URL = '{origin}' }}"));
    Client::start(bay, &mut bay.command(&["serve"]), revision, every_capability())
}

fn remove(object: &mut Value, member: &str) -> Option<Value> {
    object.as_object_mut()?.shift_remove(member)
}

/// Takes out what a server says of itself, and what is left empty without it.
fn without_hosts_own(value: &mut Value) {
    if let Some(meta) = value.get_mut("_meta").and_then(Value::as_object_mut) {
        meta.retain(|name, _| !name.starts_with("toolbay/") && !name.starts_with("io.modelcontextprotocol/"));
    }
    if value.get("_meta") == Some(&json!({})) {
        remove(value, "_meta");
    }
    if value.get("isError") == Some(&json!(false)) {
        remove(value, "isError");
    }
    for member in ["ttlMs", "cacheScope"] {
        remove(value, member);
    }
}

/// Toolbay's output schemas have no `format`, and every object of its schemas has `properties`.
fn comparable_schema(schema: &mut Value, is_output: bool) {
    if is_output {
        remove(schema, "format");
    }
    if schema.get("additionalProperties") == Some(&json!(true)) {
        remove(schema, "additionalProperties");
        schema["properties"] = json!({});
    }
    match schema {
        Value::Object(members) => members.values_mut().for_each(|inner| comparable_schema(inner, is_output)),
        Value::Array(items) => items.iter_mut().for_each(|inner| comparable_schema(inner, is_output)),
        _ => {}
    }
}

fn listed(client: &mut Client, method: &str, member: &str) -> Vec<Value> {
    let mut definitions = client.result(method, json!({}))[member].as_array().unwrap().clone();
    definitions.retain(|definition| definition["uri"] != "toolbay://plugins");
    definitions.sort_by_key(|definition| definition["name"].to_string());
    for definition in &mut definitions {
        without_hosts_own(definition);
        for (member, is_output) in [("inputSchema", false), ("outputSchema", true)] {
            if let Some(schema) = definition.get_mut(member) {
                comparable_schema(schema, is_output);
            }
        }
        // FastMCP adds a sentence about JSON to each argument of a prompt that is not text.
        for argument in definition.get_mut("arguments").and_then(Value::as_array_mut).into_iter().flatten() {
            if argument["name"] == "count" {
                remove(argument, "description");
            }
        }
        if let Some(Value::String(template)) = definition.get_mut("uriTemplate") {
            *template = template.replace("{path*}", "{+path}");
        }
    }
    definitions
}

/// All that one request brings: its questions, its progress, its log and its result.
fn exchange(client: &mut Client, method: &str, mut params: Value, answers: &[Value]) -> Value {
    params["_meta"] = json!({ "progressToken": "token" });
    if client.revision == MODERN {
        params["_meta"]["io.modelcontextprotocol/logLevel"] = "debug".into();
    }
    let mut questions = Vec::new();
    let mut reply = client.converse(method, params, |question| {
        let message = question["message"].as_str().unwrap().trim_start_matches(&format!("[{PLUGIN}] "));
        let mut form = question["requestedSchema"].clone();
        remove(&mut form, "title");
        questions.push(json!({ "message": message, "form": form }));
        answers[questions.len() - 1].clone()
    });
    assert_eq!(questions.len(), answers.len(), "{reply}");
    without_hosts_own(&mut reply["result"]);
    let logs: Vec<_> = client.notices("message").iter().map(|log| json!([log["level"], log["data"]])).collect();
    let progress = client.notices("progress");
    let progress: Vec<_> = progress
        .iter()
        .map(|step| json!([step["progress"].as_f64(), step["total"].as_f64(), step["message"]]))
        .collect();
    let error = &reply["error"]["code"];
    json!({ "questions": questions, "progress": progress, "logs": logs, "result": reply["result"], "error": error })
}

struct Pair {
    real: Client,
    ours: Client,
}

impl Pair {
    fn open(bay: &Bay, catalog: &Mock, revision: &'static str) -> Self {
        let mut pair = Self { real: real_fastmcp(bay, catalog, revision), ours: component(bay, catalog, revision) };
        for client in [&mut pair.real, &mut pair.ours] {
            assert_has(&client.open()["instructions"], "Look a book up before you order it.");
            if revision != MODERN {
                client.result("logging/setLevel", json!({ "level": "debug" }));
            }
        }
        pair
    }

    /// Returns what both say.
    #[track_caller]
    fn same(&mut self, method: &str, params: Value, answers: &[Value]) -> Value {
        let real = exchange(&mut self.real, method, params.clone(), answers);
        let ours = exchange(&mut self.ours, method, params.clone(), answers);
        assert!(ours == real, "{params}\nToolbay: {ours}\nFastMCP: {real}");
        ours
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value, answers: &[Value]) -> Value {
        self.same("tools/call", json!({ "name": tool, "arguments": arguments }), answers)
    }

    fn compare_lists(&mut self) {
        for (method, member, count) in [
            ("tools/list", "tools", 6),
            ("resources/list", "resources", 1),
            ("resources/templates/list", "resourceTemplates", 1),
            ("prompts/list", "prompts", 1),
        ] {
            let real = listed(&mut self.real, method, member);
            let ours = listed(&mut self.ours, method, member);
            assert_eq!((ours.len(), real.len()), (count, count), "{method}");
            for (ours, real) in ours.iter().zip(&real) {
                assert!(ours == real, "\nToolbay: {ours}\nFastMCP: {real}");
            }
        }
    }

    fn compare_answers(&mut self) {
        let found = self.call("look_up", json!({ "isbn": "1" }), &[]);
        assert_eq!(found["result"]["structuredContent"]["title"], "Émile");
        assert_eq!(found["logs"], json!([["debug", { "msg": "Looking for 1", "extra": { "isbn": "1" } }]]));
        self.call("look_up", json!({ "isbn": "22" }), &[]);
        assert_eq!(text_of(&self.call("look_up", json!({ "isbn": "3" }), &[])["result"]), "There is no book 3.");

        assert_eq!(text_of(&self.call("discount", json!({ "price": 10, "parts": 2 }), &[])["result"]), "[4.5,4.5]");
        assert_eq!(text_of(&self.call("discount", json!({ "price": "10", "percent": null }), &[])["result"]), "[10.0]");
        let failed = self.call("look_up", json!({ "isbn": "garbled" }), &[]);
        assert_has(text_of(&failed["result"]), "Error calling tool 'look_up': Expecting value");
        // Each words a refusal of arguments in its own way.
        for client in [&mut self.real, &mut self.ours] {
            assert_has(client.failure("discount", json!({ "price": 1, "percent": 101 })), "percent");
            assert_has(client.failure("discount", json!({ "price": 1, "coupon": 1 })), "coupon");
        }

        assert_eq!(each(&self.call("leaflet", json!({}), &[])["result"]["content"], "type").len(), 4);
        assert_has(text_of(&self.call("opening_hours", json!({}), &[])["result"]), "9 to 18");

        let mut read = |uri: &str| self.same("resources/read", json!({ "uri": uri }), &[]);
        assert_has(&read("shop://hours")["result"]["contents"][0]["text"], "sunday");
        assert_eq!(read("shop://shelves/a%20b/c/d?depth=2")["result"]["contents"][0]["text"], "a b > c");
        for client in [&mut self.real, &mut self.ours] {
            client.error("resources/read", json!({ "uri": "shop://shelves/a/..%2F..%2Fsafe" }));
        }

        let arguments = json!({ "topic": "bees", "count": "4" });
        let prompt = self.same("prompts/get", json!({ "name": "recommend", "arguments": arguments }), &[]);
        assert_eq!(prompt["result"]["messages"][0]["content"]["text"], "Name 5 books on bees.");
    }
}

#[test]
fn a_fastmcp_server_says_the_same_with_only_its_imports_changed() {
    in_own_network(
        || Bay::with(&[PLUGIN], ""),
        |bay| {
            let catalog = catalog();
            let lines = json!({ "lines": [{ "isbn": "1" }, { "isbn": "2-2", "copies": 2 }] });
            let answers = [accept(json!({ "name": "Ada" })), accept(json!({ "value": "gift" }))];

            // FastMCP can `elicit` only in the legacy era, and take an `InputRequiredResult` only in the modern one.
            let mut legacy = Pair::open(&bay, &catalog, LEGACY);
            legacy.compare_lists();
            legacy.compare_answers();
            let ordered = legacy.call("order", lines.clone(), &answers);
            let expected = json!({ "total": 18.5, "to": { "name": "Ada", "speed": "standard" }, "wrapping": "gift" });
            assert_eq!(ordered["result"]["structuredContent"], expected);
            assert_eq!(ordered["progress"], json!([[0.0, 2.0, null], [1.0, 2.0, "Priced"], [2.0, 2.0, "Ordered"]]));
            let declined = legacy.call("order", lines.clone(), &[json!({ "action": "decline" })]);
            assert_eq!(declined["logs"][1][1]["msg"], "The customer chose to decline");

            let mut modern = Pair::open(&bay, &catalog, MODERN);
            modern.compare_lists();
            modern.compare_answers();
            let why = [accept(json!({ "why": "late" }))];
            let cancelled = modern.call("cancel_order", json!({ "number": 7 }), &why);
            assert_eq!(text_of(&cancelled["result"]), "Cancelled order 7: late");

            // Toolbay does both in either.
            let params = json!({ "name": "order", "arguments": lines });
            let across_requests = exchange(&mut modern.ours, "tools/call", params, &answers);
            for part in ["questions", "progress", "logs"] {
                assert_eq!(across_requests[part], ordered[part]);
            }
            assert_eq!(across_requests["result"]["structuredContent"], expected);
            let params = json!({ "name": "cancel_order", "arguments": { "number": 7 } });
            let in_one_request = exchange(&mut legacy.ours, "tools/call", params, &why);
            assert_eq!(text_of(&in_one_request["result"]), "Cancelled order 7: late");
        },
    );
}

#[test]
fn check_finds_nothing_in_its_definitions() {
    let bay = Bay::with(&[PLUGIN], "");
    assert_lacks(bay.run(&["check", &format!("plugins/{PLUGIN}.wasm")]).ok(), "some clients reject");
}
