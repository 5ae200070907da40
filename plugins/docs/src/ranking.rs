//! BM25 over whole documents, and then the best passage of each that is returned.

use crate::index::{Index, Reader};
use crate::library::Listed;
use crate::outline::Section;
use crate::segment::{self, OUTLINES, Posting};
use crate::snippet;
use crate::words::{self, Use};

const MOST_TERMS: usize = 32;
/// BM25's `k1` and `b`.
const SATURATION: f64 = 1.2;
const LENGTH_PENALTY: f64 = 0.75;

pub struct Found {
    pub id: String,
    pub title: String,
    pub section: Option<String>,
    pub snippet: String,
}

/// A posting of one of the query's terms.
struct Occurrence {
    group: usize,
    term: usize,
    posting: Posting,
}

fn is_in_same_document(a: &Occurrence, b: &Occurrence) -> bool {
    a.group == b.group && a.posting.document == b.posting.document
}

/// Empty if the query has no words.
pub fn terms_of(query: &str) -> Vec<String> {
    let mut terms: Vec<_> =
        words::all(query).flat_map(|(_, word)| words::terms_of(word, Use::Query)).take(MOST_TERMS).collect();
    terms.sort();
    terms.dedup();
    terms
}

pub fn search(terms: &[String], listed: &[Listed], read: &Reader, limit: usize) -> Vec<Found> {
    let mut index = Index::new(listed, read);
    let (occurrences, rarities) = look_up(terms, &mut index, listed.len());
    let usual_size = listed.iter().map(|document| document.status.size as f64).sum::<f64>() / listed.len() as f64;
    let mut ranked: Vec<_> = occurrences
        .chunk_by(is_in_same_document)
        .map(|within| {
            let document = index.groups[within[0].group].documents[within[0].posting.document as usize];
            (score(within, &rarities, document.status.size as f64 / usual_size.max(1.0)), document, within)
        })
        .collect();
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.id.cmp(&b.1.id)));

    let describe = |(_, document, within): (f64, &Listed, &[Occurrence])| {
        let outlines = index.part(within[0].group, OUTLINES, &[]);
        let outline = segment::outline_in(outlines, within[0].posting.document as usize)?;
        let text = read(document).ok()?;
        let (section, place) = best_passage(within, &rarities, &outline.sections, &text)?;
        let snippet = snippet::around(text.get(section.body.clone()).unwrap_or_default(), place);
        Some(Found { id: document.id.clone(), section: section.heading.clone(), title: outline.title, snippet })
    };
    ranked.into_iter().filter_map(describe).take(limit).collect()
}

/// Every occurrence, in the order of the documents and their sections, and how rare each term is.
fn look_up(terms: &[String], index: &mut Index, documents: usize) -> (Vec<Occurrence>, Vec<f64>) {
    let wanted: Vec<_> = terms.iter().map(|term| segment::shard_of(term)).chain([OUTLINES]).collect();
    let mut occurrences = Vec::new();
    let mut having = vec![0; terms.len()];
    for group in 0..index.groups.len() {
        let start = occurrences.len();
        for (term, text) in terms.iter().enumerate() {
            let postings = segment::postings_in(index.part(group, wanted[term], &wanted), text);
            having[term] += postings.chunk_by(|a, b| a.document == b.document).count();
            occurrences.extend(postings.into_iter().map(|posting| Occurrence { group, term, posting }));
        }
        occurrences[start..].sort_by_key(|found| (found.posting.document, found.posting.section));
        index.groups[group].keep_only(OUTLINES);
    }
    let rarity = |having: usize| (1.0 + ((documents - having) as f64 + 0.5) / (having as f64 + 0.5)).ln();
    (occurrences, having.into_iter().map(rarity).collect())
}

/// `length` is that of the text, where 1 is the usual.
fn score(occurrences: &[Occurrence], rarities: &[f64], length: f64) -> f64 {
    let mut weights = [0.0; MOST_TERMS];
    for found in occurrences {
        weights[found.term] += f64::from(found.posting.weight);
    }
    let damping = SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length);
    rarities.iter().zip(weights).map(|(rarity, weight)| rarity * weight / (weight + damping)).sum()
}

/// The section that matches best, and the byte of its body at which its rarest term stands.
fn best_passage<'a>(
    within: &[Occurrence],
    rarities: &[f64],
    sections: &'a [Section],
    text: &str,
) -> Option<(&'a Section, usize)> {
    let of_sections =
        within.chunk_by(|a, b| a.posting.section == b.posting.section).filter(|of| of[0].posting.section > 0);
    let Some(best) = of_sections.rev().max_by(|a, b| score(a, rarities, 1.0).total_cmp(&score(b, rarities, 1.0)))
    else {
        // Only the title or the path matches.
        let has_text = |section: &&Section| text.get(section.body.clone()).is_some_and(|body| !body.trim().is_empty());
        return Some((sections.iter().find(has_text).or(sections.first())?, 0));
    };
    let in_body = best.iter().filter(|found| found.posting.place > 0);
    let rarest = in_body.max_by(|a, b| rarities[a.term].total_cmp(&rarities[b.term]));
    let place = rarest.map_or(0, |found| found.posting.place as usize - 1);
    Some((sections.get(best[0].posting.section as usize - 1)?, place))
}

#[cfg(test)]
mod tests {
    use super::*;
    use folders::{Kind, Status};
    use std::cell::Cell;
    use std::time::{Duration, SystemTime};
    use toolbay_sdk::store;

    /// Also returns how many files it has read. A file's time follows from its text, unless it is given.
    fn find_at(query: &str, documents: &[(&str, &str)], time: Option<Duration>) -> (Vec<Found>, usize) {
        let list = |(id, text): &(&str, &str)| {
            let changed = time.unwrap_or(Duration::from_nanos(segment::hash_of(text) >> 8));
            let size = text.len() as u64;
            let status = Status { kind: Kind::RegularFile, size, accessed: changed, modified: changed, changed };
            Listed { id: (*id).into(), status }
        };
        let reads = Cell::new(0);
        let read = |wanted: &Listed| {
            reads.set(reads.get() + 1);
            Ok(documents.iter().find(|(id, _)| *id == wanted.id).unwrap().1.to_owned())
        };
        (search(&terms_of(query), &documents.iter().map(list).collect::<Vec<_>>(), &read, 10), reads.get())
    }

    fn find(query: &str, documents: &[(&str, &str)]) -> Vec<Found> {
        find_at(query, documents, None).0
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
        assert_eq!(find("d", &documents)[0].snippet, "Unrelated.");
    }

    #[test]
    fn other_scripts_are_found() {
        assert_eq!(find("ÜBER", &[("a.txt", "über alles"), ("b.txt", "unter")]).len(), 1);
        assert_eq!(find("文档", &[("a.txt", "这是文档内容"), ("b.txt", "别的")]).len(), 1);
    }

    #[test]
    fn a_change_has_only_its_own_group_read_again_and_leaves_nothing_stale_in_the_store() {
        let ids: Vec<_> = (0..200).map(|number| format!("{number}.txt")).collect();
        let filler = " ".repeat(60_000);
        let mut documents: Vec<_> = ids.iter().map(|id| (id.as_str(), filler.as_str())).collect();
        assert_eq!(find_at("needle", &documents, None).1, 200);
        assert_eq!(find_at("other", &documents, None).1, 0);
        let keys = store::plugin().keys("").unwrap().len();

        documents[7].1 = "A needle.";
        let (found, reads) = find_at("needle", &documents, None);
        assert_eq!(found[0].id, "7.txt");
        assert!((2..100).contains(&reads), "{reads}");
        assert_eq!(store::plugin().keys("").unwrap().len(), keys);
    }

    #[test]
    fn a_file_that_is_written_twice_in_one_tick_is_not_taken_for_unchanged() {
        let this_second = Some(Duration::from_secs(SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + 1));
        assert_eq!(find_at("new", &[("a.txt", "old")], this_second).0.len(), 0);
        assert_eq!(find_at("new", &[("a.txt", "new")], this_second).0.len(), 1);
    }
}
