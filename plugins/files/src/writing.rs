//! The tools that change files. A file is replaced in one step, so that no reader ever finds half of it.

use crate::MOST_TEXT;
use crate::edits::{Document, Edit, with_plain_line_ends};
use crate::paths::{self, Place};
use folders::{Entry, ErrorCode, Folder, Kind, Status, join};
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::time::{Duration, Instant, SystemTime};
use toolbay_sdk::{Error, Result, store, tool};

const EDITED_MIB: u64 = 16;
/// As many as Linux follows.
const MOST_LINKS: usize = 40;
/// A call that is stopped during its turn holds the file up for this long. An edit that takes longer still
/// finds out if the file has changed meanwhile.
const LONGEST_TURN: Duration = Duration::from_secs(3);
/// A draft that nobody has written to for this long is that of a call that was stopped.
const ABANDONED_AFTER: Duration = Duration::from_mins(1);

/// The right to change a file. Models send several edits of one file at once, and none may undo another.
struct Turn {
    key: String,
    taken: Instant,
}

impl Turn {
    fn take(place: &Place) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        place.shown().to_lowercase().hash(&mut hasher);
        let key = format!("turn/{:016x}", hasher.finish());
        let mut pause = Duration::from_millis(1);
        loop {
            let taken = Instant::now();
            if store::plugin().expiring(LONGEST_TURN).set_if_absent(&key, &())? {
                return Ok(Self { key, taken });
            }
            std::thread::sleep(pause);
            pause = (2 * pause).min(Duration::from_millis(50));
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // After that time, the entry is another call's.
        if self.taken.elapsed() < LONGEST_TURN {
            _ = store::plugin().delete(&self.key);
        }
    }
}

fn status_if_any(place: &Place) -> Result<Option<Status>> {
    match place.root.own_status(&place.path) {
        Err(folders::Error(ErrorCode::NoEntry)) => Ok(None),
        status => status.map(Some).map_err(|why| place.error(why)),
    }
}

/// The file that a path's links lead to. A draft that is renamed over a link would replace the link.
fn behind_links(path: &str) -> Result<Place> {
    let mut place = Place::of(path)?;
    for _ in 0..MOST_LINKS {
        if status_if_any(&place)?.is_none_or(|status| status.kind != Kind::SymbolicLink) {
            return Ok(place);
        }
        let target = place.root.link_target(&place.path).map_err(|why| place.error(why))?;
        if target.starts_with('/') {
            return Err(place.error("it is a link to an absolute path, which cannot be followed"));
        }
        // Any `..` stays, for the host to follow as the system does.
        place.path = join(paths::split(&place.path).0, &target);
    }
    Err(place.error(folders::Error(ErrorCode::Loop)))
}

fn make_folders(place: &Place, path: &str) -> Result<()> {
    let is_folder = |path| place.root.status(path).is_ok_and(|status| status.kind == Kind::Directory);
    if is_folder(path) {
        return Ok(());
    }
    for end in path.match_indices('/').map(|(at, _)| at).chain([path.len()]) {
        match place.root.make_folder(&path[..end]) {
            Err(why) if !is_folder(&path[..end]) => {
                return Err(Error::new(format!(
                    "The folder {} cannot be made: {why}",
                    join(&place.mount, &path[..end])
                )));
            }
            _ => {}
        }
    }
    Ok(())
}

fn draft_name(number: u64) -> String {
    format!(".toolbay-{number:016x}.tmp")
}

fn remove_abandoned_drafts(folder: &Folder) -> folders::Result<()> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    for Entry { name, .. } in folder.entries()? {
        let digits = name.trim_start_matches(".toolbay-").trim_end_matches(".tmp");
        let is_draft = u64::from_str_radix(digits, 16).is_ok_and(|number| draft_name(number) == name);
        if is_draft && folder.own_status(&name)?.modified + ABANDONED_AFTER < now {
            folder.remove_file(&name)?;
        }
    }
    Ok(())
}

/// `is_current` is asked at the last moment. The host gives the draft the permissions of the file that it replaces.
fn replace(place: &Place, bytes: &[u8], is_current: impl FnOnce() -> Result<()>) -> Result<()> {
    let (folder, _) = paths::split(&place.path);
    if !place.root.is_writable() {
        // The host's denial should name this file, and not its draft.
        _ = place.root.check_writable(&place.path);
        return Err(place.error("its folder is granted only for reading"));
    }
    match status_if_any(place)? {
        Some(status) => {
            place.check_is_file(status)?;
            place.root.check_writable(&place.path).map_err(|why| place.error(why))?;
        }
        None => make_folders(place, folder)?,
    }
    _ = place.root.folder(folder).and_then(|folder| remove_abandoned_drafts(&folder));
    let draft = join(folder, &draft_name(RandomState::new().hash_one(&place.path)));
    let written = place.root.create(&draft, bytes).map_err(|why| place.error(why)).and_then(|()| is_current());
    let renamed =
        written.and_then(|()| place.root.rename(&draft, &place.root, &place.path).map_err(|why| place.error(why)));
    renamed.inspect_err(|_| _ = place.root.remove_file(&draft))
}

/// Writes a text file, in place of any that is there. Missing folders are made.
#[tool(title = "Write a file", read_only = false, destructive, idempotent, open_world = false)]
pub fn write_file(path: &str, content: &str) -> Result<String> {
    let place = behind_links(path)?;
    let _turn = Turn::take(&place)?;
    // Such content has come from reading this file, which gave a stand-in for each byte that it could not decode.
    if content.contains(char::REPLACEMENT_CHARACTER)
        && place.read(EDITED_MIB).is_ok_and(|(bytes, _)| Document::of(&bytes).is_none())
    {
        return Err(place.error("it is not text in UTF-8 or UTF-16, and each \u{fffd} would replace some of its bytes"));
    }
    replace(&place, content.as_bytes(), || Ok(()))?;
    Ok(format!("Wrote {} bytes to {}.", content.len(), place.shown()))
}

/// Replaces passages of a text file, and returns the difference. Either every edit is made, or none is.
#[tool(title = "Edit a file", read_only = false, destructive, open_world = false)]
pub fn edit_file(
    path: &str,
    /// They are made in order.
    edits: Vec<Edit>,
    /// Only show the difference.
    #[serde(default, rename = "dryRun", alias = "dry_run")]
    dry_run: bool,
) -> Result<String> {
    let place = behind_links(path)?;
    let _turn = (!dry_run).then(|| Turn::take(&place)).transpose()?;
    let (bytes, status) = place.read(EDITED_MIB)?;
    let document = Document::of(&bytes)
        .ok_or_else(|| place.error("it is not text in UTF-8 or UTF-16, so an edit would damage it"))?;
    let mut edited = document.text.clone();
    for (edit, number) in edits.iter().zip(1..) {
        let failed = |why| place.error(format!("nothing was changed, as the oldText of edit {number} {why}"));
        edited = edit.apply(&edited).map_err(failed)?;
    }
    if edited == document.text {
        return Ok(format!("The edits leave {} as it is.", place.shown()));
    }
    let difference = difference(&place.shown(), &document.text, &edited);
    if !dry_run {
        replace(&place, &document.bytes_of(&edited), || {
            if place.status()?.stamp() == status.stamp() {
                return Ok(());
            }
            Err(place.error("nothing was changed, as another program wrote to it meanwhile; call again"))
        })?;
    }
    Ok(difference)
}

fn difference(path: &str, old: &str, new: &str) -> String {
    let old = with_plain_line_ends(old);
    let new = with_plain_line_ends(new);
    let lines = similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&old, &new);
    let mut unified = lines.unified_diff().header(path, path).to_string();
    if unified.len() > MOST_TEXT {
        unified.truncate(unified.floor_char_boundary(MOST_TEXT));
        unified += "\n[The rest of the difference is left out.]\n";
    }
    let longest_run = unified.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest_run + 1));
    format!("{fence}diff\n{unified}{fence}")
}

/// Makes a folder, and any above it that are missing. It may be there already.
#[tool(title = "Make a folder", read_only = false, destructive = false, idempotent, open_world = false)]
pub fn create_directory(path: &str) -> Result<String> {
    let place = Place::of(path)?;
    make_folders(&place, &place.path)?;
    Ok(format!("The folder {} is there.", place.shown()))
}

/// Moves or renames a file or a folder. It fails if the destination exists.
#[tool(title = "Move a file", read_only = false, destructive, open_world = false)]
pub fn move_file(source: &str, destination: &str) -> Result<String> {
    let source = Place::of(source)?;
    let destination = Place::of(destination)?;
    source.root.own_status(&source.path).map_err(|why| source.error(why))?;
    let _turn = Turn::take(&destination)?;
    if status_if_any(&destination)?.is_some() {
        return Err(destination.error("it exists already, so nothing was moved"));
    }
    make_folders(&destination, paths::split(&destination.path).0)?;
    let moved = source.root.rename(&source.path, &destination.root, &destination.path);
    moved.map_err(|why| Error::new(format!("{} cannot be moved to {}: {why}", source.shown(), destination.shown())))?;
    Ok(format!("Moved {} to {}.", source.shown(), destination.shown()))
}
