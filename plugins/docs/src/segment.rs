//! The index of one group of documents, in the form in which it is stored.
//!
//! A segment has several parts, so that a search reads only those with its terms. Each of the first
//! [`SHARDS`] has the postings of some terms, and the last has the documents' outlines.

use crate::outline::Outline;
use crate::words::{self, Use};
use foldhash::{HashMap, HashMapExt};
use serde::{Deserialize, Serialize};
use std::hash::{DefaultHasher, Hash, Hasher};

const SHARDS: usize = 32;
pub const OUTLINES: usize = SHARDS;

/// A word counts this many times in a title or a path, and in a heading.
const TITLE_WEIGHT: u32 = 4;
const HEADING_WEIGHT: u32 = 3;

/// A term within one section of one document.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Posting {
    /// Its place in the group. It is stored as the distance from the posting before.
    pub document: u32,
    /// Counted from 1, as 0 stands for the title and the path.
    pub section: u32,
    pub weight: u32,
    /// One more than the byte of the section's body at which the term first stands, or 0 if it is not in the body.
    pub place: u32,
}

/// The algorithm may change with the compiler. [`Builder::finish`] and a search always share one, since a
/// group's fingerprint is such a hash too.
pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn shard_of(term: &str) -> usize {
    (hash_of(term) % SHARDS as u64) as usize
}

#[derive(Default)]
pub struct Builder {
    /// The numbers of each word's terms. Stemming is slow, so it is done once for each word.
    words: HashMap<Box<str>, Vec<usize>>,
    terms: HashMap<String, usize>,
    /// By the number of their term.
    postings: Vec<Vec<Posting>>,
    outlines: Vec<Vec<u8>>,
}

fn encoded(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("these types have a length, and memory takes any bytes")
}

impl Builder {
    pub fn new() -> Self {
        Self { words: HashMap::with_capacity(1 << 12), ..Self::default() }
    }

    pub fn add(&mut self, id: &str, text: &str) {
        let outline = Outline::of(id, text);
        if !text.is_empty() {
            self.count(&format!("{id} {}", outline.title), 0, TITLE_WEIGHT, false);
        }
        for (section, number) in outline.sections.iter().zip(1..) {
            self.count(&text[section.body.clone()], number, 1, true);
            self.count(section.heading.as_deref().unwrap_or_default(), number, HEADING_WEIGHT, false);
        }
        self.outlines.push(encoded(&outline));
    }

    fn count(&mut self, text: &str, section: u32, weight: u32, is_body: bool) {
        let document = self.outlines.len() as u32;
        for (at, word) in words::all(text) {
            let terms = match self.words.get(word) {
                Some(terms) => terms,
                None => {
                    let terms = self.number_terms(word);
                    &*self.words.entry(word.into()).or_insert(terms)
                }
            };
            for &term in terms {
                let postings = &mut self.postings[term];
                match postings.last_mut() {
                    Some(last) if last.document == document && last.section == section => last.weight += weight,
                    _ => postings.push(Posting {
                        document,
                        section,
                        weight,
                        place: if is_body { at as u32 + 1 } else { 0 },
                    }),
                }
            }
        }
    }

    fn number_terms(&mut self, word: &str) -> Vec<usize> {
        let number = |term| {
            *self.terms.entry(term).or_insert_with(|| {
                self.postings.push(Vec::new());
                self.postings.len() - 1
            })
        };
        words::terms_of(word, Use::Document).into_iter().map(number).collect()
    }

    /// The segment's parts.
    pub fn finish(mut self) -> Vec<Vec<u8>> {
        let mut parts = vec![Vec::new(); SHARDS];
        for (term, number) in &self.terms {
            let mut postings = std::mem::take(&mut self.postings[*number]);
            let mut before = 0;
            for posting in &mut postings {
                posting.document -= std::mem::replace(&mut before, posting.document);
            }
            parts[shard_of(term)].extend(encoded(&(term, encoded(&postings))));
        }
        parts.push(encoded(&self.outlines));
        parts
    }
}

/// A shard is a row of terms, each with its postings. Only those of `term` are decoded.
pub fn postings_in(mut shard: &[u8], term: &str) -> Vec<Posting> {
    while let Ok(((known, postings), rest)) = postcard::take_from_bytes::<(&[u8], &[u8])>(shard) {
        if known == term.as_bytes() {
            let mut postings: Vec<Posting> = postcard::from_bytes(postings).unwrap_or_default();
            let mut document = 0;
            for posting in &mut postings {
                document += posting.document;
                posting.document = document;
            }
            return postings;
        }
        shard = rest;
    }
    Vec::new()
}

pub fn outline_in(outlines: &[u8], document: usize) -> Option<Outline> {
    let each: Vec<&[u8]> = postcard::from_bytes(outlines).ok()?;
    postcard::from_bytes(each.get(document)?).ok()
}
