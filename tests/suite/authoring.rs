//! From nothing to a live tool, in a folder outside the checkout.

use crate::support::*;

/// The code blocks of a page of the manual, in order.
fn code_in(page: &str, tag: &str) -> String {
    let page = std::fs::read_to_string(repository().join("docs").join(page)).unwrap();
    page.split(&format!("```{tag}\n"))
        .skip(1)
        .map(|block| block.split("\n```").next().unwrap().to_owned() + "\n\n")
        .collect()
}

fn three_commands(language: &str, unit_test: &str, entry: &str, tag: &str) -> Bay {
    // Rust projects share what they build, as they would under a user's own setting.
    let bay = Bay::empty().env("CARGO_TARGET_DIR", built("test-home").join("projects").to_str().unwrap());
    bay.run(&["new", "hello", "--lang", language]).ok();
    assert_has(bay.run(&["new", "hello", "--lang", language]).failed(), "exists already");
    bay.run(&["build", "hello"]).ok();
    assert_eq!(bay.run(&["call", "greet", "{\"name\":\"Ada\"}"]).ok(), "Hello, Ada!\n");
    assert_has(bay.run(&["check", "plugins/hello.wasm"]).ok(), "0 findings");
    Finished::of(bay.program("sh").args(["-c", unit_test]).current_dir(bay.path("hello")), "").ok();

    let template = bay.read(entry);
    bay.write(entry, code_in(&format!("{language}.md"), tag));
    bay.run(&["build", "hello", "--dir", "manual"]).ok();
    assert_has(bay.run(&["check", "manual/hello.wasm"]).ok(), "0 findings");
    bay.write(entry, template);
    bay
}

#[test]
fn in_typescript() {
    let bay = three_commands("typescript", "npm install --silent && npm test", "hello/src/plugin.ts", "ts");
    assert_has(
        Finished::of(bay.command(&["build", "hello"]).env("PATH", ""), "").failed(),
        "node is not installed; install Node.js",
    );
}

#[test]
fn in_python() {
    let bay = three_commands("python", "python3 -m unittest", "hello/main.py", "python");
    let project = bay.read("hello/pyproject.toml");
    bay.write("hello/pyproject.toml", project.replace("dependencies = []", "dependencies = [\"markupsafe==3.0.2\"]"));
    let said = bay.run(&["build", "hello"]).failed().to_lowercase();
    assert!(said.contains("markupsafe") && said.contains("native"), "{said}");
}

#[test]
fn in_rust_with_pins_breaking_changes_and_dev() {
    let bay = three_commands("rust", "cargo test --release", "hello/src/lib.rs", "rust");
    let edit = |from: &str, to: &str| bay.write("hello/src/lib.rs", bay.read("hello/src/lib.rs").replace(from, to));
    let greeting = |client: &mut Client| client.text("greet", json!({ "name": "Ada", "who": "Ada", "age": 1 }));
    bay.run(&["grant", "hello", "--yes"]).ok();
    std::fs::copy(bay.path("plugins/hello.wasm"), bay.path("first.wasm")).unwrap();

    edit("name: &str", "who: &str");
    edit("Hello, {name}", "Hi, {who}");
    assert_has(bay.run(&["build", "hello"]).ok(), "its pin has moved");
    assert_eq!(greeting(&mut bay.client()), "Hi, Ada!");
    let against_first = || bay.run(&["check", "plugins/hello.wasm", "--against", "first.wasm"]).failed();
    assert_has(against_first(), "breaking: the tool \"greet\" renamed the parameter \"name\" to \"who\"");

    edit("export!(greet)", "export!(greet; manifest = |manifest| manifest.net(\"https://a.example\", \"Why not.\"))");
    edit("who: &str", "who: &str, name: u8, #[serde(rename = \"age\")] _age: u8");
    assert_has(bay.run(&["build", "hello"]).ok(), "toolbay grant hello");
    assert_eq!(greeting(&mut bay.client()), "Hi, Ada!");
    let changes = against_first();
    assert!(
        changes.contains("now requires the parameter \"age\"")
            && changes.contains("changed the type of the parameter \"name\""),
        "{changes}"
    );

    edit(" name: u8,", "");
    edit("format!", "broken!");
    let mut client = Client::start(&bay, &mut bay.command(&["dev", "hello"]), MODERN, json!({}));
    client.listen(&[]);
    client.process.logged("it is tried again on save");
    assert!(client.tools().is_empty());
    edit("broken!", "format!");
    client.notice("tools/list_changed");
    assert_eq!(greeting(&mut client), "Hi, Ada!");
    edit("format!", "broken!");
    client.process.logged("the last good build goes on serving");
    assert_eq!(greeting(&mut client), "Hi, Ada!");
    edit("broken!(\"Hi", "format!(\"Yo");
    until("the rebuild", || greeting(&mut client) == "Yo, Ada!");
}

#[test]
fn check_names_what_clients_reject_and_what_the_manifest_does_not_explain() {
    let bay = Bay::with(&["rogue", "conformance"], "");
    let found =
        bay.run(&["check", "plugins/rogue.wasm"]).failed() + &bay.run(&["check", "plugins/conformance.wasm"]).failed();
    for part in [
        "\"spin\" has no annotation",
        "a boolean as the schema of \"anything\"",
        "no object at the root in its output schema",
        "a $ref that could be inlined",
        "anyOf, oneOf or allOf at the root",
        "has const in its input schema",
        "no type for \"value\"",
        "\"test_input_required_result_multiple_inputs\" has a name that some clients reject",
        "it imports wasi:http but asks for no origin",
        "tokens.",
    ] {
        assert_has(&found, part);
    }
    assert_lacks(&found, "\"doubling\" has a $ref");
    bay.put("bare", &constant("number", 1));
    assert_has(bay.run(&["check", "plugins/bare.wasm"]).failed(), "has no description");
}

#[test]
fn every_command_has_an_example_and_completions_know_them() {
    let bay = Bay::empty();
    let completions = bay.run(&["completions", "bash"]).ok();
    for command in
        ["serve", "list", "call", "new", "build", "dev", "check", "grant", "compile", "install", "remove", "connect"]
    {
        assert_has(bay.run(&[command, "--help"]).ok(), &format!(" toolbay {command} "));
        assert_has(&completions, command);
    }
    assert_has(bay.run(&["call", "a", "{name: 1}"]).failed(), "the arguments are not JSON");
    assert_has(bay.run(&["check", "."]).failed(), "is a folder; check the .wasm file");
    assert_has(bay.run(&["build", "."]).failed(), "has no Cargo.toml, pyproject.toml or package.json");
}
