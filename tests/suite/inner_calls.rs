//! Calls that a plugin makes. Each is its caller's own. `scripts.rs` has those of the plugin `code`.

use crate::support::*;

const TO_ALL: &str = "[plugin.relay]\ncalls = ['*']";

fn relayed(tool: &str, arguments: Value) -> Value {
    json!({ "tool": tool, "arguments": arguments })
}

fn echo() -> Value {
    relayed("echo", json!({ "text": "hi" }))
}

#[test]
fn each_sdk_calls_only_what_is_granted_and_hears_of_a_revoke() {
    for name in ["relay", "packages-python"] {
        let bay = Bay::with(&[name, "parity"], "");
        let mut client = bay.client();
        assert_eq!(client.failure("relay", echo()).matches(&format!("toolbay grant {name}")).count(), 1);
        assert_eq!(client.call("find", json!({ "words": "" }))["content"][0]["text"], "");

        bay.settings(&format!("[plugin.{name}]\ncalls = ['parity.echo', 'parity.refuse']"));
        let mut client = bay.client();
        assert_eq!(client.text("relay", echo()), "hi");
        assert_eq!(client.text("find", json!({ "words": "" })), "echo refuse");
        assert_has(client.failure("relay", relayed("refuse", json!({}))), "refuse failed: not today");
        assert_has(client.failure("relay", relayed("count", json!({}))), "--calls parity.count");
        assert_has(client.failure("relay", relayed("echo", json!({ "text": 1 }))), "text");
        let each: Vec<_> = (0..40).map(|number| json!({ "text": number.to_string() })).collect();
        let in_order = (0..40).map(|number| number.to_string()).collect::<Vec<_>>().join(" ");
        assert_eq!(client.text("relay_all", json!({ "tool": "echo", "each": each })), in_order);

        bay.run(&["grant", name, "--revoke"]).ok();
        until("the revoke to hold", || client.call("relay", echo())["isError"] == true);
    }
}

#[test]
fn an_inner_call_has_its_callers_name_store_and_scopes() {
    let tokens = TWO_TOKENS.replace("from_env = 'ADA'", "from_env = 'ADA'\nscopes = ['write']");
    let guard = "[plugin.parity]\ntool_scopes = { put = ['write'] }";
    let bay = Bay::with(&["relay", "parity"], &format!("{tokens}\n{TO_ALL}\n{guard}")).two_tokens();
    let server = bay.http(&[]);
    let (mut ada, mut bob) = server.two_callers();
    let put = relayed("put", json!({ "key": "k", "value": "of ada" }));
    assert_has(ada.text("relay", relayed("whoami", json!({}))), "token:ada");
    assert_eq!(ada.text("relay", put.clone()), "stored");
    assert_eq!(ada.text("get", json!({ "key": "k" })), "of ada");

    assert_has(bob.failure("relay", put), "write");
    assert_eq!(bob.text("relay", relayed("get", json!({ "key": "k" }))), "missing");
    let finds_put =
        |client: &mut Remote| client.text("find", json!({ "words": "" })).split(' ').any(|name| name == "put");
    assert_eq!([finds_put(&mut ada), finds_put(&mut bob)], [true, false]);
}

#[test]
fn what_is_hidden_or_narrowed_away_can_be_neither_found_nor_called() {
    let bay = Bay::with(&["relay", "parity"], &format!("{TO_ALL}\n[plugin.parity]\nhide = ['count']"));
    let server = bay.http(&[]);
    let mut by_query = Remote::new(&format!("http://{}/mcp?tools=relay,find,echo,count", server.address()));
    let mut by_flag = bay.client_of(MODERN, json!({}), &["--tools", "relay,find,echo,count"]);
    for client in [&mut by_query as &mut dyn Mcp, &mut by_flag] {
        assert_eq!(client.text("relay", echo()), "hi");
        assert_eq!(client.text("find", json!({ "words": "" })), "echo find relay");
        for tool in ["count", "whoami"] {
            assert_has(client.failure("relay", relayed(tool, json!({}))), "Unknown tool");
            assert_has(client.failure("relay", relayed("relay", relayed(tool, json!({})))), "Unknown tool");
        }
    }
}

#[test]
fn an_inner_call_waits_for_approval_and_counts_towards_the_rate() {
    let guards = "[server]\napproval_wait = '1h'\n[plugin.parity]\napprove = ['count']\nrate = '3/1h'";
    let bay = Bay::with(&["relay", "parity"], &format!("{guards}\n{TO_ALL}\ntimeout = '3m'"));
    let mut client = bay.client();
    let denied = client.send_call("relay", relayed("count", json!({})));
    bay.run(&["deny", &bay.waiting_call()]).ok();
    assert_has(text_of(&client.reply(denied)["result"]), "This call was denied");
    let approved = client.send_call("relay", relayed("count", json!({})));
    bay.approve_waiting_call();
    assert_eq!(text_of(&client.reply(approved)["result"]), "1");

    assert_eq!(client.text("relay", echo()), "hi");
    assert_has(client.failure("relay", echo()), "`rate`");
    assert_has(client.failure("echo", json!({ "text": "hi" })), "`rate`");
}

/// `parity` has one turn, so it answers again only once the inner call has given that up.
const ONE_TURN: &str = "[plugin.parity]\nconcurrency = 1\ntimeout = '1h'";

#[test]
fn an_inner_call_ends_when_the_call_that_made_it_is_out_of_time() {
    let bay = Bay::with(&["relay", "parity"], &format!("{ONE_TURN}\n{TO_ALL}\ntimeout = '1s'"));
    let mut client = bay.client();
    assert_has(client.failure("relay", relayed("nap", json!({ "ms": 3_000_000 }))), "`timeout`");
    assert_eq!(client.text("echo", json!({ "text": "free" })), "free");
}

#[test]
fn running_and_waiting_inner_calls_end_when_the_call_that_made_them_is_cancelled() {
    let api = GatedApi::start();
    let bay = Bay::with(&["relay", "parity"], &format!("{ONE_TURN}\n{}\n{TO_ALL}\ntimeout = '1h'", api.net()));
    let mut client = bay.client();
    // They are all alike, as any of them may get the turn.
    let held = vec![json!({ "url": api.url("/hold") }); 12];
    let cancelled = client.send_call("relay_all", json!({ "tool": "download", "each": held }));
    api.wait_until_holding(1);
    client.cancel(cancelled);
    assert_eq!(client.text("download", json!({ "url": api.url("/free") })), "200 /free");
}

#[test]
fn an_inner_call_is_recorded_under_its_parent() {
    let bay = Bay::with(&["relay", "parity"], &format!("[server]\naudit_log = '../audit'\n{TO_ALL}"));
    let mut client = bay.client();
    client.text("relay", relayed("relay", echo()));
    client.finish();
    let calls = bay.records("call");
    let child_of = |parent: &Value| calls.iter().find(|call| call["parent"] == *parent).unwrap();
    let outer = child_of(&Value::Null);
    let middle = child_of(&outer["id"]);
    let inner = child_of(&middle["id"]);
    assert_eq!([&outer["tool"], &middle["tool"], &inner["tool"]], ["relay", "relay", "echo"]);
    assert_eq!(inner["caller"], outer["caller"]);

    let audited: Vec<Value> = bay.read("audit").lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(
        audited.iter().map(|line| &line["parent"]).collect::<Vec<_>>(),
        [&middle["id"], &outer["id"], &Value::Null]
    );
}

#[test]
fn depth_and_count_are_bounded_and_one_slot_is_enough_for_any_depth() {
    let bay = Bay::with(&["relay"], &format!("[server]\ncalls = 1\n{TO_ALL}\nconcurrency = 1\ninner_calls = 20"));
    let mut client = bay.client();
    assert_eq!(client.text("descend", json!({ "depth": 4, "width": 1 })), "5");
    assert_has(client.failure("descend", json!({ "depth": 5, "width": 1 })), "only 4 deep");
    assert_eq!(client.text("descend", json!({ "depth": 2, "width": 4 })), "21");
    // No single call here makes more than five.
    assert_has(client.failure("descend", json!({ "depth": 2, "width": 5 })), "`inner_calls`");
}

#[test]
fn grant_warns_on_whichever_step_joins_private_data_to_the_network() {
    let steps: [&[&str]; 3] = [
        &["grant", "relay", "--yes"],
        &["grant", "docs", "--yes", "--folder", "/docs=private"],
        &["grant", "web", "--yes", "--option", "site=https://example.com"],
    ];
    for first in 0..steps.len() {
        let bay = Bay::with(&["relay", "docs", "web"], "");
        bay.write("private/plan.md", "The plan");
        let warns = |step: usize| {
            let finished = bay.run(steps[(first + step) % steps.len()]);
            let said = format!("{}{}", finished.err, finished.out);
            finished.ok();
            said.contains("relay joins private data (docs) to the network (web)")
        };
        assert_eq!([0, 1, 2].map(warns), [false, false, true]);
    }
}

#[test]
fn grant_tells_a_part_from_the_whole_and_points_out_a_rule_that_does_nothing() {
    let bay = Bay::with(&["relay", "echo"], "");
    let grant = |rule| bay.run(&["grant", "relay", "--yes", "--calls", rule]).ok();
    assert_lacks(grant("echo.fill"), "Warning");
    for (mistyped, meant) in [("eco", "echo"), ("echo.fil", "echo.fill")] {
        let said = grant(mistyped);
        assert_has(&said, "(granted in part)");
        assert_has(
            &said,
            &format!("{mistyped:?} in `calls` names no plugin or tool in the folder; the nearest is {meant:?}"),
        );
    }
    assert_has(grant("*"), "\"echo.fill\" is within a wider entry");
    assert_has(grant("echo"), "(granted already)");
}

#[test]
fn the_console_allows_a_denied_tool_though_a_granted_rule_looks_wider() {
    for (plugin, granted) in [("a", "a.echo.loudly"), ("a.v2", "a")] {
        let bay = Bay::with(&["relay"], &format!("[plugin.relay]\ncalls = ['{granted}']"));
        bay.put("a", &constant("other", 1));
        bay.put(plugin, &guest("echo"));
        let console = bay.console();
        let call = || bay.run(&["call", "relay", &echo().to_string()]);
        call().failed();
        let denied = bay.records("call").pop().unwrap();
        let allow = json!({ "plugin": "relay", "digest": denied["digest"], "remedy": denied["denials"][0]["remedy"] });
        let proposal = console.post("allow", allow.clone());
        assert_has(&console.post("commit", json!({ "token": proposal["token"] }))["message"], "Wrote");
        assert_has(call().ok(), "hi");
        assert_has(&console.post("allow", allow)["error"], "already");
        assert_lacks(bay.run(&["grant", "relay", "--yes"]).ok(), "within a wider");
    }
}
