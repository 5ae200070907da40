//! What was built against a release, or stored by one, keeps working. Nothing in `tests/fixtures`
//! may change: a new format gets a new fixture beside it.

use crate::support::*;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(repository().join("tests/fixtures").join(name)).unwrap()
}

#[test]
fn a_component_built_against_wit_1_0_0_passes_the_sdks_tests() {
    use crate::parity::*;
    let wasm = fixture("wit-1.0.0.wasm");
    [tools, resources_and_prompts, asking, state, access, extensions].iter().for_each(|test| test(&wasm));
}

#[test]
fn a_component_built_against_the_calls_wit_1_0_0_calls_and_finds() {
    let bay = Bay::with(&["echo"], "[plugin.relay]\ncalls = ['echo.echo']");
    bay.put("relay", &fixture("wit-calls-1.0.0.wasm"));
    let mut client = bay.client();
    assert_eq!(client.text("relay", json!({ "tool": "echo", "arguments": { "text": "still" } })), "still");
    assert_eq!(client.text("find", json!({ "words": "" })), "echo");
}

pub fn fixture_text(name: &str) -> String {
    String::from_utf8(fixture(name)).unwrap()
}

pub fn with_store(bay: &Bay, sql: &str) {
    bay.write("home/state/store.sqlite", "");
    let load = "import sqlite3, sys; sqlite3.connect('home/state/store.sqlite').executescript(sys.stdin.read())";
    Finished::of(bay.program("python3").args(["-c", load]), sql).ok();
}

#[test]
fn settings_state_and_tasks_of_version_1_open_whole() {
    let bay = Bay::empty();
    bay.write("plugins/toolbay.toml", fixture("settings-1.toml"));
    bay.put("parity", &fixture("wit-1.0.0.wasm"));
    with_store(&bay, &fixture_text("store-1.sql"));
    let mut client = bay.client_of(MODERN, with_tasks(), &[]);
    assert_eq!(
        [client.text("get", json!({ "key": "kept" })), client.text("count", json!({}))],
        ["since version 1", "42"]
    );
    assert_eq!(text_of(&client.result("tasks/get", json!({ "taskId": "finished" }))["result"]), "rested");
}

#[test]
fn an_accepted_version_of_format_1_still_serves() {
    let (bay, wasm) = (Bay::empty(), fixture("wit-1.0.0.wasm"));
    let folder = format!("home/state/accepted/{}", &digest(bay.path("plugins").to_str().unwrap().as_bytes())[7..31]);
    bay.write(&format!("{folder}/parity.json"), fixture("accepted-1.json"));
    bay.write(&format!("{folder}/parity.{}", &digest(&wasm)[7..]), &wasm);
    bay.put("parity", b"broken");
    assert_eq!(bay.client().text("echo", json!({ "text": "still" })), "still");
}

#[test]
fn a_folders_alias_and_what_it_guarded_of_format_1_still_hold() {
    let bay = Bay::with(&["echo"], "");
    let spelling = &digest(bay.path("plugins").to_str().unwrap().as_bytes())[7..31];
    let key = "0123456789abcdef01234567";
    bay.write(&format!("home/state/folders/{spelling}.alias"), fixture("folder-alias-1.json"));
    bay.write(&format!("home/state/folders/{key}.json"), fixture("folder-guarded-1.json"));
    bay.write("plugins/toolbay.toml", "");
    assert_has(bay.run(&["list"]).failed(), "used to have pins or sign-in");
    bay.settings("# none");
    bay.run(&["list"]).ok();
    assert!(bay.path(&format!("home/state/accepted/{key}/echo.json")).exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_servers_files_and_state_of_version_1_open_whole() {
    const PIN: &str = "240ed88880d9c8f32014f46169236d1b9530a5551f8fdffd19880799a9997db4";
    let bay = Bay::empty();
    let stored = |name: &str| String::from_utf8(fixture(&format!("server-1/{name}"))).unwrap();
    for file in ["toolbay.toml", "tiny.mcp.toml", "tiny.mcp.lock", "wheel.mcp.toml", "wheel.mcp.lock"] {
        bay.write(&format!("plugins/{file}"), stored(file));
    }
    let accepted = accepted_folder(&bay.path("plugins"));
    let servers = accepted.replace("accepted", "servers");
    let node = Finished::of(bay.program("node").args(["-p", "process.execPath"]), "").ok();
    let prefix = json!(node.trim().trim_end_matches("/bin/node")).to_string();
    for package in ["tiny/packages/edc0a0b54235eaebcfeffc23", "wheel/packages/64e6d5c8d84ed6a1aea8e17d"] {
        let installed = stored("installed.json").replace("/usr/bin/node", node.trim()).replace("\"/usr\"", &prefix);
        bay.write(&format!("{servers}/{package}/installed.json"), installed);
        let files = bay.path(&format!("{servers}/{package}/files"));
        std::fs::create_dir(&files).unwrap();
        Finished::of(bay.program("install").arg(repository().join("tests/servers/tiny.mjs")).arg(files), "").ok();
    }
    for record in ["seen.json", "denied.json"] {
        bay.write(&format!("{servers}/tiny/{record}"), stored(record));
    }
    let shown = Finished::of(&mut bay.command(&["grant", "tiny"]), "").failed();
    for part in ["Seen later.", "connect to db.example.com:5432", "TINY_TOKEN"] {
        assert_has(&shown, part);
    }
    assert_eq!(
        [bay.status("tiny")["problem"].take(), bay.status("wheel")["problem"].take()],
        [Value::Null, Value::Null]
    );

    bay.write(&format!("{accepted}/tiny.json"), stored("accepted.json"));
    bay.write(&format!("{accepted}/tiny.{PIN}"), stored("accepted-bundle.json"));
    bay.write("plugins/tiny.mcp.toml", "broken");
    assert_eq!(bay.client().text("tiny_about", json!({})), "RELEASE --flag plain");
    assert!(bay.path(&format!("{servers}/tiny/homes/25bf8e1a2393f1108d37029b")).exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_remote_server_its_tokens_an_api_and_an_import_of_version_1_open_whole() {
    // The files name their servers' ports.
    in_own_network(Bay::empty, |bay| {
        let bay = bay.env("TOOLBAY_SEAL_KEY", &"1".repeat(64));
        let stored = |name: &str| String::from_utf8(fixture(&format!("remote-1/{name}"))).unwrap();
        for file in ["toolbay.toml", "remote.mcp.toml", "remote.mcp.lock", "far.mcp.toml", "far.mcp.lock"] {
            bay.write(&format!("plugins/{file}"), stored(file));
        }
        with_store(&bay, &stored("store.sql"));
        let accepted = accepted_folder(&bay.path("plugins"));
        let document = stored("shop.openapi.yaml");
        bay.write(&format!("{accepted}/shop.json"), stored("accepted-api.json"));
        bay.write(&format!("{accepted}/shop.{}", &digest(document.as_bytes())[7..]), document);
        bay.write("plugins/shop.openapi.yaml", "broken");

        let authority = Authority::on_ports(4101, 4102);
        authority.ledger().refresh.insert("refresh-token-1".into(), ("ada".into(), false));
        let api = Mock::on_port(4103, |request| as_modern_server(request, ""));
        let mut client = bay.client();
        assert_eq!(client.text("remote_say", json!({})), "ada");
        assert_eq!(authority.resource.seen().last().unwrap().header("x-team"), Some("blue"));
        client.call("amend", json!({ "id": 7, "tags": ["a", "b"], "X-Reason": "late", "visit": "v", "note": "n" }));
        let seen = api.seen().pop().unwrap();
        assert_eq!([&*seen.path, &seen.text()], ["/v1/orders/7?tags=a%7Cb", "note=n"]);
        assert_eq!([seen.header("x-reason"), seen.header("cookie")], [Some("late"), Some("visit=v")]);

        let journal = stored("journal.json")
            .replace("/home/me/", &format!("{}/", bay.path(".").canonicalize().unwrap().display()));
        bay.write("home/state/imports/journal.json", &journal);
        bay.write("client.json", r#"{ "mcpServers": { "toolbay": {} } }"#);
        assert_has(bay.run(&["import", "client.json", "--undo"]).ok(), "Put back: far");
        assert_has(bay.run(&["import", "client.json", "--yes"]).ok(), "It is in the folder already");
        bay.write("home/state/imports/journal.json", journal.replace("\"version\": 1", "\"version\": 2"));
        assert_has(bay.run(&["import", "client.json", "--undo"]).failed(), "has version 2");
    });
}

#[test]
fn formats_from_a_later_release_are_refused_and_left_alone() {
    let bay = Bay::with(&["parity"], "");
    with_store(&bay, "PRAGMA user_version = 2;");
    assert_has(bay.run(&["call", "count"]).failed(), "it has version 2, and this Toolbay reads version 1");
    bay.settings("version = 2");
    assert_has(bay.run(&["list"]).failed(), "has version 2");
}

#[test]
fn the_history_and_approvals_of_version_1_open_whole() {
    let bay = Bay::empty();
    bay.write("plugins/toolbay.toml", fixture("operator-1/toolbay.toml"));
    bay.put("parity", &fixture("wit-1.0.0.wasm"));
    with_store(&bay, &(fixture_text("store-1.sql") + &fixture_text("operator-1/store.sql")));
    let stored = fixture_text("operator-1/store.sql").replace("''", "'");
    let printed = bay.run(&["log", "--json"]).ok() + &bay.run(&["log", "--json", "--plugin", "parity"]).ok();
    let records: std::collections::BTreeSet<_> = printed.lines().collect();
    assert_eq!(records.len(), stored.matches(r#"{"version":1,"time":"#).count());
    for record in records {
        assert_has(&stored, record);
    }
    assert_eq!(bay.waiting_call(), "a6b2559f2c55");
    assert_eq!(bay.run(&["call", "put", r#"{"value":"approved","key":"a"}"#]).ok(), "stored\n");
}

#[test]
fn an_earlier_version_of_format_1_comes_back_with_the_grant_that_it_had() {
    let bay = Bay::empty();
    let earlier = fixture_text("operator-1/earlier.openapi.json");
    bay.write("plugins/shop.openapi.json", earlier.replace("first", "second"));
    bay.run(&["grant", "shop", "--yes"]).ok();
    let folder = format!("{}/earlier", accepted_folder(&bay.path("plugins")));
    bay.write(&format!("{folder}/shop.json"), fixture("operator-1/earlier.json"));
    bay.write(&format!("{folder}/shop.{}", &digest(earlier.as_bytes())[7..]), &earlier);
    bay.run(&["rollback", "shop"]).ok();
    assert_eq!(bay.status("shop")["tools"], json!(["first"]));
    assert_has(bay.read("plugins/toolbay.toml"), "/v1/openapi.json");
}
