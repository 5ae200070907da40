//! `toolbay publish`.

use crate::support::*;

#[test]
fn a_real_registry_gets_the_wasm_layout_and_a_colleague_the_very_file_with_its_bundle() {
    let (bay, key) = Bay::with_signer();
    let (_registry, host) = registry(&bay);
    let wasm = guest("echo");
    bay.write_signed("plugins/plain.wasm", &wasm, &key);
    let run = |args: &[&str]| Finished::of(&mut without_logins(&bay, args), "");
    let reference = format!("oci://{host}/team/plain:1.0.0");
    assert_has(run(&["publish", "plain", &reference]).failed(), "run `docker login`");
    bay.write("user/.docker/config.json", json!({ "auths": { &host: { "auth": "dGVhbTpzZXNhbWU=" } } }).to_string());
    let printed = run(&["publish", "plain", &reference]).ok();

    let get = |path: &str| {
        let request = web().get(format!("http://{host}/v2/team/plain/{path}")).basic_auth("team", Some("sesame"));
        request.header("accept", "application/vnd.oci.image.manifest.v1+json").send().unwrap().bytes().unwrap()
    };
    let manifest: Value = serde_json::from_slice(&get("manifests/1.0.0")).unwrap();
    assert_eq!(each(&manifest["layers"], "mediaType"), ["application/wasm"]);
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v0+json");
    let config = get(&format!("blobs/{}", manifest["config"]["digest"].as_str().unwrap()));
    let config: Value = serde_json::from_slice(&config).unwrap();
    assert_eq!(
        json!([config["architecture"], config["os"], config["layerDigests"]]),
        json!(["wasm", "wasip2", [digest(&wasm)]])
    );
    assert_has(&config["component"]["exports"], "toolbay:plugin/tools@1.0.0");
    assert_has(&config["component"]["imports"], "wasi:");

    let source = printed.trim().rsplit(' ').next().unwrap();
    assert_eq!(source, format!("{reference}@{}", digest(&get("manifests/1.0.0"))));
    bay.write("colleague/toolbay.toml", format!("[plugin.plain]\n{SIGNER}\n"));
    run(&["install", source, "--dir", "colleague"]).ok();
    assert_eq!(std::fs::read(bay.path("colleague/plain.wasm")).unwrap(), wasm);
    assert_eq!(each(&bay.records("change").into(), "action"), ["publish"]);
}

#[test]
fn it_asks_for_a_token_to_push_and_sends_that_to_no_other_server() {
    let blobs = Mock::new(|_| respond(201, "", ""));
    let tokens = Mock::new(|_| respond_json(200, &json!({ "token": "for-pushing" })));
    let (elsewhere, realm) = (blobs.origin.clone(), tokens.origin.clone());
    let registry = Mock::new(move |request| match request.header("authorization") {
        None => respond(401, &format!("www-authenticate: Bearer realm=\"{realm}/token\"\r\n"), ""),
        Some(_) if request.path.ends_with("/uploads/") => {
            respond(202, &format!("location: {elsewhere}/up?id=1\r\n"), "")
        }
        Some(_) => respond(201, "", ""),
    });
    let bay = Bay::with(&["echo"], "");
    let reference = format!("oci://127.0.0.1:{}/team/echo", registry.port);
    assert_has(
        Finished::of(&mut without_logins(&bay, &["publish", "echo", &reference]), "").ok(),
        "team/echo:latest@sha256:",
    );
    assert_has(&tokens.seen()[0].path, "pull%2Cpush");
    let layer = &blobs.seen()[0];
    assert_eq!(layer.path, format!("/up?id=1&digest={}", digest(&layer.body).replace(':', "%3A")));
    assert_eq!((layer.header("authorization"), &layer.body), (None, &guest("echo")));
}

#[test]
fn what_should_not_be_published_is_sent_nowhere() {
    let registry = Mock::saying("");
    let bay = Bay::with(&["echo"], &pin_settings("echo", b"another file"));
    bay.put("broken", b"no component");
    bay.write("plugins/far.mcp.toml", "url = 'https://mcp.example.com/mcp'");
    let reference = format!("oci://127.0.0.1:{}/team/a:1", registry.port);
    for (name, reference, why) in [
        ("echo", &*reference, "not the one that is pinned"),
        ("broken", &reference, "does not load"),
        ("far", &reference, "only a component"),
        ("missing", &reference, "there is no "),
        ("broken", "oci://team/a:1", "name the registry's host"),
        ("broken", &reference[6..], "is not a reference"),
        ("broken", &format!("{reference}@{}", digest(b"")), "give a tag"),
    ] {
        assert_has(Finished::of(&mut without_logins(&bay, &["publish", name, reference]), "").failed(), why);
    }
    assert!(registry.seen().is_empty());
}
