//! What only Python has: its own types, `async` handlers and Pydantic's models.

use crate::support::*;

fn bay() -> Bay {
    Bay::with(&["values-python"], "")
}

#[test]
fn pythons_own_types_cross_unchanged() {
    let bay = bay();
    let mut client = bay.client();
    for patch in [json!({}), json!({ "due": null }), json!({ "due": "2030-01-31" })] {
        assert_eq!(client.call("patch", json!({ "value": patch }))["structuredContent"], patch);
    }
    let rows = client.call("rows", json!({ "value": { "a": { "note": null } } }));
    assert_eq!(rows["structuredContent"], json!({ "a": {} }));
    assert_eq!(client.call("naive", json!({}))["structuredContent"]["result"], json!(["2030-01-31T12:00:00"]));
    assert_lacks(&client.tool("naive")["outputSchema"], "format");
}

#[test]
fn the_host_accepts_what_a_model_does() {
    let bay = bay();
    assert_lacks(bay.run(&["check", "plugins/values-python.wasm"]).ok(), "some clients reject");
    let mut client = bay.client();
    let part = json!({ "currency": "USD", "unitPrice": 2, "payment": { "kind": "cash" } });
    let card = json!({ "kind": "card", "digits": "١٢٣٤" });
    let mut order =
        json!({ "currency": "eur", "label": " ab ", "unitPrice": "0.10", "payment": card, "parts": [part] });
    let returned = client.call("order", json!({ "value": order }));
    let part = json!({ "currency": "USD", "label": "", "unitPrice": "2", "payment": { "kind": "cash" }, "page": null, "parts": [] });
    let expected = json!({ "currency": "EUR", "label": "ab", "unitPrice": "0.10", "payment": card, "page": null, "parts": [part] });
    assert_eq!(returned["structuredContent"], expected, "{returned}");

    order["currency"] = "euro".into();
    assert_has(client.failure("order", json!({ "value": order })), "value.currency: String should match");
}

#[test]
fn the_questions_of_a_task_group_share_a_round_and_once_runs_once() {
    let bay = bay();
    let mut client = bay.client_of(MODERN, every_capability(), &[]);
    let asked = client.call("party", json!({}));
    let keys: Vec<_> = asked["inputRequests"].as_object().unwrap().keys().collect();
    assert_eq!(keys, ["guest0", "guest1"]);
    let answers = json!({ "guest0": accept(json!({ "name": "Ada" })), "guest1": accept(json!({ "name": "Bo" })) });
    let retry =
        json!({ "name": "party", "arguments": {}, "inputResponses": answers, "requestState": asked["requestState"] });
    assert_eq!(text_of(&client.result("tools/call", retry)), "1: Ada, Bo");
}

#[test]
fn a_starred_variable_is_read_listed_and_completed_by_async_functions() {
    let bay = bay();
    let mut client = bay.client();
    assert_eq!(client.read("values://starred/a/b,c"), "a/b,c");
    assert_has(&client.result("resources/list", json!({}))["resources"], "values://starred/a/b");
    let template = json!({ "type": "ref/resource", "uri": "values://starred/{+path}" });
    let completed =
        client.result("completion/complete", json!({ "ref": template, "argument": { "name": "path", "value": "a" } }));
    assert_eq!(completed["completion"]["values"], json!(["a/b"]));
}
