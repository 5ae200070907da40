//! The plugin `docs`.

use crate::support::*;

const GRANTED: &str = "[plugin.docs]\nread = { '/docs' = '../library' }";

fn search(client: &mut Client, query: &str) -> Value {
    client.call("search", json!({ "query": query }))["structuredContent"]["results"].take()
}

#[test]
fn docs_ranks_pages_and_keeps_to_documents() {
    let bay = Bay::with(&["docs"], GRANTED);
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
    assert_has(client.text("fetch", json!({ "id": hits[0]["url"] })), "two minutes");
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
fn a_document_is_found_under_its_title_and_section_however_it_is_written() {
    let bay = Bay::with(&["docs"], GRANTED);
    bay.write(
        "library/marked.md",
        "\u{feff}---\r\n# a comment\r\ntitle: Oolong\r\n---\r\nRolling\r\n-------\r\nleaves\r\n",
    );
    bay.write("library/fenced.md", "# Samples\n## Outer\n````md\n```\n# Not a heading\n```\n````\nkettle\n");
    bay.write("library/korean.md", "# 안내\n## 시간\n도서관은 아홉 시에 엽니다.\n");
    let mut client = bay.client();
    for (query, title, section) in
        [("leaves", "Oolong", "Rolling"), ("kettle", "Samples", "Outer"), ("도서관", "안내", "시간")]
    {
        let hits = search(&mut client, query);
        assert_eq!([&hits[0]["title"], &hits[0]["section"]], [title, section]);
    }
}

#[test]
fn the_index_is_kept_and_follows_every_change_on_every_host() {
    let bay = Bay::with(&["docs"], GRANTED);
    bay.write("library/a.md", "green tea");
    bay.write("library/b.md", "black tea");
    let mut clients = [bay.client(), bay.client()];
    let stored = || Store::Sqlite.sql(&bay, "SELECT group_concat(key) FROM entries WHERE owner = 'plugin:docs'");
    let mut seen = vec![String::from("None")];
    let mut finds = |query, ids: &[&str]| {
        until("a new index to be stored", || {
            for client in &mut clients {
                assert_eq!(each(&search(client, query), "id"), ids);
            }
            !seen.contains(&stored())
        });
        seen.push(stored());
    };
    finds("green", &["a.md"]);

    // Neither its size nor its time tells of this change.
    let file = std::fs::File::options().write(true).open(bay.path("library/a.md")).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    std::io::Write::write_all(&mut &file, b"white").unwrap();
    file.set_modified(modified).unwrap();
    finds("white", &["a.md"]);

    bay.write("library/deep/c.md", "green again");
    finds("green", &["deep/c.md"]);
    std::fs::rename(bay.path("library/deep"), bay.path("library/moved")).unwrap();
    finds("green", &["moved/c.md"]);
    std::fs::remove_file(bay.path("library/b.md")).unwrap();
    finds("tea", &["a.md"]);
    assert_eq!(seen[1].len(), seen[5].len(), "an earlier index is left");
}

#[test]
fn a_search_needs_the_folder_and_not_the_store() {
    let bay = Bay::with(&["docs"], &format!("{GRANTED}\nstore_size = '1B'"));
    bay.write("library/a.md", "green tea");
    assert_eq!(each(&search(&mut bay.client(), "tea"), "id"), ["a.md"]);
    bay.run(&["grant", "docs", "--revoke"]).ok();
    assert_has(bay.client().failure("search", json!({ "query": "tea" })), "toolbay grant docs");
}

#[test]
fn folders_that_are_granted_within_or_around_its_own_are_searched() {
    for mounts in ["'/docs' = '../all/docs'", "'/' = '../all'"] {
        let bay = Bay::with(&["docs"], &format!("[plugin.docs]\nread = {{ {mounts}, '/docs/more' = '../more' }}"));
        for file in ["all/docs/a.md", "all/docs/more/covered.md", "all/beside.md", "more/b.md"] {
            bay.write(file, format!("tea in {file}"));
        }
        let mut client = bay.client();
        let mut ids = each(&search(&mut client, "tea"), "id");
        ids.sort();
        assert_eq!(ids, ["a.md", "more/b.md"]);
        assert_has(client.read("docs:///more/b.md"), "tea in more/b.md");
    }
}
