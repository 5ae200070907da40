//! `approver = "caller"`.

use crate::support::*;

const SETTINGS: &str = "[server]\napproval_wait = '1ms'\n[plugin.parity]\napprove = ['count', 'nap', 'interview']";
const QUESTION: &str = "toolbay/approval";

fn bay() -> Bay {
    Bay::with(&["parity"], &format!("{SETTINGS}\napprover = 'caller'"))
}

fn yes() -> Value {
    accept(json!({ "approve": true }))
}

fn answering(asked: &Value, answer: Value) -> Value {
    json!({ "name": "count", "requestState": asked["requestState"], "inputResponses": { QUESTION: answer } })
}

#[test]
fn only_a_ticked_field_approves_in_both_eras() {
    let bay = bay();
    for (era, count) in ERAS.into_iter().zip(["1", "2"]) {
        let mut client = bay.client_of(era, every_capability(), &[]);
        let mut call = |answer: Value| {
            let reply = client.converse("tools/call", json!({ "name": "count" }), |question| {
                assert_eq!(question["requestedSchema"]["required"], json!(["approve"]));
                answer.clone()
            });
            text_of(&reply["result"])
        };
        let unticked = [json!({}), json!({ "approve": false }), json!({ "approve": "true" })].map(accept);
        for answer in unticked.into_iter().chain([json!({ "action": "decline", "content": { "approve": true } })]) {
            assert_has(call(answer), "This call was denied");
        }
        assert_eq!(call(yes()), count);
        client.finish();
    }
    assert_eq!(bay.approvals(), Vec::<Value>::new());
    let by_client = |step: &&Value| step["action"] == "approved" && step["by"] == "local (client)";
    assert_eq!(bay.records("approval").iter().filter(by_client).count(), 2);
}

#[test]
fn an_answer_in_advance_or_a_replayed_one_only_brings_the_question_again() {
    let bay = bay();
    let mut client = bay.client_of(MODERN, every_capability(), &[]);
    let asked = client.result("tools/call", json!({ "name": "count", "inputResponses": { QUESTION: yes() } }));
    assert!(asked["inputRequests"][QUESTION].is_object(), "{asked}");
    let mut on_another_host = bay.client_of(MODERN, every_capability(), &[]);
    assert_eq!(text_of(&on_another_host.result("tools/call", answering(&asked, yes()))), "1");
    for _ in 0..2 {
        assert!(client.result("tools/call", answering(&asked, yes()))["inputRequests"][QUESTION].is_object());
    }
}

#[test]
fn the_operators_no_stands_and_so_does_a_change_of_approver() {
    let bay = bay();
    let mut client = bay.client_of(MODERN, every_capability(), &[]);
    let asked = client.call("count", json!({}));
    bay.run(&["deny", &bay.waiting_call()]).ok();
    assert_has(text_of(&client.result("tools/call", answering(&asked, yes()))), "This call was denied");

    let asked = client.call("count", json!({}));
    bay.settings(SETTINGS);
    status_when(&mut client, "parity", |status| status["approver"] == "operator");
    assert_has(text_of(&client.result("tools/call", answering(&asked, yes()))), "It waits for the operator");
}

#[test]
fn the_callers_no_stands_over_the_operators_yes() {
    let bay = bay();
    let mut client = bay.client_of(MODERN, every_capability(), &[]);
    let asked = client.call("count", json!({}));
    bay.approve_waiting_call();
    let declined = client.result("tools/call", answering(&asked, json!({ "action": "decline" })));
    assert_has(text_of(&declined), "This call was denied");
    assert!(client.call("count", json!({}))["inputRequests"][QUESTION].is_object());
}

#[test]
fn it_is_asked_once_before_the_plugins_own_questions_and_within_a_task() {
    let bay = bay();
    for era in ERAS {
        let mut answers = [yes(), accept(json!({ "name": "Ada" })), accept(json!({ "confirm": true }))].into_iter();
        let mut client = bay.client_of(era, every_capability(), &[]);
        let reply = client.converse("tools/call", json!({ "name": "interview" }), |_| answers.next().unwrap());
        assert_has(text_of(&reply["result"]), "Ada, sure");
    }
    let mut client = bay.client_of(MODERN, with_tasks(), &[]);
    let created = client.call("nap", json!({ "ms": 7 }));
    let task = client.task(&created, "input_required");
    let (key, question) = task["inputRequests"].as_object().unwrap().iter().next().unwrap();
    assert_has(question["params"]["message"].as_str().unwrap(), "\"ms\": 7");
    client.result("tasks/update", json!({ "taskId": created["taskId"], "inputResponses": { key: yes() } }));
    assert_eq!(text_of(&client.task(&created, "completed")["result"]), "rested");
}

#[test]
fn the_operator_decides_for_a_client_that_cannot_ask() {
    let bay = bay();
    assert_has(bay.run(&["call", "count"]).failed(), "It waits for the operator");
    bay.approve_waiting_call();
    assert_eq!(bay.run(&["call", "count"]).ok(), "1\n");
}
