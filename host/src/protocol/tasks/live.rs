//! How many tasks may be unfinished. One that waits for input has no slot but holds its request, for
//! as long as a day, so no caller may take more than a quarter of the room.

use super::super::Request;
use crate::settings::ServerSettings;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct LiveTasks {
    places: usize,
    all: Arc<Semaphore>,
    by_caller: Mutex<HashMap<Arc<str>, Arc<Semaphore>>>,
}

impl LiveTasks {
    pub fn new(settings: &ServerSettings) -> Self {
        let places = settings.tasks.saturating_add(settings.queue).min(1 << 20);
        Self { places, all: Arc::new(Semaphore::new(places)), by_caller: Mutex::default() }
    }

    pub(super) fn admit(&self, request: &Request) -> Result<[OwnedSemaphorePermit; 2], &'static str> {
        // A large request takes the same share of the places as it does of the buffers.
        let bytes = request.link.buffer.as_ref().map_or(0, |buffer| buffer.num_permits());
        let weight = 1 + bytes * self.places / request.host().settings.buffer_size.bytes().max(1);
        let mut callers = self.by_caller.lock();
        callers.retain(|_, room| Arc::strong_count(room) > 1);
        let own = callers
            .entry(request.link.caller.id.clone())
            .or_insert_with(|| Arc::new(Semaphore::new(self.places.div_ceil(4))));
        let take = |room: &Arc<Semaphore>| {
            let taken = room.clone().try_acquire_many_owned(weight as u32);
            taken.map_err(|_| "Too many tasks are unfinished (`tasks` and `queue` under [server]); try again later")
        };
        Ok([take(own)?, take(&self.all)?])
    }
}
