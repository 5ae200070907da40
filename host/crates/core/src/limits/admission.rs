//! Who runs now and who waits. Plugins take turns, and within a plugin its callers do. Neither may
//! take the last slots while it has many already, so a newcomer need not wait for a slow call to end.
//!
//! A call that a plugin makes never waits for a slot that its own callers hold: each depth has slots
//! of its own. So the deepest calls can always finish, and after them those that wait for them.

use super::{Holder, Share};
use crate::model::Busy;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::oneshot;

const SHARE: Share = Share::SEVEN_EIGHTHS;

/// A client's call has the depth 0, and a call that its plugin makes has the depth 1.
pub const DEEPEST_CALL: usize = 4;

/// How many slots the calls of one depth have, where clients' calls have `slots`.
pub fn slots_at_depth(slots: usize, depth: usize) -> usize {
    match depth {
        0 => slots,
        1 => slots.div_ceil(4),
        _ => slots.div_ceil(16),
    }
}

pub struct Admission {
    slots: usize,
    queue: usize,
    lines: Mutex<Lines>,
}

/// What one call needs in order to run.
#[derive(Clone)]
pub struct Need {
    pub plugin: Arc<str>,
    pub caller: Holder,
    pub slots: usize,
    /// How many of the plugin's calls may run at once.
    pub concurrency: usize,
    pub depth: usize,
    /// Such a plugin may be waiting for a call of itself, so its `concurrency` holds for each depth apart.
    pub makes_calls: bool,
}

impl Need {
    fn is_in_turn_with(&self, other: &Self) -> bool {
        self.plugin == other.plugin && self.depth == other.depth
    }
}

/// The right to run, which passes to the next in line when this is dropped.
pub struct Slot {
    admission: Arc<Admission>,
    need: Need,
    pub has_waited: bool,
}

#[derive(Default)]
struct Lines {
    running: Running,
    waiting: usize,
    /// For each plugin and depth with waiting calls, a line for each caller. None is empty.
    plugins: VecDeque<VecDeque<Line>>,
}

/// One caller's waiting calls of one plugin.
type Line = VecDeque<Waiter>;

struct Waiter {
    need: Need,
    turn: oneshot::Sender<Slot>,
}

/// What each caller is running of each plugin. There are few, so a list is the quickest to search.
#[derive(Default)]
struct Running(Vec<Runs>);

struct Runs {
    plugin: Arc<str>,
    caller: Holder,
    depth: usize,
    calls: usize,
    slots: usize,
}

impl Running {
    fn has_room(&self, need: &Need, capacity: usize) -> bool {
        let capacity = slots_at_depth(capacity, need.depth);
        let (mut all_slots, mut plugin_slots, mut plugin_calls, mut caller_calls) = (0, 0, 0, 0);
        for runs in &self.0 {
            let has_same_depth = runs.depth == need.depth;
            if has_same_depth {
                all_slots += runs.slots;
            }
            if runs.plugin != need.plugin {
                continue;
            }
            if has_same_depth {
                plugin_slots += runs.slots;
            }
            if has_same_depth || !need.makes_calls {
                plugin_calls += runs.calls;
                // Where nobody signs in, there is no other caller to leave slots for.
                if runs.caller == need.caller && need.caller != Holder::Unshared {
                    caller_calls += runs.calls;
                }
            }
        }
        // A component that is larger than the whole pool may still run alone.
        let fits_host = all_slots == 0 || SHARE.allows(plugin_slots, need.slots, capacity.saturating_sub(all_slots));
        fits_host && SHARE.allows(caller_calls, 1, need.concurrency.saturating_sub(plugin_calls))
    }

    fn position(&self, need: &Need) -> Option<usize> {
        self.0
            .iter()
            .position(|runs| runs.plugin == need.plugin && runs.caller == need.caller && runs.depth == need.depth)
    }

    fn add(&mut self, need: &Need) {
        let at = self.position(need).unwrap_or_else(|| {
            self.0.push(Runs {
                plugin: need.plugin.clone(),
                caller: need.caller.clone(),
                depth: need.depth,
                calls: 0,
                slots: 0,
            });
            self.0.len() - 1
        });
        self.0[at].calls += 1;
        self.0[at].slots += need.slots;
    }

    fn remove(&mut self, need: &Need) {
        let Some(at) = self.position(need) else { return };
        self.0[at].calls -= 1;
        self.0[at].slots -= need.slots;
        if self.0[at].calls == 0 {
            self.0.swap_remove(at);
        }
    }
}

impl Admission {
    pub fn new(slots: usize, queue: usize) -> Arc<Self> {
        Arc::new(Self { slots, queue, lines: Mutex::default() })
    }

    /// Waits for a slot, for as long as `patience`.
    pub async fn enter(self: &Arc<Self>, need: Need, patience: Duration) -> Result<Slot, Busy> {
        let granted = {
            let mut lines = self.lines.lock();
            if lines.running.has_room(&need, self.slots) {
                lines.running.add(&need);
                return Ok(Slot { admission: self.clone(), need, has_waited: false });
            }
            let (turn, granted) = oneshot::channel();
            lines.join(Waiter { need, turn });
            if lines.waiting > self.queue {
                lines.shed(self.queue);
            }
            granted
        };
        match Box::pin(tokio::time::timeout(patience, granted)).await {
            Ok(Ok(slot)) => Ok(slot),
            Ok(Err(_)) => Err(Busy::QueueIsFull),
            Err(_) => Err(Busy::WaitedTooLong),
        }
    }
}

impl Lines {
    fn join(&mut self, waiter: Waiter) {
        self.waiting += 1;
        let Some(plugin) = self.plugins.iter_mut().find(|lines| lines[0][0].need.is_in_turn_with(&waiter.need)) else {
            return self.plugins.push_back([[waiter].into()].into());
        };
        match plugin.iter_mut().find(|line| line[0].need.caller == waiter.need.caller) {
            Some(line) => line.push_back(waiter),
            None => plugin.push_back([waiter].into()),
        }
    }

    /// Takes out the next waiter that has room or has left, and sends its caller and plugin to the back.
    fn next(&mut self, capacity: usize) -> Option<Waiter> {
        let can_go = |line: &Line| line[0].turn.is_closed() || self.running.has_room(&line[0].need, capacity);
        let (plugin_at, line_at) =
            self.plugins.iter().enumerate().find_map(|(at, lines)| Some((at, lines.iter().position(can_go)?)))?;
        let mut plugin = self.plugins.remove(plugin_at)?;
        let mut line = plugin.remove(line_at)?;
        let waiter = line.pop_front()?;
        self.waiting -= 1;
        if !line.is_empty() {
            plugin.push_back(line);
        }
        if !plugin.is_empty() {
            self.plugins.push_back(plugin);
        }
        Some(waiter)
    }

    /// Forgets those who left, and then if need be refuses the last of the longest line, so that
    /// whoever fills the queue is the one who is turned away.
    fn shed(&mut self, limit: usize) {
        self.waiting = 0;
        for line in self.plugins.iter_mut().flatten() {
            line.retain(|waiter| !waiter.turn.is_closed());
            self.waiting += line.len();
        }
        if self.waiting > limit
            && let Some(longest) = self.plugins.iter_mut().flatten().max_by_key(|line| line.len())
        {
            longest.pop_back();
            self.waiting -= 1;
        }
        self.plugins.retain_mut(|lines| {
            lines.retain(|line| !line.is_empty());
            !lines.is_empty()
        });
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let admission = &self.admission;
        let mut lines = admission.lines.lock();
        lines.running.remove(&self.need);
        let mut admitted = Vec::new();
        while let Some(waiter) = lines.next(admission.slots) {
            if !waiter.turn.is_closed() {
                lines.running.add(&waiter.need);
                admitted.push(waiter);
            }
        }
        // A slot that nobody receives is dropped at once, which takes the lock again.
        drop(lines);
        for Waiter { need, turn } in admitted {
            _ = turn.send(Slot { admission: admission.clone(), need, has_waited: true });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures_util::FutureExt;
    use futures_util::future::BoxFuture;

    type Entering = BoxFuture<'static, Result<Slot, Busy>>;

    /// The slot if there is one at once, and otherwise the place in the queue.
    fn enter(admission: &Arc<Admission>, plugin: &str, caller: &str, concurrency: usize) -> Result<Slot, Entering> {
        let caller = if caller.is_empty() { Holder::Unshared } else { Holder::Named(caller.into()) };
        let need = Need { plugin: plugin.into(), caller, slots: 1, concurrency, depth: 0, makes_calls: false };
        let admission = admission.clone();
        let mut entering = async move { admission.enter(need, Duration::from_hours(1)).await }.boxed();
        match (&mut entering).now_or_never() {
            Some(Ok(slot)) => Ok(slot),
            Some(Err(busy)) => Err(std::future::ready(Err(busy)).boxed()),
            None => Err(entering),
        }
    }

    fn fill(admission: &Arc<Admission>, plugin: &str, caller: &str, concurrency: usize) -> Vec<Slot> {
        std::iter::from_fn(|| enter(admission, plugin, caller, concurrency).ok()).collect()
    }

    #[tokio::test]
    async fn neither_a_caller_nor_a_plugin_takes_the_last_slots() {
        let admission = Admission::new(256, 10);
        let of_ada = fill(&admission, "a", "ada", 64);
        assert_eq!(of_ada.len(), 56);
        assert!(enter(&admission, "a", "bob", 64).is_ok());
        drop(of_ada);
        assert_eq!(fill(&admission, "a", "", 64).len(), 64);
        let of_a = fill(&admission, "a", "", 1000);
        assert_eq!(of_a.len(), 224);
        assert!(enter(&admission, "b", "", 64).is_ok());
    }

    #[tokio::test]
    async fn a_call_never_waits_for_a_slot_that_its_callers_hold() {
        let admission = Admission::new(1, 10);
        let at = |plugin: &str, depth, makes_calls| {
            let need =
                Need { plugin: plugin.into(), caller: Holder::Unshared, slots: 1, concurrency: 1, depth, makes_calls };
            admission.enter(need, Duration::from_hours(1)).now_or_never()
        };
        let nested: Vec<_> = (0..=DEEPEST_CALL).map(|depth| at("a", depth, true).unwrap().ok().unwrap()).collect();
        assert!(at("a", 1, true).is_none());
        drop(nested);

        let _alone = at("serial", 0, false).unwrap().ok().unwrap();
        assert!(at("serial", 1, false).is_none());
        assert!(at("other", 1, false).is_some());
    }

    #[tokio::test]
    async fn plugins_take_turns_and_within_a_plugin_its_callers_do() {
        let admission = Admission::new(1, 10);
        let mut slot = enter(&admission, "a", "ada", 9).ok();
        let arrivals = [("a", "ada"), ("a", "ada"), ("a", "ada"), ("a", "bob"), ("b", "ada")];
        let mut waiting: Vec<_> =
            arrivals.map(|(plugin, caller)| enter(&admission, plugin, caller, 9).err().unwrap().fuse()).into();
        let mut order = Vec::new();
        while slot.take().is_some() {
            for (at, entering) in waiting.iter_mut().enumerate() {
                if let Some(next) = entering.now_or_never() {
                    order.push(at);
                    slot = next.ok();
                }
            }
        }
        assert_eq!(order, [0, 4, 3, 1, 2]);
    }

    #[tokio::test]
    async fn a_full_queue_turns_away_the_longest_line_and_not_those_who_left() {
        let admission = Admission::new(1, 3);
        let _running = enter(&admission, "a", "ada", 9);
        drop(enter(&admission, "a", "eve", 9));
        let mut waiting = ["ada", "ada", "ada", "bob"].map(|caller| enter(&admission, "a", caller, 9).err().unwrap());
        let refusals = waiting.each_mut().map(|entering| entering.now_or_never().and_then(Result::err));
        assert_eq!(refusals, [None, None, Some(Busy::QueueIsFull), None]);
    }
}
