//! The plugins that ship, and the SDKs' handling of other people's packages.

use crate::support::*;

#[test]
fn docs_ranks_pages_and_keeps_to_documents() {
    let bay = Bay::with(&["docs"], "[plugin.docs]\nread = { '/docs' = '../library' }");
    bay.write(
        "library/guides/Tea time.md",
        "# Brewing tea\n\nBoil water.\n\n## Steeping\n\nSteep green tea for two minutes.\n",
    );
    bay.write("library/coffee.txt", format!("Coffee is not tea. {}", "é".repeat(50_000)));
    bay.write("library/.private/tea.md", "tea tea tea");
    bay.write("library/latin1.txt", b"caf\xe9 au lait");
    let mut client = bay.client();
    let hits = client.call("search", json!({ "query": "steeping tea" }))["structuredContent"]["results"].take();
    assert_eq!(each(&hits, "id"), ["guides/Tea time.md", "coffee.txt"]);
    assert_eq!(
        ["title", "section", "url"].map(|key| hits[0][key].as_str().unwrap()),
        ["Brewing tea", "Steeping", "docs:///guides/Tea%20time.md"]
    );
    assert_has(client.read("docs:///guides/Tea%20time.md"), "two minutes");
    assert_has(client.read("docs:///latin1.txt"), "au lait");

    let first = client.call("fetch", json!({ "id": "coffee.txt" }))["structuredContent"].take();
    let second =
        client.call("fetch", json!({ "id": "coffee.txt", "offset": first["next_offset"] }))["structuredContent"].take();
    assert_eq!(
        (each(&json!([first, second]), "text").concat(), second.get("next_offset")),
        (bay.read("library/coffee.txt"), None)
    );
    [".private/tea.md", "../plugins/toolbay.toml"]
        .iter()
        .for_each(|id| assert_has(client.failure("fetch", json!({ "id": id })), "There is no document"));
}

#[test]
fn web_gives_a_granted_page_as_markdown_in_parts() {
    let page = format!(
        "<html><script>hidden()</script><body><h1>Tea</h1><p>See <a href='/more'>more</a>.</p>{}</body></html>",
        "<p>Words about tea.</p>".repeat(3000)
    );
    let site = Mock::new(move |request| match request.path.as_str() {
        "/old" => respond(301, "location: /tea\r\n", ""),
        "/tea" => respond(200, "content-type: text/html\r\n", &page),
        _ => respond(404, "", ""),
    });
    let (bay, at) = (Bay::with(&["web"], ""), |path: &str| format!("{}{path}", site.origin));
    assert_has(bay.client().failure("fetch_page", json!({ "url": at("/tea") })), "toolbay grant web");
    bay.run(&["grant", "web", "--yes", "--option", &format!("site={}", site.origin)]).ok();
    let mut client = bay.client();
    let first = client.text("fetch_page", json!({ "url": at("/old") }));
    assert!(
        first.contains("# Tea") && first.contains(&format!("[more]({})", at("/more"))) && !first.contains("hidden"),
        "{first:.500}"
    );
    let second = client.text("fetch_page", json!({ "url": at("/old"), "page": 2 }));
    assert!(second.contains("Words about tea.") && !second.contains("[more]"));
    assert_has(client.failure("fetch_page", json!({ "url": at("/gone") })), "404");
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
