//! Compiling a component and reading its manifest. Neither can be trusted to end or to stay small,
//! so both happen in a child process.

use super::bindings::definitions::PluginManifest;
use super::convert::Converter;
use super::instance::Instance;
use super::state::wasi_builder;
use super::{Code, Sandbox, engine, plain};
use crate::model::Manifest;
use crate::settings::PluginSettings;
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::sync::Arc;
use std::time::Duration;
use wasmtime::wasmparser::Parser;
use wasmtime_wasi::{Deterministic, HostMonotonicClock, HostWallClock};

pub struct Compiler(Arc<Sandbox>);

struct StoppedClock;

impl HostWallClock for StoppedClock {
    fn resolution(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn now(&self) -> Duration {
        Duration::ZERO
    }
}

impl HostMonotonicClock for StoppedClock {
    fn resolution(&self) -> u64 {
        1
    }

    fn now(&self) -> u64 {
        0
    }
}

impl Compiler {
    pub fn new() -> Result<Self> {
        Sandbox::with_engine(engine::compiling()?, Arc::default(), None, false).map(Self)
    }

    /// Returns the compiled code and the manifest. `limits` must grant nothing.
    pub async fn compile(&self, wasm: &[u8], name: &str, limits: PluginSettings) -> Result<(Vec<u8>, Manifest)> {
        ensure!(
            !Parser::is_core_wasm(wasm),
            "it is a core WebAssembly module, not a component; build it for wasm32-wasip2"
        );
        ensure!(Parser::is_component(wasm), "it is not a WebAssembly component");
        let engine = self.0.linker.engine();
        let component = wasmtime::component::Component::from_binary(engine, wasm).map_err(anyhow::Error::from);
        let component = component.context("it is cut short or damaged")?;
        let (compiled, ty) = (component.serialize()?, component.component_type());
        let code = Arc::new(self.0.link(component)?);
        let ours = ty.exports(engine).map(|(name, _)| name).find(|name| name.starts_with("toolbay:plugin/"));
        let manifest = match (code.exports.describe, ours) {
            (Some(_), _) => self.run_manifest(&code, name, limits).await?,
            (None, Some(found)) => {
                bail!("it exports {found} but not toolbay:plugin/manifest@1.0.0; a newer plugin needs a newer Toolbay")
            }
            (None, None) => plain::manifest(&code.functions, wasm)?,
        };
        Ok((compiled, Manifest { imports: ty.imports(engine).map(|(name, _)| name.into()).collect(), ..manifest }))
    }

    async fn run_manifest(&self, code: &Arc<Code>, name: &str, limits: PluginSettings) -> Result<Manifest> {
        let guest = self.0.guest(name, limits, Arc::default());
        let mut instance = Instance::new(&self.0, &guest, code);
        // The same file must give the same words on every host and on every day.
        let mut wasi = wasi_builder(&instance.report());
        let noise = || Deterministic::new((1..=251).collect());
        wasi.wall_clock(StoppedClock)
            .monotonic_clock(StoppedClock)
            .secure_random(noise())
            .insecure_random(noise())
            .insecure_random_seed(0);
        instance.store.data_mut().wasi = Some(wasi.build());

        let time = guest.settings.timeout;
        let described =
            self.0.ticker.clone().during(Box::pin(instance.call::<(), PluginManifest>(code.exports.describe, ())));
        let described = tokio::time::timeout(time.0, described).await;
        let described = described.map_err(|_| {
            anyhow!("its start-up or its manifest ran out of time: they may take {time} {}", guest.setting("timeout"))
        })?;
        let described = described.map_err(|error| anyhow!("its manifest failed: {}", instance.explain(error)))?;
        let manifest = Converter::new(&guest).manifest(described).map_err(anyhow::Error::msg)?;

        let (offer, exports) = (&manifest.offer, &code.exports);
        for (interface, offered, export) in [
            ("tools", offer.tools.len(), exports.call),
            ("resources", offer.resources.len() + offer.templates.len(), exports.read),
            ("prompts", offer.prompts.len(), exports.prompt),
        ] {
            ensure!(
                offered == 0 || export.is_some(),
                "it offers {interface} but does not export toolbay:plugin/{interface}@1.0.0"
            );
        }
        Ok(manifest)
    }
}
