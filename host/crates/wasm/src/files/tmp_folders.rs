//! Where instances have their `/tmp`. Each host keeps those of its own in one folder within the state,
//! and removes that when it stops. The folder of a host that was killed is swept by a later one.

use anyhow::Result;
use parking_lot::{Mutex, RwLock};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use toolbay_core::crypto::unguessable_id;
use toolbay_core::lifecycle::Lifecycle;
use toolbay_core::paths::{DraftFolder, create_private, remove_tree, sweep_drafts};

const SWEEP_EVERY: Duration = Duration::from_secs(60);

pub struct TmpFolders {
    parent: PathBuf,
    /// Made for the first instance that needs it.
    own: Mutex<Option<DraftFolder>>,
    last_sweep: Mutex<Option<Instant>>,
    /// Two removals of one tree would each stop at what the other has taken. So instances hold this
    /// together while their folders go, and the host holds it alone while its own does.
    removing: RwLock<()>,
}

/// One instance's folder. Dropping it removes it, which blocks.
pub struct TmpFolder {
    path: PathBuf,
    within: Arc<TmpFolders>,
}

impl TmpFolder {
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for TmpFolder {
    fn drop(&mut self) {
        let _removing = self.within.removing.read();
        // The last operation of a call that was stopped may still add an entry.
        if let Err(error) = remove_tree(&self.path).or_else(|_| remove_tree(&self.path)) {
            tracing::warn!("{} stays until this host stops: {error}", self.path.display());
        }
    }
}

impl TmpFolders {
    pub fn within(parent: PathBuf, lifecycle: &Lifecycle) -> Arc<Self> {
        let folders =
            Arc::new(Self { parent, own: Mutex::default(), last_sweep: Mutex::default(), removing: RwLock::default() });
        let abandoned = lifecycle.abandon.clone();
        let weak = Arc::downgrade(&folders);
        lifecycle.chores.spawn(async move {
            abandoned.cancelled().await;
            let Some(folders) = weak.upgrade() else { return };
            let Some(own) = folders.own.lock().take() else { return };
            let remove = move || {
                let _removing = folders.removing.write();
                drop(own);
            };
            _ = tokio::task::spawn_blocking(remove).await;
        });
        folders
    }

    /// Makes an empty folder. It blocks.
    pub fn add(self: &Arc<Self>) -> Result<TmpFolder> {
        self.sweep_if_due();
        let mut own = self.own.lock();
        let kept = own.take().filter(|own| own.path().is_dir());
        let kept = match kept {
            Some(kept) => kept,
            None => {
                create_private(&self.parent)?;
                DraftFolder::within(&self.parent)?
            }
        };
        let path = own.insert(kept).path().join(unguessable_id());
        std::fs::create_dir(&path)?;
        Ok(TmpFolder { path, within: self.clone() })
    }

    fn sweep_if_due(&self) {
        let mut last_sweep = self.last_sweep.lock();
        if last_sweep.is_none_or(|last| last.elapsed() > SWEEP_EVERY) {
            *last_sweep = Some(Instant::now());
            drop(last_sweep);
            sweep_drafts(&self.parent);
        }
    }
}
