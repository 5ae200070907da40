//! The official Rust SDK, as a peer in the benchmark and as a client of Toolbay.

mod check;
mod search;
mod server;

use anyhow::{Result, bail};

#[tokio::main]
async fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["stdio", docs] => server::stdio(docs).await,
        ["http", port, docs] => server::http(port.parse()?, docs).await,
        ["check", toolbay, folder, url] => check::run(toolbay, folder, url).await,
        _ => bail!("usage: rmcp-peer stdio DOCS | http PORT DOCS | check TOOLBAY DIR URL"),
    }
}
