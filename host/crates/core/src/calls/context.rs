//! A call as its backend sees it.

use super::Job;
use crate::egress::CallEgress;
use crate::kind::{Context, InnerResult};
use crate::model::{CallId, Caller, Client, Denial, Level, ListKind, Notice, Operation};
use crate::store::Store;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;
use std::sync::Arc;

impl Context for Job {
    fn id(&self) -> CallId {
        self.id
    }

    fn operation(&self) -> &Operation {
        &self.operation
    }

    fn caller(&self) -> &Arc<Caller> {
        self.requester.caller()
    }

    fn client(&self) -> &Client {
        self.requester.client()
    }

    fn meta(&self) -> Option<&str> {
        self.requester.meta()
    }

    fn store(&self) -> &Arc<Store> {
        &self.parts().store
    }

    fn egress(&self) -> Arc<CallEgress> {
        self.egress.lock().get_or_insert_with(|| self.plugin().egress.for_call(Some(self.caller().clone()))).clone()
    }

    fn deny(&self, denial: Denial) {
        self.denials.add(denial);
    }

    fn retract(&self, denial: &Denial) {
        self.denials.remove(denial);
    }

    fn reached(&self, origins: Vec<String>) {
        *self.reached.lock() = origins;
    }

    fn progress(&self, progress: f64, total: Option<f64>, message: Option<String>) {
        self.requester.progress(progress, total, message);
    }

    fn log(&self, level: Level, data: Value) {
        self.requester.log(&self.config().name, level, data);
    }

    fn list_changed(&self, kind: ListKind) {
        self.announce(&Notice::Announced(self.config().name.to_string(), kind));
    }

    /// A plugin speaks only for the URIs that it serves.
    fn resource_updated(&self, uri: String) {
        if self.parts().catalog.now().is_served_by(&uri, &self.config().name) {
            self.announce(&Notice::Resource(uri));
        }
    }

    fn when_over(&self, undo: Box<dyn FnOnce() + Send>) {
        *self.undo.0.lock() = Some(undo);
    }

    fn start_call(&self, tool: String, arguments: String) -> BoxFuture<'static, InnerResult> {
        self.start_inner(tool, arguments)
    }

    fn find_tools(&self, words: &str, limit: usize) -> Vec<String> {
        self.find_inner(words, limit)
    }
}

/// What a backend has asked to be run when the call is over.
#[derive(Default)]
pub(super) struct Undo(Mutex<Option<Box<dyn FnOnce() + Send>>>);

impl Undo {
    pub fn cancel(&self) {
        self.0.lock().take();
    }
}

impl Drop for Undo {
    fn drop(&mut self) {
        if let Some(undo) = self.0.get_mut().take() {
            undo();
        }
    }
}

impl Job {
    fn announce(&self, notice: &Notice) {
        // An announcement made while its definitions are read would only have them read again.
        if !matches!(self.operation, Operation::Changes) {
            self.parts().notices.publish_everywhere(&self.config().name, notice);
        }
    }
}
