//! The MCP Registry's API, version 0.1. Its entries are their publishers' words.

mod entry;

pub use entry::Entry;

use super::source::{STALL, download};
use crate::settings::{AuthSettings, ServerSettings};
use crate::text::quoted;
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

const OFFICIAL: &str = "https://registry.modelcontextprotocol.io";
/// The most that the official registry allows.
const PAGE_SIZE: &str = "100";
const MOST_PAGES: usize = 50;

pub struct Directory<'a> {
    server: &'a ServerSettings,
    base: Url,
    client: reqwest::Client,
}

pub struct Found {
    pub entries: Vec<Entry>,
    /// Whether the search stopped before the registry's last page.
    pub has_more: bool,
}

#[derive(Deserialize)]
struct Page {
    /// One that cannot be read must not hide the others.
    servers: Vec<Value>,
    #[serde(default)]
    metadata: Value,
}

impl<'a> Directory<'a> {
    /// The name in `registry:NAME`. With a port, as in `registry:5000/team/notes`, that is an OCI host.
    pub fn name_in(reference: &str) -> Option<&str> {
        let name = reference.strip_prefix("registry:")?;
        let has_port = name.split([':', '/']).next().is_some_and(|port| port.parse::<u16>().is_ok());
        (!has_port).then_some(name)
    }

    pub fn new(server: &'a ServerSettings) -> Result<Self> {
        let base = server.registry.clone().unwrap_or(OFFICIAL.parse()?);
        AuthSettings::check_secure(&base).context("`registry` under [server]")?;
        let client = crate::trust::http_client(server)?.https_only(base.scheme() == "https").timeout(STALL).build()?;
        Ok(Self { server, base, client })
    }

    fn url(&self, segments: &[&str]) -> Url {
        let mut url = self.base.clone();
        let mut path = url.path_segments_mut().expect("an HTTP URL has a path");
        path.pop_if_empty().extend(["v0.1", "servers"]).extend(segments);
        drop(path);
        url
    }

    /// `None` for a 404.
    async fn get(&self, url: Url) -> Result<Option<Value>> {
        let registry = format!("the registry at {} (`registry` under [server])", self.base);
        let sent =
            self.client.get(url).send().await.map_err(|error| anyhow::Error::from(error).root_cause().to_string());
        let response = sent.map_err(|cause| anyhow::anyhow!("cannot reach {registry}: {cause}"))?;
        let status = response.status();
        let body = download(response.content_length(), response.bytes_stream(), self.server, &|_| {}).await?;
        match serde_json::from_slice::<Value>(&body) {
            _ if status == 404 => Ok(None),
            Ok(answer) if status.is_success() => Ok(Some(answer)),
            _ => bail!("{registry} answered {status}: {}", quoted(&String::from_utf8_lossy(&body))),
        }
    }

    /// The registry searches names alone, for one text. So it is given each word in turn, the longest
    /// first, and the other words may be anywhere in an entry.
    pub async fn search(&self, words: &[String], limit: usize) -> Result<Found> {
        let mut words: Vec<_> = words.iter().flat_map(|text| text.split_whitespace()).map(str::to_lowercase).collect();
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        ensure!(!words.is_empty(), "give a word to search for");
        let mut found = Found { entries: Vec::new(), has_more: false };
        // The official registry refuses a shorter text.
        let sent = words.iter().enumerate().filter(|(position, word)| *position == 0 || word.len() >= 3);
        for (_, word) in sent {
            self.search_for(word, &words, limit, &mut found).await?;
            if found.has_more {
                break;
            }
        }
        found.entries.truncate(limit);
        Ok(found)
    }

    async fn search_for(&self, word: &str, words: &[String], limit: usize, found: &mut Found) -> Result<()> {
        let mut cursor = None;
        for _ in 0..MOST_PAGES {
            let mut url = self.url(&[]);
            let query = [("search", word), ("version", "latest"), ("limit", PAGE_SIZE)];
            url.query_pairs_mut().extend_pairs(query).extend_pairs(cursor.iter().map(|cursor| ("cursor", cursor)));
            let page = self.get(url).await?.and_then(|page| serde_json::from_value::<Page>(page).ok());
            let page =
                page.with_context(|| format!("{} is not an MCP registry (`registry` under [server])", self.base))?;
            for entry in page.servers.into_iter().filter_map(|listed| Entry::read(listed).ok()) {
                let is_known = found.entries.iter().any(|known| known.name == entry.name);
                if !is_known && !entry.is_deleted() && entry.has_words(words) {
                    found.entries.push(entry);
                }
            }
            let next = page.metadata["nextCursor"].as_str().filter(|next| !next.is_empty()).map(String::from);
            if found.entries.len() > limit {
                break;
            }
            if next.is_none() || next == cursor {
                return Ok(());
            }
            cursor = next;
        }
        found.has_more = true;
        Ok(())
    }

    /// `reference` is a name, perhaps with `@VERSION`.
    pub async fn entry(&self, reference: &str) -> Result<Entry> {
        let (name, version) = reference.split_once('@').unwrap_or((reference, "latest"));
        let listed = self.get(self.url(&[name, "versions", version])).await?;
        let entry = listed.map(Entry::read).transpose().context("its entry cannot be read")?;
        let entry = entry.filter(|entry| !entry.is_deleted());
        entry.with_context(|| {
            format!(
                "the registry has no {}; `toolbay search` gives whole names, and each one's latest version",
                quoted(reference)
            )
        })
    }
}
