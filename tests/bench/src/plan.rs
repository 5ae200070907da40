//! Which binaries are measured, in which order, and for how many rounds.

use rustix::fs::{Advice, fadvise};
use std::fs::{self, File};
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq)]
pub enum Binary {
    /// The one that `TOOLBAY` names, or else the one that was built here.
    Measured,
    /// The one that `BASELINE` names.
    Baseline,
}

impl Binary {
    fn given(self) -> Option<PathBuf> {
        let variable = match self {
            Self::Measured => "TOOLBAY",
            Self::Baseline => "BASELINE",
        };
        std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
    }

    pub fn path(self) -> PathBuf {
        std::path::absolute(self.given().unwrap_or_else(|| "target/release/toolbay".into())).unwrap()
    }

    /// The baseline's own version of a plugin, if `BASELINE_PLUGINS` has one.
    pub fn own_plugin(self, name: &str) -> Option<Vec<u8>> {
        let folder = std::env::var_os("BASELINE_PLUGINS").filter(|_| self == Self::Baseline)?;
        fs::read(PathBuf::from(folder).join(format!("{name}.wasm"))).ok()
    }

    /// A compile cache that lasts from one run to the next, and that the other binary never sees.
    pub fn cache(self) -> &'static str {
        match self {
            Self::Measured if self.given().is_none() => "target/test-home/cache",
            Self::Measured => "target/bench-caches/measured",
            Self::Baseline => "target/bench-caches/baseline",
        }
    }

    /// Drops the binary and its compiled code from the page cache. How a file came into it changes how
    /// quickly it is mapped and how much of it counts as resident, by up to a fifth.
    pub fn forget_pages(self) {
        let compiled = fs::read_dir(self.cache()).unwrap().map(|entry| entry.unwrap().path());
        for path in compiled.chain([self.path()]) {
            let file = File::open(path).unwrap();
            file.sync_all().unwrap();
            fadvise(&file, 0, None, Advice::DontNeed).unwrap();
        }
    }
}

pub struct Plan {
    pub rounds: usize,
    pub has_peers: bool,
    binaries: Vec<Binary>,
}

impl Plan {
    pub fn from_environment() -> Self {
        let rounds = std::env::var("ROUNDS").map_or(5, |rounds| rounds.parse().expect("ROUNDS is a number"));
        let has_peers = !std::env::var("PEERS").is_ok_and(|peers| peers == "0");
        let mut binaries = vec![Binary::Measured];
        if Binary::Baseline.given().is_some() {
            binaries.push(Binary::Baseline);
        }
        Self { rounds, has_peers, binaries }
    }

    /// Makes something for each binary.
    pub fn for_each_binary<T>(&self, make: impl Fn(Binary) -> T) -> Vec<T> {
        self.binaries.iter().copied().map(make).collect()
    }
}

/// The items in their order for this round. Each goes first in turn.
pub fn in_turn<T>(items: &[T], round: usize) -> impl Iterator<Item = &T> {
    items.iter().cycle().skip(round).take(items.len())
}
