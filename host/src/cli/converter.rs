//! What turns a package from npm into a component: the TypeScript SDK, and its toolchain.

use super::project::{Language, bundle, command, node};
use anyhow::{Result, ensure};
use toolbay_core::kind::Converter;
use toolbay_core::paths::{Paths, create_private};

/// The first time on a machine it installs the toolchain, and says so on standard error.
pub async fn prepare(paths: &Paths) -> Result<Converter> {
    let toolchains = paths.toolchains();
    create_private(&toolchains)?;
    let script = bundle::shared_sdk(Language::Typescript, &toolchains)?.join("convert.mjs");
    let mut preparing = command(&node()?, &toolchains);
    preparing.arg(&script).arg("--prepare").env("TOOLBAY_TOOLCHAINS", &toolchains);
    ensure!(preparing.status().await?.success(), "the converter could not be installed");
    Ok(Converter { script, toolchains })
}
