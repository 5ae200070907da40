//! Where a run or a process has sent something, for the history.

use parking_lot::Mutex;
use std::time::Instant;

const MOST: usize = 32;

/// The latest origins and endpoints, each with when it was last used.
#[derive(Default)]
pub struct Reached(Mutex<Vec<(String, Instant)>>);

impl Reached {
    pub(super) fn add(&self, origin: &str) {
        let mut reached = self.0.lock();
        reached.retain(|(known, _)| known != origin);
        if reached.len() == MOST {
            reached.remove(0);
        }
        reached.push((origin.into(), Instant::now()));
    }

    /// Calls share a process, so each is given all that the process reached while it ran.
    pub fn since(&self, start: Option<Instant>) -> Vec<String> {
        let reached = self.0.lock();
        reached.iter().filter(|(_, used)| Some(*used) >= start).map(|(origin, _)| origin.clone()).collect()
    }
}
