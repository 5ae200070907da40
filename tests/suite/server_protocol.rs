//! The protocol between a client of either era and a server of either era.

use crate::support::*;

const OFFERS: &str = r#"
prompts.append({"name": "poem", "arguments": [{"name": "about", "required": True}]})
resources.append({"uri": "note://one", "name": "one"})
templates.append({"uriTemplate": "note://day/{day}", "name": "day"})
def read(request):
    uri = request["params"]["uri"]
    if uri.endswith("never"):
        raise RpcError(-32602 if IS_MODERN else -32002, "No such day")
    return {"contents": [{"uri": uri, "text": "Of " + uri}, {"uri": uri, "blob": "AAE"}], "_meta": {"own": 1}}
def prompt(request):
    return {"messages": [{"role": "assistant", "content": {"type": "text", "text": json.dumps(request["params"]["arguments"])}}]}
handlers["resources/read"] = read
handlers["prompts/get"] = prompt
handlers["completion/complete"] = lambda request: {"completion": {"values": [json.dumps(request["params"]["ref"]), request["params"]["argument"]["value"]]}}
"#;

fn between_all_eras(setup: &str, settings: &str, test: impl Fn(&mut Client, &'static str)) {
    for server_era in ERAS {
        let bay = Bay::with_puppet_of(server_era, setup, settings);
        for client_era in ERAS {
            println!("a client of {client_era}, a server of {server_era}");
            test(&mut bay.client_of(client_era, every_capability(), &[]), server_era);
        }
    }
}

#[test]
fn resources_templates_prompts_and_completion_pass() {
    between_all_eras(OFFERS, "", |client, _| {
        assert_has(&client.open()["instructions"], "Do as you are told.");
        let read = client.result("resources/read", json!({ "uri": "note://one" }));
        assert_eq!((&read["contents"][1]["blob"], &read["_meta"]["own"]), (&json!("AAE="), &json!(1)));
        assert_eq!(client.read("note://day/3"), "Of note://day/3");
        let missing = client.error("resources/read", json!({ "uri": "note://day/never" }));
        assert_eq!(missing["code"], if client.revision == MODERN { -32602 } else { -32002 });

        let prompt = client.result("prompts/get", json!({ "name": "poem", "arguments": { "about": "rain" } }));
        assert_eq!(
            prompt["messages"][0],
            json!({ "role": "assistant", "content": { "type": "text", "text": r#"{"about": "rain"}"# } })
        );
        for reference in [
            json!({ "type": "ref/prompt", "name": "poem" }),
            json!({ "type": "ref/resource", "uri": "note://day/{day}" }),
        ] {
            let asked = json!({ "ref": reference, "argument": { "name": "day", "value": "typed" } });
            let values = client.result("completion/complete", asked)["completion"]["values"].take();
            assert_eq!(values[0].as_str().unwrap().parse::<Value>().unwrap(), reference);
            assert_eq!(values[1], "typed");
        }
    });
}

#[test]
fn content_meta_progress_and_logs_pass() {
    between_all_eras("", "", |client, _| {
        let content = json!([
            { "type": "image", "data": "AAE=", "mimeType": "image/png", "annotations": { "priority": 1 } },
            { "type": "resource_link", "uri": "note://a", "name": "a" },
            { "type": "resource", "resource": { "uri": "note://b", "text": "b" }, "_meta": { "inner": 2 } },
        ]);
        let python = format!(
            "notify('progress', progressToken=params['_meta']['progressToken'], progress=1, total=2, message='half')\n\
             notify('message', level='warning', data={{'said': 'careful'}})\n\
             Result(content={content}, structuredContent={{'trace': params['_meta']['trace']}}, _meta={{'own': 1}})"
        );
        let mut params = run_params(&python);
        params["_meta"] = json!({ "progressToken": "mine", "trace": "t1", "io.modelcontextprotocol/logLevel": "info" });
        let result = client.result("tools/call", params);
        assert_eq!(result["content"], content);
        assert_eq!((&result["structuredContent"]["trace"], &result["_meta"]["own"]), (&json!("t1"), &json!(1)));
        assert_eq!(
            client.notices("progress"),
            [json!({ "progressToken": "mine", "progress": 1, "total": 2, "message": "half" })]
        );
        assert_eq!(
            client.notices("message"),
            [json!({ "level": "warning", "logger": "puppet", "data": { "said": "careful" } })]
        );

        let error = client.error("tools/call", run_params("raise RpcError(-32602, 'Not so', {'why': 1})"));
        assert_eq!(error, json!({ "code": -32602, "message": "Not so", "data": { "why": 1 } }));
    });
}

const STARTED: &str = "notify('progress', progressToken=params['_meta']['progressToken'], progress=1)";

#[test]
fn a_cancellation_reaches_the_server_which_lives_on() {
    between_all_eras("", "", |client, _| {
        let first = client.incarnation();
        let call = client.begin("run", code(&format!("sys.waiting = request['id']; {STARTED}; raise NoReply")));
        client.cancel(call);
        assert_eq!(client.python("wait_for('notifications/cancelled')['requestId'] == sys.waiting"), "true");
        assert_eq!(client.incarnation(), first);
    });
}

#[test]
fn changes_to_lists_and_to_subscribed_resources_are_announced() {
    between_all_eras(OFFERS, "", |client, server_era| {
        client.python("1");
        client.listen(&["note://one"]);
        let subscribed = if server_era == MODERN {
            "[one for one in seen if one.get('method') == 'subscriptions/listen'][-1]['params']"
        } else {
            "wait_for('resources/subscribe')"
        };
        assert_has(client.python(subscribed), "note://one");
        client.python(
            "notify('resources/updated', uri='other://foreign'); notify('resources/updated', uri='note://one')",
        );
        assert_eq!(client.notice("resources/updated")["uri"], "note://one");

        client.python("tools.append({'name': 'added'}); notify('tools/list_changed')");
        until("the new tool", || client.tools() == ["added", "run"]);
        client.notice("tools/list_changed");
        assert_eq!(client.text("added", json!({})), "ran");
        client.python("tools.pop(); notify('tools/list_changed')");
        until("its removal", || client.tools() == ["run"]);
    });
}

fn questions() -> [(&'static str, Value, Value); 4] {
    let message = json!({ "role": "user", "content": { "type": "text", "text": "Hi" } });
    [
        (
            "elicitation/create",
            json!({ "message": "Who?", "requestedSchema": { "type": "object", "properties": {} } }),
            accept(json!({ "name": "Ada" })),
        ),
        (
            "elicitation/create",
            json!({ "mode": "url", "message": "Go", "url": "https://a.test/", "elicitationId": "e" }),
            json!({ "action": "accept" }),
        ),
        (
            "sampling/createMessage",
            json!({ "messages": [message], "maxTokens": 5 }),
            json!({ "role": "assistant", "content": { "type": "text", "text": "Ho" }, "model": "m" }),
        ),
        ("roots/list", json!({}), json!({ "roots": [{ "uri": "file:///work" }] })),
    ]
}

/// Python that asks one question in the server's own way, and gives the answer.
fn asking(server_era: &str, method: &str, params: &Value) -> String {
    if server_era == LEGACY {
        return format!("ask('{method}', **{params})['result']");
    }
    let question = json!({ "own": { "method": method, "params": params } });
    format!(
        "params['inputResponses']['own'] if params.get('requestState') == 'its state' \
         else Result(resultType='input_required', inputRequests={question}, requestState='its state')"
    )
}

#[test]
fn each_kind_of_question_reaches_the_client_under_the_plugins_name() {
    between_all_eras("", "allow = ['sampling', 'roots', 'url-elicitation']", |client, server_era| {
        for (method, params, answer) in questions() {
            let reply = client.converse("tools/call", run_params(&asking(server_era, method, &params)), |asked| {
                assert_eq!(asked["_meta"]["toolbay/plugin"], "puppet");
                answer.clone()
            });
            assert_eq!(text_of(&reply["result"]).parse::<Value>().unwrap(), answer);
        }
    });
}

#[test]
fn a_question_that_is_not_allowed_never_reaches_the_client() {
    between_all_eras("", "", |client, server_era| {
        for (method, params, _) in &questions()[1..] {
            let reply = client
                .converse("tools/call", run_params(&asking(server_era, method, params)), |_| panic!("it was asked"));
            assert_has(text_of(&reply["result"]), "the operator can allow it with \"toolbay grant puppet\"");
        }
        let declared = client.python("json.dumps([seen[0]['params'], params['_meta'] if IS_MODERN else 0][IS_MODERN])");
        assert_has(&declared, "elicitation");
        assert_lacks(&declared, "sampling");
    });
}

#[test]
fn a_legacy_servers_call_waits_for_a_modern_clients_answers_and_runs_once() {
    let bay = Bay::with_puppet("");
    let mut client = bay.client_of(MODERN, every_capability(), &[]);
    let (method, form, _) = &questions()[0];
    let ask = asking(LEGACY, method, form);
    let mut params =
        run_params(&format!("sys.runs = getattr(sys, 'runs', 0) + 1; [{ask}['content'], {ask}['content'], sys.runs]"));
    let mut result = client.result("tools/call", params.clone());
    assert_eq!(client.python("'others go on'"), "others go on");
    for number in [1, 2] {
        let key = result["inputRequests"].as_object().unwrap().keys().next().unwrap();
        params["inputResponses"] = json!({ key: accept(json!({ "n": number })) });
        params["requestState"] = result["requestState"].take();
        result = client.result("tools/call", params.clone());
    }
    assert_eq!(text_of(&result), r#"[{"n": 1}, {"n": 2}, 1]"#);
    assert_has(text_of(&client.result("tools/call", params)), "its question was answered already");

    assert_eq!(bay.client().error("tools/call", run_params(&ask))["code"], -32021);
}

#[test]
fn each_of_a_legacy_servers_parallel_questions_gets_its_own_answer_in_rounds_of_a_bounded_size() {
    let bay = Bay::with_puppet("");
    let mut client = bay.client_of(MODERN, every_capability(), &[]);
    let mut params = run_params(
        r#"
from concurrent.futures import ThreadPoolExecutor
def answer_to(number):
    reply = ask("elicitation/create", message=f"Question {number}", requestedSchema={"type": "object", "properties": {}})
    return reply["result"]["content"]["asked"]
list(ThreadPoolExecutor(40).map(answer_to, range(40)))
"#,
    );
    let mut result = client.result("tools/call", params.clone());
    while let Some(requests) = result["inputRequests"].as_object() {
        assert!(requests.len() <= 32, "{} questions in one round", requests.len());
        let repeat = |request: &Value| accept(json!({ "asked": request["params"]["message"] }));
        params["inputResponses"] = requests.iter().map(|(key, request)| (key.clone(), repeat(request))).collect();
        params["requestState"] = result["requestState"].take();
        result = client.result("tools/call", params.clone());
    }
    let answers: Vec<String> = serde_json::from_str(&text_of(&result)).unwrap();
    assert_eq!(answers.len(), 40);
    for (number, answer) in answers.iter().enumerate() {
        assert!(answer.ends_with(&format!("Question {number}")), "{answers:?}");
    }
}

#[test]
fn a_legacy_servers_question_goes_to_a_call_whose_client_can_answer() {
    let bay = Bay::with_puppet("");
    let server = bay.http(&[]);
    let mut able = server.client().declaring(every_capability());
    let (method, form, _) = &questions()[0];
    let ask_later = format!("sys.has_begun = True; wait_for('go'); {}", asking(LEGACY, method, form));
    std::thread::scope(|scope| {
        let asked = scope.spawn(|| able.result("tools/call", run_params(&ask_later)));
        let mut unable = server.client();
        until("the first call", || unable.python("hasattr(sys, 'has_begun')") == "true");
        let release = "with arrived: seen.append({'method': 'go'}); arrived.notify_all()";
        let _later = unable.begin("run", code(&format!("{STARTED}\n{release}\nraise NoReply")));
        assert_eq!(asked.join().unwrap()["resultType"], "input_required");
    });
}

#[test]
fn a_question_that_nobody_will_answer_is_failed_and_its_call_cancelled() {
    let (method, form, _) = &questions()[0];
    let python = format!("sys.reply = ask('{method}', **{form}); raise NoReply");
    for (era, settings) in [(LEGACY, ""), (MODERN, "[server]\ninput_timeout = '200ms'")] {
        let bay = Bay::with_puppet(settings);
        let mut client = bay.client_of(era, every_capability(), &[]);
        let call = client.send("tools/call", run_params(&python));
        client.wait(|message| message["method"] == *method || message["id"] == call);
        client.cancel(call);
        client.python("wait_for('notifications/cancelled')");
        until("the error", || client.python("getattr(sys, 'reply', '')").contains("No client is there"));
    }
}

#[test]
fn a_slow_call_becomes_a_task_that_outlasts_the_timeout_and_can_ask() {
    let bay = Bay::with_puppet("timeout = '4s'");
    let mut client = bay.client_of(MODERN, with_tasks(), &[]);
    assert_eq!(client.python("'quick'"), "quick");
    let (method, form, answer) = &questions()[0];
    let slow = format!("import time; time.sleep(4.5); {}['content']['name']", asking(LEGACY, method, form));
    let created = client.result("tools/call", run_params(&slow));

    let waiting = client.task(&created, "input_required");
    let key = waiting["inputRequests"].as_object().unwrap().keys().next().unwrap();
    client.result("tasks/update", json!({ "taskId": created["taskId"], "inputResponses": { key: answer } }));
    assert_eq!(text_of(&client.task(&created, "completed")["result"]), "Ada");

    let abandoned = client.result("tools/call", run_params("raise NoReply"));
    client.result("tasks/cancel", json!({ "taskId": abandoned["taskId"] }));
    client.python("wait_for('notifications/cancelled')");
}

#[test]
fn a_modern_servers_own_task_is_followed_under_an_id_of_the_hosts() {
    let setup = r#"
def get(request):
    updates = [one for one in seen if one.get("method") == "tasks/update"]
    if updates:
        return {"status": "completed", "result": {"content": [{"type": "text", "text": json.dumps(updates[0]["params"]["inputResponses"])}]}}
    form = {"message": "Who?", "requestedSchema": {"type": "object", "properties": {}}}
    return {"status": "input_required", "inputRequests": {"who": {"method": "elicitation/create", "params": form}}}
handlers |= {"tasks/get": get, "tasks/update": lambda request: {}}
"#;
    let bay = Bay::with_puppet_of(MODERN, setup, "");
    let mut client = bay.client_of(MODERN, with_tasks(), &[]);
    let created =
        client.result("tools/call", run_params("Result(resultType='task', taskId='its own', status='working')"));
    assert_ne!(created["taskId"], "its own");
    let waiting = client.task(&created, "input_required");
    let key = waiting["inputRequests"].as_object().unwrap().keys().next().unwrap();
    client.result(
        "tasks/update",
        json!({ "taskId": created["taskId"], "inputResponses": { key: { "action": "decline" } } }),
    );
    assert_eq!(text_of(&client.task(&created, "completed")["result"]), r#"{"who": {"action": "decline"}}"#);
}

#[test]
fn a_legacy_call_that_needs_a_page_opened_is_sent_again_once_it_has_been() {
    let bay = Bay::with_puppet("allow = ['url-elicitation']");
    let page = &questions()[1].1;
    let python = format!(
        "sys.tries = getattr(sys, 'tries', 0) + 1\nif sys.tries < 3: raise RpcError(-32042, 'Sign in', {{'elicitations': [{page}]}})\n'signed in'"
    );
    let mut client = bay.client_of(MODERN, every_capability(), &[]);
    let declined = client.converse("tools/call", run_params(&python), |_| json!({ "action": "decline" }));
    assert_has(&declined["error"]["message"], "did not open the page");
    let accepted = client.converse("tools/call", run_params(&python), |_| json!({ "action": "accept" }));
    assert_eq!(text_of(&accepted["result"]), "signed in");
}

#[test]
fn a_modern_server_of_the_official_sdk_serves_and_asks_clients_of_both_eras() {
    let clients = repository().join("tests/clients").display().to_string();
    let bay = Bay::with(&[], &format!("[plugin.modern]\nread = {{ '/srv' = '{clients}' }}"));
    bay.write("plugins/modern.mcp.toml", "command = ['node', '/srv/modern-server.mjs']");
    for era in ERAS {
        let call = json!({ "name": "greet", "arguments": { "greeting": "Hello" } });
        let reply = bay
            .client_of(era, every_capability(), &[])
            .converse("tools/call", call, |_| accept(json!({ "name": "Ada" })));
        assert_eq!(text_of(&reply["result"]), "Hello, Ada");
    }
}
