//! `wasi:keyvalue/batch`. As it allows, a batch that fails may have been done in part.

use super::{Error, Handle, scope_of};
use crate::bindings::store::Host;
use crate::instance::LEAST_TRANSFER;
use crate::state::State;
use toolbay_core::limits::MemoryCharge;
use toolbay_core::model::Fault;
use wasmtime::component::LinkerInstance;

type Entry = (String, Vec<u8>);

pub fn add_to_linker(interface: &mut LinkerInstance<State>) -> wasmtime::Result<()> {
    interface.func_wrap_async("get-many", |mut store, (bucket, keys): (Handle, Vec<String>)| {
        Box::new(async move { Ok((get_many(store.data_mut(), &bucket, keys).await?,)) })
    })?;
    interface.func_wrap_async("set-many", |mut store, (bucket, entries): (Handle, Vec<Entry>)| {
        Box::new(async move {
            let scope = scope_of(store.data(), &bucket)?;
            let _held = charge_list(store.data(), &entries, |(key, value)| key.len() + value.len())?;
            for (key, value) in entries {
                if let Err(error) = store.data_mut().set(scope, key, value, None).await {
                    return Ok((Err(Error::from(error)),));
                }
            }
            Ok((Ok(()),))
        })
    })?;
    interface.func_wrap_async("delete-many", |mut store, (bucket, keys): (Handle, Vec<String>)| {
        Box::new(async move {
            let scope = scope_of(store.data(), &bucket)?;
            let _held = charge_list(store.data(), &keys, String::len)?;
            for key in keys {
                if let Err(error) = store.data_mut().delete(scope, key).await {
                    return Ok((Err(Error::from(error)),));
                }
            }
            Ok((Ok(()),))
        })
    })
}

/// The host holds its copy of a list while the store works, and the guest can name the same bytes in each item.
fn charge_list<T>(state: &State, items: &[T], length: impl Fn(&T) -> usize) -> Result<MemoryCharge, Fault> {
    let bytes = size_of_val(items) + items.iter().map(length).sum::<usize>();
    Ok(state.config().charge_memory(bytes)?)
}

/// A guest can name one large entry many times, so the whole is held to what any call of the host may carry.
async fn get_many(
    state: &mut State,
    bucket: &Handle,
    keys: Vec<String>,
) -> wasmtime::Result<Result<Vec<Option<Entry>>, Error>> {
    let scope = scope_of(state, bucket)?;
    let mut held = charge_list(state, &keys, String::len)?;
    let mut size = 0;
    let mut entries = Vec::new();
    for key in keys {
        let value = match state.get(scope, key.clone()).await {
            Ok(value) => value,
            Err(error) => return Ok(Err(error.into())),
        };
        let bytes = size_of::<Option<Entry>>() + value.as_ref().map_or(0, Vec::len);
        size += bytes;
        if size > LEAST_TRANSFER && !entries.is_empty() {
            return Ok(Err(Error::Other(format!("a batch may read {} MiB; ask for fewer keys", LEAST_TRANSFER >> 20))));
        }
        held.grow(bytes, state.config().settings.total_memory).map_err(Fault::Exceeded)?;
        entries.push(value.map(|value| (key, value)));
    }
    Ok(Ok(entries))
}
