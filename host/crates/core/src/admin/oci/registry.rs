//! Requests to one repository of a registry, with its sign-in and its rate limit.
//!
//! `oci_client::Client` is not used: it takes no TLS configuration, hides `Retry-After`, and goes on
//! anonymously when a login is refused.

use super::login::{self, Login};
use crate::crypto::Digest;
use crate::settings::{AuthSettings, ServerSettings};
use crate::text::{shortened, visible};
use crate::trust;
use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, LOCATION, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{Method, StatusCode};
use http_auth::ChallengeRef;
use oci_client::Reference;
use oci_client::manifest::{self, OciDescriptor};
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use std::time::{Duration, SystemTime};
use url::Url;

const MANIFEST_TYPES: [&str; 4] = [
    manifest::OCI_IMAGE_MEDIA_TYPE,
    manifest::OCI_IMAGE_INDEX_MEDIA_TYPE,
    manifest::IMAGE_MANIFEST_MEDIA_TYPE,
    manifest::IMAGE_MANIFEST_LIST_MEDIA_TYPE,
];
/// The bound on a manifest, a token or an error. The distribution spec gives it for manifests.
const DOCUMENT_SIZE: usize = 4 << 20;
const MOST_RETRIES: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub struct Registry {
    client: reqwest::Client,
    /// The root of the API, which ends in `/v2/`.
    root: Url,
    repository: String,
    purpose: Purpose,
    login: Option<Login>,
    authorization: Authorization,
}

#[derive(Clone, Copy)]
pub enum Purpose {
    Pull,
    Push,
}

enum Authorization {
    None,
    Basic,
    Bearer(String),
}

impl Registry {
    /// Asks the registry how to sign in, and does so. A read may stall for as long as `stall`.
    pub async fn open(
        reference: &Reference,
        purpose: Purpose,
        settings: &ServerSettings,
        stall: Duration,
    ) -> Result<Self> {
        let host = reference.resolve_registry();
        let mut settings = settings.clone();
        let mut root = Url::parse(&format!("http://{host}/v2/"))?;
        // As with Docker, a registry on this machine needs no TLS and no proxy.
        if AuthSettings::check_secure(&root).is_ok() {
            settings.no_proxy.push(host.to_owned().try_into()?);
        } else {
            root = Url::parse(&format!("https://{host}/v2/"))?;
        }
        let builder = match settings.proxy {
            Some(_) => trust::http_client(&settings)?,
            None => trust::http_client_with_env_proxy(settings.ca_file.as_deref())?,
        };
        let mut registry = Self {
            client: builder.read_timeout(stall).build()?,
            root,
            repository: reference.repository().into(),
            purpose,
            login: login::find(reference)?,
            authorization: Authorization::None,
        };
        let greeting = send(|| registry.client.get(registry.root.clone())).await?;
        registry.sign_in(&greeting).await?;
        Ok(registry)
    }

    pub async fn manifest(&mut self, tag_or_digest: &str) -> Result<Vec<u8>> {
        document(self.get("manifests", tag_or_digest, &MANIFEST_TYPES.join(", ")).await?).await
    }

    /// A layer that the registry lacks may be at one of its own URLs, which are sent no login.
    pub async fn blob(&mut self, layer: &OciDescriptor) -> Result<Response> {
        let mut outcome = self.get("blobs", &layer.digest, "*/*").await;
        for url in layer.urls.iter().flatten() {
            if outcome.is_err() {
                outcome = send(|| self.client.get(url)).await.and_then(|response| Ok(response.error_for_status()?));
            }
        }
        outcome
    }

    pub async fn put_blob(&mut self, digest: Digest, bytes: Bytes) -> Result<()> {
        let uploads = self.url_of(&["blobs", "uploads", ""]);
        let begun = self.request(Method::POST, &uploads, |request| request.header(CONTENT_LENGTH, 0)).await?;
        let location =
            begun.headers().get(LOCATION).and_then(|location| begun.url().join(location.to_str().ok()?).ok());
        let mut location = location.context("the registry did not say where to upload to")?;
        location.query_pairs_mut().append_pair("digest", &digest.to_string());
        self.put(&location, "application/octet-stream", bytes).await
    }

    pub async fn put_manifest(&mut self, tag: &str, manifest: Bytes) -> Result<()> {
        self.put(&self.url_of(&["manifests", tag]), manifest::OCI_IMAGE_MEDIA_TYPE, manifest).await
    }

    async fn put(&mut self, url: &Url, media_type: &str, body: Bytes) -> Result<()> {
        self.request(Method::PUT, url, |request| request.header(CONTENT_TYPE, media_type).body(body.clone())).await?;
        Ok(())
    }

    async fn get(&mut self, kind: &str, name: &str, accept: &str) -> Result<Response> {
        self.request(Method::GET, &self.url_of(&[kind, name]), |request| request.header(ACCEPT, accept)).await
    }

    fn url_of(&self, within_repository: &[&str]) -> Url {
        let mut url = self.root.clone();
        let segments = self.repository.split('/').chain(within_repository.iter().copied());
        url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(segments);
        url
    }

    async fn request(
        &mut self,
        method: Method,
        url: &Url,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response> {
        let mut response = send(|| fill(self.authorized(method.clone(), url))).await?;
        // A token may have expired, and some registries ask for a login only at a repository.
        if response.status() == StatusCode::UNAUTHORIZED && self.sign_in(&response).await? {
            response = send(|| fill(self.authorized(method.clone(), url))).await?;
        }
        self.successful(response).await
    }

    fn authorized(&self, method: Method, url: &Url) -> RequestBuilder {
        let request = self.client.request(method, url.clone());
        // An upload may go to another server, which has no claim to the login.
        if url.origin() != self.root.origin() {
            return request;
        }
        match &self.authorization {
            Authorization::None => request,
            Authorization::Basic => self.with_login(request),
            Authorization::Bearer(token) => request.bearer_auth(token),
        }
    }

    fn with_login(&self, request: RequestBuilder) -> RequestBuilder {
        match &self.login {
            Some(login) => request.basic_auth(&login.user, Some(&login.password)),
            None => request,
        }
    }

    /// Answers the challenge in a response, and returns whether that gave anything new to send.
    async fn sign_in(&mut self, response: &Response) -> Result<bool> {
        // A server that the registry redirects to, such as a blob store, has no claim to the login.
        if response.url().origin() != self.root.origin() {
            return Ok(false);
        }
        let headers = response.headers().get_all(WWW_AUTHENTICATE);
        let challenges = headers.iter().filter_map(|value| http_auth::parse_challenges(value.to_str().ok()?).ok());
        let challenges: Vec<_> = challenges.flatten().collect();
        if let Some(bearer) = challenges.iter().find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer")) {
            self.authorization = Authorization::Bearer(self.token(bearer).await?);
            return Ok(true);
        }
        let is_asked = headers.iter().next().is_some();
        let is_new = is_asked && self.login.is_some() && matches!(self.authorization, Authorization::None);
        if is_new {
            self.authorization = Authorization::Basic;
        }
        Ok(is_new)
    }

    async fn token(&self, challenge: &ChallengeRef<'_>) -> Result<String> {
        let parameter = |wanted: &str| {
            let found = challenge.params.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
            found.map(|(_, value)| value.to_unescaped())
        };
        let url = parameter("realm").and_then(|realm| Url::parse(&realm).ok());
        let mut url = url.context("the registry asks for a token, but does not say where to get one")?;
        let actions = match self.purpose {
            Purpose::Pull => "pull",
            Purpose::Push => "pull,push",
        };
        url.query_pairs_mut().append_pair("scope", &format!("repository:{}:{actions}", self.repository));
        if let Some(service) = parameter("service") {
            url.query_pairs_mut().append_pair("service", &service);
        }
        let response = send(|| self.with_login(self.client.get(url.clone()))).await?;
        let answer: Value =
            serde_json::from_slice(&document(self.successful(response).await?).await?).unwrap_or_default();
        let token = answer["token"].as_str().or(answer["access_token"].as_str());
        Ok(token.context("the registry's token service sent no token")?.into())
    }

    /// Turns a refusal into an error, with the registry's own words and the login that was used.
    async fn successful(&self, response: Response) -> Result<Response> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let body: Value = serde_json::from_slice(&document(response).await.unwrap_or_default()).unwrap_or_default();
        let mut message = format!("the registry answered {status}");
        if let Some(said) = body["errors"][0]["message"].as_str().or(body["details"].as_str()) {
            message += &format!(" ({})", visible(&shortened(said, 300)));
        }
        if !matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            bail!(message);
        }
        Err(match &self.login {
            Some(login) => anyhow!("{message} to the login from {}", login.file.display()),
            None => anyhow!("{message}, and there is no login for it; run `docker login` or `podman login`"),
        })
    }
}

/// Sends a request, and again after each 429 once the wait that the server asks for has passed.
async fn send(request: impl Fn() -> RequestBuilder) -> Result<Response> {
    for retry in 0..MOST_RETRIES {
        let response = request().send().await?;
        if response.status() != StatusCode::TOO_MANY_REQUESTS {
            return Ok(response);
        }
        let wait = retry_after(&response).unwrap_or(Duration::from_secs(1 << retry));
        let shown = humantime::format_duration(Duration::from_secs(wait.as_secs()));
        ensure!(wait <= LONGEST_WAIT, "the registry limits its rate (429); try again in {shown}");
        tracing::warn!("the registry limits its rate; trying again in {shown}");
        tokio::time::sleep(wait).await;
    }
    Ok(request().send().await?)
}

/// `Retry-After` holds a number of seconds or a date.
fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    if let Ok(seconds) = text.parse() {
        return Some(Duration::from_secs(seconds));
    }
    Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
}

async fn document(mut response: Response) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        ensure!(bytes.len() + chunk.len() <= DOCUMENT_SIZE, "the registry sent a manifest or a token of over 4 MiB");
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
