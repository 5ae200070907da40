//! `wasi:keyvalue`, on the plugin's store. The bucket `default` holds the entries that all callers
//! share, and `caller` those of the current caller.

mod atomics;
mod batch;

use crate::bindings::store::{Host, Scope, StoreError};
use crate::state::State;
use toolbay_core::store::KEYS_PER_PAGE;
use wasmtime::component::{ComponentType, Linker, LinkerInstance, Lower, Resource, ResourceType};

/// A prerelease matches only its own name, so each is linked.
#[derive(Clone, Copy)]
enum Version {
    Draft,
    Draft2,
}

impl Version {
    fn interface(self, name: &str) -> String {
        match self {
            Self::Draft => format!("wasi:keyvalue/{name}@0.2.0-draft"),
            Self::Draft2 => format!("wasi:keyvalue/{name}@0.2.0-draft2"),
        }
    }
}

struct Bucket(Scope);

type Handle = Resource<Bucket>;

#[derive(ComponentType, Lower)]
#[component(variant)]
enum Error {
    #[component(name = "no-such-store")]
    NoSuchStore,
    #[component(name = "access-denied")]
    #[expect(dead_code, reason = "the functions' types have this case, though the store needs no grant")]
    AccessDenied,
    #[component(name = "other")]
    Other(String),
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        let (StoreError::Full(why) | StoreError::Invalid(why) | StoreError::Unavailable(why)) = error;
        Self::Other(why)
    }
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct Page<Cursor> {
    keys: Vec<String>,
    cursor: Option<Cursor>,
}

fn scope_of(state: &State, bucket: &Handle) -> wasmtime::Result<Scope> {
    Ok(state.table.get(bucket)?.0)
}

pub fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    for version in [Version::Draft, Version::Draft2] {
        let mut store = linker.instance(&version.interface("store"))?;
        add_buckets(&mut store)?;
        add_listing(&mut store, version)?;
        atomics::add_to_linker(&mut linker.instance(&version.interface("atomics"))?, version)?;
        batch::add_to_linker(&mut linker.instance(&version.interface("batch"))?)?;
    }
    Ok(())
}

fn add_buckets(interface: &mut LinkerInstance<State>) -> wasmtime::Result<()> {
    interface.resource("bucket", ResourceType::host::<Bucket>(), |mut store, handle| {
        store.data_mut().table.delete(Handle::new_own(handle))?;
        Ok(())
    })?;
    interface.func_wrap("open", |mut store, (name,): (String,)| {
        let scope = match name.as_str() {
            "" | "default" => Scope::Plugin,
            "caller" => Scope::Caller,
            _ => return Ok((Err(Error::NoSuchStore),)),
        };
        Ok((Ok(store.data_mut().table.push(Bucket(scope))?),))
    })?;
    interface.func_wrap_async("[method]bucket.get", |mut store, (bucket, key): (Handle, String)| {
        Box::new(async move {
            let scope = scope_of(store.data(), &bucket)?;
            Ok((store.data_mut().get(scope, key).await.map_err(Error::from),))
        })
    })?;
    interface.func_wrap_async("[method]bucket.exists", |mut store, (bucket, key): (Handle, String)| {
        Box::new(async move {
            let scope = scope_of(store.data(), &bucket)?;
            Ok((store.data_mut().get(scope, key).await.map(|value| value.is_some()).map_err(Error::from),))
        })
    })?;
    interface.func_wrap_async("[method]bucket.set", |mut store, (bucket, key, value): (Handle, String, Vec<u8>)| {
        Box::new(async move {
            let scope = scope_of(store.data(), &bucket)?;
            Ok((store.data_mut().set(scope, key, value, None).await.map_err(Error::from),))
        })
    })?;
    interface.func_wrap_async("[method]bucket.delete", |mut store, (bucket, key): (Handle, String)| {
        Box::new(async move {
            let scope = scope_of(store.data(), &bucket)?;
            Ok((store.data_mut().delete(scope, key).await.map_err(Error::from),))
        })
    })
}

fn add_listing(interface: &mut LinkerInstance<State>, version: Version) -> wasmtime::Result<()> {
    const NAME: &str = "[method]bucket.list-keys";
    match version {
        Version::Draft => interface.func_wrap_async(NAME, |mut store, (bucket, number): (Handle, Option<u64>)| {
            Box::new(async move {
                let scope = scope_of(store.data(), &bucket)?;
                Ok((page_by_number(store.data_mut(), scope, number.unwrap_or(0)).await,))
            })
        }),
        Version::Draft2 => interface.func_wrap_async(NAME, |mut store, (bucket, after): (Handle, Option<String>)| {
            Box::new(async move {
                let scope = scope_of(store.data(), &bucket)?;
                Ok((page_after(store.data_mut(), scope, after).await,))
            })
        }),
    }
}

async fn page_after(state: &mut State, scope: Scope, after: Option<String>) -> Result<Page<String>, Error> {
    let keys = state.keys(scope, String::new(), after).await?;
    let cursor = keys.last().filter(|_| keys.len() as i64 == KEYS_PER_PAGE).cloned();
    Ok(Page { keys, cursor })
}

/// The first draft's cursor is a number, which cannot hold a key. So the pages before are read again.
async fn page_by_number(state: &mut State, scope: Scope, number: u64) -> Result<Page<u64>, Error> {
    let mut page = page_after(state, scope, None).await?;
    for _ in 0..number {
        if page.cursor.is_none() {
            return Ok(Page { keys: Vec::new(), cursor: None });
        }
        page = page_after(state, scope, page.cursor).await?;
    }
    Ok(Page { keys: page.keys, cursor: page.cursor.map(|_| number + 1) })
}
