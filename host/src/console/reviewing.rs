//! Granting from the page. A review or a denial leads to a proposal, which stays here under a token, so
//! that what is written is what was shown.

mod shown;

use super::Console;
use super::changes::Named;
use super::reply::{Failure, Reply};
use anyhow::{Context, anyhow};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use std::collections::{BTreeMap, VecDeque};
use toolbay_core::admin::{Absent, Answer, Choices, Proposal, Remedy, Review};
use toolbay_core::crypto::{Digest, unguessable_id};
use toolbay_core::model::Access;

const MOST_PROPOSALS: usize = 8;

#[derive(Default)]
pub struct Open {
    /// The last one that was shown. To make it again would start a server again.
    review: Mutex<Option<Review>>,
    proposals: Mutex<VecDeque<(String, Proposed)>>,
}

enum Proposed {
    Grant(Box<Proposal>),
    Remedy(Box<Remedy>),
}

impl Open {
    /// Returns its token.
    fn keep(&self, proposed: Proposed) -> String {
        let token = unguessable_id();
        let mut proposals = self.proposals.lock();
        proposals.push_front((token.clone(), proposed));
        proposals.truncate(MOST_PROPOSALS);
        token
    }

    fn take(&self, token: &str) -> Option<Proposed> {
        let mut proposals = self.proposals.lock();
        let position = proposals.iter().position(|(known, _)| known == token)?;
        proposals.remove(position).map(|(_, proposed)| proposed)
    }
}

#[derive(Deserialize)]
pub struct Propose {
    name: String,
    digest: Digest,
    #[serde(default)]
    options: BTreeMap<String, String>,
    #[serde(default)]
    answers: Vec<Answered>,
    #[serde(default)]
    additions: Vec<Addition>,
}

#[derive(Deserialize)]
struct Answered {
    request: Access,
    answer: Answer,
}

#[derive(Deserialize)]
struct Addition {
    kind: AdditionKind,
    name: String,
    #[serde(default)]
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum AdditionKind {
    Net,
    Tcp,
    Calls,
    Read,
    Write,
    Env,
    Reveal,
}

#[derive(Deserialize)]
pub struct Allow {
    plugin: String,
    digest: Digest,
    remedy: Access,
}

#[derive(Deserialize)]
pub struct Commit {
    token: String,
}

async fn review_of(console: &Console, name: &str) -> Result<Review, Failure> {
    let catalog = console.host.catalog.now().clone();
    console.admin.review(name, async { catalog }).await.map_err(Failure::of(name))
}

pub async fn review(console: &Console, Named { name }: Named) -> Reply {
    let review = review_of(console, &name).await?;
    let shown = shown::review(&review);
    *console.reviews.review.lock() = Some(review);
    Ok(shown)
}

pub async fn propose(console: &Console, Propose { name, digest, options, answers, additions }: Propose) -> Reply {
    let kept = console.reviews.review.lock().take_if(|review| review.name == name && review.digest == digest);
    let review = match kept {
        Some(review) => review,
        None => review_of(console, &name).await?,
    };
    if review.digest != digest {
        return Err(anyhow!("{name} has changed since it was shown; review it again").into());
    }
    let mut choices = Choices {
        options: options.into_iter().collect(),
        answers: answers.into_iter().map(|Answered { request, answer }| (request, answer)).collect(),
        ..Choices::default()
    };
    for Addition { kind, name, value } in additions {
        let access = match kind {
            AdditionKind::Net => Access::Net(name),
            AdditionKind::Tcp => Access::Tcp(name),
            AdditionKind::Calls => Access::Calls(name),
            AdditionKind::Read => Access::Read(name),
            AdditionKind::Write => Access::Write(name),
            AdditionKind::Env => Access::Env(name),
            AdditionKind::Reveal => Access::Reveal(name),
        };
        choices.answers.push((access.clone(), Answer::Value(value)));
        choices.additions.push(access);
    }
    let proposal = console.admin.propose(review, &choices, &mut Absent).map_err(Failure::of(&name))?;
    let mut shown = shown::proposal(&name, &proposal.settings, &proposal.warnings, &proposal.edit());
    shown["declined"] = proposal.declined.iter().map(ToString::to_string).collect();
    shown["token"] = console.reviews.keep(Proposed::Grant(proposal.into())).into();
    Ok(shown)
}

pub fn allow(console: &Console, Allow { plugin, digest, remedy }: Allow) -> Reply {
    let remedy = console.admin.propose_remedy(&plugin, digest, &remedy)?;
    let mut shown = shown::proposal(&plugin, &remedy.settings, &remedy.warnings, &remedy.edit());
    shown["token"] = console.reviews.keep(Proposed::Remedy(remedy.into())).into();
    Ok(shown)
}

pub async fn commit(console: &Console, Commit { token }: Commit) -> Reply {
    let proposed =
        console.reviews.take(&token).context("that proposal is no longer open, so nothing was written; begin again")?;
    let written = format!("Wrote {}.", console.host.paths.settings.display());
    let proposal = match proposed {
        Proposed::Grant(proposal) => *proposal,
        Proposed::Remedy(remedy) => {
            console.admin.grant_remedy(*remedy).await?;
            return Ok(json!({ "message": written, "needs_review": false }));
        }
    };
    let name = proposal.review.name.clone();
    let digest = proposal.review.digest;
    let may_list_more = proposal.may_list_more();
    let mut failure = proposal.review.failure.clone();
    console.admin.grant(proposal).await.map_err(Failure::of(&name))?;
    let mut needs_review = false;
    if may_list_more {
        // A server is given its grants only now that the operator has agreed to them.
        let review = review_of(console, &name).await?;
        needs_review = review.digest != digest && review.failure.is_none();
        failure = review.failure;
    }
    let message = match failure {
        Some(failure) if failure.wants_sign_in => {
            format!("{written}\nIts server lets nobody in without a token. Sign in with `toolbay login {name}`.")
        }
        Some(failure) => format!("{written}\nWith these grants {}", failure.problem.in_lines()),
        None => written,
    };
    Ok(json!({ "message": message, "needs_review": needs_review }))
}
