//! BM25 over whole documents, in one pass and with no index, so that results are never stale.

use crate::library::{self, Section};

const MOST_TERMS: usize = 32;
const SNIPPET: usize = 240;
/// A word counts this many times in a title or a path, and in a heading.
const TITLE_WEIGHT: f64 = 4.0;
const HEADING_WEIGHT: f64 = 3.0;

pub struct Search {
    terms: Vec<String>,
    documents: usize,
    words: usize,
    matches: Vec<Match>,
}

struct Match {
    id: String,
    title: String,
    words: usize,
    counts: Vec<f64>,
    /// For each section that matches: its heading, its snippet and its counts.
    passages: Vec<(Option<String>, String, Vec<f64>)>,
}

pub struct Found {
    pub id: String,
    pub title: String,
    pub section: Option<String>,
    pub snippet: String,
}

/// Scripts without spaces, from the CJK radicals on, have a word for each character.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let stands_alone = |character: char| ('\u{2e80}'..'\u{ac00}').contains(&character);
    let runs = text
        .split(|character: char| !character.is_alphanumeric())
        .flat_map(move |run| run.split_inclusive(stands_alone));
    runs.filter(|word| !word.is_empty())
}

/// Enough of English endings that `limits`, `limited` and `limiting` all find `limit`.
fn stem(word: &str) -> &str {
    let stem = ["ing", "ed", "es", "s", "e"]
        .iter()
        .find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() >= 3));
    stem.unwrap_or(word)
}

impl Search {
    /// `None` if the query has no words.
    pub fn new(query: &str) -> Option<Self> {
        let mut terms: Vec<String> =
            words(&query.to_lowercase()).take(MOST_TERMS).map(|word| stem(word).into()).collect();
        terms.sort();
        terms.dedup();
        (!terms.is_empty()).then_some(Self { terms, documents: 0, words: 0, matches: Vec::new() })
    }

    /// Adds each term's occurrences to `counts`, and returns the number of words.
    fn count(&self, text: &str, weight: f64, counts: &mut [f64]) -> usize {
        let mut total = 0;
        for word in words(&text.to_lowercase()) {
            total += 1;
            for (term, count) in self.terms.iter().zip(&mut *counts) {
                if word.starts_with(term) && (word == term || stem(word) == term) {
                    *count += weight;
                }
            }
        }
        total
    }

    /// The paragraph with the most terms, from a little before the first of them.
    fn snippet(&self, body: &str) -> String {
        let terms_in = |text: &str| {
            let lower = text.to_lowercase();
            self.terms.iter().filter(|term| lower.contains(*term)).count()
        };
        let paragraphs: Vec<_> = body.split("\n\n").filter(|paragraph| !paragraph.trim().is_empty()).collect();
        let best = paragraphs.into_iter().rev().max_by_key(|paragraph| terms_in(paragraph)).unwrap_or_default();
        let start = best.split_whitespace().position(|word| terms_in(word) > 0).unwrap_or(0).saturating_sub(12);
        let text = best.split_whitespace().skip(start).take(SNIPPET / 2).collect::<Vec<_>>().join(" ");
        let (before, after) = (if start > 0 { "…" } else { "" }, if text.chars().count() > SNIPPET { "…" } else { "" });
        format!("{before}{}{after}", text.chars().take(SNIPPET).collect::<String>())
    }

    pub fn add(&mut self, id: String, text: &str) {
        let (title, zeros) = (library::title(&id, text), vec![0.0; self.terms.len()]);
        let mut found = Match { words: 0, counts: zeros.clone(), passages: Vec::new(), id, title };
        self.count(&format!("{} {}", found.id, found.title), TITLE_WEIGHT, &mut found.counts);
        for Section { heading, body } in library::sections(&found.id, text) {
            let mut counts = zeros.clone();
            found.words += self.count(heading.unwrap_or_default(), HEADING_WEIGHT, &mut counts)
                + self.count(body, 1.0, &mut counts);
            found.counts.iter_mut().zip(&counts).for_each(|(total, count)| *total += count);
            if counts != zeros || found.passages.is_empty() && !body.trim().is_empty() {
                found.passages.push((heading.map(String::from), self.snippet(body), counts));
            }
        }
        self.documents += 1;
        self.words += found.words;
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
        let usual = (self.words as f64 / self.documents as f64).max(1.0);
        let of_document = |found: &Match| score(&found.counts, found.words as f64 / usual);
        self.matches.sort_by(|a, b| of_document(b).total_cmp(&of_document(a)));
        self.matches.into_iter().take(limit).map(move |found| {
            let passage = found.passages.into_iter().rev().max_by(|a, b| score(&a.2, 1.0).total_cmp(&score(&b.2, 1.0)));
            let (section, snippet, _) = passage.unwrap_or_default();
            Found { id: found.id, title: found.title, section, snippet }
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
    fn other_scripts_are_found() {
        assert_eq!(find("ÜBER", &[("a.txt", "über alles"), ("b.txt", "unter")]).len(), 1);
        assert_eq!(find("文档", &[("a.txt", "这是文档内容"), ("b.txt", "别的")]).len(), 1);
    }
}
