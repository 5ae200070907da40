//! Search and read a folder of Markdown and text.

mod index;
mod library;
mod outline;
mod ranking;
mod segment;
mod snippet;
mod words;

use library::Library;
use outline::Outline;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use schemars::JsonSchema;
use serde::Serialize;
use toolbay_sdk::*;

/// How many characters `fetch` returns at once.
const PAGE: usize = 40_000;

#[derive(Serialize, JsonSchema)]
struct Hit {
    /// What to give `fetch`.
    id: String,
    title: String,
    url: String,
    /// The heading above the best passage.
    #[serde(skip_serializing_if = "Option::is_none")]
    section: Option<String>,
    /// The start of the best passage.
    snippet: String,
}

#[derive(Serialize, JsonSchema)]
struct Hits {
    results: Vec<Hit>,
}

#[derive(Serialize, JsonSchema)]
struct Page {
    id: String,
    title: String,
    url: String,
    text: String,
    /// Present if the document goes on: the `offset` of its next part.
    next_offset: Option<usize>,
}

fn uri(id: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    format!("docs:///{}", utf8_percent_encode(id, ESCAPED))
}

fn mime_type(id: &str) -> &'static str {
    if library::is_markdown(id) { "text/markdown" } else { "text/plain" }
}

fn ids() -> Result<Vec<String>> {
    let mut ids: Vec<_> = Library::open()?.list()?.into_iter().map(|document| document.id).collect();
    ids.sort_unstable();
    Ok(ids)
}

/// Searches the documents and returns the best matches first. Read one with `fetch`.
#[tool(title = "Search documents", read_only, open_world = false)]
fn search(
    /// Words that the document would use.
    query: &str,
    /// How many documents to return; 10 unless given.
    #[schemars(range(min = 1, max = 100))]
    limit: Option<usize>,
) -> Result<Json<Hits>> {
    let terms = ranking::terms_of(query);
    if terms.is_empty() {
        return Err(Error::invalid("The query has no words."));
    }
    let library = Library::open()?;
    let found = ranking::search(&terms, &library.list()?, &|document| library.text_of(document), limit.unwrap_or(10));
    let hits = found.into_iter().map(|found| Hit {
        url: uri(&found.id),
        id: found.id,
        title: found.title,
        section: found.section,
        snippet: found.snippet,
    });
    Ok(Json(Hits { results: hits.collect() }))
}

/// Returns the text of a document that `search` found. A long one comes in parts.
#[tool(title = "Read a document", read_only, open_world = false)]
fn fetch(
    /// The document's id, which is its path.
    id: String,
    /// The character to start at, from `next_offset`.
    offset: Option<usize>,
) -> Result<Json<Page>> {
    // Models give a result's `url` too.
    let id = id.strip_prefix("docs:///").map(|path| percent_decode_str(path).decode_utf8_lossy().into()).unwrap_or(id);
    let whole = Library::open()?.read(&id)?;
    let offset = offset.unwrap_or(0);
    let length = whole.chars().count();
    if offset > length {
        return Err(Error::invalid(format!("{id} has only {length} characters.")));
    }
    Ok(Json(Page {
        title: Outline::of(&id, &whole).title,
        url: uri(&id),
        text: whole.chars().skip(offset).take(PAGE).collect(),
        next_offset: Some(offset + PAGE).filter(|next| *next < length),
        id,
    }))
}

/// A document, by its path.
#[resource(uri = "docs:///{+path}", title = "Document", list = documents)]
fn document(path: &str) -> Result<Contents> {
    Ok(Contents::text(Library::open()?.read(path)?).mime_type(mime_type(path)))
}

fn documents() -> Result<Vec<Resource>> {
    Ok(ids()?.iter().map(|id| Resource::new(uri(id), id).mime_type(mime_type(id))).collect())
}

/// Paths that start with what was typed, and then those that hold it.
#[completer(of = document, argument = "path")]
fn complete_path(typed: &str, _: &Others) -> Result<Vec<String>> {
    let mut ids = ids()?;
    let typed = typed.to_lowercase();
    ids.retain(|id| id.to_lowercase().contains(&typed));
    ids.sort_by_key(|id| !id.to_lowercase().starts_with(&typed));
    Ok(ids)
}

/// Answers a question from the documents, with their best passages at hand.
#[prompt(title = "Ask the documents")]
fn ask_docs(
    /// What you want to know.
    question: &str,
) -> Result<String> {
    let Json(Hits { results }) = search(question, Some(5))?;
    let leads: String = results.iter().map(|hit| format!("\n- {} ({}): {}", hit.id, hit.title, hit.snippet)).collect();
    Ok(format!(
        "Answer this from the documents: {question}\n\nRead the ones that matter with `fetch`, and name them in your answer. \
         If they do not say, say so. A first search found:{}",
        if leads.is_empty() { " nothing." } else { &leads }
    ))
}

fn manifest(manifest: Manifest) -> Manifest {
    manifest
        .instructions("Find documents with `search`, then read them with `fetch`.")
        .read(library::ROOT, "The Markdown and text files to search.")
}

export!(search, fetch, document, complete_path, ask_docs; manifest = manifest);
