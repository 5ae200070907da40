//! Who runs now and who waits. Plugins take turns, and within a plugin its callers do.

use super::usage::Usage;
use super::{Code, Guest};
use crate::settings::Time;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tokio::sync::oneshot;

pub struct Admission {
    slots: usize,
    queue: usize,
    for_tasks: bool,
    state: Mutex<Lines>,
}

#[derive(Default)]
struct Lines {
    taken: usize,
    waiting: usize,
    plugins: VecDeque<PluginLine>,
}

struct PluginLine {
    usage: Arc<Usage>,
    callers: VecDeque<(Arc<str>, VecDeque<Waiter>)>,
}

#[derive(Clone, Copy)]
struct Need {
    slots: usize,
    /// How many of the plugin's calls may run at once.
    concurrency: usize,
}

struct Waiter {
    need: Need,
    turn: oneshot::Sender<Slot>,
}

pub struct Slot {
    admission: Arc<Admission>,
    usage: Arc<Usage>,
    slots: usize,
}

impl Admission {
    pub fn new(slots: usize, queue: usize, for_tasks: bool) -> Arc<Self> {
        Arc::new(Self { slots, queue, for_tasks, state: Mutex::default() })
    }

    /// Changed only under the lock.
    fn running<'a>(&self, usage: &'a Usage) -> &'a AtomicUsize {
        if self.for_tasks { &usage.tasks } else { &usage.calls }
    }

    fn try_take(self: &Arc<Self>, taken: &mut usize, usage: &Arc<Usage>, need: Need) -> Option<Slot> {
        let fits = *taken == 0 || *taken + need.slots <= self.slots;
        (fits && self.running(usage).load(Relaxed) < need.concurrency).then(|| {
            *taken += need.slots;
            self.running(usage).fetch_add(1, Relaxed);
            Slot { admission: self.clone(), usage: usage.clone(), slots: need.slots }
        })
    }

    pub async fn enter(
        self: &Arc<Self>,
        guest: &Guest,
        code: &Code,
        caller: &Arc<str>,
        patience: Time,
    ) -> Result<Slot, String> {
        let (settings, usage) = (&guest.settings, &guest.usage);
        let (allowed, key) =
            if self.for_tasks { (settings.tasks, "tasks") } else { (settings.concurrency, "concurrency") };
        // Calls of a large plugin wait for room to start in, rather than fail for lack of it.
        let room = settings.total_memory.bytes() / (2 * code.initial_memory).max(1);
        let need = Need { slots: code.slots, concurrency: allowed.get().min(room.max(1)) };
        let turn = {
            let mut lines = self.state.lock();
            if let Some(slot) = self.try_take(&mut lines.taken, usage, need) {
                return Ok(slot);
            }
            let (turn, granted) = oneshot::channel();
            lines.join(usage, caller, Waiter { need, turn });
            if lines.waiting > self.queue {
                lines.shed(self.queue);
            }
            granted
        };
        let busy = |why: String| {
            format!(
                "{} is busy: it runs {} calls at once {}, and {why}; try again later",
                guest.name,
                need.concurrency,
                guest.setting(key)
            )
        };
        match tokio::time::timeout(patience.0, turn).await {
            Ok(Ok(slot)) => Ok(slot),
            Ok(Err(_)) => Err(busy(format!("{} calls are waiting (`queue` under [server])", self.queue))),
            Err(_) => Err(busy(format!("this one waited for {patience}"))),
        }
    }

    /// Gives free slots to those who wait. The slots are sent once the lock is released.
    fn next_turns(self: &Arc<Self>, lines: &mut Lines) -> Vec<(oneshot::Sender<Slot>, Slot)> {
        let (mut turns, mut passed) = (Vec::new(), 0);
        while let Some(plugin) = lines.plugins.get_mut(passed) {
            let (_, waiters) = &mut plugin.callers[0];
            let gone = waiters[0].turn.is_closed();
            let slot = if gone { None } else { self.try_take(&mut lines.taken, &plugin.usage, waiters[0].need) };
            if !gone && slot.is_none() {
                passed += 1;
                continue;
            }
            turns.extend(waiters.pop_front().map(|waiter| waiter.turn).zip(slot));
            lines.waiting -= 1;
            let served = plugin.callers.pop_front();
            plugin.callers.extend(served.filter(|(_, waiters)| !waiters.is_empty()));
            let served = lines.plugins.remove(passed);
            lines.plugins.extend(served.filter(|plugin| !plugin.callers.is_empty()));
        }
        turns
    }
}

impl Lines {
    fn join(&mut self, usage: &Arc<Usage>, caller: &Arc<str>, waiter: Waiter) {
        self.waiting += 1;
        let plugin = self.plugins.iter().position(|line| Arc::ptr_eq(&line.usage, usage)).unwrap_or_else(|| {
            self.plugins.push_back(PluginLine { usage: usage.clone(), callers: VecDeque::new() });
            self.plugins.len() - 1
        });
        let callers = &mut self.plugins[plugin].callers;
        match callers.iter_mut().find(|(id, _)| id == caller) {
            Some((_, waiters)) => waiters.push_back(waiter),
            None => callers.push_back((caller.clone(), [waiter].into())),
        }
    }

    /// Forgets those who left, and then if need be refuses the last of the longest line, so that
    /// whoever fills the queue is the one who is turned away.
    fn shed(&mut self, limit: usize) {
        let mut lines: Vec<_> =
            self.plugins.iter_mut().flat_map(|plugin| &mut plugin.callers).map(|(_, line)| line).collect();
        lines.iter_mut().for_each(|line| line.retain(|waiter| !waiter.turn.is_closed()));
        self.waiting = lines.iter().map(|line| line.len()).sum();
        if let Some(longest) = lines.into_iter().max_by_key(|line| line.len()).filter(|_| self.waiting > limit) {
            longest.pop_back();
            self.waiting -= 1;
        }
        self.plugins.retain_mut(|plugin| {
            plugin.callers.retain(|(_, line)| !line.is_empty());
            !plugin.callers.is_empty()
        });
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut lines = self.admission.state.lock();
        lines.taken -= self.slots;
        self.admission.running(&self.usage).fetch_sub(1, Relaxed);
        let turns = self.admission.next_turns(&mut lines);
        drop(lines);
        for (turn, slot) in turns {
            _ = turn.send(slot);
        }
    }
}
