use super::*;
use crate::testing::set_server;
use flate2::Compression;
use flate2::read::{GzEncoder, ZlibEncoder};

/// `/go/STATUS?LOCATION` redirects, and any other path says what it was sent.
fn start_server() {
    set_server(|request| match request.url.split_once("/go/").and_then(|(_, rest)| rest.split_once('?')) {
        Some((status, location)) => Response::new(status.parse().unwrap(), "").with_header("Location", location),
        None => {
            let names: Vec<_> = request.headers.iter().map(|(name, _)| name.as_str()).collect();
            let body = String::from_utf8_lossy(&request.body);
            Response::new(200, format!("{} {} {} {body}", request.method, request.url, names.join(",")))
        }
    });
}

#[test]
fn redirects_are_followed_as_a_browser_follows_them() {
    start_server();
    let sent = |method, path| {
        let request = Request::new(method, &format!("https://a.test{path}")).header("Authorization", "x");
        request.json(&1).unwrap().send().unwrap().text().replace(",accept-encoding,accept", "")
    };
    assert_eq!(sent("POST", "/go/302?../b"), "GET https://a.test/b authorization ");
    assert_eq!(sent("PUT", "/go/302?/b"), "PUT https://a.test/b authorization,content-type 1");
    assert_eq!(sent("PUT", "/go/303?/b"), "GET https://a.test/b authorization ");
    assert_eq!(sent("POST", "/go/307?//b.test"), "POST https://b.test/ content-type 1");
    assert_eq!(sent("POST", "/go/308?http://a.test/"), "POST http://a.test/ content-type 1");
    assert_eq!(get("https://a.test/go/301?/b").unwrap().url, "https://a.test/b");
    assert_eq!(Request::new("GET", "https://a.test/go/301?/b").follow_redirects(false).send().unwrap().status, 301);
    assert_eq!(get("https://a.test/go/301?file:///b").unwrap_err().to_string(), "file:///b is not a valid HTTP URL");
    set_server(|_| Response::new(302, "").with_header("location", "/again"));
    assert!(get("https://a.test").unwrap_err().to_string().contains("over 20 redirects"));
}

#[test]
fn a_url_is_encoded_once() {
    start_server();
    let url = |request: Request| request.send().unwrap().url;
    assert_eq!(
        url(Request::new("GET", "HTTP://[::1]:8/a b/é%20?f[x]=100%#c")),
        "http://[::1]:8/a%20b/%C3%A9%20?f%5Bx%5D=100%25"
    );
    assert_eq!(
        url(Request::new("GET", "http://a.test?x=1").query("q", "a&b=+%")),
        "http://a.test/?x=1&q=a%26b%3D%2B%25"
    );
    assert!(get("a.test/x").is_err());
}

#[test]
fn a_body_is_decompressed_unless_the_author_chose_its_encoding() {
    let text = &b"compressed"[..];
    let (mut gzip, mut deflate) = (Vec::new(), Vec::new());
    GzEncoder::new(text, Compression::fast()).read_to_end(&mut gzip).unwrap();
    ZlibEncoder::new(text, Compression::fast()).read_to_end(&mut deflate).unwrap();
    for (coding, body) in [("gzip", gzip), ("deflate", deflate)] {
        let served = body.clone();
        set_server(move |_| Response::new(200, served.clone()).with_header("content-encoding", coding));
        let response = get("https://a.test").unwrap();
        assert_eq!((&response.body[..], response.header("content-encoding")), (text, None));
        assert_eq!(Request::new("GET", "https://a.test").header("Accept-Encoding", coding).send().unwrap().body, body);
    }
    set_server(|_| Response::new(200, "plain").with_header("content-encoding", "gzip"));
    assert!(get("https://a.test").unwrap_err().to_string().contains("cannot be decompressed"));
}
