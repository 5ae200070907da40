//! Calls that wait for a person. All of it is in the store, so any host or command that shares the store
//! can decide, and a decision outlasts the call that asked for it.
//!
//! A request's key is a hash of the caller, the plugin's digest, the tool and the arguments, so only the
//! very same call finds it. A decision names the request's id, which no later request has. A call may
//! run once it has removed an approved request, which only one call can.

use crate::crypto::{Digest, random, sha256, unguessable_id};
use crate::history::{ApprovalStep, Happening, History};
use crate::limits::WAITING_FOR_APPROVAL;
use crate::model::json;
use crate::settings::{ServerSettings, Size};
use crate::store::{self, ENTRIES_PER_PAGE, Space, Store, Write};
use crate::text::visible_json;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

const VERSION: u32 = 1;
pub const LARGEST_ARGUMENTS: Size = Size::kib(256);
const SIZE_OF_REQUESTS: Size = Size::mib(256);
const SIZE_OF_DECISIONS: Size = Size::mib(64);
const SIZE_OF_A_CALLERS_PASSES: Size = Size::mib(1);
/// Arguments whose indentation could take more bytes than this are shown on one line.
const MOST_INDENTATION: usize = 64 << 10;

pub struct Approvals {
    store: Arc<Store>,
    history: Arc<History>,
    settings: Arc<ServerSettings>,
}

/// A call that needs approval.
pub struct HeldCall<'a> {
    pub caller: &'a Arc<str>,
    pub plugin: &'a Arc<str>,
    pub digest: Digest,
    pub tool: &'a str,
    /// As JSON text.
    pub arguments: &'a str,
    /// A hash of all the above, in which the order of members makes no difference.
    pub binding: [u8; 32],
}

/// As it is stored, and as `toolbay approvals --json` prints it.
#[derive(Serialize, Deserialize)]
pub struct Request {
    version: u32,
    pub id: String,
    pub plugin: Arc<str>,
    pub digest: Digest,
    pub tool: String,
    pub caller: Arc<str>,
    pub arguments: Box<RawValue>,
    /// These two are in RFC 3339.
    pub time: String,
    pub expires: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Approved,
    Denied,
}

#[derive(Serialize, Deserialize)]
struct Decided {
    version: u32,
    decision: Decision,
}

/// Why a call cannot wait.
pub enum NotHeld {
    TooMany,
    Store(store::Error),
}

impl From<store::Error> for NotHeld {
    fn from(error: store::Error) -> Self {
        match error {
            store::Error::Full => Self::TooMany,
            unavailable => Self::Store(unavailable),
        }
    }
}

fn requests() -> Space {
    Space { owner: "approvals:requests".into(), scope: String::new() }
}

fn decisions() -> Space {
    Space { owner: "approvals:decisions".into(), scope: String::new() }
}

fn passes_of(caller: &str) -> Space {
    Space { owner: format!("approvals:passes:{}", prefix_of(caller)), scope: String::new() }
}

fn prefix_of(caller: &str) -> String {
    hex::encode(&sha256(caller.as_bytes())[..16])
}

impl HeldCall<'_> {
    fn key(&self) -> String {
        format!("{}/{}", prefix_of(self.caller), hex::encode(self.binding))
    }

    fn step(&self, action: ApprovalStep, id: &str, by: Option<String>) -> Happening {
        let (plugin, caller) = (self.plugin.clone(), self.caller.clone());
        Happening::Approval { action, approval: id.into(), plugin, tool: self.tool.into(), caller, by }
    }
}

impl From<Decision> for ApprovalStep {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Approved => Self::Approved,
            Decision::Denied => Self::Denied,
        }
    }
}

/// JSON arguments for a person to read: whole, and with every hidden character as an escape.
pub fn shown(arguments: &str) -> String {
    let json::Extent { depth, elements } = json::measure(arguments.as_bytes());
    let is_small = 4 * depth * elements <= MOST_INDENTATION;
    let indented = is_small.then(|| serde_json::from_str::<Value>(arguments).ok()).flatten();
    visible_json(&indented.map_or(arguments.into(), |value| format!("{value:#}"))).into()
}

impl Request {
    fn read(stored: &[u8]) -> store::Result<Self> {
        let request: Self = serde_json::from_slice(stored)?;
        if request.version != VERSION {
            return Err(store::Error::Unavailable(anyhow::anyhow!("an approval was written by a newer Toolbay")));
        }
        Ok(request)
    }
}

impl Approvals {
    pub fn new(store: Arc<Store>, history: Arc<History>, settings: Arc<ServerSettings>) -> Arc<Self> {
        Arc::new(Self { store, history, settings })
    }

    fn lifetime(&self) -> Duration {
        self.settings.approval_lifetime.0
    }

    /// Replaces a request, if it is as `expected`.
    async fn swap(&self, key: &str, expected: Option<Vec<u8>>, value: Option<Vec<u8>>) -> store::Result<bool> {
        let lifetime = Some(self.lifetime());
        let write = Write { key: key.into(), value, expected: Some(expected), lifetime, quota: SIZE_OF_REQUESTS };
        self.store.write(&requests(), write).await
    }

    /// Returns the id of the request for this very call, which it makes if there is none.
    pub async fn request(&self, call: &HeldCall<'_>) -> Result<String, NotHeld> {
        let key = call.key();
        loop {
            if let Some(stored) = self.store.get(&requests(), &key).await? {
                return Ok(Request::read(&stored)?.id);
            }
            if self.count_of(call.caller).await? >= WAITING_FOR_APPROVAL {
                return Err(NotHeld::TooMany);
            }
            let request = self.new_request(call)?;
            let stored = serde_json::to_vec(&request).map_err(store::Error::from)?;
            if !self.swap(&key, None, Some(stored.clone())).await? {
                continue;
            }
            // Other calls, here or on another replica, may have counted at the same time.
            if self.count_of(call.caller).await? > WAITING_FOR_APPROVAL {
                self.swap(&key, Some(stored), None).await?;
                return Err(NotHeld::TooMany);
            }
            self.history.add_step(call.step(ApprovalStep::Requested, &request.id, None));
            return Ok(request.id);
        }
    }

    fn new_request(&self, call: &HeldCall) -> store::Result<Request> {
        let now = SystemTime::UNIX_EPOCH + Duration::from_millis(self.store.now_ms() as u64);
        Ok(Request {
            version: VERSION,
            id: hex::encode(random::<6>()),
            plugin: call.plugin.clone(),
            digest: call.digest,
            tool: call.tool.into(),
            caller: call.caller.clone(),
            arguments: RawValue::from_string(call.arguments.into())?,
            time: humantime::format_rfc3339_millis(now).to_string(),
            expires: humantime::format_rfc3339_millis(now + self.lifetime()).to_string(),
        })
    }

    async fn count_of(&self, caller: &str) -> store::Result<usize> {
        Ok(self.store.keys(&requests(), &prefix_of(caller), None).await?.len())
    }

    /// What the operator has said of a request.
    pub async fn decision(&self, id: &str) -> store::Result<Option<Decision>> {
        let stored = self.store.get(&decisions(), id).await?;
        let decided = stored.map(|stored| serde_json::from_slice::<Decided>(&stored)).transpose()?;
        Ok(decided.filter(|decided| decided.version == VERSION).map(|decided| decided.decision))
    }

    /// Uses a request up. Returns false if it has expired, or another call has used it.
    pub async fn take(&self, call: &HeldCall<'_>, id: &str) -> store::Result<bool> {
        let key = call.key();
        match self.store.get(&requests(), &key).await? {
            Some(stored) if Request::read(&stored)?.id == id => self.swap(&key, Some(stored), None).await,
            _ => Ok(false),
        }
    }

    /// For what the caller has said in their own client.
    pub fn note_answer(&self, call: &HeldCall, id: &str, decision: Decision) {
        let by = format!("{} (client)", call.caller);
        self.history.add_step(call.step(decision.into(), id, Some(by)));
    }

    /// An approved call that ends with a question goes on in a new request. Its sealed state could be
    /// sent any number of times, so the approval travels as this pass, which is good once.
    pub async fn issue_pass(&self, caller: &str) -> store::Result<String> {
        let key = unguessable_id();
        let lifetime = Some(self.settings.input_timeout.0);
        let write = Write {
            key: key.clone(),
            value: Some(Vec::new()),
            expected: None,
            lifetime,
            quota: SIZE_OF_A_CALLERS_PASSES,
        };
        self.store.write(&passes_of(caller), write).await?;
        Ok(key)
    }

    /// Returns whether the pass was still good.
    pub async fn use_pass(&self, caller: &str, key: String) -> store::Result<bool> {
        let expected = Some(Some(Vec::new()));
        let write = Write { key, value: None, expected, lifetime: None, quota: SIZE_OF_A_CALLERS_PASSES };
        self.store.write(&passes_of(caller), write).await
    }

    /// The requests that nobody has decided, oldest first.
    pub async fn waiting(&self) -> store::Result<Vec<Request>> {
        self.with_decision(None).await
    }

    /// The approved requests that no call has used, oldest first.
    pub async fn unused(&self) -> store::Result<Vec<Request>> {
        self.with_decision(Some(Decision::Approved)).await
    }

    async fn with_decision(&self, decision: Option<Decision>) -> store::Result<Vec<Request>> {
        let mut found = Vec::new();
        for (_, request) in self.all_requests().await? {
            if self.decision(&request.id).await? == decision {
                found.push(request);
            }
        }
        found.sort_by(|a, b| a.time.cmp(&b.time));
        Ok(found)
    }

    /// Each with its key.
    async fn all_requests(&self) -> store::Result<Vec<(String, Request)>> {
        let mut all = Vec::new();
        let mut before = None;
        loop {
            let page = self.store.last_entries(&requests(), before.as_deref()).await?;
            let is_last = page.len() < ENTRIES_PER_PAGE as usize;
            for (key, stored) in page {
                all.extend(Request::read(&stored).map(|request| (key.clone(), request)));
                before = Some(key);
            }
            if is_last {
                return Ok(all);
            }
        }
    }

    /// Gives the operator's decision, where a denial also takes back an approval that no call has used.
    /// Returns the request, unless it is too late for that. Only `Admin` calls this.
    pub(crate) async fn decide(&self, id: &str, decision: Decision, by: &str) -> store::Result<Option<Request>> {
        let found = self.all_requests().await?.into_iter().find(|(_, request)| request.id == id);
        let Some((key, request)) = found else { return Ok(None) };
        let stored = serde_json::to_vec(&request)?;
        // A denied request stays, to tell its caller at the next try, unless it would crowd out new ones.
        let (stays, expected) = match (self.decision(id).await?, decision) {
            (None, Decision::Approved) => (true, Some(None)),
            (None, Decision::Denied) => (self.count_of(&request.caller).await? <= WAITING_FOR_APPROVAL / 2, Some(None)),
            (Some(Decision::Approved), Decision::Denied) => (false, None),
            (Some(_), _) => return Ok(None),
        };
        // One that stays is written again, so that its caller has a whole lifetime to call again.
        if !self.swap(&key, Some(stored.clone()), stays.then_some(stored)).await? {
            return Ok(None);
        }
        let value = Some(serde_json::to_vec(&Decided { version: VERSION, decision })?);
        let write =
            Write { key: id.into(), value, expected, lifetime: Some(self.lifetime()), quota: SIZE_OF_DECISIONS };
        if !self.store.write(&decisions(), write).await? {
            return Ok(None);
        }
        let happening = Happening::Approval {
            action: decision.into(),
            approval: id.into(),
            plugin: request.plugin.clone(),
            tool: request.tool.clone(),
            caller: request.caller.clone(),
            by: Some(by.into()),
        };
        self.history.add_change(happening).await;
        Ok(Some(request))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::visible;
    use serde_json::json;

    fn any_value(random: &mut fastrand::Rng, depth: usize) -> Value {
        let text = |random: &mut fastrand::Rng| (0..random.usize(..6)).map(|_| random.char(..)).collect::<String>();
        match random.usize(..if depth == 0 { 3 } else { 5 }) {
            0 => json!(text(random) + "\n\u{202e}"),
            1 => json!(random.u64(..)),
            2 => json!(random.i64(..)),
            3 => (0..random.usize(..4)).map(|_| any_value(random, depth - 1)).collect(),
            _ => (0..random.usize(..4)).map(|_| (text(random), any_value(random, depth - 1))).collect(),
        }
    }

    #[test]
    fn arguments_are_shown_as_the_same_value_with_nothing_hidden() {
        let mut random = fastrand::Rng::with_seed(15);
        for _ in 0..300 {
            let arguments = json!({ "value": any_value(&mut random, 4) });
            let shown = shown(&arguments.to_string());
            assert_eq!(shown.parse::<Value>().unwrap(), arguments);
            assert!(shown.split('\n').all(|line| visible(line) == line), "{shown}");
        }
    }
}
