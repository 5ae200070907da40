//! Toolbay beside its peers over HTTP, under this driver and under wrk.

use crate::compare::{FRESH, RMCP, TIME, TYPESCRIPT, WARM_UP, peer};
use crate::figures::Bound::AtLeast;
use crate::figures::Figures;
use crate::figures::Measure::{self, Rate};
use crate::folder::Folder;
use crate::http::{self, Connection};
use crate::plan::{Binary, Plan, in_turn};
use crate::stdio::ECHO;
use std::process::Command;
use std::time::{Duration, Instant};

const CALLS: Measure = Rate("Echo over modern HTTP, 32 connections, calls/s");
const CALLS_BY_WRK: Measure = Rate("The same under wrk, calls/s");

/// Each connection has one call in flight, and they are served in turn.
fn http_throughput(connections: &mut [Connection], time: Duration) -> f64 {
    let call = |connection: &mut Connection, id| connection.call(id, "echo", &(ECHO.arguments)(id)).unwrap();
    let start = Instant::now();
    let count = connections.len() as u64;
    for (connection, id) in connections.iter_mut().zip(0..) {
        call(connection, id);
    }
    let mut id = 0;
    loop {
        let is_last = start.elapsed() > time;
        for connection in &mut *connections {
            let reply = connection.reply().unwrap();
            assert!(reply["id"] == id && (ECHO.is_right)(id, &reply["result"]), "wrong reply: {reply}");
            if !is_last {
                call(connection, id + count);
            }
            id += 1;
        }
        if is_last {
            return id as f64 / start.elapsed().as_secs_f64();
        }
    }
}

const WRK_SCRIPT: &str = r#"
wrk.method = "POST"
wrk.headers["content-type"] = "application/json"
wrk.headers["accept"] = "application/json, text/event-stream"
wrk.headers["mcp-protocol-version"] = "2026-07-28"
wrk.headers["mcp-method"] = "tools/call"
wrk.headers["mcp-name"] = "echo"
wrk.body = [[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"text":"hello"},
"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}]]
"#;

/// wrk looks only at each reply's status.
fn wrk_throughput(port: u16) -> f64 {
    let script = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&script, WRK_SCRIPT).unwrap();
    let mut wrk = Command::new("wrk");
    wrk.args(["-t1", "-c32", "-d2s", &format!("http://127.0.0.1:{port}/mcp"), "-s"]).arg(script.path());
    let said = String::from_utf8(wrk.output().expect("wrk is installed").stdout).unwrap();
    assert!(!said.contains("Non-2xx") && !said.contains("Socket errors"), "{said}");
    let (_, rate) = said.split_once("Requests/sec:").expect("wrk gives a rate");
    rate.split_whitespace().next().unwrap().parse().unwrap()
}

fn measure(figures: &mut Figures, binary: Binary, name: &str, command: impl FnOnce(&str) -> Command) {
    let (_server, port) = http::serve(command);
    let mut connections: Vec<_> = (0..32).map(|_| Connection::open(port).unwrap()).collect();
    http_throughput(&mut connections, 2 * WARM_UP);
    figures.add(binary, CALLS, name, http_throughput(&mut connections, TIME));
    drop(connections);
    figures.add(binary, CALLS_BY_WRK, name, wrk_throughput(port));
}

pub fn over_http(figures: &mut Figures, plan: &Plan) {
    let folders = plan.for_each_binary(|binary| Folder::new(binary, &["echo"], "").warm());
    let peers: &[_] = if plan.has_peers { &[(RMCP, 1.15), (TYPESCRIPT, 6.0)] } else { &[] };
    for round in 0..plan.rounds {
        for folder in in_turn(&folders, round) {
            measure(figures, folder.binary, FRESH, |port| folder.command(&["serve", "--http", port]));
        }
        for (name, _) in peers {
            measure(figures, Binary::Measured, name, |port| peer(name, &["http", port]));
        }
    }
    for (name, least) in peers {
        for (calls, how) in [(CALLS, "HTTP echo"), (CALLS_BY_WRK, "HTTP echo under wrk")] {
            figures.target(&format!("{how}, fresh, to {name}"), figures.ratio(calls, FRESH, name), AtLeast(*least));
        }
    }
}
