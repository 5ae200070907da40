//! `toolbay install` and `toolbay remove`.

use crate::support::*;

#[test]
fn a_plugin_from_a_url_is_bounded_verified_pinned_and_granted_nothing() {
    let bay = Bay::with(&[], "[server]\nca_file = '../ca.pem'\ncomponent_size = '2MiB'");
    let docs = guest("docs");
    bay.write("site/docs.wasm", &docs);
    bay.write("site/large.wasm", vec![0; 3 << 20]);
    bay.write("site/text.wasm", "text");
    let (_nginx, origin) = tls_site(&bay);
    let url = |name: &str| format!("{origin}/{name}.wasm");
    let endless = Mock::new(|_| [b"HTTP/1.1 200 OK\r\n\r\n", &[0; 3 << 20][..]].concat());
    for (source, reason) in [
        (url("large"), "larger than 2 MiB"),
        (format!("{}/a.wasm", endless.origin), "larger than 2 MiB"),
        (url("text"), "not a WebAssembly component"),
        (url("absent"), "404"),
        ("ftp://127.0.0.1:9/a.wasm".into(), "must use HTTPS"),
    ] {
        assert_has(bay.run(&["install", &source]).failed(), reason);
    }
    assert_has(bay.run(&["install", &url("docs"), "--digest", &digest(b"other")]).failed(), &digest(&docs));
    assert_eq!(std::fs::read_dir(bay.path("plugins")).unwrap().count(), 1);

    assert_has(bay.run(&["install", &url("docs"), "--digest", &digest(&docs)]).ok(), "toolbay grant docs");
    assert_has(
        bay.read("plugins/toolbay.toml"),
        &format!("[plugin.docs]\nsource = \"{}\"\ndigest = \"{}\"", url("docs"), digest(&docs)),
    );
    assert_eq!((&bay.status("docs")["granted"], &bay.status("docs")["pinned"]), (&json!([]), &json!(true)));
    bay.remove("docs");
    bay.write("site/docs.wasm", guest("echo"));
    assert_has(bay.run(&["install"]).failed(), &format!("not {}", digest(&docs)));
}

fn push(host: &str, tag: &str, layers: &[(&str, &[u8])]) {
    let signed = |request: reqwest::blocking::RequestBuilder| {
        request.basic_auth("team", Some("sesame")).send().unwrap().error_for_status().unwrap()
    };
    let upload = |(media_type, bytes): &(&str, &[u8])| {
        let place = header(&signed(web().post(format!("http://{host}/v2/team/counter/blobs/uploads/"))), "location");
        signed(web().put(format!("{place}&digest={}", digest(bytes))).body(bytes.to_vec()));
        json!({ "mediaType": media_type, "digest": digest(bytes), "size": bytes.len() })
    };
    let kind = "application/vnd.oci.image.manifest.v1+json";
    let config = upload(&("application/vnd.wasm.config.v0+json", b"{\"architecture\":\"wasm\",\"os\":\"wasip2\"}"));
    let manifest = json!({ "schemaVersion": 2, "mediaType": kind, "config": config, "layers": layers.iter().map(upload).collect::<Value>() });
    signed(
        web()
            .put(format!("http://{host}/v2/team/counter/manifests/{tag}"))
            .header("content-type", kind)
            .body(manifest.to_string()),
    );
}

#[test]
fn a_private_registry_serves_whichever_layer_holds_the_component_and_a_folder_is_reproduced() {
    let bay = Bay::empty();
    let (_registry, host) = registry(&bay);
    let docker = bay.path("docker");
    let bay = bay.env("DOCKER_CONFIG", docker.to_str().unwrap());
    let module = wat::parse_str("(module)").unwrap();
    push(
        &host,
        "1",
        &[
            ("text/markdown", b"# Read me"),
            ("application/wasm", &module),
            ("application/octet-stream", &constant("number", 1)),
        ],
    );
    let reference = format!("{host}/team/counter:1");
    assert_has(bay.run(&["install", &reference]).failed(), "cannot fetch");
    bay.write("docker/config.json", json!({ "auths": { &host: { "auth": "dGVhbTpzZXNhbWU=" } } }).to_string());
    assert_has(bay.run(&["install", &reference]).ok(), "Installed counter");

    // The tag moves, and the pinned one is still what a new folder gets.
    push(&host, "1", &[("application/wasm", &constant("number", 2))]);
    bay.write("second/toolbay.toml", bay.read("plugins/toolbay.toml"));
    bay.run(&["install", "--dir", "second"]).ok();
    assert_has(bay.run(&["call", "number", "--dir", "second"]).ok(), ":1}");
    bay.run(&["install", &format!("oci://{reference}")]).ok();
    assert_has(bay.run(&["call", "number"]).ok(), ":2}");
}

#[test]
fn an_interrupted_install_and_an_unreviewed_update_leave_the_old_plugin_serving() {
    let bay = Bay::empty();
    bay.write("a.wasm", constant("number", 1));
    bay.run(&["install", "a.wasm"]).ok();
    let stalling = Mock::new(|_| respond(200, "", guest("echo"))[..5000].into());
    let mut install = bay.spawn(&mut bay.command(&["install", &format!("{}/a.wasm", stalling.origin)]));
    until("the download to start", || !stalling.seen().is_empty());
    install.kill();
    assert_has(bay.run(&["call", "number"]).ok(), ":1}");

    bay.run(&["grant", "a", "--yes", "--net", "https://api.example.com"]).ok();
    bay.write("a.wasm", constant("number", 2));
    assert_has(bay.run(&["install", "a.wasm"]).ok(), "held back");
    assert_has(bay.run(&["call", "number"]).ok(), ":1}");
    bay.run(&["grant", "a", "--yes"]).ok();
    assert_has(bay.run(&["call", "number"]).ok(), ":2}");
}

#[test]
fn a_later_plugin_gets_the_old_state_only_by_consent() {
    let bay = Bay::with(&[], "# Ours.");
    bay.write("parity.wasm", guest("parity-rust"));
    let count = || bay.run(&["call", "count"]).ok();
    let remove = |answer| Finished::of(&mut bay.command(&["remove", "parity"]), answer).ok();
    bay.run(&["install", "parity.wasm"]).ok();
    assert_eq!(count(), "1\n");
    assert_has(remove("n\n"), "Its state is kept");
    assert!(!bay.path("plugins/parity.wasm").exists());
    assert_eq!(bay.read("plugins/toolbay.toml").trim(), "# Ours.");
    assert_has(bay.run(&["install", "parity.wasm"]).failed(), "--keep-state or --delete-state");
    Finished::of(&mut bay.command(&["install", "parity.wasm"]), "keep\n").ok();
    assert_eq!(count(), "2\n");
    remove("");
    bay.run(&["install", "parity.wasm", "--delete-state"]).ok();
    assert_eq!(count(), "1\n");
    assert_has(remove("y\n"), "Its state is deleted");
    assert_has(bay.run(&["remove", "parity"]).failed(), "there is no plugin parity");
}
