//! Where a plugin comes from.

use super::files::Files;
use super::{Admin, oci};
use crate::kind::{Conversion, InstanceNeeds, Program, ServerSource, read_plugin_file};
use crate::model::{Manifest, Problem};
use crate::paths::{Format, Paths};
use crate::settings::{AuthSettings, PluginSettings, ServerSettings};
use crate::signature::{self, LARGEST_BUNDLE};
use crate::text::quoted;
use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::{Stream, StreamExt};
use http_body_util::{BodyExt, Limited};
use oci_client::Reference;
use std::path::{Path, PathBuf};
use std::time::Duration;
use url::Url;

/// A download fails after this long without a byte.
pub const STALL: Duration = Duration::from_secs(60);

/// Before a package, in the `source` of a component that was made of it.
const CONVERTED: &str = "wasm:";

/// Before the name of a plugin that ships with Toolbay.
const SHIPPED: &str = "shipped:";

/// The plugins that ship with the program.
pub trait Shipped: Send + Sync {
    /// It may have to build the component first.
    fn component<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Vec<u8>>>;
}

pub enum Source {
    Shipped(String),
    File(PathBuf),
    /// A file that was handed over whole, with its name. It cannot be fetched again.
    Upload(String, Bytes),
    Web(Url),
    Registry(Reference),
    Server(ServerSource),
    Converted(Conversion),
    /// An OpenAPI document, in a file or on the web.
    Api(Box<Source>),
}

pub struct Fetched {
    pub files: Files,
    /// The source to record. It will give this very component again, where there is such a one.
    pub source: String,
    /// Why a server did not start, which its grants may cure.
    pub failure: Option<Problem>,
    /// These two are those of a conversion.
    pub needs: InstanceNeeds,
    pub remarks: Vec<String>,
}

impl Fetched {
    fn new(files: Files, source: String) -> Self {
        Self { files, source, failure: None, needs: InstanceNeeds::default(), remarks: Vec::new() }
    }

    pub fn component(wasm: Vec<u8>, source: String) -> Self {
        Self::new(Files::component(wasm), source)
    }
}

/// How far a download has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Download {
    /// `size` is what the server promises, if anything.
    Started {
        size: Option<u64>,
    },
    /// So many bytes have come in all.
    Received {
        bytes: u64,
    },
    Ended,
}

pub type OnDownload<'a> = dyn Fn(Download) + Sync + 'a;

impl Source {
    /// A relative path is taken from `base`.
    pub fn parse(text: &str, base: &Path) -> Result<Self> {
        if let Some(name) = text.strip_prefix(SHIPPED) {
            return Ok(Self::Shipped(name.into()));
        }
        if let Some(program) = Program::parse(text) {
            return Ok(Self::Server(ServerSource { program, ..ServerSource::default() }));
        }
        if let Some(program) = text.strip_prefix(CONVERTED).and_then(Program::parse) {
            let server = ServerSource { program, ..ServerSource::default() };
            return Ok(Self::Converted(Conversion { server, ..Conversion::default() }));
        }
        let is_document =
            matches!(Format::split(text.rsplit('/').next().unwrap_or_default()), Some((_, Format::Api(_))));
        if let Some(place) = text.strip_prefix("openapi:").or(is_document.then_some(text)) {
            let place = if place.contains("://") {
                Self::web(place)?
            } else {
                Self::File(crate::paths::resolve(base, Path::new(place)))
            };
            return Ok(Self::Api(place.into()));
        }
        let path = crate::paths::resolve(base, Path::new(text));
        ensure!(Format::of(&path).is_whole(), "copy {text} into the plugin folder, and run `toolbay install`");
        ensure!(Format::of(&path) == Format::Component, "for an OpenAPI document, write openapi:{text}");
        let is_host = |first: &str| first == "localhost" || !first.starts_with('.') && first.contains(['.', ':']);
        let names_a_registry = text.split_once('/').is_some_and(|(first, _)| is_host(first));
        let registry = |reference: &str| {
            Ok(Self::Registry(reference.parse().with_context(|| format!("{reference} is not an OCI reference"))?))
        };
        match text.split_once("://") {
            Some(("oci", reference)) => registry(reference),
            Some(_) => Self::web(text),
            None if names_a_registry && !path.exists() && !text.ends_with(".wasm") => registry(text),
            None if !path.exists() && !text.starts_with(['.', '/', '~']) && !text.ends_with(".wasm") => {
                let package = text.split_once(':').map_or(text, |(_, package)| package);
                bail!("there is no file {text}; for a server, write npm:{package} or pypi:{package}")
            }
            None => Ok(Self::File(path)),
        }
    }

    /// What a file is follows from its name.
    pub fn upload(file_name: &str, bytes: Bytes) -> Result<Self> {
        let upload = Self::Upload(file_name.into(), bytes);
        match Format::of(Path::new(file_name)) {
            Format::Api(_) => Ok(Self::Api(upload.into())),
            Format::Component if file_name.ends_with(".wasm") => Ok(upload),
            _ => bail!("{} is neither a .wasm component nor an OpenAPI document in JSON or YAML", quoted(file_name)),
        }
    }

    pub(super) fn can_be_recorded(&self) -> bool {
        match self {
            Self::Api(place) => place.can_be_recorded(),
            other => !matches!(other, Self::Upload(..)),
        }
    }

    fn web(text: &str) -> Result<Self> {
        let url = Url::parse(text).context("the source is not a URL")?;
        ensure!(
            url.username().is_empty() && url.password().is_none(),
            "the source is written to toolbay.toml, so it may hold no password"
        );
        AuthSettings::check_secure(&url).map(|()| Self::Web(url))
    }

    /// An API's server, where its document gives that only as seen from this URL.
    pub(super) fn server_of(&self, manifest: &Manifest) -> Option<Url> {
        let Self::Api(place) = self else { return None };
        let Self::Web(url) = &**place else { return None };
        url.join(manifest.api.as_ref()?.relative_server.as_ref()?).ok().filter(|server| server.origin() == url.origin())
    }

    /// Parses a `source` in the settings, where a relative path is taken from their folder.
    pub(super) fn recorded(text: &str, paths: &Paths) -> Result<Self> {
        Self::parse(text, paths.settings.parent().unwrap_or(&paths.plugins))
    }

    /// The existing server that it is, or that it is made of.
    pub fn server(&self) -> Option<&ServerSource> {
        match self {
            Self::Server(server) | Self::Converted(Conversion { server, .. }) => Some(server),
            _ => None,
        }
    }

    /// The name that the plugin gets unless another is given.
    pub fn name(&self) -> String {
        let last = match self {
            Self::File(path) => path.file_name().and_then(|name| name.to_str()),
            Self::Upload(name, _) | Self::Shipped(name) => Some(name.as_str()),
            Self::Web(url) => url.path().rsplit('/').next(),
            Self::Registry(reference) => reference.repository().rsplit('/').next(),
            Self::Server(server) | Self::Converted(Conversion { server, .. }) => return server.program.plugin_name(),
            Self::Api(place) => return place.document_name(),
        };
        last.unwrap_or_default().trim_end_matches(".wasm").into()
    }

    /// Most documents are called `openapi.json` or the like, and then go by their host or their folder.
    fn document_name(&self) -> String {
        let name = self.name();
        let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem).trim_end_matches(".openapi");
        match self {
            _ if !matches!(stem, "openapi" | "swagger" | "api-docs" | "spec" | "") => stem.into(),
            Self::Web(url) => Program::Url(url.to_string()).plugin_name(),
            Self::File(path) => path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into(),
            Self::Upload(..) => "api".into(),
            _ => name,
        }
    }

    /// What stays the same from one version to the next.
    pub(super) fn without_version(&self) -> String {
        match self {
            Self::Registry(reference) => format!("{}/{}", reference.registry(), reference.repository()),
            Self::Server(server) => server.program.unversioned().to_string(),
            Self::Converted(conversion) => format!("{CONVERTED}{}", conversion.server.program.unversioned()),
            other => other.to_string(),
        }
    }

    pub fn format(&self) -> Format {
        match self {
            Self::Server(_) => Format::Server,
            Self::Api(_) => Format::API_JSON,
            _ => Format::Component,
        }
    }
}

impl Admin {
    pub(super) async fn fetch_files(
        &self,
        name: &str,
        source: &Source,
        plugin: &PluginSettings,
        on_download: &OnDownload<'_>,
    ) -> Result<Fetched> {
        let settings = &self.server;
        let wasm = match source {
            Source::File(path) => read_plugin_file(path, settings.component_size)?,
            Source::Upload(_, bytes) => bytes.to_vec(),
            Source::Shipped(name) => self.shipped.component(name).await?,
            Source::Registry(reference) => return oci::pull(reference, settings, on_download).await,
            Source::Server(server) => {
                let fetched = self.servers.fetch(name, server, plugin).await?;
                let lock = Some(fetched.listed.lock);
                let files = Files { format: Format::Server, bytes: fetched.descriptor.into(), lock, bundle: None };
                let failure = fetched.listed.failure.map(|failure| failure.problem);
                return Ok(Fetched { failure, ..Fetched::new(files, fetched.program.to_string()) });
            }
            Source::Converted(conversion) => {
                let present = self.descriptor_of_converted(name, source, plugin).await;
                let converted = self.servers.convert(name, conversion, present.as_deref(), plugin).await?;
                let fetched = Fetched::component(converted.wasm, format!("{CONVERTED}{}", converted.program));
                return Ok(Fetched { needs: converted.needs, remarks: converted.remarks, ..fetched });
            }
            Source::Api(place) => {
                let files = Box::pin(self.fetch_files(name, place, plugin, on_download)).await?.files;
                let files = Files { format: Format::of_api(&files.bytes), ..files };
                return Ok(Fetched::new(files, source.to_string()));
            }
            Source::Web(url) => {
                let response = self.get(url).await?.error_for_status()?;
                download(response.content_length(), response.bytes_stream(), settings, on_download).await?
            }
        };
        let mut fetched = Fetched::component(wasm, source.to_string());
        fetched.files.bundle = self.bundle_beside(source, plugin).await.context("cannot get its Sigstore bundle")?;
        Ok(fetched)
    }

    async fn get(&self, url: &Url) -> Result<reqwest::Response> {
        let client = crate::trust::http_client(&self.server)?.https_only(url.scheme() == "https");
        Ok(client.read_timeout(STALL).build()?.get(url.clone()).send().await?)
    }

    /// A web server is asked for one only where a `signer` needs it.
    async fn bundle_beside(&self, source: &Source, plugin: &PluginSettings) -> Result<Option<Vec<u8>>> {
        match source {
            Source::File(path) => {
                let file = signature::bundle_of(path);
                Ok(file.exists().then(|| read_plugin_file(&file, LARGEST_BUNDLE)).transpose()?)
            }
            Source::Web(url) if plugin.signer.is_some() => {
                let mut url = url.clone();
                url.set_path(&format!("{}{}", url.path(), signature::SUFFIX));
                let response = self.get(&url).await?;
                if !response.status().is_success() {
                    return Ok(None);
                }
                let body = Limited::new(http::Response::from(response).into_body(), LARGEST_BUNDLE.bytes());
                Ok(Some(body.collect().await.map_err(anyhow::Error::from_boxed)?.to_bytes().into()))
            }
            _ => Ok(None),
        }
    }

    /// What the component in the folder runs, if it was made of some version of this source.
    async fn descriptor_of_converted(&self, name: &str, source: &Source, plugin: &PluginSettings) -> Option<String> {
        if !self.came_from(plugin, source) {
            return None;
        }
        self.intake.inspect(name, &self.paths.plugin_file(name), plugin).await.ok()?.manifest().runs.clone()
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Upload(file_name, _) => f.write_str(file_name),
            Self::Shipped(name) => write!(f, "{SHIPPED}{name}"),
            Self::Web(url) => url.fmt(f),
            Self::Registry(reference) => write!(f, "oci://{reference}"),
            Self::Server(server) => server.program.fmt(f),
            Self::Converted(conversion) => write!(f, "{CONVERTED}{}", conversion.server.program),
            Self::Api(place) => write!(f, "openapi:{place}"),
        }
    }
}

/// Counts what arrives, whatever `length` promised.
pub async fn download<E>(
    length: Option<u64>,
    chunks: impl Stream<Item = Result<Bytes, E>>,
    settings: &ServerSettings,
    on_download: &OnDownload<'_>,
) -> Result<Vec<u8>>
where
    E: std::error::Error + Send + Sync + 'static,
{
    let limit = settings.component_size;
    let fits = |size: u64| {
        ensure!(size <= limit.bytes() as u64, "it is larger than {limit} (`component_size` under [server])");
        Ok(())
    };
    fits(length.unwrap_or(0))?;
    on_download(Download::Started { size: length });
    let mut chunks = std::pin::pin!(chunks);
    let mut wasm = Vec::new();
    while let Some(chunk) = chunks.next().await.transpose()? {
        fits((wasm.len() + chunk.len()) as u64)?;
        wasm.extend_from_slice(&chunk);
        on_download(Download::Received { bytes: wasm.len() as u64 });
    }
    on_download(Download::Ended);
    Ok(wasm)
}
