//! `signer`. `tests/check-signatures` has the bundles with certificates.

use crate::support::*;

const NOT_SIGNED: &str = "it is not signed by its `signer`";

#[test]
fn only_a_file_with_the_signers_bundle_is_installed() {
    let (bay, key) = Bay::with_signer();
    let wasm = constant("number", 1);
    let install = || bay.run(&["install", "./plain.wasm"]);
    bay.write("plain.wasm", &wasm);
    assert_has(install().failed(), "there is no plain.wasm.sigstore.json");
    let mut with_another_digest: Value = key.bundle_for(b"another file").parse().unwrap();
    let right: Value = key.bundle_for(&wasm).parse().unwrap();
    with_another_digest["messageSignature"]["messageDigest"] = right["messageSignature"]["messageDigest"].clone();
    for bundle in [
        SigningKey::generate().bundle_for(&wasm),
        key.bundle_for(b"another file"),
        with_another_digest.to_string(),
        "{".into(),
    ] {
        bay.write("plain.wasm.sigstore.json", bundle);
        assert_has(install().failed(), NOT_SIGNED);
    }
    assert!(!bay.path("plugins/plain.wasm").exists());

    bay.write("plain.wasm.sigstore.json", format!("\u{feff}{right:#}\r\n"));
    bay.write("other.pub", SigningKey::generate().pem());
    for signer in [
        "{ key = '../team.pub' }",
        "{ key = '../other.pub', trusted_root = '../root.json' }",
        "{ identity = 'team@example.com', issuer = 'https://id.example.com', trusted_root = '../root.json' }",
    ] {
        bay.settings(&format!("[plugin.plain]\nsigner = {signer}"));
        assert_has(install().failed(), NOT_SIGNED);
    }
    bay.settings(&format!("[plugin.plain]\n{SIGNER}"));
    install().ok();
    assert_eq!(called_number(&bay, &["number"]), 1);
    assert_has(bay.run(&["list"]).ok(), "signed by   the key ");
    bay.run(&["remove", "plain"]).ok();
    assert!(!bay.path("plugins/plain.wasm.sigstore.json").exists());
}

#[test]
fn a_file_that_is_dropped_in_serves_once_its_bundle_has_come_and_the_last_signed_one_until_then() {
    let (bay, key) = Bay::with_signer();
    bay.write_signed("plugins/plain.wasm", &constant("number", 1), &key);
    let mut client = bay.client();
    assert_eq!(client.call("number", json!({}))["structuredContent"]["result"], 1);

    bay.write_signed("plugins/plain.wasm", &constant("number", 2), &SigningKey::generate());
    status_when(&mut client, "plain", |status| status["problem"] == NOT_SIGNED);
    assert_eq!(client.call("number", json!({}))["structuredContent"]["result"], 1);
    assert_eq!(called_number(&bay, &["number"]), 1);
    assert_has(bay.run(&["grant", "plain", "--yes"]).failed(), NOT_SIGNED);

    bay.write("plugins/plain.wasm.sigstore.json", key.bundle_for(&constant("number", 2)));
    until("the signed file to serve", || client.call("number", json!({}))["structuredContent"]["result"] == 2);
    bay.run(&["rollback", "plain"]).ok();
    assert_eq!(called_number(&bay, &["number"]), 1);
    assert_eq!(bay.status("plain")["problem"], Value::Null);
}

#[test]
fn naming_a_signer_stops_what_was_accepted_without_one_though_it_is_pinned() {
    let (bay, _) = Bay::with_signer();
    let wasm = constant("number", 1);
    bay.put("plain", &wasm);
    let settings = format!("[server]\napproval_wait = '1h'\n{}\napprove = 'all'", pin_settings("plain", &wasm));
    bay.settings(&settings);
    let mut client = bay.client();
    let held = client.send_call("number", json!({}));
    bay.waiting_call();
    bay.settings(&format!("{settings}\n{SIGNER}"));
    assert_has(text_of(&client.reply(held)["result"]), "could not go on");
    until("the tool to go", || client.tools().is_empty());
    assert_eq!(bay.status("plain")["state"], "failed");
}

#[test]
fn the_bundle_comes_from_beside_a_url_or_else_from_the_folder() {
    let (bay, key) = Bay::with_signer();
    let wasm = constant("number", 1);
    let (served, bundle) = (wasm.clone(), key.bundle_for(&wasm));
    let site = Mock::new(move |request| match &*request.path {
        "/signed/plain.wasm.sigstore.json" => respond(200, "", &bundle),
        path if path.ends_with(".wasm") => respond(200, "", &served),
        _ => respond(404, "", ""),
    });
    let install = |folder: &str| bay.run(&["install", &format!("{}/{folder}/plain.wasm", site.origin)]);
    assert_has(install("bare").failed(), "there is no plain.wasm.sigstore.json");
    install("signed").ok();
    std::fs::remove_file(bay.path("plugins/plain.wasm")).unwrap();
    install("bare").ok();
    assert_eq!(called_number(&bay, &["number"]), 1);
}

#[test]
fn a_signer_that_cannot_be_applied_refuses() {
    let (bay, key) = Bay::with_signer();
    bay.write_signed("plugins/plain.wasm", &constant("number", 1), &key);
    bay.write("plugins/far.mcp.toml", "url = 'https://mcp.example.com/mcp'");
    bay.put("writer", &constant("other", 1));
    bay.write("keys/team.pub", "no key");
    let keys =
        "[plugin.plain]\nsigner = { key = '../keys/team.pub' }\n[plugin.writer]\nwrite = { '/keys' = '../keys' }";
    bay.settings(&format!("[plugin.far]\n{SIGNER}\n{keys}"));
    assert_has(&bay.status("far")["problem"], "only a component or an OpenAPI document can be signed");
    assert_has(&bay.status("plain")["problem"], "cannot read the key");
    assert_has(&bay.status("writer")["problem"], "a signer's key or root");
    bay.settings("[plugin.plain]\nsigner = { identity = 'team@example.com' }");
    assert_has(bay.run(&["list"]).failed(), "both `identity` and `issuer`");
}
