//! Installing the plugins that ship, the plugin `notes`, and the SDKs' handling of other people's packages.

use crate::support::*;

/// Its binary takes the components from a folder, as one of a release takes them from itself.
fn with_built_plugins() -> Bay {
    Bay::empty().env("TOOLBAY_SHIPPED", built("guests").to_str().unwrap())
}

#[test]
fn each_installs_by_its_name_with_nothing_granted_and_no_findings() {
    let bay = with_built_plugins();
    // A folder of this name does not stand in the way.
    bay.write("docs/a.md", "");
    for name in ["code", "docs", "files", "notes", "sqlite", "web"] {
        assert_has(bay.run(&["install", name]).ok(), &digest(&guest(name))[..19]);
        assert_has(bay.run(&["check", &format!("plugins/{name}.wasm")]).ok(), "0 findings");
    }
    let settings = bay.read("plugins/toolbay.toml");
    for grant in ["read", "write", "net", "calls"] {
        assert_lacks(&settings, &format!("\n{grant} ="));
    }
    let tools = bay.client().tools();
    for tool in ["run_script", "search", "grep", "save_note", "read_query", "fetch_page"] {
        assert!(tools.iter().any(|name| name == tool), "{tools:?}");
    }
    assert_has(bay.run(&["install", "filse"]).failed(), "code, docs, files, notes, sqlite, web");

    let elsewhere = bay.run(&["install", "web", "--dir", "our team"]).ok();
    assert_has(elsewhere, &format!("toolbay grant web --dir '{}'", bay.path("our team").display()));

    bay.remove("files");
    bay.run(&["install"]).ok();
    assert!(bay.client().tools().contains(&"grep".into()));
}

#[test]
fn a_binary_without_them_builds_one_once_from_its_own_sources() {
    let bay = Bay::empty().env("CARGO_TARGET_DIR", built("test-home/projects").to_str().unwrap());
    let shipped = bay.path("home/cache/toolchains/shipped");
    for earlier in shipped.read_dir().into_iter().flatten().flatten() {
        if earlier.file_name().to_string_lossy().starts_with("docs-") {
            std::fs::remove_file(earlier.path()).unwrap();
        }
    }
    let both = std::thread::scope(|threads| {
        let installing = ["one", "two"]
            .map(|name| (name, &bay))
            .map(|(name, bay)| threads.spawn(move || bay.run(&["install", "docs", "--name", name])));
        installing.map(|thread| thread.join().unwrap())
    });
    assert_eq!(both.iter().filter(|finished| finished.err.contains("Building docs")).count(), 1);
    for finished in both {
        finished.ok();
    }

    bay.remove("two");
    bay.write("library/tea.md", "green tea");
    bay.run(&["grant", "one", "--yes", "--folder", "/docs=library"]).ok();
    assert_has(bay.run(&["call", "one_search", r#"{"query":"tea"}"#]).ok(), "tea.md");
}

#[test]
fn notes_last_can_be_followed_and_go_only_when_the_user_agrees() {
    let bay = Bay::with(&["notes"], "");
    bay.client().text("save_note", json!({ "title": "To do", "text": "Buy tea" }));
    let mut client = bay.client_of(MODERN, every_capability(), &[]);
    client.listen(&["notes://notes/To%20do"]);
    assert_has(client.read("notes://notes/To%20do"), "Buy tea");
    client.text("save_note", json!({ "title": "To do", "text": "Buy milk" }));
    client.notice("resources/updated");
    assert_has(client.text("search_notes", json!({ "query": "milk" })), "To do");
    for (agrees, left) in [(false, json!(["To do"])), (true, json!([]))] {
        client.converse("tools/call", json!({ "name": "delete_note", "arguments": { "title": "To do" } }), |_| {
            accept(json!({ "confirm": agrees }))
        });
        assert_eq!(client.call("list_notes", json!({}))["structuredContent"]["result"], left);
    }
    client.notice("resources/list_changed");
}

#[test]
fn each_schema_library_runs_its_own_defaults_refinements_and_transforms() {
    let bay = Bay::with(&["schemas-typescript"], "");
    let checked = bay.run(&["check", "plugins/schemas-typescript.wasm"]).ok();
    assert_has(checked, "0 findings");
    let mut client = bay.client();
    for tool in ["with_zod", "with_valibot", "with_arktype"] {
        assert_eq!(client.text(tool, json!({ "word": "ab" })), "ABAB");
        assert_has(client.failure(tool, json!({ "word": "bad" })), "no bad words");
    }
}

#[test]
fn python_imports_inside_a_function_work() {
    let bay = Bay::with(&["packages-python"], "");
    let mut client = bay.client();
    assert_eq!(client.text("late_imports", json!({})), "3 WOODEN BOXES!");
    assert_has(client.text("unforeseen_imports", json!({})), "from a file");
    let [first, second] = [(); 2].map(|()| client.text("random_values", json!({})));
    assert_ne!(first, second);
}
