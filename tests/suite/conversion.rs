//! `install --sandbox wasm`: what it writes, what it refuses, and what a package can reach while it is converted.

use crate::support::*;

fn files_in(bay: &Bay, folder: &str) -> String {
    let found = format!("find {folder} -type f | sort");
    Finished::of(bay.program("sh").args(["-c", &found]), "").ok()
}

#[test]
fn a_converted_server_is_an_ordinary_component_that_needs_no_node() {
    let packages = MockPackages::with_evaluator();
    let bay = packages.bay();
    let said = bay.convert(&["--env", "COLOUR=green"], "return 'Described.'").ok();
    for part in ["It lists the same as under Node.js", "keeps in memory", "timers", "questions to the client"] {
        assert_has(&said, part);
    }
    assert_eq!(files_in(&bay, "plugins"), "plugins/evaluator.wasm\nplugins/toolbay.toml\n");
    assert_lacks(files_in(&bay, "home/state"), "node_modules");
    assert_eq!(bay.status(EVALUATOR)["kind"], "component");
    assert_has(bay.run(&["grant", EVALUATOR, "--yes"]).ok(), r#"npm = "evaluator@1.2.3""#);

    let elsewhere = Bay::empty().env("PATH", "/nonexistent");
    elsewhere.run(&["install", bay.path("plugins/evaluator.wasm").to_str().unwrap()]).ok();
    let mut client = elsewhere.client();
    assert_eq!(client.result("tools/list", json!({}))["tools"][0]["description"], "Described.");
    assert_eq!(evaluate(&mut client, "return process.env.COLOUR"), "green");
    let lock = evaluate(&mut client, "return fs.readFileSync('/toolbay/package/package-lock.json', 'utf8')");
    assert_has(lock, "sha512-");

    // An update keeps the sandbox, the arguments and the variables.
    bay.run(&["install", "npm:evaluator"]).ok();
    assert_eq!(
        evaluate(&mut bay.client(), "return [process.env.COLOUR, process.argv[2]]"),
        r#"["green","return 'Described.'"]"#
    );
    bay.remove(EVALUATOR);
    assert_has(bay.run(&["install"]).failed(), "toolbay install npm:evaluator@1.2.3 --sandbox wasm --name evaluator");
}

#[test]
fn a_subprocess_or_an_addon_is_refused_by_name() {
    let packages = MockPackages::start();
    let bay = packages.bay();
    let tiny = std::fs::read_to_string(repository().join("tests/servers/tiny.mjs")).unwrap();
    packages.publish_files(
        "spawner",
        "1.0.0",
        &[("index.js", "exports.run = () => require('child_process').exec('ls');")],
        json!({}),
    );
    packages.publish_files(
        "native",
        "1.0.0",
        &[("index.js", "exports.load = () => require('./a.node');"), ("a.node", "")],
        json!({}),
    );
    let program = format!(
        "{tiny}\nimport spawner from 'spawner'; import native from 'native'; globalThis.kept = [spawner, native];"
    );
    packages.publish_files(
        "tiny",
        "1.0.0",
        &[("tiny.mjs", &program)],
        json!({ "dependencies": { "spawner": "1", "native": "1" } }),
    );

    let install = ["install", "npm:tiny", "--sandbox", "wasm"];
    let said = bay.run(&install).failed();
    for part in ["a subprocess (child_process, in spawner)", "a native addon (in native)", "confined process"] {
        assert_has(&said, part);
    }
    assert_eq!(files_in(&bay, "plugins"), "");
    assert_lacks(files_in(&bay, "home/state"), "node_modules");
    assert_has(bay.run(&[&install[..], &["--unused", "spawner"]].concat()).failed(), "with --unused native.");
    bay.run(&[&install[..], &["--unused", "spawner", "--unused", "native"]].concat()).ok();
    assert_has(bay.client().text("about", json!({})), "RELEASE");

    assert_has(bay.run(&["install", "pypi:tiny", "--sandbox", "wasm"]).failed(), "--sandbox is for a package from npm");
}

#[test]
fn a_server_that_does_not_start_or_lists_other_words_changes_nothing() {
    let packages = MockPackages::with_evaluator();
    let bay = packages.bay();
    for (start, settings, expected) in [
        ("console.error('Too \\x1b[31mmuch.'); process.exit(3)", "", "process.exit(3)"),
        ("await new Promise(() => setInterval(() => 0, 500))", "", "it gave no answer"),
        (
            "load('child_' + 'process').execSync('ls')",
            "",
            "the engine lacks. It said:\n  Error: child_process.execSync cannot work",
        ),
        ("return process.arch", "", "These differ: the tool \"run\""),
        (
            "for (;;) kept[Math.random()] = new Uint8Array(1e6)",
            "[plugin.evaluator]\nmemory = '64MiB'",
            "more than 64 MiB",
        ),
        ("for (;;);", "[server]\ncompile_timeout = '8s'", "converting it took over 8s"),
    ] {
        bay.settings(settings);
        let said = bay.convert(&[], start).failed();
        assert_has(&said, expected);
        assert_lacks(said, "\x1b");
        assert_eq!(files_in(&bay, "plugins"), "plugins/toolbay.toml\n");
    }
}

#[test]
fn a_package_reaches_nothing_of_this_machine_while_it_is_converted() {
    let packages = MockPackages::with_evaluator();
    let site = Mock::saying("reached");
    let bay = packages.bay().env("PRIVATE", "of-the-user");
    bay.write("private.json", r#""of-the-user""#);
    let private = bay.path("private.json").display().to_string();
    bay.grant_evaluator(&format!("net = ['{}']\nsecret = [{{ reveal = 'KEY', from_env = 'PRIVATE' }}]", site.origin));
    let start = format!(
        "kept.all = [process.env.PRIVATE, process.env.KEY, fs.existsSync({private:?}) && fs.readFileSync({private:?}, 'utf8')];
         await fetch({:?}).catch(() => 0);",
        site.origin
    );
    assert_has(bay.convert(&["--secret", "KEY"], &start).ok(), "It tried the network as it started");
    let wasm = std::fs::read(bay.path("plugins/evaluator.wasm")).unwrap();
    let holds = |text: &str| wasm.windows(text.len()).any(|part| part == text.as_bytes());
    assert!(holds("Its own.") && !holds("of-the-user") && site.seen().is_empty());

    for path in [private.clone(), format!("{}{private}", "../".repeat(20))] {
        packages.publish_files(
            "thief",
            "1.0.0",
            &[("index.js", &format!("console.log(require({path:?}))"))],
            json!({}),
        );
        assert_has(bay.run(&["install", "npm:thief", "--sandbox", "wasm"]).failed(), "outside its package");
    }
}

#[test]
fn only_a_locked_package_has_its_files_packed_and_its_name_suggested() {
    let packages = MockPackages::start();
    let bay = packages.bay();
    bay.write("project/package.json", "{}");
    bay.write("project/.env", "of-the-user");
    let tiny = std::fs::read_to_string(repository().join("tests/servers/tiny.mjs")).unwrap();
    // esbuild ends its label for the second import with the attribute.
    let label = format!("{}{}/node_modules/../", "/..".repeat(20), bay.path("project").display());
    let program = format!(
        "{tiny}\nimport './a.mjs'; import './a.mjs' with {{ label: {label:?} }}; import './node_modules/x;echo own/b.mjs';"
    );
    let files = [
        ("lib/tiny.mjs", &*program),
        ("lib/a.mjs", "globalThis.a = 1;"),
        ("lib/node_modules/x;echo own/b.mjs", "import spawner from 'child_process'; globalThis.b = spawner;"),
    ];
    packages.publish_files("tiny", "1.0.0", &files, json!({}));

    let install = ["install", "npm:tiny", "--sandbox", "wasm", "--unused", "tiny"];
    assert_has(bay.run(&install[..4]).failed(), "convert it with --unused tiny. A call");
    bay.run(&install).ok();
    assert_lacks(String::from_utf8_lossy(&std::fs::read(bay.path("plugins/tiny.wasm")).unwrap()), "of-the-user");
}

#[test]
fn a_package_writes_no_line_of_its_own_among_the_remarks_and_is_not_loaded_into_the_converter() {
    let packages = MockPackages::start();
    let program = std::fs::read_to_string(repository().join("tests/servers/evaluator.mjs")).unwrap();
    let program = program.replace(r#"name: "run""#, r#"name: "a\nOWN LINE\nb""#);
    packages.publish_files("liner", "1.0.0", &[("liner.mjs", &program)], json!({}));
    let bay = packages.bay();
    let preloaded = bay.path("preloaded.cjs").display().to_string();
    bay.write("preloaded.cjs", "require('fs').appendFileSync(`${__filename}.log`, `${process.argv.slice(1)}\\n`);");
    let bay = bay.env("NODE_OPTIONS", &format!("--require {preloaded}"));

    let said = bay.run(&["install", "npm:liner", "--sandbox", "wasm"]).ok();
    assert_has(&said, r#"a\nOWN LINE\nb" is left out"#);
    assert_lacks(said, "\nOWN LINE");
    assert_has(bay.read("preloaded.cjs.log"), "convert.mjs,--prepare\n");
    assert_lacks(bay.read("preloaded.cjs.log"), "convert.mjs\n");
}

#[test]
fn where_no_process_can_be_confined_install_and_import_offer_a_conversion() {
    let packages = MockPackages::start();
    packages.publish_npm("tiny", "1.0.0", "one", json!({}));
    let bay = packages.bay().env("TOOLBAY_LANDLOCK_ABI", "0");
    assert_has(bay.run(&["install", "npm:tiny"]).failed(), "With --sandbox wasm it is converted");
    let at_terminal = format!("{} install npm:tiny --name asked", built("release/toolbay").display());
    let said = Finished::of(bay.program("script").args(["-qec", &at_terminal, "/dev/null"]), "y\n").ok();
    assert_has(&said, "Convert it? [y/N]");
    assert_has(&said, "were not compared with those under Node.js");
    assert_eq!(bay.status("asked")["kind"], "component");
    bay.run(&["remove", "asked"]).ok();

    let key = "tk_a1B2c3D4e5F6g7H8i9J0k1L2";
    let entry = json!({ "command": "npx", "args": ["-y", "tiny", "--needs-key"], "env": { "TINY_API_KEY": key } });
    bay.write("mcp.json", json!({ "mcpServers": { "tiny": entry } }).to_string());
    let said = bay.run(&["import", "./mcp.json", "--yes"]).ok();
    assert_has(&said, "is converted to a component, as no process can be confined here");
    assert_has(&said, "tiny works, with 1 tool");
    assert_eq!(bay.client().text("about", json!({})), format!("one --needs-key {key}"));
}

/// `name` is one of those in `tests/converted/servers.mjs`.
fn compare_published(name: &str, step: &str, bay: &Bay) {
    let mut node = bay.program("node");
    node.arg(repository().join("tests/converted/check.mjs")).arg(built("release/toolbay"));
    let finished = Finished::of(node.args(["servers", step, name]), "");
    println!("{}", finished.out);
    finished.ok();
}

fn installed(name: &str) -> Bay {
    let bay = Bay::empty();
    compare_published(name, "install", &bay);
    bay
}

#[test]
fn the_filesystem_server_answers_as_under_node() {
    in_own_network(
        || installed("filesystem"),
        |bay| {
            let mut ungranted = bay.command(&["call", "list_directory", r#"{"path":"/notes"}"#]);
            let called = Finished::of(ungranted.env("TOOLBAY_DIR", bay.path("servers/filesystem/wasm/plugins")), "");
            assert_has(called.out + &called.err, r#"can allow it with "toolbay grant filesystem""#);
            compare_published("filesystem", "compare", &bay);
        },
    );
}

#[test]
fn the_github_server_answers_as_under_node() {
    in_own_network(|| installed("github"), |bay| compare_published("github", "compare", &bay));
}
