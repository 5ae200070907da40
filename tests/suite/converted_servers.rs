//! What a converted server does once it is served.

use crate::support::*;
use std::os::unix::fs::PermissionsExt;
use std::sync::LazyLock;

fn converted(flags: &[&str], start: &str) -> (Bay, String) {
    let packages = MockPackages::with_evaluator();
    let bay = packages.bay();
    let said = bay.convert(flags, start).ok();
    (bay, said)
}

/// The evaluator with a start that does nothing. It is converted once, for all tests.
fn plain(table: &str) -> Bay {
    static WASM: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let (bay, _) = converted(&[], "");
        std::fs::read(bay.path("plugins/evaluator.wasm")).unwrap()
    });
    let bay = Bay::empty();
    bay.put(EVALUATOR, &WASM);
    bay.grant_evaluator(table);
    bay
}

const EVERY_CONTENT: &str = r#"return { structuredContent: { n: 1.5, text: "🦀" }, _meta: { "a/b": 1 }, isError: true, content: [
    { type: "text", text: "Ünï 🦀", annotations: { audience: ["user"], priority: 0.5 } },
    { type: "image", data: "AP8=", mimeType: "image/png" },
    { type: "audio", data: "AQID", mimeType: "audio/wav" },
    { type: "resource_link", uri: "eval://a", name: "a", title: "A", size: 3 },
    { type: "resource", resource: { uri: "eval://b", blob: "AP8=" } },
    { type: "hologram", depth: 3 },
] }"#;

#[test]
fn it_answers_every_kind_of_request_as_its_process_does() {
    let packages = MockPackages::with_evaluator();
    let process = packages.bay();
    process.run(&["install", "npm:evaluator"]).ok();
    let component = plain("");
    let call =
        |code: &str| ("tools/call", json!({ "name": "run", "arguments": { "code": code }, "_meta": { "a/b": 1 } }));
    let completed =
        json!({ "ref": { "type": "ref/prompt", "name": "greet" }, "argument": { "name": "who", "value": "A" } });
    let requests = [
        ("tools/list", json!({})),
        ("prompts/list", json!({})),
        ("resources/list", json!({})),
        ("resources/templates/list", json!({})),
        ("resources/read", json!({ "uri": "eval://b" })),
        ("resources/read", json!({ "uri": "eval://item/7" })),
        ("resources/read", json!({ "uri": "eval://item/none" })),
        ("prompts/get", json!({ "name": "greet", "arguments": { "who": "Ada" } })),
        ("completion/complete", completed),
        call(EVERY_CONTENT),
        call("return params._meta"),
        call("throw Object.assign(new Error('Wrong.'), { code: -32602, data: { at: 1 } })"),
        call(
            "console.log('A banner.'); return [process.cwd(), process.env.HOME, here, new Error('Own.').stack.split('\\n')[0]]",
        ),
        call(
            "return [fs.readFileSync(new URL('../data/ü b.txt', here), 'utf8'), load('../data/late.cjs'), fs.readdirSync(new URL('../data', here))]",
        ),
        call("try { fs.writeFileSync(new URL('new', here), '') } catch ({ code }) { return code }"),
        call(
            "return [['b', 'B', '_c', 'é', 'a10', 'a9', 'e', 'Z', '1'].sort((a, b) => a.localeCompare(b)), (1234567.8915).toLocaleString()]",
        ),
        call(
            "return [new Date(1e12).toLocaleString(), ['a10', 'a9'].sort(new Intl.Collator('en', { numeric: true }).compare)]",
        ),
    ];
    for era in ERAS {
        let [mut native, mut ours] = [&process, &component].map(|bay| bay.client_of(era, json!({}), &[]));
        for (method, params) in &requests {
            assert_eq!(
                ours.request(method, params.clone()),
                native.request(method, params.clone()),
                "{method} {params}"
            );
        }
    }
}

#[test]
fn its_progress_logs_and_updates_reach_the_client() {
    let bay = plain("");
    let mut client = bay.client_of(LEGACY, json!({}), &[]);
    client.result("logging/setLevel", json!({ "level": "info" }));
    client.listen(&["eval://a"]);
    let code = "notify('progress', { progressToken: params._meta.progressToken, progress: 1, total: 2 });
        notify('message', { level: 'warning', data: { said: 'Careful.' } });
        notify('resources/updated', { uri: 'eval://a' });";
    let call = client.begin("run", json!({ "code": code }));
    client.reply(call);
    assert_eq!(client.notice("message")["data"], json!({ "said": "Careful." }));
    assert_eq!(client.notice("resources/updated")["uri"], "eval://a");
}

#[test]
fn no_two_instances_share_randomness_or_the_time() {
    // The profile of this name says that its UUIDs can be renamed.
    let packages = MockPackages::start();
    packages.publish_evaluator_as("tavily-mcp");
    let bay = packages.bay();
    let start = "kept.session = crypto.randomUUID(); Math.random(); Date.now(); performance.now();";
    assert_lacks(bay.run(&["install", "npm:tavily-mcp", "--sandbox", "wasm", "--", start]).ok(), "anew");
    let mut client = bay.client();
    let code = "await new Promise((resolve) => setTimeout(resolve, 5));
        return [kept.session, Math.random(), crypto.randomUUID(), crypto.randomBytes(8).toString('hex'), Date.now()].join(' ')";
    let before = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis();
    let [first, second] = [(); 2].map(|()| evaluate(&mut client, code));
    assert!(first.split(' ').zip(second.split(' ')).all(|(a, b)| a != b), "{first} and {second}");
    assert!(first.rsplit(' ').next().unwrap().parse::<u128>().unwrap() >= before);
}

#[test]
fn a_server_that_draws_randomness_as_it_starts_is_started_anew_with_nothing_of_the_build() {
    for draw in ["crypto.randomBytes(16).toString('hex')", "crypto.randomUUID().replaceAll('-', '')"] {
        let (bay, said) =
            converted(&[], &format!("if (!fs.existsSync('/tmp/id')) fs.writeFileSync('/tmp/id', {draw})"));
        assert_has(said, "draws random bytes");
        let mut client = bay.client();
        let [first, second] = [(); 2].map(|()| evaluate(&mut client, "return fs.readFileSync('/tmp/id', 'utf8')"));
        assert!(first.len() == 32 && first != second, "{first} and {second}");
    }
}

#[test]
fn what_it_reads_as_it_starts_follows_its_grants() {
    let start = "console.error('Starting.');
        kept.key = process.env.API_KEY; kept.level = process.env.LEVEL; kept.login = btoa(`me:${kept.key}`);
        fs.writeFileSync('/tmp/begun', 'once', { flag: 'wx' });
        kept.settings = fs.existsSync('/config/a') && fs.readFileSync('/config/a', 'utf8');";
    let (bay, _) = converted(&["--secret", "API_KEY"], start);
    let bay = bay.env("REAL", "the-real-key");
    let api = Mock::saying("ok");
    let call = |table: &str, code: &str| {
        bay.grant_evaluator(table);
        let called = bay.run(&["call", "run", &json!({ "code": code }).to_string()]);
        (called.err.contains("Starting."), called.ok().trim().to_owned())
    };
    let all = "return [kept.key, kept.level, kept.settings, process.env.LATER]";
    assert_eq!(call("env = { LATER = 'read' }", all), (false, r#"[null,null,false,"read"]"#.into()));
    assert_eq!(call("", "return fs.readFileSync('/tmp/begun', 'utf8')"), (false, "once".into()));
    assert_eq!(call("env = { LEVEL = 'high' }", all), (true, r#"[null,"high",false,null]"#.into()));
    let revealed = "secret = [{ reveal = 'API_KEY', from_env = 'REAL' }]";
    assert_eq!(call(revealed, all), (true, r#"["the-real-key",null,false,null]"#.into()));
    bay.write("config/other", "");
    assert_eq!(call("read = { '/config' = '../config' }", all), (false, "[null,null,false,null]".into()));
    bay.write("config/a", "set");
    assert_eq!(call("read = { '/config' = '../config' }", all), (true, r#"[null,null,"set",null]"#.into()));

    let origin = &api.origin;
    let secret =
        format!("{{ origin = '{origin}', header = 'Authorization', stand_in = 'API_KEY', from_env = 'REAL' }}");
    let code = format!(
        "for (const authorization of [`Bearer ${{kept.key}}`, `Basic ${{kept.login}}`]) await fetch('{origin}', {{ headers: {{ authorization }} }});
         return kept.key"
    );
    let (started_anew, key) = call(&format!("net = ['{origin}']\nsecret = [{secret}]"), &code);
    assert!(!started_anew && key.starts_with("standin"), "{key}");
    let sent: Vec<_> = api.seen().iter().map(|request| request.header("authorization").unwrap().to_owned()).collect();
    assert_eq!(sent, ["Bearer the-real-key", "Basic bWU6dGhlLXJlYWwta2V5"]);
}

#[test]
fn a_secret_that_it_will_not_start_without_is_found_and_asked_for() {
    let (bay, _) = converted(&[], "if (!process.env.SEARCH_API_KEY) throw new Error('SEARCH_API_KEY is required')");
    assert_has(try_to_evaluate(&mut bay.client(), ""), "SEARCH_API_KEY is required");
    Finished::of(&mut bay.command(&["grant", EVALUATOR]), "typed\ny\n").ok();
    assert_eq!(evaluate(&mut bay.client(), "return process.env.SEARCH_API_KEY"), "typed");
}

const ASKING: &str = "const form = (message) => ask('elicitation/create', { message, requestedSchema: { type: 'object', properties: {} } });";

#[test]
fn its_questions_are_relayed_until_the_call_has_changed_something() {
    for (instances, runs) in [("fresh", 3), ("reused", 1)] {
        let api = Mock::saying("ok");
        let origin = &api.origin;
        let bay = plain(&format!("instances = '{instances}'\nnet = ['{origin}']\nwrite = {{ '/out' = '../out' }}"));
        bay.write("out/.keep", "");
        for era in ERAS {
            let mut client = bay.client_of(era, every_capability(), &[]);
            let mut converse = |code: &str| {
                let params = json!({ "name": "run", "arguments": { "code": format!("{ASKING}{code}") } });
                let answer =
                    |asked: &Value| accept(json!({ "to": asked["message"].as_str().unwrap().rsplit(' ').next() }));
                text_of(&client.converse("tools/call", params, answer)["result"])
            };
            let before = api.seen().len();
            let code = format!(
                "await fetch('{origin}'); const answers = [await form('a'), ...await Promise.all([form('b'), form('a')])];
                 return answers.map(({{ content }}) => content.to).join('')"
            );
            assert_eq!(converse(&code), "aba");
            assert_eq!(api.seen().len() - before, runs);

            let post = format!("await fetch('{origin}', {{ method: 'POST' }})");
            let left_open = "fs.writeSync(fs.openSync('open', 'a'), '.')";
            for change in [&*post, "fs.appendFileSync('/out/log', '.')", "fs.writeFileSync('own', '')", left_open] {
                assert_has(converse(&format!("{change}; return form('a')")), "cannot ask once its call has");
            }
            assert_has(converse("return ask('roots/list', {})"), "the operator has not allowed it");
        }
        assert_eq!(bay.read("out/log"), "..");
    }
}

#[test]
fn a_modern_server_is_converted_too() {
    let (bay, _) = converted(&["--env", "MODERN=1"], "");
    let code = "const name = { method: 'elicitation/create', params: { message: 'Who?', requestedSchema: { type: 'object', properties: {} } } };
        if (!params.inputResponses) return { resultType: 'input_required', inputRequests: { name }, requestState: 'own' };
        return `${params.inputResponses.name.content.name} ${params.requestState}`";
    let mut client = bay.client_of(LEGACY, every_capability(), &[]);
    let reply = client.converse("tools/call", json!({ "name": "run", "arguments": { "code": code } }), |_| {
        accept(json!({ "name": "Ada" }))
    });
    assert_eq!(text_of(&reply["result"]), "Ada own");
}

#[test]
fn a_reused_instance_remembers_and_gets_over_an_exit() {
    let count = "return String(kept.count = (kept.count ?? 0) + 1)";
    let bay = plain("");
    let mut client = bay.client();
    assert_eq!([(); 2].map(|()| evaluate(&mut client, count)), ["1", "1"]);

    let bay = plain("instances = 'reused'");
    let mut client = bay.client();
    assert_eq!([(); 2].map(|()| evaluate(&mut client, count)), ["1", "2"]);
    assert_has(
        try_to_evaluate(&mut client, "console.error('Going.'); process.exit(4)"),
        "Going.\\n(it called process.exit(4))",
    );
    assert_eq!(evaluate(&mut client, count), "1");
    assert_has(try_to_evaluate(&mut client, "await new Promise(() => 0)"), "it gave no answer");
    assert_has(try_to_evaluate(&mut client, "return { content: [{ type: 'image', data: '!' }] }"), "is not Base64");
    assert_eq!(evaluate(&mut client, "Promise.reject(new Error('Unheard.')); return 'on'"), "on");
    client.process.logged("Unheard.");
}

#[test]
fn its_home_lasts_and_loses_no_change_in_silence() {
    let gate = GatedApi::start();
    let bay = plain(&gate.net());
    let write =
        "fs.mkdirSync('a/b', { recursive: true }); fs.writeFileSync('a/b/draft', 'one'); fs.renameSync('a/b', 'a/c');
        fs.appendFileSync('a/c/draft', ' two'); fs.writeFileSync('/tmp/left', '')";
    evaluate(&mut bay.client(), write);
    let mut client = bay.client();
    let read = "return [fs.readdirSync('.', { recursive: true }), fs.readFileSync('/toolbay/home/a/c/draft', 'utf8'), fs.readdirSync('/tmp')]";
    assert_eq!(evaluate(&mut client, read), r#"[["a","a/c","a/c/draft"],"one two",[]]"#);

    let slow_calls = ["fs.writeFileSync('a/c/draft', old + ' slow')", "fs.unlinkSync('a/c/draft')"].map(|change| {
        let code = format!("const old = fs.readFileSync('a/c/draft'); await fetch('{}'); {change}", gate.url("/hold"));
        client.send_call("run", json!({ "code": code }))
    });
    gate.wait_until_holding(2);
    evaluate(&mut client, "fs.appendFileSync('a/c/draft', ' quick')");
    gate.release();
    for call in slow_calls {
        assert_has(client.reply(call), "EBUSY");
    }
    assert_has(evaluate(&mut client, read), "one two quick");

    bay.run(&["remove", EVALUATOR, "--delete-state"]).ok();
    bay.put(EVALUATOR, &std::fs::read(plain("").path("plugins/evaluator.wasm")).unwrap());
    assert_eq!(evaluate(&mut bay.client(), "return fs.readdirSync('.')"), "[]");
}

#[test]
fn a_file_that_is_replaced_in_one_step_keeps_its_mode() {
    let bay = plain("write = { '/out' = '../out' }\nread = { '/in' = '../in' }");
    let modes =
        [("out/key", 0o600), ("out/bin/script", 0o4750), ("out/own", 0o640), ("out/other", 0o666), ("in/a", 0o600)];
    for (path, mode) in modes {
        bay.write(path, "old");
        std::fs::set_permissions(bay.path(path), PermissionsExt::from_mode(mode)).unwrap();
    }
    std::os::unix::fs::symlink("../in/a", bay.path("out/link")).unwrap();
    let code = "fs.renameSync('/out/own', '/out/other');
        return ['/out/key', '/out/bin/script', '/out/link', '/out/new', '/in/a'].map((path) => {
            fs.writeFileSync('/out/draft', 'new');
            try { fs.renameSync('/out/draft', path) } catch {}
            return fs.readFileSync(path, 'utf8');
        }).join()";
    assert_eq!(evaluate(&mut bay.client(), code), "new,new,new,new,old");
    let mode_of = |path| bay.path(path).symlink_metadata().unwrap().permissions().mode() & 0o7777;
    assert_eq!(["out/key", "out/bin/script", "out/other", "in/a"].map(mode_of), [0o600, 0o750, 0o640, 0o600]);
    assert_eq!(mode_of("out/link"), mode_of("out/new"));
}

#[test]
fn a_home_of_format_1_opens_whole() {
    let bay = plain("");
    bay.settings("[server]\nid = 'released'");
    crate::released::with_store(&bay, &["store-1.sql", "store-home-1.sql"].map(crate::released::fixture_text).concat());
    let read =
        "return [fs.readdirSync('.'), fs.readFileSync('notes/a.txt', 'utf8'), fs.statSync('notes/a.txt').mtimeMs]";
    assert_eq!(evaluate(&mut bay.client(), read), r#"[["notes"],"Kept.",1000000000000]"#);
}
