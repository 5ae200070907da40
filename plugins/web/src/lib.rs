//! Fetch web pages as readable Markdown.

mod download;
mod markdown;
mod page;
mod parts;
mod readable;
mod streamed;

use serde::{Deserialize, Serialize};
use std::time::Duration;
use toolbay_sdk::{Error, Manifest, Result, context, export, store, tool};
use url::Url;

const PAGE_LENGTH: usize = 20_000;
const KEPT_FOR: Duration = Duration::from_mins(5);

#[derive(Serialize, Deserialize)]
struct Document {
    /// Where the redirects ended.
    url: String,
    pages: Vec<String>,
}

fn resolve(given: &str) -> Result<Url> {
    let site = context::option("site").and_then(|site| Url::parse(&site).ok());
    let parsed = Url::options().base_url(site.as_ref()).parse(given);
    let mut url = parsed.map_err(|_| {
        Error::invalid(format!("{given} is not a URL; give a whole one, such as https://example.com/page"))
    })?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Error::invalid(format!("{given} is not an http or https URL")));
    }
    url.set_fragment(None);
    Ok(url)
}

fn load(wanted: &Url) -> Result<Document> {
    let found = download::get(wanted)?;
    let text = if found.is_html {
        markdown::of(&page::parse(&found.body, found.encoding), &found.url)
    } else {
        found.encoding.unwrap_or(encoding_rs::UTF_8).decode(&found.body).0.into_owned()
    };
    Ok(Document { url: found.url.into(), pages: parts::of(&text, PAGE_LENGTH).map(String::from).collect() })
}

/// Later pages come from the copy that the first was cut from, so they fit it even if the site changes. A copy
/// only saves a download, so a store that is full or refuses the key fails no call.
fn open(url: &Url, page: usize) -> Result<Document> {
    let copies = store::caller().expiring(KEPT_FOR);
    if page > 1
        && let Ok(Some(kept)) = copies.get(url.as_str())
    {
        return Ok(kept);
    }
    let document = load(url)?;
    if document.pages.len() == 1 || copies.set(url.as_str(), &document).is_err() {
        _ = copies.delete(url.as_str());
    }
    Ok(document)
}

fn first_page() -> usize {
    1
}

/// Fetches a web page as Markdown, or text or JSON as it is, from a site that the operator allows. A long document comes in pages, and the first line says which of how many.
#[tool(title = "Fetch a web page", read_only, open_world)]
fn fetch_page(
    /// The http or https URL to fetch.
    url: &str,
    /// Which page of a long document to return.
    #[serde(default = "first_page")]
    #[schemars(range(min = 1))]
    page: usize,
) -> Result<String> {
    let Document { url, pages } = open(&resolve(url)?, page)?;
    let count = pages.len();
    let text = page.checked_sub(1).and_then(|at| pages.get(at));
    let text = text.ok_or_else(|| Error::invalid(format!("{url} has no page {page}; the last is {count}")))?;
    let text = if text.is_empty() { "(The page has no text.)" } else { text };
    let next = (page < count).then(|| format!("\n\nTo read on, call fetch_page again with page {}.", page + 1));
    Ok(format!("Page {page} of {count} of {url}\n\n{text}{}", next.unwrap_or_default()))
}

fn manifest(manifest: Manifest) -> Manifest {
    manifest
        .option("site", "The URL of a site to read. Relative URLs start from it.", None)
        .net("{site}", "To fetch the site's pages.")
}

export!(fetch_page; manifest = manifest);

#[cfg(test)]
mod tests;
