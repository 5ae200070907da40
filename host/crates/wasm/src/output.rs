//! A guest's standard output and error, which go to the operator's log until the limit and are
//! dropped after it.

use crate::state::Report;
use bytes::Bytes;
use std::cell::OnceCell;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use toolbay_core::config::PluginConfig;
use toolbay_core::settings::Revealed;
use toolbay_core::text::visible;
use toolbay_core::wording;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

/// The end of the output is always kept, since a panic's message comes last.
const TAIL: usize = 1024;
/// Charged for each message beside its text, since the log adds about as much.
pub const MESSAGE_OVERHEAD: usize = 64;

#[derive(Default)]
pub struct Captured {
    used: usize,
    line: Vec<u8>,
    tail: Vec<u8>,
    /// Read when it is first needed, as most calls print nothing.
    revealed: OnceCell<Revealed>,
}

impl Captured {
    pub fn without_secrets(&self, plugin: &PluginConfig, text: &str) -> String {
        self.revealed.get_or_init(|| Revealed::to(&plugin.settings)).hide_in(text)
    }

    pub fn flush(&mut self, plugin: &PluginConfig) {
        if !self.line.trim_ascii().is_empty() {
            let line = self.without_secrets(plugin, &String::from_utf8_lossy(self.line.trim_ascii_end()));
            tracing::info!(target: "toolbay::plugin", "{}: {}", plugin.name, visible(&line));
            plugin.keep_output(&line);
        }
        self.line.clear();
    }

    pub fn last_words(&self, plugin: &PluginConfig) -> String {
        let tail = self.without_secrets(plugin, &String::from_utf8_lossy(&self.tail));
        let lines = tail.lines().map(str::trim).filter(|line| !line.is_empty() && !line.contains("RUST_BACKTRACE"));
        lines.map(visible).collect::<Vec<_>>().join("\n")
    }

    /// Counts bytes of output or log, and returns how many of them are within the limit.
    pub fn spend(&mut self, report: &Report, bytes: usize) -> usize {
        let config = &report.config;
        let limit = config.settings.output_size;
        let room = limit.bytes().checked_sub(self.used);
        self.used = self.used.saturating_add(bytes);
        if room.is_some_and(|room| bytes > room) {
            tracing::warn!(
                "{}: output beyond {limit} is dropped {}",
                config.name,
                wording::setting(config, "output_size")
            );
        }
        bytes.min(room.unwrap_or(0))
    }
}

#[derive(Clone)]
pub struct Pipe(pub Arc<Report>);

impl Pipe {
    fn push(&self, bytes: &[u8]) {
        let mut captured = self.0.output.lock();
        captured.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL)..]);
        let excess = captured.tail.len().saturating_sub(TAIL);
        captured.tail.drain(..excess);
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let kept = captured.spend(&self.0, piece.len());
            captured.line.extend_from_slice(&piece[..kept]);
            if kept < piece.len() {
                return;
            }
            if piece.ends_with(b"\n") {
                captured.spend(&self.0, MESSAGE_OVERHEAD);
                captured.flush(&self.0.config);
            }
        }
    }
}

impl IsTerminal for Pipe {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Pipe {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }
}

#[async_trait::async_trait]
impl Pollable for Pipe {
    async fn ready(&mut self) {}
}

impl OutputStream for Pipe {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.push(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 << 10)
    }
}

impl tokio::io::AsyncWrite for Pipe {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<std::io::Result<usize>> {
        self.push(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<std::io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<std::io::Result<()>> {
        self.poll_flush(cx)
    }
}
