//! Calls that wait for the operator. `approvals_by_callers.rs` has those that their callers approve.

use crate::support::*;

const IMPATIENT: &str = "approval_wait = '1ms'";
const STILL_WAITS: &str = "Once it is approved, call again";

crate::on_both_stores!(
    an_approval_is_good_once_for_the_very_call_on_any_host_and_after_a_restart,
    one_approval_runs_one_of_many_equal_calls_on_two_hosts,
    a_task_waits_for_as_long_as_it_takes,
);

fn an_approval_is_good_once_for_the_very_call_on_any_host_and_after_a_restart(store: &Store) {
    let bay =
        store.bay(&["parity"], &format!("{IMPATIENT}\n{TWO_TOKENS}\n[plugin.parity]\napprove = ['put']")).two_tokens();
    let put = json!({ "key": "k", "value": "v", "shared": true });
    let mut first = bay.http(&[]);
    let said = first.two_callers().0.failure("put", put.clone());
    let [request] = &bay.approvals()[..] else { panic!() };
    let id = request["id"].as_str().unwrap();
    assert_has(said, &format!("toolbay approve {id}"));
    assert_eq!(
        [&request["tool"], &request["caller"], &request["arguments"]],
        [&json!("put"), &json!("token:ada"), &put]
    );
    assert_has(bay.run(&["approve", id]).ok(), "|   \"value\": \"v\"");
    assert_has(bay.run(&["approve", id]).failed(), "decided already");
    first.process.kill();

    let second = bay.http(&[]);
    let (mut ada, mut bob) = second.two_callers();
    assert_has(bob.failure("put", put.clone()), STILL_WAITS);
    assert_has(ada.failure("put", json!({ "key": "k", "value": "w", "shared": true })), STILL_WAITS);
    assert_eq!(ada.text("get", json!({ "key": "k", "shared": true })), "missing");
    assert_eq!(ada.text("put", json!({ "shared": true, "value": "v", "key": "k" })), "stored");
    assert_has(ada.failure("put", put), STILL_WAITS);
    assert_has(bay.run(&["approve", id]).failed(), "no call waits");
    let steps = bay.records("approval");
    assert!(steps.iter().any(|step| step["action"] == "approved" && step["approval"] == id && step["by"].is_string()));
}

fn one_approval_runs_one_of_many_equal_calls_on_two_hosts(store: &Store) {
    let bay = store.bay(&["parity"], "approval_wait = '1h'\n[plugin.parity]\napprove = ['count']");
    let mut clients = [bay.client(), bay.client()];
    let sent = clients.each_mut().map(|client| [(); 8].map(|()| client.send_call("count", json!({}))));
    let all_wait_for = |id: &str, count| {
        until("every call to wait", || {
            clients.iter().map(|client| client.process.log().matches(id).count()).sum::<usize>() == count
        });
    };
    let approved = bay.waiting_call();
    all_wait_for(&approved, 16);
    bay.run(&["approve", &approved]).ok();
    let next = bay.waiting_call();
    all_wait_for(&next, 15);
    bay.run(&["deny", &next]).ok();

    let mut said = Vec::new();
    for (client, ids) in clients.iter_mut().zip(sent) {
        said.extend(ids.map(|id| text_of(&client.reply(id)["result"])));
    }
    said.retain(|text| !text.contains("This call was denied"));
    assert_eq!(said, ["1"]);
}

fn a_task_waits_for_as_long_as_it_takes(store: &Store) {
    let bay = store.bay(&["parity"], &format!("{IMPATIENT}\n[plugin.parity]\napprove = 'all'"));
    let mut client = bay.client_of(MODERN, with_tasks(), &[]);
    let created = client.call("nap", json!({ "ms": 1 }));
    let id = bay.waiting_call();
    until("the task to say why it waits", || {
        client.task(&created, "working")["statusMessage"].to_string().contains(&id)
    });
    let in_advance = json!({ "101.toolbay/approval": accept(json!({ "approve": true })) });
    client.result("tasks/update", json!({ "taskId": created["taskId"], "inputResponses": in_advance }));
    assert_eq!(bay.waiting_call(), id);
    bay.run(&["approve", &id]).ok();
    let task = client.task(&created, "completed");
    assert_eq!((text_of(&task["result"]), &task["statusMessage"]), ("rested".into(), &Value::Null));
}

#[test]
fn a_call_that_waits_takes_no_slot_and_holds_through_call_tool_in_both_eras() {
    let bay = Bay::with(
        &["parity"],
        "[server]\ncalls = 1\napproval_wait = '1h'\n[plugin.parity]\napprove = 'writes'\nconcurrency = 1",
    );
    assert_has(bay.run(&["list"]).ok(), "approval    the operator's, for ");
    for (era, count) in ERAS.into_iter().zip(["1", "2"]) {
        let mut client = bay.client_of(era, every_capability(), &["--tool-search"]);
        let held = client.send_call("call_tool", json!({ "name": "count" }));
        let id = bay.waiting_call();
        assert_eq!(client.text("echo", json!({ "text": "read-only" })), "read-only");
        bay.run(&["approve", &id]).ok();
        assert_eq!(text_of(&client.reply(held)["result"]), count);
    }
}

#[test]
fn no_answer_or_state_gives_an_approval_and_a_replayed_state_needs_a_new_one() {
    let bay = Bay::with(&["parity"], &format!("[server]\n{IMPATIENT}"));
    let mut client = bay.client_of(MODERN, every_capability(), &[]);
    let yes = accept(json!({ "approve": true }));
    let with = |state: &Value, key: &str, answer: Value| {
        let mut params = json!({ "name": "interview", "inputResponses": { key: answer, "toolbay/approval": yes } });
        if !state.is_null() {
            params["requestState"] = state.clone();
        }
        params
    };
    let name = || accept(json!({ "name": "Ada" }));
    let from_before = client.call("interview", json!({}))["requestState"].take();
    bay.settings(&format!("[server]\n{IMPATIENT}\n[plugin.parity]\napprove = ['interview']"));
    status_when(&mut client, "parity", |status| status["needs_approval"] == json!(["interview"]));
    for state in [&Value::Null, &from_before] {
        assert_has(text_of(&client.result("tools/call", with(state, "person", name()))), STILL_WAITS);
    }

    bay.approve_waiting_call();
    let first = client.call("interview", json!({}))["requestState"].take();
    let second = client.result("tools/call", with(&first, "person", name()))["requestState"].take();
    let last = with(&second, "sure", accept(json!({ "confirm": true })));
    assert_eq!(text_of(&client.result("tools/call", last.clone())), "ticket 2: Ada, sure");
    for replayed in [last, with(&first, "person", name())] {
        assert_has(text_of(&client.result("tools/call", replayed)), STILL_WAITS);
    }
}

#[test]
fn an_approval_expires_and_is_not_for_another_version() {
    let bay = Bay::with(&[], &format!("[server]\n{IMPATIENT}\n[plugin.plain]\napprove = 'writes'"));
    bay.put("plain", &constant("number", 1));
    assert_has(bay.run(&["call", "number"]).failed(), STILL_WAITS);
    bay.approve_waiting_call();
    bay.put("plain", &constant("number", 2));
    assert_has(bay.run(&["call", "number"]).failed(), STILL_WAITS);
    bay.approve_waiting_call();

    // The store keeps the time at which each entry expires, which this moves on by the lifetime.
    Store::Sqlite.sql(&bay, "UPDATE entries SET expires = expires - 1800000 WHERE owner LIKE 'approvals:%'");
    assert_has(bay.run(&["call", "number"]).failed(), STILL_WAITS);
    bay.approve_waiting_call();
    assert_eq!(called_number(&bay, &["number"]), 2);
}

#[test]
fn a_call_that_was_queued_before_approval_was_demanded_does_not_run() {
    let bay = Bay::with(&["rogue"], "[plugin.rogue]\nconcurrency = 1\ntimeout = '1h'");
    let mut client = bay.client();
    let running = client.begin("sleep", json!({ "ms": FOR_GOOD }));
    let queued = client.send_call("calls", json!({}));
    client.tools();
    bay.settings("[plugin.rogue]\nconcurrency = 1\ntimeout = '1h'\napprove = ['calls']");
    status_when(&mut client, "rogue", |status| status["needs_approval"] == json!(["calls"]));
    client.cancel(running);
    assert_has(text_of(&client.reply(queued)["result"]), "That was set after this call began");
}

#[test]
fn a_call_that_waits_ends_with_its_plugin_and_does_not_run_once_it_is_hidden() {
    let waits = "[server]\napproval_wait = '1h'\n[plugin.parity]\napprove = ['count', 'put']";
    let bay = Bay::with(&["parity"], waits);
    let mut client = bay.client();
    let held = client.send_call("count", json!({}));
    let id = bay.waiting_call();
    bay.settings(&format!("{waits}\nhide = ['count']"));
    bay.run(&["approve", &id]).ok();
    assert_has(text_of(&client.reply(held)["result"]), "is no longer offered");

    let held = client.send_call("put", json!({ "key": "k", "value": "v" }));
    bay.waiting_call();
    bay.remove("parity");
    assert_has(text_of(&client.reply(held)["result"]), "it was removed");
}

#[test]
fn each_caller_has_room_for_only_so_many_and_so_much() {
    let bay = Bay::with(&["echo"], &format!("[server]\n{IMPATIENT}\n{TWO_TOKENS}\n[plugin.echo]\napprove = 'all'"))
        .two_tokens();
    let server = bay.http(&[]);
    let (mut ada, mut bob) = server.two_callers();
    assert_has(ada.failure("echo", json!({ "text": "x".repeat(300_000) })), "more than a person can check");
    for number in 0..32 {
        assert_has(ada.failure("echo", json!({ "text": number.to_string() })), STILL_WAITS);
    }
    assert_has(ada.failure("echo", json!({ "text": "one more" })), "one caller may have 32");
    assert_has(ada.failure("echo", json!({ "text": "0" })), STILL_WAITS);
    assert_has(bob.failure("echo", json!({ "text": "a\u{202e}\n0123  local calls" })), STILL_WAITS);
    assert_eq!(bay.approvals().len(), 33);
    bay.run(&["deny", bay.approvals()[0]["id"].as_str().unwrap()]).ok();
    assert_has(ada.failure("echo", json!({ "text": "one more" })), STILL_WAITS);
    assert_has(bay.run(&["approvals"]).ok(), r#"|   "text": "a\u202e\n0123  local calls""#);
}

#[test]
fn a_name_that_guards_nothing_holds_an_update_back_and_stops_a_grant() {
    let bay = Bay::with(&[], "[plugin.plain]\napprove = ['number']");
    bay.write("plain.wasm", constant("number", 1));
    bay.run(&["install", "./plain.wasm"]).ok();
    bay.write("plain.wasm", constant("numbers", 2));
    assert_has(bay.run(&["install", "./plain.wasm"]).ok(), "held back");
    assert_has(bay.run(&["grant", "plain", "--yes"]).failed(), "`approve` names \"number\"");
    bay.settings("[plugin.plain]\napprove = 'write'");
    assert_has(bay.run(&["list"]).failed(), r#"is not "writes", "all", or a list"#);
}

#[test]
fn nothing_runs_while_the_store_is_away() {
    let database = Postgres::start();
    let bay = database
        .serves(Bay::with(&["echo"], &format!("[server]\n{}\n[plugin.echo]\napprove = 'all'", database.trust())));
    let mut client = bay.client();
    database.stop();
    assert_has(
        client.error("tools/call", json!({ "name": "echo", "arguments": { "text": "a" } })),
        "the store is unavailable",
    );
    database.resume();
}

#[test]
fn a_remote_server_and_an_api_are_sent_nothing_until_the_call_is_approved() {
    let (server, api) = (Mock::new(|request| as_modern_server(request, "hello")), Mock::saying("{}"));
    let bay = Bay::empty();
    let of_api = format!("[plugin.shop]\nnet = ['{}']\napprove = 'writes'\n[server]\n{IMPATIENT}", api.origin);
    bay.put_remote(&format!("{}/mcp", server.origin), &format!("approve = 'all'\n{of_api}"));
    let operation = |id: &str| json!({ "operationId": id, "responses": { "200": { "description": "Done" } } });
    let paths = json!({ "/order": { "get": operation("look"), "delete": operation("cancel") } });
    let info = json!({ "title": "Shop", "version": "1" });
    let document = json!({ "openapi": "3.1.0", "info": info, "servers": [{ "url": api.origin }], "paths": paths });
    bay.write("plugins/shop.openapi.json", document.to_string());
    let mut client = bay.client();
    let remote = eventually("its tool", || client.tools().into_iter().find(|tool| tool != "look" && tool != "cancel"));
    client.text("look", json!({}));
    for (tool, sent) in [(remote.as_str(), (0, 1)), ("cancel", (1, 1))] {
        assert_has(client.failure(tool, json!({})), STILL_WAITS);
        assert_eq!((calls_seen_by(&server), api.seen().len()), sent);
        bay.approve_waiting_call();
        client.text(tool, json!({}));
    }
    assert_eq!((calls_seen_by(&server), api.seen().len()), (1, 2));
}

#[cfg(target_os = "linux")]
#[test]
fn a_process_is_held_too_and_the_command_says_what_it_waits_for() {
    let bay = Bay::with_puppet("approve = ['run']\n[server]\napproval_wait = '1h'");
    let mut call =
        bay.spawn(bay.command(&["call", "run", &code("6 * 7").to_string()]).stdout(std::process::Stdio::piped()));
    let id = call.logged("`toolbay approvals` shows it as ");
    bay.run(&["approve", &id]).ok();
    assert_eq!(std::io::read_to_string(call.child.stdout.take().unwrap()).unwrap(), "42\n");
}

#[test]
fn a_denial_is_told_at_the_next_try_and_takes_back_an_approval_that_is_not_used() {
    let bay = Bay::with(&["parity"], &format!("[server]\n{IMPATIENT}\n[plugin.parity]\napprove = ['count']"));
    let call = || bay.run(&["call", "count"]).failed();
    call();
    bay.run(&["deny", &bay.waiting_call()]).ok();
    assert_has(call(), "This call was denied");
    call();
    let id = bay.waiting_call();
    bay.run(&["approve", &id]).ok();
    assert_has(bay.run(&["approvals"]).ok(), &format!("takes one back.\n{id}  local calls \"count\""));
    bay.run(&["deny", &id]).ok();
    assert_lacks(bay.run(&["approvals"]).ok(), &id);
    assert_has(call(), STILL_WAITS);
}

#[test]
fn nested_arguments_neither_swell_when_they_are_shown_nor_crowd_the_console() {
    let bay = Bay::with(&["rogue"], &format!("[server]\n{IMPATIENT}\n[plugin.rogue]\napprove = 'all'"));
    let mut client = bay.client();
    let nested = (0..9).fold(json!(vec![0; 70_000]), |inner, _| json!([inner]));
    for number in 0..6 {
        assert_has(client.failure("promise", json!({ "value": [number, nested] })), STILL_WAITS);
    }
    assert!(bay.run(&["approvals"]).ok().len() < 6 * 150_000);
    let state = bay.console().get("state");
    assert_eq!(state["approvals"].as_array().unwrap().len(), 2);
    assert_has(&state["approvals_problem"], "4 more wait");
}

#[test]
fn a_mistyped_table_that_only_demands_approval_is_pointed_out() {
    let bay = Bay::with(&["echo"], "[plugin.eco]\napprove = 'all'");
    assert_has(&bay.status("eco")["problem"], "echo is unguarded");
}
