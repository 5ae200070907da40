//! The documents in the granted folder. A document's id is its path there.

use folders::{ErrorCode, Folder, Kind, Status, join};
use toolbay_sdk::{Error, Result};

pub const ROOT: &str = "/docs";
const LARGEST: u64 = 16 << 20;

pub struct Library(Folder);

/// A document as the folder lists it.
pub struct Listed {
    pub id: String,
    pub status: Status,
}

pub enum Unread {
    TooLarge,
    Failed(folders::Error),
}

impl Unread {
    /// Whether it will be so again, for as long as the file stays as it is.
    pub fn is_lasting(&self) -> bool {
        matches!(self, Self::TooLarge | Self::Failed(folders::Error(ErrorCode::Access)))
    }
}

fn has_extension(id: &str, extensions: &[&str]) -> bool {
    id.rsplit_once('.').is_some_and(|(_, own)| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

pub fn is_markdown(id: &str) -> bool {
    has_extension(id, &["md", "markdown", "mdx"])
}

/// Hidden files are not documents, which also rules out `..`.
fn is_document(id: &str) -> bool {
    (is_markdown(id) || has_extension(id, &["txt", "text", "rst"]))
        && id.split('/').all(|part| !part.is_empty() && !part.starts_with('.'))
}

fn unreadable(why: impl std::fmt::Display) -> Error {
    Error::new(format!("The documents in {ROOT} cannot be read: {why}"))
}

/// The text with no byte order mark, and with the same line ends whichever editor saved it.
fn decode(bytes: &[u8]) -> String {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() }
}

impl Library {
    pub fn open() -> Result<Self> {
        let granted = folders::granted().into_iter().find(|(_, mount)| mount.trim_end_matches('/') == ROOT);
        granted.map(|(folder, _)| Self(folder)).ok_or_else(|| unreadable("no folder is granted"))
    }

    /// Every document, in the order of their ids. Links to folders are not followed, since they may loop.
    pub fn list(&self) -> Result<Vec<Listed>> {
        let mut listed = Vec::new();
        let mut paths = list_folder(&self.0, "", &self.0, &mut listed).map_err(unreadable)?;
        while let Some(path) = paths.pop() {
            let within = self.0.folder(&path).and_then(|folder| list_folder(&self.0, &path, &folder, &mut listed));
            paths.extend(within.unwrap_or_default());
        }
        listed.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        Ok(listed)
    }

    pub fn text_of(&self, Listed { id, status }: &Listed) -> Result<String, Unread> {
        if status.size > LARGEST {
            return Err(Unread::TooLarge);
        }
        let bytes = self.0.open(id).and_then(|file| file.read(0, status.size as usize));
        Ok(decode(&bytes.map_err(Unread::Failed)?))
    }

    pub fn read(&self, id: &str) -> Result<String> {
        let status = is_document(id).then(|| self.0.status(id).ok()).flatten();
        let status = status.filter(|status| status.kind == Kind::RegularFile);
        let status =
            status.ok_or_else(|| Error::not_found(format!("There is no document {id:?}; `search` gives the ids.")))?;
        self.text_of(&Listed { id: id.into(), status }).map_err(|why| match why {
            Unread::TooLarge => Error::new(format!("{id} is larger than {} MiB.", LARGEST >> 20)),
            Unread::Failed(error) => Error::new(format!("{id} cannot be read: {error}.")),
        })
    }
}

/// Adds the documents of one folder to `listed`, and returns the paths of the folders within it.
fn list_folder(root: &Folder, path: &str, folder: &Folder, listed: &mut Vec<Listed>) -> folders::Result<Vec<String>> {
    let mut within = Vec::new();
    for entry in folder.entries()? {
        if entry.kind == Kind::Directory {
            if !entry.name.starts_with('.') && entry.name != "node_modules" {
                within.push(join(path, &entry.name));
            }
        } else if is_document(&entry.name) {
            let id = join(path, &entry.name);
            // A link may lead anywhere within the granted folder.
            let status =
                if entry.kind == Kind::SymbolicLink { root.status(&id) } else { folder.own_status(&entry.name) };
            if let Ok(status @ Status { kind: Kind::RegularFile, .. }) = status {
                listed.push(Listed { id, status });
            }
        }
    }
    Ok(within)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_cannot_leave_the_folder_or_name_hidden_files() {
        for id in ["../a.md", "/a.md", "a/../b.md", ".git/a.md", "key.pem"] {
            assert!(!is_document(id), "{id}");
        }
        assert!(is_document("Guides/First steps.MD"));
    }

    #[test]
    fn a_file_has_the_same_text_however_it_was_saved() {
        let utf_16: Vec<u8> = "\u{feff}é\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in ["é\nb".as_bytes(), "\u{feff}é\r\nb".as_bytes(), "é\rb".as_bytes(), &utf_16] {
            assert_eq!(decode(bytes), "é\nb");
        }
    }
}
