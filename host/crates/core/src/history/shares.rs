//! Keeps one caller from pushing the records of others out of the history.
//!
//! Each caller may write to [`Stream::Calls`] at a pace that would take a day to fill it, after a first
//! thirty-second of it. What goes beyond that is still listed, but in [`Stream::Floods`], where it pushes
//! out only other such records.

use super::{Record, Stream};
use std::collections::HashMap;
use std::time::{Duration, Instant};

const TIME_TO_FILL: Duration = Duration::from_hours(24);
const BURST: Duration = Duration::from_mins(45);

pub struct Shares {
    /// The bytes that the stream of calls may take.
    room: usize,
    /// Each record moves its caller's time on by its part of `TIME_TO_FILL`.
    used_until: HashMap<String, Instant>,
}

impl Shares {
    pub fn of(room: usize) -> Self {
        Self { room, used_until: HashMap::new() }
    }

    pub fn divide(&mut self, records: Vec<Record>) -> [(Stream, Vec<Record>); 2] {
        let now = Instant::now();
        self.used_until.retain(|_, until| *until > now);
        let (within, beyond) = records.into_iter().partition(|record| self.takes(record, now));
        [(Stream::Calls, within), (Stream::Floods, beyond)]
    }

    fn takes(&mut self, record: &Record, now: Instant) -> bool {
        let until = self.used_until.entry(record.caller().unwrap_or_default().into()).or_insert(now);
        let has_room = *until < now + BURST;
        if has_room {
            *until += TIME_TO_FILL.mul_f64(record.happening.weight() as f64 / self.room as f64);
        }
        has_room
    }
}
