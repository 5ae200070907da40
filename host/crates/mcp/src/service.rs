//! What the requests of every transport are served with.

use crate::protocol::Listings;
use std::sync::{Arc, OnceLock};
use toolbay_core::calls::Pipeline;
use toolbay_core::catalog::LiveCatalog;
use toolbay_core::history::History;
use toolbay_core::lifecycle::Lifecycle;
use toolbay_core::limits::Limits;
use toolbay_core::notices::Notices;
use toolbay_core::oauth::Logins;
use toolbay_core::settings::ServerSettings;

/// What the protocol layer is handed.
pub struct Parts {
    pub pipeline: Arc<Pipeline>,
    pub catalog: Arc<LiveCatalog>,
    pub limits: Arc<Limits>,
    pub notices: Arc<Notices>,
    pub lifecycle: Arc<Lifecycle>,
    pub logins: Arc<Logins>,
    pub history: Arc<History>,
}

pub struct Service {
    pub(crate) pipeline: Arc<Pipeline>,
    pub(crate) catalog: Arc<LiveCatalog>,
    pub(crate) limits: Arc<Limits>,
    pub(crate) notices: Arc<Notices>,
    pub(crate) lifecycle: Arc<Lifecycle>,
    pub(crate) logins: Arc<Logins>,
    pub(crate) history: Arc<History>,
    pub(crate) settings: Arc<ServerSettings>,
    pub(crate) listings: Listings,
    /// The members that end every modern result, as JSON text.
    pub(crate) signature: OnceLock<String>,
}

impl Service {
    pub fn new(Parts { pipeline, catalog, limits, notices, lifecycle, logins, history }: Parts) -> Arc<Self> {
        Arc::new(Self {
            settings: limits.settings.clone(),
            listings: Listings::default(),
            signature: OnceLock::new(),
            pipeline,
            catalog,
            limits,
            notices,
            lifecycle,
            logins,
            history,
        })
    }

    /// Gives back what clients have stopped using. It is to be called every few seconds.
    pub fn tidy(&self) {
        self.listings.forget_unused();
    }
}
