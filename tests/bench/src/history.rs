//! What the history costs the quickest call. A difference of a few percent is smaller than that between two
//! rounds, so two hosts run at once, and take turns.

use crate::figures::Bound::AtLeast;
use crate::figures::Measure::{self, Rate};
use crate::figures::{Figures, median};
use crate::folder::Folder;
use crate::plan::{Binary, Plan};
use crate::stdio::{Client, ECHO};
use std::time::Duration;

/// A host writes its records every half second, so all but the last of a turn's writes fall within it.
const TURN: Duration = Duration::from_millis(1600);
const TURNS_IN_A_ROUND: usize = 3;

const WITH: Measure = Rate("Echo with history, calls/s");
const WITHOUT: Measure = Rate("Echo without history, calls/s");

pub fn its_cost(figures: &mut Figures, plan: &Plan) {
    for instances in ["fresh", "reused"] {
        let name = format!("Toolbay, Rust, {instances}");
        let folders = [true, false].map(|is_on| {
            let settings = format!("[server.history]\nenabled = {is_on}\n[plugin.echo]\ninstances = '{instances}'");
            Folder::new(Binary::Measured, &["echo"], &settings).warm()
        });
        let mut ratios = Vec::new();
        for _ in 0..plan.rounds {
            let mut clients = folders.each_ref().map(|folder| Client::start(&mut folder.command(&["serve"])));
            let mut take_turns = || clients.each_mut().map(|client| client.throughput(&ECHO, 32, TURN));
            take_turns();
            for _ in 0..TURNS_IN_A_ROUND {
                let [with, without] = take_turns();
                figures.add(Binary::Measured, WITH, &name, with);
                figures.add(Binary::Measured, WITHOUT, &name, without);
                ratios.push(with / without);
            }
        }
        figures.target(&format!("Echo with history, {instances}, to without"), median(&ratios), AtLeast(0.95));
    }
}
