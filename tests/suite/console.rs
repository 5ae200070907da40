//! The console's guards and its changes. `tests/console` has its page, in a browser.

use crate::support::*;

fn passes_in_a_browser(bay: &Bay, folder: &str) {
    let tests = repository().join("tests").join(folder).join("*.test.mjs");
    let mut command = bay.program("node");
    command.args(["--test", "--test-concurrency=1"]).arg(tests);
    command.env("TOOLBAY", built("release/toolbay")).env("GUESTS", built("guests"));
    assert_has(Finished::of(&mut command, "").ok(), "fail 0");
}

#[cfg(target_os = "linux")]
#[test]
fn its_page_works_in_chromium() {
    in_own_network(Bay::empty, |bay| passes_in_a_browser(&bay, "console"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_plugins_app_works_in_chromium_through_the_official_bridge() {
    in_own_network(Bay::empty, |bay| passes_in_a_browser(&bay, "apps"));
}

#[test]
fn it_needs_its_secret_its_host_and_its_origin() {
    let bay = Bay::with(&["echo"], "");
    let console = bay.console();
    let Console { address, origin, .. } = &console;
    let page = web().get(address).send().unwrap();
    assert_has(header(&page, "content-security-policy"), "default-src 'none'; script-src 'self';");
    assert_eq!((page.status().as_u16(), header(&page, "set-cookie")), (200, String::new()));
    for path in ["", "/api/state", "/index.html", "//api/state", "/0123456789abcdef0123456789abcdef/api/state"] {
        assert_eq!(status(web().get(format!("{origin}{path}"))), 401, "{path}");
    }
    let state = format!("{address}api/state");
    for host in [format!("evil.example:{}", console.port()), "127.0.0.1:1".into(), "127.0.0.1".into()] {
        assert_eq!(status(web().get(&state).header("host", &host)), 403, "{host}");
    }
    let remove = || web().post(format!("{address}api/remove")).json(&json!({ "name": "echo", "delete_state": false }));
    assert_eq!(status(remove()), 403);
    for other in ["null", "http://127.0.0.1:1", &origin.replace("http", "https"), "https://evil.example"] {
        assert_eq!(
            [status(remove().header("origin", other)), status(web().get(&state).header("origin", other))],
            [403; 2]
        );
    }
    assert_eq!(status(web().get(format!("{address}api/remove?name=echo"))), 404);
    assert!(bay.path("plugins/echo.wasm").exists());
    assert_ne!(bay.console().address.rsplit('/').nth(1), address.rsplit('/').nth(1));
}

#[test]
fn the_address_that_a_browser_is_started_with_works_once() {
    let bay = Bay::empty();
    bay.write("browser.sh", "echo \"$1\" > opened.draft && mv opened.draft opened");
    let mut command = bay.command(&["console"]);
    command.env("BROWSER", "sh browser.sh %s").env_remove("SSH_CONNECTION").stdout(std::process::Stdio::null());
    let _console = bay.spawn(&mut command);
    let opened = eventually("the browser to start", || std::fs::read_to_string(bay.path("opened")).ok());
    let first = web().get(opened.trim()).send().unwrap();
    assert!(first.status().is_success() || first.status().is_redirection());
    assert_eq!(status(web().get(opened.trim())), 401);
}

#[cfg(target_os = "linux")]
#[test]
fn no_grant_lets_a_plugin_of_another_host_reach_it_and_its_port_is_free_once_it_has_died() {
    const REFUSED: &str = "may not reach the operator's console";
    let bay = Bay::with_puppet("");
    let mut console = bay.console();
    let port = console.port().to_owned();
    let hosts = ["127.0.0.1", "localhost", "0.0.0.0", "[::ffff:7f00:1]"];
    let net = json!(hosts.map(|host| format!("http://{host}:{port}")));
    let tcp = json!(hosts.map(|host| format!("{host}:{port}")));
    let by_http = format!("net = {net}\nprivate_net = ['0.0.0.0/0', '::/0']");
    bay.grant_puppet(&format!("{by_http}\n[plugin.parity]\n{by_http}\n[plugin.direct]\ntcp = {tcp}"));
    bay.put("parity", &guest("parity-rust"));
    bay.put("direct", &guest("direct"));

    let mut client = bay.client();
    let download = |host: &str| json!({ "url": console.address.replace("127.0.0.1", host) });
    for host in hosts {
        assert_has(client.failure("download", download(host)), REFUSED);
        assert_has(
            client.failure("exchange", json!({ "address": format!("{host}:{port}"), "text": "GET /" })),
            REFUSED,
        );
    }
    let download = download("127.0.0.1");
    assert_has(
        client.python_error(&format!("__import__('urllib.request').request.urlopen('{}')", console.address)),
        REFUSED,
    );
    bay.grant_puppet(&format!("tcp = {tcp}\n[plugin.parity]\n{by_http}"));
    let read = format!("__import__('socket').create_connection(('127.0.0.1', {port})).recv(1)");
    assert_has(text_of(&client.call("run", code(&read))), REFUSED);

    console.process.kill();
    let _other = Mock::on_port(port.parse().unwrap(), |_| respond(200, "", "another server"));
    assert_eq!(client.text("download", download), "200 another server");
}

#[test]
fn allowing_a_denial_writes_just_what_was_shown_and_never_more_or_for_other_code() {
    let api = Mock::saying("");
    let granted = format!("# Ours.\n[plugin.parity]\nnet = ['GET {}/a'] # Narrow.", api.origin);
    let bay = Bay::with(&["parity"], &granted);
    let console = bay.console();
    let allow_denial_of = |url: &str| {
        bay.run(&["call", "download", &json!({ "url": url }).to_string()]).failed();
        let call = bay.records("call").pop().unwrap();
        json!({ "plugin": "parity", "digest": call["digest"], "remedy": call["denials"][0]["remedy"] })
    };
    for wide in ["https://*.com", &api.origin] {
        assert_has(&console.post("allow", allow_denial_of(&format!("{wide}/")))["error"], "more than was denied");
    }

    let allow = allow_denial_of(&format!("{}/b/*?key=1", api.origin));
    let proposal = console.post("allow", allow.clone());
    assert_eq!(bay.read("plugins/toolbay.toml").trim(), granted);
    let added = proposal["edit"][1]["line"].as_str().unwrap();
    assert_has(added, &format!("\"GET {}/b/%2A\"] # Narrow.", api.origin));
    let commit = json!({ "token": proposal["token"] });
    assert_has(&console.post("commit", commit.clone())["message"], "Wrote");
    assert_eq!(bay.read("plugins/toolbay.toml"), format!("# Ours.\n[plugin.parity]\n{added}\n"));
    assert_has(&console.post("commit", commit)["error"], "no longer open");
    assert_has(&console.post("allow", allow)["error"], "already");

    let allow = allow_denial_of(&format!("{}/c", api.origin));
    let proposal = console.post("allow", allow.clone());
    bay.run(&["grant", "parity", "--revoke"]).ok();
    assert_has(&console.post("commit", json!({ "token": proposal["token"] }))["error"], "changed meanwhile");
    let proposal = console.post("allow", allow.clone());
    bay.put("parity", &constant("number", 1));
    assert_has(&console.post("commit", json!({ "token": proposal["token"] }))["error"], "the file of parity changed");
    until("the other file to serve", || console.get("state")["plugins"][0]["tools"] == json!(["number"]));
    assert_has(&console.post("allow", allow)["error"], "has been replaced");
}

#[test]
fn agreeing_to_reach_what_an_empty_option_names_is_an_error() {
    let bay = Bay::with(&["web"], "");
    let console = bay.console();
    let review = console.post("review", json!({ "name": "web" }));
    let answers = json!([{ "request": review["requests"][0]["request"], "answer": true }]);
    let proposal = console.post("propose", json!({ "name": "web", "digest": review["digest"], "answers": answers }));
    assert_has(&proposal["error"], "option site, give that option a value");
}

#[test]
fn a_file_that_changes_between_its_review_and_the_grant_gets_nothing() {
    let bay = Bay::with(&["parity"], "");
    let console = bay.console();
    let review = console.post("review", json!({ "name": "parity" }));
    let additions = json!([{ "kind": "net", "name": "https://a.example" }]);
    let propose = json!({ "name": "parity", "digest": review["digest"], "additions": additions });
    let proposal = console.post("propose", propose.clone());
    assert_eq!(proposal["granted"], json!(["reach https://a.example"]));
    bay.put("parity", &constant("number", 1));
    assert_has(&console.post("commit", json!({ "token": proposal["token"] }))["error"], "changed meanwhile");
    assert_has(&console.post("propose", propose)["error"], "review it again");
    assert_eq!(bay.status("parity")["granted"], json!([]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_pasted_command_line_becomes_a_locked_package_or_a_component_and_its_secret_is_written_nowhere() {
    let packages = MockPackages::with_evaluator();
    packages.publish_npm("tiny", "1.0.0", "first", json!({}));
    let bay = packages.bay();
    let console = bay.console();
    let installed = console.post("install", json!({ "text": "TINY_TOKEN=hush npx -y tiny --flag" }));
    assert_eq!((&installed["name"], &installed["needs_review"]), (&json!("tiny"), &json!(true)), "{installed}");
    assert_has(bay.read("plugins/tiny.mcp.toml"), "tiny@1.0.0");
    let review = console.post("review", json!({ "name": "tiny" }));
    assert_eq!(each(&review["requests"], "needs"), ["secret"]);
    let written = ["plugins/tiny.mcp.toml", "plugins/toolbay.toml"].map(|file| bay.read(file));
    assert_lacks(json!([installed, review, written, bay.history(&[])]), "hush");

    let converted = console.post("install", json!({ "text": format!("npm:{EVALUATOR}"), "convert": true }));
    assert!(bay.path(&format!("plugins/{EVALUATOR}.wasm")).exists(), "{converted}");
}
