//! The plugin `web`.

use crate::support::*;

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

/// `<p>packed</p>`, by gzip.
const PACKED: &[u8] = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\xb3\x29\xb0\x2b\x48\x4c\xce\x4e\x4d\xb1\xd1\x2f\xb0\x03\x00\x7d\x31\x5c\xf5\x0d\x00\x00\x00";

#[test]
fn a_page_gives_its_text_however_it_is_served() {
    let pages: [(&str, &[u8], &str); 6] = [
        ("", b"<meta charset=Shift_JIS><p>\x82\xa8\x92\x83", "お茶"),
        ("", b"<meta http-equiv=Content-Type content='text/html; charset=windows-1252'><p>caf\xe9 \x80", "café €"),
        ("; charset=utf8mb4", "<p>thé".as_bytes(), "thé"),
        ("; charset=iso-8859-1", "\u{feff}<p>thé".as_bytes(), "thé"),
        ("\r\ncontent-encoding: gzip", PACKED, "packed"),
        (
            "",
            br#"<main><!--$?--><template id="B:0"></template>Loading...<!--/$--></main>
                <div hidden id="S:0"><p>streamed</p></div><script>$RC("B:0","S:0")</script>"#,
            "streamed",
        ),
    ];
    let site = Mock::new(move |request| {
        let (header, body, _) = pages[request.path[1..].parse::<usize>().unwrap()];
        respond(200, &format!("content-type: text/html{header}\r\n"), body)
    });
    let bay = Bay::with(&["web"], "");
    bay.run(&["grant", "web", "--yes", "--option", &format!("site={}", site.origin)]).ok();
    let mut client = bay.client();
    for (number, (.., text)) in pages.iter().enumerate() {
        let fetched = client.text("fetch_page", json!({ "url": format!("/{number}") }));
        assert_eq!(fetched, format!("Page 1 of 1 of {}/{number}\n\n{text}", site.origin));
    }
}

#[test]
fn megabytes_of_dense_or_deep_html_fit_the_usual_limits() {
    let dense = "<p><b>a</b> <a href='/x'>b</a> <i>c</i></p>".repeat(77_000);
    let deep = format!("{}at the bottom", "<div><span>".repeat(3000));
    let site = Mock::new(move |request| {
        respond(200, "content-type: text/html\r\n", if request.path == "/dense" { &dense } else { &deep })
    });
    let bay = Bay::with(&["web"], "");
    bay.run(&["grant", "web", "--yes", "--option", &format!("site={}", site.origin)]).ok();
    let mut client = bay.client();
    assert_has(client.text("fetch_page", json!({ "url": "/dense" })), "**a** [b](");
    assert_has(client.text("fetch_page", json!({ "url": "/deep" })), "at the bottom");
}
