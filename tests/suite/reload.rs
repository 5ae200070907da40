//! Changes to the folder while clients are connected.

use crate::support::*;
use std::fs;
use std::os::unix::fs::symlink;

#[track_caller]
fn becomes(client: &mut Client, tool: &str, number: u32) {
    until(&format!("{tool} to return {number}"), || {
        client.request("tools/call", json!({ "name": tool }))["result"]["structuredContent"]["result"] == number
    });
}

#[track_caller]
fn reports(client: &mut Client, problem: &str) -> String {
    eventually(problem, || Some(client.read("toolbay://plugins")).filter(|status| status.contains(problem)))
}

#[test]
fn a_burst_gives_one_notice_for_each_list_that_changed() {
    for era in ERAS {
        let bay = Bay::empty();
        let mut client = bay.client_of(era, json!({}), &[]);
        client.listen(&["toolbay://plugins"]);
        ["docs", "echo"].iter().for_each(|name| bay.write(&format!("staged/{name}.wasm"), guest(name)));
        ["docs", "echo"].iter().for_each(|name| {
            fs::rename(bay.path(&format!("staged/{name}.wasm")), bay.path(&format!("plugins/{name}.wasm"))).unwrap()
        });
        let counts = |client: &mut Client| {
            // This notice follows those of the lists.
            client.notice("resources/updated");
            ["tools", "resources", "prompts"].map(|list| client.notices(&format!("{list}/list_changed")).len())
        };
        assert_eq!(counts(&mut client), [1, 1, 1]);
        assert_eq!(client.tools(), ["echo", "fetch", "fill", "search"]);
        bay.settings("[plugin.echo]\nhide = ['fill']");
        assert_eq!(counts(&mut client), [1, 0, 0]);
        bay.settings("[plugin.echo]\nhide = ['fill']\nmemory = '100MiB'");
        assert_eq!(counts(&mut client), [0, 0, 0]);
        bay.settings("[plugin.echo]\nprefix = 'e_'\n[plugin.docs]\nenabled = false");
        assert_eq!(counts(&mut client), [1, 1, 1]);
        assert_eq!(client.tools(), ["e_echo", "e_fill"]);
    }
}

#[test]
fn a_listener_hears_only_what_it_named_and_no_client_hears_before_its_handshake_ends() {
    let bay = Bay::empty();
    let mut client = bay.client();
    client.tools();
    let id = client.send("subscriptions/listen", json!({ "notifications": { "promptsListChanged": true } }));
    assert_eq!(client.notice("subscriptions/acknowledged")["notifications"], json!({ "promptsListChanged": true }));
    client.revision = LEGACY;
    client.result("initialize", handshake(LEGACY, &json!({})));
    bay.put("docs", &guest("docs"));
    assert_eq!(client.notice("prompts/list_changed")["_meta"]["io.modelcontextprotocol/subscriptionId"], id);
    client.result("ping", json!({}));
    assert_eq!(client.unread, Vec::<Value>::new());
    client.write(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
    assert_eq!(client.notice("tools/list_changed"), json!({}));
}

#[test]
fn files_may_arrive_by_copy_rename_link_or_with_a_whole_new_folder() {
    let bay = Bay::empty();
    let (mut client, path) = (bay.client(), |relative| bay.path(relative));
    fs::write(path("plugins/a.wasm"), constant("number", 1)).unwrap();
    becomes(&mut client, "number", 1);
    fs::write(path("plugins/a.wasm"), constant("number", 2)).unwrap();
    becomes(&mut client, "number", 2);
    fs::rename(path("plugins/a.wasm"), path("plugins/b.wasm")).unwrap();
    assert_lacks(reports(&mut client, "\"name\": \"b\""), "\"name\": \"a\"");

    // As Kubernetes updates a mounted ConfigMap: no event names a .wasm file.
    for version in [3, 4] {
        bay.write(&format!("plugins/..{version}/b.wasm"), constant("number", version));
        symlink(format!("..{version}"), path("plugins/..next")).unwrap();
        fs::rename(path("plugins/..next"), path("plugins/..data")).unwrap();
        if version == 3 {
            bay.remove("b");
            symlink("..data/b.wasm", path("plugins/b.wasm")).unwrap();
        }
        becomes(&mut client, "number", version);
    }

    bay.write("next/c.wasm", constant("number", 5));
    fs::rename(path("plugins"), path("old")).unwrap();
    fs::rename(path("next"), path("plugins")).unwrap();
    becomes(&mut client, "number", 5);
    fs::remove_dir_all(path("plugins")).unwrap();
    until("the tool to go", || client.tools().is_empty());
    bay.put("d", &constant("number", 6));
    becomes(&mut client, "number", 6);
}

#[test]
fn a_running_call_finishes_on_the_old_code() {
    let bay = Bay::with(&["rogue"], "[plugin.rogue]\nread = { '/gate' = '../gate' }");
    bay.write("gate/other", "");
    let mut client = bay.client();
    let waiting = client.begin("wait_for", json!({ "path": "/gate/open" }));
    bay.put("rogue", &constant("wait-for", 9));
    until("the new version", || client.tools() == ["wait_for"]);
    becomes(&mut client, "wait_for", 9);
    bay.write("gate/open", "");
    assert_eq!(text_of(&client.reply(waiting)["result"]), "released");
    assert_has(client.process.logged("rogue may break its callers: "), "is gone");
}

#[test]
fn a_broken_file_leaves_the_last_good_version_serving_even_after_a_restart() {
    let bay = Bay::with(&["echo"], "");
    bay.put("other", &constant("number", 1));
    let (mut client, wasm) = (bay.client(), guest("echo"));
    client.tools();
    for (bytes, problem) in [
        (&wasm[..wasm.len() / 2], "cut short or damaged"),
        (b"", "is empty"),
        (b"text", "not a WebAssembly component"),
        (&wasm[..8], "exports no function"),
    ] {
        bay.put("echo", bytes);
        assert_lacks(reports(&mut client, problem), bay.path("").to_str().unwrap());
        assert_eq!(client.text("echo", json!({ "text": "still" })), "still");
    }
    becomes(&mut client, "number", 1);
    assert_has(bay.run(&["list"]).ok(), "echo 1.0.0: serving its last good version");
    // Not even the cache is needed for that.
    fs::remove_file(bay.path("home/cache")).unwrap();
    assert_eq!(bay.run(&["call", "echo", "{\"text\":\"again\"}"]).ok(), "again\n");
    drop(client);
    bay.remove("echo");
    assert_eq!(bay.status("echo"), Value::Null);
    bay.put("echo", b"text");
    assert_eq!(bay.status("echo")["state"], "failed");
}

#[test]
fn broken_settings_never_widen_access() {
    let bay = Bay::with(&["echo"], "[plugin.echo]\nhide = ['fill']");
    let mut client = bay.client();
    let changes: [&dyn Fn(); 3] = [
        &|| bay.write("plugins/toolbay.toml", ""),
        &|| fs::remove_file(bay.path("plugins/toolbay.toml")).unwrap(),
        &|| bay.settings("[plugin.echo]\noptions = { key = 'hunter2' }\nhidde = ['fill']"),
    ];
    for change in changes {
        change();
        assert_lacks(reports(&mut client, "toolbay.toml is broken"), "hunter2");
        assert_eq!(client.tools(), ["echo"]);
        let broken = fs::read(bay.path("plugins/toolbay.toml")).unwrap_or_default();
        if !broken.is_empty() {
            assert_has(
                bay.run(&["serve"]).failed(),
                "toolbay.toml, line 3: unknown key `hidde`; the nearest is `hide`",
            );
        }
        bay.settings("[plugin.echo]\nhide = ['fill']");
        until("the settings to mend", || !client.read("toolbay://plugins").contains("broken"));
    }
    bay.settings("# nothing");
    until("the tool to show", || client.tools().len() == 2);
}
