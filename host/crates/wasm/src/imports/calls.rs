//! `toolbay:calls/calls`, by which a plugin calls other tools.

use crate::state::State;
use futures_util::future::{BoxFuture, MaybeDone, maybe_done};
use std::pin::Pin;
use toolbay_core::kind::InnerResult;
use wasmtime::component::{Linker, Resource, ResourceType};
use wasmtime_wasi::p2::{Pollable, subscribe};

struct Pending(MaybeDone<BoxFuture<'static, InnerResult>>);

#[async_trait::async_trait]
impl Pollable for Pending {
    async fn ready(&mut self) {
        if !matches!(self.0, MaybeDone::Gone) {
            (&mut self.0).await;
        }
    }
}

impl Pending {
    async fn finish(&mut self) -> Result<String, String> {
        self.ready().await;
        match Pin::new(&mut self.0).take_output() {
            Some(result) => result.text,
            None => Err("The result of this call has been taken already".into()),
        }
    }
}

pub fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    let mut calls = linker.instance("toolbay:calls/calls@1.0.0")?;
    calls.resource("pending", ResourceType::host::<Pending>(), |mut store, handle| {
        store.data_mut().table.delete(Resource::<Pending>::new_own(handle))?;
        Ok(())
    })?;
    calls.func_wrap("start", |mut store, (tool, arguments): (String, String)| {
        let state = store.data_mut();
        let call = match &state.context {
            Some(context) => context.start_call(tool, arguments),
            None => Box::pin(async { InnerResult::failed("A manifest can call no tool".into()) }),
        };
        Ok((state.table.push(Pending(maybe_done(call)))?,))
    })?;
    calls.func_wrap("find", |store, (words, limit): (String, u32)| {
        let found = store.data().context().map(|context| context.find_tools(&words, limit as usize));
        Ok((found.unwrap_or_default(),))
    })?;
    calls.func_wrap("[method]pending.subscribe", |mut store, (pending,): (Resource<Pending>,)| {
        Ok((subscribe(&mut store.data_mut().table, pending)?,))
    })?;
    calls.func_wrap_async("[method]pending.finish", |mut store, (pending,): (Resource<Pending>,)| {
        Box::new(async move { Ok((store.data_mut().table.get_mut(&pending)?.finish().await,)) })
    })
}
