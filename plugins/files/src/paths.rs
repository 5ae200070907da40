//! From a path that a model gives to a granted folder and a path within it. The host does the confining.

use folders::{ErrorCode, File, Folder, Kind, Status, join};
use std::fmt::Display;
use toolbay_sdk::{Error, Result};

pub const USUAL_MOUNT: &str = "/files";

pub struct Place {
    pub root: Folder,
    /// Where the plugin sees `root`.
    pub mount: String,
    /// From `root`, with no `.` or `..` in it.
    pub path: String,
}

/// Each granted folder. Relative paths start from the first.
pub fn granted() -> Result<Vec<(Folder, String)>> {
    let mut granted: Vec<_> = folders::granted().into_iter().map(|(root, mount)| (root, plain(&mount))).collect();
    if granted.is_empty() {
        return Err(Error::new(format!("No folder is granted, not even as {USUAL_MOUNT}.")));
    }
    granted.sort_by_key(|(_, mount)| mount != USUAL_MOUNT);
    Ok(granted)
}

/// An absolute path, with its `.` and `..` worked out.
pub fn plain(path: &str) -> String {
    let mut steps = Vec::new();
    for step in path.split('/') {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop(),
            name => steps.push(name),
        }
    }
    format!("/{}", steps.join("/"))
}

/// The rest of a path that lies in this folder.
pub fn within<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if rest.is_empty() || folder.is_empty() || folder.ends_with('/') { Some(rest) } else { rest.strip_prefix('/') }
}

/// A path's folder and its last name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

impl Place {
    pub fn of(given: &str) -> Result<Self> {
        let mut granted = granted()?;
        let whole = if given.starts_with('/') { plain(given) } else { plain(&join(&granted[0].1, given)) };
        let holding = granted.iter().enumerate().filter_map(|(at, (_, mount))| Some((at, within(mount, &whole)?)));
        let Some((at, path)) = holding.min_by_key(|(_, path)| path.len()) else {
            let mounts: Vec<_> = granted.iter().map(|(_, mount)| mount.as_str()).collect();
            return Err(Error::new(format!(
                "{whole} is outside the granted folders, which are: {}",
                mounts.join(", ")
            )));
        };
        let (root, mount) = granted.swap_remove(at);
        Ok(Self { root, mount, path: path.into() })
    }

    /// The whole path, as a model would give it.
    pub fn shown(&self) -> String {
        join(&self.mount, &self.path)
    }

    pub fn error(&self, why: impl Display) -> Error {
        Error::new(format!("{}: {why}", self.shown()))
    }

    pub fn status(&self) -> Result<Status> {
        self.root.status(&self.path).map_err(|why| {
            if why != folders::Error(ErrorCode::NotPermitted) {
                return self.error(why);
            }
            // The host records a path that it refuses to open, but not one that it refuses to describe.
            _ = self.root.open(&self.path);
            self.error("a link leads out of the granted folder or to an absolute path, and is not followed")
        })
    }

    /// A pipe or a device could keep the call waiting.
    pub fn check_is_file(&self, status: Status) -> Result<()> {
        match status.kind {
            Kind::RegularFile => Ok(()),
            Kind::Directory => Err(self.error("it is a folder")),
            _ => Err(self.error("it is not a regular file")),
        }
    }

    pub fn open(&self) -> Result<(File, Status)> {
        let status = self.status()?;
        self.check_is_file(status)?;
        Ok((self.root.open(&self.path).map_err(|why| self.error(why))?, status))
    }

    /// The whole file, for what cannot be done in parts.
    pub fn read(&self, most_mib: u64) -> Result<(Vec<u8>, Status)> {
        let (file, status) = self.open()?;
        if status.size > most_mib << 20 {
            return Err(self.error(format!("it is larger than the {most_mib} MiB that this tool takes")));
        }
        Ok((file.read(0, status.size as usize).map_err(|why| self.error(why))?, status))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_within_a_folder_only_by_whole_names() {
        assert_eq!(plain("/files//a/./b/../c/"), "/files/a/c");
        assert_eq!(plain("/files/../../x"), "/x");
        assert_eq!(["/files", "/files/a", "/files2"].map(|path| within("/files", path)), [Some(""), Some("a"), None]);
        assert_eq!(within("/", "/a"), Some("a"));
    }
}
