//! Node's modules in a component. Tables of cases run there and in the real Node.js, and the answers must agree.

use crate::support::*;

const GUEST: &str = "node-typescript";

fn script(name: &str) -> std::path::PathBuf {
    repository().join("tests/guests").join(GUEST).join(name)
}

/// The guest, with the folder `work` at `/work`.
fn bay_with(settings: &str) -> Bay {
    let bay = Bay::with(&[GUEST], "");
    grant(&bay, "", settings);
    bay
}

fn grant(bay: &Bay, server: &str, more: &str) {
    bay.write("work/.keep", "");
    bay.settings(&format!("{server}\n[plugin.{GUEST}]\ntimeout = '170s'\nwrite = {{ '/work' = '../work' }}\n{more}"));
}

fn with(arguments: &Value, name: &str, value: Value) -> Value {
    let mut arguments = arguments.clone();
    arguments[name] = value;
    arguments
}

fn in_node(bay: &Bay, arguments: &Value) -> Value {
    let mut node = bay.program("node");
    node.env("NODE_EXTRA_CA_CERTS", bay.path("ca.pem")).arg(script("native.js"));
    node.arg(with(arguments, "folder", json!(bay.path("work").canonicalize().unwrap())).to_string());
    serde_json::from_str(&Finished::of(&mut node, "").ok()).unwrap()
}

fn in_component(client: &mut Client, arguments: &Value) -> Value {
    let result = client.call("cases", with(arguments, "folder", json!("/work")));
    serde_json::from_str(&each(&result["content"], "text")[0]).unwrap_or_else(|_| panic!("{result}"))
}

/// Goes down to the first difference, since the answers are long.
#[track_caller]
fn assert_same(ours: &Value, nodes: &Value, place: &str) {
    if let (Some(ours), Some(nodes)) = (ours.as_array(), nodes.as_array()) {
        for (index, (ours, nodes)) in ours.iter().zip(nodes).enumerate() {
            assert_same(ours, nodes, &format!("{place}[{index}]"));
        }
    }
    assert_eq!(ours, nodes, "{place}: the component's answer is on the left, and Node's on the right");
}

#[track_caller]
fn compare(bay: &Bay, client: &mut Client, arguments: &Value) {
    let ours = in_component(client, arguments);
    let nodes = in_node(bay, arguments);
    assert!(!nodes.as_object().unwrap().is_empty(), "no case ran");
    for (name, answer) in nodes.as_object().unwrap() {
        assert!(answer["gave"].is_array() || answer["gave"].is_string(), "{name} in Node: {answer}");
        assert_eq!(ours[name]["threw"], Value::Null, "{name}");
        assert_same(&ours[name]["gave"], &answer["gave"], &format!("{name} with the seed {}", arguments["seed"]));
    }
}

/// Compares a case that takes what the same case has made, as `name`. Each side makes it once.
fn compare_crosswise(bay: &Bay, client: &mut Client, arguments: &Value, case: &str, name: &str) -> Value {
    let only = with(arguments, "only", json!(case));
    let by_component = in_component(client, &only)[case]["gave"].take();
    let by_node = in_node(bay, &only)[case]["gave"].take();
    compare(bay, client, &with(arguments, name, by_node.clone()));
    let [of_ours, of_its_own] = [by_component, by_node].map(|made| in_node(bay, &with(&only, name, made)));
    assert_eq!(of_ours, of_its_own);
    of_ours[case]["gave"].clone()
}

/// PEM texts of each type of key, and in each form.
fn keys(bay: &Bay) -> Value {
    let commands = [
        ("rsa", "genpkey -algorithm rsa"),
        ("ec", "genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256"),
        ("ed25519", "genpkey -algorithm ed25519"),
        ("pkcs1", "pkey -in rsa -traditional"),
        ("sec1", "pkey -in ec -traditional"),
        ("spki", "pkey -in ec -pubout"),
        ("pkcs1-public", "rsa -in rsa -RSAPublicKey_out"),
        ("certificate", "req -x509 -key rsa -subj /CN=test"),
    ];
    let mut keys = json!({});
    for (name, command) in commands {
        Finished::of(bay.program("openssl").args(command.split(' ')).args(["-out", name]), "").ok();
        keys[name] = bay.read(name).into();
    }
    keys
}

#[test]
fn buffers_streams_and_the_small_modules_answer_as_in_node() {
    let bay = bay_with("");
    let mut client = bay.client();
    for seed in 1..=3 {
        compare(&bay, &mut client, &json!({ "area": "basics", "seed": seed }));
    }
}

#[test]
fn the_webs_apis_answer_as_in_node() {
    let bay = bay_with("");
    compare(&bay, &mut bay.client(), &json!({ "area": "web", "seed": 1 }));
}

#[test]
fn files_answer_as_in_node() {
    let bay = bay_with("");
    let mut client = bay.client();
    compare(&bay, &mut client, &json!({ "area": "files", "seed": 1 }));
    for seed in 2..=5 {
        compare(&bay, &mut client, &json!({ "area": "files", "only": "anyOperations", "seed": seed }));
    }
}

#[test]
fn crypto_answers_as_in_node_and_each_accepts_the_others_signatures() {
    let bay = bay_with("");
    let arguments = json!({ "area": "crypto", "seed": 1, "keys": keys(&bay) });
    let verdicts = compare_crosswise(&bay, &mut bay.client(), &arguments, "signing", "signatures");
    assert_eq!(verdicts, json!(vec![[true, false, false]; 5]));
}

#[test]
fn zlib_answers_as_in_node_and_each_unpacks_what_the_other_packs() {
    let bay = bay_with("");
    let pack = "zlib.brotliCompressSync('The information about the world. '.repeat(99)).toString('base64')";
    let brotli = Finished::of(bay.program("node").args(["-p", pack]), "").ok();
    let arguments = json!({ "area": "zlib", "seed": 1, "brotli": brotli });
    compare_crosswise(&bay, &mut bay.client(), &arguments, "crossing", "packed");
}

#[test]
fn packages_for_files_and_tokens_work_unchanged() {
    let bay = bay_with("");
    compare(&bay, &mut bay.client(), &json!({ "area": "packages", "keys": keys(&bay) }));
}

/// A port at which nothing listens, in a network of the test's own.
const CLOSED: &str = "http://127.0.0.1:9999";

/// Starts the site and grants it. Returns its origins for HTTP and for HTTPS.
fn start_site(bay: &Bay, settings: &str) -> (Process, String, String) {
    make_certificates(bay);
    let site = bay.spawn(bay.program("node").arg(script("site.js")).args(["server.pem", "server.key"]));
    let origins = site.logged("serving ");
    let (plain, secure) = origins.split_once(' ').unwrap();
    let net = format!("net = ['{plain}', '{secure}', '{CLOSED}']\nprivate_net = ['127.0.0.0/8', '::1/128']");
    grant(bay, "[server]\nca_file = '../ca.pem'", &format!("{net}\n{settings}"));
    (site, plain.into(), secure.into())
}

#[test]
fn fetch_http_and_popular_clients_answer_as_in_node_over_http_and_https() {
    in_own_network(
        || bay_with(""),
        |bay| {
            let (_site, plain, secure) = start_site(&bay, "");
            let mut client = bay.client();
            for (origin, other) in [(&plain, &secure), (&secure, &plain)] {
                for area in ["fetch", "http", "clients"] {
                    let arguments = json!({ "area": area, "origin": origin, "other": other, "closed": CLOSED });
                    compare(&bay, &mut client, &arguments);
                }
            }
        },
    );
}

#[test]
fn a_careless_handler_leaks_no_handle_in_a_reused_instance() {
    in_own_network(
        || bay_with(""),
        |bay| {
            // So few that one handle lost in five calls would end the instance, and its count with it.
            let (_site, origin, _) = start_site(&bay, "instances = 'reused'\nhandles = 32");
            let mut client = bay.client();
            for call in 1..=200 {
                let result = client.call("careless", json!({ "origin": origin, "closed": CLOSED, "folder": "/work" }));
                assert_eq!(each(&result["content"], "text")[0], format!("call {call} read 600"));
            }
        },
    );
}

#[test]
fn a_request_without_a_grant_fails_with_a_code_and_the_denial() {
    let mock = Mock::saying("never");
    let said = text_of(&bay_with("").client().call("get", json!({ "url": mock.origin })));
    assert_has(&said, "EACCES");
    assert_has(&said, "may not reach");
    assert!(mock.seen().is_empty());
}

#[test]
fn files_stay_within_their_grants() {
    let bay = bay_with("read = { '/data/notes' = '../notes' }");
    bay.write("notes/a.txt", "A note.");
    bay.write("outside.txt", "Not granted.");
    std::os::unix::fs::symlink("../outside.txt", bay.path("notes/link")).unwrap();
    let mut client = bay.client();
    let mut fs = |name: &str, args: Value| text_of(&client.call("fs", json!({ "name": name, "args": args })));

    assert_eq!(fs("readFileSync", json!(["data/notes/a.txt", "utf8"])), "\"A note.\"");
    assert_eq!(fs("readdirSync", json!(["/"])), r#"["data","tmp","work"]"#);
    assert_eq!(fs("realpathSync", json!(["/work/../data/notes/a.txt"])), "\"/data/notes/a.txt\"");
    assert_eq!(fs("accessSync", json!(["/work", 2])), "null");
    assert_has(fs("accessSync", json!(["/data/notes/a.txt", 2])), "EACCES");
    assert_has(fs("writeFileSync", json!(["/data/notes/a.txt", "Changed."])), "granted for reading only");
    assert_has(fs("rmSync", json!(["/data/notes/a.txt"])), "EPERM");
    assert_has(fs("readFileSync", json!(["/data/notes/link"])), "EPERM");
    assert_has(fs("realpathSync", json!(["/data/notes/link"])), "EPERM");
    assert_has(fs("readFileSync", json!([bay.path("outside.txt")])), "ENOENT");
    assert_has(fs("mkdirSync", json!(["/other/deep", { "recursive": true }])), "it is in no granted folder");
    assert_eq!(bay.read("notes/a.txt"), "A note.");
}

#[test]
fn calls_that_append_at_once_lose_nothing() {
    let bay = bay_with("");
    let mut client = bay.client();
    let append = json!({ "name": "appendFileSync", "args": ["/work/log", "line\n"] });
    let calls: Vec<_> = (0..40).map(|_| client.send_call("fs", append.clone())).collect();
    for call in calls {
        client.reply(call);
    }
    assert_eq!(bay.read("work/log"), "line\n".repeat(40));
}

#[test]
fn each_instance_has_randomness_and_a_tmp_of_its_own() {
    let bay = bay_with("");
    let mut client = bay.client();
    let [first, second] = [(); 2].map(|()| client.text("random", json!({})));
    assert!(first.split(' ').zip(second.split(' ')).all(|(a, b)| a != b), "{first} and {second}");
    assert_eq!([(); 2].map(|()| client.text("temporary", json!({}))), ["1", "1"]);
}

#[test]
fn process_has_the_granted_variables_writes_to_the_log_and_cannot_exit() {
    let bay = bay_with("env = { COLOUR = 'green' }");
    let called = bay.run(&["call", "process"]);
    assert_has(&called.err, "one line\n");
    assert_has(&called.err, "unfinished\n");
    let variables: Value = serde_json::from_str(&called.ok()).unwrap();
    assert_eq!(variables, json!({ "COLOUR": "green", "NODE_ENV": "production" }));
    assert_has(bay.client().failure("exit", json!({})), "the plugin called process.exit(3)");
}
