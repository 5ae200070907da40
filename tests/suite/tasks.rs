//! The Tasks extension.

use crate::support::*;

crate::on_both_stores!(
    a_result_survives_a_restart_and_a_dead_hosts_task_fails,
    any_host_answers_updates_and_cancels_for_the_tasks_caller_alone,
    tasks_expire,
);

fn a_result_survives_a_restart_and_a_dead_hosts_task_fails(store: &Store) {
    let bay = store.bay(&["rogue"], "task_lease = '2s'\nshutdown_timeout = '100ms'");
    let start = || bay.client_of(MODERN, with_tasks(), &[]);
    let (mut killed, mut stopped) = (start(), start());
    let finished = killed.call("sleep", json!({ "ms": 1 }));
    killed.task(&finished, "completed");
    let (orphan, interrupted) = (killed.call("sleep", json!({ "ms": 3_000_000 })), stopped.call("spin", json!({})));
    killed.process.kill();
    stopped.process.signal("TERM");
    assert_eq!(stopped.process.exit_code(), Some(0));

    let mut client = start();
    assert_has(
        &client.result("tasks/get", json!({ "taskId": interrupted["taskId"] }))["error"],
        "stopped before the task finished",
    );
    assert_eq!(text_of(&client.task(&finished, "completed")["result"]), "awake");
    assert_has(&client.task(&orphan, "failed")["error"], "has died");
}

fn any_host_answers_updates_and_cancels_for_the_tasks_caller_alone(store: &Store) {
    let bay = store
        .bay(&["conformance", "rogue"], &format!("task_lease = '6s'\n{TWO_TOKENS}\n[plugin.rogue]\ntasks = 1"))
        .two_tokens();
    let (first, second) = (bay.http(&[]), bay.http(&[]));
    let mut here = first.two_callers().0.declaring(with_tasks());
    let [mut there, mut stranger] = <[_; 2]>::from(second.two_callers()).map(|client| client.declaring(with_tasks()));

    let created = here.call("multi_input", json!({}));
    let answer =
        |key: &str, content| json!({ "taskId": created["taskId"], "inputResponses": { key: accept(content) } });
    assert_eq!(
        there.task(&created, "input_required")["inputRequests"]["1.name"]["params"]["message"],
        "[conformance] Your name?"
    );
    for method in ["tasks/get", "tasks/update", "tasks/cancel"] {
        assert_eq!(stranger.error(method, answer("1.name", json!({ "name": "Bob" })))["code"], -32602);
    }
    there.result("tasks/update", answer("1.sure", json!({ "confirm": true })));
    there.result("tasks/update", answer("1.name", json!({ "name": "Ada" })));
    assert_eq!(text_of(&there.task(&created, "completed")["result"]), "\"Ada\" true");

    // The second gets the plugin's one slot for tasks only if the first really stops.
    let (endless, next) = (here.call("spin", json!({})), here.call("sleep", json!({ "ms": 1 })));
    assert_eq!(here.text("calls", json!({})), "1");
    there.result("tasks/cancel", json!({ "taskId": endless["taskId"] }));
    there.task(&next, "completed");
    here.task(&endless, "cancelled");
}

fn tasks_expire(store: &Store) {
    let bay = store.bay(&["rogue"], "task_lifetime = '300ms'");
    let mut client = bay.client_of(MODERN, with_tasks(), &[]);
    let created = client.call("sleep", json!({ "ms": 1 }));
    assert_eq!(created["ttlMs"], 300);
    until("the task to expire", || {
        client.request("tasks/get", json!({ "taskId": created["taskId"] }))["error"]["code"] == -32602
    });
}

#[test]
fn a_task_ends_as_the_plain_call_would_and_sends_no_progress() {
    let bay = Bay::with(&["rogue", "conformance"], "[plugin.rogue]\ntask_timeout = '200ms'");
    let mut client = bay.client_of(MODERN, with_tasks(), &[]);
    let created = client.result("tools/call", json!({ "name": "spin", "_meta": { "progressToken": 1 } }));
    let result = client.task(&created, "completed")["result"].take();
    assert_eq!(result["isError"], true);
    assert_has(text_of(&result), "(`task_timeout` under [plugin.rogue])");
    assert_eq!(client.unread, Vec::<Value>::new());
    let created = client.call("protocol_error_job", json!({}));
    assert_eq!(client.task(&created, "failed")["error"]["message"], "The job broke");

    assert_eq!(bay.client().error("tools/call", json!({ "name": "failing_job" }))["code"], -32021);
    assert_has(bay.client_of(LEGACY, json!({}), &[]).failure("failing_job", json!({})), "needs a client that declares");
    assert_eq!(bay.run(&["call", "failing_job"]).failed(), "The job failed\n");
}

#[test]
fn one_caller_cannot_take_all_the_room_and_a_revoked_grant_ends_a_waiting_task() {
    let settings =
        |allow: &str| format!("{TWO_TOKENS}\n[server]\ntasks = 2\nqueue = 6\n[plugin.conformance]\nallow = [{allow}]");
    let bay = Bay::with(&["conformance"], &settings("'roots'")).two_tokens();
    let server = bay.http(&[]);
    let [mut ada, mut bob] = <[_; 2]>::from(server.two_callers()).map(|client| client.declaring(with_tasks()));
    let file = json!({ "filename": "a" });
    let [waiting, _] = [(); 2].map(|()| ada.call("confirm_delete", file.clone()));
    assert_has(ada.failure("confirm_delete", file.clone()), "Too many tasks");
    assert_eq!(bob.call("confirm_delete", file)["resultType"], "task");

    ada.task(&waiting, "input_required");
    bay.settings(&settings(""));
    server.process.logged("conformance is loaded");
    ada.result(
        "tasks/update",
        json!({ "taskId": waiting["taskId"], "inputResponses": { "1.sure": accept(json!({ "confirm": true })) } }),
    );
    assert_has(text_of(&ada.task(&waiting, "completed")["result"]), "lost a grant meanwhile");
}

#[test]
fn a_key_is_never_used_twice_in_one_task() {
    let bay = Bay::with(&["conformance"], "");
    let mut client = bay.client_of(MODERN, with_tasks(), &[]);
    let created = client.call("confirm_delete", json!({ "filename": "a" }));
    for (key, answer) in [("1.sure", json!({ "action": "shrug" })), ("2.sure", accept(json!({ "confirm": true })))] {
        assert!(client.task(&created, "input_required")["inputRequests"][key].is_object());
        client.result("tasks/update", json!({ "taskId": created["taskId"], "inputResponses": { key: answer } }));
    }
    assert_eq!(text_of(&client.task(&created, "completed")["result"]), "Deleted a");
}
