//! One process, or one session with a remote server, that has shaken hands and listed its definitions, and that is kept up to date.

use super::words::Words;
use crate::client::{Exchange, Peer};
use crate::definitions::Listing;
use crate::gateway::Authority;
use crate::process::{self, Running, Start};
use crate::remote::Attached;
use crate::requests;
use crate::server::Server;
use parking_lot::Mutex;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout};
use toolbay_core::config::PluginConfig;
use toolbay_core::egress::{CallEgress, PluginEgress};
use toolbay_core::limits::MemoryCharge;
use toolbay_core::model::{Caller, Denial, Fault, ListKind, Weight};
use toolbay_core::settings::Account;
use toolbay_core::wording;

/// How long a server has to show that it is still there, after a call was given up.
const PING_TIME: Duration = Duration::from_secs(2);
/// How often an idle process is looked after, and how soon its lists are read again.
const INTERVAL: Duration = Duration::from_millis(250);

const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(3);
/// The pause before a modern server is asked again to tell of its changes. It doubles up to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Starts the sessions of one server under one version of its settings.
pub struct Launcher {
    pub server: Arc<Server>,
    pub config: Arc<PluginConfig>,
    egress: Arc<PluginEgress>,
    authority: Authority,
}

enum Transport {
    Process(Running),
    Remote(Attached),
}

pub struct Session {
    pub peer: Peer,
    transport: Transport,
    server: Arc<Server>,
    egress: Arc<CallEgress>,
    /// Absent for a process that is started only for its definitions.
    serving: Option<Serving>,
    known: tokio::sync::Mutex<Known>,
    pub last_used: Mutex<Instant>,
    pub has_served: AtomicBool,

    is_hung: AtomicBool,
}

pub struct Serving {
    pub caller: Arc<Caller>,
    pub words: Arc<Words>,
}

/// What the host has last heard from the server, and told it.
#[derive(Default)]
struct Known {
    listing: Arc<Listing>,
    _memory: Option<MemoryCharge>,
    /// The announcements that `listing` has taken in. `None` before the first reading.
    announced: Option<[u64; 3]>,
    interests_version: Option<u64>,
    subscribed: BTreeSet<String>,
    listening: Option<Exchange>,
    /// When a modern server was last asked to tell of its changes, and how soon it may be asked again.
    asked: Option<(Instant, Duration)>,
    has_stopped_telling: bool,
}

impl Launcher {
    pub fn new(server: Arc<Server>, config: Arc<PluginConfig>) -> Self {
        Self { server, egress: PluginEgress::new(config.clone()), authority: Authority::default(), config }
    }

    /// `deny` is given what the process was denied, if it does not come to serve.
    pub async fn start(
        &self,
        home: &(dyn Fn() -> Result<PathBuf, Fault> + Sync),
        serving: Option<Serving>,
        deny: &(dyn Fn(Denial) + Sync),
    ) -> Result<Arc<Session>, Fault> {
        let parts = &self.server.upstream.parts;
        let egress = self.egress.for_call(serving.as_ref().map(|serving| serving.caller.clone()));
        let descriptor = &self.server.bundle.descriptor;
        let transport = match descriptor.remote_url() {
            Some(url) => Transport::Remote(Attached::new(
                self.config.clone(),
                url,
                descriptor.header_map(),
                egress.clone(),
                &parts.lifecycle,
            )),
            None => Transport::Process(self.start_process(&home()?, egress.clone()).await?),
        };
        let mut failing = Failing { server: &self.server, egress: Some(&egress), deny };
        let peer = match &transport {
            Transport::Process(process) => {
                Peer::greet(process.connection.clone()).await.inspect_err(|_| process.catch_up())?
            }
            Transport::Remote(remote) => Box::pin(remote.greet()).await?,
        };
        let session = Arc::new(Session {
            peer,
            transport,
            server: self.server.clone(),
            egress: egress.clone(),
            serving,
            known: Default::default(),
            last_used: Instant::now().into(),
            has_served: AtomicBool::new(false),

            is_hung: AtomicBool::new(false),
        });
        tokio::spawn(look_after(Arc::downgrade(&session)));
        if session.serving.is_some() {
            let announcer = parts.announcer.clone();
            let name = self.config.name.clone();
            let listener = move |uri: &str| announcer.resource_updated(&name, uri);
            session.peer.connection.listen(Box::new(listener));
        }
        session.catch_up().await?;
        failing.egress = None;
        Ok(session)
    }

    async fn start_process(&self, home: &std::path::Path, egress: Arc<CallEgress>) -> Result<Running, Fault> {
        let parts = &self.server.upstream.parts;
        let executable = self.server.executable().await?;
        let start = Start {
            config: &self.config,
            executable: &executable,
            home,
            paths: &parts.paths,
            settings: parts.settings.current(),
            lifecycle: &parts.lifecycle,
            egress,
            authority: &self.authority,
        };
        process::start(start).await
    }
}

/// Hands on the denials of a process that did not start, also when its time runs out.
struct Failing<'a> {
    server: &'a Arc<Server>,
    egress: Option<&'a CallEgress>,
    deny: &'a (dyn Fn(Denial) + Sync),
}

impl Drop for Failing<'_> {
    fn drop(&mut self) {
        let Some(egress) = self.egress else { return };
        for denial in remembered(self.server, egress.denials.take()) {
            (self.deny)(denial);
        }
    }
}

/// Keeps what would have allowed these, for `grant` to offer.
pub(super) fn remembered(server: &Arc<Server>, denials: Vec<Denial>) -> Vec<Denial> {
    if !denials.is_empty() {
        server.remember(requests::for_denials(&denials));
    }
    denials
}

impl Session {
    pub fn is_usable(&self) -> bool {
        !self.peer.connection.is_spent() && !self.is_hung.load(Relaxed)
    }

    pub fn caller(&self) -> Option<&Arc<Caller>> {
        self.serving.as_ref().map(|serving| &serving.caller)
    }

    fn watched(&self) -> BTreeSet<String> {
        let announcer = &self.server.upstream.parts.announcer;
        self.caller().map(|caller| announcer.watched(&self.peer.connection.config.name, &caller.id)).unwrap_or_default()
    }

    pub fn has_subscribers(&self) -> bool {
        !self.watched().is_empty()
    }

    /// Gives a call its own allowances of requests, bytes and output.
    pub fn renew(&self) {
        self.egress.renew();
        if let Transport::Process(process) = &self.transport {
            process.stderr.renew();
        }
    }

    /// All that the process has been denied since this was last asked.
    pub fn take_denials(&self) -> Vec<Denial> {
        if let Transport::Process(process) = &self.transport {
            process.catch_up();
        }
        remembered(&self.server, self.egress.denials.take())
    }

    pub fn reached_since(&self, start: Instant) -> Vec<String> {
        self.egress.reached.since(Some(start.into_std()))
    }

    /// After a call was given up, finds out whether the server still answers. One that does not is
    /// given no more calls, and stops when the last of those that it has is over.
    pub async fn settle_doubt(&self) {
        let is_in_doubt = &self.peer.connection.is_in_doubt;
        if is_in_doubt.load(Relaxed) {
            if Box::pin(timeout(PING_TIME, self.peer.ping())).await.is_err() && !self.is_hung.swap(true, Relaxed) {
                tracing::warn!("{} has stopped answering, and is started again", self.peer.connection.config.name);
            }
            is_in_doubt.store(false, Relaxed);
        }
    }

    /// Returns what the server lists, once that and its subscriptions are up to date.
    pub async fn catch_up(&self) -> Result<Arc<Listing>, Fault> {
        let mut known = self.known.lock().await;
        self.subscribe(&mut known);
        if self.peer.connection.has_missed.swap(false, Relaxed) {
            known.announced = None;
        }
        if known.announced != Some(self.peer.connection.announced()) {
            Box::pin(self.read_lists(&mut known)).await?;
        }
        Ok(known.listing.clone())
    }

    fn subscribe(&self, known: &mut Known) {
        if self.serving.is_none() {
            return;
        }
        // A server that refuses to tell of its changes is not asked again.
        if let Some(ended) = known.listening.as_mut().and_then(Exchange::try_reply) {
            known.listening = None;
            known.has_stopped_telling = !ended.is_ok_and(|reply| reply.result.is_err());
        }
        let is_due = known.has_stopped_telling && known.asked.is_none_or(|(at, pause)| at.elapsed() > pause);
        let version = Some(self.server.upstream.parts.announcer.notices.interests.version());
        if known.interests_version == version && !is_due {
            return;
        }
        let wanted = self.watched();
        if known.interests_version.is_none() || wanted != known.subscribed || is_due {
            known.listening = self.peer.subscribe(&known.subscribed, &wanted);
            let was_brief = |(at, _): &(Instant, Duration)| is_due && at.elapsed() < 2 * LONGEST_PAUSE;
            let pause = known.asked.filter(was_brief).map_or(FIRST_PAUSE, |(_, pause)| (2 * pause).min(LONGEST_PAUSE));
            known.asked = Some((Instant::now(), pause));
            if std::mem::take(&mut known.has_stopped_telling) {
                known.announced = None;
            }
        }
        known.subscribed = wanted;
        known.interests_version = version;
    }

    async fn read_lists(&self, known: &mut Known) -> Result<(), Fault> {
        let connection = &self.peer.connection;
        let mut listing =
            if known.announced.is_some() { Listing::clone(&known.listing) } else { self.peer.introduction() };
        let mut charge = connection.config.charge_memory(listing.weight())?;
        let mut taken_in = known.announced;
        // A server that adds tools once it has been greeted announces them in the middle of the first reading.
        for _ in 0..3 {
            let announced = connection.announced();
            for (position, kind) in ListKind::ALL.into_iter().enumerate() {
                if taken_in.is_none_or(|counts| counts[position] != announced[position]) {
                    self.peer.read_list(kind, &mut listing, &mut charge).await?;
                }
            }
            taken_in = Some(announced);
        }
        let is_announced =
            |position: &usize| known.announced.zip(taken_in).is_some_and(|(old, new)| old[*position] != new[*position]);
        let announced: Vec<_> = (0..3).filter(is_announced).map(|position| ListKind::ALL[position]).collect();
        charge.shrink(charge.bytes().saturating_sub(listing.weight()));
        known._memory = Some(charge);
        known.listing = Arc::new(listing);
        if let Transport::Remote(remote) = &self.transport {
            remote.mirror(&known.listing);
        }
        // What a server lists for one caller's own account is not for the others to see.
        let is_private = |serving: &&Serving| {
            serving.caller.is_signed_in() && connection.config.settings.has_account(Account::PerCaller)
        };
        if let Some(serving) = self.serving.as_ref().filter(|serving| !is_private(serving)) {
            serving.words.saw(&known.listing, &announced).await;
        }
        known.announced = taken_in;
        Ok(())
    }
}

/// Does between calls what each call would otherwise find waiting.
async fn look_after(session: Weak<Session>) {
    let Some(connection) = session.upgrade().map(|session| session.peer.connection.clone()) else { return };
    let config = &connection.config;
    let chores = async {
        loop {
            _ = timeout(INTERVAL, connection.needs_attention.notified()).await;
            let Some(session) = session.upgrade() else { return };
            connection.drop_unclaimed();
            let mut pause = INTERVAL / 5;
            if session.serving.is_some() && session.is_usable() {
                session.settle_doubt().await;
                if !matches!(timeout(config.settings.timeout.0, session.catch_up()).await, Ok(Ok(_))) {
                    pause = PAUSE_AFTER_FAILURE;
                }
                // The pool and this task are all that hold a session that has no call.
                if Arc::strong_count(&session) <= 2 && session.last_used.lock().elapsed() > INTERVAL {
                    session.log_denials();
                }
            }
            drop(session);
            sleep(pause).await;
        }
    };
    connection.ended.run_until_cancelled(chores).await;
}

impl Session {
    /// For those that no call will report.
    fn log_denials(&self) {
        let config = &self.peer.connection.config;
        for denial in self.take_denials() {
            if let Some(skipped) = self.server.log.admit("denial") {
                tracing::warn!("{}{skipped}", wording::denial(config, &denial));
            }
        }
    }
}
