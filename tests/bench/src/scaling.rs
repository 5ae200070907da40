//! Toolbay by itself: with many plugins, while one arrives, and while one hogs the cores.

use crate::figures::Bound::AtMost;
use crate::figures::{Figures, percentile};
use crate::folder::{Folder, constant, guest};
use crate::stdio::{Client, ECHO};
use serde_json::json;
use std::time::{Duration, Instant};

fn ms_of(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

fn ms_until_listed(folder: &Folder, client: &mut Client, name: &str, wasm: &[u8]) -> f64 {
    client.request("tools/list", json!({}));
    ms_of(|| {
        folder.put(name, wasm);
        assert_eq!(client.receive()["method"], "notifications/tools/list_changed");
    })
}

pub fn many_plugins(figures: &mut Figures, rounds: usize) {
    const MEASURES: [(&str, &str, f64); 4] = [
        ("Start to the whole list, ms", "Start-up", 100.0),
        ("Echo among many plugins, median µs", "One call's time", 1.1),
        ("Replacing one plugin, ms", "A reload's time", 2.0),
        ("Resident with many plugins, MB", "Memory", 100.0),
    ];
    let folders = [("10 plugins", 10), ("1,000 plugins", 1000)].map(|(name, count)| {
        let folder = Folder::new(&["echo"], "");
        (1..count).for_each(|n| folder.put(&format!("p{n}"), &constant(&format!("tool{n}"), n)));
        folder.compile();
        (name, count, folder)
    });
    for round in 0..rounds {
        for (name, count, folder) in &folders {
            let start = Instant::now();
            let mut client = Client::start(&mut folder.command(&["serve"]));
            assert_eq!(
                client.request("tools/list", json!({}))["tools"].as_array().unwrap().len() as u64,
                1000.min(count + 1)
            );
            let started = start.elapsed().as_secs_f64() * 1e3;
            let call = percentile(&mut client.latencies(&ECHO, Duration::from_secs(1)), 0.5);
            let reload = ms_until_listed(folder, &mut client, "p1", &constant(&format!("round{round}"), 1));
            let samples = [started, call, reload, client.process.resident_mb()];
            MEASURES.iter().zip(samples).for_each(|((measure, ..), sample)| figures.add(measure, name, sample));
        }
    }
    for (measure, what, bound) in MEASURES {
        figures.target(
            &format!("{what} with 1,000 plugins to that with 10"),
            figures.ratio(measure, folders[1].0, folders[0].0),
            AtMost(bound),
        );
    }
}

pub fn dropping_in(figures: &mut Figures, rounds: usize) {
    const MEASURE: &str = "A small Rust plugin, ms";
    for _ in 0..rounds {
        let folder = Folder::new(&["echo"], "");
        figures.add(MEASURE, "compiling it", ms_of(|| folder.compile()) - ms_of(|| folder.compile()));
        let folder = Folder::new(&[], "");
        let mut client = Client::start(&mut folder.command(&["serve"]));
        figures.add(
            MEASURE,
            "from the drop to list_changed",
            ms_until_listed(&folder, &mut client, "echo", &guest("echo")),
        );
    }
    let beyond = figures.median(MEASURE, "from the drop to list_changed") - figures.median(MEASURE, "compiling it");
    figures.target("From a drop to list_changed, ms beyond compiling", beyond, AtMost(100.0));
}

pub fn beside_a_spinner(figures: &mut Figures, rounds: usize) {
    const MEASURE: &str = "Echo beside a spinning plugin, 99th percentile ms";
    let folder = Folder::new(&["echo", "rogue"], "").warm();
    let cores = std::thread::available_parallelism().unwrap().get();
    let cases = [("one call on each core", cores), ("64 calls", 64)];
    for (name, spinners) in [cases].repeat(rounds).concat() {
        let mut client = Client::start(&mut folder.command(&["serve"]));
        for token in 0..spinners {
            client.send("tools/call", json!({ "name": "spin", "_meta": { "progressToken": token } }));
            assert_eq!(client.receive()["method"], "notifications/progress");
        }
        // With pauses, so that each call has to win a core back.
        let paced = (0..1000).map(|_| (std::thread::sleep(Duration::from_millis(1)), client.once(&ECHO) / 1e3).1);
        figures.add(MEASURE, name, percentile(&mut paced.collect::<Vec<_>>(), 0.99));
    }
    let worst = cases.map(|(name, _)| figures.median(MEASURE, name)).into_iter().fold(0.0, f64::max);
    figures.target(MEASURE, worst, AtMost(20.0));
}
