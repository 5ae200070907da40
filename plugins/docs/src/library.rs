//! The documents in the granted folder. A document's id is its path there.

use folders::{ErrorCode, Folder, Kind, Status, join};
use toolbay_sdk::{Error, Result};

pub const ROOT: &str = "/docs";
const LARGEST: u64 = 16 << 20;

/// The folder at [`ROOT`] and any that are granted within it, the deepest first. Each has the start of its ids.
pub struct Library(Vec<(String, Folder)>);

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
        let root = format!("{ROOT}/");
        let within_root = |(folder, mount): (Folder, String)| {
            let mount = format!("{}/", mount.trim_end_matches('/'));
            match mount.strip_prefix(&root) {
                Some(start) => Some((start.to_owned(), folder)),
                None => Some((String::new(), folder.folder(root.strip_prefix(&mount)?).ok()?)),
            }
        };
        let mut granted = folders::granted();
        granted.sort_by_key(|(_, mount)| std::cmp::Reverse(mount.len()));
        let mut parts: Vec<_> = granted.into_iter().filter_map(within_root).collect();
        parts.dedup_by(|(later, _), (earlier, _)| later == earlier);
        if parts.is_empty() { Err(unreadable("no folder is granted")) } else { Ok(Self(parts)) }
    }

    /// The folder that a document is in, and its path there.
    fn locate<'a>(&self, id: &'a str) -> folders::Result<(&Folder, &'a str)> {
        let found = self.0.iter().find_map(|(start, folder)| Some((folder, id.strip_prefix(start)?)));
        found.ok_or(ErrorCode::NoEntry.into())
    }

    /// Every document, in an order that is the same each time. Links to folders are not followed, since they may loop.
    pub fn list(&self) -> Result<Vec<Listed>> {
        let mut listed = Vec::new();
        for (depth, (start, root)) in self.0.iter().enumerate() {
            let mut own = list_all(root).map_err(unreadable)?;
            for document in &mut own {
                document.id.insert_str(0, start);
            }
            own.retain(|document| !self.0[..depth].iter().any(|(deeper, _)| document.id.starts_with(deeper)));
            listed.extend(own);
        }
        Ok(listed)
    }

    pub fn text_of(&self, Listed { id, status }: &Listed) -> Result<String, Unread> {
        if status.size > LARGEST {
            return Err(Unread::TooLarge);
        }
        let bytes = self.locate(id).and_then(|(folder, path)| folder.open(path)?.read(0, status.size as usize));
        Ok(decode(&bytes.map_err(Unread::Failed)?))
    }

    pub fn read(&self, id: &str) -> Result<String> {
        let status =
            self.locate(id).ok().filter(|_| is_document(id)).and_then(|(folder, path)| folder.status(path).ok());
        let status = status.filter(|status| status.kind == Kind::RegularFile);
        let status =
            status.ok_or_else(|| Error::not_found(format!("There is no document {id:?}; `search` gives the ids.")))?;
        self.text_of(&Listed { id: id.into(), status }).map_err(|why| match why {
            Unread::TooLarge => Error::new(format!("{id} is larger than {} MiB.", LARGEST >> 20)),
            Unread::Failed(error) => Error::new(format!("{id} cannot be read: {error}.")),
        })
    }
}

fn list_all(root: &Folder) -> folders::Result<Vec<Listed>> {
    let mut listed = Vec::new();
    let mut paths = list_folder(root, "", root, &mut listed)?;
    while let Some(path) = paths.pop() {
        let within = root.folder(&path).and_then(|folder| list_folder(root, &path, &folder, &mut listed));
        paths.extend(within.unwrap_or_default());
    }
    Ok(listed)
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
