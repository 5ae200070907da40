//! Asking the client. `parity.rs` has the conversations that go well.

use crate::support::*;

const ALLOWED: &str = "[plugin.parity]\nallow = ['sampling', 'roots', 'url-elicitation']";

#[test]
fn what_the_operator_or_the_client_has_not_allowed_is_never_asked() {
    let bay = Bay::with(&["parity"], "");
    for era in ERAS {
        let mut client = bay.client_of(era, every_capability(), &[]);
        assert_has(
            client.failure("survey", json!({})),
            "parity may not use the client's model (sampling); the operator can allow it",
        );
        assert_eq!(client.finish(), Vec::<Value>::new());
    }
    bay.settings(ALLOWED);
    let partial = json!({ "elicitation": {}, "sampling": {} });
    let error = bay.client_of(MODERN, partial.clone(), &[]).error("tools/call", json!({ "name": "survey" }));
    assert_eq!(
        (&error["code"], &error["data"]["requiredCapabilities"]),
        (&json!(-32021), &json!({ "roots": {}, "elicitation": { "url": {} } }))
    );
    for (revision, capabilities, tool) in [
        (LEGACY, partial, "survey"),
        ("2025-06-18", every_capability(), "survey"),
        ("2025-03-26", every_capability(), "interview"),
    ] {
        let mut client = bay.client_of(revision, capabilities, &[]);
        assert_has(client.failure(tool, json!({})), "needs a client that declares");
        assert_eq!(client.finish(), Vec::<Value>::new());
    }
}

#[test]
fn older_revisions_are_asked_in_their_own_form() {
    let bay = Bay::with(&["conformance"], "[plugin.conformance]\nallow = ['sampling', 'roots']");
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18"] {
        let mut client = bay.client_of(revision, every_capability(), &[]);
        let mut ask = |tool: &str, answer: Value| {
            text_of(&client.converse("tools/call", json!({ "name": tool }), |_| answer.clone())["result"])
        };
        assert_eq!(
            ask("test_input_required_result_sampling", json!({ "content": { "type": "text", "text": "Paris" } })),
            "Paris"
        );
        assert_eq!(
            ask("test_input_required_result_list_roots", json!({ "roots": [{ "uri": "file:///a" }] })),
            "Roots: file:///a"
        );
        if revision == "2025-06-18" {
            assert_eq!(ask("test_input_required_result_elicitation", accept(json!({ "name": "Ada" }))), "Hello, Ada!");
            assert_has(ask("test_elicitation_sep1330_enums", json!({})), "has no fields with several choices");
        }
    }
}

#[test]
fn sealed_state_is_good_only_for_its_caller_request_version_and_time() {
    let bay = Bay::with(&["parity"], TWO_TOKENS).two_tokens();
    let server = bay.http(&[]);
    let [mut ada, mut bob] = <[_; 2]>::from(server.two_callers()).map(|client| client.declaring(every_capability()));
    let retry = |state: &Value| {
        let answers = json!({ "person": { "action": "decline" }, "sure": accept(json!({ "confirm": true })) });
        json!({ "name": "interview", "requestState": state, "inputResponses": answers })
    };
    let state = ada.call("interview", json!({}))["requestState"].take();
    let good = retry(&state);
    let with = |member: &str, value: Value| {
        let mut changed = good.clone();
        changed[member] = value;
        changed
    };
    let text = state.as_str().unwrap();
    let flipped = format!("{}{}{}", &text[..30], if &text[30..31] == "A" { "B" } else { "A" }, &text[31..]);
    for bad in [
        with("requestState", flipped.into()),
        with("requestState", "".into()),
        with("name", "escalate".into()),
        with("arguments", json!({ "a": 1 })),
    ] {
        assert_has(&ada.error("tools/call", bad)["message"], "was altered, or is for another");
    }
    assert_eq!(bob.error("tools/call", good.clone())["code"], -32602);
    assert_eq!(ada.error("tools/call", with("inputResponses", json!({ "person": 1 })))["code"], -32602);
    // An answer to what was not asked is ignored.
    assert_eq!(
        ada.result(
            "tools/call",
            with(
                "inputResponses",
                json!({ "person": accept(json!({ "name": "A" })), "sure": accept(json!({ "confirm": true })) })
            )
        )["resultType"],
        "input_required"
    );

    // The key is kept, so a restart loses no conversation.
    bay.settings(&format!("{TWO_TOKENS}\n[server]\ninput_timeout = '200ms'"));
    let server = bay.http(&[]);
    ada.url = server.url.clone();
    assert_eq!(text_of(&ada.result("tools/call", good.clone())), "nobody");
    let brief = retry(&ada.call("interview", json!({}))["requestState"]);
    until("the state to expire", || ada.request("tools/call", brief.clone()).to_string().contains("has expired"));
    bay.put("parity", &patched(guest("parity-rust"), "not today", "NOT TODAY"));
    until("the new version to refuse it", || {
        ada.request("tools/call", good.clone()).to_string().contains("version of the plugin")
    });
}

#[test]
fn a_legacy_client_that_errs_or_stays_silent_fails_only_that_call() {
    let bay = Bay::with(&["parity"], "[server]\ninput_timeout = '2s'");
    let mut client = bay.client_of(LEGACY, every_capability(), &[]);
    let id = client.send("tools/call", json!({ "name": "interview" }));
    let question = client.wait(|message| message["method"] == "elicitation/create");
    client.write(
        json!({ "jsonrpc": "2.0", "id": question["id"], "error": { "code": -1, "message": "no dialogs here" } }),
    );
    assert_has(text_of(&client.reply(id)["result"]), "no dialogs here");
    assert_has(client.failure("interview", json!({})), "did not answer in 2s (`input_timeout`");
}

#[test]
fn a_plugin_cannot_ask_for_good_or_send_the_user_just_anywhere() {
    let bay = Bay::with(&["rogue"], "[plugin.rogue]\nallow = ['url-elicitation']");
    let mut client = bay.client_of(LEGACY, every_capability(), &[]);
    assert_has(
        client.converse("tools/call", json!({ "name": "nag" }), |_| accept(json!({}))),
        "it has asked 100 times",
    );
    for url in ["javascript:alert(1)", "file:///etc/passwd", "https://a.example/\n"] {
        assert_has(client.failure("lure", json!({ "url": url })), "its question \"page\" is not valid");
    }
}
