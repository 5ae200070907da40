//! TypeScript's values and schemas in the real engine, against the real host's validator.

use crate::support::*;

/// The guest generates types in Zod, Valibot and ArkType, and asks each library what a call must give.
#[test]
fn the_host_takes_what_each_schema_library_takes_and_results_fit() {
    let bay = Bay::with(&["schemas-typescript"], "");
    assert_has(bay.run(&["check", "plugins/schemas-typescript.wasm"]).ok(), "0 findings");
    let mut client = bay.client();
    let trials = client.call("trials", json!({}))["structuredContent"]["result"].take();
    let trials = trials.as_array().unwrap();
    assert!(trials.len() > 1000, "{}", trials.len());
    let parsed = |text: &Value| text.as_str().unwrap().parse::<Value>().unwrap();
    for trial in trials {
        let result = client.call(trial["tool"].as_str().unwrap(), parsed(&trial["arguments"]));
        assert_eq!(result["isError"] == true, trial["isRefused"] == true, "{trial} gave {result}");
        if let Some(text) = trial["text"].as_str() {
            assert_eq!(text_of(&result), text, "{trial}");
        }
        if trial["structured"].is_string() {
            assert_eq!(result["structuredContent"], parsed(&trial["structured"]), "{trial}");
        }
    }
}

/// The SDK's unit tests hold `TestHost` to the same table.
#[test]
fn the_host_matches_templates_as_test_host_does() {
    let bay = Bay::with(&["schemas-typescript"], "");
    let mut client = bay.client();
    let uris = client.call("uris", json!({}))["structuredContent"].take();
    assert!(uris.as_object().unwrap().len() > 10);
    for (uri, variables) in uris.as_object().unwrap() {
        if variables.is_null() {
            assert_has(client.error("resources/read", json!({ "uri": uri })), "Resource not found");
        } else {
            assert_eq!(&client.read(uri).parse::<Value>().unwrap(), variables, "{uri}");
        }
    }
}

#[test]
fn what_json_stringify_would_lose_is_kept_or_refused() {
    let bay = Bay::with(&["values-typescript"], "");
    let mut client = bay.client();
    assert_eq!(
        client.call("awkward", json!({ "which": "collections" }))["structuredContent"],
        json!({ "map": { "a": [1, 1_u64 << 63] }, "bytes": "AQL/", "at": "1970-01-01T00:00:00.000Z" })
    );
    assert_eq!(client.call("awkward", json!({ "which": "cut" }))["structuredContent"], json!({ "text": "a\u{fffd}" }));
    assert_has(client.failure("awkward", json!({ "which": "nan" })), "rows.0.share is NaN");

    let counts = json!({ "value": { "__proto__": 1, "constructor": null } });
    assert_eq!(client.call("counts", counts.clone())["structuredContent"], counts);
    let inexact = (1_u64 << 53) + 1;
    assert_eq!(client.call("integer", json!({ "value": inexact }))["structuredContent"]["value"], inexact);
    assert_has(
        client.failure("data", json!({ "value": { "id": inexact } })),
        "value.id: 9007199254740993 is too large",
    );
    assert_has(client.failure("moment", json!({ "value": "2030-02-30T00:00:00Z" })), "must be a date and time");
    assert_has(client.failure("blob", json!({ "value": "A" })), "must be Base64");
}
