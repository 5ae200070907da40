//! The plugin `code`, which runs a model's scripts.

use crate::support::*;

const TO_ALL: &str = "[plugin.code]\ncalls = ['*']";

fn script(text: &str) -> Value {
    json!({ "script": text })
}

#[test]
fn a_script_chains_tools_and_gives_only_what_it_returns() {
    let bay = Bay::with(&["code", "parity"], TO_ALL);
    let mut client = bay.client();
    let chained = "const { result } = await tools.squares({ limit: 50 });
        const orders = await Promise.all(result.map((count) => tools.order({ line: { count } })));
        return orders.map((order) => order.total).filter((total) => total > 70);";
    assert_eq!(client.text("run_script", script(chained)), "[75,108,147]");
    let many = "const texts = await Promise.all(Array.from({ length: 600 }, (_, n) => tools.echo({ text: `${n}` })));
        return texts.every((text, n) => text === `${n}`);";
    assert_eq!(client.text("run_script", script(many)), "true");

    let signatures = client.text("find_tools", json!({ "query": "order", "limit": 1 }));
    for part in ["Prices an order", "order(", "count: number", "\"small\" | \"large\"", "total: number"] {
        assert_has(&signatures, part);
    }
}

#[test]
fn an_error_gives_the_scripts_line() {
    let bay = Bay::with(&["code", "parity"], TO_ALL);
    let mut client = bay.client();
    for (last, cause) in [
        ("await tools.refuse({});", "not today"),
        ("await tools.absent({});", "Unknown tool"),
        ("null.member;", "TypeError"),
        ("let count: number = 1;", "SyntaxError"),
        ("throw new Error('mine');", "mine"),
    ] {
        for line_end in ["\n", "\r\n"] {
            let lines = ["const text = 'é';", "await tools.echo({ text });", last];
            let said = client.failure("run_script", script(&lines.join(line_end)));
            assert_has(&said, "on line 3");
            assert_has(&said, cause);
        }
    }
}

#[test]
fn a_script_has_a_new_sandbox_with_nothing_in_it_but_tools() {
    let site = Mock::saying("reached");
    let bay = Bay::with(&["code"], &format!("{TO_ALL}\ntimeout = '2s'"));
    let mut client = bay.client();
    let marking = "const before = globalThis.mark ?? 'none'; globalThis.mark = 'left'; return before;";
    assert_eq!([(); 2].map(|()| client.text("run_script", script(marking))), ["none", "none"]);
    client.failure("run_script", script(&format!("await fetch('{}');", site.origin)));
    assert!(site.seen().is_empty());
    assert_has(client.failure("run_script", script("for (;;) {}")), "`timeout`");
    client.failure("run_script", script("await new Promise(() => {});"));
    assert_eq!(client.text("run_script", script("return 'still here';")), "still here");
}

#[test]
fn a_script_is_never_run_twice_to_answer_a_question() {
    let asking = "const runs = await tools.count({}); return `${runs}: ${await tools.interview({})}`;";
    let call = json!({ "name": "run_script", "arguments": script(asking) });
    let answer = |_: &Value| accept(json!({ "name": "Ada", "confirm": true }));
    let bay = Bay::with(&["code", "parity"], TO_ALL);

    // This era can put a question while the script waits.
    let reply = bay.client_of(LEGACY, every_capability(), &[]).converse("tools/call", call.clone(), answer);
    assert_eq!(text_of(&reply["result"]), "1: ticket 1: Ada, sure");

    // This one answers only by sending the call again.
    let mut modern = bay.client_of(MODERN, every_capability(), &[]);
    let reply = modern.converse("tools/call", call, |question| panic!("it asked {question}"));
    assert_has(text_of(&reply["result"]), "call it directly");
    assert_eq!(modern.text("count", json!({})), "3");
}

#[test]
fn a_callers_approval_within_a_script_does_not_run_it_again() {
    let held = "[plugin.parity]\napprove = ['put']\napprover = 'caller'";
    let bay = Bay::with(&["code", "parity"], &format!("[server]\napproval_wait = '1ms'\n{TO_ALL}\n{held}"));
    let storing = "await tools.count({}); return await tools.put({ key: 'k', value: 'v' });";
    let call = json!({ "name": "run_script", "arguments": script(storing) });
    let yes = |_: &Value| accept(json!({ "approve": true }));

    let mut modern = bay.client_of(MODERN, every_capability(), &[]);
    assert_eq!(modern.converse("tools/call", call.clone(), yes)["result"]["isError"], true);
    assert_eq!(modern.text("get", json!({ "key": "k" })), "missing");
    let mut legacy = bay.client_of(LEGACY, every_capability(), &[]);
    assert_eq!(text_of(&legacy.converse("tools/call", call, yes)["result"]), "stored");
    assert_eq!(legacy.text("count", json!({})), "3");
}

#[test]
fn three_hundred_scripts_at_once_all_get_their_children() {
    let patient = "timeout = '3m'";
    let bay = Bay::with(
        &["code", "parity"],
        &format!("[server]\ncalls = 16\n{TO_ALL}\n{patient}\n[plugin.parity]\n{patient}"),
    );
    let mut client = bay.client();
    let nested = |number: usize| {
        let inner = format!("return await tools.echo({{ text: '{number}' }});");
        script(&format!("await tools.nap({{ ms: 5 }}); return await tools.run_script({});", script(&inner)))
    };
    let sent: Vec<_> = (0..300).map(|number| client.send_call("run_script", nested(number))).collect();
    for (number, id) in sent.into_iter().enumerate() {
        assert_eq!(text_of(&client.reply(id)["result"]), number.to_string());
    }
}

#[test]
fn no_inner_call_starts_once_a_revoke_is_saved() {
    let files = "[plugin.files]\nwrite = { '/files' = '../work' }";
    let bay = Bay::with(&["code", "files"], &format!("{TO_ALL}\ninner_calls = 1000000\n{files}"));
    bay.write("work/first", "");
    let made = || std::fs::read_dir(bay.path("work")).unwrap().count();
    let mut client = bay.client();
    let making = "for (let n = 0; ; n++) await tools.create_directory({ path: `${n}` });";
    let running = client.send_call("run_script", script(making));
    until("the script to start", || made() > 2);
    bay.settings(files);
    let when_saved = made();
    assert_has(client.reply(running), "lost a grant");
    // One call may have been running.
    assert!(made() <= when_saved + 1, "{when_saved}, and then {}", made());
}

#[test]
fn a_script_that_reads_a_file_and_writes_it_back_loses_none_of_it() {
    let bay = Bay::with(&["code", "files"], &format!("{TO_ALL}\n[plugin.files]\nwrite = {{ '/files' = '../work' }}"));
    bay.write("work/a", "");
    let mut client = bay.client();
    let copying = script("await tools.write_file({ path: 'a', content: await tools.read_text_file({ path: 'a' }) });");
    for (bytes, said) in [
        ("a line\n".repeat(200_000).into_bytes(), "too much for one result"),
        (b"caf\xe9\n".to_vec(), "would replace some of its bytes"),
        ("a true \u{fffd}\n".into(), "returned nothing"),
    ] {
        bay.write("work/a", &bytes);
        assert_has(text_of(&client.call("run_script", copying.clone())), said);
        assert!(std::fs::read(bay.path("work/a")).unwrap() == bytes, "{said}");
    }
}
