//! `toolbay publish`.

use super::{Place, terminal};
use crate::refusal;
use crate::wiring::{Needs, Wired};
use anyhow::{Context, Result, bail};
use toolbay_core::admin::World;
use wit_parser::decoding::{DecodedWasm, decode};

/// Push a component of the folder to an OCI registry, with the login of Docker or Podman
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolbay publish notes oci://registry.example.com/team/notes:1.2.0")]
pub struct Args {
    /// The plugin's name
    name: String,

    /// Where it goes
    #[arg(value_name = "oci://REF")]
    reference: String,
}

pub async fn run(place: Place, Args { name, reference }: Args) -> Result<()> {
    let host = Wired::open(place.paths, Needs::Store(place.store))?;
    let published = host.admin().publish(&name, &reference, world_of).await;
    let source = published.map_err(|error| refusal::worded(&name, error))?;
    terminal::print(&format!("Published {name}. This installs that very file:\n  toolbay install {source}"))
}

fn world_of(component: &[u8]) -> Result<World> {
    let DecodedWasm::Component(resolve, world) = decode(component).context("its interfaces cannot be read")? else {
        bail!("it is a WIT package, and no component");
    };
    let world = &resolve.worlds[world];
    Ok(World {
        exports: world.exports.keys().map(|key| resolve.name_world_key(key)).collect(),
        imports: world.imports.keys().map(|key| resolve.name_world_key(key)).collect(),
    })
}
