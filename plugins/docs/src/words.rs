//! What counts as a word, and as the same word. A word's terms are what the index knows it by.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// Anything longer is data, such as a picture in Base64.
const LONGEST_WORD: usize = 200;
/// Unicode keeps `toolbay.toml` and `read_file` whole, and people search for their parts.
const JOINERS: [char; 7] = ['.', '_', '\'', '’', ':', ',', ';'];

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Document,
    Query,
}

/// Each word, with the byte at which it starts. In Chinese, each character is one.
pub fn all(text: &str) -> impl Iterator<Item = (usize, &str)> {
    // The library is several times as fast on a text that is all ASCII, as most single lines are.
    let mut next_line = 0;
    let words = text.split_inclusive('\n').flat_map(move |line| {
        let start = next_line;
        next_line += line.len();
        line.unicode_word_indices().map(move |(at, word)| (start + at, word))
    });
    words.filter(|(_, word)| word.len() <= LONGEST_WORD)
}

/// Korean adds its particles to a word, and Japanese writes several loanwords as one.
fn is_found_by_pairs(character: &char) -> bool {
    matches!(character, '\u{ac00}'..='\u{d7a3}' | '\u{30a1}'..='\u{30ff}')
}

pub fn terms_of(word: &str, used_in: Use) -> Vec<String> {
    let folded: Vec<char> = word.nfkc().flat_map(char::to_lowercase).collect();
    let parts = folded.split(|character| JOINERS.contains(character));
    let mut terms = Vec::new();
    for run in parts.flat_map(|part| part.chunk_by(|a, b| is_found_by_pairs(a) == is_found_by_pairs(b))) {
        if !is_found_by_pairs(&run[0]) {
            terms.push(stem(&String::from_iter(run)));
            continue;
        }
        if used_in == Use::Document || run.len() == 1 {
            terms.push(run[0].to_string());
        }
        terms.extend(run.windows(2).map(String::from_iter));
    }
    terms
}

/// The English stem, by which `limits`, `limited` and `limiting` all find `limit`.
fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str, used_in: Use) -> Vec<String> {
        all(text).flat_map(|(_, word)| terms_of(word, used_in)).collect()
    }

    fn finds(query: &str, text: &str) -> bool {
        terms(query, Use::Query).iter().all(|term| terms(text, Use::Document).contains(term))
    }

    #[test]
    fn only_whole_words_are_found() {
        assert!(finds("limit", "(Limits)") && !finds("limit", "unlimited limitless"));
        assert_eq!(terms("用wasm的 a-b\nc.d_e", Use::Query), ["用", "wasm", "的", "a", "b", "c", "d", "e"]);
        assert_eq!(all("é\n  b").collect::<Vec<_>>(), [(0, "é"), (5, "b")]);
    }

    #[test]
    fn each_form_of_a_word_finds_the_others() {
        for (one, other) in [("query", "queries"), ("run", "running"), ("café", "cafe\u{301}"), ("ＡＰＩ", "api")] {
            assert!(finds(one, other) && finds(other, one), "{one}");
        }
    }

    #[test]
    fn a_word_is_found_where_its_language_joins_it_to_others() {
        for (query, text) in [
            ("도서관", "도서관은"),
            ("책", "책을"),
            ("api", "API를"),
            ("データ", "データベースを"),
            ("हिन्दी", "यह हिन्दी है"),
        ] {
            assert!(finds(query, text), "{query}");
        }
        assert!(!finds("도서관", "도시는"));
    }
}
