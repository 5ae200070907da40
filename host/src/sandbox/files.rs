//! Granted folders. WASI confines the guest to them; this module mounts them and notes refusals.

use super::memory::Refusal;
use super::state::{State, wasi_builder};
use crate::text::quoted;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::FsPerms;
use wasmtime_wasi::filesystem::WasiFilesystemView;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    Descriptor, DescriptorFlags, ErrorCode, Host, HostDescriptor, OpenFlags, PathFlags,
};

pub fn mount(state: &mut State) -> Result<(), Refusal> {
    let guest = state.guest().clone();
    let (read, write) = (&guest.settings.read, &guest.settings.write);
    if read.is_empty() && write.is_empty() {
        return Ok(());
    }
    let mut builder = wasi_builder(&state.report);
    for (folders, permissions) in [(read, FsPerms::ReadOnly), (write, FsPerms::ReadWrite)] {
        for (mount, folder) in folders {
            let unopened =
                |error| Refusal(format!("the folder that {} sees as {mount} cannot be opened: {error}", guest.name));
            builder.preopened_dir(folder, mount, permissions).map_err(unopened)?;
        }
    }
    state.wasi = Some(builder.build());
    Ok(())
}

type OpenAt = (Resource<Descriptor>, PathFlags, String, OpenFlags, DescriptorFlags);

/// Replaces WASI's `open-at` with one that does the same and reports what it refused.
pub fn note_refusals(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    let mut types = linker.allow_shadowing(true).instance("wasi:filesystem/types@0.2.12")?;
    types.func_wrap_async("[method]descriptor.open-at", |mut store, (folder, follow, path, how, flags): OpenAt| {
        Box::new(async move {
            let (state, shown) = (store.data_mut(), crate::text::shortened(&path, 200).into_owned());
            let mut files = state.filesystem();
            let code = match files.open_at(folder, follow, path, how, flags).await {
                Ok(file) => return Ok((Ok(file),)),
                Err(error) => files.convert_error_code(error)?,
            };
            if matches!(code, ErrorCode::NotPermitted | ErrorCode::ReadOnly) {
                let (name, path) = (&state.guest().name, quoted(&shown));
                let writes =
                    flags.contains(DescriptorFlags::WRITE) || how.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE);
                let verb = if writes { "write" } else { "read" };
                let setting = state.guest().setting(verb);
                state.report.deny(format!(
                    "{name} may not {verb} {path}, as named from a granted folder; the operator can grant a folder for that {setting}"
                ));
            }
            Ok((Err(code),))
        })
    })
}
