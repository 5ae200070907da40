//! The plugins that ship: `files` beside the server from npm, and what `docs` and `web` spend on large inputs.
//!
//! `tests/bench/run` has fetched that server, and starts this in a network that has only loopback.

use crate::figures::{Bound, Figures, Measure};
use crate::folder::Folder;
use crate::plan::{Binary, Plan, in_turn};
use crate::stdio::{Client, Work};
use serde_json::Value;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::time::Duration;

const READS: Measure = Measure::Rate("Read of a 5 KB file, 4 in flight, calls/s");
const GREPS: Measure = Measure::Rate("Search of 200 files, 4 in flight, calls/s");
const FIRST_SEARCH: Measure = Measure::Cost("CPU for the first search of 10,000 files, ms");
const LATER_SEARCH: Measure = Measure::Cost("CPU for a later search, ms");
const CHANGED_SEARCH: Measure = Measure::Cost("CPU for a search after one file has changed, ms");
const CONVERSION: Measure = Measure::Cost("CPU for 1 MB of HTML, ms");

const NPM: &str = "server-filesystem";
const SITE: &str = "127.0.0.1:8098";
const TIME: Duration = Duration::from_secs(1);
/// Longer than `docs` waits before it keeps the words of a file that has just been written.
const SETTLING: Duration = Duration::from_millis(100);
const DOCUMENTS: u64 = 10_000;

fn has(result: &Value, part: &str) -> bool {
    result["isError"] != true && result["content"][0]["text"].as_str().is_some_and(|text| text.contains(part))
}

const READ: Work = Work {
    tool: "read_text_file",
    arguments: |id| format!(r#"{{"path":"7/{}.md"}}"#, 7 + id % 10 * 20),
    is_right: |id, result| has(result, &format!("mark{} ", 7 + id % 10 * 20)),
};

/// It reads every file.
const GREP: Work = Work {
    tool: "grep",
    arguments: |_| r#"{"pattern":"mark77 "}"#.into(),
    is_right: |_, result| has(result, "17/77.md"),
};

/// The server from npm has no search within files, so this looks only at their names.
const GLOB: Work = Work {
    tool: "search_files",
    arguments: |_| r#"{"path":".","pattern":"**/77.md"}"#.into(),
    is_right: |_, result| has(result, "17/77.md"),
};

const SEARCH: Work = Work {
    tool: "search",
    arguments: |id| format!(r#"{{"query":"mark{id} w3 w40"}}"#),
    is_right: |id, result| result["structuredContent"]["results"][0]["title"] == format!("Page {id}"),
};

const FETCH: Work = Work {
    tool: "fetch_page",
    arguments: |_| format!(r#"{{"url":"http://{SITE}/"}}"#),
    is_right: |_, result| has(result, "[a link]("),
};

/// About 5 KB. A few of its words are common and most are rare, as in prose.
fn document(number: u64) -> String {
    let mut random = fastrand::Rng::with_seed(number);
    let mut text = format!("# Page {number}\n\nmark{number} ");
    for place in 1..1000 {
        text += &format!("w{} ", 20_000_f64.powf(random.f64()) as u32);
        if place % 200 == 0 {
            text += "\n\n## More\n\n";
        } else if place % 12 == 0 {
            text += "\n";
        }
    }
    text
}

fn write_documents(folder: &Folder, count: u64, folders: u64) {
    for number in 0..count {
        folder.write(&format!("files/{}/{number}.md", number % folders), document(number));
    }
}

fn cpu_ms(client: &mut Client, work: &Work) -> f64 {
    let before = client.process.cpu_ms();
    client.once(work);
    client.process.cpu_ms() - before
}

fn files(figures: &mut Figures, plan: &Plan) {
    let folder = Folder::new(Binary::Measured, &["files"], "[plugin.files]\nwrite = { '/files' = '../files' }");
    write_documents(&folder, 200, 20);
    let folder = folder.warm();
    let mut under_node = Command::new("node");
    under_node.arg("target/bench-shipped/node_modules/.bin/mcp-server-filesystem").arg(folder.path("files"));
    let mut clients = [folder.command(&["serve"]), under_node].map(|mut command| Client::start(&mut command));
    let rows = [
        (READS, "files", 0, READ),
        (READS, NPM, 1, READ),
        (GREPS, "files, grep", 0, GREP),
        (GREPS, "files, by name", 0, GLOB),
        (GREPS, NPM, 1, GLOB),
    ];
    for round in 0..plan.rounds {
        for (measure, name, client, work) in in_turn(&rows, round) {
            clients[*client].throughput(work, 4, TIME / 2);
            figures.add(Binary::Measured, *measure, name, clients[*client].throughput(work, 4, TIME));
        }
    }
    figures.target("files: read, to the npm server", figures.ratio(READS, "files", NPM), Bound::AtLeast(3.0));
    let grep = figures.ratio(GREPS, "files, grep", NPM);
    figures.target("files: grep, to the npm server's search by name", grep, Bound::AtLeast(3.0));
}

fn docs(figures: &mut Figures, plan: &Plan) {
    let folders = plan.for_each_binary(|binary| {
        let folder = Folder::new(binary, &["docs"], "[plugin.docs]\nread = { '/docs' = '../files' }");
        write_documents(&folder, DOCUMENTS, 100);
        folder.warm()
    });
    for round in 0..plan.rounds {
        for folder in in_turn(&folders, round) {
            // The index of the round before goes with the store.
            _ = std::fs::remove_dir_all(folder.path("home/state"));
            let mut client = Client::start(&mut folder.command(&["serve"]));
            let mut add = |measure| figures.add(folder.binary, measure, "docs", cpu_ms(&mut client, &SEARCH));
            add(FIRST_SEARCH);
            add(LATER_SEARCH);
            add(LATER_SEARCH);
            folder.write("files/0/0.md", document(0));
            std::thread::sleep(SETTLING);
            add(CHANGED_SEARCH);
        }
    }
}

fn serve_page() {
    let row = "<div class=row><h3>A heading</h3><p>Some <b>bold</b> and <i>slanted</i> words, with <a href='/more'>a link</a>.</p>\
        <ul><li>One</li><li>Two <code>x</code></li></ul></div>\n";
    let page = format!("<!doctype html><title>Dense</title><body>{}", row.repeat(1_000_000 / row.len()));
    let head =
        format!("HTTP/1.1 200 OK\r\ncontent-type: text/html\r\nconnection: close\r\ncontent-length: {}", page.len());
    let listener = TcpListener::bind(SITE).unwrap();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            _ = write!(&stream, "{head}\r\n\r\n{page}");
        }
    });
}

fn web(figures: &mut Figures, plan: &Plan) {
    serve_page();
    let settings = format!("[plugin.web]\nnet = ['http://{SITE}']");
    let folders = plan.for_each_binary(|binary| Folder::new(binary, &["web"], &settings).warm());
    for round in 0..plan.rounds {
        for folder in in_turn(&folders, round) {
            let mut client = Client::start(&mut folder.command(&["serve"]));
            figures.add(folder.binary, CONVERSION, "web", cpu_ms(&mut client, &FETCH));
        }
    }
}

pub fn run() {
    let plan = Plan::from_environment();
    let mut figures = Figures::default();
    files(&mut figures, &plan);
    docs(&mut figures, &plan);
    web(&mut figures, &plan);
    figures.print();
}
