//! `toolbay rollback`.

use crate::support::*;

fn install(bay: &Bay, number: u32) -> String {
    bay.write(&format!("v{number}/plain.wasm"), constant("number", number));
    bay.run(&["install", &format!("./v{number}/plain.wasm")]).ok()
}

#[test]
fn it_returns_to_the_version_before_with_its_pin_and_its_source_under_a_running_host() {
    let bay = Bay::with(&[], "# Ours.");
    install(&bay, 1);
    assert_has(bay.run(&["rollback", "plain"]).failed(), "no earlier version of plain");
    let mut client = bay.client();
    install(&bay, 2);
    install(&bay, 3);
    let mut serves = |number: u32| {
        until("the version to serve", || client.call("number", json!({}))["structuredContent"]["result"] == number)
    };
    serves(3);
    assert_has(bay.run(&["rollback", "plain"]).ok(), &digest(&constant("number", 2)));
    serves(2);
    assert_has(bay.read("plugins/toolbay.toml"), "# Ours.");

    bay.write("second/toolbay.toml", bay.read("plugins/toolbay.toml"));
    bay.run(&["install", "--dir", "second"]).ok();
    assert_eq!(called_number(&bay, &["number", "--dir", "second"]), 2);
    bay.run(&["rollback", "plain"]).ok();
    serves(3);
    assert_eq!(each(&bay.records("change").into(), "action")[3..], ["rollback", "rollback"]);
}

#[test]
fn it_discards_an_update_that_is_held_back_or_broken_and_keeps_the_grants() {
    let bay = Bay::empty();
    install(&bay, 1);
    bay.run(&["grant", "plain", "--yes", "--net", "https://a.example"]).ok();
    assert_has(install(&bay, 2), "held back");
    assert_has(bay.run(&["rollback", "plain"]).ok(), "reach https://a.example");
    assert_has(bay.read("plugins/toolbay.toml"), "v1/plain.wasm");
    bay.put("plain", b"broken");
    let said = bay.run(&["rollback", "plain"]).ok();
    assert_eq!(bay.read(said.split("is kept as ").nth(1).unwrap().split(".\n").next().unwrap()), "broken");
    assert_eq!(std::fs::read(bay.path("plugins/plain.wasm")).unwrap(), constant("number", 1));
    assert_eq!(bay.status("plain")["problem"], Value::Null);
}

#[test]
fn it_works_for_a_file_that_was_only_dropped_in_and_not_past_a_guard_or_a_removal() {
    let bay = Bay::empty();
    for (function, number) in [("old", 1), ("new", 2)] {
        bay.put("plain", &constant(function, number));
        assert_eq!(called_number(&bay, &[function]), number);
    }
    bay.settings("[plugin.plain]\napprove = ['new']");
    assert_has(bay.run(&["rollback", "plain"]).failed(), "guards nothing in this version");
    bay.settings("# None.");
    bay.run(&["rollback", "plain"]).ok();
    assert_eq!(called_number(&bay, &["old"]), 1);
    assert_eq!(bay.read("plugins/toolbay.toml"), "# None.\n");

    bay.run(&["remove", "plain"]).ok();
    assert_has(bay.run(&["rollback", "plain"]).failed(), "there is no ");
    install(&bay, 3);
    assert_has(bay.run(&["rollback", "plain"]).failed(), "no earlier version");
}

#[test]
fn a_version_that_had_no_source_does_not_get_the_later_ones() {
    let bay = Bay::empty();
    bay.put("plain", &constant("number", 1));
    assert_eq!(called_number(&bay, &["number"]), 1);
    install(&bay, 2);
    bay.run(&["rollback", "plain"]).ok();
    assert_lacks(bay.read("plugins/toolbay.toml"), "source");
    bay.run(&["rollback", "plain"]).ok();
    assert_has(bay.read("plugins/toolbay.toml"), "v2/plain.wasm");
}

#[test]
fn a_damaged_copy_is_refused_and_changes_nothing() {
    let bay = Bay::empty();
    install(&bay, 1);
    install(&bay, 2);
    let copy =
        format!("{}/earlier/plain.{}", accepted_folder(&bay.path("plugins")), &digest(&constant("number", 1))[7..]);
    bay.write(&copy, constant("number", 9));
    assert_has(bay.run(&["rollback", "plain"]).failed(), "missing or damaged");
    assert_eq!(called_number(&bay, &["number"]), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_gets_its_earlier_package_again() {
    let packages = MockPackages::start();
    let bay = packages.bay();
    for (version, release) in [("1.0.0", "first"), ("2.0.0", "second")] {
        packages.publish_npm("tiny", version, release, json!({}));
        bay.run(&["install", &format!("npm:tiny@{version}")]).ok();
    }
    assert_has(bay.run(&["call", "about"]).ok(), "second");
    bay.run(&["rollback", "tiny"]).ok();
    assert_has(bay.run(&["call", "about"]).ok(), "first");
    assert_has(bay.read("plugins/tiny.mcp.toml"), "tiny@1.0.0");
    assert_eq!(bay.status("tiny")["problem"], Value::Null);
}

#[test]
fn an_earlier_version_gets_no_grant_that_it_never_had_without_a_review() {
    let bay = Bay::empty();
    let grant = |origin: &str| bay.run(&["grant", "plain", "--yes", "--net", origin]).ok();
    install(&bay, 1);
    grant("https://a.example");
    install(&bay, 2);
    grant("https://a.example");
    for number in [1, 2] {
        assert_lacks(bay.run(&["rollback", "plain"]).ok(), "held back");
        assert_eq!(called_number(&bay, &["number"]), number);
    }
    grant("https://b.example");
    assert_has(bay.run(&["rollback", "plain"]).ok(), "held back until you review it");
    assert_eq!(called_number(&bay, &["number"]), 2);
    bay.run(&["grant", "plain", "--yes"]).ok();
    assert_eq!(called_number(&bay, &["number"]), 1);
}
