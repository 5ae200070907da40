//! What a plugin's settings grant, beside what it asks for and what it had before.

use super::{Account, CallRule, Endpoint, NetRule, Origin, Place, PluginSettings, Secret};
use crate::braces;
use crate::crypto::Digest;
use crate::model::{Access, Feature, InputKind, Manifest, PluginKind, Raise, option_in};
use crate::paths::real;
use serde_json::json;
use std::borrow::Cow;

impl PluginSettings {
    pub fn allows(&self, feature: Feature) -> bool {
        self.allow.contains(&feature)
    }

    /// The feature that such a question needs, if that is not granted.
    pub fn lacks_for(&self, question: InputKind) -> Option<Feature> {
        question.feature().filter(|feature| !self.allows(*feature))
    }

    pub fn has_grants(&self) -> bool {
        let has_folders = !self.read.is_empty() || !self.write.is_empty();
        let has_variables = !self.env.is_empty() || !self.secret.is_empty();
        let has_features = !self.allow.is_empty() || !self.calls.is_empty();
        has_folders || has_variables || self.has_network() || has_features || self.unconfined
    }

    /// `tool` is the author's name.
    pub fn may_call(&self, plugin: &str, tool: &str) -> bool {
        self.calls.iter().any(|rule| rule.allows(plugin, tool))
    }

    pub fn has_network(&self) -> bool {
        !self.net.is_empty() || !self.tcp.is_empty()
    }

    pub fn has_account(&self, account: Account) -> bool {
        self.secret.iter().any(|secret| secret.oauth.as_ref().is_some_and(|oauth| oauth.account == account))
    }

    /// Whether some request to this origin is granted.
    pub fn reaches(&self, origin: &Origin) -> bool {
        self.net.iter().any(|granted| granted.origin.covers(origin))
    }

    /// These settings with no grant, and with all their limits and guards.
    pub fn without_grants(&self) -> Self {
        let mut settings = self.clone();
        settings.read.clear();
        settings.write.clear();
        settings.net.clear();
        settings.tcp.clear();
        settings.private_net.clear();
        settings.env.clear();
        settings.secret.clear();
        settings.allow.clear();
        settings.calls.clear();
        settings.unconfined = false;
        settings
    }

    /// Whether these settings still grant all that `old` did, to the same folders, values and secrets.
    pub fn grants_all_of(&self, old: &Self) -> bool {
        let writes = |(mount, folder)| self.write.get(mount) == Some(folder);
        let reads = |(mount, folder)| self.read.get(mount) == Some(folder) || writes((mount, folder));
        self.enabled
            && old.read.iter().all(reads)
            && old.write.iter().all(writes)
            && old.net.iter().all(|rule| self.net.iter().any(|granted| granted.covers(rule)))
            && old.tcp.iter().all(|endpoint| self.tcp.contains(endpoint))
            && old.private_net.iter().all(|range| self.private_net.iter().any(|granted| granted.contains(range)))
            && old.env.iter().all(|(name, value)| self.env.get(name) == Some(value))
            && old.secret.iter().all(|secret| self.secret.contains(secret))
            && old.allow.iter().all(|feature| self.allows(*feature))
            && old.calls.iter().all(|rule| self.calls.iter().any(|granted| granted.is_for_all() || granted == rule))
            && (self.unconfined || !old.unconfined)
    }

    /// Each grant, as the request that it would answer.
    pub fn grants(&self) -> Vec<Access> {
        (self.read.keys().cloned().map(Access::Read))
            .chain(self.write.keys().cloned().map(Access::Write))
            .chain(self.net.iter().map(|rule| Access::Net(rule.to_string())))
            .chain(self.tcp.iter().map(|endpoint| Access::Tcp(endpoint.to_string())))
            .chain(self.env.keys().cloned().map(Access::Env))
            .chain(self.secret.iter().map(Secret::access))
            .chain(self.allow.iter().copied().map(Access::Allow))
            .chain(self.calls.iter().map(|rule| Access::Calls(rule.to_string())))
            .collect()
    }

    /// A digest of each grant, by which to tell later whether a version of the plugin has had it.
    pub fn grant_marks(&self) -> Vec<Digest> {
        let marks = self.grants().into_iter().map(|grant| match &grant {
            Access::Read(mount) => json!([grant, real(&self.read[mount]).to_string_lossy()]),
            Access::Write(mount) => json!([grant, real(&self.write[mount]).to_string_lossy()]),
            _ => json!(grant),
        });
        let ranges = self.private_net.iter().map(|range| json!({ "private_net": range }));
        let marks = marks.chain(ranges).chain(self.unconfined.then(|| json!("unconfined")));
        marks.map(|mark| Digest::of(mark.to_string().as_bytes())).collect()
    }

    /// The operator's value for an option, or else its default. An empty one is none.
    pub fn option<'a>(&'a self, manifest: &'a Manifest, name: &str) -> Option<&'a str> {
        let default = || manifest.options.iter().find(|option| option.name == name)?.default.as_ref();
        self.options.get(name).or_else(default).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// As `option`, for a URL. The default of an API's may hold other options, which are its server's variables.
    pub fn url_option<'a>(&'a self, manifest: &'a Manifest, name: &str) -> Option<Cow<'a, str>> {
        let url = self.option(manifest, name)?;
        if manifest.kind != PluginKind::OpenApi || !url.contains('{') {
            return Some(url.into());
        }
        let value_of = |variable: &str| {
            let is_declared = variable != name && manifest.options.iter().any(|option| option.name == variable);
            is_declared.then(|| self.option(manifest, variable).unwrap_or_default())
        };
        Some(braces::fill(url, value_of).into())
    }

    /// The rule that a request names, directly or as `{option}`.
    pub fn requested_rule(&self, manifest: &Manifest, asked: &str) -> Option<NetRule> {
        match option_in(asked) {
            Some(option) => Origin::of(&self.url_option(manifest, option)?).map(NetRule::from),
            None => asked.to_owned().try_into().ok(),
        }
    }

    pub fn requested_origin(&self, manifest: &Manifest, asked: &str) -> Option<Origin> {
        self.requested_rule(manifest, asked).map(|rule| rule.origin)
    }

    pub fn requested_endpoint(&self, manifest: &Manifest, asked: &str) -> Option<Endpoint> {
        let text = option_in(asked).map_or(Some(asked), |option| self.option(manifest, option))?;
        text.to_owned().try_into().ok()
    }

    /// A request with its `{option}` spelled out, where that has a value.
    pub fn spelled_out(&self, manifest: &Manifest, access: &Access) -> Access {
        let mut access = access.clone();
        let (known, asked) = match &mut access {
            Access::Net(asked) | Access::Secret { origin: asked, .. } => {
                (self.requested_rule(manifest, asked).map(|rule| rule.to_string()), asked)
            }
            Access::Tcp(asked) => (self.requested_endpoint(manifest, asked).map(|found| found.to_string()), asked),
            _ => return access,
        };
        if let Some(known) = known {
            *asked = known;
        }
        access
    }

    pub fn ungranted(&self, manifest: &Manifest) -> impl Iterator<Item = Access> {
        let asked = manifest.requests.iter().map(|request| &request.access);
        asked.filter(|access| !self.satisfies(manifest, access)).map(|access| self.spelled_out(manifest, access))
    }

    pub fn satisfies(&self, manifest: &Manifest, access: &Access) -> bool {
        match access {
            Access::Read(mount) => self.read.contains_key(mount) || self.write.contains_key(mount),
            Access::Write(mount) => self.write.contains_key(mount),
            Access::Env(name) => self.env.contains_key(name),
            Access::Allow(feature) => self.allows(*feature),
            Access::Calls(asked) => CallRule::try_from(asked.clone())
                .is_ok_and(|asked| self.calls.iter().any(|granted| granted.answers(&asked))),
            Access::Net(asked) => match self.requested_rule(manifest, asked) {
                // An operator who has narrowed an origin has answered the request for it.
                Some(wanted) if wanted.is_whole() => self.reaches(&wanted.origin),
                Some(wanted) => self.net.iter().any(|granted| granted.covers(&wanted)),
                None => !self.net.is_empty(),
            },
            Access::Tcp(asked) => match self.requested_endpoint(manifest, asked) {
                Some(wanted) => self.tcp.contains(&wanted),
                None => !self.tcp.is_empty(),
            },
            Access::Secret { origin, header, .. } => self.requested_origin(manifest, origin).is_some_and(|origin| {
                self.secret.iter().any(|secret| secret.is_sent_in(&origin, &Place::parse(header)))
            }),
            Access::Reveal(name) => {
                self.env.contains_key(name) || self.secret.iter().any(|secret| secret.variable() == Some(name))
            }
            Access::Raise(Raise::MemoryMib(mib)) => self.memory.bytes() as u64 >= mib.saturating_mul(1 << 20),
            Access::Raise(Raise::HttpRequests(count)) => self.http_requests >= *count as usize,
        }
    }
}
