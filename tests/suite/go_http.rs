//! Go's own `net/http`, from within a component.

use crate::support::*;
use std::io::Write;
use std::sync::Barrier;

fn bay_for(origin: &str, settings: &str) -> Bay {
    Bay::with(&["values-go"], &format!("[plugin.values-go]\nnet = ['{origin}']\n{settings}"))
}

#[track_caller]
fn fetch(client: &mut Client, arguments: Value) -> Value {
    client.text("fetch", arguments).parse().unwrap()
}

/// A gzip file with one block that is stored as it is.
fn gzipped(text: &str) -> Vec<u8> {
    let shift = |sum: u32, _| (sum >> 1) ^ (0xEDB8_8320 * (sum & 1));
    let checksum = !text.bytes().fold(!0, |sum, byte| (0..8).fold(sum ^ u32::from(byte), shift));
    let length = text.len() as u16;
    let head = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0xFF, 1];
    let tail = [checksum.to_le_bytes(), u32::from(length).to_le_bytes()].concat();
    [&head[..], &length.to_le_bytes(), &(!length).to_le_bytes(), text.as_bytes(), &tail].concat()
}

#[test]
fn redirects_cookies_and_gzip_are_handled_as_natively() {
    let api = Mock::new(|request| match request.path.as_str() {
        "/keep" => respond(307, "location: /change\r\nset-cookie: a=1\r\nset-cookie: b=2\r\n", ""),
        "/change" => respond(303, "location: /end\r\n", "moved"),
        "/loop" => respond(302, "location: /loop\r\n", ""),
        _ => respond(200, "content-encoding: gzip\r\nx-twice: 1\r\nx-twice: 2\r\n", gzipped("héllo")),
    });
    let bay = bay_for(&api.origin, "");
    let mut client = bay.client();
    let got = fetch(&mut client, json!({ "url": format!("{}/keep", api.origin), "method": "POST", "body": "sent" }));
    let end = format!("{}/end", api.origin);
    assert_eq!(got, json!({ "status": "200 OK", "url": end, "headers": { "X-Twice": ["1", "2"] }, "body": "héllo" }));

    let seen = api.seen();
    assert!(seen[1].head.starts_with("POST /change ") && seen[1].body == b"sent");
    assert!(seen[2].head.starts_with("GET /end ") && seen[2].body.is_empty());
    for header in ["cookie: a=1; b=2", "accept-encoding: gzip", "user-agent: Go-http-client/1.1"] {
        assert_has(&seen[2].head, header);
    }
    assert_has(client.failure("fetch", json!({ "url": format!("{}/loop", api.origin) })), "stopped after 10 redirects");
}

#[test]
fn methods_headers_and_bodies_cross_unchanged() {
    let api = Mock::new(|request| match request.path.as_str() {
        "/head" => b"HTTP/1.1 200 OK\r\ncontent-length: 12\r\n\r\n".to_vec(),
        "/none" => b"HTTP/1.1 204 No Content\r\n\r\n".to_vec(),
        "/chunks" => b"HTTP/1.1 404 X\r\ntransfer-encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n".to_vec(),
        _ => respond(200, "", &request.body),
    });
    let bay = bay_for(&api.origin, "");
    let mut client = bay.client();
    let url = |path: &str| format!("{}{path}", api.origin);

    let headers = json!({ "X-Twice": ["1", "2"], "Connection": ["keep-alive"], "User-Agent": ["mine"] });
    fetch(&mut client, json!({ "url": url("/a%2Fb/é?q=%26#part"), "method": "PROPFIND", "headers": headers }));
    let head = &api.seen()[0].head;
    assert!(head.starts_with("PROPFIND /a/b/%C3%A9?q=%26 "), "{head}");
    assert_has(head, "x-twice: 1\nx-twice: 2");
    assert_has(head, "user-agent: mine");
    fetch(&mut client, json!({ "url": url("/a%2Fb"), "method": "PUT" }));
    assert!(api.seen()[1].head.starts_with("PUT /a%2Fb ") && api.seen()[1].head.contains("content-length: 0"));

    let head = fetch(&mut client, json!({ "url": url("/head"), "method": "HEAD" }));
    assert_eq!((&head["headers"]["Content-Length"], &head["body"]), (&json!(["12"]), &json!("")));
    assert_eq!(fetch(&mut client, json!({ "url": url("/none"), "method": "DELETE" }))["status"], "204 No Content");
    let chunks = fetch(&mut client, json!({ "url": url("/chunks") }));
    assert_eq!((&chunks["status"], &chunks["body"]), (&json!("404 Not Found"), &json!("abc")));

    let large = digest("0123456".repeat(1_000_000).as_bytes());
    for stream in [false, true] {
        let body = json!({ "url": url("/"), "method": "POST", "body": "0123456", "repeat": 1_000_000, "stream": stream, "digest": true });
        assert_eq!(fetch(&mut client, body)["body"], large);
    }
}

#[test]
fn requests_from_goroutines_are_in_flight_together() {
    const REQUESTS: usize = 50;
    let all_have_come = Barrier::new(REQUESTS);
    let api = Mock::new(move |request| {
        all_have_come.wait();
        respond(200, "", &request.path)
    });
    let bay = bay_for(&api.origin, "");
    let paths: Vec<_> = (0..REQUESTS).map(|n| format!("/{n}")).collect();
    let urls: Vec<_> = paths.iter().map(|path| format!("{}{path}", api.origin)).collect();
    assert_eq!(bay.client().call("fetch_all", json!({ "value": urls }))["structuredContent"]["result"], json!(paths));
}

#[test]
fn a_reused_instance_keeps_no_handle_of_any_outcome() {
    let api = Mock::new(|request| match request.path.as_str() {
        "/silent" => Vec::new(),
        "/stalled" => b"HTTP/1.1 200 OK\r\ncontent-length: 12\r\n\r\nhalf".to_vec(),
        _ => respond(200, "", "fine"),
    });
    let bay = bay_for(&api.origin, "instances = 'reused'\nhandles = 24");
    let mut client = bay.client();
    for _ in 0..30 {
        for path in ["silent", "stalled"] {
            let slow = json!({ "url": format!("{}/{path}", api.origin), "timeout_ms": 10 });
            assert_has(client.failure("fetch", slow), "Client.Timeout");
        }
        let denied = json!({ "url": format!("https://127.0.0.1:{}", api.port), "method": "POST", "body": "x" });
        assert_has(client.failure("fetch", denied), "grants or limits do not allow");
        assert_eq!(fetch(&mut client, json!({ "url": api.origin, "method": "POST", "body": "x" }))["body"], "fine");
    }
}

#[test]
fn a_broken_exchange_is_an_error_that_says_how() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = std::io::BufRead::lines(std::io::BufReader::new(&stream));
        lines.map_while(Result::ok).find(String::is_empty).unwrap();
        stream.write_all(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n4\r\nhalf\r\n").unwrap();
    });
    let bay = bay_for(&origin, "");
    let mut client = bay.client();
    assert_has(client.failure("fetch", json!({ "url": origin })), "unexpected EOF");
    server.join().unwrap();
    assert_has(client.failure("fetch", json!({ "url": origin })), "connection refused");
}

#[test]
fn clones_of_the_default_transport_work_and_others_are_told_how() {
    let api = Mock::saying("fine");
    let origin = format!("http://localhost:{}", api.port);
    let bay = bay_for(&origin, "private_net = ['127.0.0.0/8', '::1/128']");
    let mut client = bay.client();
    for transport in ["clone", "routed"] {
        assert_eq!(fetch(&mut client, json!({ "url": origin, "transport": transport }))["body"], "fine");
    }
    assert_has(client.failure("fetch", json!({ "url": origin, "transport": "own" })), "wasihttp.Route");

    // An address needs no lookup, so it is the dial itself that fails.
    let bay = bay_for(&api.origin, "");
    assert_has(bay.client().failure("fetch", json!({ "url": api.origin, "transport": "own" })), "wasihttp.Route");
}
