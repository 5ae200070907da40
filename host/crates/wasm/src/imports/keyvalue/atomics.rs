//! `wasi:keyvalue/atomics`, on the store's swap.

use super::{Error, Handle, Version, scope_of};
use crate::bindings::store::{Host, Scope};
use crate::state::State;
use toolbay_core::limits::MemoryCharge;
use toolbay_core::model::Fault;
use wasmtime::component::{ComponentType, Lift, LinkerInstance, Lower, Resource, ResourceType};

/// An entry as it was when the guest began a swap.
struct Swap {
    scope: Scope,
    key: String,
    seen: Option<Vec<u8>>,
    _memory: MemoryCharge,
}

#[derive(ComponentType, Lower)]
#[component(variant)]
enum SwapError {
    #[component(name = "store-error")]
    Store(Error),
    #[component(name = "cas-failed")]
    Changed(Resource<Swap>),
}

pub fn add_to_linker(interface: &mut LinkerInstance<State>, version: Version) -> wasmtime::Result<()> {
    match version {
        Version::Draft => add_increment::<u64>(interface),
        Version::Draft2 => add_increment::<i64>(interface).and_then(|()| add_swaps(interface)),
    }
}

fn add_increment<Number>(interface: &mut LinkerInstance<State>) -> wasmtime::Result<()>
where
    Number: Lift + Lower + Into<i128> + TryFrom<i128> + 'static,
{
    interface.func_wrap_async("increment", |mut store, (bucket, key, delta): (Handle, String, Number)| {
        Box::new(async move {
            let scope = scope_of(store.data(), &bucket)?;
            Ok((increment::<Number>(store.data_mut(), scope, key, delta.into()).await,))
        })
    })
}

/// A counter is kept as decimal text, which the SDKs read as a JSON number.
async fn increment<Number: TryFrom<i128>>(
    state: &mut State,
    scope: Scope,
    key: String,
    delta: i128,
) -> Result<Number, Error> {
    let overflow = || Error::Other("the counter would overflow".into());
    loop {
        let seen = state.get(scope, key.clone()).await?;
        let count = seen.as_deref().map_or(Some(0), |bytes| str::from_utf8(bytes).ok()?.parse::<i128>().ok());
        let count = count.ok_or_else(|| Error::Other("the entry does not hold a whole number in decimal".into()))?;
        let sum = count.checked_add(delta).ok_or_else(overflow)?;
        let returned = Number::try_from(sum).map_err(|_| overflow())?;
        if state.swap(scope, key.clone(), seen, Some(sum.to_string().into()), None).await? {
            return Ok(returned);
        }
    }
}

fn add_swaps(interface: &mut LinkerInstance<State>) -> wasmtime::Result<()> {
    interface.resource("cas", ResourceType::host::<Swap>(), |mut store, handle| {
        store.data_mut().table.delete(Resource::<Swap>::new_own(handle))?;
        Ok(())
    })?;
    interface.func_wrap_async("[static]cas.new", |mut store, (bucket, key): (Handle, String)| {
        Box::new(async move {
            let scope = scope_of(store.data(), &bucket)?;
            Ok((begin(store.data_mut(), scope, key).await?,))
        })
    })?;
    interface.func_wrap("[method]cas.current", |store, (swap,): (Resource<Swap>,)| {
        Ok((Ok::<_, Error>(store.data().table.get(&swap)?.seen.clone()),))
    })?;
    interface.func_wrap_async("swap", |mut store, (swap, value): (Resource<Swap>, Vec<u8>)| {
        Box::new(async move { Ok((finish(store.data_mut(), swap, value).await?,)) })
    })
}

async fn begin(state: &mut State, scope: Scope, key: String) -> wasmtime::Result<Result<Resource<Swap>, Error>> {
    let seen = match state.get(scope, key.clone()).await {
        Ok(seen) => seen,
        Err(error) => return Ok(Err(error.into())),
    };
    let memory = state.config().charge_memory(key.len() + seen.as_ref().map_or(0, Vec::len));
    let swap = Swap { scope, key, seen, _memory: memory.map_err(Fault::Exceeded)? };
    Ok(Ok(state.table.push(swap)?))
}

async fn finish(state: &mut State, swap: Resource<Swap>, value: Vec<u8>) -> wasmtime::Result<Result<(), SwapError>> {
    let Swap { scope, key, seen, _memory } = state.table.delete(swap)?;
    Ok(match state.swap(scope, key.clone(), seen, Some(value), None).await {
        Ok(true) => Ok(()),
        Ok(false) => Err(begin(state, scope, key).await?.map_or_else(SwapError::Store, SwapError::Changed)),
        Err(error) => Err(SwapError::Store(error.into())),
    })
}
