//! Existing servers under Toolbay, beside the bare server, npx and `@anthropic-ai/sandbox-runtime`.
//!
//! `tests/bench/run` has fetched them, and starts this in namespaces where there is only loopback.

mod secret;

use crate::figures::{Bound, Figures, Measure, median};
use crate::folder::Folder;
use crate::plan::{Binary, Plan, in_turn};
use crate::stdio::{Client, Work};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

const TO_LIST: Measure = Measure::Cost("Start to a full tool list, ms");
const RESIDENT: Measure = Measure::Cost("Resident with the list given, MB");
const PROPORTIONAL: Measure = Measure::Cost("The same, with shared pages divided, MB");
const SPAWN: Measure = Measure::Cost("Spawn of a shell script to its first result, ms");
const ONE_ECHO: Measure = Measure::Cost("Echo, one at a time, µs");

const TOOLBAY: &str = "Toolbay";
const BARE: &str = "Bare";
const SANDBOX_RUNTIME: &str = "sandbox-runtime";
const TEN_INSTALLED: &str = "Toolbay, 10 servers";
const TEN_BARE: &str = "The 10, bare";
const ONE_UNDER_NPX: &str = "One server under npx";

const ECHO: Work = Work {
    tool: "echo",
    arguments: |id| format!(r#"{{"message":"hello {id}"}}"#),
    is_right: |id, result| result["content"][0]["text"] == format!("Echo: hello {id}"),
};

pub fn run() {
    let plan = Plan::from_environment();
    let mut figures = Figures::default();
    let scratch = Folder::new(Binary::Measured, &[], "# None.");
    scratch.write("no-network.json", sandbox_settings(json!({ "allowedDomains": [] }), json!({})));
    for part in [listing, spawning, echoing, secret::measure] {
        part(&mut figures, &plan, &scratch);
    }
    figures.print();
}

fn prepared(path: &str) -> PathBuf {
    Path::new("target/bench-servers").canonicalize().unwrap().join(path)
}

fn with_ten_installed() -> Command {
    let mut command = Command::new(Binary::Measured.path());
    command.arg("serve").env("TOOLBAY_HOME", prepared("")).env_remove("TOOLBAY_DIR");
    command
}

/// The very files that Toolbay runs, by the name of their plugin.
fn bare_command_line(name: &str) -> Vec<PathBuf> {
    let only_entry = |folder: PathBuf| folder.read_dir().unwrap().next().unwrap().unwrap().path();
    let package = only_entry(only_entry(prepared("state/servers")).join(name).join("packages"));
    let launch: Value = serde_json::from_slice(&fs::read(package.join("installed.json")).unwrap()).unwrap();
    let parts = ["interpreter", "program"].into_iter().filter_map(|part| launch[part].as_str());
    parts.map(|part| package.join("files").join(part)).collect()
}

fn command_of(line: &[impl AsRef<std::ffi::OsStr>], scratch: &Folder) -> Command {
    let mut command = Command::new(&line[0]);
    command.args(&line[1..]).current_dir(scratch.path("")).env("HOME", scratch.path("home"));
    command
}

fn sandbox_settings(mut network: Value, credentials: Value) -> String {
    network["deniedDomains"] = json!([]);
    let filesystem = json!({ "denyRead": [], "allowWrite": [], "denyWrite": [] });
    json!({ "network": network, "filesystem": filesystem, "credentials": credentials }).to_string()
}

fn under_sandbox_runtime(settings: &str, line: &[impl AsRef<std::ffi::OsStr>], scratch: &Folder) -> Command {
    let program = Path::new("tests/bench/servers/node_modules/.bin/srt").canonicalize().unwrap();
    let mut command = command_of(&[program], scratch);
    command.arg("--settings").arg(scratch.path(settings)).args(line);
    command
}

/// Returns the client, and the milliseconds until it had the list.
pub fn start_and_list(command: &mut Command, least_tools: usize) -> (Client, f64) {
    let start = Instant::now();
    let mut client = Client::start(command);
    let tools = client.request("tools/list", json!({}))["tools"].as_array().unwrap().len();
    assert!(tools >= least_tools, "it lists {tools} tools");
    (client, start.elapsed().as_secs_f64() * 1e3)
}

fn listing(figures: &mut Figures, plan: &Plan, scratch: &Folder) {
    let names = prepared("plugins").read_dir().unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = names.filter_map(|file| file.strip_suffix(".mcp.toml").map(String::from)).collect();
    assert_eq!(names.len(), 10);
    Binary::Measured.forget_pages();
    start_and_list(&mut with_ten_installed(), 1).0.finish();
    for _ in 0..plan.rounds {
        let mut add = |measure, server, sample| figures.add(Binary::Measured, measure, server, sample);
        let mut bare: Vec<_> =
            names.iter().map(|name| Client::start(&mut command_of(&bare_command_line(name), scratch))).collect();
        let count_tools =
            |client: &mut Client| client.request("tools/list", json!({}))["tools"].as_array().unwrap().len();
        let all_tools: usize = bare.iter_mut().map(count_tools).sum();
        add(RESIDENT, TEN_BARE, bare.iter().map(|client| client.process.resident_mb()).sum());
        add(PROPORTIONAL, TEN_BARE, bare.iter().map(|client| client.process.proportional_mb()).sum());
        drop(bare);

        let (toolbay, time) = start_and_list(&mut with_ten_installed(), all_tools);
        assert!(!toolbay.process.has_children());
        add(TO_LIST, TEN_INSTALLED, time);
        add(RESIDENT, TEN_INSTALLED, toolbay.process.resident_mb());
        add(PROPORTIONAL, TEN_INSTALLED, toolbay.process.proportional_mb());

        let mut npx =
            command_of(&["npx", "--offline", "--yes", "@modelcontextprotocol/server-everything@2026.8.31"], scratch);
        let (npx, time) = start_and_list(npx.env("npm_config_cache", prepared("npm-cache")), 1);
        add(TO_LIST, ONE_UNDER_NPX, time);
        npx.finish();
    }
    figures.target(
        "npx's start over Toolbay's",
        figures.ratio(TO_LIST, ONE_UNDER_NPX, TEN_INSTALLED),
        Bound::AtLeast(20.0),
    );
    for (measure, what) in [(RESIDENT, "Resident memory"), (PROPORTIONAL, "Proportional memory")] {
        let ratio = figures.ratio(measure, TEN_BARE, TEN_INSTALLED);
        figures.target(&format!("{what} of the 10 over Toolbay's"), ratio, Bound::AtLeast(15.0));
    }
}

fn spawning(figures: &mut Figures, plan: &Plan, scratch: &Folder) {
    const COPIES: usize = 9;
    let script = Path::new("tests/bench/servers/least.sh").canonicalize().unwrap();
    let folder = Folder::new(Binary::Measured, &[], "# None.");
    for copy in 0..COPIES {
        let command = json!(["sh", "-c", fs::read_to_string(&script).unwrap()]);
        folder.write(&format!("plugins/copy{copy}.mcp.toml"), format!("command = {command}"));
    }
    let milliseconds_to_call = |start: Instant, client: &mut Client, tool: &str| {
        assert_eq!(client.request("tools/call", json!({ "name": tool }))["content"][0]["text"], "started");
        start.elapsed().as_secs_f64() * 1e3
    };
    let line = [Path::new("sh"), &script];
    for _ in 0..plan.rounds {
        let (mut toolbay, _) = start_and_list(&mut folder.command(&["serve"]), COPIES);
        let first_calls =
            (0..COPIES).map(|copy| milliseconds_to_call(Instant::now(), &mut toolbay, &format!("copy{copy}_first")));
        figures.add(Binary::Measured, SPAWN, TOOLBAY, median(&first_calls.collect::<Vec<_>>()));
        toolbay.finish();
        for (server, mut command) in [
            (BARE, command_of(&line, scratch)),
            (SANDBOX_RUNTIME, under_sandbox_runtime("no-network.json", &line, scratch)),
        ] {
            let start = Instant::now();
            let mut client = Client::start(&mut command);
            figures.add(Binary::Measured, SPAWN, server, milliseconds_to_call(start, &mut client, "first"));
            client.finish();
        }
    }
    figures.target(
        "sandbox-runtime's spawn over Toolbay's",
        figures.ratio(SPAWN, SANDBOX_RUNTIME, TOOLBAY),
        Bound::AtLeast(30.0),
    );
}

/// Adds each server's median time for one call, in microseconds over `scale`. They take turns in each round.
fn compare_calls(
    figures: &mut Figures,
    plan: &Plan,
    measure: Measure,
    work: &Work,
    scale: f64,
    commands: [Command; 3],
) {
    let mut clients = commands.map(|mut command| Client::start(&mut command));
    for client in &mut clients {
        // This passes over any notice that a server sends as it starts.
        client.request("tools/list", json!({}));
        client.latencies(work, Duration::from_secs(3));
    }
    for round in 0..plan.rounds {
        for at in in_turn(&[0, 1, 2], round) {
            let time = median(&clients[*at].latencies(work, Duration::from_secs(1)));
            figures.add(Binary::Measured, measure, [TOOLBAY, BARE, SANDBOX_RUNTIME][*at], time / scale);
        }
    }
    clients.into_iter().for_each(Client::finish);
}

fn echoing(figures: &mut Figures, plan: &Plan, scratch: &Folder) {
    let line = bare_command_line("everything");
    let commands =
        [with_ten_installed(), command_of(&line, scratch), under_sandbox_runtime("no-network.json", &line, scratch)];
    compare_calls(figures, plan, ONE_ECHO, &ECHO, 1.0, commands);
    let added = figures.median(ONE_ECHO, TOOLBAY) - figures.median(ONE_ECHO, BARE);
    figures.target("What Toolbay adds to an echo, µs", added, Bound::AtMost(100.0));
}
