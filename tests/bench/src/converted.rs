//! Servers from npm as components, beside the same servers under Node with no sandbox.
//!
//! `tests/bench/run` has converted and fetched them, and starts this in a network that has only loopback.

use crate::figures::{Bound, Figures, Measure};
use crate::folder::Folder;
use crate::plan::{Binary, Plan, in_turn};
use crate::servers::start_and_list;
use crate::stdio::{Client, Work};
use serde_json::json;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

const TO_LIST: Measure = Measure::Cost("Start to a tool list, ms");
const CPU: Measure = Measure::Cost("CPU for a call, µs");
const RESIDENT: Measure = Measure::Cost("Resident with five servers, each called, MB");
const ANONYMOUS: Measure = Measure::Cost("The part of that which is in no file, MB");

/// These two are fixed in the components, by `tests/bench/servers/convert`.
const API: &str = "127.0.0.1:8099";
const FOLDER: &str = "/tmp";
const FILE: &str = "/tmp/toolbay-bench.txt";

const WARM_UP_CALLS: usize = 2000;
const CALLS: usize = 500;

struct Server {
    name: &'static str,
    program: &'static str,
    args: &'static [&'static str],
    grants: &'static str,
    work: Work,
}

fn has(result: &serde_json::Value, part: &str) -> bool {
    result["isError"] != true && result["content"][0]["text"].as_str().is_some_and(|text| text.contains(part))
}

const SERVERS: [Server; 5] = [
    Server {
        name: "everything",
        program: "mcp-server-everything",
        args: &[],
        grants: "",
        work: Work {
            tool: "echo",
            arguments: |id| format!(r#"{{"message":"hello {id}"}}"#),
            is_right: |id, result| has(result, &format!("hello {id}")),
        },
    },
    Server {
        name: "filesystem",
        program: "mcp-server-filesystem",
        args: &[FOLDER],
        grants: "read = { '/tmp' = '../files' }",
        work: Work {
            tool: "read_text_file",
            arguments: |_| format!(r#"{{"path":"{FILE}"}}"#),
            is_right: |_, result| has(result, "A line."),
        },
    },
    Server {
        name: "memory",
        program: "mcp-server-memory",
        args: &[],
        grants: "",
        work: Work { tool: "read_graph", arguments: |_| "{}".into(), is_right: |_, result| has(result, "entities") },
    },
    Server {
        name: "thinking",
        program: "mcp-server-sequential-thinking",
        args: &[],
        grants: "",
        work: Work {
            tool: "sequentialthinking",
            arguments: |id| {
                format!(r#"{{"thought":"A","thoughtNumber":{id},"totalThoughts":1,"nextThoughtNeeded":true}}"#)
            },
            is_right: |id, result| has(result, &id.to_string()),
        },
    },
    Server {
        name: "notion",
        program: "notion-mcp-server",
        args: &[],
        grants: "net = ['http://127.0.0.1:8099']",
        work: Work { tool: "API-get-self", arguments: |_| "{}".into(), is_right: |_, result| has(result, "Ada") },
    },
];

fn prepared(path: &str) -> PathBuf {
    Path::new("target/bench-converted").canonicalize().unwrap().join(path)
}

/// Answers every request alike, on connections that it keeps.
fn start_api() {
    let listener = TcpListener::bind(API).unwrap();
    let body = json!({ "object": "user", "name": "Ada" }).to_string();
    let response =
        format!("HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let response = response.clone();
            std::thread::spawn(move || {
                for _ in BufReader::new(&stream).lines().map_while(Result::ok).filter(String::is_empty) {
                    _ = (&stream).write_all(response.as_bytes());
                }
            });
        }
    });
}

fn folder_with(servers: &[Server], instances: &str) -> Folder {
    let table = |server: &Server| format!("[plugin.{}]\ninstances = '{instances}'\n{}\n", server.name, server.grants);
    let folder = Folder::new(Binary::Measured, &[], &servers.iter().map(table).collect::<String>());
    folder.write("files/toolbay-bench.txt", fs::read(FILE).unwrap());
    for server in servers {
        folder.put(server.name, &fs::read(prepared(&format!("plugins/{}.wasm", server.name))).unwrap());
    }
    folder.warm()
}

fn under_node(server: &Server, home: &Folder) -> Command {
    let mut command = Command::new("node");
    command.arg(prepared("node_modules/.bin").join(server.program)).args(server.args).current_dir(home.path("home"));
    command.env("BASE_URL", format!("http://{API}")).env("MEMORY_FILE_PATH", home.path("home/memory.jsonl"));
    command
}

fn cpu_for_a_call(client: &mut Client, work: &Work, calls: usize) -> f64 {
    let before = client.process.cpu_ms();
    for _ in 0..calls {
        client.once(work);
    }
    (client.process.cpu_ms() - before) * 1e3 / calls as f64
}

fn one_server(figures: &mut Figures, plan: &Plan, server: &Server) {
    let [reused, fresh] = ["reused", "fresh"].map(|instances| folder_with(std::slice::from_ref(server), instances));
    let command = |side: usize| match side {
        0 => under_node(server, &fresh),
        1 => reused.command(&["serve"]),
        _ => fresh.command(&["serve"]),
    };
    let labels = ["under Node", "reused", "fresh"].map(|side| format!("{}, {side}", server.name));
    let mut clients = [0, 1, 2].map(|side| start_and_list(&mut command(side), 1).0);
    // Node compiles what it runs often.
    for client in &mut clients[..2] {
        cpu_for_a_call(client, &server.work, WARM_UP_CALLS);
    }
    for round in 0..plan.rounds {
        for &side in in_turn(&[0, 2], round) {
            figures.add(Binary::Measured, TO_LIST, &labels[side], start_and_list(&mut command(side), 1).1);
        }
        for &side in in_turn(&[0, 1, 2], round) {
            figures.add(Binary::Measured, CPU, &labels[side], cpu_for_a_call(&mut clients[side], &server.work, CALLS));
        }
    }
    let name = server.name;
    let start = figures.ratio(TO_LIST, &labels[0], &labels[2]);
    figures.target(&format!("{name}: Node's start over Toolbay's"), start, Bound::AtLeast(20.0));
    let cpu = figures.ratio(CPU, &labels[1], &labels[0]);
    figures.target(&format!("{name}: CPU for a reused call over Node's"), cpu, Bound::AtMost(3.0));
}

fn add_memory(figures: &mut Figures, label: &str, clients: &[Client]) {
    figures.add(Binary::Measured, RESIDENT, label, clients.iter().map(|client| client.process.resident_mb()).sum());
    figures.add(Binary::Measured, ANONYMOUS, label, clients.iter().map(|client| client.process.anonymous_mb()).sum());
}

fn all_five(figures: &mut Figures, plan: &Plan) {
    let called = |mut client: Client, servers: &[Server]| {
        for server in servers {
            client.once(&server.work);
        }
        client
    };
    let folders = ["fresh", "reused"].map(|instances| (instances, folder_with(&SERVERS, instances)));
    Binary::Measured.forget_pages();
    for _ in 0..plan.rounds {
        let start = |server: &[Server]| called(start_and_list(&mut under_node(&server[0], &folders[0].1), 1).0, server);
        let bare: Vec<_> = SERVERS.chunks(1).map(start).collect();
        add_memory(figures, "Node", &bare);
        for (instances, folder) in &folders {
            let client = called(start_and_list(&mut folder.command(&["serve"]), 1).0, &SERVERS);
            add_memory(figures, instances, &[client]);
        }
    }
    for (instances, _) in folders {
        let ratio = figures.ratio(RESIDENT, "Node", instances);
        figures.target(&format!("Node's memory over Toolbay's, {instances}"), ratio, Bound::AtLeast(3.0));
    }
}

pub fn run() {
    let plan = Plan::from_environment();
    let mut figures = Figures::default();
    start_api();
    fs::write(FILE, "A line.\n".repeat(100)).unwrap();
    for server in &SERVERS {
        one_server(&mut figures, &plan, server);
    }
    all_five(&mut figures, &plan);
    fs::remove_file(FILE).unwrap();
    figures.print();
}
