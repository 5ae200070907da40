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
    let clone = "git init -q hello && git -C hello add . && git -C hello checkout-index -a --prefix=../clone/";
    Finished::of(bay.program("sh").args(["-c", clone]), "").ok();
    assert_has(bay.run(&["restore", "clone"]).ok(), &format!("`{}`", unit_test.trim_end_matches(" --release")));
    Finished::of(bay.program("sh").args(["-c", unit_test]).current_dir(bay.path("clone")), "").ok();

    let template = bay.read(entry);
    let code = code_in(&format!("{language}.md"), tag);
    // Go's page ends with a second file, its test.
    bay.write(entry, code.split("\npackage main\n").next().unwrap());
    // The tests' guests have this version, so its core is in the cache.
    let project = (language == "python").then(|| bay.read("hello/pyproject.toml"));
    if let Some(project) = &project {
        bay.write("hello/pyproject.toml", project.replace("dependencies = []", "dependencies = ['pydantic==2.14.4']"));
    }
    bay.run(&["build", "hello", "--dir", "manual"]).ok();
    if let Some(project) = project {
        bay.write("hello/pyproject.toml", project);
    }
    assert_has(bay.run(&["check", "manual/hello.wasm"]).ok(), "0 findings");
    bay.write(entry, template);
    bay
}

#[test]
fn in_typescript() {
    let bay = three_commands("typescript", "npm test", "hello/src/plugin.ts", "ts");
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

/// Builds with one edit of a file, and returns why that failed.
fn refusal_of(bay: &Bay, file: &str, from: &str, to: &str) -> String {
    let source = bay.read(file);
    assert_has(&source, from);
    bay.write(file, source.replace(from, to));
    let said = bay.run(&["build", file.split('/').next().unwrap()]).failed();
    bay.write(file, source);
    said
}

#[test]
fn in_go() {
    let bay = three_commands("go", "go test", "hello/main.go", "go");
    assert_has(refusal_of(&bay, "hello/main.go", "\"greet\"", "\"\""), "hello has a wrong definition");
    assert_has(refusal_of(&bay, "hello/main.go", "func main() {", "func main( {"), "main.go:");
    let said = Finished::of(bay.command(&["build", "hello"]).env("PATH", ""), "").failed();
    assert_has(said, "go is not installed; install Go 1.24 or newer");
}

#[test]
fn in_c() {
    let bay = three_commands("c", "make check", "hello/src/plugin.c", "c");
    assert_has(refusal_of(&bay, "hello/src/plugin.c", "toolbay_text(", "toolbay_text(("), "src/plugin.c:");
    assert_has(
        refusal_of(&bay, "hello/src/plugin.c", "\"object\"", "\"thing\""),
        "the tool \"greet\": its input schema",
    );
    assert_has(refusal_of(&bay, "hello/src/plugin.c", ".run = greet", ".run = 0"), "the tool \"greet\" has no .run");
    assert_has(refusal_of(&bay, "hello/plugin.toml", "flags", "flag"), "unknown field `flag`");
    let mut without_clang = bay.command(&["build", "hello"]);
    let said = Finished::of(without_clang.env("PATH", "").env("WASI_SDK_PATH", "none"), "").failed();
    assert_has(said, "clang for WASI is not installed; on Debian and Ubuntu, run `sudo apt install clang");
}

#[test]
fn in_rust_slips_are_named_before_anything_is_linked() {
    let bay = Bay::empty().env("CARGO_TARGET_DIR", built("test-home").join("projects").to_str().unwrap());
    // In a shared target folder, cargo takes two projects of one name for the same.
    bay.run(&["new", "slips"]).ok();
    let said = refusal_of(&bay, "slips/src/lib.rs", "-> String {", "-> String {{");
    assert_has(&said, "has a syntax error");
    assert_lacks(&said, "Compiling");
    for (uri, cure) in [("x://{name*}", "write {+name}"), ("x://{other}", "the URI has no variable {name}")] {
        let resource = format!("#[toolbay_sdk::resource(uri = \"{uri}\")]");
        assert_has(refusal_of(&bay, "slips/src/lib.rs", "#[tool(read_only)]", &resource), cure);
    }
}

#[test]
fn in_rust_with_pins_breaking_changes_and_dev() {
    let bay = three_commands("rust", "cargo test --release", "hello/src/lib.rs", "rust");
    let edit = |from: &str, to: &str| bay.write("hello/src/lib.rs", bay.read("hello/src/lib.rs").replace(from, to));
    let greeting = |client: &mut Client| client.text("greet", json!({ "name": "Ada", "who": "Ada", "age": 1 }));
    bay.run(&["grant", "hello", "--yes"]).ok();
    std::fs::copy(bay.path("plugins/hello.wasm"), bay.path("first.wasm")).unwrap();
    bay.run(&["install", "first.wasm", "--dir", "crowded"]).ok();
    assert_has(bay.run(&["build", "hello", "--dir", "crowded"]).ok(), "of first is renamed to \"first_greet\"");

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
        "no type for \"contactMethod\"",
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
    let for_authors = ["call", "read", "prompt", "new", "restore", "build", "dev", "check"];
    for command in for_authors.into_iter().chain(["serve", "list", "grant", "compile", "install", "remove", "connect"])
    {
        assert_has(bay.run(&[command, "--help"]).ok(), &format!(" toolbay {command} "));
        assert_has(&completions, command);
    }
    assert_has(bay.run(&["call", "a", "{name: 1}"]).failed(), "the arguments are not JSON");
    assert_has(bay.run(&["check", "."]).failed(), "is a folder; check the .wasm file");
    assert_has(bay.run(&["build", "."]).failed(), "has none of Cargo.toml, pyproject.toml, package.json, go.mod");
}
