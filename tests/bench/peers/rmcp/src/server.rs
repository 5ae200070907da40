//! The benchmark's tools.

use anyhow::Result;
use hyper::server::conn::http1;
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use rmcp::handler::server::{router::tool::ToolRouter, wrapper::Parameters};
use rmcp::schemars::{self, JsonSchema};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{Json, ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::Arc;
use tokio::net::TcpListener;

#[derive(Deserialize, JsonSchema)]
struct Echo {
    text: String,
}

#[derive(Deserialize, JsonSchema)]
struct Fill {
    bytes: usize,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    query: String,
}

#[derive(Serialize, JsonSchema)]
struct Hit {
    id: String,
}

#[derive(Serialize, JsonSchema)]
struct Hits {
    results: Vec<Hit>,
}

/// Cheap to clone, since over HTTP each request gets its own.
#[derive(Clone)]
struct Peer {
    docs: Arc<Path>,
    tools: Arc<ToolRouter<Self>>,
}

#[tool_router]
impl Peer {
    fn new(docs: &str) -> Self {
        Self { docs: Path::new(docs).into(), tools: Self::tool_router().into() }
    }

    #[tool(description = "Repeats the text.")]
    fn echo(&self, Parameters(Echo { text }): Parameters<Echo>) -> String {
        text
    }

    #[tool(description = "Returns that many bytes.")]
    fn fill(&self, Parameters(Fill { bytes }): Parameters<Fill>) -> String {
        "x".repeat(bytes)
    }

    #[tool(description = "Searches the documents.")]
    fn search(&self, Parameters(Search { query }): Parameters<Search>) -> Result<Json<Hits>, String> {
        let ids = crate::search::best(&self.docs, &query).map_err(|error| error.to_string())?;
        Ok(Json(Hits { results: ids.into_iter().map(|id| Hit { id }).collect() }))
    }
}

#[tool_handler(router = self.tools)]
impl ServerHandler for Peer {}

pub async fn stdio(docs: &str) -> Result<()> {
    Peer::new(docs).serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

pub async fn http(port: u16, docs: &str) -> Result<()> {
    let peer = Peer::new(docs);
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
    let service =
        StreamableHttpService::new(move || Ok(peer.clone()), Arc::new(NeverSessionManager::default()), config);
    let listener = TcpListener::bind(("127.0.0.1", port)).await?;
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let service = TowerToHyperService::new(service.clone());
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}
