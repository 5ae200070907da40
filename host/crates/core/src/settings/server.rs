//! `[server]`, which is read at start only.

use super::values::resolve_all;
use super::{NoProxy, Size, Time};
use crate::text::quoted;
use anyhow::{Result, ensure};
use serde::Deserialize;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    pub id: Option<String>,
    pub name: String,
    pub instructions: Option<String>,
    pub page_size: usize,
    pub tool_search: ToolSearch,

    pub store_file: Option<PathBuf>,
    pub store_connections: usize,
    pub seal_key_file: Option<PathBuf>,
    pub ca_file: Option<PathBuf>,
    #[serde(deserialize_with = "super::proxy::deserialize_proxy")]
    pub proxy: Option<url::Url>,
    pub no_proxy: Vec<NoProxy>,
    /// Where `toolbay search` finds the MCP Registry's API.
    pub registry: Option<url::Url>,

    pub audit_log: Option<PathBuf>,
    pub audit_arguments: bool,
    pub metrics: Option<std::net::SocketAddr>,
    pub otlp: Option<url::Url>,

    pub calls: usize,
    pub tasks: usize,
    pub queue: usize,
    pub idle_instances: usize,
    pub memory: Size,
    pub message_size: Size,
    pub message_depth: usize,
    pub argument_elements: usize,
    pub buffer_size: Size,
    pub component_size: Size,
    pub compile_timeout: Time,
    pub compile_memory: Size,
    pub cache_size: Size,
    pub input_timeout: Time,
    pub task_lifetime: Time,
    pub task_lease: Time,
    pub task_store_size: Size,
    pub shutdown_timeout: Time,
    /// How long a call waits for its approval before it says to call again. The official SDKs give up after 60 s.
    pub approval_wait: Time,
    /// How long a request for approval stays open, and how long an approval then stays good.
    pub approval_lifetime: Time,

    pub history: HistorySettings,
    pub http: HttpSettings,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ToolSearch {
    /// List the plugins' tools alone.
    #[default]
    Off,
    /// List search_tools and call_tool too.
    On,
    /// List just search_tools and call_tool.
    Only,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HistorySettings {
    pub enabled: bool,
    pub keep: Time,
    pub size: Size,
    pub arguments: bool,
    pub results: bool,
}

impl Default for HistorySettings {
    fn default() -> Self {
        Self {
            enabled: true,
            keep: Time::seconds(30 * 24 * 3600),
            size: Size::mib(32),
            arguments: false,
            results: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpSettings {
    pub allowed_hosts: Vec<String>,
    pub allowed_origins: Vec<String>,
    pub legacy_sessions: bool,
    pub legacy_stream_timeout: Option<Time>,
    pub session_timeout: Time,
    pub read_timeout: Time,
    pub idle_timeout: Option<Time>,
    pub keep_alive: Time,
    pub connections: usize,
    pub sessions: usize,
    pub streams: usize,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            id: None,
            name: "toolbay".into(),
            instructions: None,
            page_size: 1000,
            tool_search: ToolSearch::Off,
            store_file: None,
            store_connections: 17,
            seal_key_file: None,
            ca_file: None,
            proxy: None,
            no_proxy: Vec::new(),
            registry: None,
            audit_log: None,
            audit_arguments: false,
            metrics: None,
            otlp: None,
            calls: 256,
            tasks: 64,
            queue: 1024,
            idle_instances: 64,
            memory: Size::mib(4096),
            message_size: Size::mib(16),
            message_depth: 128,
            argument_elements: 100_000,
            buffer_size: Size::mib(256),
            component_size: Size::mib(128),
            compile_timeout: Time::seconds(120),
            compile_memory: Size::mib(4096),
            cache_size: Size::mib(2048),
            input_timeout: Time::seconds(600),
            task_lifetime: Time::seconds(24 * 3600),
            task_lease: Time::seconds(15),
            task_store_size: Size::mib(256),
            shutdown_timeout: Time::seconds(10),
            approval_wait: Time::seconds(45),
            approval_lifetime: Time::seconds(1800),
            history: HistorySettings::default(),
            http: HttpSettings::default(),
        }
    }
}

impl Default for HttpSettings {
    fn default() -> Self {
        Self {
            allowed_hosts: Vec::new(),
            allowed_origins: Vec::new(),
            legacy_sessions: true,
            legacy_stream_timeout: None,
            session_timeout: Time::seconds(1800),
            read_timeout: Time::seconds(30),
            idle_timeout: None,
            keep_alive: Time::seconds(15),
            connections: 20_000,
            sessions: 10_000,
            streams: 10_000,
        }
    }
}

impl HttpSettings {
    /// Hosts and origins are compared with headers as text, so one that no client sends would allow nothing.
    fn check_names(&self) -> Result<()> {
        for host in &self.allowed_hosts {
            ensure!(
                is_host_and_port(host),
                "`allowed_hosts` holds names such as \"mcp.example.com\", not URLs or wildcards, and {} is not one",
                quoted(host)
            );
        }
        for origin in &self.allowed_origins {
            let is_origin = origin.split_once("://").is_some_and(|(_, rest)| rest == "*" || is_host_and_port(rest));
            ensure!(
                is_origin,
                "`allowed_origins` holds origins such as \"https://app.example.com\", with no path and no wildcard \
                within a name, and {} is not one",
                quoted(origin)
            );
        }
        Ok(())
    }
}

fn is_host_and_port(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic() && !b"/*?#@,".contains(&byte))
}

impl ServerSettings {
    /// All that may be running, queued or listening at once.
    pub fn most_requests(&self) -> usize {
        self.queue.saturating_add(self.calls + self.http.streams)
    }

    pub(super) fn finish(&mut self, base: &Path) -> Result<()> {
        for (key, value, range) in [
            ("page_size", self.page_size, 1..=1_000_000),
            ("calls", self.calls, 1..=4096),
            ("tasks", self.tasks, 1..=4096),
            ("idle_instances", self.idle_instances, 0..=4096),
            // One listens, and the reads and writes of plugins and of tasks each need their own.
            ("store_connections", self.store_connections, 5..=1000),
            // The JSON parser recurses, and itself stops at 128 levels.
            ("message_depth", self.message_depth, 8..=128),
            ("http.connections", self.http.connections, 1..=10_000_000),
            ("http.streams", self.http.streams, 1..=10_000_000),
        ] {
            ensure!(range.contains(&value), "[server] `{key}` must be from {} to {}", range.start(), range.end());
        }
        ensure!(self.history.size.bytes() >= 1 << 20, "[server.history] `size` must be at least 1 MiB");
        self.http.check_names()?;
        let files = [&mut self.store_file, &mut self.seal_key_file, &mut self.ca_file, &mut self.audit_log];
        resolve_all(base, files.into_iter().flatten());
        Ok(())
    }
}
