//! Requests for metadata, registration and tokens. A stranger's server names their addresses, so each
//! is held to the plugin's rules for private addresses. None need be in `net`, where the plugin itself
//! could then send what it likes.

use super::Login;
use crate::address::{Filter, LOOPBACK};
use crate::settings::{Origin, ServerSettings};
use crate::text::{quoted, shortened};
use anyhow::{Context, Result, bail, ensure};
use http::{Request, Response, header};
use http_body_util::{BodyExt, Limited};
use ipnet::IpNet;
use serde::de::DeserializeOwned;
use std::net::Ipv4Addr;
use std::time::Duration;
use url::Url;

const PATIENCE: Duration = Duration::from_secs(15);
const LARGEST_BODY: usize = 1 << 20;
const MOST_REDIRECTS: usize = 3;

pub struct Web<'a> {
    pub server: &'a ServerSettings,
    pub login: &'a Login,
}

impl Web<'_> {
    /// The origins that the operator has written down, in `net` or in `oauth`.
    fn named(&self) -> impl Iterator<Item = Origin> {
        self.login.granted.iter().cloned().chain(self.login.oauth.server_urls().filter_map(Origin::of))
    }

    /// Returns the addresses that the URL may lead to.
    pub fn check(&self, url: &Url) -> Result<Filter> {
        let shown = quoted(url.as_str());
        let origin = Origin::of(url.as_str()).with_context(|| format!("{shown} is not an HTTP URL"))?;
        let is_named = self.named().any(|named| named == origin);
        // A server on this machine can reach the rest of it anyway.
        let is_local = origin.is_loopback() && (is_named || self.login.origin.is_loopback());
        ensure!(origin.is_https() || is_named || is_local, "{shown} is not encrypted");
        let mut opened = self.login.private_net.clone();
        opened.extend(LOOPBACK.into_iter().filter(|_| is_local));
        opened.extend(origin.address().filter(|_| is_named).map(IpNet::from));
        let filter = Filter::opening(opened);
        let address = origin.address().or(origin.is_localhost().then_some(Ipv4Addr::LOCALHOST.into()));
        ensure!(address.is_none_or(|address| filter.allows(address)), "{}", self.is_private(url));
        let is_console = url.host().is_some_and(|host| filter.may_lead_to_console(&host, origin.port()));
        ensure!(!is_console, "{shown} is the operator's console");
        Ok(filter)
    }

    fn is_private(&self, url: &Url) -> String {
        let origin = url.origin().ascii_serialization();
        format!("{origin} is a private address (`private_net` under [plugin.{}])", self.login.plugin)
    }

    /// The body is yet to be read.
    pub async fn open(&self, request: Request<Vec<u8>>) -> Result<reqwest::Response> {
        let url = Url::parse(&request.uri().to_string())?;
        let filter = self.check(&url)?;
        let mut client = crate::trust::http_client(self.server)?.redirect(reqwest::redirect::Policy::none());
        if self.server.proxy_for(&url).is_some() {
            ensure!(filter.allows_behind_proxy(&url).await, "{}", self.is_private(&url));
        } else {
            client = client.dns_resolver(filter);
        }
        let sent = client.timeout(PATIENCE).build()?.execute(request.try_into()?).await.map_err(anyhow::Error::from);
        sent.map_err(|error| match error.root_cause().downcast_ref() {
            Some(crate::address::Unresolved::Private) => anyhow::Error::msg(self.is_private(&url)),
            _ => anyhow::anyhow!("cannot reach {}: {}", url.origin().ascii_serialization(), error.root_cause()),
        })
    }

    pub async fn send(&self, request: Request<Vec<u8>>) -> Result<Response<Vec<u8>>> {
        let (head, body) = Response::from(self.open(request).await?).into_parts();
        let body = Limited::new(body, LARGEST_BODY).collect().await.map_err(anyhow::Error::from_boxed)?;
        Ok(Response::from_parts(head, body.to_bytes().into()))
    }

    /// `None` if there is no such document. Many sites answer any path with their front page.
    pub async fn document<T: DeserializeOwned>(&self, mut url: Url) -> Result<Option<T>> {
        for _ in 0..=MOST_REDIRECTS {
            self.check(&url)?;
            let request = Request::get(url.as_str()).header(header::ACCEPT, "application/json").body(Vec::new())?;
            let response = self.send(request).await?;
            let status = response.status();
            ensure!(!status.is_server_error(), "{} answered {status}", quoted(url.as_str()));
            match response.headers().get(header::LOCATION).filter(|_| status.is_redirection()) {
                Some(location) => url = url.join(location.to_str()?)?,
                None => return Ok(serde_json::from_slice(response.body()).ok().filter(|_| status.is_success())),
            }
        }
        bail!("{} redirects too often", shortened(url.as_str(), 200))
    }
}
