//! BM25 over whole documents, in one pass and with no index, so that results are never stale.

use crate::library::{self, Section};
use crate::words;
use std::cmp::Reverse;

const MOST_TERMS: usize = 32;
const SNIPPET: usize = 240;
/// A word counts this many times in a title or a path, and in a heading.
const TITLE_WEIGHT: f64 = 4.0;
const HEADING_WEIGHT: f64 = 3.0;

pub struct Search {
    terms: Vec<String>,
    documents: usize,
    bytes: usize,
    matches: Vec<Match>,
}

struct Match {
    id: String,
    title: String,
    bytes: usize,
    counts: Vec<f64>,
    passages: Vec<Passage>,
}

/// A section that matches.
#[derive(Default)]
struct Passage {
    heading: Option<String>,
    /// Enough of the paragraph with the most terms to make a snippet of.
    excerpt: String,
    counts: Vec<f64>,
}

pub struct Found {
    pub id: String,
    pub title: String,
    pub section: Option<String>,
    pub snippet: String,
}

impl Search {
    /// `None` if the query has no words.
    pub fn new(query: &str) -> Option<Self> {
        let mut terms: Vec<String> =
            words::all(&query.to_lowercase()).take(MOST_TERMS).map(|word| words::stem(word).into()).collect();
        terms.sort();
        terms.dedup();
        (!terms.is_empty()).then_some(Self { terms, documents: 0, bytes: 0, matches: Vec::new() })
    }

    /// Adds each term's occurrences to `counts`, and returns where each term that occurs does so first.
    fn count(&self, text: &str, weight: f64, counts: &mut [f64]) -> Vec<usize> {
        let lower = text.to_lowercase();
        let first = |(term, count): (&String, &mut f64)| words::find(&lower, term).inspect(|_| *count += weight).min();
        self.terms.iter().zip(counts).filter_map(first).collect()
    }

    fn passage(&self, Section { heading, body }: Section) -> Passage {
        let mut counts = vec![0.0; self.terms.len()];
        self.count(heading.unwrap_or_default(), HEADING_WEIGHT, &mut counts);
        let paragraphs = body.split("\n\n").filter(|paragraph| !paragraph.trim().is_empty());
        let counted = paragraphs.map(|paragraph| (paragraph, self.count(paragraph, 1.0, &mut counts)));
        let (best, firsts) = counted.min_by_key(|(_, firsts)| Reverse(firsts.len())).unwrap_or_default();
        let first = firsts.into_iter().min().unwrap_or(0);
        let around =
            best.floor_char_boundary(first.saturating_sub(2 * SNIPPET))..best.floor_char_boundary(first + 5 * SNIPPET);
        Passage { heading: heading.map(String::from), excerpt: best[around].into(), counts }
    }

    /// From a little before the first term.
    fn snippet(&self, excerpt: &str) -> String {
        let is_term = |word: &str| {
            let lower = word.to_lowercase();
            self.terms.iter().any(|term| words::find(&lower, term).next().is_some())
        };
        let start = excerpt.split_whitespace().position(is_term).unwrap_or(0).saturating_sub(12);
        let text = excerpt.split_whitespace().skip(start).take(SNIPPET / 2).collect::<Vec<_>>().join(" ");
        let (before, after) = (if start > 0 { "…" } else { "" }, if text.chars().count() > SNIPPET { "…" } else { "" });
        format!("{before}{}{after}", text.chars().take(SNIPPET).collect::<String>())
    }

    pub fn add(&mut self, id: String, text: &str) {
        let (title, zeros) = (library::title(&id, text), vec![0.0; self.terms.len()]);
        let mut found = Match { bytes: text.len(), counts: zeros.clone(), passages: Vec::new(), id, title };
        self.count(&format!("{} {}", found.id, found.title), TITLE_WEIGHT, &mut found.counts);
        for passage in library::sections(&found.id, text).map(|section| self.passage(section)) {
            found.counts.iter_mut().zip(&passage.counts).for_each(|(total, count)| *total += count);
            if passage.counts != zeros || found.passages.is_empty() && !passage.excerpt.is_empty() {
                found.passages.push(passage);
            }
        }
        self.documents += 1;
        self.bytes += found.bytes;
        self.matches.extend((found.counts != zeros).then_some(found));
    }

    pub fn best(mut self, limit: usize) -> impl Iterator<Item = Found> {
        let rarity = |term: usize| {
            let having = self.matches.iter().filter(|found| found.counts[term] > 0.0).count() as f64;
            (1.0 + (self.documents as f64 - having + 0.5) / (having + 0.5)).ln()
        };
        let rarities: Vec<f64> = (0..self.terms.len()).map(rarity).collect();
        let score = move |counts: &[f64], length: f64| -> f64 {
            counts
                .iter()
                .zip(&rarities)
                .map(|(count, rarity)| rarity * count / (count + 1.2 * (0.25 + 0.75 * length)))
                .sum()
        };
        let usual = (self.bytes as f64 / self.documents as f64).max(1.0);
        let of_document = |found: &Match| score(&found.counts, found.bytes as f64 / usual);
        self.matches.sort_by(|a, b| of_document(b).total_cmp(&of_document(a)));
        std::mem::take(&mut self.matches).into_iter().take(limit).map(move |found| {
            let by_score = |a: &Passage, b: &Passage| score(&a.counts, 1.0).total_cmp(&score(&b.counts, 1.0));
            let passage = found.passages.into_iter().rev().max_by(by_score).unwrap_or_default();
            Found {
                id: found.id,
                title: found.title,
                section: passage.heading,
                snippet: self.snippet(&passage.excerpt),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(query: &str, documents: &[(&str, &str)]) -> Vec<Found> {
        let mut search = Search::new(query).unwrap();
        documents.iter().for_each(|(id, text)| search.add((*id).into(), text));
        search.best(10).collect()
    }

    #[test]
    fn a_rare_word_outweighs_a_common_one_and_picks_the_passage() {
        let documents = [
            ("a.md", "The the the the server."),
            ("b.md", "# B\nThe start.\n## Quotas\nNothing.\n\nThe store is limited.\n"),
            ("c.md", "The end."),
            ("d.md", "Unrelated."),
        ];
        let found = find("the limits", &documents);
        assert_eq!(found.iter().map(|found| &*found.id).collect::<Vec<_>>(), ["b.md", "a.md", "c.md"]);
        assert_eq!((found[0].section.as_deref(), &*found[0].snippet), (Some("Quotas"), "The store is limited."));
    }

    #[test]
    fn the_snippet_of_a_long_paragraph_shows_the_term() {
        let text = format!("{}needle {}", "héy ".repeat(2000), "après ".repeat(2000));
        let snippet = &find("needle", &[("a.txt", &text)])[0].snippet;
        assert!(snippet.starts_with("…héy") && snippet.contains("héy needle après") && snippet.ends_with('…'));
    }

    #[test]
    fn other_scripts_are_found() {
        assert_eq!(find("ÜBER", &[("a.txt", "über alles"), ("b.txt", "unter")]).len(), 1);
        assert_eq!(find("文档", &[("a.txt", "这是文档内容"), ("b.txt", "别的")]).len(), 1);
    }
}
