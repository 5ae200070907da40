//! The records that wait to be written. Each caller and plugin has a bounded share, and what goes beyond
//! that is counted.

use super::{Call, Happening, Record, Stream};
use crate::text::shortened;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Of one caller's plain successes with one tool, a thousand are listed at once, and then a hundred a second.
const LISTING_PACE: Duration = Duration::from_millis(10);
const LISTING_BURST: Duration = LISTING_PACE.saturating_mul(1000);
/// Bytes of listed calls. They are reached only in a flood of failures, or while the store is away.
const OF_ONE_CALLER: usize = 1 << 20;
const OF_ALL_CALLERS: usize = 8 << 20;
const OUTPUT_OF_ONE_PLUGIN: usize = 64 << 10;
/// Beyond so many, calls are counted together under `OTHERS`.
const MOST_TALLIES: usize = 4096;
const OTHERS: &str = "*";

/// What is needed to count a call.
pub struct CallSummary<'a> {
    pub caller: &'a Arc<str>,
    pub plugin: &'a Arc<str>,
    pub tool: &'a str,
    /// Whether it did not succeed, or was denied something.
    pub has_failed: bool,
    pub has_reached_out: bool,
    pub duration: Duration,
}

#[derive(Default)]
pub struct Pending {
    /// Whether the writer has been told that there is something.
    pub is_announced: bool,
    pub changes: Vec<Record>,
    calls: Vec<Record>,
    weight: usize,
    weight_by_caller: HashMap<Arc<str>, usize>,
    /// By a hash of the caller, plugin and tool, so that counting a call allocates nothing.
    tallies: HashMap<u64, Tally>,
    sign_ins: BTreeMap<&'static str, (Option<String>, u64)>,
    output: HashMap<Arc<str>, Lines>,
}

struct Tally {
    caller: Arc<str>,
    plugin: Arc<str>,
    tool: String,
    /// Each listed success moves this on by the pace.
    listed_until: Instant,
    count: u64,
    failed: u64,
    duration: Duration,
}

#[derive(Default)]
struct Lines {
    records: VecDeque<Record>,
    weight: usize,
}

impl Pending {
    pub fn add_call(&mut self, call: &CallSummary, describe: impl FnOnce() -> Call) {
        let is_plain = !call.has_failed && !call.has_reached_out;
        let has_room = self.has_room_for(call.caller);
        if is_plain || !has_room {
            let tally = self.tally_of(call);
            if !has_room || !tally.takes_its_turn() {
                return tally.add(call);
            }
        }
        let happening = Happening::Call(describe().into());
        *self.weight_by_caller.entry(call.caller.clone()).or_default() += happening.weight();
        self.push(happening);
    }

    fn tally_of(&mut self, call: &CallSummary) -> &mut Tally {
        let mut names = (&**call.caller, &**call.plugin, call.tool);
        let mut key = self.tallies.hasher().hash_one(names);
        if self.tallies.len() >= MOST_TALLIES && !self.tallies.contains_key(&key) {
            names = (OTHERS, call.plugin, OTHERS);
            key = self.tallies.hasher().hash_one(names);
        }
        let (caller, plugin, tool) = names;
        self.tallies.entry(key).or_insert_with(|| Tally {
            caller: caller.into(),
            plugin: plugin.into(),
            tool: shortened(tool, 500).into(),
            listed_until: Instant::now(),
            count: 0,
            failed: 0,
            duration: Duration::ZERO,
        })
    }

    fn has_room_for(&self, caller: &str) -> bool {
        // This is nearly always so, and spares each call a look-up.
        if self.weight < OF_ONE_CALLER {
            return true;
        }
        self.weight < OF_ALL_CALLERS && self.weight_by_caller.get(caller).is_none_or(|own| *own < OF_ONE_CALLER)
    }

    /// Each step follows a write to the store, so these pile up only while it takes no history.
    pub fn add_step(&mut self, happening: Happening) {
        if self.weight < 2 * OF_ALL_CALLERS {
            self.push(happening);
        }
    }

    fn push(&mut self, happening: Happening) {
        self.weight += happening.weight();
        self.calls.push(Record::now(happening));
    }

    pub fn add_failed_sign_in(&mut self, reason: &'static str, detail: Option<&str>) {
        let first = || (detail.map(|detail| shortened(detail, 600).into()), 0);
        self.sign_ins.entry(reason).or_insert_with(first).1 += 1;
    }

    /// The latest lines are the ones that are kept.
    pub fn add_output(&mut self, plugin: &Arc<str>, text: String) {
        let lines = self.output.entry(plugin.clone()).or_default();
        let happening = Happening::Output { plugin: plugin.clone(), text };
        lines.weight += happening.weight();
        lines.records.push_back(Record::now(happening));
        while lines.weight > OUTPUT_OF_ONE_PLUGIN
            && let Some(oldest) = lines.records.pop_front()
        {
            lines.weight -= oldest.happening.weight();
        }
    }

    /// Returns the records that callers have caused, and all the others with their streams.
    pub fn take(&mut self) -> (Vec<Record>, Vec<(Stream, Vec<Record>)>) {
        let Self { changes, mut calls, mut tallies, sign_ins, output, .. } = std::mem::take(self);
        calls.extend(tallies.values_mut().filter_map(Tally::take));
        let now = Instant::now();
        tallies.retain(|_, tally| tally.listed_until > now);
        self.tallies = tallies;

        let sign_ins = sign_ins
            .into_iter()
            .map(|(reason, (detail, count))| Record::now(Happening::SignIn { reason: reason.into(), detail, count }));
        let general = [(Stream::Changes, changes), (Stream::SignIns, sign_ins.collect())];
        let output = output.into_iter().map(|(plugin, lines)| (Stream::Output(plugin), lines.records.into()));
        (calls, general.into_iter().chain(output).collect())
    }
}

impl Tally {
    fn add(&mut self, call: &CallSummary) {
        self.count += 1;
        self.failed += u64::from(call.has_failed);
        self.duration += call.duration;
    }

    /// Whether one more plain success may be listed now.
    fn takes_its_turn(&mut self) -> bool {
        let now = Instant::now();
        let may = self.listed_until < now + LISTING_BURST;
        if may {
            self.listed_until = self.listed_until.max(now) + LISTING_PACE;
        }
        may
    }

    fn take(&mut self) -> Option<Record> {
        (self.count > 0).then(|| {
            Record::now(Happening::Unlisted {
                caller: self.caller.clone(),
                plugin: self.plugin.clone(),
                tool: self.tool.clone(),
                count: std::mem::take(&mut self.count),
                failed: std::mem::take(&mut self.failed),
                duration_ms: std::mem::take(&mut self.duration).as_micros() as f64 / 1000.0,
            })
        })
    }
}
