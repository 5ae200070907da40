//! BM25 over a folder of Markdown, read anew on each call.

use std::path::Path;
use std::{fs, io};

struct Document {
    id: String,
    length: f64,
    counts: Vec<f64>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn read(root: &Path, terms: &[&str]) -> io::Result<Vec<Document>> {
    let (mut documents, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            let id = format!("{folder}{}", entry.file_name().to_string_lossy());
            if entry.file_type()?.is_dir() {
                folders.push(id + "/");
            } else if id.ends_with(".md") {
                let mut document = Document { id, length: 0.0, counts: vec![0.0; terms.len()] };
                for word in words(&fs::read_to_string(entry.path())?.to_lowercase()) {
                    document.length += 1.0;
                    if let Some(term) = terms.iter().position(|term| *term == word) {
                        document.counts[term] += 1.0;
                    }
                }
                documents.push(document);
            }
        }
    }
    Ok(documents)
}

/// The relative paths of the ten best documents.
pub fn best(root: &Path, query: &str) -> io::Result<Vec<String>> {
    let query = query.to_lowercase();
    let mut terms: Vec<_> = words(&query).collect();
    terms.sort_unstable();
    terms.dedup();
    let documents = read(root, &terms)?;
    let total = documents.len() as f64;
    let usual = (documents.iter().map(|document| document.length).sum::<f64>() / total).max(1.0);
    let rarity = |term: usize| {
        let having = documents.iter().filter(|document| document.counts[term] > 0.0).count() as f64;
        (1.0 + (total - having + 0.5) / (having + 0.5)).ln()
    };
    let rarities: Vec<f64> = (0..terms.len()).map(rarity).collect();
    let scored = documents.into_iter().map(|Document { id, length, counts }| {
        let damping = 1.2 * (0.25 + 0.75 * length / usual);
        (counts.iter().zip(&rarities).map(|(count, rarity)| rarity * count / (count + damping)).sum::<f64>(), id)
    });
    let mut ranked: Vec<_> = scored.filter(|(score, _)| *score > 0.0).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    Ok(ranked.into_iter().take(10).map(|(_, id)| id).collect())
}
