//! Toolbay, with its default settings, beside its peers. Each round starts every server afresh.

use crate::figures::Bound::{AtLeast, AtMost};
use crate::figures::Measure::{self, Cost, Rate};
use crate::figures::{Figures, percentile};
use crate::folder::Folder;
use crate::plan::{Binary, Plan, in_turn};
use crate::stdio::{Client, ECHO, Work};
use std::process::Command;
use std::time::{Duration, Instant};

pub const WARM_UP: Duration = Duration::from_millis(700);
pub const TIME: Duration = Duration::from_millis(1000);

pub const FRESH: &str = "Toolbay, Rust, fresh";
const REUSED: &str = "Toolbay, Rust, reused";
pub const RMCP: &str = "rmcp";
pub const TYPESCRIPT: &str = "TypeScript SDK";
const FASTMCP: &str = "FastMCP";
const PEERS: [&str; 3] = [RMCP, TYPESCRIPT, FASTMCP];

const CALLS: Measure = Rate("Echo over stdio, 32 in flight, calls/s");
const ONE: Measure = Cost("Echo, one at a time, median µs");
const START: Measure = Cost("Start to first result, ms");
const MEMORY: Measure = Cost("Resident after the echo run, MB");
const ANONYMOUS: Measure = Cost("The part of that which is in no file, MB");
const IDLE: Measure = Cost("CPU when idle, ms/s");
const SEARCHES: Measure = Rate("Search of the manual, 4 in flight, calls/s");
const LARGE_RESULTS: Measure = Rate("1 MiB result, 4 in flight, calls/s");

const SEARCH: Work = Work {
    tool: "search",
    arguments: |_| r#"{"query":"security promise attacker"}"#.into(),
    is_right: |_, result| result["structuredContent"]["results"][0]["id"] == "security.md",
};

const LARGE: Work = Work {
    tool: "fill",
    arguments: |_| r#"{"bytes":1048576}"#.into(),
    is_right: |_, result| result["content"][0]["text"].as_str().is_some_and(|text| text.len() == 1 << 20),
};

pub fn peer(name: &str, args: &[&str]) -> Command {
    let (program, script) = match name {
        RMCP => ("target/peers/release/rmcp-peer", None),
        TYPESCRIPT => ("node", Some("tests/bench/peers/typescript.mjs")),
        _ => ("target/bench-venv/bin/python", Some("tests/bench/peers/fastmcp_peer.py")),
    };
    let mut command = Command::new(program);
    command.args(script).args(args).arg("docs");
    command
}

fn measure_stdio(figures: &mut Figures, binary: Binary, name: &str, mut command: Command, round: usize) {
    let mut add = |measure, sample| figures.add(binary, measure, name, sample);
    let start = Instant::now();
    let mut client = Client::start(&mut command);
    client.once(&ECHO);
    add(START, start.elapsed().as_secs_f64() * 1e3);
    client.throughput(&ECHO, 32, WARM_UP);
    add(CALLS, client.throughput(&ECHO, 32, TIME));
    add(ONE, percentile(&client.latencies(&ECHO, TIME / 2), 0.5));
    add(MEMORY, client.process.resident_mb());
    add(ANONYMOUS, client.process.anonymous_mb());
    // This measure is slow, so only one round in five takes it.
    if name == FRESH && round.is_multiple_of(5) {
        std::thread::sleep(TIME);
        let before = client.process.cpu_ms();
        std::thread::sleep(6 * TIME);
        add(IDLE, (client.process.cpu_ms() - before) / 6.0);
    }
    if name == FRESH || PEERS.contains(&name) {
        for (measure, work) in [(SEARCHES, SEARCH), (LARGE_RESULTS, LARGE)] {
            client.throughput(&work, 4, WARM_UP / 2);
            add(measure, client.throughput(&work, 4, TIME / 2));
        }
    }
}

pub fn over_stdio(figures: &mut Figures, plan: &Plan) {
    let docs = format!("[plugin.docs]\nread = {{ '/docs' = {:?} }}", std::fs::canonicalize("docs").unwrap());
    let reused = |name: &str| format!("[plugin.{name}]\ninstances = 'reused'");
    let warm =
        |guests: &[&str], settings: &str| plan.for_each_binary(|binary| Folder::new(binary, guests, settings).warm());
    let servers = [
        // The other two plugins are in TypeScript and Python.
        (FRESH, warm(&["echo", "docs", "schemas-typescript", "notes"], &docs)),
        (REUSED, warm(&["echo"], &reused("echo"))),
        ("Toolbay, TypeScript, fresh", warm(&["parity-typescript"], "")),
        ("Toolbay, TypeScript, reused", warm(&["parity-typescript"], &reused("parity-typescript"))),
        ("Toolbay, Python, fresh", warm(&["parity-python"], "")),
        ("Toolbay, Python, reused", warm(&["parity-python"], &reused("parity-python"))),
    ];
    plan.for_each_binary(Binary::forget_pages);
    for round in 0..plan.rounds {
        for (name, folders) in &servers {
            for folder in in_turn(folders, round) {
                measure_stdio(figures, folder.binary, name, folder.command(&["serve"]), round);
            }
        }
        if plan.has_peers {
            for name in PEERS {
                measure_stdio(figures, Binary::Measured, name, peer(name, &["stdio"]), round);
            }
        }
    }
    if plan.has_peers {
        add_stdio_targets(figures);
    }
    figures.target(IDLE.name(), figures.median(IDLE, FRESH), AtMost(1.0));
}

fn add_stdio_targets(figures: &mut Figures) {
    let fastest_at = |measure| {
        PEERS.into_iter().max_by(|a, b| figures.median(measure, a).total_cmp(&figures.median(measure, b))).unwrap()
    };
    let fastest = fastest_at(CALLS);
    let fastest_search = fastest_at(SEARCHES);
    for (what, measure, server, peer, bound) in [
        ("Rust echo, fresh, to the fastest peer", CALLS, FRESH, fastest, AtLeast(1.75)),
        ("Search of the manual, to the fastest peer", SEARCHES, FRESH, fastest_search, AtLeast(1.0)),
        ("Rust echo, reused, to the fastest peer", CALLS, REUSED, fastest, AtLeast(2.5)),
        ("One call's time, fresh, to rmcp's", ONE, FRESH, RMCP, AtMost(1.0)),
        ("Python echo, fresh, to FastMCP", CALLS, "Toolbay, Python, fresh", FASTMCP, AtLeast(1.0)),
        ("Python echo, reused, to FastMCP", CALLS, "Toolbay, Python, reused", FASTMCP, AtLeast(25.0)),
        (
            "TypeScript echo, reused, to the TypeScript SDK",
            CALLS,
            "Toolbay, TypeScript, reused",
            TYPESCRIPT,
            AtLeast(1.0),
        ),
        ("The TypeScript SDK's start to Toolbay's", START, TYPESCRIPT, FRESH, AtLeast(15.0)),
        ("The TypeScript SDK's memory to Toolbay's", MEMORY, TYPESCRIPT, FRESH, AtLeast(3.0)),
    ] {
        figures.target(what, figures.ratio(measure, server, peer), bound);
    }
}
