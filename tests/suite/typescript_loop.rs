//! The TypeScript author's loop: restoring a clone, and the quick check before anything is compiled.

use crate::support::*;

const TOOL: &str = "import { Plugin } from '@toolbay/sdk';\nconst plugin = new Plugin();\nexport default plugin;\n";

fn project() -> Bay {
    let bay = Bay::empty();
    bay.write("hello/package.json", r#"{ "name": "hello", "type": "module" }"#);
    bay
}

/// Runs the SDK's script as `toolbay build` does first.
fn describe(bay: &Bay, source: &str) -> Finished {
    bay.write("hello/src/plugin.ts", source);
    let mut node = bay.program("node");
    node.arg(repository().join("plugins/sdk/typescript/build.mjs")).args(["--describe", "out.json"]);
    node.current_dir(bay.path("hello")).env("TOOLBAY_TOOLCHAINS", bay.path("home/cache/toolchains"));
    Finished::of(&mut node, "")
}

#[test]
fn a_fresh_clone_passes_its_tests_after_restore() {
    let bay = Bay::cold();
    bay.run(&["new", "hello", "--lang", "typescript"]).ok();
    // What a clone lacks, with what the first release left in its place.
    _ = std::fs::remove_dir_all(bay.path("hello/.toolbay"));
    let old_toolchain = "hello/.toolbay/plugins/sdk/typescript/toolchain/node_modules";
    bay.write(&format!("{old_toolchain}/.installed"), "");
    bay.run(&["restore", "hello"]).ok();
    assert_has(Finished::of(bay.program("npm").arg("test").current_dir(bay.path("hello")), "").ok(), "pass 1");
    assert!(!bay.path(old_toolchain).exists());
    let toolchains = std::fs::read_dir(bay.path("home/cache/toolchains")).into_iter().flatten();
    assert_eq!(toolchains.count(), 0);
}

#[test]
fn a_mistake_is_named_with_its_line_before_anything_is_compiled() {
    let bay = project();
    let secret = "new Plugin({ access: [{ secret: '{api}', header: 'X-Key', reason: 'To sign in.' }] });";
    for (line, expected) in [
        ("plugin.tool('a', {} () => '');", "src/plugin.ts:4:"),
        (secret, "src/plugin.ts:4: the plugin: options.access[0].secret must be an object"),
        ("plugin.tool('a', { task: true }, () => '');", "src/plugin.ts:4: the tool a: options.task must be one of"),
        // The host's own rules see to these.
        ("plugin.resource('toolbay://a', { name: 'a' }, () => '');", "toolbay:// is reserved"),
        ("plugin.tool('a', { input: { type: 'object', required: 1 } }, () => '');", "its input schema"),
    ] {
        bay.write("hello/src/plugin.ts", format!("{TOOL}{line}\n"));
        let said = bay.run(&["build", "hello"]).failed();
        assert_has(&said, expected);
        assert_lacks(&said, "Making the component");
    }
}

#[test]
fn the_check_describes_a_plugin_and_shows_nothing_that_it_prints() {
    let bay = project();
    let access =
        "access: [{ secret: { origin: '{api}', header: 'X-Key' }, reason: 'A.' }, { reveal: 'URL', reason: 'B.' }]";
    let source = TOOL.replace("()", &format!("({{ options: {{ api: {{ description: 'Where.' }} }}, {access} }})"))
        + "console.log('loading');
           await Promise.resolve();
           plugin.tool('a', {}, () => '');
           plugin.resource('x://{id}', { name: 'x' }, () => '');
           plugin.prompt('p', {}, () => '');";
    let finished = describe(&bay, &source);
    assert_lacks(&finished.err, "loading");
    assert_eq!(finished.ok(), "");
    let expected = json!({
        "tools": [{ "name": "a", "inputSchema": { "type": "object", "properties": {} } }],
        "resources": [],
        "templates": [{ "uriTemplate": "x://{id}", "name": "x" }],
        "prompts": [{ "name": "p" }],
        "options": [{ "name": "api", "description": "Where.", "default": null, "required": false }],
        "requests": [
            { "secret": { "origin": "{api}", "header": "X-Key", "prefix": "" }, "reason": "A." },
            { "reveal": "URL", "reason": "B." },
        ],
    });
    assert_eq!(bay.read("hello/out.json").parse::<Value>().unwrap(), expected);
}

#[test]
fn an_exception_at_the_top_level_fails_the_check_with_its_line() {
    let bay = project();
    bay.write("hello/out.json", "{}");
    let said = describe(&bay, &format!("{TOOL}console.log('Before.');\nWebSocket.prototype;\n")).failed();
    assert_has(&said, "Before.\n");
    assert_has(&said, "src/plugin.ts:5: ReferenceError: WebSocket is not defined");
    assert!(!bay.path("hello/out.json").exists());
}

#[test]
fn the_top_level_may_recurse_as_deeply_as_a_call_and_is_told_when_it_goes_further() {
    let bay = project();
    let source = "const sum = (count: number): number => (count ? count + sum(count - 1) : 0);\n\
        console.log(sum(8000));\n\
        JSON.stringify(Array.from({ length: 100_000 }).reduce((inner) => [inner], []));\n";
    bay.write("hello/src/plugin.ts", format!("{TOOL}{source}"));
    let said = bay.run(&["build", "hello"]).failed();
    assert_has(&said, "32004000\n");
    assert_has(&said, "error: RangeError: Maximum call stack size exceeded\n");
}

#[test]
fn the_check_gives_the_top_level_neither_files_nor_the_network() {
    let bay = project();
    let api = Mock::new(|_| respond(200, "", b"reached"));
    let source = format!(
        "import {{ writeFileSync }} from 'node:fs';\n{TOOL}
         try {{ writeFileSync({:?}, ''); }} catch {{ plugin.prompt('no-files', {{}}, () => ''); }}
         try {{ await fetch({:?}); }} catch {{ plugin.prompt('no-network', {{}}, () => ''); }}",
        bay.path("written"),
        api.origin,
    );
    describe(&bay, &source).ok();
    let described: Value = bay.read("hello/out.json").parse().unwrap();
    assert_eq!(each(&described["prompts"], "name"), ["no-files", "no-network"]);
    assert!(!bay.path("written").exists() && api.seen().is_empty());
}
