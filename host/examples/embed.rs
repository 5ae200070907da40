//! Toolbay inside an axum application, with MCP at `/tools/mcp` and components managed in code.
//!
//! Run it as `embed FOLDER`. The `/admin` route here has no sign-in; yours must have one.

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::routing::{get, put};
use axum::{Router, body::Bytes, http::StatusCode};
use toolbay::Server;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    toolbay::compile_if_asked();
    tokio::runtime::Runtime::new()?.block_on(async {
        let folder = std::env::args().nth(1).ok_or("usage: embed FOLDER")?;
        let server = Server::builder(folder).start().await?;
        let app = Router::new()
            .route("/", get("My application"))
            .route("/admin/{name}", put(add).delete(remove))
            .layer(DefaultBodyLimit::max(128 << 20))
            .nest_service("/tools", server.service())
            .with_state(server.clone());
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        eprintln!("listening on http://{}/tools/mcp", listener.local_addr()?);
        let stop = async move {
            _ = tokio::signal::ctrl_c().await;
            server.shut_down().await;
        };
        Ok(axum::serve(listener, app).with_graceful_shutdown(stop).await?)
    })
}

type Answer = Result<(), (StatusCode, String)>;

async fn add(State(server): State<Server>, Path(name): Path<String>, component: Bytes) -> Answer {
    server.add(&name, &component).await.map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))
}

async fn remove(State(server): State<Server>, Path(name): Path<String>) -> Answer {
    server.remove(&name).await.map_err(|error| (StatusCode::NOT_FOUND, error.to_string()))
}
