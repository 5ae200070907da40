//! Toolbay, with its default settings, beside its peers. Each round starts every server afresh.

use crate::figures::Bound::{AtLeast, AtMost};
use crate::figures::{Figures, percentile};
use crate::folder::Folder;
use crate::http::{self, Connection};
use crate::stdio::{Client, ECHO, Work};
use std::process::Command;
use std::time::{Duration, Instant};

const WARM_UP: Duration = Duration::from_millis(700);
const TIME: Duration = Duration::from_millis(1000);

const FRESH: &str = "Toolbay, Rust, fresh";
const REUSED: &str = "Toolbay, Rust, reused";
const RMCP: &str = "rmcp";
const TYPESCRIPT: &str = "TypeScript SDK";
const FASTMCP: &str = "FastMCP";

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

fn peer(name: &str, args: &[&str]) -> Command {
    let (program, script) = match name {
        RMCP => ("target/peers/release/rmcp-peer", None),
        TYPESCRIPT => ("node", Some("tests/bench/peers/typescript.mjs")),
        _ => ("target/bench-venv/bin/python", Some("tests/bench/peers/fastmcp_peer.py")),
    };
    let mut command = Command::new(program);
    command.args(script).args(args).arg("docs");
    command
}

pub fn over_stdio(figures: &mut Figures, rounds: usize) {
    const CALLS: &str = "Echo over stdio, 32 in flight, calls/s";
    const ONE: &str = "Echo, one at a time, median µs";
    const START: &str = "Start to first result, ms";
    const MEMORY: &str = "Resident after the echo run, MB";
    const IDLE: &str = "CPU when idle, ms/s";
    let docs = format!("[plugin.docs]\nread = {{ '/docs' = {:?} }}", std::fs::canonicalize("docs").unwrap());
    let reused = |name: &str| format!("[plugin.{name}]\ninstances = 'reused'");
    let folders = [
        // The other two plugins are in TypeScript and Python.
        (FRESH, Folder::new(&["echo", "docs", "web", "notes"], &docs)),
        (REUSED, Folder::new(&["echo"], &reused("echo"))),
        ("Toolbay, TypeScript, fresh", Folder::new(&["parity-typescript"], "")),
        ("Toolbay, TypeScript, reused", Folder::new(&["parity-typescript"], &reused("parity-typescript"))),
        ("Toolbay, Python, fresh", Folder::new(&["parity-python"], "")),
        ("Toolbay, Python, reused", Folder::new(&["parity-python"], &reused("parity-python"))),
    ]
    .map(|(name, folder)| (name, folder.warm()));
    for round in 0..rounds {
        let ours = folders.iter().map(|(name, folder)| (*name, folder.command(&["serve"])));
        for (name, mut command) in ours.chain([RMCP, TYPESCRIPT, FASTMCP].map(|name| (name, peer(name, &["stdio"])))) {
            let start = Instant::now();
            let mut client = Client::start(&mut command);
            client.once(&ECHO);
            figures.add(START, name, start.elapsed().as_secs_f64() * 1e3);
            client.throughput(&ECHO, 32, WARM_UP);
            figures.add(CALLS, name, client.throughput(&ECHO, 32, TIME));
            figures.add(ONE, name, percentile(&mut client.latencies(&ECHO, TIME / 2), 0.5));
            figures.add(MEMORY, name, client.process.resident_mb());
            if name == FRESH && round == 0 {
                std::thread::sleep(TIME);
                let before = client.process.cpu_ms();
                std::thread::sleep(6 * TIME);
                figures.add(IDLE, name, (client.process.cpu_ms() - before) / 6.0);
            }
            if [FRESH, RMCP, TYPESCRIPT, FASTMCP].contains(&name) {
                for (measure, work) in [
                    ("Search of the manual, 4 in flight, calls/s", SEARCH),
                    ("1 MiB result, 4 in flight, calls/s", LARGE),
                ] {
                    client.throughput(&work, 4, WARM_UP / 2);
                    figures.add(measure, name, client.throughput(&work, 4, TIME / 2));
                }
            }
        }
    }
    let fastest = [RMCP, TYPESCRIPT, FASTMCP]
        .into_iter()
        .max_by(|a, b| figures.median(CALLS, a).total_cmp(&figures.median(CALLS, b)))
        .unwrap();
    for (what, measure, server, peer, bound) in [
        ("Rust echo, fresh, to the fastest peer", CALLS, FRESH, fastest, AtLeast(1.25)),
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
    figures.target(IDLE, figures.median(IDLE, FRESH), AtMost(1.0));
}

/// Each connection has one call in flight, and they are served in turn.
fn http_throughput(connections: &mut [Connection], time: Duration) -> f64 {
    let (start, count) = (Instant::now(), connections.len() as u64);
    connections.iter_mut().zip(0..).for_each(|(connection, id)| connection.call(id, "echo", &(ECHO.arguments)(id)));
    let mut id = 0;
    loop {
        let is_last = start.elapsed() > time;
        for connection in &mut *connections {
            let reply = connection.reply();
            assert!(reply["id"] == id && (ECHO.is_right)(id, &reply["result"]), "wrong reply: {reply}");
            if !is_last {
                connection.call(id + count, "echo", &(ECHO.arguments)(id + count));
            }
            id += 1;
        }
        if is_last {
            return id as f64 / start.elapsed().as_secs_f64();
        }
    }
}

pub fn over_http(figures: &mut Figures, rounds: usize) {
    const CALLS: &str = "Echo over modern HTTP, 32 connections, calls/s";
    let folder = Folder::new(&["echo"], "").warm();
    for name in [[FRESH, RMCP, TYPESCRIPT]].repeat(rounds).concat() {
        let (_server, port) = http::serve(|port| {
            if name == FRESH { folder.command(&["serve", "--http", port]) } else { peer(name, &["http", port]) }
        });
        let mut connections: Vec<_> = (0..32).map(|_| Connection::open(port)).collect();
        http_throughput(&mut connections, 2 * WARM_UP);
        figures.add(CALLS, name, http_throughput(&mut connections, TIME));
    }
    figures.target("HTTP echo, fresh, to the TypeScript SDK", figures.ratio(CALLS, FRESH, TYPESCRIPT), AtLeast(6.0));
    figures.target("HTTP echo, fresh, to rmcp", figures.ratio(CALLS, FRESH, RMCP), AtLeast(1.0));
}
