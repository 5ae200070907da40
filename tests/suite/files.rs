//! Folders and environment.

use crate::support::*;
use std::os::unix::fs::symlink;

#[test]
fn nothing_is_there_until_it_is_granted() {
    let bay = Bay::with(&["rogue", "docs"], "").env("HOST_SECRET", "x");
    bay.write("notes/a.md", "private");
    let mut client = bay.client();
    client.listen(&["toolbay://plugins"]);
    assert_eq!(client.text("environment", json!({})), "");
    for path in ["/notes/a.md", "notes/a.md", bay.path("notes/a.md").to_str().unwrap()] {
        assert_has(client.failure("read", json!({ "path": path })), "No such file");
    }
    let denial = "docs asked to read a folder, seen as /docs, and has not been granted that; the operator can allow it with \"toolbay grant docs\"";
    assert_has(client.failure("search", json!({ "query": "private" })), denial);
    client.process.logged(denial);

    bay.settings("[plugin.rogue]\nread = { '/notes' = '../notes' }\nenv = { LANGUAGE = 'en' }");
    client.notice("resources/updated");
    assert_eq!(client.text("read", json!({ "path": "/notes/a.md" })), "private");
    assert_eq!(client.text("environment", json!({})), "LANGUAGE=en;");
}

#[test]
fn no_path_or_link_leads_out_of_a_grant_and_a_read_grant_takes_no_writes() {
    let bay = Bay::with(&["rogue"], "[plugin.rogue]\nread = { '/in' = '../in' }\nwrite = { '/out' = '../out' }");
    ["in/a", "out/b", "secret"].iter().for_each(|file| bay.write(file, file));
    for (link, target) in [
        ("in/inner", "a".into()),
        ("in/up", "../secret".into()),
        ("out/absolute", bay.path("secret")),
        ("out/parent", "..".into()),
    ] {
        symlink::<std::path::PathBuf, _>(target, bay.path(link)).unwrap();
    }
    let mut client = bay.client();
    assert_eq!(client.text("read", json!({ "path": "/in/inner" })), "in/a");
    for path in ["/in/../secret", "/in/up", "/out/absolute", "/out/parent/secret"] {
        assert_has(client.failure("read", json!({ "path": path })), "rogue may not read");
        assert_has(client.failure("write", json!({ "path": path, "text": "x" })), "rogue may not write");
    }
    for path in ["/in/a", "/in/new"] {
        assert_has(client.failure("write", json!({ "path": path, "text": "x" })), "(`write` under [plugin.rogue])");
    }
    client.failure("unlink", json!({ "path": "/in/a" }));
    client.text("write", json!({ "path": "/out/new", "text": "mine" }));
    client.text("unlink", json!({ "path": "/out/b" }));
    assert_eq!(["secret", "in/a", "out/new"].map(|file| bay.read(file)), ["secret", "in/a", "mine"]);
    assert!(!bay.path("out/b").exists() && !bay.path("in/new").exists());
}

#[test]
fn a_grant_that_would_expose_toolbay_is_refused_with_the_reason() {
    let bay = Bay::with(&["echo"], "");
    ["plugins/sub/a", "keys/token", "shared/sub/a", "elsewhere/b.wasm", "home/state/a"]
        .iter()
        .for_each(|file| bay.write(file, "x"));
    symlink("home/state", bay.path("alias")).unwrap();
    symlink("../keys", bay.path("shared/hop")).unwrap();
    symlink("../elsewhere/b.wasm", bay.path("plugins/linked.wasm")).unwrap();
    let secret = |file: &str| {
        format!(
            "net = ['https://a.example']\nsecret = [{{ origin = 'https://a.example', header = 'k', from_file = '{file}' }}]"
        )
    };
    let writer = "[plugin.other]\nwrite = { '/w' = '../shared' }";
    for (grant, reason) in [
        ("read = { '/x' = '.' }".into(), "read Toolbay's settings"),
        ("read = { '/x' = '../home/cache' }".into(), "read Toolbay's cache"),
        ("read = { '/x' = '../alias' }".into(), "read Toolbay's state"),
        ("write = { '/x' = 'sub' }".into(), "write to the plugin folder"),
        ("write = { '/x' = '../elsewhere' }".into(), "write to a plugin's file"),
        (format!("read = {{ '/x' = '../keys' }}\n[plugin.other]\n{}", secret("../keys/token")), "read a secret"),
        (format!("read = {{ '/x' = '../shared/sub' }}\n{writer}"), "passes through a folder that other may write to"),
        (format!("{}\n{writer}", secret("../shared/hop/token")), "passes through a folder that other may write to"),
        ("read = { '/x' = '../absent' }".into(), "there is no such folder"),
    ] {
        bay.settings(&format!("[plugin.echo]\n{grant}"));
        let status = bay.status("echo");
        assert_eq!(status["state"], "failed", "{grant}");
        assert_has(&status["problem"], reason);
    }
    assert_lacks(bay.client().read("toolbay://plugins"), "absent");
    bay.settings(&format!("[plugin.echo]\nread = {{ '/x' = '../shared', '/y' = 'sub' }}\n{writer}"));
    assert_eq!(bay.status("echo")["state"], "serving");
}
