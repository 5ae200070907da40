use super::fetch_page;
use flate2::Compression;
use flate2::read::{GzEncoder, ZlibEncoder};
use std::cell::Cell;
use std::io::Read;
use toolbay_sdk::http::Response;
use toolbay_sdk::testing;

const SITE: &str = "https://example.com";

fn served_as(content_type: &str, body: impl Into<Vec<u8>>) -> Response {
    Response::new(200, body).with_header("content-type", content_type)
}

/// The text after the first line, or the error.
fn fetched(response: Response) -> String {
    testing::set_server(move |_| response.clone());
    match fetch_page(SITE, 1) {
        Ok(page) => page.split_once("\n\n").unwrap().1.into(),
        Err(error) => error.to_string(),
    }
}

fn all_of(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn links_start_from_where_a_redirect_ends_and_a_relative_url_from_the_site() {
    testing::set_option("site", SITE);
    testing::set_server(|request| match request.url.strip_prefix(SITE) {
        Some("/old") => Response::new(301, "").with_header("location", "/docs/page"),
        _ => served_as("text/html", "<h1>Hi</h1><a href='next'>Next</a>"),
    });
    assert_eq!(
        fetch_page("/old#top", 1).unwrap(),
        format!("Page 1 of 1 of {SITE}/docs/page\n\n# Hi\n\n[Next]({SITE}/docs/next)")
    );
    assert_eq!(fetched(served_as("application/problem+json", r#"{"a": "<b>"}"#)), r#"{"a": "<b>"}"#);
}

#[test]
fn a_page_gives_the_same_text_in_any_encoding_wherever_that_is_named() {
    for (label, text) in
        [("Shift_JIS", "日本語のページ"), ("windows-1252", "café “ok”"), ("euc-kr", "도서관"), ("utf-8", "é")]
    {
        let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap();
        let late = format!("<script>{}</script><meta charset={label}>", " ".repeat(5000));
        for (content_type, head) in [
            (format!("text/html; charset={label}"), "<meta charset=koi8-r>".into()),
            (format!("Text/HTML;Charset=\"{label}\""), String::new()),
            ("text/html".into(), format!("<meta charset='{label}'>")),
            ("text/html; charset=utf8mb4".into(), late),
            ("text/html".into(), format!("<META HTTP-EQUIV='Content-Type' CONTENT='text/html; charset={label}'>")),
        ] {
            let page = format!("{head}<p>{text}");
            assert_eq!(fetched(served_as(&content_type, encoding.encode(&page).0)), text, "{content_type} {head:.80}");
        }
    }
    let utf_16: Vec<u8> = "\u{feff}<p>é".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for page in [
        &utf_16[..],
        "\u{feff}<meta charset=latin1>é".as_bytes(),
        "<meta charset=utf-16>é".as_bytes(),
        "<meta charset=utf8mb4>é".as_bytes(),
    ] {
        assert_eq!(fetched(served_as("text/html", page)), "é");
    }
    assert_eq!(fetched(served_as("text/plain; charset=utf8mb4", "é")), "é");
}

#[test]
fn a_compressed_page_is_unpacked_within_the_limit() {
    let gzip = |bytes: &[u8]| all_of(GzEncoder::new(bytes, Compression::fast()));
    let packed = |packing, body: Vec<u8>| fetched(Response::new(200, body).with_header("content-encoding", packing));
    let deflated = all_of(ZlibEncoder::new(&b"text"[..], Compression::fast()));
    assert_eq!(packed("GZIP", gzip(b"text")), "text");
    assert_eq!(packed("deflate, gzip", gzip(&deflated)), "text");
    assert_eq!(packed("br", b"\x8b\x01\x80text\x03".into()), "text");
    assert!(packed("gzip", gzip(&vec![b'a'; 5 << 20])).contains("larger than the 4 MiB"));
    assert!(packed("gzip", b"text".into()).contains("cannot be unpacked"));
    assert!(packed("compress", b"text".into()).contains("came compressed with compress"));
}

#[test]
fn later_pages_come_from_the_same_copy_and_the_first_fetches_anew() {
    let edition = Cell::new(0);
    testing::set_server(move |_| {
        Response::new(200, format!("edition {}\n\n", edition.replace(edition.get() + 1)).repeat(3000))
    });
    let first = fetch_page(SITE, 1).unwrap();
    assert!(first.starts_with("Page 1 of 2 ") && first.contains("edition 0") && first.ends_with("again with page 2."));
    assert!(fetch_page(SITE, 2).unwrap().ends_with("edition 0\n\n"));
    assert!(fetch_page(SITE, 1).unwrap().contains("edition 1"));
    assert!(fetch_page(SITE, 3).unwrap_err().to_string().contains("has no page 3; the last is 2"));
}

#[test]
fn what_cannot_be_fetched_is_explained() {
    assert!(fetched(Response::new(404, "")).contains("answered with status 404"));
    assert!(fetched(served_as("image/png", "PNG")).contains("is image/png; fetch_page reads only"));
    assert!(fetch_page("file:///notes.txt", 1).unwrap_err().to_string().contains("not an http or https URL"));
    assert!(fetch_page("http://", 1).unwrap_err().to_string().contains("is not a URL"));
}
